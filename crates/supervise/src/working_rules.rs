//! goals, intent, investigation, design and scope, on the events that concern them.

use super::activity::{Activity, Line};
use super::{ProjectFacts, Session};
use crate::discipline::goals::{self, Freshness, Goals, Story};
use crate::discipline::{Scope, caller, design, intent, investigation, wording};
use crate::guard_answer;
use smtw_base::paths;
use smtw_gates::stop::{Stories, StoryState, VOUCHED_AT};
use smtw_gates::{GateId, Objection};
use smtw_project::ledger::{Identity, Record, Work};
use smtw_project::policy::{self, Gate, Level, Tier};
use smtw_syntax::programs::Reach;
use smtw_syntax::shell::Dialect;

const DRIFT_ADVISED: &str = "scope.advised";

/// Until a change has a size, it is taken to be a standard one.
fn level_beforehand(session: &Session, gate: Gate) -> Level {
    policy::level(&session.project.config, gate, Tier::Standard)
}

pub fn at_prompt(session: &mut Session) {
    if let Err(error) = intent::expire(&session.project.state, &session.turn) {
        session.notice(format!("{error:#}"));
    }
    if session.turn.request.says_checks_pass {
        session.record(Record::Note { topic: VOUCHED_AT.into(), value: session.turn.began.into(), for_turn: false });
    }
    let lang = session.lang();
    let request = &session.turn.request;
    let applies = |gate: Gate| level_beforehand(session, gate) > Level::Off;
    let lints = || design::Settings::load(&session.project.root).is_ok_and(|settings| settings.enabled);
    let advice = [
        (request.debugging
            && !request.pasted_failure
            && !session.turn.checks_forbidden
            && applies(Gate::Investigation))
        .then(|| wording::investigation_advice(lang)),
        (request.separate_changes && applies(Gate::Goals)).then(|| wording::goals_missing(lang)),
        (is_vague(session) && applies(Gate::Intent)).then(|| wording::intent_missing(lang)),
        (request.ui && applies(Gate::Design) && lints()).then(|| wording::design_advice(lang)),
    ];
    advice.into_iter().flatten().for_each(|text| session.advise(text));
}

/// Later in a session, "fix it" points at what was just discussed.
fn is_vague(session: &Session) -> bool {
    session.turn.request.vague && (session.turn.number <= 1 || level_beforehand(session, Gate::Intent) == Level::Block)
}

/// The guard has allowed the call.
pub fn before_tool(session: &mut Session, activity: &Activity) {
    if let Some(line) = &activity.line {
        crate::push::before_push(session, line);
    }
    if session.answer.refusal.is_some() || guard_answer::edited_paths(&session.project, activity, |_| false).is_empty()
    {
        return;
    }
    if session.turn.request.separate_changes && level_beforehand(session, Gate::Goals) == Level::Block {
        let is_current = |story: &Story| !story.verified || story.planned_at > Some(session.turn.began);
        let planned = goals_in_force(session).is_ok_and(|stories| stories.iter().any(is_current));
        require(session, planned, Objection::block(GateId::Goals, wording::goals_missing(session.lang())));
    }
    if is_vague(session) && level_beforehand(session, Gate::Intent) == Level::Block {
        let recorded = intent::of_turn(&session.project.state, &session.turn).is_some();
        require(session, recorded, Objection::block(GateId::Intent, wording::intent_missing(session.lang())));
    }
}

fn require(session: &mut Session, is_met: bool, objection: Objection) {
    if is_met { session.met(objection.gate) } else { session.refuse_up_to_cap(objection) }
}

/// The session's own stories. Without any, those of the shared file that a person has planned and nobody has finished.
fn goals_in_force(session: &Session) -> anyhow::Result<Vec<Story>> {
    let read = |who: Option<&Identity>| goals::store(&session.project.state, who).read::<Goals>();
    for who in session.signer().identities {
        if let Some(own) = read(Some(&who))? {
            return Ok(own.value.stories);
        }
    }
    let Some(shared) = read(None)?.filter(|_| caller::is_alone(&session.project, &session.who)) else {
        return Ok(Vec::new());
    };
    let is_recent = shared.written > session.turn.began;
    let is_open = |story: &Story| match &story.run {
        Some(run) => run.failure.is_some() || run.at > session.turn.began,
        None => story.planned_at.is_some() || shared.is_old_format && is_recent,
    };
    Ok(shared.value.stories.iter().filter(|story| is_open(story)).cloned().collect())
}

/// A call has changed these files, which it named.
pub fn after_change(session: &mut Session, paths: &[String]) {
    if session.turn.notes.contains_key(DRIFT_ADVISED) || level_beforehand(session, Gate::ScopeDrift) == Level::Off {
        return;
    }
    let scope = Scope::new(&session.turn.request, intent::of_turn(&session.project.state, &session.turn).as_ref());
    let strays: Vec<&String> = paths.iter().filter(|path| scope.drifts(path)).collect();
    if !strays.is_empty() {
        session.record(Record::Note {
            topic: DRIFT_ADVISED.into(),
            value: serde_json::json!(strays.first()),
            for_turn: true,
        });
        session.advise(wording::drift(&strays, &scope.named, session.lang()));
    }
}

/// `None` if the ledger cannot be read.
pub fn was_investigated(session: &Session) -> Option<bool> {
    let exercises = |line: &str| {
        let line = Line::read(&session.project, line, Dialect::Posix, &session.project.root);
        let fetches = line.steps().iter().any(|step| one_of!(step.program() => curl wget http));
        fetches || line.effects.iter().any(|effect| matches!(effect.reach, Reach::Anything | Reach::Creates))
    };
    let records = session.ledger.lines().ok()?.flatten().map(|entry| entry.record);
    Some(investigation::is_shown(records, exercises))
}

pub fn stories(session: &Session, knowledge: &ProjectFacts, work: &Work) -> anyhow::Result<Stories> {
    let stories = goals_in_force(session)?;
    // As with any pass, only the session's own later edits make it stale: a formatter's or the person's do not.
    let edited_since_its_run = |story: &Story| {
        let files = work.files.iter().filter(|(path, _)| !paths::is_outside(path) && story.depends_on(path));
        files
            .flat_map(|(_, file)| file.owed())
            .any(|version| story.run.as_ref().is_some_and(|run| version.when > run.at))
    };
    let state = |story: &Story| match story.freshness(knowledge.tree) {
        Freshness::Fresh => None,
        Freshness::Stale => edited_since_its_run(story).then_some(StoryState::Stale),
        Freshness::Failed => Some(StoryState::Failed),
        Freshness::NotRun | Freshness::Unknown => Some(StoryState::NotRun),
    };
    Ok(Stories {
        planned_in_this_turn: stories.iter().any(|story| story.planned_at > Some(session.turn.began)),
        unproven: stories.iter().filter_map(|story| Some((story.name.clone(), state(story)?))).collect(),
    })
}

/// Each as `file:line rule`. None while the lint is off.
pub fn design_violations(knowledge: &ProjectFacts, work: &Work, changed: &[&str]) -> anyhow::Result<Vec<String>> {
    if !changed.iter().any(|path| design::applies_to(path)) {
        return Ok(Vec::new());
    }
    let settings = design::Settings::load(&knowledge.project.root)?;
    if !settings.enabled {
        return Ok(Vec::new());
    }
    let mut texts = design::session_texts(knowledge, work);
    texts.retain(|(path, _)| changed.contains(&path.as_str()));
    let found = texts.iter().flat_map(|(path, [old, new])| design::lint(&settings, path, old, new));
    Ok(found.map(|it| format!("{}:{} {}", it.file, it.line, it.rule_id)).collect())
}
