//! XCTest and Swift Testing, through `swift test` or `xcodebuild test`.

use super::args::after;
use super::report::{labelled, tally};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "swift",
    language: Language::Swift,
    claims,
    read,
    narrow: |_, _| Vec::new(),
    flags: &["--filter --package-path -c -scheme -destination -project -workspace -configuration -sdk -quiet"],
    marks: &["Executed ", "Test run with ", "** TEST "],
    ..Runner::USUAL
};

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let args = match program {
        "swift" => after("test", args)?,
        "xcodebuild" if args.iter().any(|arg| arg == "test") => args,
        _ => return None,
    };
    let args = Args::parse_single_dash(args, "--filter --skip --package-path");
    Some(Request {
        dir: args.value("--package-path"),
        filters: args.typed("--filter").map(Filter::Unsure).collect(),
        runs_nothing: args.has("-l --list-tests") || args.words.first() == Some(&"list"),
        skips_build: args.has("--skip-build"),
        ..Request::default()
    })
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    let mut after_all = false;
    for line in output.lines().map(str::trim) {
        if after_all && line.starts_with("Executed ") {
            let failed = tally(line, "failure failures");
            let skipped =
                tally(&line.replace(" tests skipped", " skipped").replace(" test skipped", " skipped"), "skipped");
            report.close(labelled(line, "Executed").saturating_sub(failed).saturating_sub(skipped), failed, skipped);
        } else if line.contains(" Test run with ") {
            let total = tally(line, "test tests");
            let failed = u32::from(line.contains(" failed after "));
            report.close(total.saturating_sub(failed), failed, 0);
        } else if line.starts_with("** TEST SUCCEEDED **") || line.starts_with("** TEST FAILED **") {
            report.closed = true;
            report.packages.push("xcodebuild".into());
        } else if let Some((id, _)) = line.strip_prefix("Test Case '").and_then(|rest| rest.split_once("' failed")) {
            let name = id.trim_end_matches(']').rsplit([' ', '.']).next().unwrap_or(id);
            report.test(id, name, None, Outcome::Failed);
        }
        after_all = line.starts_with("Test Suite 'All tests'") || line.starts_with("Test Suite 'Selected tests'");
        report.watch(line, Trouble::Broken, &["** TEST FAILED **", "error: fatalError", "error: Exited with"]);
    }
    // The two frameworks run one after the other, each with its own summary.
    report.in_parts = true;
    if !output.contains("** TEST ") {
        report.failure_signs = &[(Side::Anywhere, "Executed 2 tests, with 1 failure (0 unexpected)")];
    }
    report
}
