//! Draft, build, settle.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SettleSettings {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct VerifierSettings {}
