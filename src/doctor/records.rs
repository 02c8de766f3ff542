//! The health of the sessions' ledgers, and of the Python tool's.

use super::Findings;
use crate::reporting::history::old_ledger;
use serde::Serialize;
use smtw_project::Project;
use smtw_project::ledger::Ledger;
use smtw_supervise::Standing;
use std::collections::BTreeMap;

#[derive(Serialize)]
pub struct RecordsReport {
    pub active_turns: usize,
    open_invocations: usize,
    pub ledger_health: &'static str,
    provenance_health: &'static str,
    pub current_turn: String,
    pub block_counters: BTreeMap<&'static str, u32>,
    pub verification_freshness: &'static str,
    /// A live session's record has holes, so its peers cannot tell what it holds.
    pub coordination_degraded: bool,
    #[serde(skip)]
    pub sessions: Vec<Standing>,
}

impl RecordsReport {
    pub fn of(project: &Project, findings: &mut Findings) -> Self {
        let errors_before = findings.errors.len();
        let old = old_ledger::read(&project.state).unwrap_or_else(|error| {
            findings.errors.push(format!("{error:#}. It is the Python tool's: move it out of the project."));
            Default::default()
        });
        let observed = smtw_project::state::written_scan_rules(&project.state)
            .and_then(|_| smtw_supervise::overview(project))
            .map_err(|error| findings.errors.push(format!("The sessions' work cannot be observed: {error:#}.")));
        let standings = observed.as_deref().unwrap_or_default();
        for damaged in standings.iter().filter(|standing| standing.damaged_lines > 0) {
            let (count, file) = (damaged.damaged_lines, project.relative(&damaged.ledger.path()));
            let findings = if damaged.ended { &mut findings.warnings } else { &mut findings.errors };
            findings
                .push(format!("{count} line(s) of {file} cannot be read. Run `smtw verify` and start a new session."));
        }

        let live: Vec<&Standing> = standings.iter().filter(|standing| standing.live).collect();
        let turns: Vec<&String> = live.iter().map(|standing| &standing.identity).chain(&old.turns).collect();
        let blocks = |gate: &'static str| {
            let of = |standing: &&Standing| match gate {
                "stop" => standing.turn.stops_refused.values().sum::<u32>(),
                _ => standing.turn.blocks.iter().filter(|(code, _)| code.contains(gate)).map(|(_, count)| count).sum(),
            };
            (gate, live.iter().map(of).sum())
        };
        let has_records = !Ledger::all(&project.state).is_empty() || project.state.join("ledger.json").exists();
        Self {
            active_turns: turns.len(),
            open_invocations: old.open_invocations + live.iter().map(|live| live.turn.open_calls.len()).sum::<usize>(),
            ledger_health: match has_records {
                _ if findings.errors.len() > errors_before => "error",
                true => "healthy",
                false => "absent",
            },
            provenance_health: match observed {
                Err(()) => "unsafe",
                Ok(_) if has_records => "healthy",
                Ok(_) => "not_applicable",
            },
            current_turn: match turns[..] {
                [] => "none".into(),
                [only] => only.clone(),
                _ => format!("{} active", turns.len()),
            },
            block_counters: ["stop", "goals", "intent", "design"].map(blocks).into(),
            verification_freshness: if standings.iter().any(Standing::owes) {
                "stale"
            } else if observed.is_err() || standings.iter().any(|standing| !standing.uncheckable.is_empty()) {
                "unknown"
            } else if standings.iter().any(|standing| !standing.covered.is_empty()) {
                "fresh"
            } else {
                "not_applicable"
            },
            coordination_degraded: live.iter().any(|standing| standing.damaged_lines > 0),
            sessions: observed.unwrap_or_default(),
        }
    }
}
