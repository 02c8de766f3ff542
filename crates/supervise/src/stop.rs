//! May this agent stop?

use super::activity::Line;
use super::session::stored;
use super::{Knowledge, Session, after_tool, integrity, lifecycle, phases, policy_latch, survey, working_rules};
use anyhow::Result;
use smtw_base::text::clip;
use smtw_gates::debt::{self, Debt};
use smtw_gates::stop::{Facts, Row, decide};
use smtw_gates::{CAP, Objection, wording};
use smtw_hosts::{Event, Stop};
use smtw_project::checks::{Strength, Verdict};
use smtw_project::ledger::roster::List;
use smtw_project::ledger::{Record, Work};
use smtw_project::policy::{self, Gate, Level, Tier};
use smtw_syntax::prose::{self, Message};
use smtw_syntax::shell::Dialect;
use std::cell::OnceCell;

const VERIFICATION: &str = "stop.verification_missing";
/// The model pays for every byte of a block.
const LONGEST_BLOCK: usize = 1400;

/// Everything that a gate may want to know at a stop.
pub struct Review<'a> {
    pub knowledge: &'a Knowledge<'a>,
    pub work: &'a Work,
    pub debt: &'a Debt<'a>,
    /// The final message.
    pub text: &'a str,
    pub message: Message,
    tier: OnceCell<Tier>,
}

impl Review<'_> {
    /// It diffs the changed files, so ask only once there is something to object to.
    pub fn tier(&self) -> Tier {
        *self.tier.get_or_init(|| self.knowledge.tier(self.work).0)
    }

    pub fn level(&self, gate: Gate) -> Level {
        policy::level(&self.knowledge.project.config, gate, self.tier())
    }
}

pub fn judge(session: &mut Session, event: &Event, stop: &Stop) -> Result<()> {
    let text =
        stop.message.get(if stop.message_accumulates { session.turn.heard } else { 0 }..).unwrap_or(&stop.message);
    let message = prose::read_message(text);
    after_tool::finish_detached(session, &stop.finished)?;
    warn_of_gaps(session);
    end_lost_calls(session, stop);
    session.record(Record::Looked);
    session.flush()?;

    match survey(&session.project, &[&session.ledger]) {
        Ok(tree) => {
            let (work, project) = (session.work()?, session.project.clone());
            let paths = if work.files.is_empty() { Vec::new() } else { tree.paths() };
            let knowledge = Knowledge::new(&project, &tree, &paths);
            let debt = debt::assess(&work, event.is_subagent.then_some(&event.who.agent), &knowledge);
            let review =
                Review { knowledge: &knowledge, work: &work, debt: &debt, text, message, tier: OnceCell::new() };
            let objections = objections(session, event, stop, &review);
            answer(session, event, &review, objections);
        }
        Err(error) => session.notice_of(&session.turn.number.to_string(), survey::failed(&error, session.lang())),
    }
    if let Some(refusal) = &mut session.answer.refusal {
        *refusal = clip(refusal, LONGEST_BLOCK).into_owned();
    }
    let refusal = session.answer.refusal.as_deref().map(lifecycle::refusal_hash);
    session.record(Record::Stopped {
        message: stored(text, 2000),
        admits: message.admits,
        refusal,
        heard: stop.message.len(),
    });
    Ok(())
}

/// A record with holes must not read as a pass.
fn warn_of_gaps(session: &mut Session) {
    let (damaged, lang) = (session.damaged, session.lang());
    if damaged > 0 {
        session.notice(say!(
            lang,
            "This session's ledger is damaged ({damaged} unreadable lines), so its earlier changes may be unverified. Run the tests yourself.",
            "이 세션의 기록이 손상되어(읽을 수 없는 줄 {damaged}개) 이전 변경이 검증되지 않았을 수 있습니다. 테스트를 직접 실행하세요."
        ));
    } else if session.is_new {
        session.notice(say!(
            lang,
            "Nothing of this session is on record, so whether its work is verified is unknown. `smtw doctor` checks the hooks.",
            "이 세션의 기록이 없어 검증 여부를 알 수 없습니다. `smtw doctor`로 훅을 점검하세요."
        ));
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

fn objections(session: &mut Session, event: &Event, stop: &Stop, review: &Review) -> Vec<Objection> {
    let (lang, debt) = (session.lang(), review.debt);
    let running: Vec<Line> =
        stop.running.iter().map(|line| Line::read(&session.project, line, Dialect::Posix, &event.cwd)).collect();
    let awaiting_results = stop.subagent_running && !event.is_subagent || running.iter().any(Line::runs_tests);
    let row = decide(facts(session, event, review, awaiting_results), review.message);
    if row == Row::Waiting {
        return Vec::new();
    }
    let commands: Vec<String> = debt
        .owed
        .iter()
        .take(2)
        .filter(|_| row.blocks())
        .map(|owed| review.knowledge.command(owed, review.work))
        .collect();
    let verification = wording::explain(row, debt, &commands, lang).map(|text| Objection {
        gate: VERIFICATION,
        blocks: row.blocks(),
        text,
    });
    if event.is_subagent {
        return verification.into_iter().filter(|objection| objection.blocks).collect();
    }

    let mut objections = Vec::from_iter(verification);
    let will_wake = stop.wakeup_scheduled || stop.subagent_running || running.iter().any(|line| !line.serves());
    if review.message.promises && !will_wake && !session.turn.request.asks_for_plan {
        objections.extend(Objection::at(review.level(Gate::Promise), "stop.promise", wording::promise(lang)));
    }
    objections.extend(integrity::at_stop(session, review));
    objections.extend(working_rules::at_stop(session, review));
    objections.extend(phases::at_stop(session, review));
    for (path, file) in review.work.changed() {
        let full = session.project.root.join(path);
        let text = |id| review.knowledge.text(path, id).unwrap_or_default();
        if smtw_hosts::is_settings_file(&full)
            && smtw_hosts::disturbs_our_hooks(&full, &text(file.baseline()), &text(file.now()))
        {
            objections.push(Objection::notice("stop.hooks_disturbed", policy_latch::hooks_disturbed(session, path)));
        }
    }
    objections
}

fn facts(session: &Session, event: &Event, review: &Review, awaiting_results: bool) -> Facts {
    let (work, debt) = (review.work, review.debt);
    let is_code = |path: &str| !debt::Knowledge::is_exempt(review.knowledge, path);
    let versions = work.files.iter().flat_map(|(path, file)| file.owed().map(move |version| (path, version.position)));
    let in_this_turn =
        versions.filter(|(path, position)| *position > work.turn_began && is_code(path)).map(|(_, position)| position);
    let first_change =
        in_this_turn.chain(work.remotes.values().copied().filter(|&position| position > work.turn_began)).min();
    let mut attempts = work
        .runs
        .iter()
        .filter(|run| run.position > work.turn_began && !run.ran.borrowed && run.ran.run.strength != Strength::Script);
    let tried = attempts.any(|run| {
        run.ran.run.verdict == Verdict::CouldNotStart
            || !run.passed() && first_change.is_none_or(|first| run.position > first)
    });
    Facts {
        owed: !debt.owed.is_empty() || !debt.remotes.is_empty(),
        uncheckable: !debt.uncheckable.is_empty(),
        has_pass: !debt.covered.is_empty(),
        latest_run_is_red: debt.red.is_some(),
        excused: !debt.excused.is_empty(),
        changed_this_turn: first_change.is_some(),
        tried,
        disturbed: !debt.disturbed.is_empty(),
        checks_forbidden: session.turn.checks_forbidden,
        awaiting_results,
        already_sent_back: session.turn.stops_refused.get(&event.who.agent).is_some_and(|&count| count > 0),
    }
}

/// One block lists everything that is missing, and all the gates share its cap.
fn answer(session: &mut Session, event: &Event, review: &Review, objections: Vec<Objection>) {
    if !event.is_subagent {
        let is_clear = review.debt.is_clear();
        let still_objects =
            |gate: &str| objections.iter().any(|objection| objection.gate == gate && (objection.blocks || !is_clear));
        let met: Vec<String> = session
            .turn
            .unmet
            .iter()
            .filter(|gate| gate.starts_with("stop.") && !still_objects(gate))
            .cloned()
            .collect();
        met.iter().filter(|gate| is_clear || *gate != VERIFICATION).for_each(|gate| session.met(gate));
        if is_clear { List::Owing.remove(&session.ledger) } else { List::Owing.add(&session.ledger) }
    }
    let at_cap = session.turn.stops_refused.get(&event.who.agent).is_some_and(|&count| count >= CAP);
    let sent_back = !at_cap && objections.iter().any(|objection| objection.blocks);
    let contents = || {
        review
            .debt
            .paths()
            .iter()
            .filter_map(|path| Some(review.work.files.get(path)?.now().to_string()))
            .collect::<String>()
    };
    for objection in objections {
        match (objection.blocks, at_cap) {
            (true, false) => session.refuse(objection),
            (true, true) => session.give_way(objection),
            // The agent is about to change the facts. What still holds will be said when it stops.
            (false, _) if sent_back && objection.gate == VERIFICATION => {}
            (false, _) if objection.gate == VERIFICATION => session.notice_of(&contents(), objection.text),
            (false, _) if objection.gate == "stop.promise" => session.notice_of(review.text, objection.text),
            (false, _) => session.notice(objection.text),
        }
    }
}
