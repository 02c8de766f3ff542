//! The small JSON records in the state folder. They have the Python tool's names and keys, and a few keys more.

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};
use smtw_base::clock::{self, Micros};
use smtw_base::files;
use smtw_project::Project;
use smtw_project::ledger::Identity;
use smtw_project::state;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The Python tool's files have no `schema_version`.
const VERSION: u64 = 1;
const LOCK_PATIENCE: Duration = Duration::from_secs(5);

pub struct Store {
    state: PathBuf,
    /// From the state folder.
    pub name: String,
}

pub struct Stored<T> {
    pub value: T,
    pub written: Micros,
    /// It has no version, so the Python tool or an edit tool wrote it.
    pub is_old_format: bool,
}

impl Store {
    pub fn named(state: &Path, name: &str) -> Self {
        Self { state: state.to_owned(), name: name.to_owned() }
    }

    /// `folder/KEY-HASH.json` for an identity, or else the file that everyone shares.
    pub fn of(state: &Path, folder: &str, shared: &str, who: Option<&Identity>) -> Self {
        let Some(who) = who else { return Self::named(state, shared) };
        let hash = hex::encode(&Sha256::digest(who.to_string())[..8]);
        Self::named(state, &format!("{folder}/{}-{hash}.json", who.file_key()))
    }

    fn path(&self) -> PathBuf {
        self.state.join(&self.name)
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<Option<Stored<T>>> {
        let written = match self.path().metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            metadata => clock::micros(metadata?.modified()?),
        };
        let read = || -> Result<Stored<T>> {
            let mut json: serde_json::Map<String, Value> = serde_json::from_str(&files::read_text(&self.path())?)?;
            let version = json.shift_remove("schema_version");
            ensure!(version.as_ref().is_none_or(|version| *version == VERSION), "a later smtw wrote it");
            Ok(Stored { value: serde_json::from_value(json.into())?, written, is_old_format: version.is_none() })
        };
        let folder = self.state.file_name().unwrap_or_default().display();
        read().map(Some).with_context(|| format!("{folder}/{} cannot be read", self.name))
    }

    pub fn write(&self, value: &impl Serialize) -> Result<()> {
        let mut json = serde_json::to_value(value)?;
        json["schema_version"] = VERSION.into();
        state::prepare(&self.state)
            .and_then(|()| files::write_private(&self.path(), format!("{json:#}\n").as_bytes()))
            .with_context(|| format!("could not write {}", self.name))
    }

    /// Reads, changes and writes under a lock, since an agent may run several commands at once.
    pub fn update<T>(&self, change: impl FnOnce(&mut T) -> Result<()>) -> Result<T>
    where
        T: Default + Serialize + DeserializeOwned,
    {
        let _lock = self.lock().context("could not lock the state folder")?;
        let mut value = self.read()?.map(|stored| stored.value).unwrap_or_default();
        change(&mut value)?;
        self.write(&value)?;
        Ok(value)
    }

    fn lock(&self) -> std::io::Result<File> {
        state::prepare(&self.state)?;
        files::hold(&self.state.join("records.lock"), LOCK_PATIENCE)
    }

    pub fn remove(&self) -> Result<()> {
        match std::fs::remove_file(self.path()) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(error).context(format!("could not remove {}", self.name))
            }
            _ => Ok(()),
        }
    }
}

/// A path from a command line as records name it. A relative one is taken from the root already.
pub fn from_root(project: &Project, path: &str) -> String {
    if Path::new(path).is_absolute() { project.relative(&files::resolve(Path::new(path))) } else { path.into() }
}

/// Whether a flag's value is empty, or is still the `<placeholder>` that a denial showed.
pub fn is_unfilled(text: &str) -> bool {
    let text = text.trim();
    !text.contains(char::is_alphanumeric) || text.starts_with('<') && text.find('>') == Some(text.len() - 1)
}
