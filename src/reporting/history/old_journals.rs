//! The Python tool's `scorecard/*.jsonl` and `agents/*.jsonl`.

use super::tally::{Coordination, Tally};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use smtw_base::clock::Micros;
use smtw_project::ledger::Identity;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind};
use std::path::Path;

#[derive(Deserialize)]
struct Actor {
    host: String,
    session_id: String,
    agent: String,
}

#[derive(Deserialize)]
struct GateEvent {
    event_id: String,
    #[serde(flatten)]
    actor: Actor,
    #[serde(default)]
    turn_id: String,
    reason_code: String,
    action: Action,
    #[serde(default)]
    resolves: Vec<String>,
    #[serde(default)]
    attribution: String,
    occurred_at: Time,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Block,
    Recover,
    CapAllow,
}

#[derive(Deserialize)]
struct CoordinationEvent {
    event_id: String,
    actor: Actor,
    subject_agent_key: Option<String>,
    category: String,
    outcome: String,
    reason_code: String,
    occurred_at: Time,
}

#[derive(Deserialize)]
struct AgentEvent {
    event: Option<String>,
    host: Option<String>,
    session_id: Option<String>,
    agent: Option<String>,
    success: Option<bool>,
    timestamp: Option<Time>,
}

struct Time(Micros);

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let time = super::parse_time(&String::deserialize(deserializer)?);
        time.map(Self).ok_or_else(|| serde::de::Error::custom("not a time"))
    }
}

impl From<Actor> for Identity {
    fn from(actor: Actor) -> Self {
        Self { host: actor.host, session: actor.session_id, agent: actor.agent }
    }
}

/// Call it before adding our own history, which says nothing of when the Python tool began to record gates.
pub fn count(state: &Path, tally: &mut Tally) {
    let recording_since = count_gates(state, tally);
    count_coordination(state, tally);
    count_runs(state, tally);
    for session in tally.sessions.values_mut() {
        session.observed |= recording_since.is_some_and(|since| since <= session.first);
    }
}

/// Gives the time of the first event.
fn count_gates(state: &Path, tally: &mut Tally) -> Option<Micros> {
    let (mut events, mut scopes, mut resolved) = (HashSet::new(), HashSet::new(), HashSet::new());
    read(&state.join("scorecard/gates.jsonl"), tally, |tally, event: GateEvent| {
        if !events.insert(event.event_id) {
            return;
        }
        let who = Identity::from(event.actor);
        let session = tally.seen(&who, event.occurred_at.0);
        session.unattributed |= event.attribution == "legacy_default";
        let counters = session.gate(&event.reason_code);
        match event.action {
            Action::Block => counters.blocked_attempts += 1,
            Action::CapAllow => counters.cap_allows += 1,
            Action::Recover => {
                let scope = (who.to_string(), event.turn_id, event.reason_code);
                counters.recovered_scopes += u64::from(scopes.insert(scope));
                for block in event.resolves {
                    counters.resolved_attempts += u64::from(resolved.insert(block));
                }
            }
        }
    });
    tally.sessions.values().map(|session| session.first).min()
}

fn count_coordination(state: &Path, tally: &mut Tally) {
    let mut events = HashSet::new();
    read(&state.join("scorecard/coordination.jsonl"), tally, |tally, event: CoordinationEvent| {
        let CoordinationEvent { subject_agent_key: subject, category, outcome, reason_code, .. } = event;
        if events.insert(event.event_id) {
            let coordination = Coordination { who: event.actor.into(), subject, category, outcome, reason_code };
            tally.coordination.push((event.occurred_at.0, coordination));
        }
    });
}

fn count_runs(state: &Path, tally: &mut Tally) {
    let logs = fs::read_dir(state.join("agents")).into_iter().flatten().flatten().map(|entry| entry.path());
    for log in logs.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl")) {
        read(&log, tally, |tally, event: AgentEvent| {
            // Events from the time of the first ledger version name no session.
            let (Some(host), Some(session), Some(agent)) = (event.host, event.session_id, event.agent) else { return };
            let Some(Time(at)) = event.timestamp else {
                tally.damaged = true;
                return;
            };
            let session = tally.seen(&Identity { host, session, agent }, at);
            if let (Some("verification"), Some(passed)) = (event.event.as_deref(), event.success) {
                session.ran(passed);
            }
        });
    }
}

fn read<T: DeserializeOwned>(path: &Path, tally: &mut Tally, mut each: impl FnMut(&mut Tally, T)) {
    let file = match File::open(path) {
        Ok(file) => file,
        Err(error) => return tally.damaged |= error.kind() != ErrorKind::NotFound,
    };
    for line in BufReader::new(file).split(b'\n') {
        let Ok(line) = line else { return tally.damaged = true };
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        match serde_json::from_slice(line) {
            Ok(event) => each(tally, event),
            Err(_) => tally.damaged |= !line.is_empty(),
        }
    }
}
