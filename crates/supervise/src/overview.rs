//! Where the sessions stand, for the commands that report on them. They ask the same gates as the hooks do.

use super::{Knowledge, Session, survey};
use anyhow::Result;
use serde::Serialize;
use smtw_base::clock::{self, DAY};
use smtw_base::lang::Lang;
use smtw_gates::wording;
use smtw_project::Project;
use smtw_project::ledger::roster::List;
use smtw_project::ledger::{Evidence, Folded, Identity, Ledger, Turn, Work};

#[derive(Clone, Debug, Serialize)]
pub struct Standing {
    pub identity: String,
    /// Its turn is still open.
    pub live: bool,
    pub ended: bool,
    pub damaged_lines: u32,
    pub changed: Vec<String>,
    pub owed: Vec<OwedCheck>,
    /// Changed files for which no check exists.
    pub uncheckable: Vec<String>,
    /// Hosts changed over `ssh`, with no pass there since.
    pub remotes: Vec<String>,
    pub covered: Vec<Covered>,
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
    /// The narrowest line that would clear it.
    pub command: String,
    pub files: Vec<String>,
    pub why: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Covered {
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
    fn of(evidence: &Evidence) -> Self {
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
        !self.owed.is_empty() || !self.remotes.is_empty()
    }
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
        Ok(standing(knowledge, ledger, turn.state, turn.damaged, work.state))
    })?;
    standings.sort_by_key(|standing| standing.turn.last_event);
    Ok(standings)
}

/// Scans once, and judges each session on today's content. One that `/clear` replaced is left out: its successor holds
/// its work.
pub fn revisit<T>(
    project: &Project,
    ledgers: &[&Ledger],
    judge: impl Fn(&Knowledge, &Ledger, Folded<Work>) -> Result<T>,
) -> Result<Vec<T>> {
    if ledgers.is_empty() {
        return Ok(Vec::new());
    }
    let tree = survey(project, ledgers)?;
    let paths = tree.paths();
    let knowledge = Knowledge::new(project, &tree, &paths);
    let mut judged = Vec::new();
    for ledger in ledgers {
        let work = ledger.fold::<Work>()?;
        if !work.state.succeeded {
            judged.push(judge(&knowledge, ledger, work)?);
        }
    }
    Ok(judged)
}

fn standing(knowledge: &Knowledge, ledger: &Ledger, turn: Turn, damaged_lines: u32, work: Work) -> Standing {
    let debt = knowledge.debt(&work);
    let owned = |paths: &[&str]| paths.iter().map(|&path| path.to_owned()).collect();
    let lang = knowledge.project.config.language.unwrap_or(Lang::En);
    let owed = debt.owed.iter().map(|owed| OwedCheck {
        check: owed.check.name.clone(),
        command: knowledge.command(owed, &work),
        files: owned(&owed.files),
        why: wording::why(owed, lang),
    });
    Standing {
        identity: turn.who.as_ref().map_or_else(|| ledger.name.clone(), Identity::to_string),
        live: turn.is_live(),
        ended: turn.has_ended(),
        damaged_lines,
        changed: work.changed().map(|(path, _)| path.to_owned()).collect(),
        owed: owed.collect(),
        uncheckable: owned(&debt.uncheckable),
        remotes: owned(&debt.remotes),
        covered: debt
            .covered
            .iter()
            .map(|(file, run)| Covered { file: (*file).to_owned(), by: LastRun::of(run) })
            .collect(),
        last_run: work.runs.last().map(LastRun::of),
        ledger: ledger.clone(),
        turn,
        work,
    }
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
