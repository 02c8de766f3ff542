//! The one table of which gates apply, by profile and tier.

mod paths;
mod table;
mod tier;

#[cfg(test)]
mod tests;

pub use crate::config::{Gate, Level, Profile, Tier};
pub use paths::{is_generated, is_incidental, is_lockfile, is_never_owed, is_risk_path, risk_area};
pub use smtw_base::glob::PathPattern;
pub use table::level;
pub use tier::{Touched, tier};
