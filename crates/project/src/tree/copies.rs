//! Copies of earlier contents that git may not be able to give back, for comparing a file with its baseline.

use super::{ContentId, Objects};
use crate::project::Project;
use smtw_base::files;
use smtw_base::paths;
use std::io::Write;
use std::path::{Path, PathBuf};

const LARGEST: u64 = 2 << 20;

pub fn folder(state: &Path) -> PathBuf {
    state.join("cache/copies")
}

/// Hashes a file and keeps a copy of it. Failing to keep one only makes a later comparison unknown.
pub fn keep(project: &Project, path: &str) -> ContentId {
    let full = paths::on_disk(&project.root, path);
    let is_small = std::fs::symlink_metadata(&full).is_ok_and(|file| file.is_file() && file.len() <= LARGEST);
    let Some(bytes) = is_small.then(|| std::fs::read(&full).ok()).flatten() else { return ContentId::of_file(&full) };
    let (id, folder) = (ContentId::of_bytes(&bytes), folder(&project.state));
    // `read` checks the hash, so a copy that was cut short does no harm.
    let write = || files::private().write(true).create_new(true).open(folder.join(id.to_string()))?.write_all(&bytes);
    if write().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound) {
        let _ = crate::state::prepare(&project.state)
            .and_then(|()| files::create_private_dir(&folder))
            .and_then(|()| write());
    }
    id
}

/// The bytes that `path` had when its content was `id`: from a copy, from the file itself, or from git.
pub fn read(project: &Project, objects: &Objects, path: &str, id: ContentId) -> Option<Vec<u8>> {
    if id == ContentId::ABSENT || id == ContentId::UNKNOWN {
        return None;
    }
    let places = [folder(&project.state).join(id.to_string()), paths::on_disk(&project.root, path)];
    let small =
        places.into_iter().filter(|place| place.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST));
    let mut found = small.filter_map(|place| std::fs::read(place).ok());
    found.find(|bytes| ContentId::of_bytes(bytes) == id).or_else(|| objects.bytes(&id.to_string()))
}
