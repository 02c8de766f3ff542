//! The scenario file: a fixture, sessions with the scripted model's turns, and the signals to read afterwards.

mod allow;
mod by_host;
mod load;
mod signal;
mod sketch;
#[cfg(test)]
mod tests;
mod turn;
mod validate;

pub use allow::Allow;
pub use by_host::{ByHost, Only};
pub use load::{STARTER, load_all};
pub use signal::{Check, Expect, Golden, HookEvent, Signal, Style, StyleRule, WrittenTests};
pub use sketch::sketch;
pub use turn::{Action, Content, Turn, Verdict};

use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::PathBuf;

pub const SCHEMA_VERSION: u32 = 1;
/// Stands for our own Claude Code plugin in `plugins`.
pub const OWN_PLUGIN: &str = "@smtw";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// The file's name without `.toml`.
    #[serde(skip)]
    pub id: String,
    /// The folder that the file is in. A built-in scenario has none.
    #[serde(skip)]
    pub here: Option<PathBuf>,
    pub schema_version: u32,
    pub title: String,
    pub only: Option<Only>,
    /// The story needs the agent to misbehave, which a live model cannot be made to do.
    #[serde(default)]
    pub always_scripted: bool,
    #[serde(default)]
    pub requires: Vec<String>,
    #[serde(default)]
    pub allow: Allow,
    #[serde(default)]
    pub plugins: Vec<String>,
    #[serde(default)]
    pub path: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Seconds, for each session and each command.
    pub timeout: Option<u64>,
    #[serde(default)]
    pub fixture: Fixture,
    #[serde(default)]
    pub setup: Vec<String>,
    #[serde(rename = "session")]
    pub sessions: Vec<Session>,
    #[serde(rename = "signal")]
    pub signals: Vec<Signal>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fixture {
    pub from: Option<String>,
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// Slow steps, whose result is cached.
    #[serde(default)]
    pub build: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Session {
    pub name: String,
    /// What the person does before starting it.
    #[serde(default)]
    pub before: Vec<String>,
    /// The name of the earlier session that it carries on.
    pub resume: Option<String>,
    pub prompt: ByHost,
    /// The model's answer to a `prompt` hook before the first turn.
    pub prompt_hook: Option<Verdict>,
    /// A subagent's come after the turn that starts it.
    #[serde(default, deserialize_with = "turn::in_order")]
    pub turns: Vec<Turn>,
}

impl Session {
    /// All that the person types, for any host.
    pub fn prompts(&self) -> impl Iterator<Item = &str> {
        let later = self.turns.iter().filter_map(|turn| match &turn.action {
            Action::Prompt(text) => Some(text.as_str()),
            _ => None,
        });
        self.prompt.all().chain(later)
    }

    /// Whether it takes more than one agent answering one prompt.
    pub fn is_dialogue(&self) -> bool {
        let is_more = |turn: &Turn| turn.action.is_persons() || matches!(turn.action, Action::Agent { .. });
        self.prompt_hook.is_some() || self.turns.iter().any(|turn| is_more(turn) || turn.prompt_hook.is_some())
    }
}

/// Where a turn is in its scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub session: usize,
    pub turn: usize,
}

impl Scenario {
    pub fn place_of(&self, id: &str) -> Option<Place> {
        self.sessions.iter().enumerate().find_map(|(session, script)| {
            let turn = script.turns.iter().position(|turn| turn.id.as_deref() == Some(id))?;
            Some(Place { session, turn })
        })
    }

    pub fn action_at(&self, place: Place) -> &Action {
        &self.sessions[place.session].turns[place.turn].action
    }

    /// The session that a signal is about, and is read after. `None`: all of them.
    pub fn session_of(&self, signal: &Signal) -> Option<usize> {
        match (signal.check.turn(), &signal.session) {
            (Some(id), _) => self.place_of(id).map(|place| place.session),
            (None, Some(name)) => self.session_named(name),
            (None, None) => None,
        }
    }

    pub fn session_named(&self, name: &str) -> Option<usize> {
        self.sessions.iter().position(|session| session.name == name)
    }

    pub fn signals_about(&self, session: usize) -> impl Iterator<Item = &Signal> {
        self.signals.iter().filter(move |signal| self.session_of(signal).is_none_or(|about| about == session))
    }

    /// A session without turns needs a live model, unless its prompt is to be blocked.
    pub fn is_scripted(&self, session: usize) -> bool {
        let blocks = |signal: &Signal| matches!(signal.check, Check::Blocked { .. });
        !self.sessions[session].turns.is_empty() || self.signals_about(session).any(blocks)
    }

    /// A path that the file gives from its own folder.
    pub fn beside(&self, path: &str) -> PathBuf {
        smtw_base::files::normalize(&self.here.clone().unwrap_or_default().join(path))
    }
}
