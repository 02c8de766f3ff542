//! PHPUnit.

use super::report::{labelled, tally};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "phpunit",
    language: Language::Php,
    claims,
    read,
    narrow: |selection, _| selection.pattern("--filter").into_iter().collect(),
    boundary: Boundary::Closing(|line| line.starts_with("OK (") || is_totals(line)),
    finds: Finds::InPackage,
    ..Runner::USUAL
};

fn claims(program: &str, args: &[String]) -> Option<Request> {
    if !matches!(program, "phpunit" | "phpunit.phar" | "simple-phpunit" | "paratest") {
        return None;
    }
    let valued = "--filter -c --configuration --testsuite --group --exclude-group --bootstrap --log-junit -d \
        --coverage-html --coverage-clover";
    let args = Args::parse(args, valued);
    let filters = args.values("--filter").map(|pattern| Filter::Pattern(pattern.trim_matches('/').into()));
    Some(Request {
        paths: args.operands(),
        filters: filters.chain(args.typed("--testsuite --group").map(Filter::Opaque)).collect(),
        runs_nothing: args.has("--list-tests --list-suites --list-groups --list-tests-xml"),
        report_file: args.value("--log-junit"),
        ..Request::default()
    })
}

fn is_totals(line: &str) -> bool {
    line.starts_with("Tests: ") && line.contains(", Assertions: ")
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    let mut in_failures = false;
    for line in output.lines().map(str::trim_end) {
        if line.starts_with("OK (") && line.contains(" assertion") {
            report.close(tally(line, "test tests"), 0, 0);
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
