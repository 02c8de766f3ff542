//! Whether a run passed, and if not, why.

use super::output::{Seen, is_missing};
use super::{Judged, may_be_skipped};
use crate::checks::recognise::{Invocation, Kind};
use crate::checks::run::Cause;
use crate::checks::{Verdict, tasks};
use crate::project::Project;
use smtw_syntax::runners::{Filter, Language, Outcome, Request, Trouble};
use smtw_syntax::shell::Step;

/// Why an invocation is no pass, going by its own output and by a status of 0.
pub(super) fn cause(
    project: &Project,
    invocation: &Invocation,
    seen: &Seen,
    exit: Option<i32>,
    all_output: &str,
) -> Option<Cause> {
    let (step, report) = (&invocation.step, &seen.report);
    let plain = Request::default();
    let request = invocation.runner().map_or(&plain, |(_, request)| request);
    let vouched = invocation.via.status_reaches
        && invocation.via.section.as_ref().is_some_and(|section| section.succeeded(all_output));
    let exited_0 = (exit == Some(0) && step.status_reaches || vouched) && !request.status_says_nothing;
    let counts = report.counts.unwrap_or_default();
    let is_partial = report.in_parts && seen.pipes.cut();
    let none_passed = report.closed && report.counts.is_some() && counts.passed == 0;

    if step.background {
        return Some(Cause::Background);
    } else if request.runs_nothing {
        return Some(Cause::OnlyListed);
    } else if report.trouble == Some(Trouble::Interrupted) {
        return Some(Cause::Interrupted);
    } else if counts.failed > 0 && (report.closed || !exited_0)
        || report.named(Outcome::Failed) > 0 && !report.closed && !exited_0
    {
        return Some(Cause::TestsFailed);
    }
    match report.trouble.filter(|&trouble| !exited_0 || trouble == Trouble::NoTests) {
        Some(Trouble::Refused) => return Some(Cause::Refused),
        Some(Trouble::Broken) => return Some(Cause::Broken),
        Some(Trouble::Threshold) => return Some(Cause::Threshold),
        Some(Trouble::NoTests) if counts.passed == 0 => return Some(Cause::NoTests),
        _ => {}
    }
    if none_passed && !is_partial {
        return Some(if counts.skipped > 0 && request.filters.is_empty() { Cause::AllSkipped } else { Cause::NoTests });
    }
    let make_was_idle =
        invocation.via.depth > 0 && report.is_blank() && all_output.lines().any(tasks::reports_idleness);
    match &invocation.kind {
        Kind::TestScript { is_idle: true, .. } => return Some(Cause::NoTests),
        Kind::TestScript { task, .. } if task.was_changed(project) => return Some(Cause::ScriptChanged),
        Kind::Runner(..) | Kind::TestScript { .. } if make_was_idle => return Some(Cause::NoTests),
        _ if invocation.dir.is_none() => return Some(Cause::FolderUnknown),
        _ => {}
    }

    // A filter may have matched nothing, and the lines that would say so are gone.
    let may_be_empty = request.filters.iter().any(Filter::picks_by_name)
        && seen.runner.is_some_and(|runner| !runner.fails_without_tests);
    if may_be_empty && (none_passed || report.is_blank() && (step.stdout_to.is_some() || !seen.pipes.are_empty())) {
        return Some(Cause::Filtered);
    }
    if exited_0 {
        return None;
    }
    if let Kind::Build(builder, _) = &invocation.kind {
        let last = seen.text.lines().rev().find(|line| !line.trim().is_empty() && !line.starts_with("[INFO] -"));
        return last
            .is_none_or(|line| builder.closing.is_empty() || !line.contains(builder.closing))
            .then_some(Cause::Masked);
    }
    if !report.closed {
        return Some(if is_missing(all_output, &invocation.call) { Cause::Missing } else { Cause::Masked });
    }
    let shows_failure = report.failure_signs.is_empty()
        || report.failure_signs.iter().any(|&(side, line)| seen.pipes.let_through(side, line));
    // Killed between two packages, such a runner leaves only green lines.
    let is_timed = step.wrappers.iter().any(|wrapper| wrapper.ends_with("timeout"));
    let may_be_cut_short =
        is_timed && report.in_parts && (seen.pipes.sift() || invocation.language() == Some(Language::Go));
    (!shows_failure || may_be_cut_short || seen.pipes.rewrite()).then_some(Cause::Filtered)
}

/// Lays a failed status on the runs of the step that it came from, unless one of them accounts for it.
pub(super) fn blame(group: &mut [Judged], steps: &[Step], exit: Option<i32>, script_failed: bool, output: &str) {
    let index = group[0].index;
    let status = exit.filter(|&code| code != 0 && steps.get(index).is_some_and(|step| step.ends_line));
    let in_failed_script = script_failed && group.iter().any(|one| one.invocation.via.depth > 0);
    let was_killed = matches!(exit, Some(124 | 130 | 137 | 141 | 143));
    if status.is_none() && !in_failed_script && !was_killed {
        return;
    }
    let has_suite = group.iter().any(|one| one.invocation.is_suite());
    let accounts = |one: &Judged| {
        one.run.cause.is_some_and(|cause| cause.verdict() != Verdict::Unknown || cause == Cause::Interrupted)
    };
    let is_explained = group.iter().any(|one| accounts(one) && one.run.cause != Some(Cause::OnlyListed));
    let ran = in_failed_script || group.iter().any(|one| one.left_a_trace) || !may_be_skipped(steps, index);
    let cause = match status {
        _ if was_killed => Cause::Interrupted,
        _ if !ran => Cause::NeverStarted,
        Some(126 | 127) => Cause::Missing,
        _ if output.lines().any(tasks::reports_absence) => Cause::Missing,
        _ => Cause::Status,
    };
    for one in group {
        let is_open = matches!(one.run.cause, Some(Cause::Masked | Cause::Filtered));
        let is_outermost = one.invocation.via.depth == 0;
        let shares_it =
            !is_explained && (one.invocation.is_suite() || !has_suite) && (status.is_some() || in_failed_script);
        if is_open && (is_outermost || was_killed) || shares_it && (is_open || one.run.cause.is_none()) {
            one.run.conclude(Some(cause));
        }
    }
}
