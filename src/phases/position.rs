//! Where the loop stands, and the next command.

use super::phase::Phase;
use super::progress::{Progress, Status};
use crate::project::Project;
use crate::util::text::{few, one_line};
use serde::Serialize;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Not yet approved.
    Draft,
    /// Approved, with tasks still open.
    Build,
    /// Nothing is left but to prove it.
    Settle,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Position {
    pub phase: String,
    /// The draft's path from the root.
    pub draft: String,
    pub stage: Stage,
    pub open_tasks: Vec<String>,
    pub refusals: usize,
    pub next: String,
    /// The other unsettled phases.
    pub others: Vec<String>,
}

/// The first approved phase that has not settled, or else the first draft.
pub fn position(project: &Project) -> Option<Position> {
    let phases = Phase::unsettled(project);
    let current = phases.iter().find(|phase| phase.path(&phase.progress_file()).exists()).or(phases.first())?;
    let others = phases.iter().filter(|phase| *phase != current).map(|phase| phase.name.clone()).collect();
    Some(Position { others, ..Position::of(project, current) })
}

impl Position {
    pub fn of(project: &Project, phase: &Phase) -> Self {
        let progress = Progress::load(phase).ok().flatten();
        let open_tasks: Vec<String> = progress
            .iter()
            .flat_map(|it| it.draft.tasks.iter().filter(|task| it.status(&task.id) != Status::Done))
            .map(|task| task.id.clone())
            .collect();
        let (stage, next) = match (&progress, open_tasks.first()) {
            (None, _) => (Stage::Draft, "draft approve".into()),
            (_, Some(task)) => (Stage::Build, format!("task {task} done")),
            _ => (Stage::Settle, "settle".into()),
        };
        Self {
            phase: phase.name.clone(),
            draft: phase.draft_file(),
            stage,
            open_tasks,
            refusals: progress.map_or(0, |progress| progress.refusals.len()),
            next: phase.command(project, &next),
            others: Vec::new(),
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Phase {} is ", one_line(&self.phase, 80))?;
        match self.stage {
            Stage::Draft => write!(f, "a draft"),
            Stage::Build => write!(f, "being built, with {} open", few(&self.open_tasks, 4)),
            Stage::Settle => write!(f, "approved and not settled"),
        }?;
        if self.refusals > 0 {
            write!(f, " (refusals: {})", self.refusals)?;
        }
        write!(f, ". Next: `{}`.", one_line(&self.next, 160))?;
        if self.others.is_empty() { Ok(()) } else { write!(f, " Also open: {}.", few(&self.others, 3)) }
    }
}
