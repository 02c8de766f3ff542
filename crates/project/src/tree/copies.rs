//! The contents that git may not be able to give back, each stored once under its id. They serve the safety net,
//! `undo`, and comparisons with a file's baseline.

use super::{ContentId, Objects, Scan};
use crate::project::Project;
use smtw_base::{files, paths, test_files};
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// No copy is made of a larger file.
pub const LARGEST: u64 = 32 << 20;
/// What one scan copies besides tests. The safety net takes the rest at the next stop or prompt.
const SCAN_BUDGET: u64 = 32 << 20;

pub fn folder(project: &Project) -> PathBuf {
    project.store.join("contents")
}

fn place(project: &Project, id: ContentId) -> PathBuf {
    folder(project).join(id.to_string())
}

/// Stores these bytes, unless they are there already.
pub fn put(project: &Project, id: ContentId, bytes: &[u8]) -> io::Result<()> {
    let place = place(project, id);
    // Written in place, which is quickest. A copy that was cut short fails its hash, and is replaced below.
    let create = || files::private().write(true).create_new(true).open(&place)?.write_all(bytes);
    let created = match create() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            crate::state::prepare(&project.store)?;
            files::create_private_dir(&folder(project)).and_then(|()| create())
        }
        created => created,
    };
    match created {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        Err(_) if renew(project, id) != Some(bytes.len() as u64) => files::write_private(&place, bytes),
        _ => Ok(()),
    }
}

/// Restarts a copy's age, and gives its size.
pub fn renew(project: &Project, id: ContentId) -> Option<u64> {
    let file = fs::File::options().write(true).open(place(project, id)).ok()?;
    let _ = file.set_modified(SystemTime::now());
    Some(file.metadata().ok()?.len())
}

/// The stored copy, if it is there and whole.
pub fn get(project: &Project, id: ContentId) -> Option<Vec<u8>> {
    fs::read(place(project, id)).ok().filter(|bytes| ContentId::of_bytes(bytes) == id)
}

/// The content of a file, or the target of a link. `None` for anything else, and for what is too large to keep.
pub fn read_live(file: &Path) -> io::Result<Option<Vec<u8>>> {
    let metadata = fs::symlink_metadata(file)?;
    if metadata.is_symlink() {
        return Ok(Some(fs::read_link(file)?.into_os_string().into_encoded_bytes()));
    }
    (metadata.is_file() && metadata.len() <= LARGEST).then(|| fs::read(file)).transpose()
}

/// Hashes a file and keeps a copy of it. Failing to keep one only makes a later comparison unknown.
pub fn keep(project: &Project, path: &str) -> ContentId {
    let full = paths::on_disk(&project.root, path);
    let Ok(Some(bytes)) = read_live(&full) else { return ContentId::of_file(&full) };
    let id = ContentId::of_bytes(&bytes);
    let _ = put(project, id, &bytes);
    id
}

/// A file that a command changes without naming it can only be compared with a copy made beforehand.
pub fn keep_scanned(project: &Project, scan: &Scan) {
    let mut left = if scan.cold { 0 } else { SCAN_BUDGET };
    for path in &scan.read {
        // A committed test is read only where git holds other bytes for it, such as converted line endings.
        let is_test = test_files::is_test_file(path);
        if !is_test && (left == 0 || scan.tree.is_committed(path)) {
            continue;
        }
        let size = super::look(&paths::on_disk(&project.root, path)).map_or(u64::MAX, |file| file.size);
        if size <= if is_test { LARGEST } else { left } {
            left = left.saturating_sub(size);
            keep(project, path);
        }
    }
}

/// The bytes that `path` had when its content was `id`: from a copy, from the file itself, or from git.
pub fn read(project: &Project, objects: &Objects, path: &str, id: ContentId) -> Option<Vec<u8>> {
    if id == ContentId::ABSENT || id == ContentId::UNKNOWN {
        return None;
    }
    let live = || read_live(&paths::on_disk(&project.root, path)).ok()?;
    get(project, id)
        .or_else(|| live().filter(|bytes| ContentId::of_bytes(bytes) == id))
        .or_else(|| objects.bytes(&id.to_string()))
        .or_else(|| objects.checked_out(path, id))
}
