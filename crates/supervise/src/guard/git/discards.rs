//! The git commands that throw away what the worktree holds.

use super::Repository;
use super::index::IndexChange;
use super::pathspec::Pathspecs;
use super::status::{self, FileState};
use crate::guard::fault::{Bytes, How, Kind};
use crate::guard::overlay::{Node, Shape};
use crate::guard::rehearsal::Rehearsal;
use smtw_base::git;
use smtw_syntax::programs::Git;
use smtw_syntax::shell::{self, Step, Word};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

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

impl Rehearsal<'_> {
    pub(super) fn check_out(&mut self, git: &Git, step: &Step, repository: &Repository) {
        let options = &git.options;
        if options.has("-p --patch") && step.input.is_none() {
            return;
        }
        let (commit, paths) = match &git.subcommand[..] {
            "checkout" => git.checkout_operands(),
            "restore" => (options.value("-s --source"), &options.operands[..]),
            _ => (options.operands.first(), &[][..]),
        };
        let listed_in_file = [Word::Unknown(String::new())];
        let paths = if options.has("--pathspec-from-file") { &listed_in_file } else { paths };
        let files = repository.select(paths);
        let source = match &git.subcommand[..] {
            "restore" if paths.is_empty() => return,
            "restore" if !git.restores_files() => return self.change_index(files, IndexChange::Unstage),
            "restore" if options.has("-S --staged") => Source::everything(),
            "restore" => Source { prunes: true, ..Source::index() },
            _ if paths.is_empty() && options.has("-f --force --discard-changes") => Source::everything(),
            _ if paths.is_empty() && !options.has("-p --patch") => return,
            _ => Source { with_index: commit.is_some(), ..Source::index() },
        };
        self.discard(repository, &files, source.from(commit));
    }

    pub(super) fn discard(&mut self, repository: &Repository, files: &Pathspecs, source: Source) {
        let status = &repository.status;
        files.named().for_each(|path| self.check_open_calls(path));
        // The commit's files. `None` if it cannot be read, and so may hold any tracked one.
        let tree: Option<BTreeSet<PathBuf>> = source.commit.as_ref().and_then(|commit| {
            let commit = commit.known().map(|name| if name == "-" { "@{-1}" } else { name })?;
            let names =
                git::list(&status.top, ["ls-tree", "-r", "-z", "--name-only", "--end-of-options", commit]).ok()?;
            Some(names.iter().map(|name| status.top.join(name)).collect())
        });
        let mut discarded = BTreeSet::new();
        for (path, state) in self.states(repository).into_iter().filter(|(path, _)| files.select(path)) {
            let is_written = match (&source.commit, &tree) {
                (Some(_), Some(tree)) => tree.contains(&path) || source.prunes && state.in_index,
                (Some(_), None) => state.in_index || state.in_head,
                (None, _) => state.in_index,
            };
            if is_written && (state.unstaged || state.staged && source.with_index) {
                self.lose_staged(&path, state, source.with_index);
                discarded.insert(path);
            }
        }
        // git also writes over an ignored file, or anything else that is in a file's way.
        for path in tree.iter().flatten().filter(|path| files.select(path) && !status.tracked.contains(*path)) {
            let mut folders = path.ancestors().skip(1).take_while(|above| *above != status.top);
            discarded.insert(folders.find(|above| self.files.may_be(above, Shape::File)).unwrap_or(path).to_owned());
        }
        discarded.iter().for_each(|path| self.put_back(path));
    }

    /// `reset --merge`, which is how a merge, a cherry-pick and a revert are aborted. Unstaged changes stay.
    pub(super) fn abort_merge(&mut self, repository: &Repository) {
        for (path, state) in self.states(repository) {
            if state.unmerged || state.staged && !state.unstaged {
                self.put_back(&path);
            }
        }
    }

    fn put_back(&mut self, path: &Path) {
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

    /// Asks git what it would remove, and adds what the line will have made untracked by then.
    pub(super) fn clean(&mut self, git: &Git, repository: &Repository) {
        let (options, cwd) = (&git.options, &repository.cwd);
        let needs_force = || {
            let overridden =
                git.settings.iter().any(|setting| setting.to_lowercase().starts_with("clean.requireforce"));
            !overridden
                && git::text(cwd, ["config", "--bool", "clean.requireForce"]).ok().is_none_or(|value| value == "true")
        };
        if !options.has("-f --force -i --interactive") && needs_force() {
            return;
        }
        let mut args = vec!["clean", "-n"];
        args.extend(["-d", "-x", "-X"].into_iter().filter(|flag| options.has(flag)));
        args.extend(std::iter::repeat_n("-f", options.count("-f --force")));
        args.extend(options.values("-e --exclude").filter_map(Word::known).flat_map(|pattern| ["-e", pattern]));
        args.push("--");
        args.extend(options.operands.iter().map(Word::known).collect::<Option<Vec<_>>>().unwrap_or_default());
        let Ok(output) = git::command(cwd).args(args).env("LC_ALL", "C").output() else {
            return self.fault(Kind::UnknownTarget, "git clean".into());
        };
        let unquoted =
            |name: &str| name.strip_prefix('"').map_or(name.into(), |name| shell::unescape(&name[..name.len() - 1]));
        let listing = String::from_utf8_lossy(&output.stdout);
        let names = listing.lines().filter_map(|line| line.strip_prefix("Would remove ")).map(unquoted);
        let mut paths: BTreeSet<PathBuf> = names.map(|name| smtw_base::files::normalize(&cwd.join(name))).collect();

        let files =
            if options.operands.is_empty() { Pathspecs::under(cwd) } else { repository.select(&options.operands) };
        let (states, top) = (self.states(repository), &repository.status.top);
        let is_untracked_now = |path: &Path| repository.status.changed.get(path).is_some_and(|state| !state.in_index);
        let will_be_untracked: BTreeSet<&PathBuf> =
            states.iter().filter(|(_, state)| !state.in_index).map(|(path, _)| path).collect();
        let staged_by_then: Vec<&PathBuf> = states
            .iter()
            .map(|(path, _)| path)
            .filter(|path| is_untracked_now(path) && !will_be_untracked.contains(path))
            .collect();
        for path in will_be_untracked.into_iter().filter(|path| files.select(path)) {
            let has_moved_here =
                self.files.at(path).iter().any(|node| {
                    node.is_precious() && !matches!(node, Node::Disk { path: origin, .. } if origin == path)
                });
            let is_reached = || options.has("-x") || options.has("-X") == status::ignores(top, path);
            if (has_moved_here || !is_untracked_now(path)) && is_reached() {
                paths.insert(path.clone());
            }
        }
        while let Some(path) = paths.pop_first() {
            match staged_by_then.iter().find(|staged| staged.starts_with(&path)) {
                None => _ = self.remove(&path, true),
                Some(_) => paths.extend(self.files.list(&path).into_iter().map(|(child, _)| child)),
            }
        }
    }

    /// Without `--force` git refuses a worktree that has changes, but still deletes its ignored files.
    pub(super) fn remove_worktree(&mut self, git: &Git, repository: &Repository) {
        let Some(name) = git.options.operands.get(1) else { return };
        let Some(name) = name.known() else { return self.fault(Kind::UnknownTarget, name.text().into()) };
        let listing = git::list(&repository.cwd, ["worktree", "list", "--porcelain", "-z"]).unwrap_or_default();
        let given = self.files.resolve(&repository.cwd.join(name), true);
        let linked = listing.iter().filter_map(|line| line.strip_prefix("worktree ")).skip(1).map(Path::new);
        let Some(path) = linked.map(smtw_base::files::resolve).find(|path| *path == given || path.ends_with(name))
        else {
            return;
        };
        if git.options.has("-f --force")
            || super::Status::read(&path, &[]).is_none_or(|status| status.changed.is_empty())
        {
            self.check_open_calls(&path);
            self.lose(&path, How::Removed, &path);
        }
    }
}
