//! The patch format of the `apply_patch` tool that hosts offer to GPT models.

use super::tools::path_from;
use crate::event::{Change, FileEdit, Replacement};
use std::path::Path;

pub fn edits(patch: &str, cwd: &Path) -> Vec<FileEdit> {
    let mut edits = Vec::new();
    let mut lines = patch.lines().peekable();
    while let Some(line) = lines.next() {
        let Some((action, path)) = header(line.trim_start()) else { continue };
        // Inside an update, a header after one space is a line of context.
        let is_body = |line: &&str| header(if action == "Update" { line } else { line.trim_start() }).is_none();
        let body: Vec<&str> = std::iter::from_fn(|| lines.next_if(is_body)).collect();
        let path = path_from(cwd, path);
        if let Some(target) = body.first().and_then(|line| line.trim().strip_prefix("*** Move to: ")) {
            let target = path_from(cwd, target);
            edits.push(FileEdit { path, change: Change::MoveTo(target.clone()) });
            edits.push(FileEdit { path: target, change: Change::Other });
            continue;
        }
        let change = match action {
            "Add" => Change::Write(side(&body, '+')),
            "Delete" => Change::Delete,
            _ => update(&body),
        };
        edits.push(FileEdit { path, change });
    }
    edits
}

fn header(line: &str) -> Option<(&str, &str)> {
    let (action, path) = line.strip_prefix("*** ")?.split_once(" File: ")?;
    matches!(action, "Add" | "Update" | "Delete").then_some((action, path.trim()))
}

fn update(body: &[&str]) -> Change {
    let body = body.split(|line| line.starts_with("*** End Patch")).next().unwrap_or_default();
    let hunks = body.split(|line| line.starts_with("@@")).filter(|hunk| !hunk.is_empty());
    let replacement = |hunk: &[&str]| {
        let (mut old, mut new) = (side(hunk, '-'), side(hunk, '+'));
        // The file's last line may have no newline.
        if !new.is_empty() {
            old.pop();
            new.pop();
        }
        // Lines added with no context go wherever the host decides.
        (!old.is_empty()).then_some(Replacement { old, new, all: false })
    };
    hunks.map(replacement).collect::<Option<_>>().map_or(Change::Other, Change::Replace)
}

/// The lines of a hunk as they stand before (`-`) or after (`+`) it.
fn side(hunk: &[&str], sign: char) -> String {
    let lines = hunk.iter().filter_map(|line| if line.is_empty() { Some("") } else { line.strip_prefix([sign, ' ']) });
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// Whether a shell line is one `apply_patch` heredoc and nothing else.
pub fn is_whole_line(line: &str) -> bool {
    let mut lines = line.trim().lines();
    let Some((command, quoted)) = lines.next().and_then(|first| first.split_once("<<")) else { return false };
    let is_plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c));
    let is_patch = match command.split_whitespace().collect::<Vec<_>>()[..] {
        ["apply_patch"] => true,
        ["cd", folder, "&&", "apply_patch"] => is_plain(folder),
        _ => false,
    };
    let end = quoted.trim().trim_matches(['\'', '"']);
    is_patch && is_plain(end) && lines.any(|line| line == end) && lines.next().is_none()
}
