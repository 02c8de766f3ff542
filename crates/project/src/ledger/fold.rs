//! States folded from a ledger. Each has a cache of its own, so that a reader replays only the last few lines.

use super::log::{Ledger, is_a_run, read_entry};
use super::record::{Entry, Record};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use smtw_base::clock::{Micros, SECOND};
use smtw_base::files;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::path::PathBuf;

/// The cache is rewritten once the log past it is a quarter of the cache's size, within these bounds: a small cache is
/// cheap to write, and a line costs more to read than the same bytes of a cache.
const REPLAY_LIMITS: (usize, usize) = (2 << 10, 8 << 10);
/// How much of the log, just before a cache's offset, must match for the cache to be of this log.
const ANCHOR: usize = 48;
/// A session is marked as succeeded within this time of its successor's start.
const HANDOVER: Micros = SECOND / 10;

pub trait Fold: Default + Serialize + DeserializeOwned {
    /// Names the cache file.
    const NAME: &'static str;
    /// Runs are most of a ledger's bytes, so a state that ignores them is spared parsing them.
    const READS_RUNS: bool = true;

    fn apply(&mut self, entry: &Entry);

    /// What a session begun by `/clear` takes over from its predecessor.
    fn inherit(&mut self, _predecessor: Self) {}
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Folded<F> {
    release: String,
    offset: u64,
    anchor: String,
    /// Lines that could not be read.
    pub damaged: u32,
    pub state: F,
}

impl Ledger {
    pub(super) fn cache_folder(&self) -> PathBuf {
        self.state.join("cache/folds").join(&self.name)
    }

    /// The state after the whole log. An absent log gives the default.
    pub fn fold<F: Fold>(&self) -> io::Result<Folded<F>> {
        let mut file = match File::open(self.path()) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Folded::default()),
            opened => opened?,
        };
        let cache = self.cache_folder().join(format!("{}.json", F::NAME));
        let text = std::fs::read_to_string(&cache).unwrap_or_default();
        let cached = serde_json::from_str::<Folded<F>>(&text).ok();
        let replay_limit = (text.len() / 4).clamp(REPLAY_LIMITS.0, REPLAY_LIMITS.1) as u64;
        let is_current = |cached: &Folded<F>| {
            cached.release == env!("CARGO_PKG_VERSION")
                && anchor(&file, cached.offset).is_ok_and(|found| found == cached.anchor)
        };
        let mut folded = cached.filter(is_current).unwrap_or_default();
        let began = folded.offset;
        let mut has_inherited = false;

        file.seek(SeekFrom::Start(began))?;
        let (mut reader, mut line) = (BufReader::with_capacity(16 << 10, &file), Vec::new());
        while reader.read_until(b'\n', &mut line)? > 0 {
            if !line.ends_with(b"\n") {
                // Either a writer is in mid-line, or one died there. Its lock tells which.
                let locked = File::open(self.path())?;
                let _turn = self.take_turn(&locked)?;
                reader.read_until(b'\n', &mut line)?;
            }
            let is_passed_over = !F::READS_RUNS && is_a_run(&line) && line.ends_with(b"}\n");
            match (!is_passed_over).then(|| read_entry(&line)) {
                None => {}
                Some(Some(entry)) => {
                    has_inherited |= matches!(entry.record, Record::Continues { .. });
                    self.apply(&mut folded, &entry)?;
                }
                Some(None) => folded.damaged += u32::from(line != b"\n"),
            }
            folded.offset += line.len() as u64;
            line.clear();
        }
        if folded.offset - began > replay_limit || has_inherited {
            (folded.release, folded.anchor) = (env!("CARGO_PKG_VERSION").to_owned(), anchor(&file, folded.offset)?);
            // A reader that cannot save the cache still has its answer.
            let _ = files::write_cache(&cache, &serde_json::to_vec(&folded)?);
        }
        Ok(folded)
    }

    fn apply<F: Fold>(&self, folded: &mut Folded<F>, entry: &Entry) -> io::Result<()> {
        if let Record::Continues { ledger } = &entry.record {
            folded.state.inherit(Ledger::named(&self.state, ledger).as_of(entry.at)?);
        }
        folded.state.apply(entry);
        Ok(())
    }

    /// A session that was forked can go on, and what it does afterwards is not its fork's.
    fn as_of<F: Fold>(&self, time: Micros) -> io::Result<F> {
        if self.written_at().is_none_or(|written| written < time + HANDOVER) {
            return Ok(self.fold::<F>()?.state);
        }
        let mut folded = Folded::default();
        for entry in self.lines()?.flatten().filter(|entry| entry.at <= time) {
            self.apply(&mut folded, &entry)?;
        }
        Ok(folded.state)
    }
}

fn anchor(mut file: &File, offset: u64) -> io::Result<String> {
    let (mut head, mut tail) = ([0; ANCHOR], [0; ANCHOR]);
    file.rewind()?;
    file.read_exact(&mut head)?;
    file.seek(SeekFrom::Start(offset.saturating_sub(ANCHOR as u64)))?;
    file.read_exact(&mut tail)?;
    Ok(hex::encode([head, tail].concat()))
}
