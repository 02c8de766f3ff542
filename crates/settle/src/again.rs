//! `settle --again`: whether settled phases still hold on today's code. It writes nothing in their folders.

use crate::facts::PhaseFacts;
use crate::finding::{Finding, Gate};
use crate::gates::{GateRun, Options};
use crate::phase::Phase;
use crate::progress::Progress;
use crate::proof::{RunRecorder, Runner};
use crate::summary::Summary;
use anyhow::{Result, anyhow};
use serde::Serialize;
use smtw_project::Project;

#[derive(Debug, Serialize)]
pub struct Reproved {
    pub phase: String,
    /// Empty if it still holds.
    pub findings: Vec<Finding>,
    /// What was waived or judged by a person, and so has not been proven again.
    pub not_repeated: Vec<String>,
}

/// Runs the checks, the criteria and the tasks' commands, each command once for all the phases. The gates that take
/// the change away are left out, since later work is built on it.
pub fn prove_again(
    project: &Project,
    phases: &[Phase],
    recorder: &mut dyn RunRecorder,
    shows_progress: bool,
) -> Result<Vec<Reproved>> {
    let mut done = Default::default();
    let mut reproved = Vec::new();
    for phase in phases {
        let summary = Summary::load(phase)?;
        let progress = Progress::load(phase)?;
        let draft = match &progress {
            Some(progress) => progress.draft.clone(),
            None => phase.read_draft()?.map_err(|problems| anyhow!(phase.describe(&problems[0])))?,
        };
        let base = summary.as_ref().and_then(|summary| crate::base::surviving_base(project, summary.base.as_deref()?));
        let facts = PhaseFacts::new(project, phase, draft, base.as_deref())?;
        let waivers = summary.map(|summary| summary.waivers_in_force(project)).unwrap_or_default();
        let human = facts.draft.criteria.iter().filter(|it| it.human).map(|it| it.id.clone());
        let not_repeated = waivers.iter().map(|waiver| waiver.target.clone()).chain(human).collect();

        let omit = vec![Gate::FailsWithoutChange, Gate::Mutation, Gate::Verifier];
        let mut runner = Runner::new(project, recorder, shows_progress);
        runner.done = done;
        let options = Options { waivers, omit, ..Options::default() };
        let mut run = GateRun::new(&facts, &progress.unwrap_or_default(), options, runner);
        run.prove(|_| true)?;
        reproved.push(Reproved {
            phase: phase.name.clone(),
            findings: run.refusing().cloned().collect(),
            not_repeated,
        });
        done = run.runner.done;
    }
    Ok(reproved)
}
