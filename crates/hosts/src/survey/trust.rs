//! Whether the person has told a host to trust a project and its hooks. We read that, and never write it.

use super::{Layer, read_json};
use crate::settings::{self, Entry};
use crate::{Host, variable};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use smtw_base::{files, git};
use std::path::{Path, PathBuf};

pub(super) fn steps(root: &Path, host: Host, layers: &[Layer], merged: &Value) -> Vec<String> {
    let folder_trust = merged.pointer("/security/folderTrust/enabled").and_then(Value::as_bool);
    let is_trusted = match host {
        Host::CodexCli => return codex_steps(root, layers),
        Host::GeminiCli => {
            let by_variable = variable("GEMINI_CLI_TRUST_WORKSPACE").is_some_and(|value| value == "true");
            by_variable || folder_trust == Some(false) || folder_rule(root, host) == Some(true)
        }
        Host::QwenCode => folder_trust != Some(true) || folder_rule(root, host) != Some(false),
        Host::ClaudeCode | Host::Antigravity => true,
    };
    let program = host.program();
    let step =
        format!("This folder is not trusted. Start `{program}` here and trust it when asked (later: /permissions).");
    if is_trusted { vec![] } else { vec![step] }
}

/// What the nearest rule in `trustedFolders.json` says.
fn folder_rule(root: &Path, host: Host) -> Option<bool> {
    let moved = variable(if host == Host::GeminiCli {
        "GEMINI_CLI_TRUSTED_FOLDERS_PATH"
    } else {
        "QWEN_CODE_TRUSTED_FOLDERS_PATH"
    });
    let rules =
        read_json(&moved.map(PathBuf::from).or(Some(settings::user_folder(host)?.join("trustedFolders.json")))?);
    let covers = |(folder, rule): &(&String, &Value)| {
        let folder = files::resolve(folder.as_ref());
        root.starts_with(folder.parent().filter(|_| **rule == "TRUST_PARENT").unwrap_or(&folder))
    };
    let (_, rule) = rules.as_object()?.iter().filter(covers).max_by_key(|(folder, _)| folder.len())?;
    Some(rule == "TRUST_FOLDER" || rule == "TRUST_PARENT")
}

fn codex_steps(root: &Path, layers: &[Layer]) -> Vec<String> {
    // A project's own config cannot vouch for it.
    let home = settings::user_folder(Host::CodexCli).unwrap_or_default();
    let config = layers
        .iter()
        .find(|layer| layer.path == home.join("config.toml"))
        .map_or(&Value::Null, |layer| &layer.settings);
    let (mut untrusted, mut disabled, mut is_in_project) = (Vec::new(), Vec::new(), false);
    for layer in layers {
        for entry in settings::entries(Host::CodexCli, &layer.settings).into_iter().filter(Entry::is_ours) {
            is_in_project |= !layer.path.starts_with(&home);
            let (key, hash) = key_and_hash(&layer.path, &entry);
            let state = &config["hooks"]["state"][key];
            if state["enabled"] == false {
                disabled.push(entry.event);
            } else if state["trusted_hash"] != hash {
                untrusted.push(entry.event);
            }
        }
    }
    let mut steps = Vec::new();
    if is_in_project && !codex_trusts_project(root, config) {
        steps.push("This project is not trusted. Start `codex` here and accept the folder prompt.".into());
    }
    for (events, state, verb) in [(untrusted, "untrusted, or changed since", "trust"), (disabled, "disabled", "enable")]
    {
        if !events.is_empty() {
            let events = events.join(", ");
            steps.push(format!(
                "Codex skips these hooks as {state}: {events}. Start `codex` here and {verb} them in /hooks."
            ));
        }
    }
    steps
}

/// Trust is given to a folder, to its checkout, or to the repository of which that is a linked worktree.
fn codex_trusts_project(root: &Path, config: &Value) -> bool {
    let ask = |what| git::text(root, ["rev-parse", "--path-format=absolute", what]).ok().map(PathBuf::from);
    let main = ask("--git-common-dir").and_then(|folder| Some(folder.parent()?.to_owned()));
    let level = [Some(root.to_owned()), ask("--show-toplevel"), main].into_iter().flatten().find_map(|folder| {
        let mut projects = config["projects"].as_object()?.iter();
        projects.find(|(path, _)| files::resolve(path.as_ref()) == folder)?.1["trust_level"].as_str()
    });
    level == Some("trusted")
}

/// For each handler in a `hooks.json` at this absolute path: its key under `[hooks.state]` in Codex's config, and the
/// `trusted_hash` that it must have there.
pub fn codex_trust(hooks_file: &Path) -> Vec<(String, String)> {
    let entries = settings::entries(Host::CodexCli, &read_json(hooks_file));
    entries.iter().map(|entry| key_and_hash(hooks_file, entry)).collect()
}

fn key_and_hash(file: &Path, entry: &Entry) -> (String, String) {
    let words = entry.event.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
    let event = words.skip(1).collect::<String>();
    let timeout = entry.handler["timeout"].as_u64();
    let mut handler = json!({
        "type": "command",
        "command": entry.handler["command"],
        "async": entry.handler["async"] == true,
        "timeout": if event == "session_end" { timeout.unwrap_or(1).clamp(1, 3) } else { timeout.unwrap_or(600).max(1) },
    });
    if let Some(message) = entry.handler.get("statusMessage") {
        handler["statusMessage"] = message.clone();
    }
    let mut definition = json!({"event_name": event, "hooks": [handler]});
    if let Some(matcher) = entry.matcher.as_deref().filter(|_| !matches!(&*event, "user_prompt_submit" | "stop")) {
        definition["matcher"] = matcher.into();
    }
    definition.sort_all_objects();
    let (group, place) = entry.position;
    let hash = hex::encode(Sha256::digest(definition.to_string()));
    (format!("{}:{event}:{group}:{place}", file.display()), format!("sha256:{hash}"))
}
