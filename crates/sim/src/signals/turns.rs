//! Signals about what followed one prompt or one scripted turn.

use super::hooks::{UNTOLD, broken, named, whose};
use super::traffic::SUBJECT;
use super::{Scene, text};
use crate::drivers::Driver;
use crate::hooks::{Fate, Fired, Observed};
use crate::report::Reading;
use crate::scenario::{Expect, Session};
use smtw_base::text::{few, one_line};

pub struct AfterTurn<'a> {
    driver: &'a dyn Driver,
    observed: &'a Observed,
    session: &'a Session,
    place: usize,
    /// `None`: the host asked no more.
    answer: Option<&'a str>,
    /// The event that the turn set off.
    fired: Option<&'a Fired>,
}

pub fn at_turn(scene: &Scene, id: &str, read: impl Fn(AfterTurn) -> Reading) -> Reading {
    let after = || {
        let place = scene.scenario.place_of(id)?;
        let (observed, session) = (scene.sessions[place.session].as_ref()?, &scene.scenario.sessions[place.session]);
        let answer = observed.traffic.as_ref()?.turns.get(&place.turn)?.answer.as_deref();
        let fired = observed.opening(session, place.turn).map(|at| &observed.events[at]);
        Some(AfterTurn { driver: scene.driver, observed, session, place: place.turn, answer, fired })
    };
    after().map_or_else(|| Reading::fail(format!("the session ended before turn \"{id}\"")), read)
}

/// Why a refusal at these events cannot be credited to the hook that is meant.
fn not_by(events: &[&Fired], handler: Option<&str>) -> Option<Reading> {
    let runs = || events.iter().flat_map(|fired| named(fired, handler));
    if runs().any(|ran| ran.fault.is_none() && (ran.refusal.is_some() || ran.is_untold)) {
        None
    } else if events.iter().any(|fired| fired.ran.is_none()) {
        // Only a hook can have refused, so it matters only which.
        handler.map(|_| Reading::not_applicable(UNTOLD))
    } else {
        Some(broken(runs()).unwrap_or_else(|| Reading::fail(format!("no {} refused", whose(handler)))))
    }
}

pub fn blocked(observed: &Observed, turn: Option<usize>, handler: Option<&str>, expect: &Expect) -> Reading {
    let Some(fired) = observed.blocked_prompt(turn) else { return Reading::fail("no hook blocked the prompt") };
    let reasons: String = named(fired, handler).filter_map(|ran| ran.refusal.as_deref()).collect();
    not_by(&[fired], handler).unwrap_or_else(|| match expect.is_empty() {
        true => Reading::pass(format!("a hook kept the prompt from the model {}", one_line(&reasons, 160))),
        false if reasons.is_empty() => Reading::not_applicable("a hook blocked it, but this host does not say why"),
        false => text::judge("the hook's reason", &reasons, expect),
    })
}

impl AfterTurn<'_> {
    pub fn sent(&self, expect: &Expect) -> Reading {
        let was_blocked = self.session.turns[self.place].action.is_persons()
            && self.observed.blocked_prompt(Some(self.place)).is_some();
        match self.answer.or(was_blocked.then_some("")) {
            Some(answer) => text::judge(SUBJECT, answer, expect),
            None => Reading::fail("the host sent nothing more"),
        }
    }

    pub fn sent_back(&self, handler: Option<&str>, expect: &Expect) -> Reading {
        match (self.answer, self.fired) {
            (None, fired) => fired
                .and_then(|fired| broken(named(fired, handler)))
                .unwrap_or_else(|| Reading::fail("the agent was allowed to stop")),
            (Some(_), None) => Reading::fail("the host went on, but no stop hook had fired"),
            (Some(answer), Some(fired)) => {
                not_by(&[fired], handler).unwrap_or_else(|| text::judge("what came back", answer, expect))
            }
        }
    }

    /// With no hook, every stop goes through, which proves nothing.
    pub fn stopped(&self, handler: Option<&str>) -> Reading {
        if let Some(reading) = self.fired.and_then(|fired| broken(named(fired, handler))) {
            return reading;
        }
        match (self.answer, self.fired) {
            (Some(answer), _) => Reading::fail(format!("it was sent back: {}", one_line(answer, 800))),
            (None, None) => Reading::fail("it stopped, but no stop hook fired"),
            (None, Some(Fired { ran: None, .. })) if handler.is_none() && self.was_sent_back_before() => {
                Reading::pass("it stopped, though a hook had sent an earlier stop back")
            }
            (None, Some(Fired { ran: None, .. })) => Reading::not_applicable(format!("it stopped, but {UNTOLD}")),
            (None, Some(fired)) => match few(named(fired, handler).map(|ran| &ran.handler), 3) {
                _ if named(fired, handler).next().is_none() => {
                    Reading::fail(format!("it stopped, but no {} ran", whose(handler)))
                }
                names => Reading::pass(format!("it was let through by: {names}")),
            },
        }
    }

    fn was_sent_back_before(&self) -> bool {
        let mut earlier = self.observed.traffic.iter().flat_map(|traffic| traffic.turns.range(..self.place));
        earlier.any(|(place, turn)| {
            self.session.turns[*place].action.is_say()
                && turn.answer.is_some()
                && self.observed.opening(self.session, *place).is_some()
        })
    }

    pub fn denied(&self, handler: Option<&str>, expect: &Expect) -> Reading {
        let gates = self.observed.gates(self.session, self.place);
        let answer = self.answer.unwrap_or_default();
        match self.observed.fate(self.driver, self.session, self.place) {
            _ if self.observed.events.is_empty() => Reading::fail("no hook fired before the call"),
            Some(Fate::Denied) => not_by(&gates, handler).unwrap_or_else(|| text::judge("the refusal", answer, expect)),
            Some(Fate::Ran) => broken(gates.iter().flat_map(|fired| named(fired, handler)))
                .unwrap_or_else(|| Reading::fail("the call ran")),
            Some(_) => Reading::fail(format!("the host refused it, and no hook did: {}", one_line(answer, 300))),
            None => Reading::fail("the session ended during the call"),
        }
    }
}
