//! What hooks leave in the state folder's cache: when each last fired, and which events have been judged.
//! All of it can be deleted, and none of it can make a hook fail.

use super::{Event, Host};
use smtw_base::clock::{self, Micros, SECOND};
use smtw_base::files;
use smtw_project as project;
use smtw_project::config;
use smtw_project::state;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// A stamp this fresh is left alone.
const STAMP_GRAIN: Micros = 5 * SECOND;
/// Two registrations of one hook start together, so a claim older than this is about another event.
const CLAIM_LIFE: Micros = 30 * SECOND;
const CLAIM_SLOTS: u64 = 1024;

/// The ways in which the hook can be registered with Claude Code at once. It runs each of them.
#[derive(Clone, Copy, Debug)]
pub enum Registration {
    Settings = 1,
    SettingsByPath = 2,
    Plugin = 4,
}

pub struct Traces {
    root: PathBuf,
    state: PathBuf,
    host: Host,
}

impl Traces {
    pub fn at(root: &Path, host: Host) -> Option<Self> {
        // Working out the layout lists the root, which is not worth doing twice for each tool call.
        let usual = Self { state: root.join(state::NATIVE), root: root.into(), host };
        if usual.folder().is_dir() { Some(usual) } else { Some(Self { state: state::folder(root).ok()?, ..usual }) }
    }

    /// Those of the project in which the session started.
    pub fn of(event: &Event, host: Host) -> Option<Self> {
        let root = event.started_in.iter().chain([&event.cwd]).find_map(|start| project::find_root(start))?;
        Self::at(&root, host)
    }

    pub fn stamp(&self, event: &str) {
        let fresh = |time| (0..STAMP_GRAIN).contains(&(clock::now() - time));
        if event.chars().all(char::is_alphanumeric) && !self.last_fired(event).is_some_and(fresh) {
            let _ = self.create(event).and_then(|file| file.set_modified(std::time::SystemTime::now()));
        }
    }

    pub fn last_fired(&self, event: &str) -> Option<Micros> {
        fs::metadata(self.path(event)).and_then(|stamp| stamp.modified()).ok().map(clock::micros)
    }

    /// Whether another registration has already taken this very payload. If not, it is now ours.
    pub fn already_judged(&self, payload: &[u8], by: Registration) -> bool {
        self.claim(hash(payload), by as u64).unwrap_or(false)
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

    /// Keeps advice that the host would drop from this event's reply.
    pub fn hold_advice(&self, session: &str, advice: &str) {
        let _ = self.create(&advice_file(session)).and_then(|mut file| {
            file.seek(SeekFrom::End(0))?;
            writeln!(file, "{advice}")
        });
    }

    pub fn take_advice(&self, session: &str) -> Option<String> {
        let path = self.path(&advice_file(session));
        let advice = fs::read_to_string(&path).ok()?;
        fs::remove_file(path).ok().map(|()| advice.trim_end().into())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder().join(format!("{}.{name}", self.host.name()))
    }

    fn folder(&self) -> PathBuf {
        self.state.join("cache").join("hooks")
    }

    /// Leaves nothing in a project that is not supervised. An invalid config does not switch supervision off.
    fn create(&self, name: &str) -> io::Result<File> {
        let is_home = std::env::home_dir().is_some_and(|home| files::resolve(&home) == files::resolve(&self.root));
        let config = config::load(&project::config_folder(&self.root));
        if is_home || config.is_ok_and(|found| !found.is_some_and(|found| found.config.supervision)) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        state::prepare(&self.state)?;
        files::create_private_dir(&self.folder())?;
        files::private().read(true).write(true).create(true).truncate(false).open(self.path(name))
    }
}

fn advice_file(session: &str) -> String {
    format!("advice-{:x}", hash(session.as_bytes()))
}

fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}
