//! `bun test`.

use super::args::after;
use super::report::{numbered, untimed};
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
    ..Runner::USUAL
};

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let args = after("test", args).filter(|_| program == "bun")?;
    let args = Args::parse(args, "-t --test-name-pattern --timeout --preload --reporter --reporter-outfile --cwd");
    Some(Request {
        dir: args.value("--cwd"),
        paths: args.operands(),
        paths_are_patterns: true,
        filters: args.values("-t --test-name-pattern").map(Filter::Pattern).collect(),
        updates_snapshots: args.has("-u --update-snapshots"),
        ..Request::default()
    })
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    let mut file = None;
    for line in output.lines().map(str::trim_end) {
        match line.strip_prefix(' ').and_then(numbered) {
            Some((count, "pass")) => report.count(count, 0, 0),
            Some((count, "skip" | "todo")) => report.count(0, 0, count),
            Some((count, "fail")) if count > 0 || report.counts.is_some() => report.close(0, count, 0),
            Some((_, "error" | "errors")) if report.closed => report.note(Trouble::Broken),
            _ => {}
        }
        file = line.strip_suffix(':').filter(|path| is_test_file(path)).or(file);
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
