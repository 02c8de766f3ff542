//! What a tool hook needs to know of its session. It grows only by a few bytes for each notice.

use super::record::{Call, Entry, Record};
use super::{Fold, Identity};
use crate::tree::ContentId;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use smtw_base::clock::{self, DAY, Micros};
use smtw_base::lang::Lang;
use smtw_base::process;
use smtw_syntax::prose::Request;
use std::collections::{BTreeMap, BTreeSet};

/// Calls that were refused get no answer, and pile up. Background calls and checks are kept past this.
const OPEN_CALLS: usize = 64;
const PAST_TURNS: usize = 16;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Turn {
    /// Of the main agent. `None` before the first record.
    pub who: Option<Identity>,
    pub pid: Option<u32>,
    pub ended: bool,
    /// The ledger of the session whose work it carries on.
    #[serde(default)]
    pub continues: Option<String>,
    pub last_event: Micros,
    pub config: Option<Value>,
    pub refused_config: Option<Value>,

    /// How many prompts there have been.
    pub number: u32,
    pub began: Micros,
    pub id: Option<String>,
    pub past_ids: Vec<String>,
    pub request: Request,
    pub lang: Lang,
    /// The person said not to run checks, in this prompt or an earlier one.
    pub checks_forbidden: bool,
    /// The agent has been allowed to stop, and has done nothing since.
    pub at_rest: bool,

    pub open_calls: Vec<OpenCall>,
    /// The last call named files, so a formatter hook may still be writing them.
    pub after_edit: bool,
    /// Blocks in this turn, by gate.
    pub blocks: BTreeMap<String, u32>,
    /// Stops sent back in this turn, by agent.
    pub stops_refused: BTreeMap<String, u32>,
    /// Gates that have blocked and have not been met since.
    pub unmet: BTreeSet<String>,
    pub last_refusal: Option<ContentId>,
    pub heard: usize,
    pub noticed: Vec<String>,
    pub worktrees: BTreeSet<String>,
    pub notes: BTreeMap<String, Value>,
    turn_topics: BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenCall {
    pub call: Call,
    pub agent: String,
    pub opened: Micros,
    pub detached: bool,
}

impl Fold for Turn {
    const NAME: &'static str = "turn";
    const READS_RUNS: bool = false;

    fn apply(&mut self, entry: &Entry) {
        let agent = &entry.agent;
        match &entry.record {
            Record::Started { host, session, pid } => {
                self.who.get_or_insert_with(|| Identity {
                    host: host.clone(),
                    session: session.clone(),
                    agent: agent.clone(),
                });
                (self.pid, self.ended) = (*pid, false);
            }
            Record::Ended | Record::Succeeded => (self.ended, self.open_calls) = (true, Vec::new()),
            Record::Continues { ledger } => self.continues = Some(ledger.clone()),
            Record::Policy { config } => (self.config, self.refused_config) = (Some(config.clone()), None),
            Record::PolicyRefused { config } => self.refused_config = Some(config.clone()),
            Record::Prompt { turn, request, .. } => self.begin(entry, turn, request),
            Record::CallOpened(call) => {
                let open = OpenCall { call: call.clone(), agent: agent.clone(), opened: entry.at, detached: false };
                self.open_calls.push(open);
                let spare = self.open_calls.iter().position(|open| !open.detached && !open.call.checks);
                // Should its answer still come, it is handled as a call whose start went unseen.
                if let Some(spare) = spare.filter(|_| self.open_calls.len() > OPEN_CALLS) {
                    self.open_calls.remove(spare);
                }
                (self.at_rest, self.after_edit) = (false, false);
            }
            Record::CallDetached { id } => {
                self.open_calls.iter_mut().filter(|open| open.call.id == *id).for_each(|open| open.detached = true);
            }
            Record::CallClosed { id, .. } => {
                if let Some(index) = self.open_calls.iter().rposition(|open| open.call.id == *id) {
                    self.after_edit = !self.open_calls.remove(index).call.named.is_empty();
                }
            }
            Record::Looked | Record::Denied { .. } => self.after_edit = false,
            Record::Blocked { gate, .. } => {
                *self.blocks.entry(gate.clone()).or_default() += 1;
                self.unmet.insert(gate.clone());
            }
            Record::Recovered { gate } => drop(self.unmet.remove(gate)),
            Record::Noticed { facts, .. } => self.noticed.push(facts.clone()),
            Record::Stopped { refusal, heard, .. } => {
                self.open_calls.retain(|open| open.detached || open.agent != *agent);
                *self.stops_refused.entry(agent.clone()).or_default() += u32::from(refusal.is_some());
                if self.who.as_ref().is_none_or(|who| who.agent == *agent) {
                    (self.last_refusal, self.heard, self.at_rest) = (*refusal, *heard, refusal.is_none());
                }
                self.after_edit = false;
            }
            Record::Visited { worktree } => drop(self.worktrees.insert(worktree.clone())),
            Record::Note { topic, value, for_turn } => {
                self.notes.insert(topic.clone(), value.clone());
                self.turn_topics.extend(for_turn.then(|| topic.clone()));
            }
            // Others write these into a session's ledger, so they are no sign of life.
            _ => return,
        }
        if !agent.is_empty() {
            self.last_event = entry.at;
        }
    }

    fn inherit(&mut self, predecessor: Self) {
        self.worktrees = predecessor.worktrees;
    }
}

impl Turn {
    fn begin(&mut self, entry: &Entry, id: &Option<String>, request: &Request) {
        if let Some(past) = std::mem::replace(&mut self.id, id.clone()) {
            push_bounded(&mut self.past_ids, past, PAST_TURNS);
        }
        (self.number, self.began, self.request) = (self.number + 1, entry.at, request.clone());
        self.lang = request.lang.unwrap_or(self.lang);
        self.checks_forbidden = request.forbids_checks || self.checks_forbidden && !request.asks_for_checks;
        (self.ended, self.at_rest, self.after_edit, self.last_refusal, self.heard) = (false, false, false, None, 0);
        self.open_calls.retain(|open| open.detached || open.agent != entry.agent);
        self.blocks.clear();
        self.stops_refused.clear();
        for topic in std::mem::take(&mut self.turn_topics) {
            self.notes.remove(&topic);
        }
    }

    pub fn open_call(&self, id: &str) -> Option<&OpenCall> {
        self.open_calls.iter().rfind(|open| open.call.id == id)
    }

    /// It said so, or its host's process is gone.
    pub fn has_ended(&self) -> bool {
        self.ended || self.pid.is_some_and(process::is_gone)
    }

    /// A turn lasts until the next prompt or the session's end, or until a day has passed without an event.
    pub fn is_live(&self) -> bool {
        self.number > 0 && !self.has_ended() && clock::now() - self.last_event < DAY
    }
}

pub(super) fn push_bounded<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(most));
}
