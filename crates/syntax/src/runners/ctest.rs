//! CTest.

use super::report::{labelled, tally};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "ctest",
    language: Language::C,
    claims,
    read,
    narrow: |_, _| Vec::new(),
    boundary: Boundary::Closing(is_summary),
    flags: &[VALUED, "-V --output-on-failure --rerun-failed --timeout --progress"],
    marks: &["% tests passed"],
    ..Runner::USUAL
};

const VALUED: &str = "-R --tests-regex -E --exclude-regex -L -LE -I -C -j --test-dir --preset";

fn claims(program: &str, args: &[String]) -> Option<Request> {
    if program != "ctest" {
        return None;
    }
    let args = Args::parse_single_dash(args, VALUED);
    let filters = (args.values("-R --tests-regex").map(Filter::Pattern))
        .chain(args.values("-E --exclude-regex").map(Filter::Without))
        .chain(args.typed("--rerun-failed").map(Filter::Failures))
        .chain(args.typed("-L -I").map(Filter::Opaque))
        .chain(args.typed("-LE").map(Filter::Unsure));
    Some(Request {
        dir: args.value("--test-dir").filter(|dir| !dir.starts_with(['/', '.'])),
        filters: filters.collect(),
        skips_build: true,
        runs_nothing: args.has("-N --show-only --print-labels"),
        ..Request::default()
    })
}

fn is_summary(line: &str) -> bool {
    line.contains("% tests passed") && line.contains(" out of ")
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    for line in output.lines() {
        let listed = line.strip_prefix('\t').and_then(|rest| rest.split_once(" - ")?.1.rsplit_once(" ("));
        if is_summary(line) {
            let failed = tally(&line.replace("tests failed", "failed"), "failed");
            report.close(labelled(line, "of").saturating_sub(failed), failed, 0);
        } else if let Some((name, why)) = listed.filter(|_| report.closed) {
            let skipped = why.starts_with("Skipped");
            if let Some(counts) = report.counts.as_mut().filter(|_| skipped) {
                (counts.passed, counts.skipped) = (counts.passed.saturating_sub(1), counts.skipped + 1);
            }
            let outcome = if skipped || why.starts_with("Disabled") { Outcome::Skipped } else { Outcome::Failed };
            report.test(name, name, None, outcome);
        } else if let Some((_, rest)) = line.split_once(": ").filter(|(head, _)| head.contains(" Test ")) {
            let name = rest.split(" ..").next().unwrap_or(rest);
            if rest[name.len()..].contains("  Passed ") {
                report.test(name, name, None, Outcome::Passed);
            }
        }
        report.watch(line, Trouble::NoTests, &["No tests were found!!!", "No test configuration file found"]);
    }
    report
}
