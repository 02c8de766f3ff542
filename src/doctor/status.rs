//! Where the project stands: the part of a diagnosis that starts no hook, with what each session owes.

use super::project::ProjectReport;
use super::{Findings, hooks};
use crate::reporting::timeline;
use serde::Serialize;
use smtw_base::text::{few, one_line, printable};
use smtw_hosts::Host;
use smtw_project::find_root;
use smtw_project::state::Layout;
use smtw_settle::Position;
use smtw_supervise::Standing;
use std::collections::BTreeMap;
use std::path::Path;

/// Its keys up to `exit_code` are the Python tool's.
#[derive(Serialize)]
pub struct Status {
    active: bool,
    layout: Layout,
    authority: String,
    current_turn: String,
    block_counters: BTreeMap<&'static str, u32>,
    verification_freshness: &'static str,
    coordination_degraded: bool,
    pub exit_code: u8,
    status: &'static str,
    sessions: Vec<Standing>,
    phase: Option<Position>,
    #[serde(flatten)]
    findings: Findings,
}

impl Status {
    pub fn of(start: &Path, named: Option<Host>) -> Self {
        let root = find_root(start).unwrap_or_else(|| start.to_owned());
        let mut findings = Findings::default();
        let project = ProjectReport::of(&root, &mut findings);
        hooks::glance(&root, named, &mut findings);
        let (status, exit_code) = findings.verdict(&project);
        let records = project.records;
        Self {
            active: project.activation_status == "active",
            layout: project.state_layout,
            authority: project.authoritative_state_dir,
            current_turn: records.current_turn,
            block_counters: records.block_counters,
            verification_freshness: records.verification_freshness,
            coordination_degraded: records.coordination_degraded,
            exit_code,
            status,
            sessions: records.sessions,
            phase: smtw_settle::position(&project.opened),
            findings,
        }
    }

    pub fn describe(&self) -> String {
        let supervision = match self.status {
            "inactive" => "off",
            "unsafe" => "unsafe",
            _ => "on",
        };
        let mut lines = vec![format!("Supervision is {supervision}; state {}.", self.layout)];
        if self.sessions.is_empty() && self.findings.errors.is_empty() {
            lines.push("No session has been recorded, so nothing is owed.".into());
        }
        lines.extend(self.sessions.iter().flat_map(describe_session));
        if let Some(position) = &self.phase {
            let stage = format!("{:?}", position.stage).to_uppercase();
            let who = if position.waits_on_person { " (for a person)" } else { "" };
            lines.push(format!("Phase {} is at {stage}. Next{who}: {}", position.phase, position.next));
            if !position.others.is_empty() {
                lines.push(format!("  also unsettled: {}", few(&position.others, 5)));
            }
        }
        lines.extend(self.findings.lines());
        printable(&(lines.join("\n") + "\n"))
    }
}

fn describe_session(standing: &Standing) -> Vec<String> {
    let state = if standing.ended {
        "ended"
    } else if standing.live {
        "live"
    } else {
        "idle"
    };
    let mut lines = vec![format!("{} ({state}), {} changed", standing.identity, standing.changed.len())];
    for owed in &standing.owed {
        lines.push(format!("  owes {} for {}: {}", owed.check, few(&owed.files, 5), owed.why));
        lines.push(format!("    run: {}", owed.command));
    }
    lines.extend(standing.remotes.iter().map(|host| format!("  owes a check on {host}")));
    if !standing.uncheckable.is_empty() {
        lines.push(format!("  no check exists for {}", few(&standing.uncheckable, 5)));
    }
    if standing.damaged_lines > 0 {
        lines.push(format!("  {} lines of its ledger are damaged, so it may owe more", standing.damaged_lines));
    } else if !standing.owes() {
        lines.push("  owes nothing".into());
    }
    lines.extend(standing.last_run.iter().map(|run| {
        format!(
            "  last run: `{}` {} at {}",
            one_line(&run.command, 100),
            timeline::outcome(run.verdict, run.counts),
            run.at
        )
    }));
    lines
}
