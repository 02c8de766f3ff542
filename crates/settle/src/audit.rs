//! Re-running the proof behind the summaries that a branch brings, instead of believing them.

use super::case::Case;
use super::change;
use super::draft::Draft;
use super::finding::Gate;
use super::phase::{HOMES, Phase};
use super::progress::Progress;
use super::proof::{Runner, Unrecorded};
use super::settle::{Hearing, Terms};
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

pub fn audit(project: &Project, merge_base: &str) -> Result<Vec<Unproven>> {
    let listed = |arguments: &[&str]| git::list(&project.root, [arguments, &["--"], &HOMES].concat());
    let mut touched =
        listed(&["diff", "--name-only", "-z", "--no-renames", "--relative", "--diff-filter=d", merge_base])?;
    touched.extend(listed(&["ls-files", "-z", "--others", "--exclude-standard"])?);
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
    let base =
        recorded.filter(|base| change::surviving_base(project, base).as_deref() == Some(base)).unwrap_or(merge_base);
    let settled_tier = draft.tier.max(summary.as_ref().map(|summary| summary.tier));
    let mut case = Case::new(project, phase, Draft { tier: settled_tier, ..draft }, Some(base))?;

    // A model's opinion is not repeatable. Lines that later work changed are not this phase's to answer for.
    let mut terms = Terms { omit: vec![Gate::Verifier], ..Terms::default() };
    if summary.as_ref().is_none_or(|summary| summary.fingerprint != case.change.fingerprint(project)) {
        terms.omit.push(Gate::Mutation);
        case.tier = settled_tier.filter(|_| !is_alone).unwrap_or(case.tier);
    }
    let is_sealed = |target: &str| project.config.settle.sealed.iter().any(|gate| gate.name() == target);
    terms.waivers =
        summary.iter().flat_map(|summary| summary.waivers.clone()).filter(|it| !is_sealed(&it.target)).collect();

    let mut witness = Unrecorded;
    let progress = Progress::load(phase).ok().flatten().unwrap_or_default();
    let mut hearing = Hearing::new(&case, &progress, terms, Runner::new(project, &mut witness, false));
    hearing.prove(|_| true)?;
    failures.extend(hearing.refusing().map(|finding| (finding.label(), finding.cause.clone())));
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
