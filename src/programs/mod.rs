//! The one table of what programs do, shared by the gate and the guard.

use crate::shell::Step;
use std::path::PathBuf;

/// What a step does to files, its redirections included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Effect {
    /// Files and folders that it is known to write, create, move or remove. Absolute.
    pub named: Vec<PathBuf>,
    /// What it may write besides.
    pub reach: Reach,
    /// A host that it changes over `ssh`, `scp` or `rsync`.
    pub changes_remote: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    #[default]
    Nothing,
    /// A known formatter.
    Formats,
    /// `git commit`, and whatever its hooks do.
    Commits,
    /// What git can write again: a branch switch, a pull, a merge, a rebase, a stash.
    GitMoves,
    /// A server, a watcher, a compiler or a linter: it creates files and changes no source.
    Creates,
    /// Not known, so anything.
    Anything,
}

/// An effect that needs a contract first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Risk {
    /// A stable name for the kind, such as `force-push`.
    pub kind: &'static str,
    /// The command, for messages.
    pub command: String,
}

pub fn effect(step: &Step) -> Effect {
    todo!()
}

pub fn risk(step: &Step) -> Option<Risk> {
    todo!()
}
