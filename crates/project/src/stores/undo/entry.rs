//! One thing that `smtw undo` can do: a list of files, whose contents are among the project's copies.

use crate::project::Project;
use crate::state;
use crate::stores::retention;
use crate::tree::{ContentId, copies};
use serde::{Deserialize, Serialize};
use smtw_base::clock::{self, Micros};
use smtw_base::redact::redact;
use smtw_base::{files, paths, text};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

const VERSION: u32 = 2;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub version: u32,
    pub id: String,
    pub at: Micros,
    pub identity: String,
    /// What destroyed or replaced the files.
    pub command: String,
    /// The worktree that the paths are from, as seen from the main one, which is the empty path.
    pub checkout: String,
    pub items: Vec<Item>,
    /// The permission bits of the folders above the items.
    pub folders: BTreeMap<String, u32>,
    /// Files that belong here, and of which there is no copy.
    pub too_large: Vec<String>,
    /// It holds only what the agent itself made, so it is the first to be pruned.
    pub agent_output: bool,
    /// The person may have deleted these on purpose, so a bare `smtw undo` passes over it.
    pub by_id_only: bool,
    /// Restoring it also notes which files were absent, so that the restore can be undone exactly.
    pub reversible: bool,
    /// Why it cannot be read whole. The items that it lists can still be restored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub damage: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// From the root.
    pub path: String,
    /// The content is a link's target.
    pub link: bool,
    pub mode: Option<u32>,
    pub bytes: u64,
    /// Restoring [`ContentId::ABSENT`] deletes the file.
    pub content: ContentId,
}

impl Item {
    /// Copies a file or link as it stands. `None` if it is too large.
    pub fn keep(project: &Project, path: &str) -> io::Result<Option<Self>> {
        let full = paths::on_disk(&project.root, path);
        let metadata = fs::symlink_metadata(&full)?;
        let Some(bytes) = copies::read_live(&full)? else { return Ok(None) };
        let item = Self::of(path, &metadata, ContentId::of_bytes(&bytes));
        copies::put(project, item.content, &bytes)?;
        Ok(Some(Self { bytes: bytes.len() as u64, ..item }))
    }

    pub fn of(path: &str, metadata: &fs::Metadata, content: ContentId) -> Self {
        let mode = mode_of(metadata).filter(|_| metadata.is_file());
        Self { path: path.to_owned(), link: metadata.is_symlink(), mode, bytes: metadata.len(), content }
    }
}

#[cfg(unix)]
fn mode_of(metadata: &fs::Metadata) -> Option<u32> {
    Some(std::os::unix::fs::MetadataExt::mode(metadata) & 0o777)
}

#[cfg(not(unix))]
fn mode_of(_: &fs::Metadata) -> Option<u32> {
    None
}

/// Adds the permission bits of the folders above a file.
pub fn note_folders(root: &Path, path: &str, folders: &mut BTreeMap<String, u32>) {
    for folder in paths::upward(paths::parent(path)).take_while(|folder| !matches!(paths::name(folder), "" | "..")) {
        if folders.contains_key(folder) {
            return;
        }
        let mode = paths::on_disk(root, folder).metadata().ok().as_ref().and_then(mode_of);
        folders.extend(mode.map(|mode| (folder.to_owned(), mode)));
    }
}

/// How entries name the checkout of this project.
pub fn checkout_of(project: &Project) -> String {
    Project { root: state::main_checkout(&project.root), ..project.clone() }.relative(&project.root)
}

/// The root of a checkout, unless it has been removed.
pub fn root_of(project: &Project, checkout: &str) -> Option<PathBuf> {
    let root = dunce::canonicalize(paths::on_disk(&state::main_checkout(&project.root), checkout)).ok()?;
    (checkout.is_empty() || root.join(".git").exists()).then_some(root)
}

pub fn folder(project: &Project) -> PathBuf {
    project.store.join("undo")
}

/// The entries' file names, `<microseconds>-<id>.json`, newest first.
pub fn names(project: &Project) -> io::Result<Vec<String>> {
    Ok(retention::names(&folder(project))?.into_iter().rev().filter(|name| name.ends_with(".json")).collect())
}

pub fn time_and_id(name: &str) -> (Micros, &str) {
    let (at, id) = name.trim_end_matches(".json").split_once('-').unwrap_or_default();
    (at.parse().unwrap_or_default(), id)
}

impl Entry {
    pub fn new(project: &Project, identity: &str, command: &str) -> Self {
        Self {
            version: VERSION,
            id: uuid::Uuid::new_v4().simple().to_string()[..8].to_owned(),
            at: clock::now(),
            identity: identity.to_owned(),
            command: text::clip(&redact(&text::clip(command, 1 << 16)), 2000).into_owned(),
            checkout: checkout_of(project),
            ..Self::default()
        }
    }

    pub fn write(&self, project: &Project) -> io::Result<()> {
        state::prepare(&project.store)?;
        let file = folder(project).join(format!("{:016}-{}.json", self.at, self.id));
        files::write_private(&file, &serde_json::to_vec(self)?)
    }

    pub(in crate::stores) fn read(project: &Project, name: &str) -> Self {
        let read = || -> io::Result<Self> {
            let entry: Self = serde_json::from_slice(&fs::read(folder(project).join(name))?)?;
            match entry.version {
                VERSION => Ok(entry),
                other => Err(io::Error::other(format!("format {other} needs a newer smtw"))),
            }
        };
        let (at, id) = time_and_id(name);
        let mut entry = read().unwrap_or_else(|error| Self {
            id: id.into(),
            at,
            damage: Some(error.to_string()),
            ..Self::default()
        });
        entry.items.sort_by(|a, b| a.path.cmp(&b.path));
        entry
    }
}
