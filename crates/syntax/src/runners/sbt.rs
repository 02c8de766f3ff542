//! sbt. Each module prints its own counts, and `[success]` closes each task.

use super::report::labelled;
use super::*;

pub static RUNNER: Runner = Runner {
    name: "sbt",
    language: Language::Jvm,
    claims,
    read,
    narrow: |_, _| Vec::new(),
    flags: &["-batch --batch --client -no-colors"],
    marks: &["Passed: Total ", "Failed: Total ", "Tests: succeeded "],
    ..Runner::USUAL
};

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let task =
        |arg: &&String| listed("test testOnly testQuick", arg.split(' ').next()?.rsplit('/').next()?).then_some(());
    let task = args.iter().find(|arg| listed("sbt sbtn", program) && task(arg).is_some())?;
    let filters = (task != "test").then(|| Filter::Unsure(task.clone())).into_iter().collect();
    Some(Request { filters, ..Request::default() })
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report { in_parts: true, ..Report::default() };
    let has_totals = output.contains("ed: Total ");
    for line in output.lines() {
        let Some((level, text)) = line.strip_prefix('[').and_then(|rest| rest.split_once("] ")) else { continue };
        if let Some((_, counts)) = text.split_once("ed: Total ") {
            report.count(
                labelled(counts, "Passed"),
                labelled(counts, "Failed Errors"),
                labelled(counts, "Ignored Skipped"),
            );
        } else if text.starts_with("Tests: succeeded ") && !has_totals {
            report.count(labelled(text, "succeeded"), labelled(text, "failed"), labelled(text, "ignored pending"));
        } else if text.starts_with("Total time: ") {
            report.closed = true;
            report.watch(level, Trouble::Broken, &["error"]);
        }
    }
    report.failure_signs = &[(Side::End, "[error] Total time: 1 s")];
    report
}
