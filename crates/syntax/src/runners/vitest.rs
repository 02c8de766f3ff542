//! Vitest.

use super::args::after;
use super::report::{tally, untimed};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "vitest",
    claims,
    read,
    narrow: |selection, _| selection.arguments("--reporter=verbose", "--testNamePattern"),
    boundary: Boundary::Block(is_summary, |line| line.trim_start().starts_with("Errors ")),
    flags: &[VALUED, "-u --run --update --passWithNoTests --dom --globals --no-file-parallelism --no-isolate"],
    contains: &["tap"],
    choosing: "-c --config",
    marks: &["Tests  "],
    summary: Summary::unless_reporter_in(&["vitest.", "vite.config"]),
    ..Runner::USUAL
};

const VALUED: &str = "-t --testNamePattern -c --config -r --root --dir --reporter --outputFile --project --shard \
    --environment --pool --mode --exclude --testTimeout --maxWorkers --retry --bail --changed --tagsFilter \
    --coverage.reporter";

fn claims(program: &str, args: &[String]) -> Option<Request> {
    if program != "vitest" || after("bench init", args).is_some() {
        return None;
    }
    let (lists, related) = (after("list", args).is_some(), after("related", args).is_some());
    let args = Args::parse(after("run watch dev list", args).unwrap_or(args), VALUED);
    let filters = (args.values("-t --testNamePattern").map(Filter::Pattern))
        .chain(args.typed("--changed").chain(related.then(|| "related".into())).map(Filter::Failures))
        .chain(args.typed("--shard --project --tagsFilter").map(Filter::Opaque));
    Some(Request {
        dir: args.value("-r --root"),
        paths: if related { Vec::new() } else { args.operands().into_iter().chain(args.values("--dir")).collect() },
        paths_are_patterns: true,
        left_out: args.values("--exclude").collect(),
        filters: filters.collect(),
        runs_nothing: lists || args.has("--listTags --clearCache --mergeReports --merge-reports"),
        has_other_reporter: args.has("--reporter -c --config"),
        updates_snapshots: args.has("-u --update"),
        ..Request::default()
    })
}

fn is_summary(line: &str) -> bool {
    line.trim_start().starts_with("Tests  ") && (line.ends_with(')') || line.ends_with("no tests"))
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    let (mut saw_files, mut saw_end) = (false, false);
    for line in output.lines().map(str::trim) {
        let (mark, rest) = line.split_once(' ').unwrap_or_default();
        let outcome = match mark {
            "✓" => Some(Outcome::Passed),
            "×" | "FAIL" => Some(Outcome::Failed),
            "↓" | "□" => Some(Outcome::Skipped),
            _ => None,
        };
        if let Some(outcome) = outcome {
            let mut parts = untimed(rest).split(" > ");
            let file = parts.next().and_then(|head| head.split(' ').find(|word| Language::of_source(word).is_some()));
            let titles: Vec<&str> = parts.collect();
            if file.is_some() && (!titles.is_empty() || mark == "FAIL") {
                report.titled(file, &titles, outcome);
            } else if outcome == Outcome::Passed {
                report.files.extend(file.map(String::from));
                report.parts.push(tally(rest, "test tests").saturating_sub(tally(rest, "skipped todo")));
            }
        } else if is_summary(line) {
            report.close(tally(line, "passed"), tally(line, "failed"), tally(line, "skipped todo expected"));
        } else if line.starts_with("Test Files  ") || line.starts_with("Errors  ") {
            saw_files |= mark == "Test";
            report.parts.push(tally(line, "passed"));
            if tally(line, "failed error errors") > 0 {
                report.note(Trouble::Broken);
            }
        }
        saw_end |= line.starts_with("Duration  ");
        report.watch(line, Trouble::NoTests, &["No test files found"]);
        report.watch(line, Trouble::Threshold, &["ERROR: Coverage for "]);
    }
    if !report.closed && output.contains("TAP version ") {
        return tap::read(output);
    }
    if !saw_files {
        report.failure_signs =
            &[(Side::Before, " FAIL  a.test.js"), (Side::Before, " Test Files  1 failed | 1 passed (2)")];
    }
    // An interrupted run prints the totals so far, which fall short of the number in brackets.
    let planned = output
        .lines()
        .filter(|line| is_summary(line.trim_end()))
        .filter_map(|line| line.trim_end().strip_suffix(')')?.rsplit_once('(')?.1.parse::<u64>().ok());
    let done =
        report.counts.map_or(0, |counts| [counts.passed, counts.failed, counts.skipped].map(u64::from).iter().sum());
    if saw_end
        && report.trouble.is_none()
        && report.counts.is_some_and(|counts| counts.failed == 0)
        && done < planned.fold(0, u64::saturating_add)
    {
        report.note(Trouble::Interrupted);
    }
    report.without_repeats()
}
