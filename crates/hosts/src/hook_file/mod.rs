//! The hooks that a settings file registers, and whose they are.

mod document;

pub use document::{json_flaw, parse, read, with_hooks, without_hooks};

use crate::json::{any_text, list};
use crate::launch;
use serde_json::{Value, json};
use std::path::Path;

/// Above the time that a scan may take.
const TIMEOUT_SECONDS: u32 = 30;
/// The person is waiting to leave, and some hosts allow no more.
const END_TIMEOUT_SECONDS: u32 = 3;

/// How a host's file holds hooks.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The key under which our events go.
    pub table: &'static str,
    /// Each tool has a table of its own.
    pub table_per_tool: bool,
    /// The host trusts a hook by its place in the list, so no other may move.
    pub keeps_places: bool,
    /// What a new file starts from.
    pub blank: &'static str,
    /// How many of the host's units of timeout make a second.
    pub units_per_second: u32,
}

impl Layout {
    pub const HOOKS: Self =
        Self { table: "hooks", table_per_tool: false, keeps_places: false, blank: "{}\n", units_per_second: 1 };
    pub const VERSIONED: Self = Self { blank: "{\n  \"version\": 1\n}\n", ..Self::HOOKS };

    fn holds_events(self, key: &str) -> bool {
        self.table_per_tool || key == self.table
    }
}

pub fn timeout_seconds(event: &str) -> u32 {
    if event.eq_ignore_ascii_case("SessionEnd") { END_TIMEOUT_SECONDS } else { TIMEOUT_SECONDS }
}

/// The usual handler for a line.
pub fn handler(event: &str, line: String) -> Value {
    json!({"type": "command", "command": line, "timeout": timeout_seconds(event)})
}

/// The usual item of an event's list. Only a tool event gets the matcher.
pub fn group(event: &str, matcher: Option<String>, handler: Value) -> Value {
    match matcher.filter(|_| event.contains("Tool")) {
        Some(matcher) => json!({"matcher": matcher, "hooks": [handler]}),
        None => json!({"hooks": [handler]}),
    }
}

/// One handler, of any tool.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub event: String,
    pub matcher: Option<String>,
    /// The place of its group in the event's list, and its own in the group.
    pub position: (usize, usize),
    pub handler: Value,
}

impl Entry {
    /// The shell line that the host runs.
    pub fn command(&self) -> String {
        command(&self.handler)
    }

    /// The line that it runs on Windows.
    pub fn windows_command(&self) -> String {
        any_text(&self.handler, &["powershell", "commandWindows", "windows"]).map_or_else(|| self.command(), Into::into)
    }

    pub fn is_ours(&self) -> bool {
        is_ours(&self.handler)
    }

    /// It is ours, and the person has put something of their own in the line.
    pub fn is_edited(&self) -> bool {
        is_edited(&self.handler)
    }

    pub fn is_python_tools(&self) -> bool {
        is_python_tools(&self.handler)
    }
}

pub fn entries(layout: Layout, settings: &Value) -> Vec<Entry> {
    let tables = settings.as_object().into_iter().flatten().filter(|(key, _)| layout.holds_events(key));
    let mut found = Vec::new();
    for (event, items) in tables.filter_map(|(_, table)| table.as_object()).flatten() {
        for (group, item) in list(items).iter().enumerate() {
            found.extend(handlers(item).iter().enumerate().map(|(place, handler)| Entry {
                event: event.clone(),
                matcher: item["matcher"].as_str().map(Into::into),
                position: (group, place),
                handler: handler.clone(),
            }));
        }
    }
    found
}

/// An item of an event's list is a group of handlers, or a bare one.
fn handlers(item: &Value) -> &[Value] {
    match &item["hooks"] {
        Value::Array(handlers) => handlers,
        _ if item.is_object() => std::slice::from_ref(item),
        _ => &[],
    }
}

fn command(handler: &Value) -> String {
    let command = any_text(handler, &["command", "bash"]).unwrap_or_default();
    match handler["args"].as_array() {
        Some(args) => {
            shlex::try_join([command].into_iter().chain(args.iter().filter_map(Value::as_str))).unwrap_or_default()
        }
        None => command.into(),
    }
}

/// It runs `smtw hook HOST`, perhaps by a path or behind a wrapper.
fn is_ours(handler: &Value) -> bool {
    shlex::split(&command(handler)).unwrap_or_default().windows(3).any(|words| {
        Path::new(&words[0]).file_stem().is_some_and(|program| program == "smtw")
            && words[1] == "hook"
            && words[2].starts_with(|c: char| c.is_ascii_lowercase())
    })
}

fn is_edited(handler: &Value) -> bool {
    is_ours(handler) && !launch::is_unedited(&command(handler))
}

/// It runs one of the scripts that show-me-the-work 2 keeps under `adapters/`, or a launcher that it has labelled.
fn is_python_tools(handler: &Value) -> bool {
    const FOLDERS: [&str; 4] = ["claude_code", "codex_cli", "qwen_code", "antigravity"];
    const LABELS: [&str; 6] =
        ["prompt routing", "pre-tool gate", "post-tool ledger", "stop gate", "session start", "session end"];
    let command = command(handler).replace('\\', "/");
    let is_adapter = |folder: &&str| command.contains(&format!("adapters/{folder}/")) && command.contains(".py");
    let label = handler["statusMessage"].as_str().and_then(|label| label.strip_prefix("smtw "));
    !is_ours(handler) && (label.is_some_and(|label| LABELS.contains(&label)) || FOLDERS.iter().any(is_adapter))
}

/// `key` is dotted. Says so if the settings give it this value.
pub fn is_set(settings: &Value, key: &str, value: impl Into<Value>) -> Option<String> {
    let value = value.into();
    (at(settings, key) == Some(&value)).then(|| format!("`{key}` is {value}"))
}

pub fn at<'a>(settings: &'a Value, key: &str) -> Option<&'a Value> {
    key.split('.').try_fold(settings, |object, part| object.get(part))
}
