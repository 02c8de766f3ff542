//! The one table of which gates apply, by profile and tier.

mod paths;
mod pattern;
mod settings;
mod table;
mod tier;

#[cfg(test)]
mod tests;

pub use paths::{is_generated, is_incidental, is_lockfile, is_never_owed, is_risk_path, risk_area};
pub use pattern::PathPattern;
pub use settings::Settings;
pub use table::{Gate, Level, Profile, level};
pub use tier::{Tier, Touched, tier};
