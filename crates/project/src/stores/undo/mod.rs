//! Copies of what an allowed command or a whole-file write destroyed.

mod archive;
mod restore;

pub use archive::Entry;
pub use restore::{Restored, restore};

use super::retention::{self, Limits, Stored};
use crate::ledger::Identity;
use crate::project::Project;
use crate::state;
use anyhow::{Context, Result, bail, ensure};
use archive::{Header, Writer};
use smtw_base::redact::redact;
use smtw_base::{clock, files, text};
use std::io::ErrorKind;
use std::path::PathBuf;

const FOLDER: &str = "undo";
const MIB: u64 = 1 << 20;
const LIMITS: Limits = Limits { entries: 500, bytes: 256 * MIB, age: 7 * clock::DAY };
const FILE_LIMIT: u64 = 32 * MIB;
const ENTRY_LIMIT: u64 = 64 * MIB;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Saved {
    /// Files that were left out, from the root.
    pub too_large: Vec<String>,
}

/// Copies files and links, given by absolute path, into one new entry. What does not exist is passed over.
pub fn save(project: &Project, who: &Identity, command: &str, paths: &[PathBuf]) -> Result<Saved> {
    let stored = store(project, who, command, paths)?;
    ensure!(stored.unreadable.is_empty(), "no copy could be read of {}", text::few(&stored.unreadable, 3));
    Ok(Saved { too_large: stored.too_large })
}

#[derive(Default)]
struct Written {
    id: Option<String>,
    too_large: Vec<String>,
    unreadable: Vec<String>,
}

fn store(project: &Project, who: &Identity, command: &str, paths: &[PathBuf]) -> Result<Written> {
    let mut written = Written::default();
    let mut found: Vec<(u64, &PathBuf)> = Vec::new();
    for path in paths {
        match path.symlink_metadata() {
            Ok(metadata) if metadata.is_file() || metadata.is_symlink() => found.push((metadata.len(), path)),
            Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                written.unreadable.push(project.relative(path));
            }
            _ => {}
        }
    }
    if found.is_empty() {
        return Ok(written);
    }
    // Smallest first, so that one large file cannot crowd out many sources.
    found.sort_unstable();
    found.dedup();
    let mut total = 0;
    let fitting = found.iter().take_while(|(bytes, _)| {
        total += bytes;
        *bytes <= FILE_LIMIT && total <= ENTRY_LIMIT
    });
    let (kept, left_out) = found.split_at(fitting.count());
    written.too_large = left_out.iter().map(|(_, path)| project.relative(path)).collect();

    let folder = project.state.join(FOLDER);
    let header = Header {
        version: archive::VERSION,
        at: clock::now(),
        identity: who.to_string(),
        command: text::clip(&redact(text::clip(command, 1 << 16).as_ref()), 2000).into_owned(),
        too_large: written.too_large.clone(),
    };
    let mut write = || -> std::io::Result<Name> {
        state::prepare(&project.state)?;
        files::create_private_dir(&folder)?;
        let mut writer = Writer::begin(&folder, &header)?;
        for (_, path) in kept {
            match archive::read_live(&project.root, path) {
                Ok((item, content)) => writer.add(&item, &content)?,
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(_) => written.unreadable.push(project.relative(path)),
            }
        }
        let (file, bytes) = writer.finish()?;
        let name = Name { at: header.at, bytes, id: uuid::Uuid::new_v4().simple().to_string()[..8].to_owned() };
        file.persist(folder.join(name.file()))?;
        Ok(name)
    };
    let name = write().context("could not save a copy for `smtw undo`")?;
    retention::prune(&folder, &LIMITS, &name.file(), |file| {
        Name::parse(file).map(|name| Stored { name: file.to_owned(), at: name.at, bytes: name.bytes })
    });
    written.id = Some(name.id);
    Ok(written)
}

/// An entry's file name holds its time and size, so that pruning needs no more than the folder's listing.
struct Name {
    at: clock::Micros,
    bytes: u64,
    id: String,
}

impl Name {
    fn file(&self) -> String {
        format!("{:016}-{}-{}.undo", self.at, self.bytes, self.id)
    }

    fn parse(file: &str) -> Option<Self> {
        let mut parts = file.strip_suffix(".undo")?.splitn(3, '-');
        Some(Self { at: parts.next()?.parse().ok()?, bytes: parts.next()?.parse().ok()?, id: parts.next()?.into() })
    }
}

fn newest_first(project: &Project) -> Result<Vec<Name>> {
    let names = retention::names(&project.state.join(FOLDER)).context("could not read the undo store")?;
    Ok(names.iter().rev().filter_map(|file| Name::parse(file)).collect())
}

fn open(project: &Project, name: &Name) -> Entry {
    Entry::read(project.state.join(FOLDER).join(name.file()), &name.id, name.at)
}

/// Every entry, newest first.
pub fn list(project: &Project) -> Result<Vec<Entry>> {
    Ok(newest_first(project)?.iter().map(|name| open(project, name)).collect())
}

/// The entry whose id starts with `id`, or without one, the latest.
pub fn find(project: &Project, id: Option<&str>) -> Result<Option<Entry>> {
    let names = newest_first(project)?;
    let Some(id) = id.map(|id| id.trim().to_lowercase()) else {
        return Ok(names.first().map(|name| open(project, name)));
    };
    match names.iter().filter(|name| !id.is_empty() && name.id.starts_with(&id)).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [name] => Ok(Some(open(project, name))),
        ref several => bail!("`{id}` could be {}", text::few(several.iter().map(|name| &name.id), 5)),
    }
}

#[cfg(test)]
mod tests;
