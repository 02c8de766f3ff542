//! The uncommitted files that one session last saw in one checkout. The safety net compares with it, and while it
//! lists a content, that copy is not pruned. It lies in the store, so it also outlives the session's ledger.

use super::undo::{self, Item};
use crate::ledger::Ledger;
use crate::project::Project;
use crate::state;
use crate::tree::ContentId;
use serde::{Deserialize, Serialize};
use smtw_base::clock::Micros;
use smtw_base::files;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

/// The first line of the file, which is all that a hook reads while nothing has changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub version: u32,
    pub ledger: String,
    /// As in [`undo::Entry::checkout`].
    pub checkout: String,
    /// Of the files' names and stamps. 0 matches nothing.
    pub digest: u64,
    pub head_stamp: u64,
    pub stash_stamp: Micros,
    pub index_stamp: Micros,
    /// When the files were listed.
    pub at: Micros,
    /// The session's position in its work at that time.
    pub position: u64,
    /// A ledger only grows, so a smaller one has been lost or replaced.
    pub ledger_size: u64,
    /// Ignored folders with too many files to look at.
    pub crowded: BTreeSet<String>,
    /// What has been found and not yet told.
    pub losses: Vec<Loss>,
}

/// The second line.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Listing {
    pub files: Vec<Listed>,
    /// The files in git's stashes, the newest first.
    pub stashed: Vec<InGit>,
    /// The staged versions that differ from their files. `None` if nothing at all is staged.
    pub staged: Option<Vec<InGit>>,
    /// The permission bits of the folders above them.
    pub folders: BTreeMap<String, u32>,
    /// Files that were listed earlier in the session and are gone, so that taking a turn back restores their modes.
    pub former: BTreeMap<String, Item>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Listed {
    pub item: Item,
    pub stamp: u64,
    pub ignored: bool,
    /// The store has its content.
    pub copied: bool,
    /// An ignored file that one of the session's calls made.
    pub made_by_agent: bool,
}

/// A version of a file that git holds outside any commit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct InGit {
    #[serde(flatten)]
    pub item: Item,
    /// git's id for the committed version that it was made from.
    #[serde(default)]
    pub base: String,
}

/// Uncommitted content that went during an agent's calls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    /// When it was found.
    pub at: Micros,
    pub path: String,
    pub content: ContentId,
    pub how: How,
    pub was_deleted: bool,
    /// The call that was running.
    pub command: Option<String>,
    /// The entry that brings it back. `None` if there is no copy.
    pub entry: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum How {
    /// Deleted, emptied, put back to a committed version, or overwritten.
    Destroyed,
    /// It may be output that a program is meant to replace, or a part that an edit removed.
    Replaced,
    /// It was only in git's index.
    Unstaged,
    Stashed,
    /// The session's own work, which another session has stashed.
    StashedByPeer,
    DestroyedByPeer,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inventory {
    file: PathBuf,
}

impl Inventory {
    pub fn of(project: &Project, ledger: &Ledger) -> Self {
        let checkout = ContentId::of_bytes(undo::checkout_of(project).as_bytes());
        Self { file: folder(project).join(format!("{}.{checkout:?}.jsonl", ledger.name)) }
    }

    /// Those of every session, in every worktree.
    pub fn all(project: &Project) -> Vec<Self> {
        let folder = folder(project);
        let names = files::names_in(&folder).into_iter().filter(|name| name.ends_with(".jsonl"));
        names.map(|name| Self { file: folder.join(name) }).collect()
    }

    pub fn exists(&self) -> bool {
        self.file.exists()
    }

    pub fn summary(&self) -> Option<Summary> {
        let line = BufReader::with_capacity(1 << 10, File::open(&self.file).ok()?).lines().next()?;
        serde_json::from_str(&line.ok()?).ok()
    }

    pub fn listing(&self) -> Option<Listing> {
        serde_json::from_str(&BufReader::new(File::open(&self.file).ok()?).lines().nth(1)?.ok()?).ok()
    }

    pub fn write(&self, project: &Project, summary: &Summary, listing: &Listing) -> io::Result<()> {
        let mut lines = serde_json::to_vec(&Summary { version: 1, ..summary.clone() })?;
        lines.push(b'\n');
        serde_json::to_writer(&mut lines, listing)?;
        lines.push(b'\n');
        state::prepare(&project.store)?;
        files::write_private(&self.file, &lines)
    }

    pub fn remove(&self) {
        let _ = std::fs::remove_file(&self.file);
        let _ = std::fs::remove_file(self.gap_marker());
    }

    fn gap_marker(&self) -> PathBuf {
        self.file.with_extension("gap")
    }

    /// Notes that an event could not be written to the session's ledger. An empty file fits even on a full disk.
    pub fn mark_gap(&self) -> io::Result<()> {
        self.file.parent().map_or(Ok(()), files::create_private_dir)?;
        files::marker(&self.gap_marker()).map(drop)
    }

    pub fn has_gap(&self) -> bool {
        self.gap_marker().exists()
    }

    pub fn clear_gap(&self) {
        let _ = std::fs::remove_file(self.gap_marker());
    }
}

pub(super) fn folder(project: &Project) -> PathBuf {
    project.store.join("inventories")
}

/// Of these files that have no copy, those that the person has not been told of. From now on they have been.
pub fn not_yet_named(project: &Project, paths: Vec<String>) -> Vec<String> {
    if paths.is_empty() {
        return paths;
    }
    let file = project.store.join("too-large.json");
    let stored = std::fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let mut named: BTreeSet<String> = stored.unwrap_or_default();
    let new: Vec<String> = paths.into_iter().filter(|path| named.insert(path.clone())).collect();
    if !new.is_empty() {
        let _ = serde_json::to_vec(&named).map(|bytes| files::write_private(&file, &bytes));
    }
    new
}
