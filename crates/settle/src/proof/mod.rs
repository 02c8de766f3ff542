//! Proving criteria: finding their tests, running them, and showing that they would have noticed a fault.

mod binding;
mod command;
mod criteria;
mod fairness;
mod mutation;
mod results;
mod rollback;
mod runner;
mod scratch;
mod suite;
mod trial;

pub use binding::{Binding, bind, bind_among, test_sources, words};
pub use command::task_commands;
pub use criteria::{Proof, Strength, Without, judge};
pub use fairness::telling_line;
pub use mutation::{Probe, Survivor, Target, probe};
pub use runner::{CommandRecord, Runner, Unrecorded, Witness};
pub use suite::{Suite, owed_checks, whole};
pub use trial::Trials;
