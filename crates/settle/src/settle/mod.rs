//! Settling: asking every gate, and then either refusing with all the reasons or writing the summary.

mod commit;
mod plan;

pub use plan::plan;

use super::change::Change;
use super::draft::Draft;
use super::facts::PhaseFacts;
use super::finding::{Finding, Gate};
use super::gates::{self, GateRun, Options};
use super::phase::Phase;
use super::progress::{self, HumanVerdict, Progress, Refusal, Stamp};
use super::proof::{RunRecorder, Runner};
use super::summary::Summary;
use anyhow::{Context, Result, ensure};
use smtw_base::language::Language;
use smtw_base::process;
use smtw_base::redact::redact;
use smtw_base::text::few;
use smtw_project::Project;
use std::time::Instant;

const REFUSALS_KEPT: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Gates, criteria and tasks that a person sets aside.
    pub waive: Vec<String>,
    pub reason: String,
    pub verdicts: Vec<Verdict>,
    pub force_verifier: bool,
    pub commit: bool,
    pub shows_progress: bool,
}

/// A person's answer on a criterion: `AC-3=pass`, or `AC-3=fail:the logo is blurred`.
#[derive(Clone, Debug)]
pub struct Verdict {
    id: String,
    passed: bool,
    note: String,
}

impl std::str::FromStr for Verdict {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let form = "write it as AC-1=pass or AC-1=fail:why";
        let (id, answer) = text.split_once('=').ok_or(form)?;
        let (answer, note) = answer.split_once(':').unwrap_or((answer, ""));
        let passed =
            ["fail", "pass"].iter().position(|word| answer.trim().eq_ignore_ascii_case(word)).ok_or(form)? == 1;
        Ok(Self { id: super::draft::plain_id(id).ok_or(form)?, passed, note: redact(note.trim()).into() })
    }
}

pub enum Outcome {
    Settled { summary: Box<Summary>, commits: commit::Commits },
    Refused(Vec<Finding>),
}

/// An approved phase with the draft as it is now, or why settling cannot begin.
fn open<'a>(project: &'a Project, phase: &'a Phase) -> Result<Result<(PhaseFacts<'a>, Progress), Vec<Finding>>> {
    let lang = project.config.language.unwrap_or_default();
    let Some(progress) = Progress::load(phase)? else {
        let finding = Finding::unmet(
            Gate::Approval,
            say!(lang, "the draft has not been approved", "초안이 아직 승인되지 않았습니다"),
        );
        return Ok(Err(vec![finding.next(format!("`{}`", phase.command(project, "draft approve")))]));
    };
    let draft = match phase.read_draft()? {
        Ok(draft) => draft,
        Err(problems) => {
            let approved = few(progress.draft.criteria.iter().map(|criterion| &criterion.id), 12);
            let next = say!(
                lang,
                "correct the draft, which was approved with {approved}",
                "초안을 고치세요. 승인된 기준: {approved}"
            );
            return Ok(Err(problems
                .iter()
                .map(|it| Finding::unmet(Gate::Approval, phase.describe(it)).next(&next))
                .collect()));
        }
    };
    let base = progress
        .base
        .as_deref()
        .and_then(|base| crate::base::surviving_base(project, base).or_else(|| base_by_history(project, phase)));
    let base = base.map(|base| match &progress.trunk {
        Some(trunk) => crate::base::base_after_trunk(project, base, trunk, &phase.progress_file()),
        None if progress.follows_pulls => crate::base::base_after_pulls(project, base, &phase.progress_file()),
        None => base,
    });
    // A draft that was lowered after approval is still judged as it was approved.
    let judged = Draft { tier: draft.tier.max(progress.draft.tier), profile: progress.draft.profile, ..draft.clone() };
    let mut facts = PhaseFacts::new(project, phase, judged, base.as_deref())?;
    facts.draft = draft;
    Ok(Ok((facts, progress)))
}

/// For a clone that lacks the recorded base: the commit before the one that brought the phase's record.
fn base_by_history(project: &Project, phase: &Phase) -> Option<String> {
    let arguments = ["log", "-1", "--diff-filter=A", "--format=%P", "--", &phase.progress_file()];
    Some(smtw_base::git::text(&project.root, arguments).ok()?.split_whitespace().next()?.to_owned())
}

pub fn settle(project: &Project, phase: &Phase, request: &Request, recorder: &mut dyn RunRecorder) -> Result<Outcome> {
    let started = Instant::now();
    let (facts, mut progress) = match open(project, phase)? {
        Ok(opened) => opened,
        Err(findings) => return Ok(Outcome::Refused(findings)),
    };
    let waivers = match gates::grant(&facts, &progress, &request.waive, &request.reason)? {
        Ok(waivers) => waivers,
        Err(sealed) => return Ok(Outcome::Refused(sealed)),
    };
    let judged = facts.change.fingerprint(project);
    for Verdict { id, passed, note } in &request.verdicts {
        let is_human = facts.draft.criteria.iter().any(|criterion| criterion.id == *id && criterion.human);
        ensure!(
            is_human,
            "{id} is not a criterion marked `human: true`. To set one aside, use `--waive {id} --reason TEXT`."
        );
        let verdict = HumanVerdict {
            passed: *passed,
            note: note.clone(),
            stamp: Stamp::now(project),
            fingerprint: judged.clone(),
        };
        progress.verdicts.insert(id.clone(), verdict);
    }

    let options = Options { waivers, force_verifier: request.force_verifier, ..Options::default() };
    let mut run = GateRun::new(&facts, &progress, options, Runner::new(project, recorder, request.shows_progress));
    for finding in gates::at_a_glance(&facts, &progress) {
        run.enter(finding.gate, [finding]);
    }
    run.enter(Gate::Criteria, gates::human_verdicts(&facts, &progress, &judged));
    run.weakened_checks()?;
    run.prove(|task| progress.status(task).is_done())?;
    ensure!(!process::interrupted(), "interrupted");

    let after = Change::since(project, facts.change.base.as_deref())?;
    run.enter(Gate::Checks, disturbed(&facts, &after));
    // What the tests left behind, such as a lockfile, does not undo what a person has judged.
    let fingerprint = after.fingerprint(project);
    for verdict in progress
        .verdicts
        .values_mut()
        .filter(|verdict| verdict.fingerprint == judged && disturbed(&facts, &after).is_empty())
    {
        verdict.fingerprint = fingerprint.clone();
    }
    let milliseconds = started.elapsed().as_millis() as u64;
    let refusing: Vec<Finding> = run.refusing().cloned().collect();
    Progress::update(project, phase, |stored| {
        let stored = stored.as_mut().context("the phase was discarded while it was being settled")?;
        stored.verdicts = progress.verdicts.clone();
        if !refusing.is_empty() {
            let findings = refusing.iter().map(Finding::for_the_record).collect();
            stored.refusals.push(Refusal { at: progress::now(), findings, milliseconds, tokens: run.tokens() });
            stored.refusals.drain(..stored.refusals.len().saturating_sub(REFUSALS_KEPT));
        }
        Ok(())
    })?;
    if !refusing.is_empty() {
        return Ok(Outcome::Refused(refusing));
    }

    let mut commits = commit::Commits::default();
    if request.commit {
        commits.feature(&facts, &run.unrelated)?;
    }
    let summary = Summary::of(&run, &progress, fingerprint, milliseconds);
    summary.write(phase)?;
    if request.commit {
        commits.record(&facts).context("the phase has settled, but its record is not committed")?;
    }
    Ok(Outcome::Settled { summary: Box::new(summary), commits })
}

/// Source that changed while the gates ran is not what they judged. Logs and reports change on every run.
fn disturbed(facts: &PhaseFacts, after: &Change) -> Vec<Finding> {
    let differs = |path: &&str| facts.change.file(path).map(|file| file.id) != after.file(path).map(|file| file.id);
    let is_source = |path: &&str| {
        facts.change.paths.binary_search_by(|it| it.as_str().cmp(path)).is_ok() && Language::of_source(path).is_some()
    };
    let paths: std::collections::BTreeSet<&str> = facts
        .change
        .files
        .iter()
        .chain(&after.files)
        .map(|file| file.path.as_str())
        .filter(differs)
        .filter(is_source)
        .collect();
    if paths.is_empty() {
        return Vec::new();
    }
    let paths = few(paths, 3);
    let cause = say!(facts.lang, "{paths} changed while the checks ran", "검사가 실행되는 동안 {paths}가 바뀌었습니다");
    vec![Finding::unmet(Gate::Checks, cause).next(format!("`{}`", facts.command("settle")))]
}
