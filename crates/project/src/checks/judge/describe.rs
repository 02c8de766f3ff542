//! What a run was of: its place, its scope and its tests.

use super::locate::Locator;
use super::output::Seen;
use crate::checks::recognise::{Invocation, Kind};
use crate::checks::scope::Scope;
use crate::checks::{Run, Strength, Verdict, container};
use crate::project::Project;
use smtw_syntax::runners::{Filter, Language, Outcome};
use smtw_syntax::shell::{Place, listed};

/// Everything about a run but its verdict.
pub(super) fn describe(project: &Project, invocation: &Invocation, seen: &Seen) -> Run {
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
            // What a build script hands its compiler is only the start of what that reads.
            let files = files.iter().filter(|_| invocation.via.depth == 0 || builder.language != Some(Language::C));
            run.scope.paths =
                files.map(|file| from_here(file)).filter(|file| project.root.join(file).exists()).collect();
            run.selectors = run.scope.paths.iter().filter(|path| !run.scope.packages.contains(path)).cloned().collect();
        }
        Kind::TestScript { .. } => run.scope = Scope::whole(project, invocation.language(), &started_in),
        Kind::Other => {}
    }

    add_results(project, &mut run, seen);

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

/// Adds the counts and tests that the output shows, and the files that the filters picked.
fn add_results(project: &Project, run: &mut Run, seen: &Seen) {
    let report = &seen.report;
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
}

/// A runner that compiles the code and then finds no tests has still made a build.
pub(super) fn as_build(invocation: &Invocation, run: &Run, exit: Option<i32>) -> Option<Run> {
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
