//! `go test`. It prints a line for each package, and names passing tests only with `-v` or `-json`.

use super::args::after;
use super::*;
use std::borrow::Cow;

pub static RUNNER: Runner =
    Runner { name: "go", language: Language::Go, claims, read, narrow, finds: Finds::InPackage, ..Runner::USUAL };

const VALUED: &str = "-run --run -skip -count -timeout -tags -p -parallel -cpu -bench -benchtime -coverprofile -covermode \
    -coverpkg -ldflags -gcflags -mod -o -C -list -fuzz -fuzztime -shuffle -exec -vet --format -f --junitfile";

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let own = match program {
        "go" => after("test", args)?,
        "gotestsum" => Args::parse_single_dash(args, VALUED).rest,
        _ => return None,
    };
    let args = Args::parse_single_dash(own, VALUED);
    // `./a` is one package, and `./a/...` all those below it.
    let files = |package: &String| match package.strip_suffix("...") {
        Some(folder) => format!("{folder}."),
        None if package.ends_with(".go") => package.clone(),
        None => format!("{}/*_test.go", package.trim_end_matches('/')),
    };
    let (mut packages, imported): (Vec<String>, Vec<String>) =
        args.operands().into_iter().partition(|word| word.starts_with(['.', '/']) || word.ends_with(".go"));
    if packages.is_empty() && imported.is_empty() {
        packages.push(if program == "go" { "." } else { "./..." }.into());
    }
    let top_level =
        |pattern: String| if pattern.contains('(') { pattern } else { pattern.split('/').next().unwrap_or("").into() };
    let filters = (args.values("-run --run").map(top_level).map(Filter::Pattern))
        .chain(args.values("-skip").map(Filter::Without))
        .chain(imported.into_iter().map(Filter::Opaque));
    Some(Request {
        dir: args.value("-C"),
        paths: packages.iter().map(files).collect(),
        filters: filters.collect(),
        runs_nothing: args.has("-list -c -n") || args.value("-count").as_deref() == Some("0"),
        updates_snapshots: args.has("-update"),
        ..Request::default()
    })
}

/// With `-json`, each line of the usual output is wrapped in an event.
fn unwrapped(line: &str) -> Cow<'_, str> {
    let event = line.starts_with("{\"").then(|| serde_json::from_str::<serde_json::Value>(line).ok()).flatten();
    event.map_or(line.into(), |event| event["Output"].as_str().unwrap_or_default().trim_end().to_owned().into())
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report { in_parts: true, ..Report::default() };
    let (mut package_start, mut ran_tests, mut verbose) = (0, false, false);
    for line in output.lines().map(unwrapped) {
        let words: Vec<&str> = line.split_whitespace().take(4).collect();
        match words[..] {
            ["---", result @ ("PASS:" | "FAIL:" | "SKIP:"), id, ..] => {
                let outcome = match result {
                    "PASS:" => Outcome::Passed,
                    "FAIL:" => Outcome::Failed,
                    _ => Outcome::Skipped,
                };
                report.test(id, id.split('/').next().unwrap_or(id), None, outcome);
            }
            ["===", "RUN", ..] => (verbose, report.closed) = (true, false),
            [result @ ("ok" | "FAIL" | "?"), package, detail, ..] if line.contains('\t') && !line.starts_with(' ') => {
                report.closed = true;
                ran_tests |= result == "ok" && !line.contains("[no tests to run]");
                if result == "FAIL" || detail == "[build" {
                    report.note(Trouble::Broken);
                }
                report.tests[package_start..].iter_mut().for_each(|test| test.package = Some(package.into()));
                package_start = report.tests.len();
            }
            ["FAIL"] => report.note(Trouble::Broken),
            _ => {
                report.watch(&line, Trouble::Interrupted, &["signal: interrupt", "signal: terminated"]);
                report.watch(
                    &line,
                    Trouble::Refused,
                    &["flag provided but not defined", "go: cannot find main", "no Go files"],
                );
            }
        }
    }
    if verbose || report.named(Outcome::Failed) > 0 {
        report.count_named();
    } else if report.closed && !ran_tests {
        report.count(0, 0, 0);
    }
    // The JSON stream has no last word for the whole run.
    report.failure_signs =
        if output.contains("\"Action\":") { &[(Side::Anywhere, "FAIL")] } else { &[(Side::End, "FAIL")] };
    report
}

fn narrow(selection: &Selection, request: &Request) -> Vec<String> {
    let mut args = Vec::from_iter(selection.per_test.then(|| "-v".to_owned()));
    if !selection.names.is_empty() && request.filters.is_empty() {
        args.push(format!("-run=^({})$", selection.names.join("|")));
    }
    args
}
