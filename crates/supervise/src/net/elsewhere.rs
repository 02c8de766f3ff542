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
    pub objects: Objects,
    commits: OnceCell<Vec<String>>,
    stashes: OnceCell<Vec<String>>,
}

/// The commit that was checked out at a time, from the reflog.
pub fn head_at(root: &Path, time: Micros) -> Option<String> {
    git::text(root, ["rev-parse", "--verify", "--quiet", &format!("HEAD@{{{}}}", time / SECOND - 1)]).ok()
}

impl<'a> Elsewhere<'a> {
    pub fn new(root: &'a Path, since: Micros) -> Self {
        Self { root, since, objects: Objects::new(root), commits: OnceCell::new(), stashes: OnceCell::new() }
    }

    pub fn is_committed(&self, path: &str, content: ContentId) -> bool {
        match self.objects.of_submodule(path) {
            Some((inner, path)) => inner.is_committed(path, content),
            None => self.objects.is_committed(path, content),
        }
    }

    /// The file as it is in `HEAD`, as it was there when the files were listed, and as commits since have had it.
    pub fn committed_versions(&self, path: &str) -> Vec<Vec<u8>> {
        if let Some((inner, path)) = self.objects.of_submodule(path) {
            return inner.bytes(&format!("HEAD:./{path}")).into_iter().collect();
        }
        let commits = self.commits.get_or_init(|| {
            let since = format!("--max-age={}", self.since / SECOND - 1);
            let new = git::text(self.root, ["rev-list", NEWEST, &since, "--branches"]).unwrap_or_default();
            ["HEAD"].into_iter().chain(new.lines()).map(str::to_owned).chain(head_at(self.root, self.since)).collect()
        });
        commits.iter().filter_map(|commit| self.objects.bytes(&format!("{commit}:./{path}"))).collect()
    }

    /// A stash keeps untracked files in its third parent.
    pub fn is_stashed(&self, path: &str, content: ContentId) -> bool {
        let stashes = self.stashes.get_or_init(|| {
            let listed = git::text(self.root, ["rev-list", "--walk-reflogs", "refs/stash", "--"]).unwrap_or_default();
            listed.lines().flat_map(|stash| [stash.to_owned(), format!("{stash}^3")]).collect()
        });
        stashes.iter().any(|stash| self.objects.is_in(stash, path, content))
    }
}
