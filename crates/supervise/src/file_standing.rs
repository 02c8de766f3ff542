//! One file's checks and what covers it, whoever changed it. Asking runs nothing and changes no verdict.

use super::overview::LastRun;
use super::project_facts::PassStrength;
use super::{ProjectFacts, scan_and_attribute};
use anyhow::Result;
use serde::Serialize;
use smtw_base::lang::Lang;
use smtw_base::paths;
use smtw_gates::debt::{self, Debt, DebtFacts as _};
use smtw_gates::wording;
use smtw_project::Project;
use smtw_project::checks::{Check, Role, Selection};
use smtw_project::ledger::roster::List;
use smtw_project::ledger::{Evidence, Ledger, Work};
use smtw_project::tree::{self, ContentId};

#[derive(Clone, Debug, Serialize)]
pub struct FileStanding {
    pub path: String,
    /// What the file is to the checks. `None` for one that is never owed, such as prose.
    pub role: Option<Role>,
    /// The line that runs each check that a change to it owes.
    pub checks: Vec<String>,
    #[serde(flatten)]
    pub state: FileState,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum FileState {
    /// A session changed it, and owes a check.
    Owed {
        why: String,
        command: Option<String>,
    },
    /// A passing run saw the content that it has now.
    Covered {
        by: LastRun,
        strength: PassStrength,
    },
    Unconfirmed {
        by: LastRun,
    },
    /// It has a check, no session owes it, and no passing run on record saw this content.
    NotSeen,
    NoCheck,
    NeverOwed,
}

impl FileState {
    pub fn describe(&self) -> String {
        match self {
            Self::Owed { why, .. } => format!("owed: {why}"),
            Self::Covered { by, strength } => format!("covered by `{}`: {}", by.command, strength.describe()),
            Self::Unconfirmed { by } => format!("unconfirmed: the result of `{}` could not be read", by.command),
            Self::NotSeen => "no passing run on record saw this content".into(),
            Self::NoCheck => "no check can see it".into(),
            Self::NeverOwed => "no check is ever owed for it".into(),
        }
    }
}

/// `paths` are from the root.
pub fn file_standings(project: &Project, paths: &[String]) -> Result<Vec<FileStanding>> {
    let tree = scan_and_attribute(project, &List::Owing.ledgers(&project.state).iter().collect::<Vec<_>>())?;
    let all_paths = tree.paths();
    let knowledge = ProjectFacts::new(project, &tree, &all_paths);
    let mut works = Vec::new();
    for ledger in Ledger::all(&project.state).into_iter().rev() {
        works.extend(Some(ledger.fold::<Work>()?.state).filter(|work| !work.succeeded));
    }
    let is_involved = |work: &&Work| paths.iter().any(|path| work.files.contains_key(path));
    let debts: Vec<(&Work, Debt)> = works.iter().filter(is_involved).map(|work| (work, knowledge.debt(work))).collect();
    let standing = |path: &String| {
        if knowledge.is_exempt(path) {
            return FileStanding { path: path.clone(), role: None, checks: Vec::new(), state: FileState::NeverOwed };
        }
        let sight = knowledge.catalogue.sight(path);
        let line = |check: &Check| knowledge.catalogue.loading(check, &[path]).command(project, &Selection::default());
        let state = (debts.iter().find_map(|(work, debt)| in_a_session(&knowledge, work, debt, path)))
            .or_else(|| seen_since_it_changed(&knowledge, &works, path, &sight.checks))
            .unwrap_or(if sight.checks.is_empty() { FileState::NoCheck } else { FileState::NotSeen });
        FileStanding {
            path: path.clone(),
            role: Some(sight.role),
            checks: sight.checks.iter().map(line).collect(),
            state,
        }
    };
    Ok(paths.iter().map(standing).collect())
}

fn covered(knowledge: &ProjectFacts, path: &str, run: &Evidence) -> FileState {
    FileState::Covered { by: LastRun::of(run), strength: knowledge.strength(path, &run.ran.run) }
}

/// What the done gate says of it, if the session changed it and nobody has since.
fn in_a_session(knowledge: &ProjectFacts, work: &Work, debt: &Debt, path: &str) -> Option<FileState> {
    let now = knowledge.tree.id(path).unwrap_or(ContentId::ABSENT);
    let history = work.files.get(path).filter(|history| history.now() == now)?;
    if let Some(owed) = debt.owed.iter().find(|owed| owed.files.contains(&path)) {
        return Some(FileState::Owed { why: wording::why(owed, Lang::En), command: knowledge.command(owed, work) });
    }
    let saw_it = |(file, run): &&(&str, &Evidence)| {
        let mut later = history.versions.iter().skip(history.seen_count(run));
        *file == path
            && (later.all(|version| version.by.is_own()) || knowledge.same_code(path, history.seen_by(run, path), now))
    };
    let unconfirmed =
        debt.unconfirmed.iter().find(saw_it).map(|(_, run)| FileState::Unconfirmed { by: LastRun::of(run) });
    unconfirmed.or_else(|| debt.covered.iter().find(saw_it).map(|(_, run)| covered(knowledge, path, run)))
}

/// For a file that no session answers for: each of its checks passed when it was last run, after the file last changed.
fn seen_since_it_changed(knowledge: &ProjectFacts, works: &[Work], path: &str, checks: &[Check]) -> Option<FileState> {
    let changed_at = tree::changed_at(&paths::on_disk(&knowledge.project.root, path))?;
    let counts = |check: &Check| {
        let later = works.iter().flat_map(|work| &work.runs).filter(|run| run.ran.as_of >= changed_at);
        let latest =
            later.filter(|run| debt::takes_in(knowledge, &run.ran.run, check, path)).max_by_key(|run| run.recorded);
        latest.filter(|run| run.passed())
    };
    let runs: Vec<&Evidence> = checks.iter().map(counts).collect::<Option<_>>()?;
    runs.first().map(|run| covered(knowledge, path, run))
}
