//! A session's start, its prompts and its end.

use super::session::stored;
use super::{Session, left_behind, net, phases, scan_and_attribute, scanning, working_rules};
use anyhow::Result;
use smtw_base::clock;
use smtw_hosts::{Event, Kind};
use smtw_project::ledger::{Ledger, Record, Turn, Work};
use smtw_project::tree::ContentId;
use smtw_syntax::prose;

/// The note with the turn id that a background call's end brought. The person began no turn with it.
const WOKEN_AS: &str = "turn.woken_as";

pub fn start(session: &mut Session, event: &Event, cleared: bool) -> Result<()> {
    let is_fork = matches!(event.kind, Kind::SessionStart { forked: true, .. });
    let continued = (cleared && (session.is_new || !is_fork)).then(|| predecessor(session, event, is_fork)).flatten();
    if let Some((predecessor, goes_on)) = continued {
        session.record(Record::Continues { ledger: predecessor.name.clone() });
        session.flush()?;
        if !goes_on {
            predecessor.append("", [Record::Succeeded])?;
        }
    }
    // Copies are kept even if nothing can be recorded, which the hook reports as it ends.
    let _ = session.flush();
    left_behind::tell(session)?;
    phases::at_start(session);
    Ok(())
}

/// The host says only that a session was cleared, not which: it is the one that the same process ran last. A fork
/// may be of another process's session, and then the flag tells whether that one is still running.
fn predecessor(session: &Session, event: &Event, is_fork: bool) -> Option<(Ledger, bool)> {
    let is_recent = |ledger: &Ledger| ledger.written_at().is_some_and(|at| clock::now() - at < 7 * clock::DAY);
    let recent = Ledger::all(&session.project.state).into_iter().filter(|it| *it != session.ledger).filter(is_recent);
    let turns = recent.filter_map(|ledger| Some((ledger.fold::<Turn>().ok()?.state, ledger)));
    let same_host = turns.filter(|(turn, _)| {
        (is_fork || turn.pid == event.pid) && turn.who.as_ref().is_some_and(|who| who.host == event.who.host)
    });
    let free = same_host.filter(|(_, ledger)| ledger.fold::<Work>().is_ok_and(|work| !work.state.succeeded));
    let just_ended = |turn: &Turn| turn.ended && clock::now() - turn.last_event < 60 * clock::SECOND;
    let (turn, ledger) = free.max_by_key(|(turn, _)| (turn.pid == event.pid, just_ended(turn), turn.last_event))?;
    Some((ledger, turn.pid != event.pid && !turn.has_ended()))
}

pub fn prompt(session: &mut Session, event: &Event, text: &str) -> Result<()> {
    let is_our_block =
        session.turn.last_refusal.is_some_and(|hash| text.lines().any(|line| refusal_hash(line) == hash));
    if is_our_block || event.turn.is_some() && event.turn == session.turn.id {
        return Ok(());
    }
    begin_turn(session, event, text);
    working_rules::at_prompt(session);
    Ok(())
}

/// A call or a stop in an unknown turn, after the agent had come to rest, shows that a prompt's hook never answered.
pub fn catch_up(session: &mut Session, event: &Event) {
    let Some(id) = event.turn.as_ref().filter(|_| !event.is_subagent) else { return };
    let turn = &session.turn;
    let is_known = turn.id.as_ref().is_none_or(|known| known == id)
        || turn.past_ids.contains(id)
        || turn.notes.get(WOKEN_AS).is_some_and(|woken| woken == id);
    match event.kind {
        _ if is_known => {}
        Kind::Finished(_) => {
            session.record(Record::Note { topic: WOKEN_AS.into(), value: id.as_str().into(), for_turn: true })
        }
        Kind::BeforeTool(_) | Kind::Stop(_) if turn.at_rest && !turn.ended => begin_turn(session, event, ""),
        _ => {}
    }
}

fn begin_turn(session: &mut Session, event: &Event, text: &str) {
    // The scan comes first, so that what the last turn's calls changed is not dated to this one.
    session.record(Record::Looked);
    let _ = session.flush();
    match scan_and_attribute(&session.project, &[&session.ledger]) {
        Ok(tree) => _ = net::keep(session, &tree, None),
        Err(error) => session.notice(scanning::failed(&error, session.lang())),
    }
    let request = prose::read_prompt(&smtw_base::redact::redact(text));
    session.record(Record::Prompt { turn: event.turn.clone(), text: stored(text, 2000), request });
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
