//! Driving a real agent CLI against a scripted model, and reading what it left behind.
//!
//! `run` plays each `scenario` in a `sandbox`. One `session` starts the host through its entry in `drivers`, answers
//! it from `model` and records its `hooks`. `signals` and `scorers` turn that into the rows of a `report`,
//! and `blame` places each failure, with the help of a `replay`.

#![cfg_attr(not(test), deny(clippy::print_stdout))]

mod bench;
mod blame;
mod calls;
mod drivers;
mod hooks;
mod live;
mod model;
mod probe;
mod replay;
mod report;
mod run;
mod sandbox;
mod scenario;
mod scorers;
mod selftest;
mod session;
mod signals;
mod trial;

pub use bench::{Bench, check_requirements};
pub use drivers::{approve, drivable_hosts, live_hosts};
pub use hooks::record;
pub use live::Live;
pub use probe::{PROBE_SESSIONS, probe};
pub use report::Report;
pub use run::{Plan, run};
pub use sandbox::{FixtureCache, Warmed};
pub use scenario::{STARTER, load_all, sketch};
pub use scorers::mutate_here;
pub use selftest::selftest;
