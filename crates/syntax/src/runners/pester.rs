//! Pester, for PowerShell. It exits 0 after a failure unless told otherwise, so only its summary counts.

use super::report::{labelled, untimed};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "pester",
    language: Language::PowerShell,
    claims,
    read,
    narrow: |_, _| Vec::new(),
    boundary: Boundary::Closing(|line| line.starts_with("Tests Passed: ")),
    finds: Finds::BelowHere,
    flags: &["-Path -Script -Output -CI -PassThru"],
    marks: &["Tests Passed: "],
    ..Runner::USUAL
};

fn claims(program: &str, args: &[String]) -> Option<Request> {
    program.eq_ignore_ascii_case("Invoke-Pester").then(|| {
        let args =
            Args::parse_single_dash(args, "-Path -Script -Output -Configuration -FullNameFilter -TagFilter -Tag");
        Request {
            paths: args.operands().into_iter().chain(args.values("-Path -Script")).collect(),
            filters: args.typed("-FullNameFilter -TagFilter -Tag").map(Filter::Opaque).collect(),
            status_says_nothing: true,
            ..Request::default()
        }
    })
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    for line in output.lines().map(str::trim) {
        if line.starts_with("Tests Passed: ") {
            report.close(labelled(line, "Passed"), labelled(line, "Failed"), labelled(line, "Skipped"));
        } else if let Some(title) = line.strip_prefix("[-] ") {
            report.titled(None, &[untimed(title.split(" (").next().unwrap_or(title))], Outcome::Failed);
        }
        report.watch(line, Trouble::Broken, &["Container failed: ", "BeforeAll \\ AfterAll failed: "]);
    }
    report
}
