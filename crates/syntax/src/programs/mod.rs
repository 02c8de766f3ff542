//! The one table of what programs do, shared by the gate and the guard.

mod carriers;
mod git;
mod in_place;
mod inline;
mod risk;
mod table;
#[cfg(test)]
mod tests;
mod writers;

pub use crate::shell::only_reads;
pub use carriers::{carried, inner_command, shell_lines, with_inner_steps};
pub use git::Git;
pub use in_place::filters_in_place;
pub use risk::{Risk, risks};
pub use table::tool;
pub use writers::{Action, Transfer, TransferKind, remote_host};

use crate::shell::{Place, Step, Word};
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

/// A program's row in the table, for the arguments that it was given.
#[derive(Debug, Default)]
pub struct Behaviour {
    /// What it does to the files that it names, in order.
    pub actions: Vec<Action>,
    /// Each file that it edits, with the copy that it leaves of it.
    pub backups: Vec<(Word, Word)>,
    pub reach: Reach,
    /// The host that it copies files to.
    pub uploads_to: Option<String>,
}

impl From<Reach> for Behaviour {
    fn from(reach: Reach) -> Self {
        Self { reach, ..Self::default() }
    }
}

/// What the program itself does, wherever it runs. Its redirections are the shell's doing.
pub fn behaviour(step: &Step) -> Behaviour {
    if let Some(git) = Git::of(step) {
        return git.behaviour();
    }
    writers::behaviour(step)
        .unwrap_or_else(|| Behaviour { actions: inline::actions(step), ..table::reach(step).into() })
}

pub fn effect(step: &Step) -> Effect {
    let Behaviour { actions, backups, reach, uploads_to } = behaviour(step);
    let mut effect = Effect { named: Vec::new(), reach, changes_remote: uploads_to };
    let mut targets: Vec<Word> = actions.iter().flat_map(|action| action.changes(step)).collect();
    targets.extend(backups.into_iter().map(|(_, copy)| copy));
    let writes_there = !targets.is_empty() || step.redirects.iter().any(|redirect| !redirect.here);
    match &step.place {
        Place::Here => {}
        // What it names may be mounted from anywhere in the project.
        Place::Container { .. } if writes_there => (effect.reach, targets) = (Reach::Anything, Vec::new()),
        Place::Container { .. } => {}
        Place::Remote { host } => {
            let changes = writes_there || !matches!(reach, Reach::Nothing | Reach::Creates) && !table::runs_tests(step);
            effect.changes_remote = changes.then(|| host.clone());
            (effect.reach, targets) = (Reach::Nothing, Vec::new());
        }
    }
    targets.extend(step.redirects.iter().filter(|redirect| redirect.here).map(|redirect| redirect.target.clone()));
    for path in targets.iter().map(|target| step.path(target)).chain(step.stdout_to.clone().map(Some)) {
        match path {
            Some(path) if path.starts_with("/dev") || effect.named.last() == Some(&path) => {}
            Some(path) => effect.named.push(path),
            None => effect.reach = Reach::Anything,
        }
    }
    effect
}
