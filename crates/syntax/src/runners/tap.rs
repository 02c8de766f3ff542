//! The Test Anything Protocol, and `prove`, its harness for Perl.

use super::report::{Outline, labelled};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "prove",
    language: Language::Perl,
    claims: |program, args| {
        let paths = || Args::parse(args, "-I -j -e --exec --ext --formatter").operands();
        (program == "prove").then(|| Request { paths: paths(), ..Request::default() })
    },
    read: read_harness,
    flags: &["-l -b -r -j -I --lib"],
    marks: &["Files="],
    contains: &["tap"],
    boundary: Boundary::Closing(|line| line.starts_with("Result: ")),
    ..Runner::USUAL
};

/// Any program that prints TAP or JUnit XML.
pub static STREAM: Runner = Runner {
    name: "tap",
    any_language: true,
    read: |output, _| match read(output) {
        report if report.is_blank() => junit::read(output),
        // Only subtests show that the points are tests.
        report => Report { names_assertions: !output.contains("# Subtest: "), ..report },
    },
    marks: &["1..", "<testsuite"],
    finds: Finds::InPackage,
    ..Runner::USUAL
};

fn read_harness(output: &str, _: &Request) -> Report {
    let mut report = read(output);
    let (mut total, mut failed) = (None, 0u32);
    for line in output.lines() {
        if line.starts_with("Files=") {
            total = Some(labelled(line, "Tests"));
        } else if line.contains(" (Wstat: ") {
            failed = failed.saturating_add(labelled(line, "Failed"));
        } else if let Some((result, total)) = line.strip_prefix("Result: ").zip(total) {
            let skipped = report.named(Outcome::Skipped);
            (report.counts, report.failure_signs) = (None, &[]);
            report.close(total.saturating_sub(failed).saturating_sub(skipped), failed, skipped);
            report.watch(result, Trouble::Broken, &["FAIL"]);
        }
    }
    if report.is_blank() { junit::read(output) } else { report }
}

/// `not ok 2 - title # SKIP why`.
pub(super) fn point(text: &str) -> Option<(&str, Outcome)> {
    let (passed, rest) = text.strip_prefix("not ").map_or((true, text), |rest| (false, rest));
    let rest = rest.strip_prefix("ok ").filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))?;
    let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let (title, directive) = rest.split_once(" # ").unwrap_or((rest, ""));
    let excused = directive.get(..4).is_some_and(|word| ["skip", "todo"].contains(&&*word.to_lowercase()));
    let outcome = match (excused, passed) {
        (true, _) => Outcome::Skipped,
        (false, true) => Outcome::Passed,
        (false, false) => Outcome::Failed,
    };
    Some((title.trim_start().trim_start_matches("- "), outcome))
}

/// A stream is closed once it has as many top-level points as its plan promised.
pub(super) fn read(output: &str) -> Report {
    let mut report = Report::default();
    let (mut outline, mut in_yaml, mut after_point) = (Outline::default(), false, false);
    let (mut planned, mut points) = (None::<u32>, 0);
    for line in output.lines() {
        let text = line.trim();
        if in_yaml {
            in_yaml = text != "...";
            if text == "type: 'suite'" {
                report.tests.pop();
            } else if let Some((place, test)) = text.strip_prefix("location: '").zip(report.tests.last_mut()) {
                test.files =
                    place.trim_start_matches("file://").rsplitn(3, ':').last().map(String::from).into_iter().collect();
            }
        } else if text == "---" {
            in_yaml = after_point;
        } else if let Some(title) = text.strip_prefix("# Subtest: ") {
            outline.visit(line, title);
        } else if let Some((title, outcome)) = point(text) {
            let id = outline.visit(line, title).join(" > ").replace("\\#", "#");
            report.test(&id, &title.replace("\\#", "#"), None, outcome);
            points += u32::from(!line.starts_with(' '));
        } else if let Some(plan) = line.strip_prefix("1..").and_then(|rest| rest.split(' ').next()?.parse().ok()) {
            planned = Some(planned.unwrap_or(0).saturating_add(plan));
        }
        after_point = point(text).is_some();
        report.watch(line, Trouble::Broken, &["Bail out!"]);
    }
    if planned == Some(points) && (points > 0 || output.contains("TAP version ")) {
        report.closed = true;
        report.count_named();
    }
    report
}
