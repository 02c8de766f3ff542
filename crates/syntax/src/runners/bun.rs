//! `bun test`.

use super::args::after;
use super::report::{numbered, tally, untimed};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "bun",
    claims,
    read,
    narrow: |selection, _| selection.arguments("", "--test-name-pattern"),
    boundary: Boundary::Closing(|line| line.starts_with("Ran ") && line.contains(" across ")),
    finds: Finds::BelowHere,
    reports_on_stderr: true,
    fails_without_tests: true,
    flags: &[
        VALUED,
        "-u --update-snapshots --todo --concurrent --randomize --dots --only-failures --pass-with-no-tests",
    ],
    marks: &[" fail\n"],
    summary: Summary::ALWAYS,
    environment: &[("AGENT", "0")],
    ..Runner::USUAL
};

const VALUED: &str = "-t --test-name-pattern --timeout --preload --reporter --reporter-outfile --cwd --shard \
    --path-ignore-patterns --files-from --rerun-each --retry --seed --coverage-reporter --coverage-dir \
    --max-concurrency --env-file";

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let args = Args::parse(after("test", args).filter(|_| program == "bun")?, VALUED);
    let filters = (args.values("-t --test-name-pattern").map(Filter::Pattern))
        .chain(args.typed("--shard --files-from").map(Filter::Opaque))
        .chain(args.typed("--changed --only --path-ignore-patterns").map(Filter::Unsure));
    Some(Request {
        dir: args.value("--cwd"),
        paths: args.operands(),
        paths_are_patterns: true,
        left_out: args.values("--path-ignore-patterns").collect(),
        filters: filters.collect(),
        updates_snapshots: args.has("-u --update-snapshots"),
        ..Request::default()
    })
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    let mut file = None;
    let mut none_failed = false;
    for line in output.lines().map(str::trim_end) {
        match line.strip_prefix(' ').and_then(numbered) {
            Some((count, "pass")) => report.count(count, 0, 0),
            Some((count, "skip" | "todo")) => report.count(0, 0, count),
            Some((count, "fail")) if count > 0 || report.counts.is_some() => report.close(0, count, 0),
            Some((_, "fail")) => none_failed = true,
            Some((_, "error" | "errors")) if report.closed || none_failed => report.note(Trouble::Broken),
            _ => {}
        }
        if line.starts_with("Ran ") && line.contains(" across ") {
            report.parts.push(tally(line, "file files"));
            // `| tail -3` cuts off the line with the passes. Only a test that ran calls `expect`.
            if none_failed && !report.closed && output.contains(" expect() call") {
                report.closed = true;
            }
        }
        if let Some(path) = line.strip_suffix(':').filter(|path| is_test_file(path)) {
            file = Some(path);
        }
        report.watch(line, Trouble::NoTests, &["The following filters did not match", "No tests found"]);
        let (outcome, title) = match line.split_once(' ') {
            Some(("(pass)" | "✓", title)) => (Outcome::Passed, title),
            Some(("(fail)" | "✗", title)) => (Outcome::Failed, title),
            Some(("(skip)" | "(todo)" | "»", title)) => (Outcome::Skipped, title),
            _ => continue,
        };
        report.titled(file, &untimed(title).split(" > ").collect::<Vec<_>>(), outcome);
    }
    report.without_repeats()
}
