//! Draft, build, settle: acceptance criteria proven by tests that ran. `docs/phases.md` describes the loop.

#![cfg_attr(not(test), deny(clippy::print_stdout))]

#[macro_use]
extern crate smtw_base;

mod audit;
mod belonging;
mod case;
mod change;
pub mod draft;
mod finding;
pub mod lifecycle;
mod phase;
mod position;
mod progress;
mod proof;
pub mod settle;
mod summary;
mod verifier;

pub use audit::{Unproven, audit};
pub use belonging::{Edit, belongs_to};
pub use change::{Change, head, is_record};
pub use draft::{Draft, Template};
pub use finding::Finding;
pub use phase::Phase;
pub use position::{Position, Stage, position};
pub use progress::{Status, TaskState};
pub use proof::{Probe, Survivor, Target, Witness, probe};
pub use summary::{Summary, settled};

/// A plain enum's value as the stored formats spell it.
pub fn name_of(value: &impl serde::Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| Some(value.as_str()?.to_owned())).unwrap_or_default()
}
