//! Putting the steps of a line together into a run of a declared check.

use super::Judged;
use crate::checks::declared::{self, Credit, Declared, Part};
use crate::checks::run::Cause;
use crate::checks::scope::Scope;
use crate::checks::{Run, Strength, Verdict};
use crate::project::Project;
use smtw_syntax::shell::Step;

/// The run of a declared check, if the line ran every one of its steps.
pub(super) fn credit(
    project: &Project,
    check: usize,
    declared: &Declared,
    judged: &[Judged],
    steps: &[Step],
    exit: Option<i32>,
) -> Option<(usize, Run)> {
    judged.iter().find(|one| one.invocation.parts.iter().any(|part| part.check == check))?;
    let wanted = declared.steps(project);
    // Where a script and the runner inside it both stand for a step, the script is the later, and speaks for both.
    let stand_in = |step| judged.iter().rfind(|one| one.invocation.parts.contains(&Part { check, step }));
    let parts: Vec<&Judged> = (0..wanted.len()).map(stand_in).collect::<Option<_>>()?;
    let suites_in = |part: &Judged| -> Vec<&Judged> {
        let is_inside = |one: &&Judged| one.index == part.index && one.invocation.via.depth > part.invocation.via.depth;
        match part.invocation.runner() {
            Some(_) => judged.iter().filter(|one| std::ptr::eq(*one, part)).collect(),
            None => judged
                .iter()
                .filter(is_inside)
                .filter(|one| one.invocation.runner().is_some() && one.invocation.is_suite())
                .collect(),
        }
    };

    let mut causes = Vec::new();
    for (part, wanted) in parts.iter().zip(&wanted) {
        let suites = suites_in(part);
        // A script that exits 0 may have had its reasons to leave a runner out, but not to hide a failure.
        let is_vouched_for = part.run.cause.is_none() && part.invocation.runner().is_none();
        let one_passed = suites.iter().any(|suite| suite.run.cause.is_none());
        let stands = |cause: &Cause| match cause.verdict() {
            Verdict::Failed => true,
            Verdict::NothingRan => !one_passed,
            _ => !is_vouched_for,
        };
        causes.extend(suites.iter().filter_map(|suite| suite.run.cause).filter(stands));
        let speaks_for_itself =
            wanted.status_reaches && (suites.is_empty() || !part.run.cause.is_some_and(Cause::is_hidden));
        causes.extend(part.run.cause.filter(|cause| speaks_for_itself || *cause == Cause::Background));
    }
    if !wanted.iter().any(|step| step.status_reaches) && parts.iter().all(|part| suites_in(part).is_empty()) {
        // `! grep ...` or `a || b`: only the line as it was declared has the status that was meant.
        let last = parts.last()?.index;
        let is_whole_line = steps.get(last).is_some_and(|step| step.line.text.trim().ends_with(&declared.run));
        causes.extend(match exit.filter(|_| is_whole_line) {
            Some(0) => None,
            Some(_) => Some(Cause::Status),
            None => Some(Cause::Masked),
        });
    }

    let suites: Vec<&Judged> = parts.iter().flat_map(|part| suites_in(part)).collect();
    let mut run = suites.first().copied().or(parts.last().copied())?.run.clone();
    for other in suites.iter().skip(1).map(|suite| &suite.run) {
        run.tests.extend(other.tests.iter().cloned());
        run.selectors.extend(other.selectors.iter().cloned());
        run.groups.extend(other.groups.iter().copied().chain(other.counts.map(|counts| counts.passed)));
        run.lists_all_tests &= other.lists_all_tests;
        run.counts = run.counts.zip(other.counts).map(|(a, b)| a.plus(b));
        run.scope = Scope { packages: vec![String::new()], mounts: run.scope.mounts, ..Scope::default() };
    }
    let is_as_declared = |(part, wanted): (&&Judged, &Step)| declared::is_as_declared(project, wanted, part.invocation);
    if parts.iter().zip(&wanted).all(is_as_declared) {
        run.selectors.clear();
    }
    if suites.len() != 1 || parts.len() > 1 {
        run.command = parts.iter().map(|part| part.run.command.as_str()).collect::<Vec<_>>().join(" && ");
    }
    if suites.is_empty() {
        run.scope = Scope { packages: vec![String::new()], mounts: run.scope.mounts, ..Scope::default() };
    }
    run.conclude(causes.into_iter().min_by_key(|cause| cause.verdict() != Verdict::Failed));
    // The person chose this command, so it counts as it stands.
    let run = Run {
        strength: Strength::Tests,
        declared: Some(Credit::new(declared)),
        kind: None,
        rests_on: Vec::new(),
        needs_build: false,
        ..run
    };
    Some((parts.iter().map(|part| part.index).max()?, run))
}
