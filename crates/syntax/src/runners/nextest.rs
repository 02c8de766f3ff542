//! cargo-nextest.

use super::args::after;
use super::report::tally;
use super::*;

pub static RUNNER: Runner = Runner {
    name: "nextest",
    language: Language::Rust,
    claims,
    read,
    narrow,
    boundary: Boundary::Closing(is_summary),
    finds: Finds::InPackage,
    reports_on_stderr: true,
    fails_without_tests: true,
    flags: &[cargo::VALUED, cargo::SWITCHES],
    marks: &["Summary ["],
    contains: &["cargo"],
    summary: Summary::ALWAYS,
    ..Runner::USUAL
};

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let args = if program == "cargo-nextest" { args } else { cargo::subcommand(program, args)? };
    let args = match after("llvm-cov", args) {
        Some(args) => after("nextest", args)?,
        None => after("run r", after("nextest", args)?)?,
    };
    let features = Features::of(args);
    let args = Args::parse(args, cargo::VALUED);
    let mut request = Request { features, ..cargo::request(&args) };
    request.filters.extend(args.values("-E --filterset --filter-expr").map(|set| {
        let name = set.strip_prefix("test(").and_then(|rest| rest.strip_suffix(')'));
        let is_plain = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || "_:".contains(c));
        name.filter(is_plain).map_or_else(|| Filter::Opaque(set.clone()), |name| Filter::Contains(name.into()))
    }));
    Some(request)
}

fn is_summary(line: &str) -> bool {
    line.trim_start().starts_with("Summary [") && line.contains(" run: ")
}

/// `PASS [   0.014s] (2/2) calc::more doubles`.
fn result(line: &str) -> Option<Named> {
    let (status, rest) = line.trim_start().split_once(" [")?;
    let outcome = match status.rsplit(' ').next()? {
        "PASS" | "LEAK" => Outcome::Passed,
        "SKIP" => Outcome::Skipped,
        "FAIL" | "TIMEOUT" | "ABORT" | "SIGABRT" | "SIGSEGV" | "SIGILL" | "SIGBUS" => Outcome::Failed,
        _ => return None,
    };
    let rest = rest.split_once("] ")?.1.trim_start();
    let rest = if rest.starts_with('(') { rest.split_once(") ")?.1.trim_start() } else { rest };
    let (binary, id) = rest.split_once(' ')?;
    let (package, roots) = match binary.split_once("::") {
        Some((package, target)) => match target.split_once('/') {
            Some((_, name)) => (package, [format!("src/bin/{name}.rs"), "src/main.rs".into()]),
            None => (package, [format!("tests/{target}/main.rs"), format!("tests/{target}.rs")]),
        },
        None => (binary, ["src/lib.rs".into(), "src/main.rs".into()]),
    };
    let [mut test, other] = roots.map(|root| cargo::named(id.trim(), Some(&root), Some(package), outcome));
    test.files.extend(other.files);
    Some(test)
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    for line in output.lines() {
        if is_summary(line) {
            report.close(tally(line, "passed"), tally(line, "failed timed exec"), tally(line, "skipped"));
        }
        report.tests.extend(result(line));
        cargo::watch_errors(&mut report, line);
        let stopped = ["Cancelling due to interrupt", "Cancelling due to signal", "Canceling due to interrupt"];
        report.watch(line.trim_start(), Trouble::Interrupted, &stopped);
    }
    report.without_repeats()
}

fn narrow(selection: &Selection, request: &Request) -> Vec<String> {
    let listing = selection.per_test.then(|| "--status-level=pass".into());
    cargo::targets(selection, request).into_iter().chain(listing).chain(selection.names.iter().cloned()).collect()
}
