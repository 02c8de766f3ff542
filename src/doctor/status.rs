//! Where the project stands: the part of a diagnosis that starts no hook, with what each session owes.

use super::project::ProjectReport;
use super::{Findings, hooks};
use crate::reporting::timeline;
use serde::Serialize;
use smtw_base::text::{few, one_line, printable};
use smtw_hosts::Host;
use smtw_project::config::Mode;
use smtw_project::find_root;
use smtw_project::state::Layout;
use smtw_settle::Position;
use smtw_settle::coverage::Coverage;
use smtw_supervise::Standing;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// In one line of `status`, the other files are only counted. `--json` has them all.
const MOST_NAMED: usize = 5;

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
    hooks_registered: bool,
    mode: Mode,
    paused_until: Option<String>,
    sessions: Vec<Standing>,
    /// The sessions of the repository's other checkouts, by the path from this one.
    worktrees: BTreeMap<String, Vec<Standing>>,
    /// Of the uncommitted work, where no session has changed anything and a report can tell.
    coverage: Option<Coverage>,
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
        let mut worktrees = BTreeMap::new();
        for (place, worktree) in smtw_supervise::other_worktrees(&project.opened) {
            match smtw_supervise::overview(&worktree) {
                Ok(sessions) => {
                    worktrees.extend(sessions.iter().any(has_something_to_show).then_some((place, sessions)))
                }
                Err(error) => findings.warnings.push(format!("The work in {place} cannot be observed: {error:#}.")),
            }
        }
        // A session keeps the config that it began with, so the hooks are not idle until it ends.
        if project.records.sessions.iter().any(|session| session.live) {
            for action in &mut findings.actions {
                *action = action.replace("the hooks do nothing", "new sessions are not supervised");
            }
        }
        let (status, exit_code) = findings.verdict(&project);
        let records = project.records;
        let is_idle = records.sessions.iter().all(|session| session.changed.is_empty());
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
            hooks_registered: smtw_hosts::is_registered(&root),
            mode: project.opened.config.mode,
            paused_until: smtw_supervise::pause::until(&project.opened).map(smtw_base::clock::local),
            sessions: records.sessions,
            worktrees,
            coverage: is_idle.then(|| Coverage::of_uncommitted(&project.opened)).filter(Coverage::is_measured),
            phase: smtw_settle::position(&project.opened),
            findings,
        }
    }

    fn headline(&self) -> &'static str {
        let is_live = self.sessions.iter().any(|session| session.live);
        match self.status {
            "unsafe" => "Supervision is unsafe: its verdicts cannot be relied on.",
            "inactive" if is_live && self.hooks_registered => {
                "Supervision is off, except for sessions that are still running."
            }
            "inactive" => "Supervision is off.",
            _ if !self.hooks_registered => "No hook is registered, so nothing is supervised.",
            _ if self.mode == Mode::Observe => "Supervision is only observing: nothing is blocked.",
            _ if self.paused_until.is_some() => {
                "The Stop gates are paused, and the guard is on. To end it: smtw resume"
            }
            _ => "Supervision is on.",
        }
    }

    /// One line, with the worst news first.
    pub fn short(&self) -> String {
        let elsewhere =
            self.worktrees.iter().flat_map(|(place, sessions)| sessions.iter().map(move |it| (&**place, it)));
        let all: Vec<(&str, &Standing)> = self.sessions.iter().map(|session| ("", session)).chain(elsewhere).collect();
        let count = |files: fn(&Standing) -> Vec<String>| {
            let placed =
                all.iter().flat_map(|&(place, session)| files(session).into_iter().map(move |file| (place, file)));
            placed.collect::<BTreeSet<_>>().len()
        };
        let counts = [
            (count(|session| session.owed.iter().flat_map(|owed| owed.files.clone()).collect()), "owed"),
            (count(|session| session.failing.clone()), "failing"),
            (count(Standing::unverifiable), "unchecked"),
            (count(|session| session.covered.iter().map(|covered| covered.file.clone()).collect()), "verified"),
        ];
        let state = match self.status {
            "unsafe" => Some("unsafe"),
            "inactive" => Some("off"),
            _ if !self.hooks_registered => Some("no hooks"),
            _ if self.mode == Mode::Observe => Some("observing"),
            _ => self.paused_until.is_some().then_some("paused"),
        };
        let counted = counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
        let parts: Vec<String> = state.map(String::from).into_iter().chain(counted).collect();
        format!("smtw: {}", if parts.is_empty() { "nothing owed".into() } else { parts.join(", ") })
    }

    pub fn describe(&self) -> String {
        let mut lines = vec![self.headline().to_owned()];
        if self.sessions.is_empty() && self.worktrees.is_empty() && self.findings.errors.is_empty() {
            lines.push("No session has been recorded, so nothing is owed.".into());
        }
        lines.extend(self.sessions.iter().flat_map(describe_session));
        for (place, sessions) in &self.worktrees {
            lines.push(format!("In {place} (reach it with --root):"));
            let described = sessions.iter().filter(|session| has_something_to_show(session)).flat_map(describe_session);
            lines.extend(described.map(|line| format!("  {line}")));
        }
        lines.extend(self.coverage.iter().flat_map(Coverage::describe).map(|line| format!("Uncommitted: {line}")));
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

fn has_something_to_show(standing: &Standing) -> bool {
    standing.owes() || standing.live && !standing.changed.is_empty()
}

fn describe_session(standing: &Standing) -> Vec<String> {
    let state = match (standing.ended, standing.live) {
        (true, _) => "ended",
        (_, true) => "still running",
        _ => "idle",
    };
    let changed = standing.changed.len();
    let mut lines =
        vec![format!("{}, {state}: {changed} file{} changed", standing.label(), if changed == 1 { "" } else { "s" })];
    for owed in &standing.owed {
        lines.push(format!("  owes {} for {}: {}", owed.check, few(&owed.files, MOST_NAMED), owed.why));
        lines.extend(owed.command.iter().map(|command| format!("    run: {command}")));
    }
    let mut covered: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for it in &standing.covered {
        covered.entry((it.strength, &it.by.command)).or_default().push(&it.file);
    }
    lines.extend(covered.iter().map(|((strength, command), files)| {
        format!("  `{}` covers {}: {}", one_line(command, 100), few(files, MOST_NAMED), strength.describe())
    }));
    lines.extend(standing.coverage.describe().iter().map(|line| format!("  {line}")));
    let hosts = standing.remotes.iter().map(|host| format!("the host {host}"));
    let others = [
        (
            "unconfirmed, as the result could not be read",
            standing.unconfirmed.iter().map(|it| it.file.clone()).collect(),
        ),
        ("not covered, as it does not parse", standing.unparsed.clone()),
        ("no check can see", standing.uncheckable.iter().cloned().chain(hosts).collect()),
        ("still red", standing.failing.clone()),
    ];
    let others = others.into_iter().filter(|(_, files): &(_, Vec<String>)| !files.is_empty());
    lines.extend(others.map(|(what, files)| format!("  {what}: {}", few(files, MOST_NAMED))));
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
