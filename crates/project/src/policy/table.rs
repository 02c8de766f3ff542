//! Profile by tier.

use super::Tier;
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
    pub(super) fn levels(self) -> &'static [Level] {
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

pub fn level(config: &Config, gate: Gate, tier: Tier) -> Level {
    // `goals = "off"` switches off the stories too, unless they have a line of their own.
    let implied = || match config.policy.overridden(Gate::Goals, tier).filter(|_| gate == Gate::Stories)? {
        Level::Off => Some(Level::Off),
        _ => Some(Level::Block),
    };
    config.policy.overridden(gate, tier).or_else(implied).unwrap_or_else(|| row(config.profile, gate)[tier as usize])
}

/// The levels for a quick fix, a standard change and a complex one.
fn row(profile: Profile, gate: Gate) -> [Level; 3] {
    use Level::*;
    let [light, standard, strict] = match gate {
        Gate::FreshChecks | Gate::Design => [[Block; 3]; 3],
        Gate::Push => [[Off; 3], [Notice; 3], [Block; 3]],
        Gate::RiskPaths | Gate::Stories => [[Off; 3], [Block; 3], [Block; 3]],
        Gate::Claims | Gate::WeakenedTests | Gate::Promise => [[Notice; 3], [Block; 3], [Block; 3]],
        Gate::Investigation => [[Off; 3], [Advice; 3], [Block; 3]],
        Gate::Goals | Gate::Intent => [[Off; 3], [Off; 3], [Block; 3]],
        Gate::ScopeDrift => [[Off; 3], [Advice; 3], [Advice; 3]],
        Gate::FailsWithoutChange => [[Off, Off, Block], [Block; 3], [Block; 3]],
        Gate::Mutation => [[Off; 3], [Off, Off, Block], [Off, Block, Block]],
        Gate::Verifier => [[Off; 3], [Off, Off, Block], [Off, Block, Required]],
    };
    match profile {
        Profile::Light => light,
        Profile::Standard => standard,
        Profile::Strict => strict,
    }
}
