//! tox and nox, which run other runners in environments of their own.

use super::*;

pub static RUNNER: Runner = Runner {
    name: "tox",
    language: Language::Python,
    claims,
    read,
    narrow: |_, _| Vec::new(),
    flags: &[
        VALUED,
        "-r -R -p --recreate --reuse-existing-virtualenvs --skip-pkg-install",
        pytest::VALUED,
        pytest::SWITCHES,
    ],
    marks: &["congratulations :)", "evaluation failed :(", "nox > "],
    contains: &["pytest", "unittest"],
    ..Runner::USUAL
};

const VALUED: &str = "-e -s -c -f -m -k -t -x --session --sessions --conf --workdir --python --noxfile";
const NOT_TESTS: [&str; 14] = [
    "lint", "format", "fmt", "style", "doc", "type", "typing", "mypy", "flake8", "ruff", "black", "pre", "build", "pkg",
];

fn claims(program: &str, args: &[String]) -> Option<Request> {
    if !matches!(program, "tox" | "nox") {
        return None;
    }
    let args = Args::parse(args, VALUED);
    let chosen: Vec<String> = args.values("-e -s --session --sessions").collect();
    let mut chosen = chosen.iter().flat_map(|list| list.split(',')).peekable();
    if chosen.peek().is_some() && chosen.all(|name| NOT_TESTS.iter().any(|other| name.starts_with(other))) {
        return None;
    }
    let lists =
        args.words.first().is_some_and(|word| ["list", "l", "config", "c", "devenv", "d", "depends"].contains(word));
    let runs_nothing =
        lists || args.has("-l -a --list --list-sessions --listenvs --notest --install-only --showconfig");
    let inner = pytest::request(args.rest);
    Some(Request { runs_nothing: runs_nothing || inner.runs_nothing, ..inner })
}

fn read(output: &str, request: &Request) -> Report {
    let mut report = pytest::read(output, request);
    if report.is_blank() {
        report = (unittest::RUNNER.read)(output, request);
    }
    // An inner summary speaks for one environment only.
    report.closed = false;
    report.in_parts = true;
    report.failure_signs = &[];
    for line in output.lines().map(str::trim) {
        let session = line.strip_prefix("nox > ").filter(|rest| rest.starts_with("Session ") || rest.starts_with("* "));
        if line.starts_with("evaluation failed :(") || session.is_some_and(|rest| rest.contains(" failed")) {
            report.closed = true;
            report.note(Trouble::Broken);
        } else if line.starts_with("congratulations :)") {
            report.closed = true;
        } else if session.is_some_and(|rest| rest.contains(" success")) {
            report.closed = true;
            report.failure_signs = &[(Side::Anywhere, "nox > Session tests failed.")];
        } else if line.contains("KeyboardInterrupt - teardown") || line.starts_with("nox > Interrupted") {
            report.note(Trouble::Interrupted);
        }
    }
    report
}
