//! The config and the `.gitignore` lines. Both are added after whatever the file holds, byte for byte.

use anyhow::{Context, Result, ensure};
use smtw_base::files;
use smtw_project::config::Source;
use std::io::ErrorKind;
use std::path::Path;

const KEYS: [&str; 2] = ["schema_version = 1", "supervision = true"];
const IGNORED: [&str; 5] =
    ["/.smtw/", "/.fable-lite/", "/.smtw.migrating-*", "/.smtw-migration.lock", "/.smtw-migration-receipt.json"];

pub fn add_config(root: &Path, source: Source) -> Result<()> {
    let path = root.join(source.file());
    let old = read(&path)?.unwrap_or_default();
    let heading: &[&str] = match source {
        Source::Pyproject if old.trim().is_empty() => &["[tool.smtw]"],
        Source::Pyproject => &["", "[tool.smtw]"],
        _ => &[],
    };
    let new = append(&old, &[heading, &KEYS].concat());
    source.parse(new.trim_start_matches('\u{feff}')).context("the file cannot take our table")?;
    files::write_project_file(&path, new.as_bytes()).with_context(|| format!("could not write {}", source.file()))
}

/// Whether any line had to be added.
pub fn add_ignore_lines(root: &Path, more: &[&str]) -> Result<bool> {
    let path = root.join(".gitignore");
    let old = read(&path)?.unwrap_or_default();
    let is_there = |wanted: &str| old.trim_start_matches('\u{feff}').lines().any(|line| line.trim_end() == wanted);
    let missing: Vec<&str> = IGNORED.iter().chain(more).copied().filter(|line| !is_there(line)).collect();
    if !missing.is_empty() {
        files::write_project_file(&path, append(&old, &missing).as_bytes()).context("could not write .gitignore")?;
    }
    Ok(!missing.is_empty())
}

/// The exact text of a file that is to be edited, with its byte-order mark. `None` if it is absent.
pub(super) fn read(path: &Path) -> Result<Option<String>> {
    let bytes = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other.with_context(|| format!("could not read {}", path.display()))?,
    };
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    ensure!(text.is_some(), "{} is not UTF-8 (UTF-16, perhaps). Save it as UTF-8 and try again", path.display());
    Ok(text)
}

fn append(text: &str, lines: &[&str]) -> String {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let is_ended = text.trim_start_matches('\u{feff}').is_empty() || text.ends_with('\n');
    format!("{text}{}{}{newline}", if is_ended { "" } else { newline }, lines.join(newline))
}
