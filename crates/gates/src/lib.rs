//! Decisions as pure functions of facts. Nothing here reads a file or knows a host.

#![cfg_attr(not(test), deny(clippy::print_stdout))]

#[macro_use]
extern crate smtw_base;

pub mod debt;
pub mod ownership;
pub mod stop;
pub mod weakened;
pub mod wording;

use smtw_project::policy::Level;

/// Evidence gates give way after this many blocks in a turn.
pub const CAP: u32 = 2;

/// What one gate has against a stop or a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Objection {
    /// A stable code, such as `stop.verification_missing`.
    pub gate: &'static str,
    /// Otherwise it is only a notice for the person.
    pub blocks: bool,
    pub text: String,
}

impl Objection {
    pub fn block(gate: &'static str, text: String) -> Self {
        Self { gate, blocks: true, text }
    }

    pub fn notice(gate: &'static str, text: String) -> Self {
        Self { gate, blocks: false, text }
    }

    /// As the policy table has it. Advice has no place at a stop, so it gives none.
    pub fn at(level: Level, gate: &'static str, text: String) -> Option<Self> {
        (level >= Level::Notice).then(|| Self { gate, blocks: level >= Level::Block, text })
    }
}
