//! The git commands that throw away what the worktree holds.

use super::Repository;
use super::index::IndexChange;
use super::pathspec::Pathspecs;
use super::status::FileState;
use crate::guard::dry_run::DryRun;
use crate::guard::losses::{Bytes, How};
use crate::guard::overlay::Shape;
use crate::guard::verdict::Row;
use anyhow::Result;
use smtw_base::{git, paths};
use smtw_syntax::programs::Git;
use smtw_syntax::shell::{Step, Word};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// What files are put back to.
#[derive(Clone)]
pub struct Source {
    /// `None` for the index.
    commit: Option<Word>,
    /// The index is put back too.
    with_index: bool,
    /// A tracked file that the commit lacks is removed.
    prunes: bool,
}

impl Source {
    pub fn index() -> Self {
        Self { commit: None, with_index: false, prunes: false }
    }

    /// As `reset --hard` does.
    pub fn everything() -> Self {
        Self { commit: Some("HEAD".into()), with_index: true, prunes: true }
    }

    pub fn from(self, commit: Option<&Word>) -> Self {
        Self { commit: commit.cloned().or(self.commit), ..self }
    }
}

impl DryRun<'_> {
    pub(super) fn check_out(&mut self, git: &Git, step: &Step, repository: &Repository) -> Result<Option<bool>> {
        let options = &git.options;
        if options.has("-p --patch") && step.input.is_none() {
            return Ok(None);
        }
        let (commit, paths) = match &git.subcommand[..] {
            "checkout" => git.checkout_operands(),
            "restore" => (options.value("-s --source"), &options.operands[..]),
            _ => (options.operands.first(), &[][..]),
        };
        let listed_in_file = [Word::Unknown(String::new())];
        let paths = if options.has("--pathspec-from-file") { &listed_in_file } else { paths };
        let files = repository.select(paths);
        let succeeds = self.knows(paths, repository, commit);
        if succeeds == Some(false) {
            return Ok(succeeds);
        }
        let source = match &git.subcommand[..] {
            "restore" if paths.is_empty() && !options.has("-p --patch") => return Ok(None),
            "restore" if !git.restores_files() => {
                self.change_index(files, IndexChange::Unstage);
                return Ok(succeeds);
            }
            "restore" if options.has("-S --staged") => Source::everything(),
            "restore" => Source { prunes: true, ..Source::index() },
            _ if paths.is_empty() && options.has("-f --force --discard-changes") => Source::everything(),
            _ if paths.is_empty() && !options.has("-p --patch") => return Ok(None),
            _ => Source { with_index: commit.is_some(), ..Source::index() },
        };
        self.discard(repository, &files, source.from(commit))?;
        self.recurse(git, repository, &files).map(|()| succeeds)
    }

    pub(super) fn discard(&mut self, repository: &Repository, files: &Pathspecs, source: Source) -> Result<()> {
        let status = &repository.status;
        files.named().for_each(|path| self.check_open_calls(path));
        // The commit's files. `None` if it is not there yet, and so may hold any tracked one.
        let tree = source.commit.as_ref().and_then(|commit| {
            let commit = commit.known().map(|name| if name == "-" { "@{-1}" } else { name })?;
            Some(self.files_of(&status.top, commit))
        });
        let tree = tree.transpose()?.flatten();
        let mut discarded = BTreeSet::new();
        for (path, state) in self.states(repository).into_iter().filter(|(path, _)| files.select(path)) {
            let is_written = match (&source.commit, &tree) {
                (Some(_), Some(tree)) => tree.contains(&path) || source.prunes && state.in_index,
                (Some(_), None) => state.in_index || state.in_head,
                (None, _) => state.in_index,
            };
            if is_written && (state.unstaged || state.staged && source.commit.is_some()) {
                self.lose_staged(&path, state, source.with_index);
                discarded.insert(path);
            }
        }
        // git also writes over an ignored file, or anything else that is in a file's way.
        for path in tree
            .iter()
            .flat_map(|tree| tree.iter())
            .filter(|path| files.select(path) && !status.tracked.contains(*path))
        {
            let mut folders = path.ancestors().skip(1).take_while(|above| *above != status.top);
            discarded.insert(folders.find(|above| self.files.may_be(above, Shape::File)).unwrap_or(path).to_owned());
        }
        // The overlay does not show a deleted file coming back.
        let touched = self.files.changed_under(&status.top).filter(|path| files.select(path));
        let revives = touched.chain(&discarded).any(|path| self.files.may_be(path, Shape::Absent));
        self.anything_may_exist |= revives;
        for path in &discarded {
            self.put_back(path, &status.top);
        }
        Ok(())
    }

    /// `reset --merge`, which is how a merge, a cherry-pick and a revert are aborted. Unstaged changes stay.
    pub(super) fn abort_merge(&mut self, repository: &Repository) {
        for (path, state) in self.states(repository) {
            if state.unmerged || state.staged && !state.unstaged {
                self.put_back(&path, &repository.status.top);
            }
        }
    }

    fn put_back(&mut self, path: &Path, top: &Path) {
        self.change_ignore_rules(path, |_| committed_text(path, top));
        self.lose(path, How::Discarded, path);
        self.files.carry(path, path, true);
    }

    fn lose_staged(&mut self, path: &Path, state: FileState, index_is_reset: bool) {
        if let Some(id) = state.only_in_index.filter(|_| index_is_reset) {
            self.lose_bytes(Bytes::Blob { path: path.to_owned(), id, held_in: "staged".into() }, How::Discarded, path);
        }
    }

    /// `git rm`. Without `-f` it refuses to remove any uncommitted work.
    pub(super) fn remove_tracked(&mut self, git: &Git, repository: &Repository) {
        if git.options.operands.is_empty() {
            return;
        }
        let (files, forced) = (repository.select(&git.options.operands), git.options.has("-f --force"));
        let mut states = self.states(repository);
        states.retain(|(path, state)| files.select(path) && state.in_index);
        let mut paths: BTreeSet<PathBuf> =
            repository.status.tracked.iter().filter(|path| files.select(path)).cloned().collect();
        for (path, state) in states {
            if forced {
                self.lose_staged(&path, state, true);
                paths.insert(path);
            } else {
                paths.remove(&path);
            }
        }
        paths.iter().for_each(|path| _ = self.remove(path, forced));
    }

    /// Without `--force` git refuses a worktree that has changes, but still deletes its ignored files.
    pub(super) fn remove_worktree(&mut self, git: &Git, repository: &Repository) -> Result<()> {
        let Some(word) = git.options.operands.get(1) else { return Ok(()) };
        let Some(name) = word.known() else {
            self.note(Row::UnknownTarget, word.text().into());
            return Ok(());
        };
        let listing = git::exact_list(&repository.cwd, ["worktree", "list", "--porcelain", "-z"])?;
        let given = self.files.resolve(&repository.cwd.join(name), true);
        let linked = listing.iter().filter_map(|line| line.strip_prefix("worktree ")).skip(1).map(Path::new);
        let found = linked.map(smtw_base::files::resolve).find(|path| *path == given || path.ends_with(name));
        if let Some(path) = found.filter(|path| path.exists())
            && (git.options.has("-f --force") || super::Status::read(&path, &[])?.changed.is_empty())
        {
            self.check_open_calls(&path);
            self.lose(&path, How::Removed, &path);
        }
        Ok(())
    }

    /// `None` if git knows no such commit.
    pub(super) fn files_of(&mut self, top: &Path, commit: &str) -> Result<Option<Rc<BTreeSet<PathBuf>>>> {
        let key = (top.to_owned(), commit.to_owned());
        if !self.git.commits.contains_key(&key) {
            let files = match git::exact_list(top, ["ls-tree", "-r", "-z", "--name-only", "--end-of-options", commit]) {
                Ok(names) => Some(Rc::new(names.iter().map(|name| paths::on_disk(top, name)).collect())),
                Err(error) if error.to_string().to_lowercase().contains("not a ") => None,
                Err(error) => return Err(error),
            };
            self.git.commits.insert(key.clone(), files);
        }
        Ok(self.git.commits[&key].clone())
    }
}

pub(super) fn committed_text(path: &Path, top: &Path) -> Option<String> {
    git::text(top, ["cat-file", "blob", &format!("HEAD:{}", path.strip_prefix(top).ok()?.to_str()?)]).ok()
}
