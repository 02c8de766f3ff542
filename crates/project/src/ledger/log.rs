//! Appending to and reading one session's file.

use super::record::{Entry, FORMAT, Record};
use crate::tree::ContentId;
use smtw_base::{clock, files};
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

const LOCK_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ledger {
    pub(super) state: PathBuf,
    /// Its file name without `.jsonl`.
    pub name: String,
}

impl Ledger {
    pub fn of(state: &Path, host: &str, session: &str) -> Self {
        let is_safe = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        let mut name: String = session.chars().filter(|&c| is_safe(c)).take(64).collect();
        if name != session {
            name = format!("{name}-{:?}", ContentId::of_bytes(session.as_bytes()));
        }
        Self::named(state, &format!("{host}-{name}"))
    }

    pub fn named(state: &Path, name: &str) -> Self {
        Self { state: state.to_owned(), name: name.to_owned() }
    }

    /// Every session on disk, the most recently written last.
    pub fn all(state: &Path) -> Vec<Self> {
        let names = files::names_in(&state.join("sessions"));
        let mut all: Vec<Self> =
            names.iter().filter_map(|name| Some(Self::named(state, name.strip_suffix(".jsonl")?))).collect();
        all.sort_by_cached_key(|ledger| (ledger.written_at(), ledger.name.clone()));
        all
    }

    pub fn path(&self) -> PathBuf {
        self.state.join(format!("sessions/{}.jsonl", self.name))
    }

    pub fn written_at(&self) -> Option<clock::Micros> {
        self.path().metadata().and_then(|file| file.modified()).ok().map(clock::micros)
    }

    /// It only ever grows. 0 if it is not there.
    pub fn size(&self) -> u64 {
        self.path().metadata().map_or(0, |file| file.len())
    }

    /// Adds the records in one write. Once it returns, a killed process cannot lose them.
    pub fn append(&self, agent: &str, records: impl IntoIterator<Item = Record>) -> io::Result<Vec<Entry>> {
        let at = clock::now();
        let entries: Vec<Entry> =
            records.into_iter().map(|record| Entry { v: FORMAT, at, agent: agent.to_owned(), record }).collect();
        if entries.is_empty() {
            return Ok(entries);
        }
        let mut lines = vec![b'\n'];
        for entry in &entries {
            serde_json::to_writer(&mut lines, entry)?;
            lines.push(b'\n');
        }
        let mut file = self.open_to_append()?;
        let _turn = self.take_turn(&file)?;
        let (length, mut last) = (file.metadata()?.len(), [b'\n']);
        if length > 0 {
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        // A line that a crash left torn is closed first, so that it spoils no other.
        let written = file.write_all(&lines[usize::from(last == [b'\n'])..]);
        if written.is_err() {
            let _ = file.set_len(length);
        }
        written.map(|()| entries)
    }

    /// Waits for any writer, and keeps others out until both `file` and the result are closed. On Windows the lock is
    /// another file's, since a lock there keeps readers out too.
    pub(super) fn take_turn(&self, file: &File) -> io::Result<Option<File>> {
        if !cfg!(windows) {
            return files::lock(file, LOCK_PATIENCE).map(|()| None);
        }
        files::create_private_dir(&self.cache_folder())?;
        files::hold(&self.cache_folder().join("lock"), LOCK_PATIENCE).map(Some)
    }

    fn open_to_append(&self) -> io::Result<File> {
        let open = |create: bool| files::private().read(true).append(true).create(create).open(self.path());
        open(false).or_else(|error| {
            if error.kind() != ErrorKind::NotFound {
                return Err(error);
            }
            crate::state::prepare(&self.state)?;
            files::create_private_dir(&self.state.join("sessions"))?;
            open(true)
        })
    }

    /// The readable entries past a byte offset, other than runs.
    pub fn events_from(&self, offset: u64) -> impl Iterator<Item = Entry> + use<> {
        let file = File::open(self.path()).and_then(|mut file| file.seek(SeekFrom::Start(offset)).map(|_| file));
        let lines = file.into_iter().flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok));
        lines.filter(|line| !is_a_run(line)).filter_map(|line| read_entry(&line))
    }

    /// Every line, in order. `None` stands for one that is damaged.
    pub fn lines(&self) -> io::Result<impl Iterator<Item = Option<Entry>> + use<>> {
        let lines = BufReader::new(File::open(self.path())?).split(b'\n').map_while(Result::ok);
        Ok(lines.map(|line| read_entry(&line)))
    }
}

/// Checking a whole line as text is quicker than checking each of its strings.
pub(super) fn read_entry(line: &[u8]) -> Option<Entry> {
    serde_json::from_str(str::from_utf8(line).ok()?).ok()
}

/// Without parsing the line. Inside a JSON string these quotes would be escaped.
pub(super) fn is_a_run(line: &[u8]) -> bool {
    memchr::memmem::find(&line[..line.len().min(200)], br#","event":"ran","#).is_some()
}
