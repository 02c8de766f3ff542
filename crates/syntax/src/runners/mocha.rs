//! Mocha.

use super::report::{Outline, numbered, untimed};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "mocha",
    claims,
    read,
    narrow: |selection, request| match request.filters.is_empty() {
        true => selection.arguments("--reporter=spec", "--grep"),
        false => Selection { names: Vec::new(), ..selection.clone() }.arguments("--reporter=spec", ""),
    },
    boundary: Boundary::Block(
        |line| total(line).is_some_and(|(_, label)| label == "passing"),
        |line| total(line).is_some(),
    ),
    finds: Finds::InPackage,
    flags: &[VALUED, "-b -c -i -p --recursive --exit --invert --check-leaks --forbid-only --full-trace"],
    contains: &["tap"],
    marks: &[" passing"],
    summary: Summary::unless_reporter_in(&[".mocharc", "package.json"]),
    ..Runner::USUAL
};

const VALUED: &str = "-g --grep -f --fgrep -R --reporter -O --reporter-option --reporter-options -r --require -t \
    --timeout -s --slow -u --ui --config --ignore --exclude --extension --file --spec --retries -j --jobs -n \
    --node-option --loader --import";

fn claims(program: &str, args: &[String]) -> Option<Request> {
    if !matches!(program, "mocha" | "_mocha" | "ts-mocha") {
        return None;
    }
    let args = Args::parse(args, VALUED);
    let patterns = args.values("-g --grep").chain(args.values("-f --fgrep").map(|text| regex_lite::escape(&text)));
    Some(Request {
        paths: args.operands().into_iter().chain(args.values("--spec")).collect(),
        left_out: args.values("--ignore --exclude").collect(),
        filters: patterns.map(if args.has("-i --invert") { Filter::Without } else { Filter::Pattern }).collect(),
        has_other_reporter: args.has("-R --reporter --config"),
        runs_nothing: args.has("--dry-run --list-reporters --list-interfaces"),
        ..Request::default()
    })
}

/// `2 passing (4ms)`, `1 pending` or `1 failing`.
fn total(line: &str) -> Option<(u32, &str)> {
    let (count, label) = numbered(line.strip_prefix("  ")?)?;
    Some((count, untimed(label))).filter(|(_, label)| matches!(*label, "passing" | "pending" | "failing"))
}

/// The title in `1) title`.
fn failure(text: &str) -> Option<&str> {
    text.split_once(") ").filter(|(number, _)| number.parse::<u32>().is_ok()).map(|(_, title)| title)
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    let (mut outline, mut in_recap, mut recap) = (Outline::default(), false, Vec::new());
    for line in output.lines().map(str::trim_end).filter(|line| !line.is_empty()) {
        let text = line.trim_start();
        if let Some((count, label)) = total(line) {
            in_recap = label == "failing";
            match label {
                "passing" => report.close(count, 0, 0),
                "pending" => report.count(0, 0, count),
                _ => report.close(0, count, 0),
            }
        } else if in_recap {
            // A failure's titles take a line each, and the last ends in a colon.
            recap.extend(if recap.is_empty() { failure(text) } else { Some(text) });
            if let Some(last) = recap.pop_if(|title| title.ends_with(':')) {
                recap.push(last.trim_end_matches(':'));
                report.titled(None, &std::mem::take(&mut recap), Outcome::Failed);
            }
        } else if line.starts_with("  ") {
            let (outcome, title) = match text.split_once(' ') {
                Some(("✔" | "✓" | "√", title)) => (Some(Outcome::Passed), untimed(title)),
                Some(("-", title)) => (Some(Outcome::Skipped), title),
                _ => failure(text).map_or((None, text), |title| (Some(Outcome::Failed), title)),
            };
            let titles = outline.visit(line, title);
            outcome.inspect(|&outcome| report.titled(None, &titles, outcome));
        }
        report.watch(text, Trouble::Broken, &["Exception during run:"]);
        report.watch(text, Trouble::NoTests, &["Error: No test files found"]);
        report.watch(text, Trouble::Threshold, &["ERROR: Coverage for "]);
    }
    if report.is_blank() {
        return tap::read(output);
    }
    report.failure_signs = &[(Side::End, "  1 failing")];
    report.without_repeats()
}
