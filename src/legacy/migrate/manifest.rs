//! A list of everything that a migration copies, with hashes.

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use smtw_project::state::marker;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

/// At the top of the folder. The config stays in use where it is, and the rest is made afresh.
const LEFT_BEHIND: [&str; 4] = ["config.json", marker::FILE, ".gitignore", "cache"];
const TRANSIENT: [&str; 3] = [".lock", ".guard", ".tmp"];

#[derive(Debug, PartialEq, Eq)]
pub struct Item {
    pub path: PathBuf,
    pub is_folder: bool,
    bytes: u64,
    sha256: String,
}

/// Sorted by path, so a folder comes before what it holds.
#[derive(Debug, PartialEq, Eq)]
pub struct Manifest(pub Vec<Item>);

impl Item {
    fn name(&self) -> String {
        self.path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}

impl Manifest {
    pub fn of(folder: &Path) -> Result<Self> {
        let mut items = Vec::new();
        let walk = walkdir::WalkDir::new(folder).min_depth(1).into_iter();
        let wanted = walk.filter_entry(|it| it.depth() != 1 || !LEFT_BEHIND.iter().any(|name| it.file_name() == *name));
        for entry in wanted {
            let entry = entry?;
            let path = entry.path().strip_prefix(folder)?.to_owned();
            let (is_folder, name) = (entry.file_type().is_dir(), entry.file_name().to_string_lossy());
            if !is_folder && TRANSIENT.iter().any(|ending| name.ends_with(ending)) {
                continue;
            }
            ensure!(
                is_folder || entry.file_type().is_file(),
                "{} is a link or a special file. Replace it with a real one, or move it out",
                entry.path().display()
            );
            let (bytes, sha256) = match is_folder {
                true => Default::default(),
                false => hash(entry.path()).with_context(|| format!("could not read {}", entry.path().display()))?,
            };
            items.push(Item { path, is_folder, bytes, sha256 });
        }
        items.sort_by_cached_key(Item::name);
        Ok(Self(items))
    }

    pub fn files(&self) -> u64 {
        self.0.iter().filter(|item| !item.is_folder).count() as u64
    }

    pub fn bytes(&self) -> u64 {
        self.0.iter().map(|item| item.bytes).sum()
    }

    /// Computed as the Python tool did, so that its receipts can be compared with ours.
    pub fn digest(&self) -> String {
        let mut hasher = Sha256::new();
        for item in &self.0 {
            let kind = if item.is_folder { "directory" } else { "file" };
            hasher.update(format!("{kind}\0{}\0{}\0{}\n", item.name(), item.bytes, item.sha256));
        }
        hex::encode(hasher.finalize())
    }
}

fn hash(path: &Path) -> std::io::Result<(u64, String)> {
    let (mut reader, mut hasher, mut bytes) = (BufReader::new(File::open(path)?), Sha256::new(), 0);
    loop {
        let chunk = reader.fill_buf()?;
        let length = chunk.len();
        if length == 0 {
            return Ok((bytes, hex::encode(hasher.finalize())));
        }
        hasher.update(chunk);
        reader.consume(length);
        bytes += length as u64;
    }
}
