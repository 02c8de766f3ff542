//! What hooks leave in the state folder's cache: when each last fired, which events have been judged, and what an
//! adapter must remember between events. All of it can be deleted, and none of it can make a hook fail.

use serde_json::{Map, Value};
use smtw_base::clock::{self, Micros, SECOND};
use smtw_base::files;
use smtw_project::{config, config_folder, find_root, state};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// A stamp this fresh is left alone.
const STAMP_GRAIN: Micros = 5 * SECOND;
/// Two registrations of one hook start together, so a claim older than this is about another event.
const CLAIM_LIFE: Micros = 30 * SECOND;
const CLAIM_SLOTS: u64 = 1024;
const NOTES_LIFE: Micros = 7 * 86_400 * SECOND;
const NOTES: &str = "notes-";

pub struct Traces {
    root: PathBuf,
    state: PathBuf,
    host: &'static str,
}

impl Traces {
    pub fn at(root: &Path, host: &'static str) -> Option<Self> {
        // Working out the layout lists the root, which is not worth doing twice for each tool call.
        let usual = Self { state: root.join(state::NATIVE), root: root.into(), host };
        if usual.folder().is_dir() { Some(usual) } else { Some(Self { state: state::folder(root).ok()?, ..usual }) }
    }

    /// Those of the first of these folders that is in a project.
    pub(crate) fn near<'a>(folders: impl IntoIterator<Item = &'a PathBuf>, host: &'static str) -> Option<Self> {
        Self::at(&folders.into_iter().find_map(|start| find_root(start))?, host)
    }

    pub(crate) fn stamp(&self, event: &str) {
        let fresh = |time| (0..STAMP_GRAIN).contains(&(clock::now() - time));
        let is_plain = event.chars().all(|c| c.is_alphanumeric() || "._".contains(c));
        if is_plain && !self.last_fired(event).is_some_and(fresh) {
            let _ = self.create(event).and_then(|file| file.set_modified(std::time::SystemTime::now()));
        }
    }

    pub fn last_fired(&self, event: &str) -> Option<Micros> {
        fs::metadata(self.path(event)).and_then(|stamp| stamp.modified()).ok().map(clock::micros)
    }

    /// Whether another registration has already taken this very event. If not, it is now ours.
    /// `by` numbers the registration, from 0 to 63.
    pub(crate) fn already_judged(&self, event: &Value, by: u32) -> bool {
        let mut hasher = DefaultHasher::new();
        // Some hosts read the clock anew for each hook.
        let fields = event.as_object().into_iter().flatten().filter(|(key, _)| *key != "timestamp");
        fields.for_each(|field| field.hash(&mut hasher));
        self.claim(hasher.finish(), 1 << (by % u64::BITS)).unwrap_or(false)
    }

    /// Each slot holds a payload's hash, the time of its claim, and the registrations that have seen it since.
    fn claim(&self, payload: u64, by: u64) -> io::Result<bool> {
        let existing = File::options().read(true).write(true).open(self.path("claims.v1"));
        let mut file = existing.or_else(|_| self.create("claims.v1"))?;
        file.lock()?;
        let mut slot = [[0; 8]; 3];
        let place = SeekFrom::Start(payload % CLAIM_SLOTS * size_of_val(&slot) as u64);
        file.seek(place)?;
        let _ = file.read_exact(slot.as_flattened_mut());
        let [held, since, seen_by] = slot.map(u64::from_le_bytes);
        let now = clock::now().unsigned_abs();
        let taken = held == payload && seen_by & by == 0 && now.abs_diff(since) < CLAIM_LIFE.unsigned_abs();
        let slot = if taken { [held, since, seen_by | by] } else { [payload, now, by] };
        file.seek(place)?;
        file.write_all(slot.map(u64::to_le_bytes).as_flattened())?;
        Ok(taken)
    }

    /// Deletes the notes of sessions that have long been silent.
    pub(crate) fn prune(&self) {
        for name in files::names_in(&self.folder()).iter().filter(|name| name.contains(NOTES)) {
            let path = self.folder().join(name);
            let written = fs::metadata(&path).and_then(|notes| notes.modified()).map(clock::micros);
            if written.is_ok_and(|written| clock::now() - written > NOTES_LIFE) {
                let _ = fs::remove_file(path);
            }
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder().join(format!("{}.{name}", self.host))
    }

    fn folder(&self) -> PathBuf {
        self.state.join("cache").join("hooks")
    }

    /// An invalid config does not switch supervision off.
    pub(crate) fn is_supervised(&self) -> bool {
        let is_home = std::env::home_dir().is_some_and(|home| files::resolve(&home) == files::resolve(&self.root));
        let config = config::in_force(&config_folder(&self.root));
        !is_home && !config.is_ok_and(|found| !found.is_some_and(|found| found.config.supervision))
    }

    /// Leaves nothing in a project that is not supervised.
    fn create(&self, name: &str) -> io::Result<File> {
        if !self.is_supervised() {
            return Err(io::ErrorKind::Unsupported.into());
        }
        state::prepare(&self.state)?;
        files::create_private_dir(&self.folder())?;
        files::marker(&self.path(name))
    }
}

/// What is remembered of one session. The file is opened at first use, and stays locked until this is dropped.
pub struct Notes<'a> {
    traces: Option<&'a Traces>,
    name: String,
    file: Option<File>,
    held: Option<Map<String, Value>>,
    is_changed: bool,
}

impl<'a> Notes<'a> {
    pub(crate) fn of(traces: Option<&'a Traces>, session: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        session.hash(&mut hasher);
        Self { traces, name: format!("{NOTES}{:x}", hasher.finish()), file: None, held: None, is_changed: false }
    }

    fn held(&mut self) -> &mut Map<String, Value> {
        self.held.get_or_insert_with(|| {
            let open = |traces: &Traces| {
                let existing = File::options().read(true).write(true).open(traces.path(&self.name));
                existing.or_else(|_| traces.create(&self.name)).ok().filter(|file| file.lock().is_ok())
            };
            self.file = self.traces.and_then(open);
            let text = self.file.as_ref().and_then(|file| io::read_to_string(file).ok());
            text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
        })
    }

    /// Returns what the key held before.
    pub(crate) fn set(&mut self, key: &str, value: impl Into<Value>) -> Option<Value> {
        let value = value.into();
        let before = self.held().insert(key.into(), value.clone());
        self.is_changed |= before != Some(value);
        before
    }

    pub(crate) fn take(&mut self, key: &str) -> Option<Value> {
        let before = self.held().remove(key);
        self.is_changed |= before.is_some();
        before
    }

    /// Each note whose key starts with this, by the rest of its key.
    pub(crate) fn under(&mut self, prefix: &str) -> Vec<(String, Value)> {
        let notes = self.held().iter();
        notes.filter_map(|(key, value)| Some((key.strip_prefix(prefix)?.to_owned(), value.clone()))).collect()
    }
}

impl Drop for Notes<'_> {
    fn drop(&mut self) {
        if let (Some(mut file), Some(held), true) = (self.file.take(), self.held.take(), self.is_changed) {
            let text = Value::Object(held).to_string();
            let _ = file.rewind().and_then(|()| file.write_all(text.as_bytes()));
            let _ = file.set_len(text.len() as u64);
        }
    }
}
