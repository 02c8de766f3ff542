//! Node's own runner, `node --test`, with its TAP, spec and JUnit reporters.

use super::report::{Outline, untimed};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "node",
    claims,
    read,
    narrow,
    boundary: Boundary::Block(
        |line| total(line).is_some_and(|(label, _)| label == "fail"),
        |line| total(line).is_some(),
    ),
    finds: Finds::BelowHere,
    flags: &[
        VALUED,
        "--test --test-only --test-force-exit --test-update-snapshots --experimental-test-coverage \
        --experimental-strip-types --experimental-vm-modules --no-warnings --enable-source-maps",
    ],
    marks: &["# fail ", "ℹ fail ", "<!-- fail "],
    contains: &["tap"],
    summary: Summary::ALWAYS,
    ..Runner::USUAL
};

const VALUED: &str = "-r --require --import --loader --experimental-loader --env-file --conditions -C -e -p --eval \
    --test-name-pattern --test-skip-pattern --test-reporter --test-reporter-destination --test-concurrency \
    --test-timeout --test-shard --tsconfig";

fn claims(program: &str, args: &[String]) -> Option<Request> {
    if !matches!(program, "node" | "nodejs" | "tsx") {
        return None;
    }
    let args = Args::parse(args, VALUED);
    let paths = args.operands();
    let run_as_script = !args.has("--test");
    if run_as_script && (args.has("-c --check -e -p --eval") || !paths.first().is_some_and(|file| is_test_file(file))) {
        return None;
    }
    let pattern = |text: String| match text.strip_prefix('/').and_then(|rest| rest.rsplit_once('/')) {
        Some((pattern, flags)) => format!("{}{pattern}", if flags.contains('i') { "(?i)" } else { "" }),
        None => text,
    };
    let filters = (args.values("--test-name-pattern").map(pattern).map(Filter::Pattern))
        .chain(args.values("--test-skip-pattern").map(pattern).map(Filter::Without))
        .chain(args.typed("--test-shard --test-only").map(Filter::Opaque));
    Some(Request {
        paths,
        filters: filters.collect(),
        has_other_reporter: args.has("--test-reporter"),
        updates_snapshots: args.has("--test-update-snapshots"),
        run_as_script,
        ..Request::default()
    })
}

/// `# pass 2`, `ℹ pass 2` or `<!-- pass 2 -->`.
fn total(line: &str) -> Option<(&str, u32)> {
    let line = line.trim_start_matches('\t').trim_end_matches(" -->");
    let (label, number) = ["# ", "ℹ ", "<!-- "].iter().find_map(|mark| line.strip_prefix(mark))?.split_once(' ')?;
    Some((label, number.trim().parse().ok()?))
}

fn read_spec(output: &str) -> Report {
    let mut report = Report::default();
    let (mut outline, mut open) = (Outline::default(), Vec::new());
    let (mut in_recap, mut place) = (false, None);
    for line in output.lines() {
        let Some((mark, rest)) = line.trim_start().split_once(' ') else { continue };
        let (title, excuse) =
            rest.rsplit_once("ms) # ").map_or((rest, false), |(title, _)| (&rest[..title.len() + 3], true));
        let title = untimed(title);
        if let Some(at) = line.strip_prefix("test at ") {
            place = at.trim_start_matches("file://").rsplitn(3, ':').last();
        } else if line == "✖ failing tests:" {
            in_recap = true;
        } else if let Some(file) = place.take_if(|_| in_recap && mark == "✖") {
            let is_it =
                |test: &&mut Named| test.name == title && test.outcome == Outcome::Failed && test.files.is_empty();
            match report.tests.iter_mut().find(is_it) {
                Some(test) => test.files.push(file.into()),
                None => report.test(title, title, Some(file), Outcome::Failed),
            }
        } else if matches!(mark, "▶" | "✔" | "✖" | "﹣" | "⚠") {
            let titles = outline.visit(line, title);
            if open.pop_if(|suite| *suite == titles).is_some() {
                report.groups += 1;
                continue;
            }
            match mark {
                "▶" => open.push(titles),
                _ if excuse || mark == "﹣" => report.titled(None, &titles, Outcome::Skipped),
                "✔" => report.titled(None, &titles, Outcome::Passed),
                _ => report.titled(None, &titles, Outcome::Failed),
            }
        }
    }
    report
}

fn read(output: &str, request: &Request) -> Report {
    if tape::printed(output) {
        return tape::read(output, request);
    }
    let mut reports = [tap::read(output), read_spec(output), junit::read(output)].into_iter();
    let listed = reports.find(|report| !report.tests.is_empty()).unwrap_or_default();
    let mut report = Report { tests: listed.tests, groups: listed.groups, ..Report::default() };
    let (mut saw_pass, mut saw_cancelled) = (false, false);
    for line in output.lines() {
        match total(line) {
            Some(("pass", passed)) => {
                saw_pass = true;
                report.count(passed, 0, 0);
            }
            Some(("fail", failed)) => {
                report.closed = true;
                report.count(0, failed, 0);
            }
            Some(("cancelled", cancelled)) => {
                saw_cancelled = true;
                report.count(0, cancelled, 0);
            }
            Some(("skipped" | "todo", skipped)) => report.count(0, 0, skipped),
            _ => report.watch(line, Trouble::Refused, &["Could not find '", "node: bad option"]),
        }
        if line.contains("coverage does not meet threshold") {
            report.note(Trouble::Threshold);
        }
    }
    // The line with the passes was cut off, so a zero says nothing.
    report.in_parts = !saw_pass;
    if !saw_pass && !saw_cancelled && report.counts.is_some_and(|counts| counts.failed == 0) {
        (report.closed, report.counts) = (false, None);
    }
    // A file in which a filter left no test is itself reported as a test that passed.
    if let Some(counts) = report.counts.as_mut().filter(|_| !request.filters.is_empty()) {
        let files = report.tests.extract_if(.., |test| test.outcome == Outcome::Passed && is_test_file(&test.id));
        counts.passed = counts.passed.saturating_sub(files.count() as u32);
    }
    report
}

fn narrow(selection: &Selection, request: &Request) -> Vec<String> {
    // Node reads anything after the first file as a file. Its default reporters name every test.
    if request.paths.is_empty() { selection.arguments("", "--test-name-pattern") } else { selection.files.clone() }
}
