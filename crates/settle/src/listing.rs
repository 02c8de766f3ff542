//! Every phase, and where it stands.

use crate::phase::Phase;
use crate::position::{Position, Stage};
use crate::summary::Summary;
use serde::Serialize;
use smtw_base::text::few;
use smtw_project::Project;

#[derive(Serialize)]
pub struct Listed {
    pub phase: String,
    draft: String,
    settled: bool,
    /// Not known for a phase that Cadence settled.
    settled_at: Option<String>,
    /// How many waivers and unproven results it settled with.
    gaps: usize,
    open: Option<Position>,
}

pub fn list(project: &Project) -> Vec<Listed> {
    let listed = |phase: Phase| {
        let settled = phase.is_settled();
        let summary = Summary::load(&phase).ok().flatten();
        Listed {
            draft: phase.draft_file(),
            settled,
            gaps: summary.as_ref().map_or(0, |it| it.waivers.len() + it.unproven.len()),
            settled_at: summary.map(|it| it.settled.at),
            open: (!settled).then(|| Position::of(project, &phase)),
            phase: phase.name,
        }
    };
    Phase::all(project).into_iter().map(listed).collect()
}

impl Listed {
    pub fn standing(&self) -> String {
        let Some(open) = &self.open else {
            let day = self.settled_at.iter().filter_map(|at| at.split('T').next()).map(|day| format!(" on {day}"));
            let gaps = (self.gaps > 0).then(|| format!(", with {} waived or unproven", self.gaps));
            return day.chain(gaps).fold("settled".to_owned(), |text, more| text + &more);
        };
        let stage = match open.stage {
            Stage::Draft => "draft".to_owned(),
            Stage::Build => format!("building, with {} open", few(&open.open_tasks, 4)),
            Stage::Settle if open.refusals > 0 => "refused".to_owned(),
            Stage::Settle => "approved".to_owned(),
        };
        format!("{stage}; next: {}", open.next)
    }
}
