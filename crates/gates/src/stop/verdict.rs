//! From all the gates' objections to one answer. Asking changes nothing: the caller applies the verdict, or shows it.

use super::table::{self, Row};
use super::{GateId, Objection, STOP_GATES, StopFacts};
use serde::Serialize;
use smtw_base::lang::Lang;
use smtw_project::ledger::Step;
use smtw_project::policy::{self, Level, Tier};
use smtw_syntax::prose::Message;

/// Evidence gates give way after this many blocks in a turn.
pub const CAP: u32 = 2;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict {
    pub outcome: Outcome,
    /// The steps that every objection shares. Each has its own besides.
    pub steps: Vec<Step>,
    pub objections: Vec<Objection>,
    /// The gates that have nothing left to object to.
    pub met: Vec<GateId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Any objections are notices.
    Allow,
    SendBack,
    /// It would be sent back, but has been too often in this turn.
    GiveWay,
}

pub fn judge(facts: &StopFacts) -> Verdict {
    let mut steps = vec![Step::new("message", describe(facts.message))];
    let is_waiting = table::is_waiting(facts);
    steps.extend(is_waiting.then(|| Step::new("row", Row::Waiting.describe())));
    let mut objections = Vec::new();
    let mut met = Vec::new();
    // A subagent answers only for its own changes. The main agent answers for the rest when it stops.
    let asked = STOP_GATES.iter().filter(|(gate, _)| !facts.is_subagent || *gate == GateId::Verification);
    // Work that is still under way is not judged yet. What no policy can switch off, such as a loss, cannot wait.
    for &(gate, ask) in asked.filter(|(gate, _)| !is_waiting || gate.policy_row().is_none()) {
        let raised = if is_off(facts, gate) { Vec::new() } else { ask(facts) };
        let raised: Vec<Objection> = raised.into_iter().filter_map(|it| under_policy(facts, it)).collect();
        let is_met = match gate {
            GateId::Verification => facts.debt.owed.is_empty() && raised.iter().all(|it| !it.blocks),
            _ => raised.is_empty() || facts.debt.is_clear() && raised.iter().all(|it| !it.blocks),
        };
        met.extend((is_met && !facts.is_subagent).then_some(gate));
        objections.extend(raised.into_iter().filter(|it| it.blocks || !facts.is_subagent));
    }

    // A message that cannot be read may already say all that a second block would ask for.
    let cap = if facts.message.is_unreadable { 1 } else { CAP };
    let outcome = match objections.iter().any(|objection| objection.blocks) {
        false => Outcome::Allow,
        true if facts.times_sent_back < cap => Outcome::SendBack,
        true => Outcome::GiveWay,
    };
    if outcome != Outcome::Allow {
        let times = facts.times_sent_back;
        steps.push(Step::new("cap", format!("sent back {times} of at most {cap} times in this turn")));
    }
    if outcome == Outcome::SendBack {
        // The agent is about to change these facts. What still holds will be said when it stops.
        objections.retain(|objection| objection.blocks || objection.gate != GateId::Verification);
    }
    Verdict { outcome, steps, objections, met }
}

/// Advice has no place at a stop, so a gate at that level is not asked either.
fn is_off(facts: &StopFacts, gate: GateId) -> bool {
    let is_off_at = |row, tier| policy::level(facts.config, row, tier) < Level::Notice;
    gate.policy_row().is_some_and(|row| Tier::ALL.into_iter().all(|tier| is_off_at(row, tier)))
}

fn under_policy(facts: &StopFacts, objection: Objection) -> Option<Objection> {
    let Some(row) = objection.gate.policy_row() else { return Some(objection) };
    let level = facts.level(row);
    let profile = facts.config.profile.name();
    let objection = objection.step("policy", format!("{} is `{}` (profile {profile})", row.name(), level.name()));
    match level {
        Level::Off | Level::Advice => None,
        Level::Notice => Some(objection.lowered()),
        Level::Block | Level::Required => Some(objection),
    }
}

fn describe(message: &Message) -> String {
    let readings = [
        (message.is_unreadable, "is in a language that smtw does not read"),
        (message.claims_done, "calls the work done"),
        (message.says_tests_pass, "says that the tests pass"),
        (message.admits, "admits that something is unverified or failing"),
        (message.asks, "asks the person something"),
        (message.promises, "promises a next step"),
    ];
    let found: Vec<&str> = readings.into_iter().filter_map(|(holds, words)| holds.then_some(words)).collect();
    if found.is_empty() { "neither claims, admits nor asks".into() } else { found.join("; ") }
}

/// What the person is told of a block that was not made.
pub fn gave_way(reason: &str, lang: Lang) -> String {
    say!(
        lang,
        "Already sent back, so this time it is let through. Still open:\n{reason}",
        "이미 돌려보냈으므로 이번에는 막지 않습니다. 아직 남은 것:\n{reason}"
    )
}
