//! Counting what both tools' records say, in one vocabulary.

use serde::Serialize;
use smtw_base::clock::Micros;
use smtw_project::ledger::Identity;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counters {
    pub blocked_attempts: u64,
    /// Times that the agent went on to do what a gate had asked for.
    pub recovered_scopes: u64,
    /// The blocks that those recoveries answered.
    pub resolved_attempts: u64,
    /// Times that a gate gave way.
    pub cap_allows: u64,
}

/// One identity's record.
#[derive(Clone, Debug, Default)]
pub struct Session {
    pub first: Micros,
    pub last: Micros,
    pub passes: u64,
    pub failures: u64,
    pub by_reason: BTreeMap<String, Counters>,
    /// Gates were being recorded while it ran, so a count of zero means none.
    pub observed: bool,
    /// The Python tool had to guess whose some of its events were.
    pub unattributed: bool,
}

/// Something that happened between agents, or between an agent and the guard.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Coordination {
    pub who: Identity,
    pub subject: Option<String>,
    pub category: String,
    pub outcome: String,
    pub reason_code: String,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub sessions: BTreeMap<Identity, Session>,
    pub coordination: Vec<(Micros, Coordination)>,
    /// Some record could not be read, so the counts are lower bounds.
    pub damaged: bool,
}

impl std::ops::Add for Counters {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            blocked_attempts: self.blocked_attempts + other.blocked_attempts,
            recovered_scopes: self.recovered_scopes + other.recovered_scopes,
            resolved_attempts: self.resolved_attempts + other.resolved_attempts,
            cap_allows: self.cap_allows + other.cap_allows,
        }
    }
}

impl Session {
    pub fn total(&self) -> Counters {
        self.by_reason.values().fold(Counters::default(), |total, counters| total + *counters)
    }

    pub fn gate(&mut self, reason_code: &str) -> &mut Counters {
        self.observed = true;
        self.by_reason.entry(reason_code.to_owned()).or_default()
    }

    pub fn ran(&mut self, passed: bool) {
        *if passed { &mut self.passes } else { &mut self.failures } += 1;
    }
}

impl Tally {
    /// Notes that `who` was active at that time.
    pub fn seen(&mut self, who: &Identity, at: Micros) -> &mut Session {
        let session = self.sessions.entry(who.clone()).or_insert(Session { first: at, last: at, ..Session::default() });
        (session.first, session.last) = (session.first.min(at), session.last.max(at));
        session
    }
}
