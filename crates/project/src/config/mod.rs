//! The person's settings. `docs/configuration.md` describes every key.

pub mod settle;
mod sources;

pub use sources::{Found, Source, is_present, load};

use crate::checks;
use crate::policy;
use serde::{Deserialize, Serialize};
use smtw_base::lang::Lang;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Config {
    pub schema_version: u32,
    pub supervision: bool,
    #[serde(default)]
    pub profile: policy::Profile,
    /// Without it, messages follow the prompt.
    #[serde(default)]
    pub language: Option<Lang>,
    #[serde(default, rename = "check")]
    pub checks: Vec<checks::Declared>,
    #[serde(default)]
    pub policy: policy::Settings,
    #[serde(default)]
    pub settle: settle::SettleSettings,
    #[serde(default)]
    pub verifier: Option<settle::VerifierSettings>,
}
