//! The record of what each session did: one append-only JSON Lines file per session, and states folded from it.

mod changes;
mod fold;
mod identity;
mod log;
mod record;
pub mod roster;
mod turn;
mod versions;
mod work;

#[cfg(test)]
mod tests;

pub use changes::Changes;
pub use fold::{Fold, Folded};
pub use identity::Identity;
pub use log::Ledger;
pub use record::{Author, Call, Change, Entry, Ran, Record, Step, Writes};
pub use turn::{OpenCall, Turn};
pub use versions::{FileHistory, Merge, Version};
pub use work::{Evidence, Window, Work};
