//! When git is sure to refuse a command, or to carry it out. That decides which parts of the line run after it.

use super::status::FileState;
use super::{Repository, query};
use crate::guard::dry_run::DryRun;
use smtw_syntax::programs::Git;
use smtw_syntax::shell::{Step, Word};
use std::path::{Path, PathBuf};

/// Each path is held against every tracked file.
const MOST_PATHS: usize = 64;

impl Repository {
    /// Whether a path matches one of the files. `None` if it cannot be worked out.
    fn matches<'f>(&self, word: &Word, mut files: impl Iterator<Item = &'f PathBuf>) -> Option<bool> {
        let selected = self.select(std::slice::from_ref(word));
        // With a slash at its end it names a folder, which a link is not.
        let is_no_folder = |file: &PathBuf| {
            word.text().ends_with('/')
                && selected.named().any(|named| named == file)
                && !self.status.submodules.contains(file)
        };
        (selected.exact && !word.text().starts_with(':'))
            .then(|| files.any(|file| selected.select(file) && !is_no_folder(file)))
    }

    /// Nothing is half done, and no file has taken a folder's place, on which git's commands stumble.
    pub(super) fn is_at_rest(&self) -> bool {
        let changed = &self.status.changed;
        !self.status.mid_operation
            && !changed.values().any(|state| state.unmerged)
            && !changed.keys().zip(changed.keys().skip(1)).any(|(path, next)| next.starts_with(path))
    }
}

impl DryRun<'_> {
    /// `Some(false)` if one of the paths matches nothing that git tracks, so that it refuses the whole command.
    /// `Some(true)` if each matches a file that both the index and the commit hold, so that git can put it back.
    pub(super) fn knows(&mut self, paths: &[Word], repository: &Repository, from: Option<&Word>) -> Option<bool> {
        let status = &repository.status;
        if !self.git_is_as_read() || !(1..MOST_PATHS).contains(&paths.len()) {
            return None;
        }
        let commit = match from.filter(|commit| commit.text() != "HEAD") {
            Some(commit) => Some(self.files_of(&status.top, commit.known()?).ok()??),
            None => None,
        };
        self.files.spend(status.tracked.len() * paths.len() / 4);
        let is_committed = |path: &&PathBuf| match &commit {
            Some(files) => files.contains(*path),
            None => status.changed.get(*path).is_none_or(|state| state.in_head),
        };
        let only_committed = || {
            let of_head = status.changed.iter().filter(|(_, state)| commit.is_none() && state.in_head);
            commit.iter().flat_map(|files| files.iter()).chain(of_head.map(|(path, _)| path))
        };
        let is_at_rest = repository.is_at_rest();
        let answer = |word: &Word| match repository.matches(word, status.tracked.iter().filter(is_committed))? {
            true => is_at_rest.then_some(true),
            false => (!repository.matches(word, status.tracked.iter().chain(only_committed()))?).then_some(false),
        };
        let answers: Vec<_> = paths.iter().map(answer).collect();
        if answers.contains(&Some(false)) { Some(false) } else { answers.iter().all(Option::is_some).then_some(true) }
    }

    /// `git mv` moves only what it tracks. `Some(true)` leaves it to the files whether it can.
    pub fn tracks_what_it_moves(&mut self, git: &Git) -> Option<bool> {
        let (_, sources) = git.options.operands.split_last().filter(|_| !git.options.has("-k"))?;
        let repository = self.repository(git).ok()??;
        self.knows(sources, &repository, None).or_else(|| self.are_in_the_index(sources, &repository).then_some(true))
    }

    /// `git add` stops at a path that names nothing, and never at one that it tracks or lists as untracked.
    pub(super) fn will_add(&mut self, git: &Git, repository: &Repository) -> Option<bool> {
        let (paths, status) = (&git.options.operands, &repository.status);
        let is_absent = |word: &&Word| {
            word.known()
                .is_some_and(|name| !name.contains(['*', '?', '[']) && self.is_absent(&repository.cwd.join(name)))
        };
        let absent: Vec<Word> = paths.iter().filter(is_absent).cloned().collect();
        if self.knows(&absent, repository, None) == Some(false) {
            return (!git.options.has("--ignore-errors")).then_some(false);
        }
        let is_listed = |path: &Path| status.tracked.contains(path) || status.changed.contains_key(path);
        let files = repository.select(paths);
        let are_plain = git.options.only("-f --force")
            && files.exact
            && !paths.iter().any(|path| path.text().ends_with('/'))
            && self.git_is_as_read();
        (are_plain && files.named().all(|path| is_listed(path) && self.files.is_in_place(path) && path.is_file()))
            .then_some(true)
    }

    /// `reset --merge` stops at a staged file that has changed again, and has nothing to do if none is staged.
    pub(super) fn will_reset_a_merge(&self, git: &Git, repository: &Repository) -> Option<bool> {
        if !git.options.operands.is_empty() || !self.git_is_as_read() || !repository.is_at_rest() {
            return None;
        }
        let mut staged = repository.status.changed.iter().filter(|(_, state)| state.staged).peekable();
        if staged.peek().is_none() {
            return repository.status.submodules.is_empty().then_some(true);
        }
        staged.any(|(path, state)| self.differs_from_the_index(path, state, repository)).then_some(false)
    }

    /// Without `-f`, `git rm` removes nothing if one of its files has a change.
    pub(super) fn refuses_to_remove(&self, git: &Git, repository: &Repository) -> bool {
        let files = repository.select(&git.options.operands);
        let has_a_change = |(path, state): (&PathBuf, &FileState)| {
            let is_staged = state.staged && self.files.is_in_place(path) && path.is_file();
            files.select(path) && state.in_index && (is_staged || self.differs_from_the_index(path, state, repository))
        };
        !git.options.has("-f --force")
            && files.exact
            && self.git_is_as_read()
            && repository.is_at_rest()
            && repository.status.changed.iter().any(has_a_change)
    }

    /// `rm --cached` refuses a folder without `-r`, and a staged version that would then be nowhere.
    pub(super) fn will_untrack(&self, git: &Git, repository: &Repository) -> bool {
        let (status, files) = (&repository.status, repository.select(&git.options.operands));
        self.files.changed_under(&status.top).next().is_none()
            && self.edited.is_empty()
            && (git.options.has("-r") || files.named().all(|path| status.tracked.contains(path)))
            && !status.changed.iter().any(|(path, state)| files.select(path) && state.staged && state.unstaged)
    }

    /// Where nothing else has a say, a commit is made if there is something to commit.
    pub(super) fn will_commit(&self, git: &Git, step: &Step, repository: &Repository) -> Option<bool> {
        let (options, status) = (&git.options, &repository.status);
        let is_plain = options.only("-m --message -a --all -q --quiet")
            && options.operands.is_empty()
            && options.value("-m --message").and_then(Word::known).is_some_and(|message| !message.trim().is_empty())
            && git.settings.is_empty()
            && !step.env.iter().any(|(name, _)| name.starts_with("GIT_") || name == "HOME");
        if !is_plain || !self.git_is_as_read() || !repository.is_at_rest() || !status.submodules.is_empty() {
            return None;
        }
        let is_made = if options.has("-a --all") {
            let will_differ = |(path, state): (&PathBuf, &FileState)| {
                let is_as_staged = !state.unstaged && self.files.is_in_place(path) && !self.edited.contains_key(path);
                if state.staged { is_as_staged } else { self.differs_from_the_index(path, state, repository) }
            };
            status.changed.iter().any(will_differ).then_some(true)?
        } else {
            status.changed.values().any(|state| state.staged)
        };
        query::commits_unhindered(&status.top).then_some(is_made)
    }

    fn are_in_the_index(&self, paths: &[Word], repository: &Repository) -> bool {
        let files = repository.select(paths);
        let is_plain = files.exact && self.git_is_as_read() && repository.is_at_rest();
        is_plain && files.named().all(|path| repository.status.tracked.contains(path))
    }

    /// The status is read without git's filters, so where there are any it may see a change that git will not.
    fn differs_from_the_index(&self, path: &Path, state: &FileState, repository: &Repository) -> bool {
        let is_as_read = state.unstaged && !repository.status.has_filters && !self.edited.contains_key(path);
        let has_grown = self.edited.get(path).is_some_and(|steps| steps.iter().any(|step| self.files.holds(*step)));
        state.in_index && path.is_file() && self.files.is_in_place(path) && (is_as_read || has_grown && !state.unstaged)
    }

    fn git_is_as_read(&self) -> bool {
        !self.git.may_differ && !self.anything_may_exist
    }
}
