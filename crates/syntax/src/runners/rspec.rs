//! RSpec.

use super::report::{numbered, tally};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "rspec",
    language: Language::Ruby,
    claims,
    read,
    boundary: Boundary::Block(is_summary, |line| line == "Failed examples:" || line.starts_with("rspec ")),
    finds: Finds::InPackage,
    flags: &[VALUED, "-b -n -p --backtrace --force-color --only-failures --next-failure --profile --no-profile"],
    marks: &[" example"],
    summary: Summary::Unless { settings: &[".rspec"], words: &["--format", "-f"] },
    ..Runner::USUAL
};

const VALUED: &str =
    "-e --example -E --example-matches -t --tag -f --format -o --out -r --require -I --order --seed -P --pattern";

fn claims(program: &str, args: &[String]) -> Option<Request> {
    if program != "rspec" {
        return None;
    }
    let args = Args::parse(args, VALUED);
    let filters = (args.values("-e --example").map(Filter::Contains))
        .chain(args.values("-E --example-matches").map(Filter::Pattern))
        .chain(args.typed("--only-failures -n --next-failure").map(Filter::Failures))
        .chain(args.typed("-t --tag -P --pattern").map(Filter::Opaque));
    Some(Request {
        paths: args.operands(),
        filters: filters.collect(),
        has_other_reporter: args.has("-f --format -o --out"),
        runs_nothing: args.has("--dry-run --init -v"),
        ..Request::default()
    })
}

fn is_summary(line: &str) -> bool {
    numbered(line).is_some_and(|(_, rest)| rest.starts_with("example") && rest.contains(" failure"))
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    for line in output.lines() {
        if is_summary(line) {
            let (failed, pending) = (tally(line, "failure failures"), tally(line, "pending"));
            report.close(
                tally(line, "example examples").saturating_sub(failed).saturating_sub(pending),
                failed,
                pending,
            );
            if tally(line, "error errors") > 0 {
                report.note(Trouble::Broken);
            }
        } else if let Some((place, title)) = line.strip_prefix("rspec ").and_then(|rest| rest.split_once(" # ")) {
            let file = place.trim_matches('\'').trim_start_matches("./").split([':', '[']).next();
            report.titled(file, &[title], Outcome::Failed);
        }
        report.watch(line, Trouble::Interrupted, &["RSpec is shutting down"]);
        report.watch(line, Trouble::Threshold, &["SimpleCov failed"]);
    }
    report
}
