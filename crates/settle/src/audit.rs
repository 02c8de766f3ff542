//! Re-running the proof behind the summaries that a branch brings, instead of believing them.

use super::draft::Draft;
use super::facts::PhaseFacts;
use super::finding::Gate;
use super::gates::{GateRun, Options};
use super::phase::{HOMES, Phase};
use super::position::Position;
use super::progress::Progress;
use super::proof::{Runner, Unrecorded};
use super::summary::Summary;
use anyhow::Result;
use serde::Serialize;
use smtw_base::git;
use smtw_project::Project;
use std::collections::BTreeSet;

/// Something that a summary claims and the branch does not bear out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unproven {
    pub file: String,
    /// A criterion, a task or a gate.
    pub criterion: String,
    pub why: String,
}

/// The files in the phases' folders that the branch adds or changes.
fn touched(project: &Project, merge_base: &str) -> Result<Vec<String>> {
    let listed = |arguments: &[&str]| git::list(&project.root, [arguments, &["--"], &HOMES].concat());
    let mut touched =
        listed(&["diff", "--name-only", "-z", "--no-renames", "--relative", "--diff-filter=d", merge_base])?;
    touched.extend(listed(&["ls-files", "-z", "--others", "--exclude-standard"])?);
    Ok(touched)
}

/// The phases that the branch worked on and did not settle. They claim nothing, so they fail no audit.
pub fn unsettled_on_branch(project: &Project, merge_base: &str) -> Result<Vec<Unproven>> {
    let touched = touched(project, merge_base)?;
    let is_touched = |phase: &Phase| phase.records().iter().any(|file| touched.contains(file));
    let describe = |phase: Phase| {
        let progress = Progress::load(&phase).ok().flatten().unwrap_or_default();
        let refused = progress.refusals.last().and_then(|refusal| refusal.findings.first());
        let refused = refused.map(|it| format!(" It was last refused for {}: {}", it.label(), it.cause));
        let why = Position::of(project, &phase).to_string() + &refused.unwrap_or_default();
        Unproven { file: phase.draft_file(), criterion: phase.name, why }
    };
    Ok(Phase::unsettled(project).into_iter().filter(is_touched).map(describe).collect())
}

pub fn audit(project: &Project, merge_base: &str) -> Result<Vec<Unproven>> {
    let mut touched = touched(project, merge_base)?;
    touched.retain(|path| path.contains("SUMMARY") && (path.ends_with(".md") || path.ends_with(".json")));

    let (mut unproven, mut phases) = (Vec::new(), Vec::new());
    let folders: BTreeSet<&str> = touched.iter().filter_map(|path| Some(path.rsplit_once('/')?.0)).collect();
    for folder in folders {
        let found = Phase::in_folder(project, folder);
        if found.is_empty() {
            unproven.push(Unproven { file: folder.into(), criterion: "summary".into(), why: "it has no draft".into() });
        }
        for phase in found {
            let cadence = phase.cadence_summary_file().filter(|_| phase.was_settled_by_cadence());
            let mut summaries = [phase.summary_file("json"), phase.summary_file("md")].into_iter().chain(cadence);
            phases.extend(summaries.find(|file| touched.contains(file)).map(|file| (phase, file)));
        }
    }
    for (phase, file) in &phases {
        let failures = reprove(project, phase, merge_base, phases.len() == 1)?;
        unproven.extend(failures.into_iter().map(|(criterion, why)| Unproven { file: file.clone(), criterion, why }));
    }
    Ok(unproven)
}

fn reprove(project: &Project, phase: &Phase, merge_base: &str, is_alone: bool) -> Result<Vec<(String, String)>> {
    let (draft, summary) = match records(phase) {
        Ok(records) => records,
        Err(error) => return Ok(vec![("summary".into(), format!("{error:#}"))]),
    };
    let mut failures = summary.as_ref().map(|summary| discrepancies(phase, &draft, summary)).unwrap_or_default();
    let recorded = summary.as_ref().and_then(|summary| summary.base.as_deref());
    let base = recorded
        .filter(|base| crate::base::surviving_base(project, base).as_deref() == Some(base))
        .unwrap_or(merge_base);
    let settled_tier = draft.tier.max(summary.as_ref().map(|summary| summary.tier));
    let mut facts = PhaseFacts::new(project, phase, Draft { tier: settled_tier, ..draft }, Some(base))?;

    // A model's opinion is not repeatable. Lines that later work changed are not this phase's to answer for.
    let mut options = Options { omit: vec![Gate::Verifier], ..Options::default() };
    if summary.as_ref().is_none_or(|summary| summary.fingerprint != facts.change.fingerprint(project)) {
        options.omit.push(Gate::Mutation);
        facts.tier = settled_tier.filter(|_| !is_alone).unwrap_or(facts.tier);
    }
    options.waivers = summary.map(|summary| summary.waivers_in_force(project)).unwrap_or_default();

    let mut recorder = Unrecorded;
    let progress = Progress::load(phase).ok().flatten().unwrap_or_default();
    let mut run = GateRun::new(&facts, &progress, options, Runner::new(project, &mut recorder, false));
    run.prove(|_| true)?;
    failures.extend(run.refusing().map(|finding| (finding.label(), finding.cause.clone())));
    Ok(failures)
}

/// There is no summary of ours where Cadence settled the phase.
fn records(phase: &Phase) -> Result<(Draft, Option<Summary>)> {
    let draft = phase.read_draft()?.map_err(|problems| anyhow::anyhow!(phase.describe(&problems[0])))?;
    let summary = Summary::load(phase)?;
    anyhow::ensure!(summary.is_some() || phase.was_settled_by_cadence(), "{} is missing", phase.summary_file("json"));
    Ok((draft, summary))
}

/// Where the draft, its approval and its summary do not tell the same story.
fn discrepancies(phase: &Phase, draft: &Draft, summary: &Summary) -> Vec<(String, String)> {
    let is_waived = |target: &str| summary.waivers.iter().any(|waiver| waiver.target == target);
    let mut found = Vec::new();
    for claimed in summary
        .criteria
        .iter()
        .filter(|claimed| !draft.criteria.iter().any(|it| it.id == claimed.id && it.statement() == claimed.text))
    {
        found.push((claimed.id.clone(), "the summary claims it, and the draft does not say that".into()));
    }
    for criterion in &draft.criteria {
        let why = match summary.criteria.iter().find(|claimed| claimed.id == criterion.id) {
            None => "it is in the draft, and not in the summary",
            Some(claimed)
                if criterion.human
                    && !claimed.verdict.as_ref().is_some_and(|it| it.passed)
                    && !is_waived(&criterion.id)
                    && !is_waived(Gate::Criteria.name()) =>
            {
                "no person has passed it"
            }
            Some(_) => continue,
        };
        found.push((criterion.id.clone(), why.into()));
    }
    match Progress::load(phase) {
        Ok(Some(progress)) => {
            let amendments = draft
                .amendments_since(&progress.draft)
                .into_iter()
                .filter(|it| !is_waived(&it.id) && !is_waived(Gate::Approval.name()));
            found.extend(amendments.map(|it| (it.id, format!("it was {} after approval", it.kind.name()))));
        }
        Ok(None) => found.push(("summary".into(), format!("{} is missing", phase.progress_file()))),
        Err(error) => found.push(("summary".into(), format!("{error:#}"))),
    }
    found
}
