//! A hook of our own that runs beside the harness's, keeps each payload and answers nothing.

use super::Fired;
use crate::sandbox::Sandbox;
use crate::scenario::HookEvent;
use anyhow::Result;
use serde_json::Value;
use smtw_base::files;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const FILE: &str = "hooks.jsonl";
/// Besides those that smtw itself needs, for a host that can hold a dialogue.
pub const MORE_EVENTS: [(&str, Option<HookEvent>); 4] = [
    ("SubagentStart", Some(HookEvent::SubagentStart)),
    ("PreCompact", Some(HookEvent::BeforeCompact)),
    ("PostCompact", Some(HookEvent::AfterCompact)),
    ("PermissionRequest", None),
];

pub struct Recorder<'a> {
    sandbox: &'a Sandbox,
    /// The same for every session, so that the registered command stays the same.
    file: PathBuf,
}

impl<'a> Recorder<'a> {
    pub fn new(sandbox: &'a Sandbox) -> Result<Self> {
        let file = sandbox.root.join("records").join(FILE);
        files::write_private(&file, b"")?;
        Ok(Self { sandbox, file })
    }

    pub fn settings(&self) -> Value {
        let file = self.file.to_string_lossy();
        let arguments = ["sim", "record", &file];
        smtw_hosts::foreign::on_every_event(self.sandbox.host, &self.sandbox.program("smtw"), &arguments)
    }

    /// All the events to record in a host that can hold a dialogue.
    pub fn every_event(&self) -> impl Iterator<Item = &'static str> {
        self.sandbox.host.profile().events.iter().copied().chain(MORE_EVENTS.map(|(name, _)| name))
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Says how many events have been recorded so far.
    pub fn counter(&self) -> impl Fn() -> usize + Send + 'static {
        let file = self.file.clone();
        move || memchr::memchr_iter(b'\n', &fs::read(&file).unwrap_or_default()).count()
    }

    /// Moves the record into a session's folder, and reads it.
    pub fn finish(self, folder: &Path) -> Result<Vec<Fired>> {
        fs::rename(&self.file, folder.join(FILE))?;
        let lines = String::from_utf8_lossy(&fs::read(folder.join(FILE))?).into_owned();
        Ok(lines.lines().map(|line| Fired::read(self.sandbox.host, line.to_owned())).collect())
    }
}

/// Whether a hook's line is one that the simulation added.
pub fn is_recorder(line: &str) -> bool {
    line.contains("smtw") && (line.contains(" sim record ") || line.contains(" sim approve "))
}

/// Appends standard input to the file as one line. In JSON a raw line break is only ever layout.
pub fn record(file: &Path) -> Result<()> {
    let payload = io::read_to_string(io::stdin())?.replace(['\r', '\n'], " ");
    let mut file = files::private().append(true).read(true).open(file)?;
    file.lock()?;
    Ok(file.write_all(format!("{}\n", payload.trim()).as_bytes())?)
}
