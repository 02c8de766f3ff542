//! From a finished line to the runs that it made.

use super::call::is_incidental;
use super::declared::{Credit, Declared, Part};
use super::locate::Locator;
use super::output::{Output, Seen, is_missing};
use super::recognise::{Invocation, Kind};
use super::run::Cause;
use super::scope::Scope;
use super::{Run, Strength, Verdict, container, tasks};
use crate::project::Project;
use crate::runners::{Filter, Language, Outcome, Request, Trouble};
use crate::shell::{Place, Step, listed};
use crate::util::clock::Micros;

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
    run: Run,
    /// The runner printed something that we know.
    left_a_trace: bool,
}

/// The runs that a finished line made. Each invocation comes with the index of its step in `steps`, and so does each run.
pub fn judge(
    project: &Project,
    steps: &[Step],
    invocations: &[(usize, Invocation)],
    shown: Shown,
) -> Vec<(usize, Run)> {
    if invocations.is_empty() {
        return Vec::new();
    }
    let output = Output::new(steps, invocations, shown);
    let mut judged = Vec::new();
    for (position, (index, invocation)) in invocations.iter().enumerate() {
        let seen = output.seen(position);
        if seen.is_absent && invocation.via.section.as_ref().is_some_and(|section| !section.is_sure) {
            continue;
        }
        let mut run = describe(project, invocation, &seen);
        run.conclude(cause(project, invocation, &seen, shown.exit, &output.text));
        judged.push(Judged { index: *index, invocation, run, left_a_trace: !seen.report.is_blank() });
    }
    let scripted =
        judged.chunk_by(|a, b| a.index == b.index).filter(|group| group.iter().any(|one| one.invocation.via.depth > 0));
    let script_failed = scripted.count() == 1 && output.text.lines().any(tasks::reports_failure);
    for group in judged.chunk_by_mut(|a, b| a.index == b.index) {
        blame(group, steps, shown.exit, script_failed, &output.text);
    }

    let credited = project
        .config
        .checks
        .iter()
        .enumerate()
        .filter_map(|(check, declared)| credit(project, check, declared, &judged, steps, shown.exit));
    let credited: Vec<(usize, Run)> = credited.collect();
    let mut runs: Vec<(usize, Run)> = Vec::new();
    for Judged { index, invocation, run, .. } in judged {
        // A check that covers everything leaves nothing for a second record of the same run to serve.
        let is_recorded = |(at, credit): &(usize, Run)| {
            *at == index && credit.scope == run.scope && credit.declared.as_ref().is_some_and(Credit::is_total)
        };
        if matches!(invocation.kind, Kind::Other) || credited.iter().any(is_recorded) {
            continue;
        }
        let build = as_build(invocation, &run, shown.exit);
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
pub(super) fn may_be_skipped(steps: &[Step], index: usize) -> bool {
    let is_harmless = |step: &Step| is_incidental(step) && !listed("false exit", step.program());
    !steps.iter().take(index).all(is_harmless)
}

/// Why an invocation is no pass, going by its own output and by a status of 0.
fn cause(
    project: &Project,
    invocation: &Invocation,
    seen: &Seen,
    exit: Option<i32>,
    all_output: &str,
) -> Option<Cause> {
    let (step, report) = (&invocation.step, &seen.report);
    let plain = Request::default();
    let request = invocation.runner().map_or(&plain, |(_, request)| request);
    let vouched = invocation.via.section.is_some()
        && invocation.via.status_reaches
        && all_output.lines().any(tasks::reports_success);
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
    (!shows_failure || may_be_cut_short).then_some(Cause::Filtered)
}

/// Lays a failed status on the runs of the step that it came from, unless one of them accounts for it.
fn blame(group: &mut [Judged], steps: &[Step], exit: Option<i32>, script_failed: bool, output: &str) {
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

/// Everything about a run but its verdict.
fn describe(project: &Project, invocation: &Invocation, seen: &Seen) -> Run {
    let (step, report) = (&invocation.step, &seen.report);
    let started_in = invocation.dir.clone().unwrap_or_default();
    let from_here = |path: &str| project.relative(&project.root.join(&started_in).join(path));
    let mut run = Run::new(
        step.command().replace(&*project.root.to_string_lossy(), "."),
        started_in.clone(),
        invocation.strength,
    );
    match &invocation.kind {
        Kind::Runner(_, request) if request.run_as_script && report.is_blank() => {
            run.strength = Strength::Script;
            run.selectors = request.paths.iter().take(1).map(|path| from_here(path)).collect();
        }
        Kind::Runner(runner, request) => {
            run.dir = from_here(request.dir.as_deref().unwrap_or(""));
            (run.scope, run.selectors) = Scope::of(project, runner, request, &run.dir);
            let is_recording = |(name, value): &(String, String)| {
                listed("INSTA_UPDATE UPDATE_EXPECT UPDATE_SNAPSHOTS", name) && value != "no"
            };
            run.updates_snapshots = request.updates_snapshots || step.env.iter().any(is_recording);
        }
        Kind::Script(path) => run.selectors = vec![path.clone()],
        Kind::Build(builder, files) => {
            run.scope = Scope { nested: true, ..Scope::whole(project, builder.language, &started_in) };
            run.scope.paths =
                files.iter().map(|file| from_here(file)).filter(|file| project.root.join(file).exists()).collect();
            run.selectors = run.scope.paths.iter().filter(|path| !run.scope.packages.contains(path)).cloned().collect();
        }
        Kind::TestScript { .. } => run.scope = Scope::whole(project, invocation.language(), &started_in),
        Kind::Other => {}
    }

    let locator = Locator::new(project, &run.scope, &run.dir);
    let mut tests = locator.results(&report.tests);
    if report.closed && report.counts.is_some_and(|counts| counts.failed == 0) {
        // They passed when they were tried again.
        tests.retain(|test| test.outcome != Outcome::Failed);
    }
    let is_partial = report.in_parts && !seen.pipes.are_empty();
    run.counts =
        report.counts.filter(|counts| !is_partial || counts.passed > 0 || counts.failed > 0 || !seen.pipes.cut());
    run.lists_all_tests = report.closed
        && !is_partial
        && report.counts.is_some_and(|counts| {
            let named = report.named(Outcome::Passed).saturating_add(report.named(Outcome::Failed));
            named.saturating_add(report.groups) >= counts.passed.saturating_add(counts.failed)
        });
    if run.scope.filters.iter().any(|filter| !matches!(filter, Filter::Failures(_))) {
        let is_told = run.lists_all_tests && tests.iter().all(|test| test.file.is_some());
        let (mut files, kept_out) = if is_told { Default::default() } else { locator.picked() };
        files.extend(tests.iter().filter(|test| test.outcome != Outcome::Skipped).filter_map(|test| test.file.clone()));
        if run.scope.filters.iter().any(|filter| matches!(filter, Filter::Opaque(_))) {
            files.extend(report.files.iter().filter_map(|file| locator.file(file, None)));
        }
        files.sort();
        files.dedup();
        run.scope.files = Some(files);
        run.scope.left_out.extend(kept_out);
    }
    run.tests = tests;

    if invocation.is_suite() && invocation.via.test_script_in.is_some() {
        // What the project's own test script picks is the project's whole suite.
        run.selectors.clear();
        run.scope.launched_in = invocation.via.test_script_in.clone().filter(|dir| !run.scope.packages.contains(dir));
    }
    match &step.place {
        Place::Here => {}
        Place::Remote { host } => run.remote = Some(host.clone()),
        Place::Container { launcher } => {
            let launched_in = step.cwd.as_deref().map(|cwd| project.relative(cwd)).unwrap_or_default();
            let container = container::read(project, &launched_in, launcher);
            run.in_unmounted_container = container.mounts.is_empty();
            if !container.mounts_all_of(run.scope.packages.first().unwrap_or(&run.dir)) {
                run.scope.mounts = container.mounts.into_iter().map(|(source, _)| source).collect();
            }
        }
    }
    run
}

/// A runner that compiles the code and then finds no tests has still made a build.
fn as_build(invocation: &Invocation, run: &Run, exit: Option<i32>) -> Option<Run> {
    let compiles = matches!(invocation.language()?, Language::Rust | Language::Go | Language::Jvm | Language::Dotnet);
    let (_, request) = invocation.runner().filter(|_| compiles && run.verdict == Verdict::NothingRan)?;
    let is_built = exit == Some(0) && invocation.step.status_reaches || run.counts.is_some() && !request.runs_nothing;
    let scope = Scope { paths: Vec::new(), filters: Vec::new(), files: None, ..run.scope.clone() };
    let (remote, in_unmounted_container) = (run.remote.clone(), run.in_unmounted_container);
    is_built.then(|| Run {
        scope,
        remote,
        in_unmounted_container,
        ..Run::new(run.command.clone(), run.dir.clone(), Strength::Build)
    })
}

/// The run of a declared check, if the line ran every one of its steps.
fn credit(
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
        causes.extend(suites.iter().filter_map(|suite| suite.run.cause));
        let speaks_for_itself = wanted.status_reaches && (suites.is_empty() || part.run.cause != Some(Cause::Masked));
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
        run.lists_all_tests &= other.lists_all_tests;
        run.counts = run.counts.zip(other.counts).map(|(a, b)| a.plus(b));
        run.scope = Scope { packages: vec![String::new()], mounts: run.scope.mounts, ..Scope::default() };
    }
    let is_as_declared =
        |(part, wanted): (&&Judged, &Step)| super::declared::is_as_declared(project, wanted, part.invocation);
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
    (run.strength, run.declared) = (Strength::Tests, Some(Credit::new(declared)));
    Some((parts.iter().map(|part| part.index).max()?, run))
}
