//! May this agent stop? Gather the facts, ask the gates, and apply their verdict.

mod git_state;
mod lookups;

use crate::activity::Line;
use crate::pause;
use crate::session::stored;
use crate::{ProjectFacts, Session, after_tool, lifecycle, net, scan_and_attribute, scanning};
use anyhow::Result;
use lookups::SessionLookups;
use smtw_base::text::clip;
use smtw_gates::Objection;
use smtw_gates::debt::{self, Debt};
use smtw_gates::stop::{Outcome, SUBAGENT_RUNNING, StopFacts, Verdict};
use smtw_hosts::{Event, Stop};
use smtw_project::ledger::roster::List;
use smtw_project::ledger::{Record, Work};
use smtw_project::stores::inventory::Loss;
use smtw_syntax::prose::{self, Message};
use smtw_syntax::shell::Dialect;

/// The model pays for every byte of a block.
const LONGEST_BLOCK: usize = 1400;

/// A stop, with what has been read and scanned for it.
struct Stopping<'a, 'k> {
    event: &'a Event,
    stop: &'a Stop,
    text: &'a str,
    message: &'a Message,
    knowledge: &'a ProjectFacts<'k>,
    work: &'a Work,
    debt: &'a Debt<'a>,
    losses: &'a [Loss],
}

/// Gives the objections that it acted on.
pub fn judge(session: &mut Session, event: &Event, stop: &Stop) -> Result<Vec<Objection>> {
    let already_read = if stop.message_accumulates { session.turn.heard } else { 0 };
    let text = stop.message.get(already_read..).unwrap_or(&stop.message);
    let message = prose::read_message(text);
    after_tool::finish_detached(session, &stop.finished)?;
    net::record_any_gap(session);
    crate::policy_latch::check_scan_rules(session);
    end_lost_calls(session, stop);
    if stop.subagent_running {
        session.record(Record::Note { topic: SUBAGENT_RUNNING.into(), value: true.into(), for_turn: true });
    }
    session.record(Record::Looked);
    session.flush()?;

    let mut objections = Vec::new();
    match scan_and_attribute(&session.project, &[&session.ledger]) {
        Ok(tree) => {
            let work = session.work()?;
            let losses = if event.is_subagent { Vec::new() } else { net::keep(session, &tree, Some(&work)) };
            let project = session.project.clone();
            let paths = if work.files.is_empty() { Vec::new() } else { tree.paths() };
            let knowledge = ProjectFacts::new(&project, &tree, &paths);
            let debt = debt::assess(&work, event.is_subagent.then_some(&event.who.agent), &knowledge);
            let stopping = Stopping {
                event,
                stop,
                text,
                message: &message,
                knowledge: &knowledge,
                work: &work,
                debt: &debt,
                losses: &losses,
            };
            let verdict = ask(session, &stopping);
            let verdict = pause::applied(session, verdict);
            objections.clone_from(&verdict.objections);
            apply(session, verdict);
            debt.to_remember().into_iter().for_each(|record| session.record(record));
            match (event.is_subagent, debt.is_clear()) {
                (true, _) => {}
                (false, true) => _ = List::Owing.remove(&session.ledger),
                (false, false) => List::Owing.add(&session.ledger),
            }
        }
        Err(error) => session.notice_of(&session.turn.number.to_string(), scanning::failed(&error, session.lang())),
    }
    let refusal = session.answer.refusal.as_deref().map(lifecycle::refusal_hash);
    session.record(Record::Stopped {
        message: stored(text, 2000),
        admits: message.admits,
        refusal,
        heard: stop.message.len(),
    });
    Ok(objections)
}

/// It records nothing and uses nothing up.
fn ask(session: &Session, stopping: &Stopping) -> Verdict {
    let Stopping { event, stop, .. } = stopping;
    let read = |line: &String| Line::read(&session.project, line, Dialect::Posix, &event.cwd);
    let running: Vec<Line> = stop.running.iter().map(read).collect();
    smtw_gates::stop::judge(&StopFacts {
        config: &session.project.config,
        lang: session.lang(),
        turn: &session.turn,
        work: stopping.work,
        debt: stopping.debt,
        text: stopping.text,
        message: stopping.message,
        is_subagent: event.is_subagent,
        times_sent_back: session.turn.stops_refused.get(&event.who.agent).copied().unwrap_or(0),
        awaits_results: stop.subagent_running && !event.is_subagent || running.iter().any(Line::runs_tests),
        will_wake: stop.wakeup_scheduled || stop.subagent_running || running.iter().any(|line| !line.serves()),
        knowledge: stopping.knowledge,
        lookups: &SessionLookups::new(session, stopping),
    })
}

/// The one place where a verdict becomes records, a block and notices.
fn apply(session: &mut Session, verdict: Verdict) {
    verdict.met.into_iter().for_each(|gate| session.met(gate));
    for mut objection in verdict.objections {
        std::mem::take(&mut objection.records).into_iter().for_each(|record| session.record(record));
        objection.steps.splice(..0, verdict.steps.iter().cloned());
        match verdict.outcome {
            Outcome::SendBack if objection.blocks => session.refuse(objection),
            Outcome::GiveWay if objection.blocks => session.give_way(objection),
            _ => session.tell(objection),
        }
    }
    if let Some(refusal) = &mut session.answer.refusal {
        *refusal = clip(refusal, LONGEST_BLOCK).into_owned();
    }
}

/// Some background calls are never reported again. One that the host no longer lists stops claiming changes.
fn end_lost_calls(session: &mut Session, stop: &Stop) {
    let is_listed = |what: &str| stop.running.iter().any(|line| stored(line, 400) == what);
    let lost =
        session.turn.open_calls.iter().filter(|open| open.detached && !open.call.checks && !is_listed(&open.call.what));
    for id in lost.map(|open| open.call.id.clone()).collect::<Vec<_>>() {
        session.record(Record::CallClosed { id, exit: None, rewrites: false });
    }
}
