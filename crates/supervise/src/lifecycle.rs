//! A session's start, its prompts and its end.

use super::session::stored;
use super::{Session, left_behind, phases, survey, working_rules};
use anyhow::Result;
use smtw_base::clock;
use smtw_hosts::Event;
use smtw_project::ledger::{Ledger, Record, Turn, Work};
use smtw_project::tree::ContentId;
use smtw_syntax::prose;

pub fn start(session: &mut Session, event: &Event, cleared: bool) -> Result<()> {
    if let Some(predecessor) = cleared.then(|| predecessor(session, event)).flatten() {
        session.record(Record::Continues { ledger: predecessor.name.clone() });
        session.flush()?;
        predecessor.append("", [Record::Succeeded])?;
    }
    session.flush()?;
    left_behind::tell(session)?;
    phases::at_start(session);
    Ok(())
}

/// The host says only that a session was cleared, not which: it is the one that the same process ran last.
fn predecessor(session: &Session, event: &Event) -> Option<Ledger> {
    let is_recent = |ledger: &Ledger| ledger.written_at().is_some_and(|at| clock::now() - at < 7 * clock::DAY);
    let recent = Ledger::all(&session.project.state).into_iter().filter(|it| *it != session.ledger).filter(is_recent);
    let turns = recent.filter_map(|ledger| Some((ledger.fold::<Turn>().ok()?.state, ledger)));
    let same_host = turns
        .filter(|(turn, _)| turn.pid == event.pid && turn.who.as_ref().is_some_and(|who| who.host == event.who.host));
    let free = same_host.filter(|(_, ledger)| ledger.fold::<Work>().is_ok_and(|work| !work.state.succeeded));
    let just_ended = |turn: &Turn| turn.ended && clock::now() - turn.last_event < 60 * clock::SECOND;
    free.max_by_key(|(turn, _)| (just_ended(turn), turn.last_event)).map(|(_, ledger)| ledger)
}

pub fn prompt(session: &mut Session, event: &Event, text: &str) -> Result<()> {
    let is_our_block =
        session.turn.last_refusal.is_some_and(|hash| text.lines().any(|line| refusal_hash(line) == hash));
    if is_our_block || event.turn.is_some() && event.turn == session.turn.id {
        return Ok(());
    }
    // The scan comes first, so that what the last turn's calls changed is not dated to this one.
    session.record(Record::Looked);
    session.flush()?;
    if let Err(error) = survey(&session.project, &[&session.ledger]) {
        session.notice(survey::failed(&error, session.lang()));
    }
    let request = prose::read_prompt(&smtw_base::redact::redact(text));
    session.record(Record::Prompt { turn: event.turn.clone(), text: stored(text, 2000), request });
    working_rules::at_prompt(session);
    Ok(())
}

/// Of letters and digits alone, since a host may escape or trim the rest, and only of the first line.
pub fn refusal_hash(text: &str) -> ContentId {
    let first_line = text.trim_start().trim_start_matches("smtw: ").lines().next().unwrap_or_default();
    ContentId::of_bytes(first_line.chars().filter(|c| c.is_alphanumeric()).collect::<String>().as_bytes())
}

/// What its last calls changed is attributed by whichever scan comes next.
pub fn end(session: &mut Session) -> Result<()> {
    session.record(Record::Ended);
    session.flush()
}
