//! Git's index as it will stand, after the line's own `add`, `reset` and `commit`.

use super::pathspec::Pathspecs;
use super::status::FileState;
use super::{Repository, Status};
use crate::guard::dry_run::DryRun;
use crate::guard::overlay::Node;
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq)]
pub enum IndexChange {
    Add,
    /// `add -u` and `commit -a`.
    AddTracked,
    Unstage,
    /// `rm --cached`.
    Untrack,
    Commit,
}

pub struct Noted {
    step: usize,
    files: Pathspecs,
    change: IndexChange,
}

impl FileState {
    fn after(self, change: IndexChange) -> Self {
        match change {
            IndexChange::AddTracked if !self.in_index => self,
            IndexChange::Add | IndexChange::AddTracked => {
                Self { in_index: true, staged: true, unstaged: false, unmerged: false, only_in_index: None, ..self }
            }
            IndexChange::Unstage => {
                Self { in_index: self.in_head, in_head: self.in_head, unstaged: true, ..Self::default() }
            }
            IndexChange::Untrack => {
                Self { in_head: self.in_head, staged: self.in_head, unstaged: true, ..Self::default() }
            }
            IndexChange::Commit => Self { in_head: self.in_index, staged: false, only_in_index: None, ..self },
        }
    }

    pub fn is_committed(self) -> bool {
        self == Self::CLEAN
    }
}

impl DryRun<'_> {
    pub(super) fn change_index(&mut self, files: Pathspecs, change: IndexChange) {
        // A change to files that we could not work out never holds for sure.
        let step = self.files.step.filter(|_| files.exact).unwrap_or(usize::MAX);
        self.git.index.push(Noted { step, files, change });
    }

    /// Each state that each file which may hold uncommitted work can be in.
    pub(super) fn states(&self, repository: &Repository) -> Vec<(PathBuf, FileState)> {
        let Status { changed, tracked, top, .. } = &*repository.status;
        let mut start: BTreeMap<PathBuf, Vec<FileState>> =
            changed.iter().map(|(path, state)| (path.clone(), vec![*state])).collect();
        for path in self.files.changed_under(top).filter(|path| self.files.at(path).iter().any(Node::is_precious)) {
            let is_tracked = tracked.contains(path);
            let fresh = FileState { in_index: is_tracked, in_head: is_tracked, ..FileState::default() };
            let state = FileState { unstaged: true, ..changed.get(path).copied().unwrap_or(fresh) };
            start.entry(path.clone()).or_default().push(state);
        }
        let mut all = Vec::new();
        for (path, mut states) in start {
            for noted in self.git.index.iter().filter(|noted| noted.files.select(&path)) {
                let mut after: Vec<_> = states.iter().map(|state| state.after(noted.change)).collect();
                if !self.files.holds(noted.step) {
                    after.extend(states);
                }
                states = Vec::new();
                after.into_iter().for_each(|state| states.extend((!states.contains(&state)).then_some(state)));
            }
            all.extend(states.into_iter().map(|state| (path.clone(), state)));
        }
        all
    }

    /// After a commit, the files that it surely holds can be given back.
    pub(super) fn commit(&mut self, repository: &Repository, files: Pathspecs) {
        self.change_index(files, IndexChange::Commit);
        let mut committed = BTreeMap::new();
        for (path, state) in self.states(repository) {
            *committed.entry(path).or_insert(true) &= state.is_committed();
        }
        for (path, _) in committed.into_iter().filter(|(_, is_committed)| *is_committed) {
            self.files.carry(&path, &path, true);
        }
    }
}
