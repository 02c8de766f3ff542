//! `dart test` and `flutter test`.

use super::args::after;
use super::*;

pub static RUNNER: Runner = Runner {
    name: "dart",
    language: Language::Dart,
    claims,
    read,
    boundary: Boundary::Closing(is_summary),
    flags: &[VALUED, "--no-pub --update-goldens"],
    marks: &[": All tests passed!", ": Some tests failed.", ": All tests skipped."],
    finds: Finds::InPackage,
    fails_without_tests: true,
    ..Runner::USUAL
};

const VALUED: &str = "-n --name -N --plain-name -t --tags -r --reporter -j --concurrency --timeout -p --platform";

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let args = Args::parse(after("test", args).filter(|_| listed("dart flutter", program))?, VALUED);
    Some(Request {
        paths: args.operands(),
        filters: args.typed("-n --name -N --plain-name -t --tags").map(Filter::Unsure).collect(),
        updates_snapshots: args.has("--update-goldens"),
        ..Request::default()
    })
}

/// `00:02 +3 ~1 -1: Some tests failed.`
fn is_summary(line: &str) -> bool {
    line.contains(" +") && RUNNER.marks.iter().any(|mark| line.trim_end().ends_with(mark))
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    for line in output.lines().filter(|line| is_summary(line)) {
        let count = |sign| line.split([' ', ':']).find_map(|word| word.strip_prefix(sign)?.parse().ok()).unwrap_or(0);
        report.close(count('+'), count('-'), count('~'));
    }
    report
}
