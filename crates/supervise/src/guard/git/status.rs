//! What git says of a worktree's files as they are now.

use smtw_base::git;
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
    /// The files that differ anywhere, and the untracked ones.
    pub changed: BTreeMap<PathBuf, FileState>,
    /// A merge, rebase, cherry-pick or revert has stopped half way.
    pub mid_operation: bool,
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
    /// Covers only `scope`, unless that is empty. `None` if git cannot tell.
    pub fn read(top: &Path, scope: &[PathBuf]) -> Option<Self> {
        let pathspec = |path: &PathBuf| {
            [OsString::from(":(literal)./"), path.strip_prefix(top).unwrap_or(path).into()].into_iter().collect()
        };
        let scope: Vec<OsString> =
            if scope.len() > MOST_PATHSPECS { Vec::new() } else { scope.iter().map(pathspec).collect() };
        let ask = |args: &[&str]| git::list(top, args.iter().map(OsString::from).chain(scope.iter().cloned())).ok();
        let mut status = Self {
            top: top.to_owned(),
            tracked: BTreeSet::new(),
            changed: BTreeMap::new(),
            mid_operation: is_mid_operation(top),
            objects: Objects::new(top),
        };
        for entry in ask(&["status", "--porcelain=v2", "-z", "-uall", "--no-renames", "--ignore-submodules=all", "--"])?
        {
            let (name, state) = parse(&entry)?;
            let known = status.changed.entry(top.join(name)).or_insert(state);
            known.unstaged |= state.unstaged;
        }
        for entry in ask(&["ls-files", "-z", "-v", "--stage", "--"])? {
            let (details, name) = entry.split_once('\t')?;
            let path = top.join(name);
            // git has been told not to look at this file, so its word that the file is clean is worth nothing.
            let is_unwatched = details.starts_with(|tag: char| tag == 'S' || tag.is_lowercase());
            if is_unwatched && !details.contains(&ContentId::of_file(&path).to_string()) {
                status.changed.entry(path.clone()).or_insert(FileState::CLEAN).unstaged = true;
            }
            status.tracked.insert(path);
        }
        Some(status)
    }

    pub fn standing(&self, path: &Path) -> Standing {
        match self.changed.get(&as_git_spells(path)) {
            Some(state) if state.in_index || state.in_head => Standing::Changed,
            Some(_) => Standing::Untracked,
            None if self.tracked.contains(&as_git_spells(path)) => Standing::Clean,
            None => Standing::Ignored,
        }
    }

    pub fn tracks_under(&self, folder: &Path) -> bool {
        self.tracked.range(folder.to_owned()..).next().is_some_and(|path| path.starts_with(folder))
    }

    /// Whether this content is the committed one, or what an unfinished merge wrote by itself, conflicts and all.
    pub fn git_can_write_again(&self, path: &Path, id: ContentId) -> bool {
        let Some(name) = path.strip_prefix(&self.top).ok().filter(|_| self.standing(path) == Standing::Changed) else {
            return false;
        };
        let name = name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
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

/// A name that is not UTF-8 comes from git with its odd bytes replaced.
fn as_git_spells(path: &Path) -> PathBuf {
    path.to_string_lossy().into_owned().into()
}

fn parse(entry: &str) -> Option<(&str, FileState)> {
    let fields: Vec<&str> = entry.splitn(if entry.starts_with('u') { 11 } else { 9 }, ' ').collect();
    match fields[..] {
        ["?", ..] => Some((entry[2..].trim_end_matches('/'), FileState { unstaged: true, ..FileState::default() })),
        ["u", .., name] => Some((name, FileState { staged: true, unstaged: true, unmerged: true, ..FileState::CLEAN })),
        ["1", sides, _, _, _, _, head, index, name] => {
            let (staged, unstaged) = (!sides.starts_with('.'), !sides.ends_with('.'));
            let in_index = !sides.starts_with('D');
            let only_in_index =
                (staged && unstaged && in_index && head != index).then(|| index.parse().unwrap_or(ContentId::UNKNOWN));
            let in_head = !sides.contains('A');
            Some((name, FileState { in_index, in_head, staged, unstaged, unmerged: false, only_in_index }))
        }
        _ => None,
    }
}

fn is_mid_operation(top: &Path) -> bool {
    let folder = git::own_dir(top);
    OPERATIONS.iter().any(|name| folder.join(name).exists())
}

/// Whether git ignores whatever is put in this folder.
pub fn ignores_contents(top: &Path, folder: &Path) -> bool {
    ignores(top, &folder.join("any-file"))
}

pub fn ignores(top: &Path, path: &Path) -> bool {
    let args = ["check-ignore", "--no-index", "-q", "--"].map(Path::new);
    git::bytes(top, args.into_iter().chain([path])).is_ok()
}
