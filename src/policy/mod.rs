//! The one table of which gates apply, by profile and tier.

use crate::config::Config;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    Light,
    #[default]
    Standard,
    Strict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tier {
    QuickFix,
    Standard,
    Complex,
}

/// The rows of the table that a profile or the config can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    RiskPaths,
    WeakenedTests,
    Promise,
    Investigation,
    Goals,
    Intent,
    Design,
    ScopeDrift,
    FailsWithoutChange,
    Mutation,
    Verifier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Off,
    Advice,
    Notice,
    /// For the verifier: it runs, and may refuse, if one is configured.
    Block,
    /// For the verifier: settling is refused without one.
    Required,
}

/// The config's `[policy]` table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {}

/// One file of a change.
#[derive(Clone, Debug)]
pub struct Touched {
    pub path: String,
    /// Lines added and removed.
    pub lines: usize,
}

pub fn level(config: &Config, gate: Gate, tier: Tier) -> Level {
    todo!()
}

/// A change's tier, and why.
pub fn tier(config: &Config, change: &[Touched]) -> (Tier, String) {
    todo!()
}

/// Prose, images, ignore files, `.phases/`: no check is ever owed for them.
pub fn is_never_owed(path: &str) -> bool {
    todo!()
}
