//! GoogleTest. A project's own binary runs it, so only its output shows it.

use super::report::tally;
use super::*;

pub static RUNNER: Runner = Runner {
    name: "gtest",
    language: Language::C,
    read,
    narrow: |_, _| Vec::new(),
    marks: &["[  PASSED  ] "],
    ..Runner::USUAL
};

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    for line in output.lines() {
        if let Some(count) = line.strip_prefix("[  PASSED  ] ") {
            report.close(tally(count, "test tests"), 0, 0);
        } else if let Some(rest) = line.strip_prefix("[  FAILED  ] ") {
            match tally(rest, "test tests") {
                0 => {
                    let id = rest.split([' ', ',']).next().unwrap_or(rest);
                    report.test(id, id.rsplit('.').next().unwrap_or(id), None, Outcome::Failed);
                }
                failed => report.count(0, failed, 0),
            }
        }
        report.deselected |= line.starts_with("Note: Google Test filter");
    }
    report.failure_signs = &[(Side::End, "[  FAILED  ] 1 test, listed below:")];
    report.without_repeats()
}
