//! A past session, shown to the hooks in a scratch project. Its calls have already run, so the guard is not asked.

use crate::activity::Activity;
use crate::session::Session;
use crate::{after_tool, lifecycle, stop};
use anyhow::Result;
use smtw_gates::Objection;
use smtw_hosts::{Call, CallResult, Event, FinishedCall, Kind, Stop};
use smtw_project::Project;
use smtw_project::checks::RunKind;
use smtw_project::ledger::{Identity, Record};
use smtw_project::policy;

pub struct Reenactment {
    project: Project,
    /// Who acts, and where. Its kind is not read.
    event: Event,
}

impl Reenactment {
    pub fn start(project: Project, who: Identity) -> Result<Self> {
        let started = Record::Started { host: who.host.clone(), session: who.session.clone(), pid: None };
        let event = Event {
            who,
            is_subagent: false,
            turn: None,
            cwd: project.root.clone(),
            started_in: None,
            pid: None,
            can_ask: false,
            kind: Kind::Ignored,
        };
        let this = Self { project, event };
        this.record(|_| started)?;
        this.prompt("").map(|()| this)
    }

    pub fn prompt(&self, text: &str) -> Result<()> {
        self.in_session(|session| lifecycle::prompt(session, &self.event, text))
    }

    pub fn before(&self, call: &Call) -> Result<()> {
        self.record(|project| Record::CallOpened(Activity::of(project, &call.tool).opening(project, &call.id)))
    }

    pub fn after(&self, call: &Call, result: &CallResult) -> Result<()> {
        self.in_session(|session| after_tool::observe(session, call, result))
    }

    pub fn finished(&self, call: FinishedCall) -> Result<()> {
        self.in_session(|session| after_tool::finish_detached(session, &[call]))
    }

    /// What the gates have against this stop.
    pub fn stop(&self, stop: &Stop) -> Result<Vec<Objection>> {
        self.in_session(|session| stop::judge(session, &self.event, stop))
    }

    /// Whether tests that did not plainly fail have run since the last change to code.
    pub fn may_have_passed(&self) -> Result<bool> {
        let work = self.in_session(Session::work)?;
        let code = work.files.iter().filter(|(path, _)| !policy::is_never_owed(path));
        let last_change = code.flat_map(|(_, file)| file.owed()).map(|version| version.position).max();
        let mut later = work.runs.iter().filter(|run| last_change.is_none_or(|change| run.position > change));
        Ok(later.any(|run| run.ran.run.kind() == RunKind::Tests && !run.is_red()))
    }

    pub fn write_off(&self, paths: Vec<String>) -> Result<()> {
        if paths.is_empty() { Ok(()) } else { self.record(|_| Record::Waived { paths, reason: String::new() }) }
    }

    fn record(&self, record: impl FnOnce(&Project) -> Record) -> Result<()> {
        self.in_session(|session| {
            session.record(record(&self.project));
            Ok(())
        })
    }

    /// As a hook does, it reads the session anew for each event.
    fn in_session<T>(&self, act: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let mut session = Session::new(self.project.clone(), self.event.who.clone())?;
        let outcome = act(&mut session)?;
        session.flush().map(|()| outcome)
    }
}
