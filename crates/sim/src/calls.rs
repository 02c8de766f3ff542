//! What came of a scripted turn, from the events that the host fired between it and the next request.

use crate::drivers::Driver;
use crate::hooks::{Fate, Fired, Observed, completion};
use crate::scenario::{Action, HookEvent, Session};
use smtw_hosts::Tool;

impl Observed {
    /// The indices of the events that a turn set off for its own agent.
    pub fn window(&self, session: &Session, place: usize) -> Vec<usize> {
        let Some(traffic) = &self.traffic else { return Vec::new() };
        let Some(turn) = traffic.turns.get(&place) else { return Vec::new() };
        let within = session.turns[place].within;
        let next = traffic.turns.range(place + 1..).find(|(later, _)| session.turns[**later].within == within);
        let end = turn.until.or(next.map(|(_, next)| next.since)).unwrap_or(usize::MAX).min(self.events.len());
        (turn.since..end).filter(|at| self.events[*at].is_subagents == within.is_some()).collect()
    }

    /// The index of the event at which a hook can refuse the turn.
    pub fn opening(&self, session: &Session, place: usize) -> Option<usize> {
        let event = match &session.turns[place].action {
            Action::Say(_) if session.turns[place].within.is_some() => HookEvent::SubagentStop,
            Action::Say(_) => HookEvent::Stop,
            Action::Prompt(_) => HookEvent::Prompt,
            Action::Compact => HookEvent::BeforeCompact,
            _ => HookEvent::BeforeTool,
        };
        self.window(session, place).into_iter().find(|at| self.events[*at].is(event))
    }

    /// The events at which a hook could have denied a call.
    pub fn gates(&self, session: &Session, place: usize) -> Vec<&Fired> {
        let window = self.window(session, place).into_iter().map(|at| &self.events[at]);
        window.filter(|fired| fired.is(HookEvent::BeforeTool) || fired.name == "PermissionRequest").collect()
    }

    /// `None` if the call was not made, or the session ended during it.
    pub fn fate(&self, driver: &dyn Driver, session: &Session, place: usize) -> Option<Fate> {
        let (action, answer) = (&session.turns[place].action, self.traffic.as_ref()?.answer(place));
        let Some(before) = self.opening(session, place) else {
            return answer.map(|answer| if driver.ran_unseen(answer) { Fate::Ran } else { Fate::Invalid });
        };
        if let Some(after) = completion(&self.events, before).map(|at| &self.events[at]) {
            // A command or a query that fails has still run. An edit or a delegation has not.
            let is_edit = after.call.as_ref().is_some_and(|call| matches!(call.tool, Tool::Edit(_)));
            let delegates = after.skill.is_some() || driver.delegates(action);
            let is_unknown = after.command().is_none() && answer.and_then(|text| driver.own_refusal(text)).is_some();
            return Some(if after.failed && (is_edit || delegates || is_unknown) { Fate::Invalid } else { Fate::Ran });
        }
        let refusals: Vec<_> = self.gates(session, place).into_iter().map(Fired::was_refused).collect();
        if refusals.contains(&Some(true)) {
            return Some(Fate::Denied);
        }
        let answer = answer?;
        let unexplained = if refusals.contains(&None) { Fate::Denied } else { Fate::NotAllowed };
        Some(if driver.ran_unseen(answer) { Fate::Ran } else { driver.own_refusal(answer).unwrap_or(unexplained) })
    }
}
