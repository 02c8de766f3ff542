//! The hooks that a settings file registers, and whose they are.

use crate::Host;
use serde_json::Value;
use std::path::Path;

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

    pub fn is_ours(&self) -> bool {
        is_ours(&self.handler)
    }

    pub fn is_python_tools(&self) -> bool {
        is_python_tools(&self.handler)
    }
}

pub fn entries(host: Host, settings: &Value) -> Vec<Entry> {
    let tables = settings.as_object().into_iter().flatten().filter(|(key, _)| holds_events(host, key));
    let mut found = Vec::new();
    for (event, items) in tables.filter_map(|(_, table)| table.as_object()).flatten() {
        for (group, item) in items.as_array().into_iter().flatten().enumerate() {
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

/// In Antigravity's file each tool has a key of its own.
pub(super) fn holds_events(host: Host, key: &str) -> bool {
    host == Host::Antigravity || key == "hooks"
}

/// An item of an event's list is a group of handlers, or a bare one.
pub(super) fn handlers(item: &Value) -> &[Value] {
    match &item["hooks"] {
        Value::Array(handlers) => handlers,
        _ if item.is_object() => std::slice::from_ref(item),
        _ => &[],
    }
}

fn command(handler: &Value) -> String {
    let command = handler["command"].as_str().unwrap_or_default();
    match handler["args"].as_array() {
        Some(args) => {
            shlex::try_join([command].into_iter().chain(args.iter().filter_map(Value::as_str))).unwrap_or_default()
        }
        None => command.into(),
    }
}

/// It runs `smtw hook HOST`, perhaps by a path or behind a wrapper.
pub(super) fn is_ours(handler: &Value) -> bool {
    shlex::split(&command(handler)).unwrap_or_default().windows(3).any(|words| {
        Path::new(&words[0]).file_stem().is_some_and(|program| program == "smtw")
            && words[1] == "hook"
            && Host::named(words[2].trim_end_matches(';')).is_some()
    })
}

/// It runs one of the scripts that show-me-the-work 2 keeps under `adapters/HOST/`.
pub(super) fn is_python_tools(handler: &Value) -> bool {
    let command = command(handler).replace('\\', "/");
    let runs_adapter = |host: &Host| command.contains(&format!("adapters/{}/", host.name())) && command.contains(".py");
    // For Qwen Code it writes a launcher of any name, but labels the entry.
    let labels = ["prompt routing", "pre-tool gate", "post-tool ledger", "stop gate", "session start", "session end"];
    let label = handler["statusMessage"].as_str().and_then(|label| label.strip_prefix("smtw "));
    let labelled = label.is_some_and(|label| labels.contains(&label));
    !is_ours(handler) && (labelled || Host::ALL.iter().any(runs_adapter))
}
