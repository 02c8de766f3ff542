//! pytest.

use super::report::{numbered, tally};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "pytest",
    language: Language::Python,
    claims: |program, args| matches!(program, "pytest" | "py.test").then(|| request(args)),
    read,
    narrow,
    boundary: Boundary::Block(|line| summary(line).is_some() || opens_results(line), is_result_row),
    finds: Finds::BelowHere,
    fails_without_tests: true,
    flags: &[VALUED, SWITCHES],
    choosing: "-c -o --override-ini --config-file",
    marks: &[" passed", " failed", " error", " skipped", "no tests ran"],
    summary: Summary::Unless {
        settings: &["pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini"],
        words: &["no:terminal", "console_output_style", "--tap", "--teamcity"],
    },
    has_plugins: true,
    reads_testpaths: true,
    ..Runner::USUAL
};

pub(super) const VALUED: &str = "-k -m -p -c -o -W -n -r --ignore --ignore-glob --deselect --rootdir --confcutdir \
    --basetemp --tb --maxfail --junitxml --junit-xml --cov --cov-report --cov-config --cov-fail-under --durations \
    --timeout --color --import-mode --log-level --log-cli-level --log-file --capture --dist --numprocesses \
    --override-ini --ds --html --verbosity --config-file --asyncio-mode --show-capture --group --splits";

pub(super) const SWITCHES: &str = "-x -s -l --exitfirst --showlocals --no-header --no-summary --disable-warnings \
    --no-cov --disable-pytest-warnings --cov-branch --cov-append --lf --last-failed --sw --stepwise --testmon --ff \
    --failed-first --nf --picked --strict-markers --strict-config --full-trace --cache-clear --doctest-modules \
    --reuse-db --create-db --nomigrations --no-migrations --snapshot-update --durations-min --code-highlight \
    --reruns";

pub(super) fn request(args: &[String]) -> Request {
    let args = Args::parse(args, VALUED);
    let filters = (args.value("-k").map(Filter::Keywords).into_iter())
        .chain(args.value("-m").map(Filter::Marks))
        .chain(args.typed("--lf --last-failed --sw --stepwise --testmon").map(Filter::Failures))
        .chain(args.typed("--group --picked").map(Filter::Opaque));
    Request {
        paths: args.operands(),
        left_out: args.values("--ignore --ignore-glob --deselect").collect(),
        filters: filters.filter(|filter| !filter.text().is_empty()).collect(),
        runs_nothing: args.has(
            "--collect-only --collectonly --co --fixtures --funcargs --fixtures-per-test --markers --setup-only \
             --setup-plan --cache-show -V",
        ),
        updates_snapshots: args.has("--snapshot-update --force-regen --regen-all --update-goldens --inline-snapshot"),
        // Without capturing, `-qq` leaves not even the line of progress.
        has_other_reporter: args.typed("-q --quiet").count() > 1 && args.has("-s --capture")
            || args.has("--tap --tap-stream --teamcity")
            || args.values("-p").any(|it| it == "no:terminal"),
        report_file: args.value("--junitxml --junit-xml"),
        ends_in_open_flag: args.flags.last().is_some_and(|(name, value)| name == "--cov" && value.is_none()),
        ..Request::default()
    }
}

/// The counts in `== 1 failed, 2 passed in 0.12s ==`.
fn summary(line: &str) -> Option<&str> {
    let (counts, time) = line.trim_matches(['=', ' ']).rsplit_once(" in ")?;
    let seconds = time.split([' ', 's']).next()?.parse::<f64>().is_ok();
    let is_count =
        |part| numbered(part).is_some_and(|(_, label)| label.chars().all(|c| c.is_ascii_lowercase() || c == ' '));
    let tests = tally(counts, "passed failed error errors skipped deselected xfailed xpassed warning warnings") > 0;
    let from_column_0 = !line.starts_with(' ');
    (seconds && from_column_0 && (counts == "no tests ran" || tests && counts.split(", ").all(is_count)))
        .then_some(counts)
}

/// pytest-pretty and pytest-sugar close with `Results (0.1s):`, and then a count on each line.
fn opens_results(line: &str) -> bool {
    line.starts_with("Results (") && line.ends_with("):")
}

fn is_result_row(line: &str) -> bool {
    line.starts_with("    ") && (numbered(line).is_some() || line.trim_start().starts_with("- "))
}

/// `3 tests collected in 0.01s`.
fn is_collection_summary(line: &str) -> bool {
    let words: Vec<&str> = line.trim_matches(['=', ' ']).split(' ').collect();
    matches!(words[..], [_, "test" | "tests", "collected", .., "in", _])
}

fn outcome(word: &str) -> Option<Outcome> {
    match word {
        "PASSED" => Some(Outcome::Passed),
        "FAILED" | "ERROR" => Some(Outcome::Failed),
        _ if word.starts_with("SUBFAILED") => Some(Outcome::Failed),
        "SKIPPED" | "XFAIL" | "XPASS" => Some(Outcome::Skipped),
        _ => None,
    }
}

fn own_name(id: &str) -> &str {
    id.split('[').next().and_then(|path| path.rsplit("::").next()).unwrap_or(id)
}

/// A row of pytest-pretty's table of failures, unless a narrow terminal cut it short.
fn failure_in_table(line: &str) -> Option<String> {
    let mut cells = line.strip_prefix('│')?.split('│').map(str::trim);
    let (file, test) =
        cells.next().zip(cells.next()).filter(|(file, test)| file.ends_with(".py") && !test.ends_with('…'))?;
    let (path, parameters) = test.split_at(test.find('[').unwrap_or(test.len()));
    Some(format!("{file}::{}{parameters}", path.replace('.', "::")))
}

/// The id that starts this text. Only its parameters may hold spaces.
fn leading_id(text: &str) -> Option<&str> {
    let file = text.find("::").filter(|&at| !text[..at].contains(" - ")).unwrap_or(0);
    let word = text[file..].find([' ', '[']).map_or(text.len(), |end| file + end);
    let end = if text[word..].starts_with('[') {
        let mut closings = text.match_indices(']').map(|(at, _)| at + 1).filter(|&end| end > word);
        closings.find(|&end| {
            let next = text[end..].split_whitespace().next();
            next.is_none_or(|next| next == "-" || next == "<-" || outcome(next).is_some())
        })?
    } else {
        word
    };
    let id = &text[..end];
    (file > 0 || id.ends_with(".py")).then_some(id)
}

/// `FAILED id - why`, `[gw0] [ 50%] FAILED id` or `id FAILED [ 50%]`.
fn result(line: &str) -> Option<(&str, Outcome)> {
    let line = if line.starts_with("[gw") { line.splitn(3, "] ").last()? } else { line };
    // A test's own line says PASSED even when one of its subtests failed.
    if line.starts_with("SUBFAILED") {
        let starts = line.match_indices(' ').map(|(at, _)| &line[at + 1..]);
        let mut ids = starts.filter(|rest| rest.split(' ').next().is_some_and(|word| word.contains(".py::")));
        return Some((leading_id(ids.next()?)?, Outcome::Failed));
    }
    let (first, rest) = line.split_once(' ')?;
    if let Some(outcome) = outcome(first) {
        return Some((leading_id(rest)?, outcome));
    }
    let id = leading_id(line).filter(|id| id.contains("::") && !id.starts_with(' '))?;
    Some((id, line[id.len()..].split_whitespace().find_map(outcome)?))
}

pub(super) fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    // With `-s`, what a test prints comes between its id and its outcome.
    let mut running = None;
    let mut dots = String::new();
    let mut in_results = false;
    for line in output.lines().map(str::trim_end) {
        in_results = opens_results(line) || in_results && is_result_row(line);
        if let Some(id) = failure_in_table(line) {
            report.test(&id, own_name(&id), id.split("::").next(), Outcome::Failed);
        }
        let found = result(line).or_else(|| outcome(line).and_then(|outcome| Some((running.take()?, outcome))));
        if let Some((id, outcome)) = found {
            report.test(id, own_name(id), id.split("::").next(), outcome);
        } else if let Some(counts) = summary(line).or(in_results.then_some(line)) {
            report.deselected |= tally(counts, "deselected") > 0;
            let skipped = tally(counts, "skipped xfailed xpassed");
            report.close(tally(counts, "passed"), tally(counts, "failed error errors"), skipped);
        } else if let Some(id) = leading_id(line).filter(|_| !line.starts_with(' ')) {
            if id.contains("::") {
                running = Some(id);
            } else if line[id.len()..].trim_start().trim_start_matches(['s', 'x']).starts_with(['.', 'F']) {
                report.files.push(id.into());
                report.parts.push(line[id.len()..].split('[').next().unwrap_or("").matches('.').count() as u32);
            }
        } else if let Some((marks, done)) = line.rsplit_once(" [").filter(|(_, done)| done.ends_with("%]")) {
            dots.push_str(marks.trim());
            if done == "100%]" {
                dots.push('\n');
            }
        }
        if line.starts_with("!!!") && (line.contains("KeyboardInterrupt") || line.contains("outcomes.Exit")) {
            report.note(Trouble::Interrupted);
        }
        report.watch(
            line,
            Trouble::Refused,
            &["ERROR: usage:", "ERROR: file or directory not found", "ERROR: not found"],
        );
        report.watch(
            line,
            Trouble::Broken,
            &["ImportError while loading conftest", "INTERNALERROR>", "Fatal Python error"],
        );
        if line.starts_with("==") && matches!(line.trim_matches(['=', ' ']), "FAILURES" | "ERRORS") {
            report.note(Trouble::Broken);
        } else if is_collection_summary(line) {
            // `--collect-only` may come from the configuration.
            report.note(Trouble::NoTests);
        }
        report.watch(line, Trouble::Threshold, &["FAIL Required test coverage", "ERROR: Coverage failure"]);
    }
    // `-qq` prints no summary: its last word is the progress line.
    let marks = dots.strip_suffix('\n').filter(|marks| marks.chars().all(|mark| ".sxXFE".contains(mark)));
    if let Some(marks) = marks.filter(|_| !report.closed) {
        let count = |kinds: &str| marks.chars().filter(|mark| kinds.contains(*mark)).count() as u32;
        report.close(count("."), count("FE"), count("sxX"));
        report.in_parts = true;
        report.failure_signs = &[(Side::End, "FAILED test_a.py::test_a - assert 1 == 2")];
    }
    if output.lines().any(|line| opens_results(line.trim_end())) {
        report.failure_signs = &[(Side::End, "         1 failed")];
    }
    let failed: std::collections::HashSet<String> =
        report.tests.iter().filter(|test| test.outcome == Outcome::Failed).map(|test| test.id.clone()).collect();
    if output.contains("SUBFAILED") || output.contains("Summary of Failures") {
        report.tests.retain(|test| test.outcome == Outcome::Failed || !failed.contains(&test.id));
    }
    report.without_repeats()
}

pub(super) fn narrow(selection: &Selection, request: &Request) -> Vec<String> {
    // Unlike `-v`, this overrides any `-q` before it.
    let mut args = Vec::from_iter(selection.per_test.then(|| "--verbosity=1".to_owned()));
    let is_word = |name: &String| name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if !selection.names.is_empty() && selection.names.iter().all(is_word) && request.filters.is_empty() {
        args.extend(["-k".into(), selection.names.join(" or ")]);
    }
    // A bare `--cov` would take the first file as its value.
    let separator = (!selection.files.is_empty() && args.is_empty() && request.ends_in_open_flag).then(|| "--".into());
    args.into_iter().chain(separator).chain(selection.files.iter().cloned()).collect()
}
