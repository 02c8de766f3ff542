//! What was seen of one session.

use super::{Account, Batch, Fired, Ran, is_recorder};
use crate::model::{Question, Traffic};
use crate::scenario::HookEvent;
use smtw_hosts::foreign::{Handler, HandlerKind, Registry};
use smtw_hosts::{Host, Payload};

/// What signals can know of a session. The agent's own words are not part of it.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// `None`: a live session whose transcript could not be read.
    pub traffic: Option<Traffic>,
    pub events: Vec<Fired>,
    pub live: bool,
    /// What went wrong with the session, by the host's own account.
    pub trouble: Option<String>,
    /// The harness's hooks, as far as we can find them.
    pub registered: Vec<Handler>,
    /// Those that ran at an event that we do not record.
    pub unrecorded: Vec<Ran>,
    /// Those that could not be loaded, and failures that the host ties to no event.
    pub faults: Vec<String>,
    /// `None` if the host does not tell.
    pub shown: Option<String>,
    pub commands: Option<Vec<String>>,
    pub halted: bool,
}

impl Observed {
    /// Says of each event which of the harness's hooks ran, and how it went.
    pub fn with_account(mut self, host: Host, account: Account, mut registry: Registry) -> Self {
        registry.handlers.retain(|handler| !is_recorder(&handler.line));
        let Account { mut batches, faults, shown, commands, halted } = account;
        let questions = self.traffic.as_ref().map(|traffic| traffic.questions.clone()).unwrap_or_default();
        let count = |name: &str| self.events.iter().filter(|fired| fired.name == name).count();
        let is_whole = |name: &str| batches.iter().filter(|batch| batch.is(name)).count() >= count(name);
        let told: Vec<bool> = self.events.iter().map(|fired| is_whole(&fired.name)).collect();
        // From the end, since the account of a resumed session may begin with the earlier one's.
        for (fired, _) in self.events.iter_mut().zip(told).rev().filter(|(_, told)| *told) {
            let Some(at) = batches.iter().rposition(|batch| batch.is(&fired.name)) else { continue };
            let payload = Payload::parse(host, None, fired.payload.as_bytes()).ok();
            let expected = payload.as_ref().map(|payload| registry.for_event(payload)).unwrap_or_default();
            let mut batch = batches.remove(at);
            batch.name_runs(&expected);
            let runs = batch.runs.iter().map(|run| run.judge(&fired.name, payload.as_ref()));
            let asked = questions.iter().filter_map(|question| as_run(question, fired, &expected));
            fired.ran = Some(runs.chain(asked).collect());
        }
        batches.retain(|batch| !self.events.iter().any(|fired| batch.is(&fired.name) && fired.ran.is_some()));
        let judged = batches.iter().flat_map(|batch| batch.runs.iter().map(|run| run.judge(&batch.event, None)));
        self.unrecorded = judged.collect();
        let notices = self.runs().filter_map(|ran| ran.notice.as_ref());
        self.shown = shown.map(|shown| notices.fold(shown, |all, notice| format!("{all}\n{notice}")));
        // The host's own words for a file are better than ours.
        let faults = if faults.is_empty() { registry.dropped } else { faults };
        Self { faults, registered: registry.handlers, commands, halted, ..self }
    }

    pub fn runs(&self) -> impl Iterator<Item = &Ran> {
        self.events.iter().flat_map(Fired::runs).chain(&self.unrecorded)
    }

    pub fn all_faults(&self) -> Vec<&str> {
        let mut found = Vec::new();
        for fault in self.faults.iter().chain(self.runs().filter_map(|ran| ran.fault.as_ref())) {
            if !found.contains(&fault.as_str()) {
                found.push(fault.as_str());
            }
        }
        found
    }

    pub fn tells_runs(&self) -> bool {
        self.events.iter().any(|fired| fired.ran.is_some())
    }

    pub fn has_harness(&self) -> bool {
        !self.registered.is_empty() || !self.faults.is_empty() || self.runs().next().is_some()
    }

    /// The event of a prompt that a hook kept from the model. `None` stands for the session's first prompt.
    pub fn blocked_prompt(&self, turn: Option<usize>) -> Option<&Fired> {
        let traffic = self.traffic.as_ref();
        let (since, was_sent) = match turn {
            Some(turn) => traffic?.turns.get(&turn).map(|turn| (turn.since, turn.answer.is_some()))?,
            None => (0, traffic.is_some_and(|traffic| traffic.opening.is_some())),
        };
        let fired = self.events.get(since..)?.iter().find(|fired| fired.is(HookEvent::Prompt))?;
        // A live session's transcript holds a blocked prompt too.
        let blocked = fired.was_refused().unwrap_or(!self.live && self.trouble.is_none()) && (self.live || !was_sent);
        blocked.then_some(fired)
    }
}

impl Batch {
    fn is(&self, event: &str) -> bool {
        self.is_recorded && self.event == event
    }

    /// Some hosts give a hook's label for its command, and some nothing at all.
    fn name_runs(&mut self, expected: &[&Handler]) {
        let is_named = |handler: &Handler| self.runs.iter().any(|run| handler.is_called(&run.handler));
        let others = expected.iter().filter(|handler| handler.kind != HandlerKind::Prompt && !is_named(handler));
        let any = others.map(|handler| handler.line.as_str()).collect::<Vec<_>>().join(" or ");
        for run in &mut self.runs {
            match expected.iter().find(|handler| handler.is_called(&run.handler)) {
                Some(handler) => run.handler = handler.line.clone(),
                None if run.handler.is_empty() => run.handler = any.clone(),
                None => {}
            }
        }
    }
}

/// The host puts the event into a `prompt` hook's question.
fn as_run(question: &Question, fired: &Fired, expected: &[&Handler]) -> Option<Ran> {
    let (words, _) = question.text.split_once(fired.payload.as_str())?;
    let is_it = |handler: &&&Handler| handler.line.split("$ARGUMENTS").all(|part| question.text.contains(part.trim()));
    let handler = expected.iter().find(is_it).map_or(words.trim(), |handler| &handler.line);
    Some(Ran { handler: handler.into(), refusal: question.refusal.clone(), ..Ran::default() })
}
