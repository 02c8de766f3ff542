//! Jasmine, on its own or in a browser under Karma.

use super::report::{labelled, numbered, tally};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "jasmine",
    claims,
    read,
    flags: &["--filter --config --random --seed"],
    marks: &[" spec, ", " specs, ", ": Executed "],
    finds: Finds::InPackage,
    ..Runner::USUAL
};

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let args = (program == "jasmine").then(|| Args::parse(args, "--filter --config"))?;
    Some(Request {
        paths: args.operands(),
        filters: args.values("--filter").map(Filter::Pattern).collect(),
        runs_nothing: args.words.first().is_some_and(|word| listed("init examples enumerate", word)),
        ..Request::default()
    })
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    let mut in_failures = false;
    let mut browser = None;
    for line in output.lines().map(str::trim_end) {
        if numbered(line).is_some_and(|(_, rest)| rest.starts_with("spec") && rest.contains(" failure")) {
            let failed = tally(line, "failure failures");
            let pending = tally(line, "pending");
            report.close(tally(line, "spec specs").saturating_sub(failed).saturating_sub(pending), failed, pending);
        } else if line.contains("): Executed ") {
            browser = Some(line);
        } else if matches!(line, "Failures:" | "Pending:") {
            in_failures = line == "Failures:";
        } else if let Some((number, title)) = line.split_once(") ").filter(|_| in_failures)
            && number.parse::<u32>().is_ok()
        {
            report.titled(None, &[title], Outcome::Failed);
        }
        report.watch(line, Trouble::Broken, &["Suite error: "]);
    }
    // Karma rewrites one line of progress, and the last version adds up.
    if let Some(line) = browser {
        let executed = labelled(line, "Executed");
        let failed = tally(line, "FAILED");
        let skipped = labelled(line, "skipped");
        if line.contains(" ERROR") || line.contains("DISCONNECTED") {
            report.note(Trouble::Broken);
        }
        if executed.saturating_add(skipped) >= labelled(line, "of") {
            report.close(executed.saturating_sub(failed), failed, skipped);
        }
    }
    report
}
