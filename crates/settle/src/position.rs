//! Where the loop stands, and the next command.

use super::lifecycle;
use super::phase::Phase;
use super::progress::Progress;
use super::words::words;
use serde::Serialize;
use smtw_base::text::{few, one_line};
use smtw_project::Project;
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
    /// The next command is for people only.
    pub waits_on_person: bool,
    #[serde(skip)]
    done_tasks: Vec<String>,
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
            .flat_map(|it| it.draft.tasks.iter().filter(|task| !it.status(&task.id).is_done()))
            .map(|task| task.id.clone())
            .collect();
        let unjudged = progress.as_ref().and_then(Progress::awaits_verdict);
        let ready = progress.as_ref().and_then(|it| {
            it.draft.tasks.iter().find(|task| open_tasks.contains(&task.id) && it.waits_for(task).is_empty())
        });
        let (stage, next) = match (&progress, ready.map(|task| &task.id), unjudged) {
            (None, ..) => (Stage::Draft, "draft approve".into()),
            (_, Some(task), _) => (Stage::Build, format!("task {task} done")),
            (.., Some(id)) => (Stage::Settle, format!("settle --verdict {id}=pass")),
            _ => (Stage::Settle, "settle".into()),
        };
        Self {
            phase: phase.name.clone(),
            draft: phase.draft_file(),
            stage,
            waits_on_person: match stage {
                Stage::Draft => lifecycle::needs_person(project, phase, None),
                Stage::Build => false,
                Stage::Settle => unjudged.is_some(),
            },
            done_tasks: progress
                .iter()
                .flat_map(|it| it.tasks.iter().filter(|(_, state)| state.status.is_done()))
                .map(|(id, _)| id.clone())
                .collect(),
            open_tasks,
            refusals: progress.as_ref().map_or(0, |progress| progress.refusals.len()),
            next: phase.command(project, &next),
            others: Vec::new(),
        }
    }

    /// Whether a message that says "done" says it of a finished task, while others are open.
    pub fn is_partial_report(&self, message: &str) -> bool {
        let names =
            |id: &String| words(message).iter().any(|word| word.trim_end_matches(|c: char| !c.is_ascii()) == id);
        self.done_tasks.iter().any(names) && !self.open_tasks.iter().all(names)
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
