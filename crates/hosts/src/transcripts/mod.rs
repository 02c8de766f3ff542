//! Past sessions, read from the transcripts that hosts keep. They are streamed, so their size costs no memory.

mod claude;
mod codex;
mod relocation;

pub use relocation::Relocation;

use crate::environment::Environment;
use crate::event::{Call, CallResult, FinishedCall, Stop};
use crate::host::Host;
use crate::json::text;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

/// Something that a transcript shows. Its paths have been relocated.
#[derive(Debug)]
pub enum Happening {
    Prompt(String),
    /// `before` is what an edited file held.
    Call {
        call: Call,
        result: CallResult,
        before: Before,
    },
    Finished(FinishedCall),
    /// The agent looked at this file.
    Read(PathBuf),
    /// A subagent worked, and its calls are not in the transcript.
    UnseenWork,
    Stop {
        stop: Stop,
        time: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Before {
    Text(String),
    Absent,
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Skipped {
    pub damaged_lines: u64,
    pub unknown_records: u64,
}

type Sink<'a> = &'a mut dyn FnMut(Happening);

/// One host's way of keeping transcripts.
struct Format {
    host: Host,
    /// Inside the host's folder in the home.
    folder: &'static str,
    /// The session's id and folder, from the first record that gives them.
    heading: fn(&Value) -> Option<(&str, &str)>,
    read: fn(&Path, &Relocation, Sink) -> io::Result<Skipped>,
}

const FORMATS: [&Format; 2] = [&claude::FORMAT, &codex::FORMAT];

pub struct Transcript {
    pub file: PathBuf,
    pub session: String,
    /// Where the session ran, as that machine spelt it.
    pub folder: String,
    format: &'static Format,
}

/// The folders in which the hosts keep transcripts.
pub fn folders(env: &Environment) -> Vec<PathBuf> {
    FORMATS.iter().filter_map(|format| Some(format.host.user_folder(env)?.join(format.folder))).collect()
}

/// Whether a file that was found in such a folder may be a session of its own.
pub fn may_be_session(file: &Path) -> bool {
    let agent = file.file_stem().and_then(|name| name.to_str()?.strip_prefix("agent-"));
    let is_a_subagents = agent.is_some_and(|id| id.chars().all(char::is_alphanumeric))
        || file.parent().is_some_and(|folder| folder.ends_with("subagents"));
    file.extension().is_some_and(|kind| kind == "jsonl") && !is_a_subagents
}

impl Transcript {
    /// `None` if no record in the file begins a session that we can read.
    pub fn open(file: &Path) -> io::Result<Option<Self>> {
        for line in lines(file)? {
            let Ok(record) = serde_json::from_str::<Value>(&line?) else { continue };
            for format in FORMATS {
                if let Some((session, folder)) = (format.heading)(&record) {
                    return Ok(Some(Self {
                        file: file.into(),
                        session: session.into(),
                        folder: folder.into(),
                        format,
                    }));
                }
            }
        }
        Ok(None)
    }

    pub fn host(&self) -> Host {
        self.format.host
    }

    pub fn read(&self, relocation: &Relocation, sink: Sink) -> io::Result<Skipped> {
        (self.format.read)(&self.file, relocation, sink)
    }
}

fn lines(file: &Path) -> io::Result<impl Iterator<Item = io::Result<String>>> {
    let lines = BufReader::with_capacity(1 << 16, File::open(file)?).split(b'\n');
    Ok(lines.map(|line| Ok(smtw_base::files::decode(&line?))))
}

/// Hands over each record. `take` says whether it knew the record's kind.
fn each_record<R: DeserializeOwned>(file: &Path, mut take: impl FnMut(R) -> bool) -> io::Result<Skipped> {
    let mut skipped = Skipped::default();
    for line in lines(file)? {
        let line = line?;
        match serde_json::from_str(&line) {
            Ok(record) => skipped.unknown_records += u64::from(!take(record)),
            Err(_) if line.trim().is_empty() => {}
            Err(error) if error.is_data() => skipped.unknown_records += 1,
            Err(_) => skipped.damaged_lines += 1,
        }
    }
    Ok(skipped)
}

/// The text of a message or a result, whether it is a string or a list of blocks of any kind.
fn plain(content: &Value) -> String {
    let blocks = || crate::json::list(content).iter().filter_map(|block| text(block, "text")).collect::<Vec<_>>();
    content.as_str().map_or_else(|| blocks().join("\n"), Into::into)
}

/// The whole number that directly follows `label`.
fn number_after(text: &str, label: &str) -> Option<i32> {
    text.split_once(label)?.1.split(|c: char| !c.is_ascii_digit() && c != '-').next()?.parse().ok()
}
