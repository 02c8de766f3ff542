//! The one table of which gates apply, by profile and tier.

mod paths;
mod settings;
mod table;
mod tier;

#[cfg(test)]
mod tests;

pub use paths::{is_generated, is_incidental, is_lockfile, is_never_owed, is_risk_path, risk_area};
pub use settings::Settings;
pub use smtw_base::glob::PathPattern;
pub use table::{Gate, Level, Profile, level};
pub use tier::{Tier, Touched, tier};
