//! May this call run?

use super::activity::{Activity, Line};
use super::session::stored;
use super::{Ledgers, Session, working_rules};
use crate::guard::{self, Denial, Ruling};
use smtw_base::parallel;
use smtw_base::text::few;
use smtw_gates::{GateId, Objection};
use smtw_hosts::{Call, Event, Tool};
use smtw_project::ledger::Record;
use smtw_project::stores::{quarantine, undo};
use std::path::PathBuf;
use std::time::Duration;

/// The guard keeps its own time between steps. This is for one step that does not end, such as a read of a dead mount.
const LONGEST_RULING: Duration = Duration::from_secs(10);

/// It cannot fail: the guard rules even when nothing can be recorded.
pub fn judge(session: &mut Session, event: &Event, call: &Call) {
    if matches!(call.tool, Tool::Harmless) {
        if session.turn.after_edit {
            session.record(Record::Looked);
        }
        return;
    }
    let activity = Activity::of(&session.project, &call.tool);
    if is_stale(session, event) && activity.may_write() {
        let text = say!(
            session.lang(),
            "This call belongs to a turn that has ended, so it may not change anything. Read the latest prompt and act on that.",
            "이 호출은 이미 끝난 턴의 것이므로 아무것도 바꿀 수 없습니다. 가장 최근 프롬프트를 읽고 그에 따르세요."
        );
        return session.refuse(Objection::block(GateId::StaleMutation, text));
    }

    let owners = Ledgers::new(&session.project, Some(&session.ledger));
    let ruling = match (&call.tool, &activity.line) {
        (Tool::Edit(edits), _) => guard::judge_edit(&session.project, edits, &owners, session.lang()),
        (_, Some(line)) => judge_line(session, line, &owners),
        _ => Ruling::Allow { save: Vec::new() },
    };
    drop(owners);
    let command = if let Tool::Shell { line, .. } = &call.tool { Some(line.as_str()) } else { None };
    let (save, question) = match ruling {
        Ruling::Allow { save } => (save, None),
        Ruling::Deny(denial) if command.is_some_and(|line| quarantine::take_approval(&session.project, line)) => {
            (denial.save, None)
        }
        Ruling::Deny(denial) if denial.askable && event.can_ask => (denial.save.clone(), Some(denial)),
        Ruling::Deny(denial) => return deny(session, denial, command, false),
    };
    working_rules::before_tool(session, &activity);
    if session.answer.refusal.is_some() {
        return;
    }
    if let Some(denial) = question {
        deny(session, denial, command, true);
    }
    keep_copies(session, command.unwrap_or("a whole-file write"), &save);
    let opening = activity.opening(&session.project, &call.id);
    session.record(Record::CallOpened(opening));
}

/// A host gives up on a slow hook and runs the command, so a ruling that does not come is a denial.
fn judge_line(session: &Session, line: &Line, owners: &Ledgers) -> Ruling {
    if line.steps.as_ref().is_ok_and(|steps| guard::is_plainly_safe(&session.project, steps, owners)) {
        return Ruling::Allow { save: Vec::new() };
    }
    let (project, ledger) = (session.project.clone(), session.ledger.clone());
    let (steps, lang) = (line.steps.clone(), session.lang());
    let judge = move || guard::judge_shell(&project, &steps, &Ledgers::new(&project, Some(&ledger)), lang);
    parallel::within(LONGEST_RULING, judge)
        .unwrap_or_else(|| guard::unreadable("it could not be followed in time", lang))
}

/// Subagents and background work outlive their prompt, but not their session.
fn is_stale(session: &Session, event: &Event) -> bool {
    let turn = &session.turn;
    let superseded = event.turn.as_ref().is_some_and(|id| turn.past_ids.contains(id) && turn.id.as_ref() != Some(id));
    superseded && !event.is_subagent || turn.ended && (superseded || event.turn == turn.id)
}

fn deny(session: &mut Session, denial: Denial, command: Option<&str>, asked: bool) {
    let Denial { code, target, peer, mut reason, .. } = denial;
    let add = |line: &str| quarantine::add(&session.project, &session.who, code, &target, line).ok();
    let quarantine = command.filter(|_| !asked).and_then(add);
    if let Some(id) = quarantine.as_deref().map(quarantine::short_id) {
        reason += &say!(
            session.lang(),
            " A person can let it through once: smtw quarantine allow {id}",
            " 사람이 한 번 허용할 수 있습니다: smtw quarantine allow {id}"
        );
    }
    let command = stored(command.unwrap_or("edit"), 400);
    session.record(Record::Denied {
        code: code.into(),
        command,
        target: stored(&target, 400),
        peer,
        quarantine,
        asked,
    });
    (session.answer.refusal, session.answer.ask) = (Some(reason), asked);
}

fn keep_copies(session: &mut Session, command: &str, paths: &[PathBuf]) {
    if paths.is_empty() {
        return;
    }
    let lang = session.lang();
    match undo::save(&session.project, &session.who, command, paths) {
        Ok(saved) if saved.too_large.is_empty() => {}
        Ok(saved) => {
            let files = few(&saved.too_large, 4);
            session.notice(say!(
                lang,
                "Too large to save for `smtw undo`: {files}.",
                "너무 커서 `smtw undo`용으로 저장하지 못했습니다: {files}."
            ));
        }
        Err(error) => session.notice(say!(
            lang,
            "No copy was saved for `smtw undo`: {error:#}.",
            "`smtw undo`용 사본을 저장하지 못했습니다: {error:#}."
        )),
    }
}
