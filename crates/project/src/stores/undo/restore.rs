//! Putting an entry's files back, without losing what is there now.

use super::entry::{Entry, Item, root_of};
use crate::ledger::Identity;
use crate::project::Project;
use crate::tree::{ContentId, copies};
use anyhow::{Context, Result};
use serde::Serialize;
use smtw_base::{files, paths};
use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(Debug, Default, Serialize)]
pub struct Restored {
    pub id: String,
    pub restored: Vec<String>,
    /// Files that were absent then, and now are again.
    pub removed: Vec<String>,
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

impl Restored {
    fn fail(&mut self, path: &str, reason: impl ToString) {
        self.failed.push(Failure { path: path.to_owned(), reason: reason.to_string() });
    }
}

/// Into the worktree that the entry is from, or here if that has been removed. `command` names the restore in the
/// entry that holds what it replaced.
pub fn restore(project: &Project, who: &Identity, entry: &Entry, command: &str) -> Result<Restored> {
    let root = root_of(project, &entry.checkout).unwrap_or_else(|| project.root.clone());
    let project = &Project { root, ..project.clone() };
    let mut outcome = Restored { id: entry.id.clone(), ..Restored::default() };
    entry.too_large.iter().for_each(|path| outcome.fail(path, "it was too large to save, or could not be read"));
    entry.damage.iter().for_each(|why| outcome.fail("", format!("the entry is damaged: {why}")));

    let mut pending: Vec<(&Item, PathBuf)> = Vec::new();
    for item in &entry.items {
        let path = files::normalize(&paths::on_disk(&project.root, &item.path));
        match path.symlink_metadata() {
            Ok(now) if !now.is_file() && !now.is_symlink() && item.content.exists() => {
                // Unless this restore empties the folder, which shows when its turn comes.
                pending.push((item, path));
            }
            now if is_as_saved(item, &path, now.as_ref().ok()) => outcome.unchanged.push(item.path.clone()),
            _ if item.content.exists() && copies::get(project, item.content).is_none() => {
                outcome.fail(&item.path, "its saved copy is damaged or has been pruned");
            }
            _ => pending.push((item, path)),
        }
    }
    // Deletions come first, since one may clear the way for a folder or a file of the same name.
    pending.sort_by_key(|(item, _)| item.content.exists());

    let (replaced, unsaved) = save_what_is_there(project, who, entry, command, &pending)?;
    for (item, path) in pending {
        let done = match unsaved.get(&super::real_name(project, &path)) {
            Some(why) => Err(io::Error::other(format!("what is there now {why}; move it away and try again"))),
            None if item.content.exists() => put_back(project, entry, item, &path),
            None => remove(&project.root, &path),
        };
        match done {
            Ok(()) if item.content.exists() => outcome.restored.push(item.path.clone()),
            Ok(()) => outcome.removed.push(item.path.clone()),
            Err(error) => outcome.fail(&item.path, error),
        }
    }
    Ok(Restored { replaced_saved_as: replaced, ..outcome })
}

/// Gives the new entry's id, and why for each file that it lacks.
fn save_what_is_there(
    project: &Project,
    who: &Identity,
    entry: &Entry,
    command: &str,
    pending: &[(&Item, PathBuf)],
) -> Result<(Option<String>, HashMap<String, String>)> {
    let mut newer = Entry { reversible: entry.reversible, ..Entry::new(project, &who.to_string(), command) };
    let in_the_way: Vec<PathBuf> = pending.iter().map(|(_, path)| path.clone()).collect();
    let failed = super::fill(project, &mut newer, &in_the_way);
    let mut unsaved: HashMap<String, String> =
        failed.into_iter().map(|(path, error)| (path, format!("cannot be saved first ({error})"))).collect();
    unsaved.extend(newer.too_large.drain(..).map(|path| (path, "is too large to save first".to_owned())));
    if entry.reversible {
        let absent = pending.iter().filter(|(_, path)| !path.is_symlink() && !path.is_file());
        newer.items.extend(absent.map(|(item, _)| Item { path: item.path.clone(), ..Item::default() }));
    }
    if newer.items.is_empty() {
        return Ok((None, unsaved));
    }
    newer.write(project).context("could not save what would be replaced, so nothing was restored")?;
    Ok((Some(newer.id), unsaved))
}

fn is_as_saved(item: &Item, path: &Path, now: Option<&fs::Metadata>) -> bool {
    let same_kind = |now: &fs::Metadata| {
        let now = Item::of("", now, item.content);
        now.link == item.link && item.mode.is_none_or(|mode| now.mode == Some(mode))
    };
    ContentId::of_file(path) == item.content && (!item.content.exists() || now.is_some_and(same_kind))
}

/// Like git, it takes along the folders that this leaves empty.
fn remove(root: &Path, path: &Path) -> io::Result<()> {
    fs::remove_file(path)?;
    let mut above = path.ancestors().skip(1).take_while(|folder| folder.starts_with(root) && *folder != root);
    let _ = above.try_for_each(fs::remove_dir);
    Ok(())
}

/// By rename, so that a link which is there now is replaced and never written through.
fn put_back(project: &Project, entry: &Entry, item: &Item, path: &Path) -> io::Result<()> {
    if path.symlink_metadata().is_ok_and(|now| !now.is_file() && !now.is_symlink()) {
        return Err(io::Error::other("a folder or a special file is there now; move it away and try again"));
    }
    let content = copies::get(project, item.content).ok_or_else(|| io::Error::other("its saved copy is damaged"))?;
    make_folders(&project.root, entry, paths::parent(&item.path))?;
    let folder = path.parent().unwrap_or(path);
    let builder = tempfile::Builder::new();
    if item.link {
        #[cfg(unix)]
        use std::os::unix::fs::symlink;
        #[cfg(windows)]
        use std::os::windows::fs::symlink_file as symlink;
        let target = paths::on_disk(Path::new(""), &paths::of_bytes(&content));
        return Ok(builder.make_in(folder, |link| symlink(&target, link))?.persist(path)?);
    }
    let mut file = builder.tempfile_in(folder)?;
    file.write_all(&content)?;
    set_mode(file.path(), item.mode.unwrap_or(0o644))?;
    file.persist(path)?;
    Ok(())
}

fn make_folders(root: &Path, entry: &Entry, folder: &str) -> io::Result<()> {
    let missing = paths::upward(folder).take_while(|folder| !paths::on_disk(root, folder).is_dir());
    for folder in missing.collect::<Vec<_>>().into_iter().rev() {
        let full = paths::on_disk(root, folder);
        fs::create_dir(&full)?;
        // Its owner must be able to put the files in.
        entry.folders.get(folder).map_or(Ok(()), |mode| set_mode(&full, mode | 0o700))?;
    }
    Ok(())
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode & 0o777))
}

#[cfg(not(unix))]
fn set_mode(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}
