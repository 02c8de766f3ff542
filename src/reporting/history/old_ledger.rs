//! The Python tool's `ledger.json`, which we read for its unfinished turns and never write.

use anyhow::{Context, Result};
use serde::Deserialize;
use smtw_base::{clock, files};
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct OldLedger {
    /// The identities whose turns are open, and were not idle for a day.
    pub turns: Vec<String>,
    /// Tool calls of those turns that have no result yet.
    pub open_invocations: usize,
}

/// Version 1 has no turns, and no `schema_version`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    schema_version: u32,
    active_turns: BTreeMap<String, Turn>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Turn {
    started_at: Option<String>,
    last_event_at: Option<String>,
    invocations: BTreeMap<String, Invocation>,
}

#[derive(Deserialize)]
struct Invocation {
    status: Option<String>,
}

pub fn read(state: &Path) -> Result<OldLedger> {
    let path = state.join("ledger.json");
    let read = || -> Result<OldLedger> {
        let written = match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(OldLedger::default()),
            metadata => clock::micros(metadata?.modified()?),
        };
        parse(&files::read_text(&path)?, written, clock::now())
    };
    read().with_context(|| format!("{}/ledger.json cannot be read", state.file_name().unwrap_or_default().display()))
}

fn parse(text: &str, written: clock::Micros, now: clock::Micros) -> Result<OldLedger> {
    anyhow::ensure!(text.trim_start().starts_with('{'), "it is not a JSON object");
    let mut file: File = serde_json::from_str(text)?;
    anyhow::ensure!(file.schema_version <= 2, "its schema_version is {}", file.schema_version);
    // The Python tool dropped such a turn at its next event, which will now never come.
    file.active_turns.retain(|_, turn| {
        let last = turn.last_event_at.as_deref().or(turn.started_at.as_deref()).and_then(super::parse_time);
        now - last.unwrap_or(written) < clock::DAY
    });
    let calls = file.active_turns.values().flat_map(|turn| turn.invocations.values());
    let open_invocations = calls.filter(|call| call.status.as_deref() == Some("open")).count();
    Ok(OldLedger { open_invocations, turns: file.active_turns.into_keys().collect() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_turns_of_the_last_day_are_live() {
        let now = super::super::parse_time("2026-03-02T12:00:00+00:00").unwrap();
        let text = r#"{"schema_version": 2, "active_turns": {
            "h:idle:a": {"last_event_at": "2026-03-01T11:00:00+00:00", "invocations": {"1": {"status": "open"}}},
            "h:live:a": {"started_at": "2026-02-01T00:00:00+00:00", "last_event_at": "2026-03-02T11:00:00.5+00:00",
                         "invocations": {"2": {"status": "open"}, "3": {"status": "closed"}}},
            "h:undated:a": {}}}"#;
        let turns = vec!["h:live:a".into(), "h:undated:a".into()];
        assert_eq!(parse(text, now, now).unwrap(), OldLedger { turns, open_invocations: 1 });
        assert_eq!(parse(r#"{"task_mode": "quick", "event_seq": 3}"#, now, now).unwrap(), OldLedger::default());
        for unreadable in ["", "[]", "{", r#"{"schema_version": 3}"#, r#"{"active_turns": 1}"#] {
            assert!(parse(unreadable, now, now).is_err(), "{unreadable}");
        }
    }
}
