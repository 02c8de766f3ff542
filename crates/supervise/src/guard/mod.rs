//! Whose unrecoverable bytes would this call destroy?
//!
//! A line that might destroy something is rehearsed over a picture of the files. That gives the bytes which it would
//! lose, and only those are weighed, by asking git and the ledgers.

mod containers;
mod edits;
mod fault;
mod find;
mod git;
mod listings;
mod message;
mod overlay;
mod people;
mod places;
mod protected;
mod rehearsal;
mod screen;
mod sed;
#[cfg(test)]
mod tests;
mod transfers;
mod weigh;
mod writes;

pub use edits::judge_edit;
pub use smtw_gates::ownership::Owner;

use fault::{Fault, Kind};
use rehearsal::Rehearsal;
use smtw_base::lang::Lang;
use smtw_project::Project;
use smtw_project::tree::ContentId;
use smtw_syntax::shell::{Step, Unreadable};
use std::path::{Path, PathBuf};

/// What the ledgers know. The first question may cost a scan, so ask only about bytes that are about to be lost.
pub trait Owners {
    /// Who owns `content`, which is or was at the absolute `path`: in the tree, in git's index or in a stash.
    fn of(&self, path: &Path, content: ContentId) -> Owner;

    /// The peer whose open call names this absolute path, or something under it. Cheap.
    fn held_by_open_call(&self, path: &Path) -> Option<String>;

    /// The content that a file had before the calling session first changed it, if it has changed it.
    fn before_my_changes(&self, path: &Path) -> Option<Vec<u8>>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ruling {
    /// `save`: the absolute paths of files to copy for `smtw undo` first.
    Allow {
        save: Vec<PathBuf>,
    },
    Deny(Denial),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Denial {
    /// A stable code for records.
    pub code: &'static str,
    /// The first target at fault, from the root.
    pub target: String,
    pub peer: Option<String>,
    /// What was seen, why it is denied and what to do instead.
    pub reason: String,
    /// Only the person's own work is at stake, so they can be asked instead.
    pub askable: bool,
    /// What to copy for `smtw undo` if a person lets it through.
    pub save: Vec<PathBuf>,
}

/// Whether a quick look shows that `judge_shell` would allow the line and save nothing.
pub fn is_plainly_safe(project: &Project, steps: &[Step], owners: &dyn Owners) -> bool {
    !screen::deserves_a_look(project, steps, owners)
}

/// The ruling on a line that could not be followed.
pub fn unreadable(why: &str, lang: Lang) -> Ruling {
    let fault = Fault { kind: Kind::Unreadable(why.into()), target: String::new(), command: "".into() };
    Ruling::Deny(message::denial(&[fault], None, Vec::new(), lang))
}

pub fn judge_shell(project: &Project, line: &Result<Vec<Step>, Unreadable>, owners: &dyn Owners, lang: Lang) -> Ruling {
    let steps = match line {
        Ok(steps) => steps,
        Err(Unreadable(why)) => return unreadable(why, lang),
    };
    let Some(first) = steps.first().filter(|_| !is_plainly_safe(project, steps, owners)) else {
        return Ruling::Allow { save: Vec::new() };
    };
    let mut rehearsal = Rehearsal::new(project, &first.line, owners);
    rehearsal.follow(&first.line);
    rehearsal.rule(lang)
}
