//! Draft, build, settle.

mod change;
mod finding;
mod proof;
mod settings;

pub use proof::{Budget, Probe, Survivor, Target, probe};
pub use settings::{SettleSettings, VerifierSettings};
