//! Putting an entry's files back, without losing what is there now.

use super::archive::{self, Entry, Item};
use crate::ledger::Identity;
use crate::project::Project;
use crate::tree::ContentId;
use anyhow::{Context, Result};
use serde::Serialize;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(Debug, Default, Serialize)]
pub struct Restored {
    pub id: String,
    pub restored: Vec<String>,
    /// Already as they were saved.
    pub unchanged: Vec<String>,
    pub failed: Vec<Failure>,
    /// The entry that holds what this restore replaced.
    pub replaced_saved_as: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Failure {
    pub path: String,
    pub reason: String,
}

pub fn restore(project: &Project, who: &Identity, entry: &Entry) -> Result<Restored> {
    // Opened first: saving what is in the way may prune this very entry.
    let mut archive = entry.open().with_context(|| format!("could not read entry {}", entry.id))?;
    let mut outcome = Restored { id: entry.id.clone(), ..Restored::default() };
    let mut failed = Vec::new();
    let mut fail = |path: &str, reason: String| failed.push(Failure { path: path.to_owned(), reason });
    entry.header.too_large.iter().for_each(|path| fail(path, "it was too large to save".into()));
    entry.damage.iter().for_each(|why| fail("", format!("the entry is damaged: {why}")));

    let mut pending: Vec<(&Item, PathBuf, Vec<u8>)> = Vec::new();
    for item in &entry.items {
        let path = item.location(&project.root);
        match path.symlink_metadata() {
            Ok(now) if !now.is_file() && !now.is_symlink() => {
                fail(&item.path, "a folder or a special file is there now; move it away and try again".into());
            }
            Ok(now) if is_as_saved(item, &path, &now) => outcome.unchanged.push(item.path.clone()),
            _ => match item.content_in(&mut archive) {
                Ok(content) => pending.push((item, path, content)),
                Err(error) => fail(&item.path, error.to_string()),
            },
        }
    }

    let in_the_way: Vec<PathBuf> = pending.iter().map(|(_, path, _)| path.clone()).collect();
    let newer = super::store(project, who, &format!("smtw undo {}", entry.id), &in_the_way)?;
    for (item, path, content) in pending {
        let name = project.relative(&path);
        if newer.too_large.contains(&name) || newer.unreadable.contains(&name) {
            fail(&item.path, "what is there now cannot be saved first; move it away and try again".into());
            continue;
        }
        match put_back(item, &path, &content) {
            Ok(()) => outcome.restored.push(item.path.clone()),
            Err(error) => fail(&item.path, error.to_string()),
        }
    }
    Ok(Restored { failed, replaced_saved_as: newer.id, ..outcome })
}

fn is_as_saved(item: &Item, path: &Path, now: &fs::Metadata) -> bool {
    now.is_symlink() == item.link && archive::mode_of(now) == item.mode && ContentId::of_file(path) == item.content
}

/// By rename, so that a link which is there now is replaced and never written through.
fn put_back(item: &Item, path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let builder = tempfile::Builder::new();
    if item.link {
        #[cfg(unix)]
        use std::os::unix::fs::symlink;
        #[cfg(windows)]
        use std::os::windows::fs::symlink_file as symlink;
        let target = archive::path_from(content);
        return Ok(builder.make_in(folder, |link| symlink(&target, link))?.persist(path)?);
    }
    let mut file = builder.tempfile_in(folder)?;
    file.write_all(content)?;
    #[cfg(unix)]
    if let Some(mode) = item.mode {
        file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode & 0o777))?;
    }
    file.persist(path)?;
    Ok(())
}
