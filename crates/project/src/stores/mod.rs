//! What is kept so that nothing is lost: each session's inventory of uncommitted work, entries that `undo` restores,
//! and the commands that the guard denied.

pub mod inventory;
mod prune;
pub mod quarantine;
mod retention;
pub mod sealed;
pub mod undo;
mod upkeep;

pub use prune::{prune, prune_if_due};
pub use upkeep::{open, purge};
