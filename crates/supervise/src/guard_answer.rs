//! What the guard answers for a call, with the rules, contracts and approvals in force. Asking changes nothing.

use crate::Session;
use crate::activity::{Activity, both_names};
use crate::discipline::contract::{self, Check, Subject};
use crate::discipline::wording;
use crate::guard::{self, Assessment, Finding, FromLedgers, Row, Verdict};
use crate::owners::Ledgers;
use anyhow::{Result, bail};
use smtw_base::lang::Lang;
use smtw_base::text::printable;
use smtw_base::{files, parallel, paths};
use smtw_hosts::Tool;
use smtw_project::config::Mode;
use smtw_project::ledger::Ledger;
use smtw_project::stores::quarantine;
use smtw_project::tree::{ContentId, Objects};
use smtw_project::{Project, policy, state};
use smtw_syntax::programs::{Git, Reach};
use smtw_syntax::shell::{Dialect, Step, listed};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A host gives up on a hook after 30 seconds and runs the command. This is for a step that never ends, such as a read
/// of a dead mount: the guard's own work is bounded by a count.
const LONGEST_WAIT: Duration = Duration::from_secs(27);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Allow,
    /// It is put to the person.
    Ask,
    Deny,
}

pub struct GuardAnswer {
    pub decision: Decision,
    /// What the agent, or the person who is asked, is told. Empty for an allow.
    pub message: String,
    /// Each target with its row, the strictest first. Never empty.
    pub findings: Vec<Finding>,
    /// The files to copy for `smtw undo` before the call runs.
    pub(crate) save: Vec<PathBuf>,
    /// A person has let through a line whose files were too many to list.
    pub(crate) saves_a_part: bool,
    /// `None` if the call was denied before contracts came into it.
    pub(crate) contracts: Option<Check>,
}

/// No hook sees the lines that we run, so an agent must not get through us what the guard would refuse it.
pub fn ask_the_guard(project: &Project, session: Option<&Session>, line: &str) -> Result<()> {
    if session.is_none() && !smtw_hosts::called_by_agent() {
        return Ok(());
    }
    let answer = guard_answer(project, session, line, &project.root);
    // Only a hook uses an approval up.
    let is_approved = answer.findings.iter().any(|finding| finding.row == Row::Approved);
    match answer.decision {
        _ if project.config.mode == Mode::Observe => Ok(()),
        Decision::Allow if is_approved => bail!("`{}` was approved for one run, so run it yourself", printable(line)),
        Decision::Allow => Ok(()),
        Decision::Ask | Decision::Deny => bail!("`{}` was not run. {}", printable(line), answer.message),
    }
}

/// The answer for a line that this session, or else a new one, would run in `cwd` with nobody there to ask.
pub fn guard_answer(project: &Project, session: Option<&Session>, line: &str, cwd: &Path) -> GuardAnswer {
    let tool = Tool::Shell { line: line.into(), dialect: Dialect::Posix, cwd: cwd.into(), background: false };
    answer(project, session, &Activity::of(project, &tool), false)
}

pub(crate) fn answer(project: &Project, session: Option<&Session>, activity: &Activity, can_ask: bool) -> GuardAnswer {
    let lang = session.map_or(project.config.language.unwrap_or_default(), Session::lang);
    let ledger = session.map(|session| &session.ledger);
    let sessions = FromLedgers::new(project, ledger);
    let assessment = match (activity.tool, &activity.line) {
        (Tool::Edit(edits), _) => Assessment::of_edits(project, edits, &sessions),
        (_, Some(line)) => Assessment::of_line(project, &line.steps, &sessions),
        (Tool::Unknown { name, sql: Some(sql) }, _) => Assessment::of_query(name, sql),
        _ => Assessment::default(),
    };
    let (Verdict { mut findings, save, mut denial }, risks) = conclude(assessment, project, ledger, lang);
    let saves_a_part = findings.iter().any(|it| matches!(it.row, Row::TooMuch | Row::Repository | Row::Vital));
    if denial.is_some() && is_approved(project, activity.tool) {
        findings.iter_mut().filter(|finding| !finding.row.allows()).for_each(|finding| finding.row = Row::Approved);
        denial = None;
    }
    let is_askable = can_ask && findings.first().is_some_and(|worst| worst.row.is_askable());
    if let Some(message) = denial.take_if(|_| !is_askable) {
        return GuardAnswer { decision: Decision::Deny, message, findings, save, saves_a_part, contracts: None };
    }

    // The person's own yes is worth more than a contract.
    let (wipes, risks): (Vec<_>, Vec<_>) = risks.into_iter().partition(|risk| can_ask && risk.is_wipe());
    let wipes: Vec<Finding> = wipes.into_iter().map(|risk| finding(&Subject::Command(risk), Row::Wipe)).collect();
    let subjects = risks.into_iter().map(Subject::Command).chain(risky_edits(project, activity)).collect();
    let contracts = contract::check(project, session.map(Session::signer).unwrap_or_default(), subjects);
    let questions = denial.into_iter().chain((!wipes.is_empty()).then(|| guard::denial(&wipes, lang)));
    let (decision, message) = match questions.reduce(|first, second| format!("{first}\n{second}")) {
        _ if !contracts.missing.is_empty() => (Decision::Deny, wording::contract_missing(project, &contracts, lang)),
        Some(question) => (Decision::Ask, question),
        None => (Decision::Allow, String::new()),
    };
    findings.extend(wipes);
    findings.extend(contracts.covered.iter().map(|subject| finding(subject, Row::Contract(subject.kind()))));
    findings.extend(contracts.missing.iter().map(|subject| finding(subject, Row::NoContract(subject.kind()))));
    findings.sort_by(|a, b| b.row.cmp(&a.row));
    if findings.is_empty() {
        findings.push(Finding { row: Row::Harmless, target: String::new(), command: "".into() });
    }
    GuardAnswer { decision, message, findings, save, saves_a_part, contracts: Some(contracts) }
}

/// Gives the line its dry run if it needs one, and looks up the owners of what it would destroy.
fn conclude(
    mut assessment: Assessment,
    project: &Project,
    ledger: Option<&Ledger>,
    lang: Lang,
) -> (Verdict, Vec<smtw_syntax::programs::Risk>) {
    if !assessment.needs_a_dry_run() && assessment.questions().is_empty() {
        return (assessment.verdict(&Default::default(), lang), assessment.risks);
    }
    let (project, ledger) = (project.clone(), ledger.cloned());
    let work = move || {
        assessment.dry_run(&project, &FromLedgers::new(&project, ledger.as_ref()));
        let owners = Ledgers::new(&project, ledger.as_ref()).answer(assessment.questions());
        (assessment.verdict(&owners, lang), assessment.risks)
    };
    parallel::within(LONGEST_WAIT, work).unwrap_or_else(|| {
        let stuck = Assessment::of_unreadable("git or the disk did not answer in time");
        (stuck.verdict(&Default::default(), lang), Vec::new())
    })
}

fn is_approved(project: &Project, tool: &Tool) -> bool {
    matches!(tool, Tool::Shell { line, cwd, .. } if quarantine::has_approval(project, line, cwd))
}

fn finding(subject: &Subject, row: Row) -> Finding {
    match subject {
        Subject::Command(risk) => Finding { row, target: risk.words.join(" "), command: risk.command[..].into() },
        Subject::Edit { path, .. } => Finding { row, target: path.clone(), command: "".into() },
    }
}

fn risky_edits(project: &Project, activity: &Activity) -> Vec<Subject> {
    let subject = |path: &String| {
        // Removing or moving a folder is an edit of the files in it.
        let inside = paths::join(path, "*");
        let is_folder = paths::on_disk(&project.root, path).is_dir();
        let subject = Subject::of_edit(&project.config, if is_folder { &inside } else { path });
        subject.filter(|_| !policy::is_generated(&inside) && !is_put_back(project, activity.tool, path))
    };
    let is_allowed = |step: &Step| step.redirects.is_empty() && guard::allowing(&project.config, step).is_some();
    edited_paths(project, activity, |step| restores(step) || is_allowed(step)).iter().filter_map(subject).collect()
}

fn restores(step: &Step) -> bool {
    Git::of(step).is_some_and(|git| listed("checkout restore show", &git.subcommand))
}

/// Whether an edit tool leaves the file as it is committed.
fn is_put_back(project: &Project, tool: &Tool, path: &str) -> bool {
    let Tool::Edit(edits) = tool else { return false };
    let edit = edits.iter().find(|edit| project.relative(&files::resolve(&edit.path)) == path);
    let text = edit.and_then(|edit| guard::text_after(&edit.path, &edit.change).filter(|_| edit.path.exists()));
    text.is_some_and(|text| Objects::new(&project.root).is_at_head(path, ContentId::of_bytes(text.as_bytes())))
}

/// The project's files that a call sets out to change. A formatter's work and a check's saved output are no edits.
pub(crate) fn edited_paths(project: &Project, activity: &Activity, leave_out: impl Fn(&Step) -> bool) -> Vec<String> {
    let named = match &activity.line {
        Some(line) => {
            let edits = line.effects.iter().enumerate().filter(|(index, effect)| {
                effect.reach != Reach::Formats && !line.is_check_output(*index) && !leave_out(&line.steps()[*index])
            });
            edits.flat_map(|(_, effect)| &effect.named).collect()
        }
        None => activity.named(),
    };
    let is_state = |path: &str| [state::NATIVE, state::LEGACY].iter().any(|folder| paths::is_within(path, folder));
    let all = named.into_iter().flat_map(|path| both_names(project, path));
    all.filter(|path| !paths::is_outside(path) && !is_state(path)).collect()
}
