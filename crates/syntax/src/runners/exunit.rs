//! ExUnit, through `mix test`.

use super::args::after;
use super::report::{numbered, tally};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "exunit",
    language: Language::Elixir,
    claims,
    read,
    boundary: Boundary::Closing(is_summary),
    flags: &[VALUED, "--failed --stale --trace --cover --warnings-as-errors"],
    marks: &[" failure"],
    ..Runner::USUAL
};

const VALUED: &str = "--only --include --seed --max-failures --max-cases --timeout --slowest --partitions";

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let args = Args::parse(after("test", args).filter(|_| program == "mix")?, &format!("{VALUED} --exclude"));
    let filters = (args.typed("--only --partitions").map(Filter::Opaque))
        .chain(args.typed("--failed --stale").map(Filter::Failures));
    Some(Request { paths: args.operands(), filters: filters.collect(), ..Request::default() })
}

/// `1 doctest, 3 tests, 1 failure, 1 skipped`.
fn is_summary(line: &str) -> bool {
    let counts = ["test", "doctest", "propert", "feature"];
    numbered(line).is_some_and(|(_, rest)| counts.iter().any(|kind| rest.starts_with(kind)))
        && line.contains(" failure")
        && !line.contains(" assertions")
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    let mut lines = output.lines().map(str::trim).peekable();
    while let Some(line) = lines.next() {
        if is_summary(line) {
            let total = tally(line, "test tests doctest doctests property properties feature features");
            let failed = tally(line, "failure failures invalid");
            // Later versions leave what they excluded out of the total, and put it in brackets.
            let skipped = tally(line.split('(').next().unwrap_or(line), "skipped excluded");
            report.close(total.saturating_sub(failed).saturating_sub(skipped), failed, skipped);
        } else if let Some((number, title)) = line.split_once(") test ")
            && number.parse::<u32>().is_ok()
        {
            let file = lines.peek().and_then(|place| place.split(':').next());
            report.test(title, title.rsplit_once(" (").map_or(title, |(name, _)| name), file, Outcome::Failed);
        }
        report.watch(line, Trouble::Broken, &["== Compilation error", "** (CompileError)"]);
        report.watch(line, Trouble::Refused, &["** (Mix) Could not find a Mix.Project", "** (Mix) Could not invoke"]);
        report.watch(line, Trouble::NoTests, &["There are no tests to run", "No stale tests"]);
    }
    report
}
