//! Proving criteria: finding their tests, running them, and showing that they would have noticed a fault.

mod binding;
mod command;
mod criteria;
mod mutation;
mod reach;
mod results;
mod rollback;
mod runner;
mod scratch;
mod scratch_check;
mod scratch_runs;
mod suite;
mod titles;

pub use binding::{Binding, bind, bind_among, test_sources};
pub use command::task_commands;
pub use criteria::{Proof, Strength, Without, judge};
pub use mutation::{Probe, Survivor, Target, probe};
pub use reach::unreached;
pub use runner::{CommandRecord, RunRecorder, Runner, Unrecorded};
pub use scratch_runs::ScratchRuns;
pub use suite::{Suite, owed_checks, whole};
