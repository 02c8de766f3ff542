//! What happens on each event: observe, record, and ask the gates.

#![cfg_attr(not(test), deny(clippy::print_stdout))]

#[macro_use]
extern crate smtw_base;

mod activity;
mod after_tool;
mod before_tool;
pub mod discipline;
mod evidence;
mod file_standing;
pub mod guard;
mod guard_answer;
pub mod integrity;
mod left_behind;
mod lifecycle;
mod lines;
mod merges;
mod net;
mod opening;
mod overview;
mod owners;
pub mod pause;
pub mod phases;
mod place;
mod policy_latch;
mod project_facts;
mod push;
mod reenactment;
mod scanning;
mod session;
mod stop;
pub mod turns;
pub mod working_rules;

pub use evidence::{run_check, verify};
pub use file_standing::{FileStanding, FileState, file_standings};
pub use guard_answer::{Decision, GuardAnswer, ask_the_guard, guard_answer};
pub use net::catch_up;
pub use overview::{Standing, label, live_sessions, other_worktrees, overview, revisit, session_of_command};
pub use owners::Ledgers;
pub use project_facts::{PassStrength, ProjectFacts};
pub use reenactment::Reenactment;
pub use scanning::scan_and_attribute;
pub use session::Session;

use anyhow::Result;
use opening::Opened;
use smtw_hosts::{Answer, Event, Kind};
use smtw_project::config::Mode;
use smtw_project::ledger::Record;

/// An error means that the event could not be judged.
pub fn handle(event: &Event) -> Result<Answer> {
    let Some(home) = place::home_of(event) else { return Ok(Answer::default()) };
    place::note_move(event, &home)?;
    let answer = match place::worktree_of_call(event, &home) {
        Some(worktree) => {
            place::note_visit(event, &home, &worktree)?;
            handle_in(event, &worktree)?.0
        }
        None => {
            let (mut answer, worktrees) = handle_in(event, &home)?;
            // What concerns the whole session concerns each worktree that it has worked in.
            for worktree in
                worktrees.iter().filter(|_| matches!(event.kind, Kind::Prompt(_) | Kind::Stop(_) | Kind::SessionEnd))
            {
                let (there, _) = handle_in(event, &smtw_base::files::resolve(&home.join(worktree)))?;
                let located = |text: Option<String>| text.map(|text| format!("In {worktree}: {text}"));
                answer.refusal = session::joined(answer.refusal, located(there.refusal));
                answer.notice = session::joined(answer.notice, located(there.notice));
            }
            answer
        }
    };
    Ok(signed(answer))
}

fn signed(mut answer: Answer) -> Answer {
    for text in [&mut answer.refusal, &mut answer.notice, &mut answer.advice].into_iter().flatten() {
        *text = format!("smtw: {}", smtw_base::text::printable(text.strip_prefix("smtw: ").unwrap_or(text)));
    }
    answer
}

/// The ledger of the event's session, and the language that it is spoken to in.
pub fn ledger_of(event: &Event) -> Option<(smtw_project::ledger::Ledger, smtw_base::lang::Lang)> {
    let Opened::Supervised(session) = opening::open(event, &place::home_of(event)?).ok()? else {
        return None;
    };
    Some((session.ledger.clone(), session.lang()))
}

/// Also gives the other worktrees that the session has worked in.
fn handle_in(event: &Event, root: &std::path::Path) -> Result<(Answer, Vec<String>)> {
    let mut session = match opening::open(event, root)? {
        Opened::Supervised(session) => session,
        Opened::Off => return Ok(Default::default()),
        Opened::Conflict { why, enforces } => return Ok((conflict(event, why, enforces), Vec::new())),
    };
    lifecycle::catch_up(&mut session, event);
    if session.is_new && matches!(event.kind, Kind::BeforeTool(_)) {
        net::at_first_call(&mut session);
    }
    match &event.kind {
        Kind::SessionStart { cleared, .. } => lifecycle::start(&mut session, event, *cleared)?,
        Kind::Prompt(text) => lifecycle::prompt(&mut session, event, text)?,
        Kind::Finished(calls) => after_tool::finish_detached(&mut session, calls)?,
        Kind::BeforeTool(call) => before_tool::judge(&mut session, event, call),
        Kind::AfterTool(call, result) => after_tool::observe(&mut session, call, result)?,
        Kind::Stop(stop) => _ = stop::judge(&mut session, event, stop)?,
        Kind::SessionEnd => lifecycle::end(&mut session)?,
        Kind::SettingsChanged(path) => policy_latch::settings_changed(&mut session, path)?,
        Kind::Ignored => {}
    }
    if session.project.config.mode == Mode::Observe {
        only_observe(&mut session, event);
    }
    let worktrees = session.turn.worktrees.iter().filter(|worktree| root.join(worktree).exists()).cloned().collect();
    Ok((session.close(matches!(event.kind, Kind::Stop(_))), worktrees))
}

/// The verdict stays on record, and nothing reaches the model.
fn only_observe(session: &mut Session, event: &Event) {
    let Answer { refusal, notice, ask, .. } = std::mem::take(&mut session.answer);
    session.answer.notice = notice;
    if refusal.is_none() {
        return;
    }
    session.record(Record::Observed);
    // A call that is put to the person is on record already.
    if let (Kind::BeforeTool(call), false) = (&event.kind, ask) {
        let opening = activity::Activity::of(&session.project, &call.tool).opening(&session.project, &call.id);
        session.record(Record::CallOpened(opening));
    }
}

/// With two authorities, nothing can be recorded or believed: mutations wait, and everything else goes on with a warning.
fn conflict(event: &Event, why: String, enforces: bool) -> Answer {
    match &event.kind {
        Kind::BeforeTool(call) if enforces && activity::may_write(&call.tool) => {
            Answer { refusal: Some(why), ..Answer::default() }
        }
        Kind::SessionStart { .. } | Kind::Prompt(_) | Kind::Stop(_) => {
            Answer { notice: Some(why), ..Answer::default() }
        }
        _ => Answer::default(),
    }
}
