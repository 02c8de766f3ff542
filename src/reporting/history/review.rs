//! Past sessions put before the gates again, on today's content, for `check` and `report`.

use anyhow::{Context, Result};
use smtw_base::lang::Lang;
use smtw_gates::weakened::Finding;
use smtw_gates::wording;
use smtw_project::Project;
use smtw_project::ledger::{Evidence, Ledger, Turn, Work};
use std::collections::{HashMap, HashSet};

pub struct Reviewed {
    pub ledger: Ledger,
    pub turn: Turn,
    pub work: Work,
    pub damaged_lines: u32,
    pub owed: Vec<Owed>,
    /// Changed code, and hosts as `host:`, that no check sees or that no readable result confirms.
    pub uncheckable: Vec<String>,
    /// Each covered file, with the index of its run in `work.runs`.
    pub covered: Vec<(String, usize)>,
    /// How much each of those passes says of its file.
    pub strengths: Vec<smtw_supervise::PassStrength>,
    /// Which of the changed lines the tests executed.
    pub coverage: smtw_settle::coverage::Coverage,
    /// The latest run of tests, if it is red and nothing has cleared it.
    pub red: Option<usize>,
    /// Weakened tests, and whether a message disclosed each.
    pub findings: Vec<(Finding, bool)>,
}

pub struct Owed {
    pub files: Vec<String>,
    pub why: String,
    /// The narrowest line that would clear it.
    pub command: Option<String>,
}

impl Reviewed {
    pub fn identity(&self) -> String {
        self.turn.who.as_ref().map_or_else(|| self.ledger.name.clone(), ToString::to_string)
    }
}

/// The ledgers whose sessions are `wanted`, the most recently active last.
pub fn choose(project: &Project, wanted: impl Fn(&Ledger, &Turn) -> bool) -> Result<Vec<(Ledger, Turn)>> {
    let mut chosen = Vec::new();
    for ledger in Ledger::all(&project.state) {
        let mut turn = ledger.fold::<Turn>().with_context(|| format!("could not read {}", ledger.name))?.state;
        // A ledger that is damaged throughout must not drop out of every period.
        if turn.last_event == 0 {
            turn.last_event = ledger.written_at().unwrap_or_default();
        }
        if wanted(&ledger, &turn) {
            chosen.push((ledger, turn));
        }
    }
    chosen.sort_by_key(|(_, turn)| turn.last_event);
    Ok(chosen)
}

/// Changes to the `exempt` paths are left out of account.
pub fn review(project: &Project, sessions: &[(Ledger, Turn)], exempt: &[String]) -> Result<Vec<Reviewed>> {
    let owned = |paths: &[&str]| paths.iter().map(|&path| path.to_owned()).collect();
    let turns: HashMap<&str, &Turn> = sessions.iter().map(|(ledger, turn)| (ledger.name.as_str(), turn)).collect();
    let ledgers: Vec<&Ledger> = sessions.iter().map(|(ledger, _)| ledger).collect();
    smtw_supervise::revisit(project, &ledgers, |knowledge, ledger, folded| {
        let (damaged_lines, mut work) = (folded.damaged, folded.state);
        work.files.retain(|path, _| !exempt.contains(path));
        let debt = knowledge.debt(&work);
        let index = |run: &Evidence| work.runs.partition_point(|earlier| earlier.position < run.position);
        let local = debt.owed.iter().map(|owed| Owed {
            files: owned(&owed.files),
            why: wording::why(owed, Lang::En),
            command: knowledge.command(owed, &work),
        });
        let owed_files: HashSet<&str> = debt.owed.iter().flat_map(|owed| owed.files.iter().copied()).collect();
        let unverified = debt.paths().into_iter().filter(|path| !owed_files.contains(path.as_str()));
        let strengths = debt.covered.iter().map(|&(path, run)| knowledge.strength(path, &run.ran.run));
        Ok(Reviewed {
            owed: local.collect(),
            uncheckable: unverified.collect(),
            strengths: strengths.collect(),
            covered: debt.covered.iter().map(|&(path, run)| (path.to_owned(), index(run))).collect(),
            coverage: knowledge.coverage(&work),
            red: debt.red.map(index),
            findings: smtw_supervise::integrity::findings(knowledge, ledger, &work),
            ledger: ledger.clone(),
            turn: turns[ledger.name.as_str()].clone(),
            damaged_lines,
            work,
        })
    })
}
