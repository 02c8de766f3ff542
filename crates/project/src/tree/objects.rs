//! Reading git's objects through one child process, started when the first is asked for.

use super::ContentId;
use smtw_base::git;
use std::cell::{OnceCell, RefCell};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};

/// How far back a content still counts as committed.
const RECENT_COMMITS: &str = "--max-count=100";

pub struct Objects {
    root: PathBuf,
    contents: OnceCell<Option<RefCell<Batch>>>,
    ids: OnceCell<Option<RefCell<Batch>>>,
    recent: OnceCell<String>,
}

struct Batch {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Objects {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), contents: OnceCell::new(), ids: OnceCell::new(), recent: OnceCell::new() }
    }

    /// The bytes of a blob, named by its id or as `REV:./path`.
    pub fn bytes(&self, name: &str) -> Option<Vec<u8>> {
        let mut batch = self.contents.get_or_init(|| Batch::start(&self.root, "--batch")).as_ref()?.borrow_mut();
        let (_, size) = batch.ask(name)?;
        let mut bytes = vec![0; size + 1];
        batch.replies.read_exact(&mut bytes).ok()?;
        bytes.pop();
        Some(bytes)
    }

    fn id(&self, name: &str) -> Option<ContentId> {
        let batch = self.ids.get_or_init(|| Batch::start(&self.root, "--batch-check")).as_ref()?;
        batch.borrow_mut().ask(name)?.0.parse().ok()
    }

    pub fn is_at_head(&self, path: &str, id: ContentId) -> bool {
        let name = format!("HEAD:./{path}");
        let at_head = self.id(&name).unwrap_or(ContentId::ABSENT);
        // A checkout may have converted its line endings, and a SHA-256 repository names it otherwise.
        let same_bytes = |bytes: Vec<u8>| {
            let crlf = bytes.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
            ContentId::of_bytes(&bytes) == id || ContentId::of_bytes(&crlf) == id
        };
        at_head == id || self.bytes(&name).is_some_and(same_bytes)
    }

    /// Whether a recent commit on any branch holds this content at this path. Being staged or stashed is not enough.
    pub fn is_committed(&self, path: &str, id: ContentId) -> bool {
        let recent = || {
            let list = || git::text(&self.root, ["rev-list", RECENT_COMMITS, "HEAD", "--branches", "--remotes"]);
            self.recent.get_or_init(|| list().unwrap_or_default()).lines()
        };
        self.is_at_head(path, id)
            || self.id(&id.to_string()).is_some()
                && recent().any(|commit| self.id(&format!("{commit}:./{path}")) == Some(id))
    }
}

impl Batch {
    fn start(root: &Path, mode: &str) -> Option<RefCell<Self>> {
        let mut command = git::command(root);
        command.args(["cat-file", mode]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().ok()?;
        Some(RefCell::new(Self { replies: BufReader::new(child.stdout.take()?), child }))
    }

    /// The object's id and size.
    fn ask(&mut self, name: &str) -> Option<(String, usize)> {
        // git ends the whole batch over a path outside the repository.
        if name.contains('\n') || name.contains(":./../") {
            return None;
        }
        self.child.stdin.as_ref()?.write_all(format!("{name}\n").as_bytes()).ok()?;
        let mut reply = String::new();
        self.replies.read_line(&mut reply).ok()?;
        let size = reply.trim_end().rsplit(' ').next()?.parse().ok()?;
        Some((reply.split(' ').next()?.to_owned(), size))
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.child.wait();
    }
}
