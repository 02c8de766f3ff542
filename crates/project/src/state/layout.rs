//! Which of the two state folders is the authority.

use super::marker::{self, Marker};
use super::{LEGACY, MIGRATION_LOCK, NATIVE, STAGING_PREFIX};
use anyhow::{Result, anyhow};
use serde::{Serialize, Serializer};
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Empty,
    Legacy,
    Native,
    Migrating,
    Migrated,
    Conflict,
}

/// A hook looks at no more of the root's entries than this for a stray staging folder, unless a migration's lock
/// shows that there may be one.
const GLANCE: usize = 512;

impl Layout {
    /// The name of the authoritative folder.
    pub fn authority(self) -> Option<&'static str> {
        match self {
            Self::Legacy | Self::Migrating => Some(LEGACY),
            Self::Empty | Self::Native | Self::Migrated => Some(NATIVE),
            Self::Conflict => None,
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_uppercase())
    }
}

impl Serialize for Layout {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

pub fn layout(root: &Path) -> Layout {
    inspect(root, usize::MAX).unwrap_or(Layout::Conflict)
}

/// The one authoritative state folder. An error is a layout conflict, and says how to resolve it.
pub fn folder(root: &Path) -> Result<PathBuf> {
    let most = if root.join(MIGRATION_LOCK).exists() { usize::MAX } else { GLANCE };
    let layout = inspect(root, most).map_err(|why| anyhow!("state layout CONFLICT: {why}"))?;
    Ok(root.join(layout.authority().unwrap_or(NATIVE)))
}

/// The layout, or what is in conflict and how a person resolves it.
pub fn inspect(root: &Path, most_entries: usize) -> Result<Layout, String> {
    let native = is_folder(root, NATIVE)?;
    if native {
        match Marker::read(&root.join(NATIVE)) {
            Ok(None) => {}
            // Another user's folder is no second authority. Failing to write there is reported by itself.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied && !root.join(LEGACY).exists() => {}
            Ok(Some(marker)) if marker.is_published() => return Ok(Layout::Migrated),
            _ => {
                return Err(format!(
                    "{NATIVE}/{} does not record a finished migration. In their own terminal, a person either moves \
                     {NATIVE} out of the project and runs `smtw migrate` again, or, to keep {NATIVE}, moves out that \
                     file and {LEGACY} (saving its config.json as .smtw.toml).",
                    marker::FILE
                ));
            }
        }
    }
    let legacy = is_folder(root, LEGACY)?;
    let staging = staging_folders(root, most_entries).map_err(|error| unreadable("the project's root", &error))?;
    for name in &staging {
        is_folder(root, name)?;
    }
    match (native, legacy, staging.first()) {
        (false, false, None) => Ok(Layout::Empty),
        (true, false, None) => Ok(Layout::Native),
        (false, true, None) => Ok(Layout::Legacy),
        (false, true, Some(_)) => Ok(Layout::Migrating),
        (true, true, _) => Err(format!(
            "both {NATIVE} and {LEGACY} hold state, and no migration links them. In their own terminal, a person \
             either moves {NATIVE} out of the project and runs `smtw migrate`, or, to keep {NATIVE}, moves out \
             {LEGACY} (saving its config.json as .smtw.toml)."
        )),
        (_, false, Some(name)) => Err(format!(
            "{name} is an unfinished copy of {LEGACY}, which is gone. In their own terminal, a person either puts \
             {LEGACY} back and runs `smtw migrate`, or moves {name} out of the project."
        )),
    }
}

pub fn staging_folders(root: &Path, most_entries: usize) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(root)?.take(most_entries) {
        let name = entry?.file_name();
        if name.as_encoded_bytes().starts_with(STAGING_PREFIX.as_bytes()) {
            names.push(name.to_string_lossy().into_owned());
        }
    }
    Ok(names)
}

/// False if nothing has that name. Anything there but a real folder is a conflict.
fn is_folder(root: &Path, name: &str) -> Result<bool, String> {
    match fs::symlink_metadata(root.join(name)) {
        Ok(metadata) if metadata.is_dir() => Ok(true),
        Ok(metadata) => Err(format!(
            "{name} is {}, and state is only kept in a real folder. In their own terminal, a person moves it out of \
             the project, or puts the folder itself there.",
            if metadata.is_symlink() { "a link" } else { "not a folder" }
        )),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(unreadable(name, &error)),
    }
}

fn unreadable(what: &str, error: &io::Error) -> String {
    format!("{what} cannot be read ({error}). A person must make it readable.")
}

#[cfg(test)]
mod tests {
    use super::*;

    const OURS: &str =
        r#"{"schema_version":1,"phase":"published","migration_id":"1f","source":".fable-lite","target":".smtw"}"#;
    const MOVED: &str = r#"{"schema_version":1,"phase":"published","migration_id":"1f","root":"C:\\old",
        "source":"C:\\old\\.fable-lite","target":"C:\\old\\.smtw"}"#;
    const MARKER: &str = ".smtw/.smtw-migration.json";

    #[test]
    fn each_arrangement_has_one_authority_or_none() {
        let (legacy, native) = ((".fable-lite/config.json", "{}"), (".smtw/goals.json", "{}"));
        let staging = (".smtw.migrating-7-ab/goals.json", "{}");
        let [copying, newer, foreign] =
            [("published", "copying"), (":1,", ":2,"), (".fable-lite", "other")].map(|(a, b)| OURS.replace(a, b));
        let table: &[(&[(&str, &str)], Layout)] = &[
            (&[], Layout::Empty),
            (&[legacy], Layout::Legacy),
            (&[native], Layout::Native),
            (&[legacy, staging], Layout::Migrating),
            (&[(MARKER, OURS)], Layout::Migrated),
            (&[(MARKER, OURS), legacy, staging], Layout::Migrated),
            (&[(MARKER, MOVED), (".fable-lite", "a file")], Layout::Migrated),
            (&[native, legacy], Layout::Conflict),
            (&[native, staging], Layout::Conflict),
            (&[staging], Layout::Conflict),
            (&[(MARKER, "{")], Layout::Conflict),
            (&[(MARKER, &copying)], Layout::Conflict),
            (&[(MARKER, &newer)], Layout::Conflict),
            (&[(MARKER, &foreign)], Layout::Conflict),
            (&[(".smtw", "a file")], Layout::Conflict),
            (&[legacy, (".smtw.migrating-7-ab", "a file")], Layout::Conflict),
        ];
        for (files, expected) in table {
            let root = tempfile::tempdir().unwrap();
            for (name, text) in *files {
                smtw_base::files::write_project_file(&root.path().join(name), text.as_bytes()).unwrap();
            }
            assert_eq!(layout(root.path()), *expected, "{files:?}");
            assert_eq!(folder(root.path()).ok(), expected.authority().map(|name| root.path().join(name)), "{files:?}");
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_linked_state_folder_is_a_conflict() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("elsewhere")).unwrap();
        std::os::unix::fs::symlink("elsewhere", root.path().join(NATIVE)).unwrap();
        assert!(folder(root.path()).unwrap_err().to_string().contains(".smtw is a link"));
    }
}
