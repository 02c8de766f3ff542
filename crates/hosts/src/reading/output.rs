//! Reading the files in which hosts keep output and transcripts. They can be of any size.

use serde_json::Value;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

const HEAD: u64 = 128 << 10;
const TAIL: u64 = 2 << 20;

/// Stands where part of a command's output is missing.
pub const CUT: &str = "\n... [output truncated] ...\n";

/// A command's saved output. Of a long one, the start and much more of the end, where summaries are.
pub fn saved(path: &Path) -> Option<String> {
    let (mut file, length) = open(path)?;
    if length <= HEAD + TAIL {
        return part(&mut file, 0, length);
    }
    Some(part(&mut file, 0, HEAD)? + CUT + &part(&mut file, length - TAIL, TAIL)?)
}

/// The last `most` bytes of a transcript. The first line may be partial.
pub fn tail(path: &Path, most: u64) -> Option<String> {
    let (mut file, length) = open(path)?;
    part(&mut file, length.saturating_sub(most), length.min(most))
}

/// What `find` gets from the last line of a transcript that it accepts. It is nearly always among the last few.
pub fn last_line<T>(path: &Path, find: impl Fn(&str) -> Option<T>) -> Option<T> {
    [32 << 10, 1 << 20, 8 << 20].into_iter().find_map(|most| tail(path, most)?.lines().rev().find_map(&find))
}

fn open(path: &Path) -> Option<(File, u64)> {
    // Opening a FIFO would wait for ever.
    let length = fs::metadata(path).ok().filter(fs::Metadata::is_file)?.len();
    Some((File::open(path).ok()?, length))
}

fn part(file: &mut File, start: u64, length: u64) -> Option<String> {
    let mut bytes = Vec::with_capacity(length as usize);
    file.seek(SeekFrom::Start(start)).ok()?;
    file.take(length).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

/// The last record of a JSON Lines transcript that has `mark` in its line and that `wanted` accepts.
pub fn last_record(path: &Path, mark: &str, wanted: impl Fn(&Value) -> bool) -> Option<Value> {
    last_line(path, |line| line.contains(mark).then(|| serde_json::from_str(line).ok())?.filter(&wanted))
}

pub fn length(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |file| file.len())
}
