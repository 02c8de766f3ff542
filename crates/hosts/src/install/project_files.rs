//! The config and git's ignore lines. What each file already holds is kept, byte for byte.

use anyhow::{Context, Result, ensure};
use smtw_base::{files, git};
use smtw_project::config::Source;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

const KEYS: [&str; 2] = ["schema_version = 1", "supervision = true"];
const IGNORED: [&str; 5] =
    ["/.smtw/", "/.fable-lite/", "/.smtw.migrating-*", "/.smtw-migration.lock", "/.smtw-migration-receipt.json"];
const OBSERVE: &str = "mode = \"observe\"";

pub fn add_config(path: &Path, source: Source, observe: bool) -> Result<()> {
    let old = read(path)?.unwrap_or_default();
    let heading: &[&str] = match source {
        Source::Pyproject if old.trim().is_empty() => &["[tool.smtw]"],
        Source::Pyproject => &["", "[tool.smtw]"],
        Source::Dedicated | Source::Legacy | Source::User => &[],
    };
    let mode: &[&str] = if observe { &[OBSERVE] } else { &[] };
    let new = append(&old, &[heading, &KEYS, mode].concat());
    source.parse(new.trim_start_matches('\u{feff}')).context("the file cannot take our table")?;
    write(path, &new)
}

/// Sets the mode in a config that exists, and changes no other line.
pub fn start_observing(path: &Path, source: Source) -> Result<()> {
    let old = read(path)?.unwrap_or_default();
    let keys = |text: &str| Some(source.parse(text.trim_start_matches('\u{feff}')).ok()??.raw);
    let mut wanted = keys(&old).context("the config cannot be read")?;
    wanted["mode"] = "observe".into();
    // Another table may have keys of the same names, so each place is tried until the parser agrees.
    let lines: Vec<&str> = old.split_inclusive('\n').collect();
    let attempt = |(at, text): (usize, &&str)| {
        let key = text.trim_start_matches('\u{feff}').split('=').next()?.trim();
        let here = match key {
            "mode" => format!("{OBSERVE}{}", &text[text.trim_end().len()..]),
            "supervision" => append(text, &[OBSERVE]),
            _ => return None,
        };
        Some([lines[..at].concat(), here, lines[at + 1..].concat()].concat())
    };
    let new = lines.iter().enumerate().filter_map(attempt).find(|new| keys(new).as_ref() == Some(&wanted));
    write(path, &new.with_context(|| format!("set `mode` to \"observe\" in {} by hand", source.file()))?)
}

/// Whether any line had to be added.
pub fn add_ignore_lines(root: &Path) -> Result<bool> {
    add_lines(&root.join(".gitignore"), &IGNORED)
}

/// Keeps files out of `git status` through the clone's own list, which is not committed.
pub fn exclude(root: &Path, files: &[&str]) -> Result<bool> {
    let Some((list, lines)) = exclusions(root, files) else { return Ok(false) };
    add_lines(&list, &lines.iter().map(String::as_str).collect::<Vec<_>>())
}

/// Takes back what `exclude` did, for files that are now to be committed.
pub fn share(root: &Path, files: &[&str]) -> Result<()> {
    let Some((list, lines)) = exclusions(root, files) else { return Ok(()) };
    let Ok(Some(old)) = read(&list) else { return Ok(()) };
    let new: String =
        old.split_inclusive('\n').filter(|line| !lines.iter().any(|ours| ours == line.trim_end())).collect();
    if new == old { Ok(()) } else { write(&list, &new) }
}

/// Git's list, and a line of it for each file. `None` outside git.
fn exclusions(root: &Path, files: &[&str]) -> Option<(PathBuf, Vec<String>)> {
    let top = git::top_of(root)?;
    let escaped = |c: char| ["\\*?[".contains(c).then_some('\\'), Some(c)].into_iter().flatten();
    let parts =
        root.strip_prefix(top).ok()?.iter().map(|part| part.to_string_lossy().chars().flat_map(escaped).collect());
    let folder: String = parts.map(|part: String| format!("/{part}")).collect();
    let list = git::common_dir(&git::own_dir(top)).join("info").join("exclude");
    Some((list, files.iter().map(|file| format!("{folder}/{file}")).collect()))
}

/// The file is kept as bytes, since git takes any encoding.
fn add_lines(path: &Path, wanted: &[&str]) -> Result<bool> {
    let mut bytes = read_bytes(path)?.unwrap_or_default();
    let old = files::decode(&bytes);
    ensure!(!bytes.contains(&0), "{} is UTF-16, which git cannot read. Save it as UTF-8 and try again", path.display());
    let missing: Vec<&str> =
        wanted.iter().copied().filter(|wanted| !old.lines().any(|line| line.trim_end() == *wanted)).collect();
    if !missing.is_empty() {
        bytes.extend(append(&old, &missing)[old.len()..].bytes());
        files::write_project_file(path, &bytes).with_context(|| format!("could not write {}", path.display()))?;
    }
    Ok(!missing.is_empty())
}

fn write(path: &Path, text: &str) -> Result<()> {
    files::write_project_file(path, text.as_bytes()).with_context(|| format!("could not write {}", path.display()))
}

fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).with_context(|| format!("could not read {}", path.display())),
    }
}

/// The exact text of a file that is to be edited, with its byte-order mark. `None` if it is absent.
pub(super) fn read(path: &Path) -> Result<Option<String>> {
    let Some(bytes) = read_bytes(path)? else { return Ok(None) };
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    ensure!(text.is_some(), "{} is not UTF-8 (UTF-16, perhaps). Save it as UTF-8 and try again", path.display());
    Ok(text)
}

fn append(text: &str, lines: &[&str]) -> String {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let is_ended = text.trim_start_matches('\u{feff}').is_empty() || text.ends_with('\n');
    format!("{text}{}{}{newline}", if is_ended { "" } else { newline }, lines.join(newline))
}
