//! `dotnet test`. It prints a summary for each test project.

use super::args::after;
use super::report::{labelled, untimed};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "dotnet",
    language: Language::Dotnet,
    claims,
    read,
    narrow: |_, _| Vec::new(),
    flags: &[VALUED, "--no-build --no-restore --nologo --blame"],
    marks: &["Total:", "Total tests:", "summary:"],
    ..Runner::USUAL
};

const VALUED: &str = "--filter -c --configuration -f --framework -l --logger -v --verbosity -s --settings -r --runtime \
    --results-directory --collect -o --output --project --solution";

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let args = after("test", args).filter(|_| program == "dotnet")?;
    let args = Args::parse_single_dash(args, VALUED);
    let filter = |text: String| match text.rsplit(['~', '=']).next().filter(|_| !text.contains(['|', '&', '!'])) {
        Some(name) if name == text || text.contains("Name") => Filter::Contains(name.into()),
        _ => Filter::Opaque(text),
    };
    let folder = |word: &&str| match Language::of_manifest(word) {
        Some(_) => format!("{word}/.."),
        None => (*word).into(),
    };
    Some(Request {
        paths: args.words.iter().filter(|word| !word.contains(':')).map(folder).collect(),
        filters: args.values("--filter").map(filter).collect(),
        runs_nothing: args.has("-t --list-tests"),
        skips_build: args.has("--no-build"),
        ..Request::default()
    })
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report { in_parts: true, ..Report::default() };
    let mut is_one_summary = false;
    let lines: Vec<&str> = output.lines().map(str::trim).collect();
    for (index, &line) in lines.iter().enumerate() {
        // At a higher verbosity, and on the newer test platform, each count has a line of its own.
        let is_count = |row: &&str| row.split_once(": ").is_some_and(|(_, count)| count.parse::<u32>().is_ok());
        let rows = || lines[index + 1..].iter().copied().take_while(is_count).collect::<Vec<_>>().join(" ");
        if line.starts_with("Test run summary: ") || matches!(line, "Test Run Successful." | "Test Run Failed.") {
            let rows = rows().to_lowercase();
            report.close(labelled(&rows, "passed succeeded"), labelled(&rows, "failed"), labelled(&rows, "skipped"));
            report.watch(line, Trouble::Broken, &["Test run summary: Failed", "Test Run Failed"]);
        }
        is_one_summary |= line.starts_with("Test run summary: ") || line.starts_with("Test summary: ");
        match line.split_once(' ') {
            Some(("Passed!" | "Failed!" | "Skipped!", rest)) if rest.contains("Total:") => {
                report.close(labelled(rest, "Passed"), labelled(rest, "Failed"), labelled(rest, "Skipped"));
            }
            Some(("Test", rest)) if rest.starts_with("summary: total") => {
                report.counts = None;
                report.close(labelled(rest, "succeeded"), labelled(rest, "failed"), labelled(rest, "skipped"));
            }
            Some((word @ ("Passed" | "Failed"), rest)) if rest.ends_with("s]") => {
                let id = untimed(rest).split(" [").next().unwrap_or(rest);
                let name = id.split('(').next().and_then(|path| path.rsplit('.').next()).unwrap_or(id);
                report.test(id, name, None, if word == "Passed" { Outcome::Passed } else { Outcome::Failed });
            }
            _ if line.contains("): error ") => report.note(Trouble::Broken),
            _ => report.watch(line, Trouble::Refused, &["MSBUILD : error"]),
        }
        report.watch(line, Trouble::Broken, &["Test Run Aborted", "Build FAILED"]);
    }
    if report.counts.is_none() && (output.contains("No test matches") || output.contains("No test is available")) {
        report.note(Trouble::NoTests);
    }
    if !is_one_summary {
        report.failure_signs =
            &[(Side::Anywhere, "Failed!  - Failed:     1, Passed:     1, Skipped:     0, Total:     2")];
    }
    report
}
