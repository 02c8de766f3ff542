//! Settling: asking every gate, and then either refusing with all the reasons or writing the summary.

mod boundary;
mod commit;
mod doubts;
mod hearing;
mod plan;
mod reported;
mod scope;
mod waiver;

pub use hearing::{GateRecord, Hearing, Terms};
pub use plan::plan;
pub use reported::verify_task;
pub use scope::is_declared;
pub use waiver::Waiver;

use super::case::Case;
use super::change::{self, Change};
use super::draft::{Amended, Draft};
use super::finding::{Finding, Gate, Weight};
use super::phase::Phase;
use super::progress::{self, HumanVerdict, Progress, Refusal, Stamp};
use super::proof::{Runner, Witness};
use super::summary::Summary;
use anyhow::{Context, Result, ensure};
use smtw_base::process;
use smtw_base::redact::redact;
use smtw_base::text::{few, one_line};
use smtw_project::Project;
use smtw_syntax::testmodel::Language;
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
fn open<'a>(project: &'a Project, phase: &'a Phase) -> Result<Result<(Case<'a>, Progress), Vec<Finding>>> {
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
        .and_then(|base| change::surviving_base(project, base).or_else(|| base_by_history(project, phase)));
    // A draft that was lowered after approval is still judged as it was approved.
    let judged = Draft { tier: draft.tier.max(progress.draft.tier), profile: progress.draft.profile, ..draft.clone() };
    let mut case = Case::new(project, phase, judged, base.as_deref())?;
    case.draft = draft;
    Ok(Ok((case, progress)))
}

/// For a clone that lacks the recorded base: the commit before the one that brought the phase's record.
fn base_by_history(project: &Project, phase: &Phase) -> Option<String> {
    let arguments = ["log", "-1", "--diff-filter=A", "--format=%P", "--", &phase.progress_file()];
    Some(smtw_base::git::text(&project.root, arguments).ok()?.split_whitespace().next()?.to_owned())
}

pub fn settle(project: &Project, phase: &Phase, request: &Request, witness: &mut dyn Witness) -> Result<Outcome> {
    let started = Instant::now();
    let (case, mut progress) = match open(project, phase)? {
        Ok(opened) => opened,
        Err(findings) => return Ok(Outcome::Refused(findings)),
    };
    let waivers = match waiver::grant(&case, &progress, request)? {
        Ok(waivers) => waivers,
        Err(sealed) => return Ok(Outcome::Refused(sealed)),
    };
    let judged = case.change.fingerprint(project);
    for Verdict { id, passed, note } in &request.verdicts {
        let is_human = case.draft.criteria.iter().any(|criterion| criterion.id == *id && criterion.human);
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

    let terms = Terms { waivers, force_verifier: request.force_verifier, ..Terms::default() };
    let mut hearing = Hearing::new(&case, &progress, terms, Runner::new(project, witness, request.shows_progress));
    hearing.enter(Gate::Approval, approval(&case, &progress));
    hearing.enter(Gate::Tasks, reported::open_tasks(&case, &progress));
    hearing.enter(Gate::Scope, scope::judge(&case, &progress));
    hearing.enter(Gate::Criteria, reported::human_verdicts(&case, &progress, &judged));
    hearing.prove(|task| progress.status(task) == progress::Status::Done)?;
    ensure!(!process::interrupted(), "interrupted");

    let after = Change::since(project, case.change.base.as_deref())?;
    hearing.enter(Gate::Checks, disturbed(&case, &after));
    // What the tests left behind, such as a lockfile, does not undo what a person has judged.
    let fingerprint = after.fingerprint(project);
    for verdict in progress
        .verdicts
        .values_mut()
        .filter(|verdict| verdict.fingerprint == judged && disturbed(&case, &after).is_empty())
    {
        verdict.fingerprint = fingerprint.clone();
    }
    let milliseconds = started.elapsed().as_millis() as u64;
    let refusing: Vec<Finding> = hearing.refusing().cloned().collect();
    Progress::update(project, phase, |stored| {
        let stored = stored.as_mut().context("the phase was discarded while it was being settled")?;
        stored.verdicts = progress.verdicts.clone();
        if !refusing.is_empty() {
            let findings = refusing.iter().map(Finding::for_the_record).collect();
            stored.refusals.push(Refusal { at: progress::now(), findings, milliseconds, tokens: hearing.tokens() });
            stored.refusals.drain(..stored.refusals.len().saturating_sub(REFUSALS_KEPT));
        }
        Ok(())
    })?;
    if !refusing.is_empty() {
        return Ok(Outcome::Refused(refusing));
    }

    let mut commits = commit::Commits::default();
    if request.commit {
        commits.feature(&case, &hearing.unrelated)?;
    }
    let summary = Summary::of(&hearing, &progress, fingerprint, milliseconds);
    summary.write(phase)?;
    if request.commit {
        commits.record(&case).context("the phase has settled, but its record is not committed")?;
    }
    Ok(Outcome::Settled { summary: Box::new(summary), commits })
}

fn approval(case: &Case, progress: &Progress) -> Vec<Finding> {
    let lang = case.lang;
    let mut findings: Vec<Finding> = Vec::new();
    for amendment in case.draft.amendments_since(&progress.draft) {
        let (was, approve) = (one_line(&amendment.was, 120), case.command("draft approve"));
        let cause = match amendment.kind {
            Amended::Added => say!(lang, "it was added after approval", "승인 뒤에 추가되었습니다"),
            Amended::Changed => {
                say!(lang, "it was changed after approval, from: {was}", "승인 뒤에 바뀌었습니다. 원래 내용: {was}")
            }
            Amended::Removed => say!(
                lang,
                "it was approved and is no longer in the draft: {was}",
                "승인되었지만 초안에서 사라졌습니다: {was}"
            ),
        };
        let next = say!(
            lang,
            "put the draft back or, if the person agrees, run `{approve}`, which goes on record",
            "초안을 되돌리거나, 사용자가 동의하면 `{approve}`를 실행하세요 (기록에 남습니다)"
        );
        findings.push(Finding::unmet(Gate::Approval, cause).about(&amendment.id).next(next));
    }
    if progress.config != progress::config_id(case.project) {
        let cause = say!(
            lang,
            "the config's checks or policy changed after approval",
            "승인 뒤에 설정의 검사나 정책이 바뀌었습니다"
        );
        findings.push(Finding::new(Gate::Approval, Weight::Note, cause));
    }
    findings
}

/// Source that changed while the gates ran is not what they judged. Logs and reports change on every run.
fn disturbed(case: &Case, after: &Change) -> Vec<Finding> {
    let differs = |path: &&str| case.change.file(path).map(|file| file.id) != after.file(path).map(|file| file.id);
    let is_source = |path: &&str| {
        case.change.paths.binary_search_by(|it| it.as_str().cmp(path)).is_ok() && Language::of(path).is_some()
    };
    let paths: std::collections::BTreeSet<&str> = case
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
    let cause = say!(case.lang, "{paths} changed while the checks ran", "검사가 실행되는 동안 {paths}가 바뀌었습니다");
    vec![Finding::unmet(Gate::Checks, cause).next(format!("`{}`", case.command("settle")))]
}
