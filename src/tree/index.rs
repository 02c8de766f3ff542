//! What git's index already knows about the tree.

use super::{ContentId, names};
use crate::util::git;
use std::collections::HashMap;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy)]
pub struct Indexed {
    pub id: ContentId,
    /// The file on disk has exactly these bytes.
    pub clean: bool,
}

/// The folder with this worktree's index.
pub fn git_dir(root: &Path) -> Option<PathBuf> {
    let dot_git = root.ancestors().map(|dir| dir.join(".git")).find(|path| path.exists())?;
    match std::fs::read_to_string(&dot_git) {
        Ok(link) => Some(dot_git.parent()?.join(link.strip_prefix("gitdir:")?.trim())),
        Err(_) => Some(dot_git),
    }
}

/// The count in the index's header.
pub fn entry_count(git_dir: &Path) -> u64 {
    let mut header = [0; 12];
    let read = std::fs::File::open(git_dir.join("index")).and_then(|mut file| file.read_exact(&mut header));
    read.map_or(0, |()| u32::from_be_bytes([header[8], header[9], header[10], header[11]]).into())
}

fn entries(root: &Path, args: &[&str]) -> Option<Vec<String>> {
    let output = git::bytes(root, args).ok()?;
    Some(
        output
            .split(|&byte| byte == 0)
            .filter(|entry| !entry.is_empty())
            .map(|entry| names::of_bytes(entry).into())
            .collect(),
    )
}

/// The tracked files that git's ignore rules, or these further folder names, would leave out. Sorted.
pub fn tracked_ignored(root: &Path, skipped_folders: &[&str]) -> Vec<String> {
    let patterns: Vec<String> = skipped_folders.iter().map(|name| format!("--exclude=**/{name}/")).collect();
    let mut args = vec!["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
    args.extend(patterns.iter().map(String::as_str));
    let mut paths = entries(root, &args).unwrap_or_default();
    paths.sort();
    paths
}

/// Every tracked file. Empty if git is absent.
pub fn read(root: &Path) -> HashMap<String, Indexed> {
    let listed = entries(root, &["ls-files", "-z", "--stage", "-v"]).unwrap_or_default();
    let mut index = HashMap::with_capacity(listed.len());
    for entry in listed {
        // `H 100644 <id> 0\t<path>`. Another tag means that git does not look at the file.
        let Some((fields, path)) = entry.split_once('\t') else { continue };
        let Some(Ok(id)) = fields.split(' ').nth(2).map(str::parse) else { continue };
        if !fields.contains(" 160000 ") && !fields.starts_with('S') {
            index.insert(path.to_owned(), Indexed { id, clean: fields.starts_with('H') && fields.ends_with('0') });
        }
    }
    let Some(dirty) = entries(root, &["diff-files", "-z", "--name-only", "--relative", "--ignore-submodules"]) else {
        return HashMap::new();
    };
    for path in dirty {
        index.entry(path).and_modify(|entry| entry.clean = false);
    }
    index
}

/// The size of each blob, if filters or line-ending conversion may make a clean file differ from its blob.
pub fn converted_sizes(root: &Path, index: &HashMap<String, Indexed>) -> Option<HashMap<ContentId, u64>> {
    let configured = git::text(root, ["config", "--get-regexp", r"^core\.(autocrlf|attributesfile)$"]);
    let converts = configured.is_ok_and(|lines| lines.lines().any(|line| !line.ends_with(" false")))
        || git_dir(root).is_some_and(|dir| dir.join("info/attributes").exists())
        || root.ancestors().any(|dir| dir.join(".gitattributes").exists())
        || index.keys().any(|path| path.ends_with(".gitattributes"));
    converts.then(|| blob_sizes(root, index).unwrap_or_default())
}

fn blob_sizes(root: &Path, index: &HashMap<String, Indexed>) -> std::io::Result<HashMap<ContentId, u64>> {
    let mut ids = tempfile::tempfile()?;
    ids.write_all(index.values().map(|entry| format!("{}\n", entry.id)).collect::<String>().as_bytes())?;
    ids.rewind()?;
    let mut command = git::command(root);
    let output =
        command.args(["cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)"]).stdin(ids).output()?;
    let parse = |line: &str| line.split_once(' ').and_then(|(id, size)| Some((id.parse().ok()?, size.parse().ok()?)));
    Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(parse).collect())
}
