//! AVA.

use super::report::{numbered, untimed};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "ava",
    claims,
    read,
    flags: &[VALUED, "-s -u -t --serial --update-snapshots --tap"],
    contains: &["tap"],
    marks: &["  ─\n"],
    finds: Finds::InPackage,
    fails_without_tests: true,
    ..Runner::USUAL
};

const VALUED: &str = "-m --match -c --concurrency -T --timeout --config";

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let args = (program == "ava").then(|| Args::parse(args, VALUED))?;
    let pattern = |glob: String| Filter::Pattern(regex_lite::escape(&glob).replace(r"\*", ".*"));
    Some(Request {
        paths: args.operands(),
        filters: args.values("-m --match").map(pattern).collect(),
        runs_nothing: args.words.first() == Some(&"reset-cache"),
        updates_snapshots: args.has("-u --update-snapshots"),
        ..Request::default()
    })
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    for line in output.lines().filter_map(|line| line.strip_prefix("  ")) {
        match numbered(line) {
            Some((count, "test passed" | "tests passed")) => report.close(count, 0, 0),
            Some((count, "test failed" | "tests failed")) => report.close(0, count, 0),
            Some((count, "test skipped" | "tests skipped")) => report.count(0, 0, count),
            Some((_, what)) if ["uncaught", "unhandled", "hook"].iter().any(|start| what.starts_with(start)) => {
                report.note(Trouble::Broken);
            }
            _ => {}
        }
        for (mark, outcome) in
            [("✔ ", Outcome::Passed), ("✘ [fail]: ", Outcome::Failed), ("- [skip] ", Outcome::Skipped)]
        {
            if let Some(title) = line.strip_prefix(mark) {
                report.titled(None, &untimed(title).split(" › ").collect::<Vec<_>>(), outcome);
            }
        }
    }
    if report.is_blank() {
        return tap::read(output);
    }
    report.closed |= report.counts.is_some();
    report.failure_signs = &[(Side::End, "  1 uncaught exception")];
    // A failure's message follows its title on the same line.
    report.names_assertions = report.named(Outcome::Failed) > 0;
    report
}
