//! Telling a new session what ended ones left unverified, and the person what pruning is about to forget.

use super::{ProjectFacts, Session, net, scan_and_attribute, scanning};
use anyhow::Result;
use smtw_base::text::few;
use smtw_project::ledger::roster::{self, List};
use smtw_project::ledger::{Ledger, Record, Turn, Work};
use std::collections::BTreeSet;

/// The note that the person has heard of a session's debt.
const TOLD: &str = "left_owing";

/// It makes the session's first scan, and prunes old sessions.
pub fn tell(session: &mut Session) -> Result<()> {
    let state = session.project.state.clone();
    let mut due = roster::due_for_pruning(&state);
    due.iter_mut().for_each(|due| due.retain(|ledger| *ledger != session.ledger));
    let mut owing = List::Owing.ledgers(&state);
    owing.retain(|ledger| *ledger != session.ledger);
    let tree = match scan_and_attribute(&session.project, &owing.iter().chain([&session.ledger]).collect::<Vec<_>>()) {
        Ok(tree) => tree,
        Err(error) => {
            session.notice(scanning::failed(&error, session.lang()));
            return Ok(());
        }
    };

    net::at_start(session, &tree);

    let project = session.project.clone();
    let paths = if owing.is_empty() { Vec::new() } else { tree.paths() };
    let knowledge = ProjectFacts::new(&project, &tree, &paths);
    let mut left = BTreeSet::new();
    let mut forgotten = BTreeSet::new();
    let mut is_news = false;
    for ledger in &owing {
        let turn = ledger.fold::<Turn>()?.state;
        let work = ledger.fold::<Work>()?.state;
        let debt = knowledge.debt(&work);
        let owed = debt.owed.iter().flat_map(|owed| &owed.files).map(|&path| path.to_owned());
        if work.succeeded || debt.owed.is_empty() && (turn.has_ended() || debt.is_clear()) {
            List::Owing.remove(ledger);
        } else if due.as_ref().is_some_and(|due| due.contains(ledger)) {
            forgotten.extend(owed);
        } else if turn.has_ended() {
            left.extend(owed);
            is_news |= mark_as_told(ledger, &turn)?;
        }
    }
    if let Some(due) = due {
        roster::prune(&state, &due);
    }
    if !forgotten.is_empty() {
        let files = few(&forgotten, 5);
        session.notice(say!(
            session.lang(),
            "An old session left {files} unverified, and its record is now pruned. `smtw verify --all` runs the checks.",
            "오래된 세션이 {files}을(를) 검증하지 않았고, 그 기록은 이제 정리되었습니다. `smtw verify --all`로 검사할 수 있습니다."
        ));
    }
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

/// Whether this is the first time.
fn mark_as_told(ledger: &Ledger, turn: &Turn) -> Result<bool> {
    let is_first = !turn.notes.contains_key(TOLD);
    ledger.append("", is_first.then(|| Record::Note { topic: TOLD.into(), value: true.into(), for_turn: true }))?;
    Ok(is_first)
}
