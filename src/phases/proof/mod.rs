//! Proving criteria.

mod fairness;
mod mutation;
mod scratch;

pub use mutation::{Budget, Probe, Survivor, Target, probe};
