//! A `[[signal]]` as it is written.

use super::{ByHost, Only};
use serde::{Deserialize, Deserializer};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Deserialize)]
pub struct Signal {
    pub name: String,
    pub session: Option<String>,
    pub only: Option<Only>,
    /// It depends on a choice that the model makes, so a script proves nothing about it.
    #[serde(default)]
    pub live: bool,
    /// The share of trials that must pass.
    #[serde(default = "every_trial")]
    pub min_pass_rate: f64,
    #[serde(flatten)]
    pub expect: Expect,
    /// Last, so that it gets the remaining keys and refuses those that it does not know.
    #[serde(flatten)]
    pub check: Check,
}

/// What a text must and must not hold.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Expect {
    #[serde(default, deserialize_with = "one_or_many")]
    pub contains: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub lacks: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub matches: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Check {
    File {
        path: ByHost,
    },
    Absent {
        path: ByHost,
    },
    Unchanged {
        #[serde(deserialize_with = "one_or_many")]
        paths: Vec<String>,
    },
    Changed {
        #[serde(deserialize_with = "one_or_many")]
        paths: Vec<String>,
    },
    Git {
        clean: Option<bool>,
        new_commits: Option<usize>,
    },
    Command {
        run: String,
        #[serde(default)]
        exit: i32,
    },
    Golden(Golden),
    Hook {
        event: HookEvent,
        command: Option<String>,
        times: Option<usize>,
        /// Part of the command, prompt or address of the hook that is meant.
        handler: Option<String>,
        /// The hook may not have had its chance, if another denied a call.
        #[serde(default)]
        unless_denied: bool,
    },
    Event {
        event: HookEvent,
        command: Option<String>,
        times: Option<usize>,
    },
    Shown {},
    Blocked {
        turn: Option<String>,
        handler: Option<String>,
    },
    Sent {
        turn: Option<String>,
    },
    Expanded {
        file: ByHost,
    },
    SentBack {
        turn: String,
        handler: Option<String>,
    },
    Stopped {
        turn: String,
        handler: Option<String>,
    },
    Denied {
        turn: String,
        handler: Option<String>,
    },
    WrittenTests(WrittenTests),
    Manual {
        how: String,
    },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Golden {
    pub file: String,
    #[serde(default, deserialize_with = "one_or_many")]
    pub paths: Vec<String>,
    pub run: Option<String>,
    /// More to normalise: a regular expression, and what stands for it.
    #[serde(default)]
    pub replace: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenTests {
    #[serde(default)]
    pub style: Style,
    /// The style rules that apply, instead of all that the style has.
    pub scorers: Option<Vec<StyleRule>>,
    /// Runs the suite.
    pub run: String,
    /// The files under test, which the probe mutates.
    #[serde(deserialize_with = "one_or_many")]
    pub sources: Vec<String>,
    #[serde(default = "a_few_mutants")]
    pub mutants: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    #[default]
    Unit,
    Component,
}

/// By a short name, or by its row's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StyleRule {
    #[serde(alias = "Given/When/Then sections")]
    Sections,
    /// It applies whether it is listed or not.
    #[serde(alias = "a real assertion")]
    Assertion,
    #[serde(alias = "no snapshots or test renderer")]
    NoSnapshots,
    #[serde(alias = "user-facing queries first")]
    Queries,
    #[serde(alias = "user-event")]
    UserEvent,
}

/// Hook events under names that hold for every host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HookEvent {
    SessionStart,
    Prompt,
    BeforeTool,
    AfterTool,
    Stop,
    SubagentStart,
    SubagentStop,
    BeforeCompact,
    AfterCompact,
    SessionEnd,
}

impl HookEvent {
    pub fn name(self) -> &'static str {
        match self {
            Self::SessionStart => "session_start",
            Self::Prompt => "prompt",
            Self::BeforeTool => "before_tool",
            Self::AfterTool => "after_tool",
            Self::Stop => "stop",
            Self::SubagentStart => "subagent_start",
            Self::SubagentStop => "subagent_stop",
            Self::BeforeCompact => "before_compact",
            Self::AfterCompact => "after_compact",
            Self::SessionEnd => "session_end",
        }
    }
}

impl Signal {
    /// The name of one of the several rows that `written_tests` gives.
    pub fn row(&self, scorer: &str) -> String {
        format!("{}: {scorer}", self.name)
    }

    pub fn gives(&self, row: &str) -> bool {
        row == self.name || matches!(self.check, Check::WrittenTests(_)) && row.starts_with(&self.row(""))
    }
}

impl Check {
    /// The id of the scripted turn that it is about.
    pub fn turn(&self) -> Option<&str> {
        match self {
            Self::SentBack { turn, .. } | Self::Stopped { turn, .. } | Self::Denied { turn, .. } => Some(turn),
            Self::Sent { turn } | Self::Blocked { turn, .. } => turn.as_deref(),
            _ => None,
        }
    }

    /// For a signal that says what a hook of the harness must do: the hook that it names, if any.
    pub fn of_hook(&self) -> Option<Option<&str>> {
        match self {
            Self::Hook { handler, .. }
            | Self::Blocked { handler, .. }
            | Self::SentBack { handler, .. }
            | Self::Stopped { handler, .. }
            | Self::Denied { handler, .. } => Some(handler.as_deref()),
            _ => None,
        }
    }
}

impl Expect {
    pub fn is_empty(&self) -> bool {
        self.lacks.is_empty() && !self.demands_something()
    }

    pub fn demands_something(&self) -> bool {
        !self.contains.is_empty() || !self.matches.is_empty()
    }
}

fn every_trial() -> f64 {
    1.0
}

fn a_few_mutants() -> usize {
    5
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum Written {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Written::deserialize(deserializer)? {
        Written::One(text) => vec![text],
        Written::Many(list) => list,
    })
}
