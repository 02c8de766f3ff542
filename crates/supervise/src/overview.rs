//! Where the sessions stand, for the commands that report on them. They ask the same gates as the hooks do.

use super::project_facts::PassStrength;
use super::{ProjectFacts, Session, place, scan_and_attribute};
use anyhow::Result;
use serde::Serialize;
use smtw_base::clock::{self, DAY};
use smtw_base::lang::Lang;
use smtw_base::{files, git};
use smtw_gates::debt::Debt;
use smtw_gates::wording;
use smtw_project::Project;
use smtw_project::ledger::roster::List;
use smtw_project::ledger::{Evidence, Folded, Identity, Ledger, Turn, Work};
use smtw_settle::coverage::Coverage;

#[derive(Clone, Debug, Serialize)]
pub struct Standing {
    pub identity: String,
    /// Its turn is still open.
    pub live: bool,
    pub ended: bool,
    pub damaged_lines: u32,
    pub changed: Vec<String>,
    pub owed: Vec<OwedCheck>,
    /// Changed code that no check can see.
    pub uncheckable: Vec<String>,
    /// Hosts changed over `ssh`, with no pass there since. They have no check either.
    pub remotes: Vec<String>,
    /// Files that only a command with an unreadable result has seen.
    pub unconfirmed: Vec<Unconfirmed>,
    /// New files that do not parse.
    pub unparsed: Vec<String>,
    pub covered: Vec<Covered>,
    /// Which of the changed lines the tests executed.
    pub coverage: Coverage,
    /// What is red and holds nothing back: excused failures, linters, and tests that no change of the session owes.
    pub failing: Vec<String>,
    pub last_run: Option<LastRun>,
    #[serde(skip)]
    pub ledger: Ledger,
    #[serde(skip)]
    pub turn: Turn,
    #[serde(skip)]
    pub work: Work,
}

#[derive(Clone, Debug, Serialize)]
pub struct OwedCheck {
    pub check: String,
    /// The narrowest line that would clear it. `None` for a script that failed, which we never run.
    pub command: Option<String>,
    pub files: Vec<String>,
    pub why: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Covered {
    pub file: String,
    pub by: LastRun,
    pub strength: PassStrength,
}

#[derive(Clone, Debug, Serialize)]
pub struct Unconfirmed {
    pub file: String,
    pub by: LastRun,
}

#[derive(Clone, Debug, Serialize)]
pub struct LastRun {
    pub command: String,
    pub verdict: smtw_project::checks::Verdict,
    pub strength: smtw_project::checks::Strength,
    pub counts: Option<smtw_syntax::runners::Counts>,
    pub at: String,
}

impl LastRun {
    pub(crate) fn of(evidence: &Evidence) -> Self {
        let (run, at) = (&evidence.ran.run, clock::timestamp(evidence.recorded));
        Self {
            command: run.command.clone(),
            verdict: run.verdict,
            strength: run.strength,
            counts: run.counts,
            at: format!("{at:.0}"),
        }
    }
}

impl Standing {
    /// It owes something that a check could clear.
    pub fn owes(&self) -> bool {
        !self.owed.is_empty()
    }

    /// The files and hosts that are not owed, and that nothing has verified either.
    pub fn unverifiable(&self) -> Vec<String> {
        let unconfirmed = self.unconfirmed.iter().map(|it| &it.file);
        let files = self.uncheckable.iter().chain(&self.unparsed).chain(unconfirmed).cloned();
        files.chain(self.remotes.iter().map(|host| format!("{host}:"))).collect()
    }

    /// As a person would say it: `Claude Code (5f1c09aa)`.
    pub fn label(&self) -> String {
        label(&self.identity)
    }
}

/// A session's identity as a person would say it.
pub fn label(identity: &str) -> String {
    let mut parts = identity.split(':');
    match parts.next().and_then(smtw_hosts::Host::named).zip(parts.next()) {
        Some((host, session)) => format!("{} ({})", host.title(), session.chars().take(8).collect::<String>()),
        None => identity.to_owned(),
    }
}

/// The repository's other checkouts in which a session has worked, each with its path from this one.
pub fn other_worktrees(project: &Project) -> Vec<(String, Project)> {
    let main = place::main_checkout(&project.root).unwrap_or_else(|| project.root.clone());
    let registry = git::common_dir(&git::own_dir(&main)).join("worktrees");
    let linked = files::names_in(&registry).into_iter().filter_map(|name| {
        let link = files::read_text(&registry.join(&name).join("gitdir")).ok()?;
        Some(registry.join(name).join(link.trim()).parent()?.to_owned())
    });
    let visited = live_sessions(project).into_iter().flat_map(|(_, turn)| turn.worktrees);
    let roots = linked.chain(visited.map(|worktree| project.root.join(worktree))).chain([main]);
    let roots: std::collections::BTreeSet<_> = roots.map(|root| files::resolve(&root)).collect();
    let opened = roots.into_iter().filter_map(|root| Project::open(&root).ok().filter(|opened| opened.root == root));
    let used = opened.filter(|other| other.root != project.root && other.state.join("sessions").exists());
    used.map(|other| (project.relative(&other.root), other)).collect()
}

/// The sessions that are live or may owe, and the latest one. The most recently active is last.
pub fn overview(project: &Project) -> Result<Vec<Standing>> {
    let listed = [List::Owing, List::Pending].map(|list| list.ledgers(&project.state)).concat();
    let live: Vec<Ledger> = live_sessions(project).into_iter().map(|(ledger, _)| ledger).collect();
    let mut all = Ledger::all(&project.state);
    let latest = all.last().cloned();
    all.retain(|ledger| listed.contains(ledger) || live.contains(ledger) || Some(ledger) == latest.as_ref());
    let mut standings = revisit(project, &all.iter().collect::<Vec<_>>(), |knowledge, ledger, work| {
        let turn = ledger.fold::<Turn>()?;
        // The hooks judge a session that rewrote the config by the one from before.
        let Some(config) = turn.state.config.clone().filter(|_| turn.state.refused_config.is_some()) else {
            return Ok(standing(knowledge, ledger, turn.state, turn.damaged, work.state));
        };
        let project = Project { config: serde_json::from_value(config)?, ..project.clone() };
        let paths = knowledge.tree.paths();
        Ok(standing(&ProjectFacts::new(&project, knowledge.tree, &paths), ledger, turn.state, turn.damaged, work.state))
    })?;
    standings.sort_by_key(|standing| standing.turn.last_event);
    Ok(standings)
}

/// Scans once, and judges each session on today's content. One that `/clear` replaced is left out: its successor holds
/// its work.
pub fn revisit<T>(
    project: &Project,
    ledgers: &[&Ledger],
    judge: impl Fn(&ProjectFacts, &Ledger, Folded<Work>) -> Result<T>,
) -> Result<Vec<T>> {
    if ledgers.is_empty() {
        return Ok(Vec::new());
    }
    let tree = scan_and_attribute(project, ledgers)?;
    let paths = tree.paths();
    let knowledge = ProjectFacts::new(project, &tree, &paths);
    let mut judged = Vec::new();
    for ledger in ledgers {
        let work = ledger.fold::<Work>()?;
        if !work.state.succeeded {
            judged.push(judge(&knowledge, ledger, work)?);
        }
    }
    Ok(judged)
}

impl ProjectFacts<'_> {
    /// Which of the lines that a session changed the tests executed, where a coverage report can tell.
    pub fn coverage(&self, work: &Work) -> Coverage {
        let changed = work.changed().map(|(path, _)| path).filter(|path| !smtw_base::paths::is_outside(path));
        let baseline = |path: &str| self.text(path, work.files.get(path)?.baseline());
        Coverage::of(self.project, changed, |path| baseline(path).unwrap_or_default())
    }
}

fn standing(knowledge: &ProjectFacts, ledger: &Ledger, turn: Turn, damaged_lines: u32, work: Work) -> Standing {
    let debt = knowledge.debt(&work);
    let owned = |paths: &[&str]| paths.iter().map(|&path| path.to_owned()).collect();
    let lang = knowledge.project.config.language.unwrap_or(Lang::En);
    let owed = debt.owed.iter().map(|owed| OwedCheck {
        check: owed.check.name.clone(),
        command: knowledge.command(owed, &work),
        files: owned(&owed.files),
        why: wording::why(owed, lang),
    });
    let covered = debt.covered.iter().map(|&(file, run)| Covered {
        file: file.to_owned(),
        by: LastRun::of(run),
        strength: knowledge.strength(file, &run.ran.run),
    });
    let unconfirmed =
        debt.unconfirmed.iter().map(|&(file, run)| Unconfirmed { file: file.into(), by: LastRun::of(run) });
    Standing {
        identity: turn.who.as_ref().map_or_else(|| ledger.name.clone(), Identity::to_string),
        live: turn.is_live(),
        ended: turn.has_ended(),
        damaged_lines,
        changed: work.changed().map(|(path, _)| path.to_owned()).collect(),
        owed: owed.collect(),
        uncheckable: owned(&debt.unchecked_code),
        remotes: owned(&debt.remotes),
        unconfirmed: unconfirmed.collect(),
        unparsed: owned(&debt.unparsed),
        covered: covered.collect(),
        coverage: knowledge.coverage(&work),
        failing: failing(&debt, lang),
        last_run: work.runs.last().map(LastRun::of),
        ledger: ledger.clone(),
        turn,
        work,
    }
}

fn failing(debt: &Debt, lang: Lang) -> Vec<String> {
    let red = debt.red.filter(|_| debt.owed.is_empty());
    let runs = red.iter().chain(&debt.excused_runs).chain(&debt.red_linters);
    let tests = debt.excused.iter().filter(|_| red.is_none()).map(|&test| test.to_owned());
    runs.map(|run| wording::no_pass(run, lang)).chain(tests).collect()
}

/// The sessions whose turn is open, the most recently written last. It does not scan.
pub fn live_sessions(project: &Project) -> Vec<(Ledger, Turn)> {
    let recent = Ledger::all(&project.state)
        .into_iter()
        .filter(|ledger| ledger.written_at().is_some_and(|at| clock::now() - at < DAY));
    recent
        .filter_map(|ledger| Some((ledger.clone(), ledger.fold::<Turn>().ok()?.state)))
        .filter(|(_, turn)| turn.is_live())
        .collect()
}

/// The session whose shell started this command. `None` for a person.
/// Where the host's environment does not tell, it is the one with an open call that runs `smtw`.
pub fn session_of_command(project: &Project) -> Result<Option<Session>> {
    let from_open_call = || {
        let turns = live_sessions(project).into_iter().map(|(_, turn)| turn);
        let calls = turns.filter_map(|turn| {
            let open = turn.open_calls.iter().rfind(|open| open.call.what.contains("smtw"))?;
            Some((open.opened, Identity { agent: open.agent.clone(), ..turn.who.clone()? }))
        });
        calls.max().map(|(_, who)| who)
    };
    let Some(who) = smtw_hosts::calling_session().or_else(|| smtw_hosts::called_by_agent().then(from_open_call)?)
    else {
        return Ok(None);
    };
    let mut session = Session::new(project.clone(), who)?;
    if let Some(config) = session.turn.config.clone().filter(|_| session.turn.refused_config.is_some()) {
        session.project.config = serde_json::from_value(config)?;
    }
    Ok((!session.is_new).then_some(session))
}
