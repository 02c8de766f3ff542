//! Denied commands, kept so that a person can read one and let it through once.

mod record;

pub use record::{Record, Status};

use super::retention::{self, Limits, Stored};
use crate::ledger::Identity;
use crate::project::Project;
use crate::state;
use anyhow::{Context, Result, bail, ensure};
use record::sha256;
use serde::{Deserialize, Serialize};
use smtw_base::clock::{self, Micros};
use smtw_base::{files, text};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

const FOLDER: &str = "quarantine";
const APPROVALS: &str = "approvals";
const LIMITS: Limits = Limits { entries: 64, bytes: 16 << 20, age: 7 * clock::DAY };
/// The files that a person had in mind when they approved a command do not stay the same for long.
const APPROVAL_LASTS: Micros = clock::DAY;
const STAMP: &str = "%Y%m%dT%H%M%SZ";

/// Stored under the SHA-256 of the command that it lets through, and of its folder.
#[derive(Serialize, Deserialize)]
struct Approval {
    version: u32,
    id: String,
    at: Micros,
}

/// Keeps a denied command, and gives its id.
pub fn add(
    project: &Project,
    who: &Identity,
    reason_code: &str,
    target: &str,
    command: &str,
    cwd: &Path,
) -> Result<String> {
    let now = clock::now();
    let stamp = clock::timestamp(now).strftime(STAMP).to_string();
    let identity = who.to_string();
    let mut key = who.file_key();
    key.truncate(120);
    // The fraction of the second comes first, so that ids sort in the order of their denials.
    let unique = format!("{:05x}{}", now % clock::SECOND, &uuid::Uuid::new_v4().simple().to_string()[5..]);
    let id = format!("blocked-{stamp}-{key}-{}-{unique}.txt", &sha256(&identity)[..8]);

    let folder = project.state.join(FOLDER);
    let text = record::render(&stamp, who, reason_code, target, command, &folder_name(project, cwd));
    state::prepare(&project.state)
        .and_then(|()| files::write_private(&folder.join(&id), text.as_bytes()))
        .context("could not write to the quarantine")?;
    retention::prune(&folder, &LIMITS, &id, |name| describe(&folder, name));
    Ok(id)
}

fn describe(folder: &Path, name: &str) -> Option<Stored> {
    let stamp = name.strip_prefix("blocked-")?.strip_suffix(".txt")?.split('-').next()?;
    let metadata = fs::symlink_metadata(folder.join(name)).ok().filter(fs::Metadata::is_file)?;
    let modified = clock::micros(metadata.modified().ok()?);
    // Copying a project renews its files' times, so the name has a say too.
    let named = jiff::civil::DateTime::strptime(STAMP, stamp).and_then(|time| jiff::tz::Offset::UTC.to_timestamp(time));
    let at = named.map_or(modified, |named| modified.min(named.as_microsecond()));
    Some(Stored { name: name.to_owned(), at, bytes: metadata.len() })
}

fn entries(state: &Path) -> Result<Vec<Stored>> {
    let folder = state.join(FOLDER);
    let names = retention::names(&folder).context("could not read the quarantine")?;
    Ok(names.iter().filter_map(|name| describe(&folder, name)).collect())
}

/// How many entries a state folder holds, and their bytes.
pub fn usage(state: &Path) -> (usize, u64) {
    let entries = entries(state).unwrap_or_default();
    (entries.len(), entries.iter().map(|entry| entry.bytes).sum())
}

/// The end of an id, which every command accepts in its place.
pub fn short_id(id: &str) -> &str {
    let stem = id.strip_suffix(".txt").unwrap_or(id);
    &stem[stem.floor_char_boundary(stem.len().saturating_sub(8))..]
}

fn read(project: &Project, id: &str) -> Record {
    record::parse(id, &fs::read(project.state.join(FOLDER).join(id)).unwrap_or_default())
}

/// Oldest first.
pub fn list(project: &Project) -> Result<Vec<Record>> {
    Ok(entries(&project.state)?.iter().map(|entry| read(project, &entry.name)).collect())
}

/// The one entry whose id is, starts with or ends with `id`.
pub fn find(project: &Project, id: &str) -> Result<Option<Record>> {
    let id = id.trim();
    let fits = |name: &str| name.starts_with(id) || name.ends_with(id) || name.trim_end_matches(".txt").ends_with(id);
    let mut found = entries(&project.state)?;
    found.retain(|entry| !id.is_empty() && fits(&entry.name));
    match &found[..] {
        [] => Ok(None),
        [entry] => Ok(Some(read(project, &entry.name))),
        several => bail!("`{id}` could be {}", text::few(several.iter().map(|entry| short_id(&entry.name)), 5)),
    }
}

/// Removes an entry, and takes back its approval. False if it was gone already.
pub fn remove(project: &Project, record: &Record) -> Result<bool> {
    if is_approved(project, record) {
        fs::remove_file(approval_of(project, record)).context("could not take back the approval")?;
    }
    match fs::remove_file(project.state.join(FOLDER).join(&record.id)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        result => result.map(|()| true).with_context(|| format!("could not remove {}", record.id)),
    }
}

/// Lets the entry's exact command through once, in the folder where it was denied.
pub fn approve(project: &Project, record: &Record) -> Result<()> {
    ensure!(
        record.record_status != Status::Corrupt,
        "{} is corrupt, so its text may not be the command that would run. Have the agent try again, and allow the new entry.",
        short_id(&record.id)
    );
    let approval = Approval { version: 1, id: record.id.clone(), at: clock::now() };
    files::write_private(&approval_of(project, record), &serde_json::to_vec(&approval)?)
        .context("could not record the approval")
}

pub fn is_approved(project: &Project, record: &Record) -> bool {
    in_force(&approval_of(project, record)).is_some_and(|approval| approval.id == record.id)
}

pub fn has_approval(project: &Project, command: &str, cwd: &Path) -> bool {
    let file = approval_file(project, sha256(command), &folder_name(project, cwd));
    in_force(&file).is_some_and(|approval| project.state.join(FOLDER).join(approval.id).is_file())
}

/// True once for a command that a person has approved: of several hooks that ask at once, one removes the file.
pub fn take_approval(project: &Project, command: &str, cwd: &Path) -> bool {
    let file = approval_file(project, sha256(command), &folder_name(project, cwd));
    // On Windows, several can remove one file at once.
    let take = || {
        let _turn = files::hold(&project.state.join("records.lock"), std::time::Duration::from_secs(5))?;
        let approved = has_approval(project, command, cwd);
        fs::remove_file(&file).map(|()| approved)
    };
    file.exists() && take().unwrap_or(false)
}

fn approval_of(project: &Project, record: &Record) -> PathBuf {
    let hash = &record.original_sha256;
    let is_hash = hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    let trusted = is_hash && record.record_status != Status::Unknown;
    approval_file(project, if trusted { hash.clone() } else { sha256(&record.command) }, &record.folder)
}

/// An entry that names no folder is for the root.
fn approval_file(project: &Project, command_hash: String, folder: &str) -> PathBuf {
    let name = if folder.is_empty() { command_hash } else { sha256(command_hash + folder) };
    project.state.join(APPROVALS).join(name)
}

/// As an entry's header can hold it.
fn folder_name(project: &Project, cwd: &Path) -> String {
    text::one_line(&project.relative(&files::resolve(cwd)), files::LONGEST_PATH * 4)
}

fn in_force(file: &Path) -> Option<Approval> {
    let approval: Approval = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
    (approval.version == 1 && clock::now() - approval.at < APPROVAL_LASTS).then_some(approval)
}

#[cfg(test)]
mod tests;
