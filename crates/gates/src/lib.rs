//! Decisions as pure functions of facts. Nothing here reads a file or knows a host.

#![cfg_attr(not(test), deny(clippy::print_stdout))]

#[macro_use]
extern crate smtw_base;

pub mod debt;
pub mod ownership;
pub mod push;
pub mod stop;
pub mod weakened;
pub mod wording;

pub use stop::{CAP, GateId, Objection};
