//! One hook event as the host sent it, and the fields that most hosts share.

use super::Host;
use crate::environment::Environment;
use crate::event::{Answer, Event, Kind};
use crate::json::text;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use smtw_base::files;
use std::ops::Index;
use std::path::Path;

pub struct Payload {
    pub host: Host,
    /// The host's name for the event.
    pub name: String,
    pub env: Environment,
    json: Value,
}

impl Payload {
    /// `name` is the event that the hook was registered for, which some hosts leave out of the JSON.
    pub fn new(host: Host, name: Option<&str>, mut json: Value, env: Environment) -> Result<Self> {
        ensure!(json.is_object(), "the host's input is not a JSON object");
        host.normalise(&mut json);
        let name = json["hook_event_name"].as_str().or(name).context("the host's input names no event")?.to_owned();
        Ok(Self { host, name, env, json })
    }

    /// The same from bytes, with an empty environment.
    pub fn parse(host: Host, name: Option<&str>, bytes: &[u8]) -> Result<Self> {
        Self::new(host, name, Self::decode(bytes)?, Environment::default())
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Value> {
        ensure!(!bytes.trim_ascii().is_empty(), "the host sent no input");
        serde_json::from_slice(bytes)
            .or_else(|_| serde_json::from_str(&repair(bytes)))
            .context("the host's input is not JSON")
    }

    pub fn event(&self) -> Result<Event> {
        let event = self.host.read(self)?;
        Ok(Event { can_ask: event.can_ask && self.host.profile().tells.can_ask, ..event })
    }

    /// What to print for the host.
    pub fn reply(&self, answer: &Answer) -> Option<Value> {
        let answer = Answer {
            ask: answer.ask && self.host.profile().tells.can_ask,
            advice: answer.advice.clone().filter(|_| self.carries_advice()),
            ..answer.clone()
        };
        self.host.reply(&self.name, &answer)
    }

    /// Whether advice in the reply to this event reaches the model.
    pub fn carries_advice(&self) -> bool {
        self.host.profile().advice_events.contains(&self.name.as_str())
    }

    /// A made-up event for `smtw doctor`. A hook answers it with its version and records nothing.
    pub fn probe(host: Host, event: &str, cwd: &Path) -> Value {
        // Release 3.0 reads the other fields before it answers.
        json!({
            "smtw_probe": host.name(), "hook_event_name": event, "session_id": "probe", "conversationId": "probe",
            "cwd": cwd.to_string_lossy(), "tool_name": "probe", "toolCall": {"name": "probe"},
        })
    }

    /// The version of the smtw that answered a probe as this host's hook, and printed nothing else.
    pub fn read_probe_reply(host: Host, printed: &str) -> Option<String> {
        let reply: Value = serde_json::from_str(printed).ok()?;
        text(&reply, "smtw").filter(|_| reply["host"] == host.name()).map(Into::into)
    }

    pub(crate) fn json(&self) -> &Value {
        &self.json
    }

    /// A string field that is present and not empty.
    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        text(&self.json, key)
    }

    pub(crate) fn required(&self, key: &str) -> Result<&str> {
        self.text(key).with_context(|| format!("the host's {} event has no `{key}`", self.name))
    }

    /// The event of a host that uses the common field names, before its kind is known.
    pub(crate) fn envelope(&self) -> Result<Event> {
        self.envelope_of(self.required("session_id")?)
    }

    pub(crate) fn envelope_of(&self, session: &str) -> Result<Event> {
        let subagent = self.text("agent_id");
        let here = self.env.folder.as_deref().unwrap_or(Path::new("."));
        Ok(Event {
            who: self.host.identity(session, subagent),
            is_subagent: subagent.is_some(),
            turn: self.text("prompt_id").map(Into::into),
            cwd: std::path::absolute(here.join(self.text("cwd").unwrap_or(".")))?,
            started_in: self.host.profile().project_variables.first().and_then(|name| self.env.path(name)),
            pid: None,
            can_ask: false,
            kind: Kind::Ignored,
        })
    }

    pub(crate) fn session_start(&self) -> Kind {
        let forked = self["source"] == "fork";
        Kind::SessionStart { cleared: forked || self["source"] == "clear", forked }
    }
}

impl Index<&str> for Payload {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        &self.json[key]
    }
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
