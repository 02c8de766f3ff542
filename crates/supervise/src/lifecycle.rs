//! A session's start, its prompts and its end.

use super::session::stored;
use super::{Knowledge, Session, phases, survey, working_rules};
use anyhow::Result;
use smtw_base::text::few;
use smtw_hosts::Event;
use smtw_project::ledger::roster::{self, List};
use smtw_project::ledger::{Ledger, Record, Turn, Work};
use smtw_project::tree::{ContentId, Tree};
use smtw_syntax::prose;
use std::collections::BTreeSet;

/// How many other sessions with a debt are followed: each costs every check an append.
const MOST_OWING: usize = 16;

pub fn start(session: &mut Session, event: &Event, cleared: bool) -> Result<()> {
    if let Some(predecessor) = cleared.then(|| predecessor(session, event)).flatten() {
        session.record(Record::Continues { ledger: predecessor.name.clone() });
        session.flush()?;
        predecessor.append("", [Record::Succeeded])?;
    }
    session.flush()?;
    roster::prune(&session.project.state);
    let mut owing = List::Owing.ledgers(&session.project.state);
    owing.retain(|ledger| *ledger != session.ledger);
    owing.sort_by_cached_key(|ledger| std::cmp::Reverse(ledger.written_at()));
    owing.drain(MOST_OWING.min(owing.len())..).for_each(|ledger| List::Owing.remove(&ledger));

    match survey(&session.project, &owing.iter().chain([&session.ledger]).collect::<Vec<_>>()) {
        Ok(tree) => name_what_was_left(session, &tree, &owing)?,
        Err(error) => session.notice(survey::failed(&error, session.lang())),
    }
    phases::at_start(session);
    Ok(())
}

/// The host says only that a session was cleared, not which: it is the one that the same process ran last.
fn predecessor(session: &Session, event: &Event) -> Option<Ledger> {
    let recent = Ledger::all(&session.project.state)
        .into_iter()
        .rev()
        .filter(|ledger| *ledger != session.ledger)
        .take(MOST_OWING);
    let turns = recent.filter_map(|ledger| Some((ledger.fold::<Turn>().ok()?.state, ledger)));
    let same_host = turns
        .filter(|(turn, _)| turn.pid == event.pid && turn.who.as_ref().is_some_and(|who| who.host == event.who.host));
    let free = same_host.filter(|(_, ledger)| ledger.fold::<Work>().is_ok_and(|work| !work.state.succeeded));
    let just_ended =
        |turn: &Turn| turn.ended && smtw_base::clock::now() - turn.last_event < 60 * smtw_base::clock::SECOND;
    free.max_by_key(|(turn, _)| (just_ended(turn), turn.last_event)).map(|(_, ledger)| ledger)
}

fn name_what_was_left(session: &mut Session, tree: &Tree, owing: &[Ledger]) -> Result<()> {
    let (paths, mut left, mut is_news) =
        (if owing.is_empty() { Vec::new() } else { tree.paths() }, BTreeSet::new(), false);
    let knowledge = Knowledge::new(&session.project, tree, &paths);
    for ledger in owing {
        let (turn, work) = (ledger.fold::<Turn>()?.state, ledger.fold::<Work>()?.state);
        let debt = knowledge.debt(&work);
        if work.succeeded || debt.owed.is_empty() && debt.remotes.is_empty() && (turn.has_ended() || debt.is_clear()) {
            List::Owing.remove(ledger);
        } else if turn.has_ended() {
            left.extend(debt.paths());
            if !turn.notes.contains_key("left_owing") {
                is_news = true;
                ledger.append("", [Record::Note { topic: "left_owing".into(), value: true.into(), for_turn: true }])?;
            }
        }
    }
    drop(knowledge);
    if !left.is_empty() {
        let files = few(&left, 5);
        let text = say!(
            session.lang(),
            "An earlier session left {files} unverified. `smtw verify` runs the checks.",
            "이전 세션이 {files}을(를) 검증하지 않은 채 끝났습니다. `smtw verify`로 검사할 수 있습니다."
        );
        if is_news {
            session.notice(text.clone());
        }
        session.advise(text);
    }
    Ok(())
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
