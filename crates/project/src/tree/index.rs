//! What git's index already knows about the tree.

use super::path_list::PathList;
use smtw_base::git;
use smtw_base::paths;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The folder with this worktree's index.
pub fn git_dir(root: &Path) -> Option<PathBuf> {
    git::top_of(root).map(git::own_dir)
}

/// The count in the index's header.
pub fn entry_count(git_dir: &Path) -> u64 {
    let mut header = [0; 12];
    let read = std::fs::File::open(git_dir.join("index")).and_then(|mut file| file.read_exact(&mut header));
    read.map_or(0, |()| u32::from_be_bytes([header[8], header[9], header[10], header[11]]).into())
}

/// The output of a git command that lists paths, with names as the tree writes them.
pub fn listing(root: &Path, args: &[impl AsRef<std::ffi::OsStr>]) -> Option<String> {
    let output = git::bytes(root, args).ok()?;
    Some(String::from_utf8(output).unwrap_or_else(|raw| paths::of_bytes(raw.as_bytes()).into()))
}

/// The tracked files that git's ignore rules, or these further folder names, would leave out.
pub fn tracked_ignored(root: &Path, skipped_folders: &[&str]) -> PathList {
    let patterns: Vec<String> = skipped_folders.iter().map(|name| format!("--exclude={name}/")).collect();
    let mut args = vec!["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
    args.extend(patterns.iter().map(String::as_str));
    PathList::new(listing(root, &args).unwrap_or_default())
}
