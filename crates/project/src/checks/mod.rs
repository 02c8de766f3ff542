//! Which checks a project has, which of them a command runs, and what a run showed. See `docs/evidence.md`.
//!
//! `recognise` follows a step to the checks that it runs, and `judge` turns those and the line's output into runs.
//! `Catalogue` says which checks a changed file owes, and `Run::serves` whether a run is one of them.

mod call;
mod catalogue;
mod command;
mod container;
mod declared;
mod detect;
mod execute;
mod judge;
mod packages;
mod recognise;
mod run;
mod scope;
mod starts;
mod tasks;
#[cfg(test)]
mod tests;
mod tools;
mod unfollowed;

pub use catalogue::{Catalogue, Check, Role, Sight, is_build_output, is_code};
pub use container::builds_image;
pub use declared::Declared;
pub use execute::execute;
pub use judge::{Shown, judge};
pub use recognise::{Invocation, recognise};
pub use run::{Run, RunKind, Strength, Typed, Verdict};
pub use smtw_syntax::runners::{Selection, is_test_file};
pub use starts::RunnerStart;
