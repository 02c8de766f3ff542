//! The scorecard's three views of a tally, under the Python tool's keys.

use super::iso;
use super::tally::{Coordination, Counters, Session, Tally};
use serde::Serialize;
use smtw_base::clock::{self, Micros};
use smtw_project::ledger::Identity;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "mode", rename_all = "lowercase")]
pub enum Period {
    All,
    Days { days: u32 },
    Session { session_id: String },
}

#[derive(Serialize)]
pub struct SessionRow<'a> {
    pub host: &'a str,
    pub session_id: &'a str,
    pub agent: &'a str,
    attribution: &'static str,
    pub observed: bool,
    complete: bool,
    #[serde(flatten)]
    pub counters: Counters,
    pub verification_ok: u64,
    pub verification_fail: u64,
    first_observed_at: String,
    last_observed_at: String,
    pub by_reason: &'a BTreeMap<String, Counters>,
}

#[derive(Default, Serialize)]
pub struct AgentRow<'a> {
    pub host: &'a str,
    pub agent: &'a str,
    pub sessions: usize,
    complete: bool,
    pub blocked_attempts: u64,
    pub recovered_scopes: u64,
    pub cap_allows: u64,
    pub r2_denies: u64,
    turn_bootstrap_entered: u64,
    turn_bootstrap_recovered: u64,
}

#[derive(Serialize)]
pub struct CoordinationRow<'a> {
    pub host: &'a str,
    pub session_id: &'a str,
    pub agent: &'a str,
    pub subject_agent_key: Option<&'a str>,
    pub category: &'a str,
    pub outcome: &'a str,
    pub reason_code: &'a str,
    pub count: usize,
    first_observed_at: String,
    last_observed_at: String,
}

impl Period {
    /// The earliest time that it takes in.
    pub fn since(&self) -> Micros {
        match self {
            Self::Days { days } => clock::now().saturating_sub(clock::DAY.saturating_mul(Micros::from(*days))),
            _ => Micros::MIN,
        }
    }

    pub fn holds(&self, session: &str, at: Micros) -> bool {
        match self {
            Self::Session { session_id } => session == session_id,
            _ => at >= self.since(),
        }
    }
}

impl std::fmt::Display for Period {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::All => write!(f, "all time"),
            Self::Days { days: 1 } => write!(f, "the last 24 hours"),
            Self::Days { days } => write!(f, "the last {days} days"),
            Self::Session { session_id } => write!(f, "session {session_id}"),
        }
    }
}

impl Tally {
    /// A session that was active in the period counts whole.
    fn sessions_in(&self, period: &Period) -> impl Iterator<Item = (&Identity, &Session)> {
        self.sessions.iter().filter(|(who, session)| period.holds(&who.session, session.last))
    }

    fn coordination_in(&self, period: &Period) -> impl Iterator<Item = &(Micros, Coordination)> {
        self.coordination.iter().filter(|(at, event)| period.holds(&event.who.session, *at))
    }

    pub fn session_rows(&self, period: &Period) -> Vec<SessionRow<'_>> {
        let rows = self.sessions_in(period).map(|(who, session)| SessionRow {
            host: &who.host,
            session_id: &who.session,
            agent: &who.agent,
            attribution: if session.unattributed { "unattributed" } else { "exact" },
            observed: session.observed,
            complete: !self.damaged,
            counters: session.total(),
            verification_ok: session.passes,
            verification_fail: session.failures,
            first_observed_at: iso(session.first),
            last_observed_at: iso(session.last),
            by_reason: &session.by_reason,
        });
        rows.collect()
    }

    pub fn agent_rows(&self, period: &Period) -> Vec<AgentRow<'_>> {
        let mut identities: BTreeMap<&Identity, (Counters, Vec<&Coordination>)> =
            self.sessions_in(period).map(|(who, session)| (who, (session.total(), Vec::new()))).collect();
        for (_, event) in self.coordination_in(period) {
            identities.entry(&event.who).or_default().1.push(event);
        }
        let mut rows = BTreeMap::new();
        for (Identity { host, agent, .. }, (counters, events)) in identities {
            let blank = AgentRow { host, agent, complete: !self.damaged, ..AgentRow::default() };
            let row = rows.entry((host, agent)).or_insert(blank);
            row.sessions += 1;
            row.blocked_attempts += counters.blocked_attempts;
            row.recovered_scopes += counters.recovered_scopes;
            row.cap_allows += counters.cap_allows;
            for event in events {
                match (event.category.as_str(), event.outcome.as_str()) {
                    ("r2_deny", _) => row.r2_denies += 1,
                    ("turn_bootstrap", "entered") => row.turn_bootstrap_entered += 1,
                    ("turn_bootstrap", "recovered") => row.turn_bootstrap_recovered += 1,
                    _ => {}
                }
            }
        }
        rows.into_values().collect()
    }

    pub fn coordination_rows(&self, period: &Period) -> Vec<CoordinationRow<'_>> {
        let mut groups: BTreeMap<&Coordination, (usize, Micros, Micros)> = BTreeMap::new();
        for (at, event) in self.coordination_in(period) {
            let (count, first, last) = groups.entry(event).or_insert((0, *at, *at));
            (*count, *first, *last) = (*count + 1, *at.min(first), *at.max(last));
        }
        let rows = groups.into_iter().map(|(event, (count, first, last))| CoordinationRow {
            host: &event.who.host,
            session_id: &event.who.session,
            agent: &event.who.agent,
            subject_agent_key: event.subject.as_deref(),
            category: &event.category,
            outcome: &event.outcome,
            reason_code: &event.reason_code,
            count,
            first_observed_at: iso(first),
            last_observed_at: iso(last),
        });
        rows.collect()
    }
}
