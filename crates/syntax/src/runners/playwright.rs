//! Playwright Test.

use super::args::after;
use super::report::{numbered, untimed};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "playwright",
    claims,
    read,
    narrow: |selection, _| selection.arguments("--reporter=list", "--grep"),
    fails_without_tests: true,
    flags: &[VALUED, "-x -u --headed --update-snapshots --last-failed --only-changed --forbid-only --fully-parallel"],
    choosing: "-c --config",
    marks: &[" passed (", " › "],
    summary: Summary::unless_reporter_in(&["playwright.config"]),
    ..Runner::USUAL
};

const VALUED: &str = "-g --grep --grep-invert -c --config --project --reporter -j --workers --retries --timeout \
    --shard --output --trace --repeat-each --max-failures --browser";

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let args = after("test", args).filter(|_| program == "playwright")?;
    let args = Args::parse(args, VALUED);
    let filters = (args.values("-g --grep").map(Filter::Pattern))
        .chain(args.values("--grep-invert").map(Filter::Without))
        .chain(args.typed("--last-failed --only-changed").map(Filter::Failures))
        .chain(args.typed("--shard").map(Filter::Opaque));
    Some(Request {
        paths: args.operands(),
        paths_are_patterns: true,
        filters: filters.collect(),
        has_other_reporter: args.has("--reporter -c --config"),
        runs_nothing: args.has("--list"),
        updates_snapshots: args.has("-u --update-snapshots"),
        ..Request::default()
    })
}

/// `[chromium] › test/a.spec.js:7:3 › suite › title (6ms)`.
fn add(report: &mut Report, text: &str, outcome: Outcome) {
    let mut parts = untimed(text.trim_end_matches(['─', ' '])).split(" › ").skip_while(|part| part.starts_with('['));
    let file = parts.next().and_then(|place| place.rsplitn(3, ':').nth(2));
    if file.is_some() {
        report.titled(file, &parts.collect::<Vec<_>>(), outcome);
    }
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    let mut heading = None;
    for line in output.lines().map(str::trim_end) {
        let (mark, rest) = line.trim_start().split_once(' ').unwrap_or_default();
        if let Some((count, label)) = line.strip_prefix("  ").and_then(numbered) {
            heading = Some(untimed(label));
            match untimed(label) {
                "passed" if label != "passed" => report.close(count, 0, 0),
                "flaky" => report.count(count, 0, 0),
                "failed" if !line.starts_with("   ") => report.close(0, count, 0),
                "skipped" if !line.starts_with("   ") => report.close(0, 0, count),
                "interrupted" => report.note(Trouble::Interrupted),
                _ if label.contains("not a part of any test") => report.note(Trouble::Broken),
                _ => {}
            }
        } else if let Some((_, test)) = numbered(rest) {
            match mark {
                "✓" | "ok" => add(&mut report, test, Outcome::Passed),
                "-" => add(&mut report, test, Outcome::Skipped),
                _ => {}
            }
        } else if heading == Some("failed") && line.starts_with("    ") {
            add(&mut report, line.trim_start(), Outcome::Failed);
        }
        report.watch(line, Trouble::NoTests, &["Error: No tests found"]);
        if !report.closed && report.tests.is_empty() {
            report.watch(line, Trouble::Broken, &["SyntaxError: ", "Error: Cannot find module"]);
        }
    }
    report.failure_signs = &[(Side::Before, "  1 failed")];
    // Failures are listed just above the line with the passes, so anything else above it shows that there were none.
    let above = output.lines().take_while(|line| !line.contains(" passed (")).last();
    if above.is_some_and(|line| line.is_empty()) {
        report.failure_signs = &[];
    }
    report
}
