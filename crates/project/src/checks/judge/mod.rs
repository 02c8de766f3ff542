//! From a finished line to the runs that it made.

mod by_output;
mod credit;
mod describe;
mod locate;
mod output;
mod pipes;
mod problems;
mod verdict;

pub(super) use output::echoed;

use super::call::is_incidental;
use super::declared::Credit;
use super::recognise::{Invocation, Kind};
use super::scope::{Scope, Workspace};
use super::{Run, Strength, tasks};
use crate::project::Project;
use credit::credit;
use describe::{as_build, describe, finish};
use output::{Output, Seen};
use smtw_base::clock::Micros;
use smtw_base::paths::is_within;
use smtw_syntax::shell::{Step, listed};
use verdict::{Case, blame};

/// What the host told us of a finished line.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shown<'a> {
    /// The line's status. `None` if the host cannot tell, or the line was cut short.
    pub exit: Option<i32>,
    pub output: &'a str,
    /// When the line began, by the clock of the file system. It tells a log that this line wrote from an older one.
    pub began: Option<Micros>,
}

/// An invocation, and what became of it.
struct Judged<'a> {
    index: usize,
    invocation: &'a Invocation,
    seen: &'a Seen,
    run: Run,
    /// The runner printed something that we know.
    left_a_trace: bool,
}

impl Judged<'_> {
    /// It was started by a task that we followed.
    fn is_in_script(&self) -> bool {
        self.invocation.via.depth > usize::from(self.invocation.via.is_unseen)
    }
}

/// The invocations of a line, with those that only its output shows in place of the tasks that stood for them.
fn with_unseen(
    project: &Project,
    steps: &[Step],
    known: &[(usize, Invocation)],
    output: &Output,
) -> Vec<(usize, Invocation)> {
    let unseen = by_output::runs(project, steps, known, output);
    let is_replaced = |(index, vague): &&(usize, Invocation)| {
        let is_inside = |(at, found): &(usize, Invocation)| {
            at == index
                && found.via.section == vague.via.section
                && found.via.depth > vague.via.depth
                && found.dir.as_deref().zip(vague.dir.as_deref()).is_none_or(|(inner, outer)| is_within(inner, outer))
        };
        matches!(vague.kind, Kind::TestScript { .. } | Kind::Task) && unseen.iter().any(is_inside)
    };
    let kept: Vec<_> = known.iter().filter(|one| !is_replaced(one)).cloned().collect();
    let mut all = [unseen, kept].concat();
    all.sort_by_key(|(index, _)| *index);
    all
}

/// The runs that a finished line made. Each invocation and each run comes with the index of its step in `steps`.
pub fn judge(
    project: &Project,
    steps: &[Step],
    invocations: &[(usize, Invocation)],
    shown: Shown,
) -> Vec<(usize, Run)> {
    if invocations.is_empty() && !by_output::may_show_a_run(steps, shown.output) {
        return Vec::new();
    }
    let output = Output::new(steps, invocations, shown);
    let all = &with_unseen(project, steps, invocations, &output)[..];
    let seen: Vec<Seen> = (0..all.len()).map(|position| output.seen(all, position)).collect();
    let last_trace = seen.iter().rposition(|seen| !seen.report.is_blank());
    let workspace = Workspace::default();
    let mut judged = Vec::new();
    for (position, ((index, invocation), seen)) in all.iter().zip(&seen).enumerate() {
        if seen.is_absent && invocation.via.section.as_ref().is_some_and(|section| !section.is_sure) {
            continue;
        }
        let line_went_on = last_trace.is_some_and(|last| last > position);
        let case = Case { project, steps, all, position, invocation, seen, output: &output, line_went_on };
        let mut run = describe(&case, &workspace);
        run.conclude(case.cause());
        judged.push(Judged { index: *index, invocation, seen, run, left_a_trace: !seen.report.is_blank() });
    }
    let scripted = judged.chunk_by(|a, b| a.index == b.index).filter(|group| group.iter().any(Judged::is_in_script));
    // A task runner does not always say which task failed, so this holds only for a line that starts one.
    let is_only_task = |index: usize| steps.iter().filter(|step| step.program() == steps[index].program()).count() == 1;
    let script_failed = matches!(scripted.collect::<Vec<_>>()[..], [group] if is_only_task(group[0].index))
        && output.text.lines().any(tasks::reports_failure);
    for group in judged.chunk_by_mut(|a, b| a.index == b.index) {
        blame(group, steps, shown.exit, script_failed, &output.text);
    }

    judged.iter_mut().for_each(|one| finish(project, one, shown.exit));

    let credited = project
        .config
        .checks
        .iter()
        .enumerate()
        .filter_map(|(check, declared)| credit(project, check, declared, &judged, steps, shown.exit));
    let credited: Vec<(usize, Run)> = credited.collect();
    let mut runs: Vec<(usize, Run)> = Vec::new();
    for Judged { index, invocation, run, seen, .. } in judged {
        // A check that covers everything leaves nothing for a second record of the same run to serve.
        let is_recorded = |(at, credit): &(usize, Run)| {
            let is_total = credit.declared.as_ref().is_some_and(Credit::is_total);
            let is_part = !invocation.parts.is_empty() || *at == index;
            match run.strength {
                Strength::Tests => *at == index && is_total && credit.scope == run.scope,
                Strength::Script => is_part,
                Strength::TestScript => is_part && (is_total || matches!(invocation.kind, Kind::Task)),
                // A tool inside a declared check is still on record under its own name.
                Strength::Build => is_part && is_total && run.tool().is_none_or(|tool| credit.tool() == Some(tool)),
            }
        };
        if matches!(invocation.kind, Kind::Other) || credited.iter().any(is_recorded) {
            continue;
        }
        let build = as_build(invocation, &run, seen, shown.exit);
        runs.extend([run].into_iter().chain(build).map(|run| (index, run)));
    }
    runs.extend(credited);
    runs.sort_by_key(|(index, _)| *index);
    // What a container does not mount, it may still have from its image.
    let from_image = |(index, run): (usize, Run)| {
        let unmounted = Run {
            in_unmounted_container: true,
            scope: Scope { mounts: Vec::new(), ..run.scope.clone() },
            ..run.clone()
        };
        (!run.scope.mounts.is_empty()).then_some(unmounted).into_iter().chain([run]).map(move |run| (index, run))
    };
    runs.into_iter().flat_map(from_image).collect()
}

/// Whether something before this step could have kept it from running.
fn may_be_skipped(steps: &[Step], index: usize) -> bool {
    let is_harmless = |step: &Step| is_incidental(step) && !listed("false exit", step.program());
    !steps.iter().take(index).all(is_harmless)
}
