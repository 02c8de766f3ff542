//! What git says of a worktree's files as they are now.

use super::query;
use anyhow::{Context, Result};
use smtw_base::{git, paths};
use smtw_project::tree::{ContentId, Objects};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// With more paths than this, one question about the whole worktree is quicker.
const MOST_PATHSPECS: usize = 100;
const OPERATIONS: [&str; 5] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];

pub struct Status {
    pub top: PathBuf,
    /// What the index holds.
    pub tracked: BTreeSet<PathBuf>,
    pub submodules: Vec<PathBuf>,
    /// The files that differ anywhere, and the untracked ones.
    pub changed: BTreeMap<PathBuf, FileState>,
    /// A merge, rebase, cherry-pick or revert has stopped half way.
    pub mid_operation: bool,
    pub has_filters: bool,
    may_have_a_stash: bool,
    objects: Objects,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileState {
    pub in_index: bool,
    pub in_head: bool,
    /// The index differs from `HEAD`.
    pub staged: bool,
    /// The file differs from the index.
    pub unstaged: bool,
    pub unmerged: bool,
    /// Staged content that neither `HEAD` nor the file has.
    pub only_in_index: Option<ContentId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Clean,
    Changed,
    Untracked,
    Ignored,
}

impl Status {
    /// Covers only `scope`, unless that is empty.
    pub fn read(top: &Path, scope: &[PathBuf]) -> Result<Self> {
        let pathspec = |path: &PathBuf| {
            [OsString::from(":(literal)./"), path.strip_prefix(top).unwrap_or(path).into()].into_iter().collect()
        };
        let scope: Vec<OsString> =
            if scope.len() > MOST_PATHSPECS { Vec::new() } else { scope.iter().map(pathspec).collect() };
        let plain = query::without_filters(top)?;
        let ask = |args: &[&str]| {
            let args = plain.iter().map(OsString::from).chain(args.iter().map(OsString::from));
            git::exact_list(top, args.chain(scope.iter().cloned()))
        };
        let mut status = Self {
            top: top.to_owned(),
            tracked: BTreeSet::new(),
            submodules: Vec::new(),
            changed: BTreeMap::new(),
            mid_operation: is_mid_operation(top)?,
            has_filters: !plain.is_empty(),
            may_have_a_stash: git::stash_list(&git::own_dir(top)).exists(),
            objects: Objects::new(top),
        };
        let entries =
            ask(&["status", "--porcelain=v2", "-z", "-uall", "--no-renames", "--ignore-submodules=all", "--"])?;
        for entry in entries.iter().filter(|entry| !entry.starts_with('#')) {
            let (name, state) = parse(entry, &status.objects).context("git's status could not be read")?;
            let known = status.changed.entry(paths::on_disk(top, name)).or_insert(state);
            known.unstaged |= state.unstaged;
        }
        for entry in ask(&["ls-files", "-z", "-v", "--stage", "--"])? {
            let (details, name) = entry.split_once('\t').context("git's list of files could not be read")?;
            let path = paths::on_disk(top, name);
            if details.contains(" 160000 ") {
                status.submodules.push(path.clone());
            }
            // git has been told not to look at this file, so its word that the file is clean is worth nothing.
            let is_unwatched = details.starts_with(|tag: char| tag == 'S' || tag.is_lowercase());
            if is_unwatched && !details.contains(&ContentId::of_file(&path).to_string()) {
                status.changed.entry(path.clone()).or_insert(FileState::CLEAN).unstaged = true;
            }
            status.tracked.insert(path);
        }
        Ok(status)
    }

    pub fn standing(&self, path: &Path) -> Standing {
        match self.changed.get(path) {
            Some(state) if state.in_index || state.in_head => Standing::Changed,
            Some(_) => Standing::Untracked,
            None if self.tracked.contains(path) => Standing::Clean,
            None => Standing::Ignored,
        }
    }

    pub fn tracks_under(&self, folder: &Path) -> bool {
        self.tracked.range(folder.to_owned()..).next().is_some_and(|path| path.starts_with(folder))
    }

    /// Whether the newest stash holds the file as it is, as it does after `git stash apply`.
    pub fn is_stashed(&self, path: &Path) -> bool {
        let Some(name) = path.strip_prefix(&self.top).ok().filter(|_| self.may_have_a_stash) else { return false };
        let name = name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        self.changed.contains_key(path) && self.objects.is_in_newest_stash(&name, ContentId::of_file(path))
    }

    /// Whether the file holds the committed content, or what an unfinished merge wrote by itself, conflicts and all.
    pub fn git_can_write_again(&self, path: &Path) -> bool {
        let Some(name) = path.strip_prefix(&self.top).ok().filter(|_| self.standing(path) == Standing::Changed) else {
            return false;
        };
        let name = name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let id = ContentId::of_file(path);
        let merged = || {
            self.objects.bytes(&format!("AUTO_MERGE:./{name}")).is_some_and(|bytes| ContentId::of_bytes(&bytes) == id)
        };
        self.objects.is_at_head(&name, id) || self.mid_operation && merged()
    }
}

impl FileState {
    pub const CLEAN: Self =
        Self { in_index: true, in_head: true, staged: false, unstaged: false, unmerged: false, only_in_index: None };
}

fn parse<'a>(entry: &'a str, objects: &Objects) -> Option<(&'a str, FileState)> {
    let fields: Vec<&str> = entry.splitn(if entry.starts_with('u') { 11 } else { 9 }, ' ').collect();
    match fields[..] {
        ["?", ..] => Some((entry[2..].trim_end_matches('/'), FileState { unstaged: true, ..FileState::default() })),
        ["u", .., name] => Some((name, FileState { staged: true, unstaged: true, unmerged: true, ..FileState::CLEAN })),
        ["1", sides, _, _, _, _, head, index, name] => {
            let (staged, unstaged) = (!sides.starts_with('.'), !sides.ends_with('.'));
            let in_index = !sides.starts_with('D');
            let only_in_index =
                (staged && unstaged && in_index && head != index).then(|| query::content_id(index, objects));
            let in_head = !sides.contains('A');
            Some((name, FileState { in_index, in_head, staged, unstaged, unmerged: false, only_in_index }))
        }
        _ => None,
    }
}

fn is_mid_operation(top: &Path) -> Result<bool> {
    let folder = git::own_dir(top);
    let mut found = OPERATIONS.iter().any(|name| folder.join(name).exists());
    // This format keeps them among the refs.
    for name in ["CHERRY_PICK_HEAD", "REVERT_HEAD"].into_iter().filter(|_| folder.join("reftable").exists()) {
        found |= query::found(top, ["rev-parse", "-q", "--verify", name])?.is_some();
    }
    Ok(found)
}
