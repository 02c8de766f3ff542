//! tape. Its TAP points are assertions, and a comment before them names the test.

use super::report::labelled;
use super::*;

pub static RUNNER: Runner = Runner {
    name: "tape",
    claims: |program, args| {
        (program == "tape").then(|| Request { paths: Args::parse(args, "-r -i").operands(), ..Request::default() })
    },
    read,
    narrow: |_, _| Vec::new(),
    flags: &["-r -i"],
    marks: &["# pass  "],
    contains: &["tap", "node"],
    finds: Finds::InPackage,
    ..Runner::USUAL
};

/// Node's own runner puts one space after the word.
pub(super) fn printed(output: &str) -> bool {
    output.contains("\n# pass  ") || output.starts_with("# pass  ")
}

pub(super) fn read(output: &str, _: &Request) -> Report {
    // A test's own comment looks like the next test's name, so the names that it gives may be too few.
    let mut report = Report { names_assertions: true, ..Report::default() };
    let mut title = None;
    for line in output.lines().map(str::trim_end) {
        if let Some((_, outcome)) = tap::point(line) {
            if let Some(title) = title.take() {
                report.titled(None, &[title], outcome);
            } else if let Some(test) = report.tests.last_mut().filter(|_| outcome == Outcome::Failed) {
                test.outcome = outcome;
            }
        } else if line.starts_with("# pass  ") {
            report.count(labelled(line, "pass"), 0, 0);
        } else if line.starts_with("# fail  ") || line == "# ok" && report.counts.is_some() {
            report.close(0, labelled(line, "fail"), 0);
        } else if let Some(skipped) = line.strip_prefix("# SKIP ") {
            report.titled(None, &[skipped], Outcome::Skipped);
        } else if let Some(comment) = line.strip_prefix("# ") {
            title = Some(comment);
        }
    }
    report
}
