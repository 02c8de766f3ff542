//! Jest.

use super::args::after;
use super::report::{Outline, tally, untimed};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "jest",
    claims,
    read,
    narrow: |selection, _| {
        // When it sees an agent, Jest picks a reporter that names no passing test.
        let reporter = selection.per_test.then(|| "--reporters=default".to_owned());
        reporter.into_iter().chain(selection.arguments("--verbose", "--testNamePattern")).collect()
    },
    boundary: Boundary::Closing(is_summary),
    reports_on_stderr: true,
    flags: &[VALUED, SWITCHES],
    choosing: "-c --config",
    marks: &["Tests: "],
    summary: Summary::unless_reporter_in(&["jest.config", "package.json"]),
    ..Runner::USUAL
};

const VALUED: &str = "-t --testNamePattern -c --config --rootDir --testPathPattern --testPathPatterns -w \
    --maxWorkers --testPathIgnorePatterns --reporters --env --testEnvironment --testTimeout --shard --selectProjects \
    --projects --coverageThreshold --coverageReporters --coverageDirectory --collectCoverageFrom --outputFile \
    --changedSince --preset";

const SWITCHES: &str = "-i -b -u -o -f --runInBand --forceExit --detectOpenHandles --passWithNoTests --watchAll \
    --updateSnapshot --findRelatedTests --onlyChanged --lastCommit --onlyFailures --runTestsByPath --json --expand \
    --noStackTrace --logHeapUsage --no-watchman --collectCoverage";

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let args = match program {
        "jest" => args,
        "react-scripts" | "craco" => after("test", args)?,
        _ => return None,
    };
    let args = Args::parse(args, VALUED);
    let related = "--findRelatedTests -o --onlyChanged --changedSince --lastCommit -f --onlyFailures";
    let filters = (args.values("-t --testNamePattern").map(|pattern| Filter::Pattern(format!("(?i){pattern}"))))
        .chain(args.typed(related).map(Filter::Failures))
        .chain(args.typed("--shard --selectProjects").map(Filter::Opaque));
    let operands = if args.has("--findRelatedTests") { Vec::new() } else { args.operands() };
    Some(Request {
        dir: args.value("--rootDir"),
        paths: operands.into_iter().chain(args.values("--testPathPattern --testPathPatterns")).collect(),
        paths_are_patterns: true,
        left_out: args.values("--testPathIgnorePatterns").collect(),
        filters: filters.collect(),
        runs_nothing: args.has("--listTests --collectTests --showConfig --clearCache --init"),
        has_other_reporter: args.has("--reporters --json -c --config"),
        updates_snapshots: args.has("-u --updateSnapshot"),
        ..Request::default()
    })
}

fn is_summary(line: &str) -> bool {
    line.starts_with("Tests: ") && line.ends_with(" total")
}

/// `FAIL test/a.test.js (5.2 s)`, perhaps with a project's name before the path.
fn file_of(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("PASS ").or_else(|| line.strip_prefix("FAIL "))?;
    untimed(rest).split_whitespace().last().filter(|file| Language::of_source(file).is_some())
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    let (mut file, mut outline, mut listing, mut saw_suites) = (None, Outline::default(), false, false);
    for line in output.lines().map(str::trim_end) {
        let text = line.trim_start();
        if let Some(path) = file_of(text) {
            (file, outline, listing) = (Some(path), Outline::default(), true);
            report.files.push(path.into());
        } else if is_summary(line) {
            report.close(tally(line, "passed"), tally(line, "failed"), tally(line, "skipped todo"));
        } else if line.starts_with("Test Suites: ") {
            saw_suites = true;
            report.parts.push(tally(line, "passed"));
            if tally(line, "failed") > 0 {
                report.note(Trouble::Broken);
            }
        } else if let Some(title) = line.strip_prefix("  ● ") {
            listing = false;
            match title {
                "Test suite failed to run" => report.titled(file, &[], Outcome::Failed),
                "Console" => {}
                _ => report.titled(file, &title.split(" › ").collect::<Vec<_>>(), Outcome::Failed),
            }
        } else if listing && line.starts_with("  ") {
            let (outcome, title) = match text.split_once(' ') {
                Some(("✓" | "√", title)) => (Some(Outcome::Passed), untimed(title)),
                Some(("✕" | "×", title)) => (Some(Outcome::Failed), untimed(title)),
                Some(("○" | "✎", title)) => {
                    (Some(Outcome::Skipped), title.split_once(' ').map_or(title, |(_, title)| title))
                }
                _ => (None, text),
            };
            let titles = outline.visit(line, title);
            outcome.inspect(|&outcome| report.titled(file, &titles, outcome));
        } else if line.starts_with("Jest: ") && line.contains("threshold") {
            report.note(Trouble::Threshold);
        }
        report.watch(line, Trouble::NoTests, &["No tests found"]);
        report.watch(line, Trouble::Refused, &["● Unrecognized CLI Parameter", "● Validation Error"]);
    }
    // A file that does not load fails no test.
    if !saw_suites {
        report.failure_signs =
            &[(Side::Before, "FAIL a.test.js"), (Side::Before, "Test Suites: 1 failed, 1 passed, 2 total")];
    }
    report.without_repeats()
}
