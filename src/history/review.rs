//! Past sessions put before the gates again, on today's content, for `check` and `report`.

use crate::gates::wording;
use crate::integrity::Finding;
use crate::ledger::{Evidence, Ledger, Turn, Work};
use crate::project::Project;
use crate::supervise::{self, Knowledge};
use crate::util::lang::Lang;
use anyhow::{Context, Result};

pub struct Reviewed {
    pub ledger: Ledger,
    pub turn: Turn,
    pub work: Work,
    pub damaged_lines: u32,
    pub owed: Vec<Owed>,
    /// Changed files for which no check exists.
    pub uncheckable: Vec<String>,
    /// Each covered file, with the index of its run in `work.runs`.
    pub covered: Vec<(String, usize)>,
    /// The latest run of tests, if it is red and nothing has cleared it.
    pub red: Option<usize>,
    /// Weakened tests, and whether a message disclosed each.
    pub findings: Vec<(Finding, bool)>,
}

pub struct Owed {
    /// Paths, or `host:` for a change over `ssh`.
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

/// Changes to the `exempt` paths are left out of account. So is a session that `/clear` replaced: its successor holds
/// its work.
pub fn review(project: &Project, sessions: &[(Ledger, Turn)], exempt: &[String]) -> Result<Vec<Reviewed>> {
    if sessions.is_empty() {
        return Ok(Vec::new());
    }
    let tree = supervise::survey(project, &sessions.iter().map(|(ledger, _)| ledger).collect::<Vec<_>>())?;
    let paths = tree.paths();
    let knowledge = Knowledge::new(project, &tree, &paths);
    let owned = |paths: &[&str]| paths.iter().map(|&path| path.to_owned()).collect();
    let mut reviews = Vec::new();
    for (ledger, turn) in sessions {
        let folded = ledger.fold::<Work>()?;
        let (damaged_lines, mut work) = (folded.damaged, folded.state);
        if work.succeeded {
            continue;
        }
        work.files.retain(|path, _| !exempt.contains(path));
        let debt = knowledge.debt(&work);
        let index = |run: &Evidence| work.runs.partition_point(|earlier| earlier.position < run.position);
        let local = debt.owed.iter().map(|owed| Owed {
            files: owned(&owed.files),
            why: wording::why(owed, Lang::En),
            command: Some(knowledge.command(owed, &work)),
        });
        let remote = debt.remotes.iter().map(|host| Owed {
            files: vec![format!("{host}:")],
            why: format!("{host} was changed, and no check has passed there over ssh since"),
            command: None,
        });
        reviews.push(Reviewed {
            owed: local.chain(remote).collect(),
            uncheckable: owned(&debt.uncheckable),
            covered: debt.covered.iter().map(|&(path, run)| (path.to_owned(), index(run))).collect(),
            red: debt.red.map(index),
            findings: supervise::integrity::findings(&knowledge, ledger, &work),
            ledger: ledger.clone(),
            turn: turn.clone(),
            damaged_lines,
            work,
        });
    }
    Ok(reviews)
}
