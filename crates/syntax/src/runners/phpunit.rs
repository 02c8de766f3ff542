//! PHPUnit, and Pest and `artisan test`, which are built on it.

use super::args::after;
use super::report::{labelled, tally};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "phpunit",
    language: Language::Php,
    claims,
    read,
    narrow: |selection, _| selection.pattern("--filter").into_iter().collect(),
    boundary: Boundary::Closing(|line| line.starts_with("OK (") || is_totals(line) || is_pest_totals(line)),
    finds: Finds::InPackage,
    flags: &[VALUED, "-p --testdox --compact --stop-on-failure --coverage-text --display-warnings --no-progress"],
    choosing: "-c --configuration",
    marks: &["OK (", "Tests: ", "\"result\":"],
    summary: Summary::Unless { settings: &["phpunit.xml"], words: &["printer", "<extension"] },
    ..Runner::USUAL
};

const VALUED: &str = "--filter -c --configuration --testsuite --group --exclude-group --bootstrap --log-junit -d \
    --coverage-html --coverage-clover --min";

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let args = match program {
        "phpunit" | "phpunit.phar" | "simple-phpunit" | "paratest" | "pest" => args,
        "php" => after("test", after("artisan", args)?)?,
        "artisan" => after("test", args)?,
        _ => return None,
    };
    let args = Args::parse(args, VALUED);
    let filters = args.values("--filter").map(|pattern| Filter::Pattern(pattern.trim_matches('/').into()));
    Some(Request {
        paths: args.operands(),
        filters: filters
            .chain(args.typed("--testsuite --group").map(Filter::Opaque))
            .chain(args.typed("--exclude-group").map(Filter::Unsure))
            .collect(),
        has_other_reporter: args.has("--no-output --teamcity --printer"),
        runs_nothing: args.has("--list-tests --list-suites --list-groups --list-tests-xml"),
        report_file: args.value("--log-junit"),
        ..Request::default()
    })
}

fn is_totals(line: &str) -> bool {
    line.starts_with("Tests: ") && line.contains(", Assertions: ")
}

/// `  Tests:    1 failed, 2 passed (3 assertions)`.
fn is_pest_totals(line: &str) -> bool {
    line.trim_start().starts_with("Tests:  ") && line.ends_with(')') && line.contains(" assertion")
}

/// Laravel prints one JSON object in place of all else when it sees an agent.
fn read_agent_summary(report: &mut Report, line: &str) {
    let Ok(summary) = serde_json::from_str::<serde_json::Value>(line) else { return };
    let count = |key: &str| summary[key].as_u64().map_or(0, |count| u32::try_from(count).unwrap_or(u32::MAX));
    if !summary["assertions"].is_number() {
        return;
    }
    report.close(count("passed"), count("failed").saturating_add(count("errors")), count("skipped"));
    if summary["result"] != "passed" {
        report.note(Trouble::Broken);
    }
    for failure in ["failures", "error_details"].iter().filter_map(|key| summary[key].as_array()).flatten() {
        let id = failure["test"].as_str().unwrap_or_default();
        report.test(id, id.rsplit("::").next().unwrap_or(id), failure["file"].as_str(), Outcome::Failed);
    }
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    let mut in_failures = false;
    for line in output.lines().map(str::trim_end) {
        if line.starts_with("OK (") && line.contains(" assertion") {
            report.close(tally(line, "test tests"), 0, 0);
        } else if is_pest_totals(line) {
            let passed = tally(line, "passed risky deprecated warning warnings notice notices");
            report.close(passed, tally(line, "failed"), tally(line, "skipped incomplete todo todos"));
        } else if line.starts_with('{') && line.contains("\"result\":") {
            read_agent_summary(&mut report, line);
        } else if is_totals(line) {
            let (failed, skipped) = (labelled(line, "Failures Errors"), labelled(line, "Skipped Incomplete"));
            report.close(labelled(line, "Tests").saturating_sub(failed).saturating_sub(skipped), failed, skipped);
        } else if line.starts_with("There w") {
            in_failures = tally(line, "failure failures error errors") > 0;
        } else if let Some((_, id)) =
            line.split_once(") ").filter(|(number, _)| in_failures && number.parse::<u32>().is_ok())
        {
            let name = id.split_once("::").and_then(|(_, name)| name.split(' ').next());
            report.test(id, name.unwrap_or(id), None, Outcome::Failed);
        } else if let Some((test, (file, _))) = report.tests.last_mut().zip(line.rsplit_once(':')) {
            test.files.extend(is_test_file(file).then(|| file.into()));
        }
        report.watch(line, Trouble::NoTests, &["No tests executed!"]);
        report.watch(line, Trouble::Broken, &["PHP Fatal error", "PHP Parse error", "Fatal error: "]);
    }
    report
}
