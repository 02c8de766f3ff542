//! The test runners that a check starts, each by its own command.

use super::Check;
use super::recognise::Follower;
use crate::Project;
use smtw_syntax::runners::Runner;
use smtw_syntax::shell::{self, Dialect, Place};

/// One start of a runner on this machine, without the scripts that lead to it.
pub struct RunnerStart {
    pub runner: &'static Runner,
    /// From the root.
    pub dir: String,
    pub line: String,
    pub env: Vec<(String, String)>,
}

impl Check {
    pub fn runner_starts(&self, project: &Project) -> Vec<RunnerStart> {
        let steps = shell::read(&self.run, Dialect::Posix, &project.root.join(&self.dir)).unwrap_or_default();
        let found = steps.iter().flat_map(|step| Follower::follow(project, step, false).found);
        let local = found.filter(|found| found.is_suite() && matches!(found.step.place, Place::Here));
        let starts = local.filter_map(|found| {
            Some(RunnerStart {
                runner: found.runner()?.0,
                line: found.step.source.trim().to_owned(),
                env: found.step.env.clone(),
                dir: found.dir.clone()?,
            })
        });
        starts.collect()
    }
}
