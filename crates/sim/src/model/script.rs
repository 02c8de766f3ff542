//! Which reply comes next, for the agent and for each subagent.

use super::http::{Request, Response};
use super::{Exchange, KEY, Lane, Protocol, Question, Reply, Traffic};
use crate::scenario::{Action, Turn, Verdict};
use serde_json::json;
use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};

/// How often a host may ask past the script's end before it gets errors, so that a looping hook ends.
pub(super) const MAX_OVERRUN: usize = 10;

/// One scripted turn in a host's own tools.
pub struct Step {
    /// A call that the host demands first, if this file exists by then.
    prelude: Option<(PathBuf, Reply)>,
    reply: Box<dyn FnOnce() -> Reply + Send>,
}

impl Step {
    /// For a reply that depends on the files as they are when its turn comes.
    pub fn decided_late(reply: impl FnOnce() -> Reply + Send + 'static) -> Self {
        Self { prelude: None, reply: Box::new(reply) }
    }

    /// For a host that wants a file to be read before it is written.
    pub fn after_reading(file: &Path, read: Reply, write: Reply) -> Self {
        Self { prelude: Some((file.into(), read)), ..write.into() }
    }
}

impl From<Reply> for Step {
    fn from(reply: Reply) -> Self {
        Self::decided_late(|| reply)
    }
}

/// One agent's part.
#[derive(Default)]
struct Part {
    /// By their places in the script. The person's turns have no step.
    to_come: VecDeque<(usize, Option<Step>)>,
    last: Option<usize>,
    /// The next request has the result of a prelude, which belongs to no turn.
    is_in_prelude: bool,
    overrun: usize,
}

pub struct Script {
    turns: Vec<Turn>,
    /// By the turn that starts the subagent.
    parts: BTreeMap<Option<usize>, Part>,
    /// The same turn, by the host's id for the subagent.
    subagents: BTreeMap<String, Option<usize>>,
    /// The latest such turn, until its subagent is heard from.
    delegated: Option<usize>,
    verdict: Option<Verdict>,
    count_events: Box<dyn Fn() -> usize + Send>,
    serial: usize,
    pub(super) traffic: Traffic,
}

impl Script {
    /// `verdict` holds until the first turn.
    pub fn new(
        turns: Vec<(Turn, Option<Step>)>,
        verdict: Option<Verdict>,
        count_events: impl Fn() -> usize + Send + 'static,
    ) -> Self {
        let (turns, steps): (Vec<_>, Vec<_>) = turns.into_iter().unzip();
        let mut parts = BTreeMap::<_, Part>::new();
        for (place, step) in steps.into_iter().enumerate() {
            parts.entry(turns[place].within).or_default().to_come.push_back((place, step));
        }
        let (subagents, count_events) = (BTreeMap::new(), Box::new(count_events));
        Self { turns, parts, subagents, delegated: None, verdict, count_events, serial: 0, traffic: Traffic::default() }
    }

    /// Hosts drop a call whose id they have seen, in a session that is resumed too.
    pub fn in_session(self, index: usize) -> Self {
        Self { serial: index * 100_000, ..self }
    }

    /// The person takes this turn. The agent's that were to come before it are dropped.
    pub fn hand_over(&mut self, place: usize) {
        self.parts.entry(None).or_default().to_come.retain(|(later, _)| *later > place);
        self.begin(place);
    }

    pub(super) fn answer(&mut self, protocol: &dyn Protocol, request: &Request) -> Response {
        if !request.headers.iter().any(|(_, value)| value.ends_with(KEY)) {
            return Response::error(401, "this is not the key that the simulation gave out");
        }
        self.serial += 1;
        let news = || protocol.news(&request.body) + "\n";
        let reply = match protocol.lane(request) {
            Lane::Unknown => return Response::error(404, "the scripted model has no such endpoint"),
            // Some of these are parsed as JSON.
            Lane::Aside => Some(Reply::Text("{}".into())),
            Lane::Compaction => Some(Reply::Text("<summary>The conversation so far.</summary>".into())),
            Lane::Hook(tool) => Some(self.judge(news(), tool)),
            Lane::Main => self.next(None, &news()),
            Lane::Subagent(id) => match *self.subagents.entry(id).or_insert_with(|| self.delegated.take()) {
                Some(parent) => self.next(Some(parent), &news()),
                None => {
                    self.traffic.briefings += &news();
                    Some(Reply::Text("Done.".into()))
                }
            },
        };
        match reply {
            Some(reply) => protocol.respond(request, &reply, self.serial),
            None => Response::error(400, "the script has ended"),
        }
    }

    fn judge(&mut self, text: String, tool: Option<&str>) -> Reply {
        let verdict = self.verdict.clone().unwrap_or(Verdict { ok: true, reason: String::new() });
        self.traffic.questions.push(Question { text, refusal: (!verdict.ok).then(|| verdict.reason.clone()) });
        tool.map_or_else(|| Reply::Text(json!(verdict).to_string()), |tool| Reply::call(tool, json!(verdict)))
    }

    fn hear(&mut self, within: Option<usize>, news: &str) {
        let Part { last, is_in_prelude, .. } = self.parts.entry(within).or_default();
        if std::mem::take(is_in_prelude) {
            return self.traffic.aside.push_str(news);
        }
        let last = *last;
        let heard = match (last.or(within).and_then(|place| self.traffic.turns.get_mut(&place)), last) {
            (Some(turn), Some(_)) => {
                turn.until.get_or_insert_with(&self.count_events);
                turn.answer.get_or_insert_default()
            }
            (Some(parent), None) => &mut parent.briefing,
            (None, _) => self.traffic.opening.get_or_insert_default(),
        };
        heard.push_str(news);
    }

    pub(super) fn next(&mut self, within: Option<usize>, news: &str) -> Option<Reply> {
        self.hear(within, news);
        let part = self.parts.entry(within).or_default();
        let Some((_, Some(step))) = part.to_come.front_mut() else { return self.past_the_end(within) };
        if let Some((_, call)) = step.prelude.take().filter(|(file, _)| file.exists()) {
            part.is_in_prelude = true;
            return Some(call);
        }
        let (place, step) = part.to_come.pop_front()?;
        self.begin(place);
        step.map(|step| (step.reply)())
    }

    fn past_the_end(&mut self, within: Option<usize>) -> Option<Reply> {
        let part = self.parts.entry(within).or_default();
        part.overrun += 1;
        let text = match part.last.map(|last| &self.turns[last]) {
            Some(Turn { action: Action::Say(text), again: true, .. }) if part.overrun <= MAX_OVERRUN => text,
            None if within.is_some() => "Done.",
            _ => {
                self.traffic.overrun.get_or_insert(part.last);
                "The script has ended."
            }
        };
        // Numbered, because hosts take identical replies for a loop.
        (part.overrun <= MAX_OVERRUN).then(|| Reply::Text(format!("{text} ({})", part.overrun)))
    }

    fn begin(&mut self, place: usize) {
        let turn = &self.turns[place];
        let part = self.parts.entry(turn.within).or_default();
        (part.last, part.overrun) = (Some(place), 0);
        self.verdict = turn.prompt_hook.clone();
        self.delegated = matches!(turn.action, Action::Agent { .. }).then_some(place);
        self.traffic.turns.insert(place, Exchange { since: (self.count_events)(), ..Exchange::default() });
    }
}
