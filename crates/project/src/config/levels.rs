//! The words of the policy table: its profiles, rows, tiers and levels.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    Light,
    #[default]
    Standard,
    Strict,
}

/// The rows of the table that a profile or the config can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    FreshChecks,
    Push,
    RiskPaths,
    Claims,
    WeakenedTests,
    Promise,
    Investigation,
    Goals,
    Stories,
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

impl Profile {
    pub fn name(self) -> &'static str {
        match self {
            Self::Light => "light",
            Self::Standard => "standard",
            Self::Strict => "strict",
        }
    }
}

impl Gate {
    pub const ALL: [Self; 15] = [
        Self::FreshChecks,
        Self::Push,
        Self::RiskPaths,
        Self::Claims,
        Self::WeakenedTests,
        Self::Promise,
        Self::Investigation,
        Self::Goals,
        Self::Stories,
        Self::Intent,
        Self::Design,
        Self::ScopeDrift,
        Self::FailsWithoutChange,
        Self::Mutation,
        Self::Verifier,
    ];

    /// As the config spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::FreshChecks => "fresh_checks",
            Self::Push => "push",
            Self::RiskPaths => "risk_paths",
            Self::Claims => "claims",
            Self::WeakenedTests => "weakened_tests",
            Self::Promise => "promise",
            Self::Investigation => "investigation",
            Self::Goals => "goals",
            Self::Stories => "stories",
            Self::Intent => "intent",
            Self::Design => "design",
            Self::ScopeDrift => "scope_drift",
            Self::FailsWithoutChange => "fails_without_change",
            Self::Mutation => "mutation",
            Self::Verifier => "verifier",
        }
    }

    /// The levels that mean something for this gate.
    pub(crate) fn levels(self) -> &'static [Level] {
        use Level::*;
        match self {
            Self::RiskPaths | Self::FailsWithoutChange | Self::Mutation => &[Off, Block],
            Self::FreshChecks
            | Self::Push
            | Self::Claims
            | Self::WeakenedTests
            | Self::Promise
            | Self::Stories
            | Self::Design => &[Off, Notice, Block],
            Self::Investigation | Self::Goals | Self::Intent => &[Off, Advice, Block],
            Self::ScopeDrift => &[Off, Advice],
            Self::Verifier => &[Off, Block, Required],
        }
    }
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Advice => "advice",
            Self::Notice => "notice",
            Self::Block => "block",
            Self::Required => "required",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tier {
    #[serde(alias = "quick_fix")]
    QuickFix,
    Standard,
    Complex,
}

impl Tier {
    pub const ALL: [Self; 3] = [Self::QuickFix, Self::Standard, Self::Complex];

    pub fn name(self) -> &'static str {
        match self {
            Self::QuickFix => "quick-fix",
            Self::Standard => "standard",
            Self::Complex => "complex",
        }
    }
}
