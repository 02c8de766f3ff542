//! Where git may still hold content that has left the files. Each question is put to git once, when it comes up.

use smtw_base::clock::{Micros, SECOND};
use smtw_base::git;
use smtw_project::tree::{ContentId, Objects};
use std::cell::OnceCell;
use std::path::Path;

/// Of the commits made since the files were listed, this many are searched for a rewritten file's lines.
const NEWEST: &str = "--max-count=20";

pub struct Elsewhere<'a> {
    root: &'a Path,
    since: Micros,
    head_moved: bool,
    pub objects: Objects,
    base: OnceCell<String>,
    new_commits: OnceCell<Vec<String>>,
    stashes: OnceCell<Vec<String>>,
}

impl<'a> Elsewhere<'a> {
    pub fn new(root: &'a Path, since: Micros, head_moved: bool) -> Self {
        let (base, new_commits, stashes) = Default::default();
        Self { root, since, head_moved, objects: Objects::new(root), base, new_commits, stashes }
    }

    /// What was checked out when the files were listed.
    fn base(&self) -> &str {
        let earlier = || self.head_moved.then(|| git::head_at(self.root, self.since)).flatten();
        self.base.get_or_init(|| earlier().unwrap_or_else(|| "HEAD".into()))
    }

    fn new_commits(&self) -> &[String] {
        self.new_commits.get_or_init(|| {
            let since = format!("--max-age={}", self.since / SECOND - 1);
            let listed = git::text(self.root, ["rev-list", NEWEST, &since, "HEAD", "--branches"]).unwrap_or_default();
            listed.lines().map(str::to_owned).collect()
        })
    }

    /// A file with this content has been put back. One that was committed since has only been changed.
    pub fn is_old_version(&self, path: &str, content: ContentId) -> bool {
        let holds = |commit: &str| self.objects.is_in(commit, path, content);
        let is_new = || !holds(self.base()) && self.new_commits().iter().any(|commit| holds(commit));
        self.is_committed(path, content) && !(self.head_moved && is_new())
    }

    pub fn is_committed(&self, path: &str, content: ContentId) -> bool {
        match self.objects.of_submodule(path) {
            Some((inner, path)) => inner.is_committed(path, content),
            None => self.objects.is_committed(path, content),
        }
    }

    /// The file as it was committed when the files were listed.
    pub fn base_version(&self, path: &str) -> Option<Vec<u8>> {
        match self.objects.of_submodule(path) {
            Some((inner, path)) => inner.bytes(&format!("HEAD:./{path}")),
            None => self.objects.bytes(&format!("{}:./{path}", self.base())),
        }
    }

    /// The file as it is in `HEAD`, and as commits since the listing have had it.
    pub fn later_versions(&self, path: &str) -> Vec<Vec<u8>> {
        let commits = ["HEAD"].into_iter().chain(self.new_commits().iter().map(String::as_str));
        commits.filter_map(|commit| self.objects.bytes(&format!("{commit}:./{path}"))).collect()
    }

    /// A stash keeps staged files in its second parent, and untracked ones in its third.
    pub fn is_stashed(&self, path: &str, content: ContentId) -> bool {
        let stashes = self.stashes.get_or_init(|| {
            let listed = git::text(self.root, ["rev-list", "--walk-reflogs", "refs/stash", "--"]).unwrap_or_default();
            listed.lines().flat_map(|stash| ["", "^2", "^3"].map(|parent| format!("{stash}{parent}"))).collect()
        });
        stashes.iter().any(|stash| self.objects.is_in(stash, path, content))
    }
}
