//! An open phase: at a session's start, at a stop, and when a session runs the phase's commands.

use super::{ProjectFacts, Session, ask_the_guard, run_check, scan_and_attribute, session_of_command};
use anyhow::Result;
use smtw_base::paths;
use smtw_base::process::{Finished, Options};
use smtw_base::text::{clip, one_line};
use smtw_gates::debt::DebtFacts as _;
use smtw_gates::stop::{OpenPhase, PhaseStep};
use smtw_project::Project;
use smtw_project::checks::{Check, Run};
use smtw_project::ledger::{Author, Evidence, Ledger, Record, Work};
use smtw_project::tree;
use smtw_project::tree::Tree;
use smtw_settle::{Phase, Position, RunRecorder, Stage};

/// How many of the latest sessions are searched for a pass to reuse.
const RECALLED_SESSIONS: usize = 4;

pub fn at_start(session: &mut Session) {
    let Some(Position { phase, draft, next, others, .. }) = smtw_settle::position(&session.project) else { return };
    let (phase, draft, next) = (one_line(&phase, 60), one_line(&draft, 90), one_line(&next, 100));
    let more = if others.is_empty() { String::new() } else { format!(" (+{})", others.len()) };
    let text = say!(
        session.lang(),
        "Phase {phase} is open{more}; its criteria are in {draft}. If you work on it, the next step is `{next}`. It is done once `smtw settle` passes.",
        "{phase} 단계가 열려 있습니다{more}. 기준: {draft}. 다음 명령: `{next}`. `smtw settle`을 통과해야 완료입니다."
    );
    session.advise(clip(&text, 390).into_owned());
}

/// The unsettled phases that the session has worked on. `message` is its final one.
pub fn open_phases(session: &Session, knowledge: &ProjectFacts, work: &Work, message: &str) -> Vec<OpenPhase> {
    let project = &session.project;
    let describe = |phase: Phase| {
        let position = Position::of(project, &phase);
        OpenPhase {
            step: match position.stage {
                _ if position.waits_on_person => PhaseStep::Person,
                Stage::Draft => PhaseStep::Approve,
                Stage::Build => PhaseStep::Build,
                Stage::Settle => PhaseStep::Settle,
            },
            is_partly_reported: position.is_partial_report(message),
            settle_command: phase.command(project, "settle"),
            next_command: position.next,
            open_tasks: position.open_tasks,
            name: phase.name,
        }
    };
    let phases = Phase::unsettled(project).into_iter();
    phases.filter(|phase| worked_on(session, knowledge, work, phase)).map(describe).collect()
}

fn topic(phase: &Phase) -> String {
    format!("phase.{}", phase.name)
}

/// It reported on the phase's tasks or tried to settle it, or it changed something that belongs to the phase.
fn worked_on(session: &Session, knowledge: &ProjectFacts, work: &Work, phase: &Phase) -> bool {
    let part = session.turn.notes.get(&topic(phase));
    if part.is_some_and(|part| *part == smtw_settle::name_of(&Part::Building)) {
        return true;
    }
    let changed: Vec<_> = work.changed().filter(|(path, _)| !smtw_settle::is_record(path)).collect();
    if changed.is_empty() {
        return false;
    }
    let drafted = part.is_some() || work.changed().any(|(path, _)| path == phase.draft_file());
    if drafted && changed.iter().any(|(path, _)| !knowledge.is_exempt(path)) {
        return true;
    }
    let text = |path, id| knowledge.text(path, id).unwrap_or_default();
    let edits = changed.iter().map(|(path, file)| smtw_settle::Edit {
        path,
        old: text(path, file.baseline()),
        new: text(path, file.now()),
    });
    smtw_settle::belongs_to(&session.project, phase, edits, &work.prompts)
}

/// What a command shows a session to be doing for a phase.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Drafting,
    Building,
}

/// Whoever ran one of the phase's commands: a session, or a person.
pub struct Caller {
    /// With the config and the language that the session is held to.
    pub project: Project,
    session: Option<Session>,
}

impl Caller {
    pub fn of(project: Project) -> Result<Self> {
        let session = session_of_command(&project)?;
        let mut project = session.as_ref().map_or(project, |session| session.project.clone());
        project.config.language = session.as_ref().map(Session::lang).or(project.config.language);
        Ok(Self { project, session })
    }

    pub fn takes_part(&mut self, phase: &Phase, part: Part) -> Result<()> {
        let Some(session) = &mut self.session else { return Ok(()) };
        if matches!(part, Part::Building) || !session.turn.notes.contains_key(&topic(phase)) {
            session.record(Record::Note {
                topic: topic(phase),
                value: smtw_settle::name_of(&part).into(),
                for_turn: false,
            });
        }
        session.flush()
    }
}

impl RunRecorder for Caller {
    fn recall(&mut self, check: &Check, owed_by: &[String]) -> Option<Run> {
        let ledgers: Vec<Ledger> = Ledger::all(&self.project.state).into_iter().rev().take(RECALLED_SESSIONS).collect();
        if ledgers.is_empty() {
            return None;
        }
        let tree = scan_and_attribute(&self.project, &ledgers.iter().collect::<Vec<_>>()).ok()?;
        let works: Vec<Work> = ledgers.iter().filter_map(|ledger| Some(ledger.fold::<Work>().ok()?.state)).collect();
        let runs = || works.iter().flat_map(|work| work.runs.iter().map(move |evidence| (work, evidence)));
        let is_of_check = |run: &Run| run.dir == check.dir && owed_by.iter().all(|path| run.serves(check, path));
        let (work, pass) =
            runs().filter(|(_, it)| is_of_check(&it.ran.run) && is_whole_pass(it)).max_by_key(|(_, it)| it.recorded)?;
        let was_red_since = runs().any(|(_, it)| it.recorded > pass.recorded && it.is_red());
        (!was_red_since && saw_everything(&self.project, &tree, work, pass)).then(|| pass.ran.run.clone())
    }

    fn run(&mut self, project: &Project, line: &str, options: &Options) -> Result<(Vec<Run>, Finished)> {
        ask_the_guard(project, self.session.as_ref(), line)?;
        run_check(project, self.session.as_mut(), line, options)
    }
}

fn is_whole_pass(evidence: &Evidence) -> bool {
    let run = &evidence.ran.run;
    let is_here = run.remote.is_none() && !run.in_unmounted_container && evidence.ran.blind_to.is_empty();
    evidence.passed() && is_here && run.lists_all_tests && run.selectors.is_empty() && !run.updates_snapshots
}

/// Stricter than the done gate: a change by anyone, formatters included, makes the suite run again.
fn saw_everything(project: &Project, tree: &Tree, work: &Work, pass: &Evidence) -> bool {
    let paths = tree.paths();
    let saw = |path: &str| match work.files.get(path) {
        _ if smtw_settle::is_record(path) => true,
        Some(file) => file.seen_by(pass, path) == file.now() || file.versions.iter().all(|it| it.by == Author::Check),
        None => tree::changed_at(&paths::on_disk(&project.root, path)).is_some_and(|when| when <= pass.ran.as_of),
    };
    let recent = ProjectFacts::new(project, tree, &paths).changed_since(pass.ran.as_of);
    paths
        .iter()
        .copied()
        .chain(work.files.keys().chain(&recent).filter(|path| !paths::is_outside(path)).map(String::as_str))
        .all(saw)
}
