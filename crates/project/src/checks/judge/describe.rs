//! What a run was of: its place, its scope and its tests.

use super::locate::Locator;
use super::output::Seen;
use super::verdict::Case;
use super::{Judged, by_output, problems};
use crate::checks::recognise::{Invocation, Kind};
use crate::checks::run::Cause;
use crate::checks::scope::{Scope, Workspace};
use crate::checks::{Run, RunKind, Strength, Typed, Verdict, container, packages, tools};
use crate::project::Project;
use smtw_base::paths::parent;
use smtw_syntax::runners::{self, Features, Filter, Language, Outcome, TestResult, Trouble};
use smtw_syntax::shell::{Place, listed};
use std::collections::{BTreeMap, BTreeSet};

/// Everything about a run but its verdict.
pub(super) fn describe(case: &Case, workspace: &Workspace) -> Run {
    let Case { project, invocation, seen, .. } = *case;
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
            let mut asked = (**request).clone();
            // Go says which packages an import path or a `$(go list ...)` stood for.
            let is_opaque = |filter: &Filter| matches!(filter, Filter::Opaque(_));
            if runner.language == Language::Go && asked.filters.iter().any(is_opaque) && !report.packages.is_empty() {
                asked.filters.retain(|filter| !is_opaque(filter));
                by_output::narrow_to_listing(project, runner, report, &run.dir, &mut asked);
            }
            (run.scope, run.selectors) = Scope::of(project, workspace, runner, &asked, &run.dir);
            let is_recording = |(name, value): &(String, String)| {
                listed("INSTA_UPDATE UPDATE_EXPECT UPDATE_SNAPSHOTS", name) && value != "no"
            };
            run.updates_snapshots = request.updates_snapshots || step.env.iter().any(is_recording);
            run.features = request.features.clone();
            run.measures_coverage = request.measures_coverage
                || step.argv.iter().any(|word| word.text() == "coverage")
                || ["Required test coverage", "coverage: ", "% Stmts"].iter().any(|sign| seen.text.contains(sign));
            let builds = |(_, earlier): &(usize, Invocation)| {
                earlier.tool().is_some_and(|tool| tool.kind == RunKind::Build)
                    || earlier.runner().is_some_and(|(_, request)| !request.skips_build)
            };
            // A script that starts the runner has seen to the build.
            run.needs_build =
                request.skips_build && invocation.via.depth == 0 && !case.all[..case.position].iter().any(builds);
        }
        Kind::Script(path) => run.selectors = vec![path.clone()],
        Kind::Tool(tool, files) => {
            run.dir = from_here(&tools::folder(&invocation.call).unwrap_or_default());
            run.scope = Scope { nested: true, ..Scope::whole(project, workspace, tool.language, &run.dir) };
            // Cargo picks the crates to check as it picks those to test.
            let as_tests = [&["test".to_owned()], invocation.call.args.get(1..).unwrap_or_default()].concat();
            if let Some((runner, request)) =
                runners::claim("cargo", &as_tests).filter(|_| invocation.call.program == "cargo")
            {
                let (Scope { packages, uses, left_out, .. }, _) =
                    Scope::of(project, workspace, runner, &request, &run.dir);
                run.scope = Scope { packages, uses, left_out, nested: false, ..run.scope };
            }
            run.kind = Some(tool.kind);
            run.tool = tool.name(&invocation.call);
            run.features = Features { unknown: run.tool.is_none(), ..Features::of(&invocation.call.args) };
            // What a build script hands its compiler is only the start of what that reads.
            let files = files.iter().filter(|_| invocation.via.depth == 0 || tool.language != Some(Language::C));
            run.scope.paths =
                files.map(|file| from_here(file)).filter(|file| project.root.join(file).exists()).collect();
            run.selectors = run.scope.paths.iter().filter(|path| !run.scope.packages.contains(path)).cloned().collect();
        }
        Kind::TestScript { .. } | Kind::Task => {
            let nested = matches!(invocation.kind, Kind::Task);
            run.scope = Scope { nested, ..Scope::whole(project, workspace, invocation.language(), &started_in) };
            run.features.unknown = true;
        }
        Kind::Other => {}
    }

    add_results(project, &mut run, seen);
    run.typed = typed(project, invocation).filter(|typed| typed.command != run.command || typed.dir != run.dir);
    if invocation.via.is_unseen || invocation.via.is_wrapped || matches!(invocation.kind, Kind::Task) {
        run.rests_on.clone_from(&invocation.via.scripts);
    }

    if invocation.is_suite() && invocation.via.test_script_in.is_some() {
        // What the project's own test script picks is the project's whole suite.
        run.selectors.retain(|selector| run.scope.filters.contains(&Filter::Unsure(selector.clone())));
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

/// The step that the session typed, without its redirections.
fn typed(project: &Project, invocation: &Invocation) -> Option<Typed> {
    let (source, dir) = &invocation.via.typed;
    let redirects = [" 2>", " 1>", " >", " &>"].iter().filter_map(|start| source.find(start)).min();
    let command = redirects.map(|at| &source[..at]).filter(|head| shlex::split(head).is_some()).unwrap_or(source);
    Some(Typed { dir: dir.clone()?, command: command.trim().replace(&*project.root.to_string_lossy(), ".") })
}

/// Adds what is only worth finding out once the verdict is known.
pub(super) fn finish(project: &Project, judged: &mut Judged, exit: Option<i32>) {
    let Judged { invocation, seen, run, .. } = judged;
    if invocation.tool().is_some() && run.verdict == Verdict::Failed {
        run.problem_files = problems::files(project, invocation, seen);
    }
    if run.verdict != Verdict::Passed || invocation.runner().is_none() {
        return;
    }
    let locator = Locator::new(project, &run.scope, &run.dir);
    let is_unsaid = run.scope.language == Some(Language::Go) && run.counts.is_none() && seen.report.tests.is_empty();
    if is_unsaid && let Some(cause) = locator.skipping() {
        return run.conclude(Some(cause));
    }
    // With no status, green lines may be all that a timeout left of a longer run.
    let is_go = run.scope.language == Some(Language::Go)
        && run.scope.filters.iter().all(|filter| !matches!(filter, Filter::Opaque(_)));
    if is_go && exit.is_none() && seen.is_whole() && locator.lacks_a_package(&seen.report.packages) {
        return run.conclude(Some(Cause::Interrupted));
    }
    run.scope.picked_up = picked_up(project, run, seen, &locator);
}

/// The packages of the test files that ran, if the output lists them all.
fn picked_up(project: &Project, run: &Run, seen: &Seen, locator: &Locator) -> Option<Vec<String>> {
    let language = run.scope.language.filter(|language| matches!(language, Language::JavaScript | Language::Python))?;
    let ran = run.tests.iter().filter(|test| test.outcome != Outcome::Skipped);
    let files: BTreeSet<String> = match run.lists_all_tests && seen.report.files.is_empty() {
        true => ran.map(|test| test.file.clone()).collect::<Option<_>>()?,
        false => seen.report.files.iter().map(|file| locator.file(file, None)).collect::<Option<_>>()?,
    };
    let folders: BTreeSet<&str> = files.iter().map(|file| parent(file)).collect();
    let homes: BTreeSet<&str> =
        folders.into_iter().map(|folder| packages::home(project, language, folder, true)).collect();
    (seen.is_whole() && !homes.is_empty()).then(|| homes.into_iter().map(String::from).collect())
}

/// The numbers of passing tests in each file, suite and part, which a message may quote.
fn groups(tests: &[TestResult], parts: &[u32]) -> Vec<u32> {
    let mut sizes: BTreeMap<&str, u32> = BTreeMap::new();
    for test in tests.iter().filter(|test| test.outcome == Outcome::Passed) {
        let suites = ["::", " > ", "/", "[", "."].iter().flat_map(|mark| test.id.match_indices(mark));
        // Go counts its subtests, and people do not.
        let top_level = (!test.id.contains('/')).then_some("");
        let holders: BTreeSet<&str> =
            suites.map(|(at, _)| &test.id[..at]).chain(test.file.as_deref()).chain(top_level).collect();
        holders.into_iter().for_each(|holder| *sizes.entry(holder).or_default() += 1);
    }
    let distinct: BTreeSet<u32> = sizes.into_values().chain(parts.iter().copied()).filter(|&size| size > 0).collect();
    distinct.into_iter().collect()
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
    run.groups = groups(&tests, &report.parts);
    run.lists_all_tests = report.closed
        && !is_partial
        && !report.names_assertions
        && report.counts.is_some_and(|counts| {
            let named = report.named(Outcome::Passed).saturating_add(report.named(Outcome::Failed));
            named.saturating_add(report.groups) >= counts.passed.saturating_add(counts.failed)
        });
    if run.scope.filters.iter().any(|filter| !matches!(filter, Filter::Failures(_) | Filter::Unsure(_))) {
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

/// A runner that compiles the code and then runs no tests has still made a build.
pub(super) fn as_build(invocation: &Invocation, run: &Run, seen: &Seen, exit: Option<i32>) -> Option<Run> {
    let compiles = matches!(invocation.language()?, Language::Rust | Language::Go | Language::Jvm | Language::Dotnet);
    let (_, request) = invocation.runner().filter(|_| compiles && run.verdict == Verdict::NothingRan)?;
    let has_ended = exit == Some(0) && invocation.step.status_reaches
        || seen.report.closed && (request.runs_nothing || run.counts.is_some() || seen.is_whole());
    let is_broken = seen.report.trouble == Some(Trouble::Broken);
    let mut build = Run {
        scope: Scope { paths: Vec::new(), filters: Vec::new(), files: None, ..run.scope.clone() },
        remote: run.remote.clone(),
        in_unmounted_container: run.in_unmounted_container,
        features: run.features.clone(),
        typed: run.typed.clone(),
        rests_on: run.rests_on.clone(),
        ..Run::new(run.command.clone(), run.dir.clone(), Strength::Build)
    };
    build.conclude(is_broken.then_some(Cause::Problems));
    ((has_ended || is_broken) && !request.skips_build).then_some(build)
}
