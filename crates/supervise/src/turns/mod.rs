//! Showing what a turn changed, and taking it back.

mod history;
mod take_back;

use crate::net;
use crate::scanning::scan_and_attribute;
use anyhow::Result;
use history::{Changes, History, Stretch};
use serde::Serialize;
use smtw_base::clock::Micros;
use smtw_base::{files, paths};
use smtw_project::Project;
use smtw_project::ledger::{Ledger, Turn};
use smtw_project::tree::{ContentId, Objects, Tree, copies};
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Span {
    LatestTurn,
    /// For an agent that asks in mid-turn: this turn if it has changed anything, or else the one before.
    ThisTurnOrLast,
    Session,
}

/// What one session changed in a span of its turns.
pub struct TurnChanges<'a> {
    project: &'a Project,
    ledger: &'a Ledger,
    tree: Tree,
    objects: Objects,
    began: Micros,
    changes: Changes,
}

#[derive(Debug, Serialize)]
pub struct FileDiff {
    pub path: String,
    /// `added`, `deleted` or `changed`.
    pub status: &'static str,
    /// A unified diff.
    pub diff: Option<String>,
    /// Why there is none.
    pub not_shown: Option<&'static str>,
}

/// The session that was last at work. Ending one is no work.
pub fn latest_session(project: &Project) -> Option<Ledger> {
    let mut latest: Option<(Micros, Ledger)> = None;
    for ledger in Ledger::all(&project.state).into_iter().rev() {
        let best = latest.as_ref().map_or(0, |(at, _)| *at);
        if ledger.written_at().is_some_and(|at| at + smtw_base::clock::SECOND < best) {
            break;
        }
        let entries = ledger.events_from(0);
        let at = entries.filter(|entry| is_activity(&entry.record)).last().map_or(0, |entry| entry.at);
        if at > best {
            latest = Some((at, ledger));
        }
    }
    latest.map(|(_, ledger)| ledger)
}

fn is_activity(record: &smtw_project::ledger::Record) -> bool {
    use smtw_project::ledger::Record::{CallOpened, Prompt, Stopped};
    matches!(record, Prompt { .. } | CallOpened(_) | Stopped { .. })
}

impl<'a> TurnChanges<'a> {
    pub fn of(project: &'a Project, ledger: &'a Ledger, span: Span) -> Result<Self> {
        net::catch_up(project)?;
        let tree = scan_and_attribute(project, &[ledger])?;
        let history = History::read(ledger)?;
        let objects = Objects::new(&project.root);
        let latest = history.turns.len().saturating_sub(1);
        let mut first = if span == Span::Session { 0 } else { latest };
        let mut changes = history.changes(first..=latest, &objects);
        if span == Span::ThisTurnOrLast && changes.files.is_empty() && latest > 0 {
            first = latest - 1;
            changes = history.changes(first..=first, &objects);
        }
        let began = history.turns.get(first).copied().unwrap_or_default();
        Ok(Self { project, ledger, tree, objects, began, changes })
    }

    /// Files that a checkout, pull or merge changed. They are neither shown nor taken back.
    pub fn changed_by_git(&self) -> &[String] {
        &self.changes.from_git
    }

    /// The other worktrees that the session has worked in, each of which has changes of its own.
    pub fn other_worktrees(&self) -> Vec<String> {
        let worktrees = self.ledger.fold::<Turn>().map(|turn| turn.state.worktrees).unwrap_or_default();
        worktrees.into_iter().filter(|worktree| self.project.root.join(worktree).exists()).collect()
    }

    /// A file has several where someone else changed it in between.
    pub fn diffs(&self) -> Vec<FileDiff> {
        let files = self.changes.files.iter();
        files.flat_map(|(path, stretches)| stretches.iter().map(move |stretch| self.diff(path, *stretch))).collect()
    }

    fn diff(&self, path: &str, stretch: Stretch) -> FileDiff {
        let status = match (stretch.before.exists(), stretch.after.exists()) {
            (false, _) => "added",
            (_, false) => "deleted",
            _ => "changed",
        };
        let shown = self.unified(path, stretch);
        FileDiff { path: path.to_owned(), status, not_shown: shown.as_ref().err().copied(), diff: shown.ok() }
    }

    fn unified(&self, path: &str, stretch: Stretch) -> Result<String, &'static str> {
        if paths::is_outside(path) {
            return Err("outside the project");
        }
        if self.tree.ignores(self.project, path) {
            return Err("ignored by git");
        }
        let text = |content| {
            let text = files::decode(&self.bytes(path, content).ok_or("no copy was kept")?);
            if text.contains('\0') { Err("binary") } else { Ok(text) }
        };
        let name = |side: &str, content: ContentId| {
            if content.exists() { format!("{side}/{path}") } else { "/dev/null".into() }
        };
        let (old, new) = (text(stretch.before)?, text(stretch.after)?);
        let diff = similar::TextDiff::configure().timeout(Duration::from_secs(5)).diff_lines(&old, &new);
        let hunks = diff.unified_diff().to_string();
        Ok(format!("--- {}\n+++ {}\n{hunks}", name("a", stretch.before), name("b", stretch.after)))
    }

    /// An absent file has none.
    fn bytes(&self, path: &str, content: ContentId) -> Option<Vec<u8>> {
        if content.exists() { copies::read(self.project, &self.objects, path, content) } else { Some(Vec::new()) }
    }
}
