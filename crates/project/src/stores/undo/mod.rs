//! What `smtw undo` can bring back: files that an allowed command destroyed, and losses that the safety net found.

pub(super) mod entry;
mod restore;
pub(super) mod v1;

pub use entry::{Entry, Item, checkout_of, note_folders, root_of};
pub use restore::{Failure, Restored, restore};

use crate::ledger::{Identity, Ledger, Turn};
use crate::project::Project;
use anyhow::{Context, Result, bail, ensure};
use smtw_base::clock::{self, Micros};
use smtw_base::{files, text};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// What one command's copies may come to.
const ENTRY_LIMIT: u64 = 256 << 20;
/// A smaller entry is not worth classing as the agent's output, or pruning for.
const HEAVY: u64 = 256 << 10;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Saved {
    /// Files that were left out, from the root.
    pub too_large: Vec<String>,
}

/// Copies files and links, given by absolute path, into one new entry. What does not exist is passed over.
pub fn save(project: &Project, who: &Identity, command: &str, paths: &[PathBuf]) -> Result<Saved> {
    let mut entry = Entry::new(project, &who.to_string(), command);
    let unsaved = fill(project, &mut entry, paths);
    if entry.items.is_empty() && entry.too_large.is_empty() && unsaved.is_empty() {
        return Ok(Saved::default());
    }
    let too_large = entry.too_large.clone();
    let is_heavy = entry.items.iter().map(|item| item.bytes).sum::<u64>() > HEAVY;
    entry.agent_output = is_heavy && were_made_in_this_turn(project, who, paths);
    // A restore must not call itself whole without them.
    entry.too_large.extend(unsaved.iter().map(|(path, _)| path.clone()));
    entry.write(project).with_context(|| format!("could not write to {}", project.store.display()))?;
    if is_heavy {
        super::prune(project);
    }
    ensure!(unsaved.is_empty(), "{}: {}", text::few(unsaved.iter().map(|(path, _)| path), 3), unsaved[0].1);
    Ok(Saved { too_large })
}

fn were_made_in_this_turn(project: &Project, who: &Identity, paths: &[PathBuf]) -> bool {
    let turn = Ledger::of(&project.state, &who.host, &who.session).fold::<Turn>();
    let began = turn.map_or(0, |turn| turn.state.began);
    let born = |file: std::fs::Metadata| file.created().map_or(0, clock::micros);
    began > 0 && paths.iter().filter_map(|path| path.symlink_metadata().ok()).all(|file| born(file) >= began)
}

/// Adds the files to an entry. Gives those that could not be copied for another reason than their size.
fn fill(project: &Project, entry: &mut Entry, paths: &[PathBuf]) -> Vec<(String, std::io::Error)> {
    let mut found = Vec::new();
    let mut unsaved = Vec::new();
    for path in paths {
        match path.symlink_metadata() {
            Ok(file) if file.is_file() || file.is_symlink() => found.push((file.len(), real_name(project, path))),
            Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                unsaved.push((project.relative(path), error));
            }
            _ => {}
        }
    }
    // Smallest first, so that one large file cannot crowd out many sources.
    found.sort_unstable();
    found.dedup();
    let mut total = 0;
    for (bytes, path) in found {
        total += bytes;
        match if total <= ENTRY_LIMIT { Item::keep(project, &path) } else { Ok(None) } {
            Ok(Some(item)) => {
                note_folders(&project.root, &path, &mut entry.folders);
                entry.items.push(item);
            }
            Ok(None) => entry.too_large.push(path),
            Err(error) => unsaved.push((path, error)),
        }
    }
    unsaved
}

/// From the root, with the links above it followed.
fn real_name(project: &Project, path: &Path) -> String {
    let real = path.parent().zip(path.file_name()).map(|(folder, name)| files::resolve(folder).join(name));
    project.relative(real.as_deref().unwrap_or(path))
}

fn names(project: &Project) -> Result<Vec<String>> {
    entry::names(project).with_context(|| format!("could not read {}", project.store.display()))
}

/// Every entry, newest first.
pub fn list(project: &Project) -> Result<Vec<Entry>> {
    since(project, Micros::MIN)
}

/// The entries made since a time, newest first.
pub fn since(project: &Project, time: Micros) -> Result<Vec<Entry>> {
    let names = names(project)?;
    let recent = names.iter().take_while(|name| entry::time_and_id(name).0 >= time);
    Ok(recent.map(|name| Entry::read(project, name)).collect())
}

/// The entry whose id starts with `id`. Without one, the latest that does not belong to another live worktree.
pub fn find(project: &Project, id: Option<&str>) -> Result<Option<Entry>> {
    let names = names(project)?;
    let Some(id) = id.map(|id| id.trim().to_lowercase()) else {
        let is_for_here = |entry: &Entry| root_of(project, &entry.checkout).is_none_or(|root| root == project.root);
        let mut entries = names.iter().map(|name| Entry::read(project, name));
        return Ok(entries.find(|entry| !entry.by_id_only && is_for_here(entry)));
    };
    let matches = |name: &&String| !id.is_empty() && entry::time_and_id(name).1.starts_with(&id);
    match names.iter().filter(matches).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [name] => Ok(Some(Entry::read(project, name))),
        ref several => bail!("`{id}` could be {}", text::few(several.iter().map(|name| entry::time_and_id(name).1), 5)),
    }
}

#[cfg(test)]
mod tests;
