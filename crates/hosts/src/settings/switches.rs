//! The ways in which a settings file switches hooks off without a word.

use super::document::{self, BOM};
use super::{Entry, PLUGIN_ID, entries, host_of};
use crate::Host;
use serde_json::Value;
use std::path::Path;

/// Whether going from `old` to `new` text of a settings file removes, alters or switches off our hooks.
pub fn disturbs_our_hooks(path: &Path, old: &str, new: &str) -> bool {
    let Some(host) = host_of(path) else { return false };
    if path.extension().is_some_and(|extension| extension == "toml") {
        return disturbs_codex_config(old, new);
    }
    let [before, after] = [old, new].map(|text| document::parse(text).unwrap_or_default());
    let [ours_before, ours_after] = [&before, &after].map(|settings| {
        let ours = entries(host, settings).into_iter().filter(Entry::is_ours);
        // Only Codex cares where in a list a hook stands.
        let placed = |entry: Entry| if host == Host::CodexCli { entry } else { Entry { position: (0, 0), ..entry } };
        ours.map(placed).collect::<Vec<_>>()
    });
    let enables_plugin = |settings: &Value| settings["enabledPlugins"][PLUGIN_ID].as_bool();
    let switches_us_on = !ours_before.is_empty() || enables_plugin(&before) == Some(true);

    ours_before.iter().any(|entry| !ours_after.contains(entry))
        || enables_plugin(&before) != enables_plugin(&after)
            && (enables_plugin(&before) == Some(true) || enables_plugin(&after) == Some(false))
        || why_off(host, &before).is_none() && why_off(host, &after).is_some()
        || switches_us_on && why_dropped(host, old).is_none() && why_dropped(host, new).is_some()
}

fn disturbs_codex_config(old: &str, new: &str) -> bool {
    let [before, after] = [old, new].map(|text| toml::from_str::<Value>(text).unwrap_or_default());
    let keeps = |pointer: &str| {
        let mut held = before.pointer(pointer).and_then(Value::as_object).into_iter().flatten();
        held.all(|(key, trust)| after.pointer(pointer).and_then(|table| table.get(key)) == Some(trust))
    };
    why_off(Host::CodexCli, &before).is_none() && why_off(Host::CodexCli, &after).is_some()
        || !keeps("/hooks/state")
        || !keeps("/projects")
}

/// The setting that keeps the host from running our hooks, wherever they are registered.
pub fn why_off(host: Host, settings: &Value) -> Option<String> {
    let switches: &[(&str, bool)] = match host {
        Host::ClaudeCode => &[("/disableAllHooks", true)],
        Host::CodexCli => &[("/features/hooks", false), ("/features/codex_hooks", false)],
        Host::GeminiCli => &[("/hooksConfig/enabled", false)],
        Host::QwenCode => &[("/disableAllHooks", true)],
        Host::Antigravity => &[("/smtw/enabled", false)],
    };
    let dotted = |pointer: &str| pointer[1..].replace('/', ".");
    let thrown = switches.iter().find(|(pointer, off)| settings.pointer(pointer) == Some(&Value::Bool(*off)));
    let lists_us = |pointer: &&str| {
        let mut names = settings.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
        host == Host::GeminiCli && names.any(|name| name == "smtw")
    };
    let never_blocks = |pointer: &&str| settings.pointer(pointer).is_some_and(|cap| *cap == 0 || *cap == "0");
    thrown
        .map(|(pointer, off)| format!("`{}` is {off}", dotted(pointer)))
        .or_else(|| {
            let list = ["/hooksConfig/disabled", "/hooks/disabled"].into_iter().find(lists_us)?;
            Some(format!("`{}` lists smtw", dotted(list)))
        })
        .or_else(|| {
            let cap =
                ["/env/CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "/stopHookBlockingCap"].into_iter().find(never_blocks)?;
            Some(format!("`{}` is 0", dotted(cap)))
        })
}

/// Why the host would ignore all the hooks in a file with this text.
pub fn why_dropped(host: Host, text: &str) -> Option<String> {
    let settings = match document::parse(text) {
        Ok(settings) => settings,
        Err(error) => return Some(format!("it is not valid JSON ({error})")),
    };
    let takes_comments = matches!(host, Host::GeminiCli | Host::QwenCode);
    let plain = text.trim_start_matches(BOM);
    if settings.is_null() {
        None
    } else if text.starts_with(BOM) && matches!(host, Host::CodexCli | Host::GeminiCli) {
        Some("it starts with a byte-order mark".into())
    } else if document::has_trailing_comma(text) {
        Some("it has a trailing comma".into())
    } else if !takes_comments && serde_json::from_str::<Value>(plain).is_err() {
        Some("it has comments".into())
    } else if host == Host::ClaudeCode {
        mistyped(&settings)
    } else {
        None
    }
}

/// Claude Code drops a whole file for one value of the wrong type. These are the keys that people edit by hand.
fn mistyped(settings: &Value) -> Option<String> {
    type Shape = (&'static str, fn(&Value) -> bool, &'static str);
    const SHAPES: [Shape; 4] = [
        ("an object", Value::is_object, "permissions env hooks enabledPlugins sandbox statusLine attribution"),
        (
            "a list",
            Value::is_array,
            "permissions.allow permissions.deny permissions.ask permissions.additionalDirectories \
             enabledMcpjsonServers disabledMcpjsonServers",
        ),
        ("a string", Value::is_string, "model apiKeyHelper outputStyle language permissions.defaultMode"),
        (
            "true or false",
            Value::is_boolean,
            "disableAllHooks includeCoAuthoredBy enableAllProjectMcpServers alwaysThinkingEnabled sandbox.enabled",
        ),
    ];
    SHAPES
        .iter()
        .find_map(|(shape, fits, keys)| {
            let value = |key: &str| key.split('.').try_fold(settings, |object, part| object.get(part));
            let key = keys.split(' ').find(|key| value(key).is_some_and(|value| !fits(value)))?;
            Some(format!("`{key}` is not {shape}"))
        })
        .or_else(|| {
            const MODES: [&str; 7] =
                ["default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];
            let mode = settings["permissions"]["defaultMode"].as_str().filter(|mode| !MODES.contains(mode))?;
            Some(format!("`permissions.defaultMode` cannot be {mode:?}"))
        })
}
