//! The latest changes that any scan saw, so that a session learns of those that another's scan found first.

use smtw_base::clock::Micros;
use smtw_base::files;
use std::path::Path;

const KEPT: usize = 64;
const FILE: &str = "cache/recent.json";

/// Oldest first.
pub fn read(state: &Path) -> Vec<(String, Micros)> {
    std::fs::read(state.join(FILE)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

pub fn add(state: &Path, changes: &[(&str, Micros)]) -> std::io::Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let changes = &changes[changes.len().saturating_sub(KEPT)..];
    let mut recent = read(state);
    recent.retain(|(old, _)| changes.iter().all(|(path, _)| path != old));
    recent.extend(changes.iter().map(|&(path, at)| (path.to_owned(), at)));
    files::write_cache(&state.join(FILE), &serde_json::to_vec(&recent[recent.len().saturating_sub(KEPT)..])?)
}
