//! The person's settings. `docs/configuration.md` describes every key.

mod checks;
mod levels;
mod policy;
mod rule;
pub mod settle;
mod sources;
mod user;

pub use checks::{Declared, When};
pub use levels::{Gate, Level, Profile, Tier};
pub use policy::PolicySettings;
pub use rule::{Rule, RuleAnswer};
pub use sources::{Found, Source, is_present, load};
pub use user::{in_force, load_user, user_file};

use serde::{Deserialize, Serialize};
use smtw_base::lang::Lang;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Config {
    pub schema_version: u32,
    pub supervision: bool,
    #[serde(default)]
    pub mode: Mode,
    #[serde(default)]
    pub profile: Profile,
    /// Without it, messages follow the prompt.
    #[serde(default)]
    pub language: Option<Lang>,
    #[serde(default, rename = "rule", skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
    #[serde(default, rename = "check")]
    pub checks: Vec<Declared>,
    #[serde(default)]
    pub policy: PolicySettings,
    #[serde(default)]
    pub settle: settle::SettleSettings,
    #[serde(default)]
    pub verifier: Option<settle::VerifierSettings>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Enforce,
    /// Verdicts are recorded, and nothing is blocked, denied or said to the model.
    Observe,
}
