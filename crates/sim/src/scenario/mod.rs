//! The scenario file: a fixture, sessions with the scripted model's turns, and the signals to read afterwards.

mod by_host;
mod load;
mod signal;
#[cfg(test)]
mod tests;
mod validate;

pub use by_host::{ByHost, Only};
pub use load::{STARTER, load_all};
pub use signal::{Check, Expect, Golden, HookEvent, Signal, Style, WrittenTests};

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
    /// The commands that the agent's shell may run, by their first words.
    #[serde(default)]
    pub allow: Vec<String>,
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
    pub prompt: ByHost,
    /// Without turns, only a live model can play the session.
    #[serde(default)]
    pub turns: Vec<Turn>,
}

/// One reply of the scripted model.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "TurnKeys")]
pub struct Turn {
    pub id: Option<String>,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// A final message, after which the agent tries to stop.
    Say(String),
    Shell(String),
    Write {
        path: String,
        content: Content,
    },
    /// A tool under the host's own name.
    Tool {
        name: String,
        input: serde_json::Value,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Text(String),
    /// A file beside the scenario.
    From(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TurnKeys {
    id: Option<String>,
    say: Option<String>,
    shell: Option<String>,
    write: Option<String>,
    content: Option<String>,
    from: Option<String>,
    tool: Option<String>,
    input: Option<serde_json::Value>,
}

impl TryFrom<TurnKeys> for Turn {
    type Error = &'static str;

    fn try_from(keys: TurnKeys) -> Result<Self, Self::Error> {
        let action = match (keys.say, keys.shell, keys.write, keys.content, keys.from, keys.tool, keys.input) {
            (Some(text), None, None, None, None, None, None) => Action::Say(text),
            (None, Some(line), None, None, None, None, None) => Action::Shell(line),
            (None, None, Some(path), Some(text), None, None, None) => {
                Action::Write { path, content: Content::Text(text) }
            }
            (None, None, Some(path), None, Some(file), None, None) => {
                Action::Write { path, content: Content::From(file) }
            }
            (None, None, None, None, None, Some(name), Some(input)) => Action::Tool { name, input },
            _ => return Err("a turn is one of: `say`; `shell`; `write` with `content` or `from`; `tool` with `input`"),
        };
        Ok(Self { id: keys.id, action })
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
            (None, Some(name)) => self.sessions.iter().position(|session| &session.name == name),
            (None, None) => None,
        }
    }

    /// A path that the file gives from its own folder.
    pub fn beside(&self, path: &str) -> PathBuf {
        smtw_base::files::normalize(&self.here.clone().unwrap_or_default().join(path))
    }
}
