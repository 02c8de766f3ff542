//! `deno test`.

use super::args::after;
use super::report::tally;
use super::*;

pub static RUNNER: Runner = Runner {
    name: "deno",
    claims,
    read,
    boundary: Boundary::Closing(is_summary),
    finds: Finds::BelowHere,
    flags: &["-A -R -W -N -E -c --allow-all --allow-read --allow-write --allow-net --allow-env --allow-run --filter \
            --config --no-check"],
    choosing: "-c --config",
    marks: &[" passed | "],
    ..Runner::USUAL
};

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let args = after("test", args).filter(|_| program == "deno")?;
    let args = Args::parse(args, "--filter -c --config --import-map --reporter --junit-path");
    let filter = |text: String| match text.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
        Some(pattern) => Filter::Pattern(pattern.into()),
        None => Filter::Contains(text),
    };
    Some(Request {
        paths: args.words.iter().map(|&word| word.into()).collect(),
        left_out: args.values("--ignore").collect(),
        filters: args.values("--filter").map(filter).collect(),
        runs_nothing: args.has("--no-run"),
        updates_snapshots: args.rest.iter().any(|arg| arg == "--update" || arg == "-u"),
        ..Request::default()
    })
}

fn is_summary(line: &str) -> bool {
    line.starts_with("ok | ") || line.starts_with("FAILED | ")
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    let mut file = None;
    for line in output.lines() {
        if is_summary(line) {
            report.close(tally(line, "passed"), tally(line, "failed"), tally(line, "ignored"));
        } else if let Some((_, path)) = line.strip_prefix("running ").and_then(|rest| rest.split_once(" from ")) {
            file = Some(path.trim_start_matches("./"));
        } else if let Some((title, result)) = line.rsplit_once(" ... ").filter(|_| file.is_some()) {
            let outcome = match result.split(' ').next() {
                Some("ok") => Outcome::Passed,
                Some("FAILED") => Outcome::Failed,
                Some("ignored") => Outcome::Skipped,
                _ => continue,
            };
            report.titled(file, &[title.trim()], outcome);
        }
        report.watch(line, Trouble::NoTests, &["error: No test modules found"]);
        report.watch(line, Trouble::Broken, &["error: Type checking failed", "error: SyntaxError"]);
        report.watch(line, Trouble::Interrupted, &["SIGINT "]);
    }
    report
}
