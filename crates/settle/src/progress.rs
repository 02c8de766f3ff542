//! `PROGRESS.json`: all that a fresh clone needs to go on with an approved phase.

use super::draft::{Amendment, Draft, Task};
use super::finding::{Finding, Gate};
use super::phase::Phase;
use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use smtw_base::{clock, files, git};
use smtw_project::Project;
use smtw_project::tree::ContentId;
use std::collections::BTreeMap;
use std::io::ErrorKind;

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub schema_version: u32,
    pub approved: Stamp,
    /// `None` outside git.
    pub base: Option<String>,
    /// The main branch, if the phase began on another. The base then follows what is merged from it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trunk: Option<String>,
    /// It began at the tip of the main branch. The base then follows what is pulled.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub follows_pulls: bool,
    pub draft: Draft,
    /// Names the config that was in force at approval.
    pub config: String,
    /// Uncommitted work that was there before the phase.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub already_changed: BTreeMap<String, ContentId>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tasks: BTreeMap<String, TaskState>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub verdicts: BTreeMap<String, HumanVerdict>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reapprovals: Vec<Reapproval>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<Refusal>,
}

/// Who did something, and when.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub by: String,
    pub at: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    Pending,
    #[value(alias = "in_progress")]
    InProgress,
    Done,
    /// Done, with a note that goes at the head of the summary.
    #[value(alias = "done_with_concerns")]
    DoneWithConcerns,
    Blocked,
    #[value(alias = "needs_context")]
    NeedsContext,
}

impl Status {
    pub fn is_done(self) -> bool {
        matches!(self, Self::Done | Self::DoneWithConcerns)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskState {
    pub status: Status,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HumanVerdict {
    pub passed: bool,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
    #[serde(flatten)]
    pub stamp: Stamp,
    /// The content that was judged.
    pub fingerprint: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reapproval {
    #[serde(flatten)]
    pub stamp: Stamp,
    pub amendments: Vec<Amendment>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    pub at: String,
    pub findings: Vec<Finding>,
    pub milliseconds: u64,
    #[serde(default)]
    pub tokens: u64,
}

pub fn now() -> String {
    clock::timestamp(clock::now() / clock::SECOND * clock::SECOND).to_string()
}

impl Stamp {
    pub fn now(project: &Project) -> Self {
        let author = git::text(&project.root, ["var", "GIT_AUTHOR_IDENT"]).ok();
        let name = author.and_then(|author| Some(author.split_once(" <")?.0.to_owned()));
        let name = name.or_else(|| std::env::var("USER").or_else(|_| std::env::var("USERNAME")).ok());
        let name = name.unwrap_or_else(|| "an unnamed user".into());
        Self { by: if smtw_hosts::called_by_agent() { format!("an agent of {name}") } else { name }, at: now() }
    }
}

impl Progress {
    /// `None` until the draft is approved.
    pub fn load(phase: &Phase) -> Result<Option<Self>> {
        load(phase, &phase.progress_file())
    }

    /// Changes the record under a lock, since several agents may finish tasks at once.
    pub fn update<T>(
        project: &Project,
        phase: &Phase,
        change: impl FnOnce(&mut Option<Self>) -> Result<T>,
    ) -> Result<T> {
        smtw_project::state::prepare(&project.state)?;
        let _turn = files::hold(&project.state.join("phases.lock"), std::time::Duration::from_secs(30))?;
        let mut progress = Self::load(phase)?;
        let result = change(&mut progress)?;
        if let Some(progress) = &progress {
            store(phase, &phase.progress_file(), progress)?;
        }
        Ok(result)
    }

    /// A criterion that waits for a person, if nothing else stood in the way of the last attempt.
    pub fn awaits_verdict(&self) -> Option<&str> {
        let is_unanswered = |id: &String| {
            self.draft.criteria.iter().any(|it| it.id == *id && it.human)
                && self.verdicts.get(id).is_none_or(|it| it.passed)
        };
        let findings = &self.refusals.last()?.findings;
        let only_those = findings.iter().all(|it| it.gate == Gate::Criteria && it.about.iter().any(is_unanswered));
        findings.first()?.about.first().filter(|_| only_those).map(String::as_str)
    }

    pub fn status(&self, task: &str) -> Status {
        self.tasks.get(task).map(|state| state.status).unwrap_or_default()
    }

    /// The tasks that this one depends on, and that are not done.
    pub fn waits_for<'t>(&self, task: &'t Task) -> Vec<&'t String> {
        task.depends.iter().flatten().filter(|id| !self.status(id).is_done()).collect()
    }
}

/// Reads one of a phase's JSON records.
pub fn load<T: DeserializeOwned>(phase: &Phase, file: &str) -> Result<Option<T>> {
    let text = match files::read_text(&phase.path(file)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.with_context(|| format!("could not read {file}"))?,
    };
    let damaged = || format!("{file} is damaged; restore it from git");
    let record: serde_json::Value = serde_json::from_str(&text).with_context(damaged)?;
    let version = record["schema_version"].as_u64().with_context(damaged)?;
    ensure!(version == u64::from(VERSION), "{file} has schema_version {version}, which this smtw does not read");
    serde_json::from_value(record).with_context(damaged)
}

pub fn store(phase: &Phase, file: &str, record: &impl Serialize) -> Result<()> {
    let text = serde_json::to_string_pretty(record)? + "\n";
    files::write_project_file(&phase.path(file), text.as_bytes()).with_context(|| format!("could not write {file}"))
}

pub fn config_id(project: &Project) -> String {
    let config = &project.config;
    let judged_by = serde_json::json!([config.profile, config.checks, config.policy, config.settle, config.verifier]);
    ContentId::of_bytes(judged_by.to_string().as_bytes()).to_string()[..12].to_owned()
}
