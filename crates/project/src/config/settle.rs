//! The config's `[settle]` and `[verifier]` tables.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

/// In the order in which they are asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    Approval,
    Change,
    Tasks,
    Scope,
    Weakened,
    Checks,
    Criteria,
    #[serde(alias = "fails-without-change")]
    FailsWithoutChange,
    Mutation,
    Verifier,
}

impl Gate {
    pub const ALL: [Self; 10] = [
        Self::Approval,
        Self::Change,
        Self::Tasks,
        Self::Scope,
        Self::Weakened,
        Self::Checks,
        Self::Criteria,
        Self::FailsWithoutChange,
        Self::Mutation,
        Self::Verifier,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Approval => "approval",
            Self::Change => "change",
            Self::Tasks => "tasks",
            Self::Scope => "scope",
            Self::Weakened => "weakened",
            Self::Checks => "checks",
            Self::Criteria => "criteria",
            Self::FailsWithoutChange => "fails_without_change",
            Self::Mutation => "mutation",
            Self::Verifier => "verifier",
        }
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub mutants: usize,
    /// No mutant is started after this long.
    pub time: Duration,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SettleSettings {
    /// Gates that nobody may waive.
    pub sealed: Vec<Gate>,
    /// Ignored files and folders that the tests need in a scratch copy.
    pub copy: Vec<String>,
    timeout_seconds: Option<NonZeroU32>,
    mutants: Option<NonZeroUsize>,
    mutation_seconds: Option<NonZeroU32>,
}

impl SettleSettings {
    /// For each command.
    pub fn timeout(&self) -> Duration {
        seconds(self.timeout_seconds, 900)
    }

    pub fn mutation_budget(&self) -> Budget {
        Budget { mutants: self.mutants.map_or(8, NonZeroUsize::get), time: seconds(self.mutation_seconds, 120) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Provider {
    Anthropic,
    /// Any server with OpenAI's chat completions.
    Openai,
    ClaudeCode,
    Codex,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VerifierSettings {
    pub provider: Provider,
    pub model: Option<String>,
    pub base_url: Option<String>,
    /// The name of the variable that holds the key.
    pub api_key_env: Option<String>,
    /// A host's CLI, if it is not on the path under its usual name.
    pub program: Option<String>,
    timeout_seconds: Option<NonZeroU32>,
    max_diff_bytes: Option<NonZeroUsize>,
    /// Left out when unset, so that the config of an open phase keeps its hash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<NonZeroU32>,
}

impl VerifierSettings {
    /// Anthropic's own client reckons an hour for 128,000 tokens, and waits ten minutes at the least.
    pub fn timeout(&self) -> Duration {
        seconds(self.timeout_seconds, (self.max_tokens() / 35).max(600))
    }

    /// By default there is room for a model that thinks before it answers.
    pub fn max_tokens(&self) -> u32 {
        self.max_tokens.map_or(16_000, NonZeroU32::get)
    }

    pub fn max_diff_bytes(&self) -> usize {
        self.max_diff_bytes.map_or(400_000, NonZeroUsize::get)
    }
}

fn seconds(configured: Option<NonZeroU32>, default: u32) -> Duration {
    Duration::from_secs(configured.map_or(default, NonZeroU32::get).into())
}
