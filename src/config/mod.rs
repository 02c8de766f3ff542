//! The person's settings. `docs/configuration.md` describes every key.

mod sources;

pub use sources::{Found, Source, is_present, load};

use crate::util::lang::Lang;
use crate::{checks, phases, policy};
use serde::{Deserialize, Serialize};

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
    pub settle: phases::SettleSettings,
    #[serde(default)]
    pub verifier: Option<phases::VerifierSettings>,
}
