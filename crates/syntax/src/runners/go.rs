//! `go test`. It prints a line for each package, and names passing tests only with `-v` or `-json`.

use super::args::after;
use super::report::tally;
use super::*;
use std::borrow::Cow;

pub static RUNNER: Runner = Runner {
    name: "go",
    language: Language::Go,
    claims,
    read,
    narrow,
    finds: Finds::InPackage,
    flags: &[VALUED, "-race -cover -json -failfast -benchmem -trimpath -update -test.v -args"],
    marks: &["ok  \t", "FAIL\t", "\"Action\":", "DONE "],
    summary: Summary::ALWAYS,
    green_line: "ok  \tshop/price\t0.1s",
    ..Runner::USUAL
};

const VALUED: &str = "-run --run -skip -count -timeout -tags -p -parallel -cpu -bench -benchtime -coverprofile \
    -covermode -coverpkg -ldflags -gcflags -mod -o -C -list -fuzz -fuzztime -shuffle -exec -vet --format -f \
    --junitfile";

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let own = match program {
        "go" => match args {
            [flag, dir, rest @ ..] if flag == "-C" => {
                return claims(program, rest).map(|request| Request { dir: Some(dir.clone()), ..request });
            }
            [tool, name, rest @ ..] if tool == "tool" && name == "gotestsum" => return claims(name, rest),
            _ => after("test", args)?,
        },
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
        .chain(args.has("-short --short").then(|| Filter::Unsure("-short".into())))
        .chain(imported.into_iter().map(Filter::Opaque));
    let only_benchmarks = args.has("-bench") && args.value("-run --run").is_some_and(|names| listed("^$ NONE", &names));
    let is_not_started = args.value("-exec").is_some_and(|program| program.ends_with("true"));
    Some(Request {
        dir: args.value("-C"),
        paths: packages.iter().map(files).collect(),
        filters: filters.collect(),
        runs_nothing: args.has("-list -c -n")
            || args.value("-count").as_deref() == Some("0")
            || only_benchmarks
            || is_not_started,
        features: Features::of(own),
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
    let mut package_start = 0;
    let mut ran_tests = false;
    let mut verbose = false;
    let mut totals = None;
    let mut has_failed_package = false;
    let mut has_complaint = false;
    for line in output.lines().map(unwrapped) {
        let words: Vec<&str> = line.split_whitespace().take(4).collect();
        match words[..] {
            ["---", result @ ("PASS:" | "FAIL:" | "SKIP:"), id, ..] | ["===", result @ "FAIL:", _, id]
                if !id.starts_with('(') && !id.starts_with('[') =>
            {
                let outcome = match result {
                    "PASS:" => Outcome::Passed,
                    "FAIL:" => Outcome::Failed,
                    _ => Outcome::Skipped,
                };
                verbose |= outcome != Outcome::Failed;
                report.test(id, id.split('/').next().unwrap_or(id), None, outcome);
            }
            ["===", "RUN", ..] => (verbose, report.closed) = (true, false),
            [result @ ("ok" | "FAIL" | "?"), package, detail, ..] if line.contains('\t') && !line.starts_with(' ') => {
                report.closed = true;
                ran_tests |= result == "ok" && !line.contains("[no tests to run]");
                report.packages.extend((result != "?").then(|| package.into()));
                has_failed_package |= result == "FAIL" && detail != "[setup";
                if result == "FAIL" || detail == "[build" {
                    report.note(Trouble::Broken);
                }
                report.tests[package_start..].iter_mut().for_each(|test| test.package = Some(package.into()));
                package_start = report.tests.len();
            }
            ["FAIL"] => report.note(Trouble::Broken),
            ["no", "packages", "to", "test"] => report.note(Trouble::Refused),
            // With `-v`, a package ends with this line, which may be all that a filter lets through.
            ["PASS"] if line == "PASS" && verbose => report.closed = true,
            ["DONE", _, "tests" | "tests," | "runs,", ..] => totals = Some(line.to_string()),
            ["pattern", folder, ..] if folder.ends_with(':') && !line.starts_with(' ') => report.note(Trouble::Refused),
            ["stat", ..] if line.ends_with("directory not found") => report.note(Trouble::Refused),
            _ => {
                has_complaint |= line
                    .strip_prefix("go: ")
                    .is_some_and(|rest| !["download", "finding", "warning"].iter().any(|word| rest.starts_with(word)));
                report.watch(&line, Trouble::Interrupted, &["signal: interrupt", "signal: terminated"]);
                report.watch(
                    &line,
                    Trouble::Refused,
                    &[
                        "flag provided but not defined",
                        "go: cannot find main",
                        "go: go.mod file not found",
                        "invalid value \"",
                        "no Go files",
                    ],
                );
            }
        }
    }
    if has_failed_package && report.trouble == Some(Trouble::Refused) {
        // A test printed those words, or another package did fail.
        report.trouble = Some(Trouble::Broken);
    } else if has_complaint && !report.closed {
        report.note(Trouble::Broken);
    }
    if let Some(totals) = totals {
        // gotestsum's last line.
        let failed = tally(&totals, "failure failures");
        let skipped = tally(&totals, "skipped");
        report.close(tally(&totals, "tests").saturating_sub(failed).saturating_sub(skipped), failed, skipped);
        if tally(&totals, "error errors") > 0 {
            report.note(Trouble::Broken);
        }
        return Report { in_parts: false, ..report };
    } else if verbose || report.named(Outcome::Failed) > 0 {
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
