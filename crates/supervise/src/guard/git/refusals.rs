//! When git is sure to refuse a command, or to carry it out. That decides which parts of the line run after it.

use super::Repository;
use super::discards::files_of;
use crate::guard::dry_run::DryRun;
use smtw_syntax::programs::Git;
use smtw_syntax::shell::Word;
use std::collections::BTreeSet;
use std::path::PathBuf;

/// Each path is held against every tracked file.
const MOST_PATHS: usize = 64;

/// The files that a command's paths can match.
struct Known<'a> {
    repository: &'a Repository,
    /// Those of the commit that it reads from.
    committed: BTreeSet<PathBuf>,
}

impl Known<'_> {
    /// `None` if the path cannot be worked out.
    fn matches<'f>(&self, word: &Word, mut files: impl Iterator<Item = &'f PathBuf>) -> Option<bool> {
        let selected = self.repository.select(std::slice::from_ref(word));
        // With a slash at its end it names a folder, which a link is not.
        let is_no_folder = |file: &PathBuf| {
            word.text().ends_with('/')
                && selected.named().any(|named| named == file)
                && !self.repository.status.submodules.contains(file)
        };
        (selected.exact && !word.text().starts_with(':'))
            .then(|| files.any(|file| selected.select(file) && !is_no_folder(file)))
    }
}

impl DryRun<'_> {
    /// `None` unless git will still be as it is now.
    fn known<'a>(&self, paths: &[Word], repository: &'a Repository, from: Option<&Word>) -> Option<Known<'a>> {
        let status = &repository.status;
        if !self.git_is_as_read() || !(1..MOST_PATHS).contains(&paths.len()) {
            return None;
        }
        let committed = match from.filter(|commit| commit.text() != "HEAD") {
            Some(commit) => files_of(&status.top, commit.known()?).ok()??,
            None => {
                let unchanged = status.tracked.iter().filter(|path| !status.changed.contains_key(*path));
                let changed = status.changed.iter().filter(|(_, state)| state.in_head).map(|(path, _)| path);
                unchanged.chain(changed).cloned().collect()
            }
        };
        Some(Known { repository, committed })
    }

    /// git refuses the whole command if one of its paths matches nothing that it tracks.
    pub(super) fn names_an_unknown_file(&self, paths: &[Word], repository: &Repository, from: Option<&Word>) -> bool {
        self.known(paths, repository, from).is_some_and(|known| {
            let all = || repository.status.tracked.iter().chain(&known.committed);
            paths.iter().any(|word| known.matches(word, all()) == Some(false))
        })
    }

    /// Whether each path matches a file that both the index and the commit hold, so that git can put it back.
    pub(super) fn names_only_known_files(&self, paths: &[Word], repository: &Repository, from: Option<&Word>) -> bool {
        self.known(paths, repository, from).filter(|_| is_at_rest(repository)).is_some_and(|known| {
            let both = || repository.status.tracked.intersection(&known.committed);
            paths.iter().all(|word| known.matches(word, both()) == Some(true))
        })
    }

    /// `git mv` moves only what it tracks. `Some(true)` leaves it to the files whether it can.
    pub fn tracks_what_it_moves(&mut self, git: &Git) -> Option<bool> {
        let (_, sources) = git.options.operands.split_last().filter(|_| !git.options.has("-k"))?;
        let repository = self.repository(git).ok()??;
        if self.names_an_unknown_file(sources, &repository, None) {
            return Some(false);
        }
        self.names_only_known_files(sources, &repository, None).then_some(true)
    }

    /// `reset --merge` stops at a staged file that has changed again.
    pub(super) fn refuses_to_reset(&self, git: &Git, repository: &Repository) -> bool {
        let mut changed = repository.status.changed.iter();
        git.options.operands.is_empty()
            && self.all_is_as_read(repository)
            && changed.any(|(path, state)| state.only_in_index.is_some() && path.is_file())
    }

    /// `rm --cached` refuses a folder without `-r`, and a staged version that would then be nowhere.
    pub(super) fn will_untrack(&self, git: &Git, repository: &Repository) -> bool {
        let (paths, status) = (&git.options.operands, &repository.status);
        let files = repository.select(paths);
        self.names_only_known_files(paths, repository, None)
            && self.all_is_as_read(repository)
            && (git.options.has("-r") || files.named().all(|path| status.tracked.contains(path)))
            && !status.changed.iter().any(|(path, state)| files.select(path) && state.staged && state.unstaged)
    }

    fn git_is_as_read(&self) -> bool {
        !self.git.may_differ && !self.anything_may_exist
    }

    fn all_is_as_read(&self, repository: &Repository) -> bool {
        self.git_is_as_read()
            && is_at_rest(repository)
            && self.files.changed_under(&repository.status.top).next().is_none()
    }
}

fn is_at_rest(Repository { status, .. }: &Repository) -> bool {
    !status.mid_operation && !status.changed.values().any(|state| state.unmerged)
}
