//! One hook event as the host sent it, and the fields that most hosts share.

use super::{antigravity, claude, codex, gemini, qwen, reply};
use crate::{Answer, Event, Host, Kind};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use smtw_base::files;
use std::ops::Index;
use std::path::{Path, PathBuf};

pub struct Payload {
    pub host: Host,
    /// The host's name for the event.
    pub name: String,
    json: Value,
}

impl Payload {
    /// `name` is the event that the hook was registered for, which some hosts leave out of the JSON.
    pub fn parse(host: Host, name: Option<&str>, bytes: &[u8]) -> Result<Self> {
        ensure!(!bytes.trim_ascii().is_empty(), "the host sent no input");
        let json: Value = serde_json::from_slice(bytes)
            .or_else(|_| serde_json::from_str(&repair(bytes)))
            .context("the host's input is not JSON")?;
        let stated = json["hook_event_name"].as_str().or(name).or(json["hookEventName"].as_str());
        let name = stated.context("the host's input names no event")?.to_owned();
        Ok(Self { host, name, json })
    }

    pub fn event(&self) -> Result<Event> {
        match self.host {
            Host::ClaudeCode => claude::event(self),
            Host::CodexCli => codex::event(self),
            Host::GeminiCli => gemini::event(self),
            Host::QwenCode => qwen::event(self),
            Host::Antigravity => antigravity::event(self),
        }
    }

    /// What to print for the host. `None` says nothing, which never grants permission.
    pub fn reply(&self, answer: &Answer) -> Option<Value> {
        reply::to(self.host, &self.name, answer)
    }

    /// What to print for a notice to the person, whatever the event. `None` if the host has no way to show one.
    pub fn warning(host: Host, text: &str) -> Option<Value> {
        reply::to(host, "", &Answer { notice: Some(text.into()), ..Answer::default() })
    }

    /// Whether advice in the reply to this event reaches the model.
    pub fn carries_advice(&self) -> bool {
        reply::carries_advice(self.host, &self.name)
    }

    /// A made-up event for `smtw doctor`. A hook reads it, answers with its version and records nothing.
    pub fn probe(host: Host, event: &str, cwd: &Path) -> Value {
        json!({
            "smtw_probe": host.name(), "hook_event_name": event, "session_id": "probe", "conversationId": "probe",
            "cwd": cwd.to_string_lossy(), "tool_name": "probe", "toolCall": {"name": "probe"},
        })
    }

    /// What to print, if this is a probe.
    pub fn probe_reply(&self) -> Option<Value> {
        self.text("smtw_probe").map(|_| json!({"smtw": env!("CARGO_PKG_VERSION"), "host": self.host}))
    }

    /// The version of the smtw that answered a probe as this host's hook, and printed nothing else.
    pub fn read_probe_reply(host: Host, printed: &str) -> Option<String> {
        let reply: Value = serde_json::from_str(printed).ok()?;
        text(&reply, "smtw").filter(|_| reply["host"] == host.name()).map(Into::into)
    }

    /// A string field that is present and not empty.
    pub(super) fn text(&self, key: &str) -> Option<&str> {
        text(&self.json, key)
    }

    pub(super) fn required(&self, key: &str) -> Result<&str> {
        self.text(key).with_context(|| format!("the host's {} event has no `{key}`", self.name))
    }

    /// The event of a host that uses the common field names, before its kind is known.
    pub(super) fn envelope(&self) -> Result<Event> {
        let subagent = self.text("agent_id");
        Ok(Event {
            who: self.host.identity(self.required("session_id")?, subagent),
            is_subagent: subagent.is_some(),
            turn: self.text("prompt_id").map(Into::into),
            cwd: std::path::absolute(self.text("cwd").unwrap_or("."))?,
            started_in: None,
            pid: None,
            can_ask: false,
            kind: Kind::Ignored,
        })
    }

    pub(super) fn session_start(&self) -> Kind {
        Kind::SessionStart { cleared: self["source"] == "clear" }
    }
}

impl Index<&str> for Payload {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        &self.json[key]
    }
}

pub(super) fn text<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object[key].as_str().filter(|text| !text.is_empty())
}

pub(super) fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn path_from(cwd: &Path, path: &str) -> PathBuf {
    files::normalize(&cwd.join(path))
}

/// JavaScript hosts cut output in the middle of an emoji and send the half, which a Rust string cannot hold.
fn repair(bytes: &[u8]) -> String {
    let text = files::decode(bytes);
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut repaired, mut rest) = (String::with_capacity(text.len()), text.as_str());
    while let Some(at) = rest.find('\\') {
        repaired.push_str(&rest[..at]);
        rest = &rest[at..];
        let length = match unit(rest) {
            Some(0xD800..0xDC00) if matches!(unit(&rest[6..]), Some(0xDC00..0xE000)) => 12,
            Some(0xD800..0xE000) => {
                repaired.push(char::REPLACEMENT_CHARACTER);
                rest = &rest[6..];
                continue;
            }
            _ => rest.ceil_char_boundary(2),
        };
        repaired.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    repaired + rest
}
