//! What the guard keeps: copies of what it let be destroyed, and the commands that it denied.

pub mod quarantine;
mod retention;
pub mod undo;
