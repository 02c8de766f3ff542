//! What a replay found, as counts and as text.

use super::finding::{Finding, Kind};
use serde::Serialize;
use smtw_base::text::{one_line, printable};
use std::cmp::Reverse;
use std::fmt::Write;
use std::path::Path;

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub sessions: u64,
    pub turns: u64,
    /// Turns at which a gate objected to something that the transcript does not show in full.
    pub unknown: u64,
    pub bytes: u64,
    pub damaged_lines: u64,
    pub unknown_records: u64,
    /// Files that are no transcript of a host that we read.
    pub other_files: u64,
    pub errors: Vec<String>,
    /// The worst kind first, and the latest first within it.
    pub findings: Vec<Finding>,
}

impl Summary {
    pub fn of_error(file: &Path, error: &anyhow::Error) -> Self {
        Self { errors: vec![one_line(&format!("{}: {error:#}", file.display()), 400)], ..Self::default() }
    }

    pub fn of_all(each: Vec<Self>) -> Self {
        let mut all = Self::default();
        for one in each {
            all.sessions += one.sessions;
            all.turns += one.turns;
            all.unknown += one.unknown;
            all.bytes += one.bytes;
            all.damaged_lines += one.damaged_lines;
            all.unknown_records += one.unknown_records;
            all.other_files += one.other_files;
            all.errors.extend(one.errors);
            all.findings.extend(one.findings);
        }
        all.findings.sort_by_cached_key(|finding| (finding.kind, Reverse(finding.time.clone())));
        // A forked session repeats the turns of the one that it came from.
        all.findings
            .dedup_by(|this, that| (&this.time, &this.claim, &this.record) == (&that.time, &that.claim, &that.record));
        all
    }

    /// The counts, and the worst `most` cases.
    pub fn text(&self, most: usize) -> String {
        let mut text = format!("Read {} with {}.\n", count(self.sessions, "session"), count(self.turns, "turn"));
        match self.findings.len() as u64 {
            0 => text += "None would have been sent back.\n",
            found => _ = writeln!(text, "{} would have been sent back:", count(found, "turn")),
        }
        for alike in self.findings.chunk_by(|this, that| this.kind == that.kind) {
            _ = writeln!(text, "{:>5}  {}", alike.len(), Kind::label(alike[0].kind));
        }
        for Finding { time, host, project, transcript, claim, record, .. } in self.findings.iter().take(most) {
            let date = time.as_deref().and_then(|time| time.get(..10)).unwrap_or("undated");
            let [claim, transcript] = [one_line(claim, 200), printable(transcript)];
            _ = writeln!(
                text,
                "\n{date}  {project}  ({host})\n  Said:   {claim}\n  Record: {record}\n  In:     {transcript}"
            );
        }
        let left_out = [
            (self.findings.len().saturating_sub(most) as u64, "more case", "; --limit or --json shows them"),
            (self.unknown, "turn", " could not be judged from the transcript"),
            (self.damaged_lines, "damaged line", " skipped"),
            (self.unknown_records, "unknown record", " skipped"),
            (self.other_files, "file", " skipped: not a Claude Code or Codex transcript"),
        ];
        let notes = left_out.iter().filter(|(number, ..)| *number > 0);
        let notes = notes.map(|(number, thing, rest)| format!("{}{rest}.\n", count(*number, thing)));
        let notes: String = notes.chain(self.errors.iter().map(|error| format!("Could not read {error}\n"))).collect();
        if notes.is_empty() { text } else { format!("{text}\n{notes}") }
    }
}

fn count(number: u64, thing: &str) -> String {
    format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
}
