//! Draft, build, settle: acceptance criteria proven by tests that ran. `docs/phases.md` describes the loop.

#![cfg_attr(not(test), deny(clippy::print_stdout))]

#[macro_use]
extern crate smtw_base;

mod again;
mod attribution;
mod audit;
mod base;
mod change;
pub mod coverage;
pub mod draft;
mod facts;
mod finding;
mod gates;
pub mod lifecycle;
mod listing;
mod output;
mod phase;
mod position;
mod progress;
mod proof;
pub mod settle;
mod summary;
mod verifier;
mod words;

pub use again::{Reproved, prove_again};
pub use attribution::{Edit, belongs_to};
pub use audit::{Unproven, audit, unsettled_on_branch};
pub use base::head;
pub use change::{Change, is_record};
pub use draft::{Draft, Template};
pub use finding::Finding;
pub use listing::{Listed, list};
pub use phase::Phase;
pub use position::{Position, Stage, position};
pub use progress::{Status, TaskState};
pub use proof::{Probe, RunRecorder, Survivor, Target, probe};
pub use summary::{Summary, settled};
pub use words::name_of;
