//! What git holds for the project's files. A process is started when the first question is asked.

use super::{ContentId, lfs};
use smtw_base::git::{self, CatFile};
use smtw_base::paths;
use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};

/// How far back a content still counts as committed.
const RECENT_COMMITS: &str = "--max-count=100";

pub struct Objects {
    root: PathBuf,
    contents: OnceCell<Option<RefCell<CatFile>>>,
    ids: OnceCell<Option<RefCell<CatFile>>>,
    recent: OnceCell<String>,
}

impl Objects {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), contents: OnceCell::new(), ids: OnceCell::new(), recent: OnceCell::new() }
    }

    /// The bytes of a blob, named by its id or as `REV:./path`.
    pub fn bytes(&self, name: &str) -> Option<Vec<u8>> {
        let client = self.contents.get_or_init(|| CatFile::contents(&self.root).ok().map(RefCell::new));
        client.as_ref()?.borrow_mut().bytes(name, u64::MAX).ok()?
    }

    /// Git's own id for an object, which is longer than ours in a SHA-256 repository.
    fn git_id(&self, name: &str) -> Option<String> {
        let client = self.ids.get_or_init(|| CatFile::headers(&self.root).ok().map(RefCell::new));
        Some(client.as_ref()?.borrow_mut().header(name).ok()??.id)
    }

    fn id(&self, name: &str) -> Option<ContentId> {
        self.git_id(name)?.parse().ok()
    }

    pub fn is_at_head(&self, path: &str, id: ContentId) -> bool {
        self.is_in("HEAD", path, id)
    }

    pub fn is_staged(&self, path: &str, id: ContentId) -> bool {
        self.is_in("", path, id)
    }

    /// Untracked files are in a stash's third parent.
    pub fn is_in_newest_stash(&self, path: &str, id: ContentId) -> bool {
        id.exists() && ["refs/stash", "refs/stash^3"].iter().any(|commit| self.is_in(commit, path, id))
    }

    /// Whether a commit has this content at this path, or like it has none.
    pub fn is_in(&self, commit: &str, path: &str, id: ContentId) -> bool {
        let name = format!("{commit}:./{path}");
        match self.git_id(&name) {
            None => !id.exists(),
            Some(found) => {
                found == id.to_string() || self.bytes(&name).is_some_and(|blob| self.checks_out_as(&blob, id))
            }
        }
    }

    /// Whether a recent commit on any branch holds this content at this path. Being staged or stashed is not enough.
    pub fn is_committed(&self, path: &str, id: ContentId) -> bool {
        self.is_at_head(path, id)
            || self.id(&id.to_string()).is_some()
                && self.recent().any(|commit| self.id(&format!("{commit}:./{path}")) == Some(id))
    }

    /// The bytes of a committed content that git knows under another id, or keeps in a submodule.
    pub fn checked_out(&self, path: &str, id: ContentId) -> Option<Vec<u8>> {
        if let Some((inner, path)) = self.of_submodule(path) {
            return inner.bytes(&id.to_string()).or_else(|| inner.checked_out(path, id));
        }
        let mut seen = std::collections::HashSet::new();
        let commits = std::iter::once("HEAD").chain(std::iter::once_with(|| self.recent()).flatten());
        let blobs = commits.filter_map(|commit| self.git_id(&format!("{commit}:./{path}")));
        blobs.filter(|blob| seen.insert(blob.clone())).find_map(|blob| self.bytes_as_checked_out(&blob, id))
    }

    /// The objects of the repository below the root that holds this path, and the path within it.
    pub fn of_submodule<'p>(&self, path: &'p str) -> Option<(Self, &'p str)> {
        let mut above = paths::upward(paths::parent(path)).filter(|folder| !folder.is_empty());
        let is_checkout = |folder: &&str| paths::on_disk(&self.root, folder).join(".git").exists();
        let top = above.find(is_checkout).filter(|_| !paths::is_outside(path))?;
        Some((Self::new(&paths::on_disk(&self.root, top)), &path[top.len() + 1..]))
    }

    fn checks_out_as(&self, blob: &[u8], id: ContentId) -> bool {
        self.large_file(blob, id).is_some() || with_line_endings(blob, id).is_some()
    }

    /// A checkout may have converted its line endings, or put a large file in its place.
    fn bytes_as_checked_out(&self, name: &str, id: ContentId) -> Option<Vec<u8>> {
        let blob = self.bytes(name)?;
        self.large_file(&blob, id).map_or_else(|| with_line_endings(&blob, id), |large| std::fs::read(large).ok())
    }

    fn large_file(&self, pointer: &[u8], id: ContentId) -> Option<PathBuf> {
        lfs::pointed_to(&self.root, pointer).filter(|large| ContentId::of_file(large) == id)
    }

    fn recent(&self) -> std::str::Lines<'_> {
        let list = || git::text(&self.root, ["rev-list", RECENT_COMMITS, "HEAD", "--branches", "--remotes"]);
        self.recent.get_or_init(|| list().unwrap_or_default()).lines()
    }
}

/// The blob as it is or with CRLF, whichever has this id.
fn with_line_endings(blob: &[u8], id: ContentId) -> Option<Vec<u8>> {
    let crlf = blob.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
    [blob.to_vec(), crlf].into_iter().find(|bytes| ContentId::of_bytes(bytes) == id)
}
