//! Every capture, whole and damaged. The first word of its name says what it should be judged as.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use smtw_syntax::runners::{self, Outcome};
use std::sync::LazyLock;

const TASK_RUNNERS: [&str; 5] = ["npm", "pnpm", "yarn", "turbo", "nx"];

/// They give a failure no name, or only part of it.
const NAMELESS: [&str; 2] = ["prove", "pytest-pretty"];

fn all() -> Vec<(String, String)> {
    let names = |folder: PathBuf| {
        fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().file_name().into_string().unwrap())
    };
    let cases = |runner: String| {
        names(captures().join(&runner))
            .filter_map(move |file| Some((runner.clone(), file.strip_suffix(".txt")?.to_owned())))
    };
    let mut all: Vec<_> = names(captures()).flat_map(cases).collect();
    all.sort();
    assert!(all.len() > 200, "only {} captures", all.len());
    all
}

fn world_of(runner: &str) -> World {
    let scripts = [
        ("Makefile", "test:\n\tpython3 -m pytest -q\n"),
        ("mise.toml", "[tasks.test]\nrun = 'python3 -m pytest -q'\n"),
        ("Taskfile.yml", "tasks: {test: python3 -m pytest -q}\n"),
        ("justfile", "test *args:\n    python3 -m pytest -q {{args}}\n"),
    ];
    let others = [("test_calc.py", ""), ("calc_test.go", "func TestDoubles(t *testing.T) {}"), ("go.mod", "")];
    World::new(&[PYTHON, RUST, &scripts, &others, if TASK_RUNNERS.contains(&runner) { WORKSPACE } else { NODE }])
}

/// The worst verdict among a line's suites.
fn verdict(runs: &[Run]) -> Option<Verdict> {
    let verdicts = runs.iter().filter(|run| run.strength != Strength::Build).map(|run| run.verdict);
    verdicts.min_by_key(|&verdict| (verdict != Verdict::Failed, verdict == Verdict::Passed))
}

#[test]
fn each_capture_gets_the_verdict_in_its_name() {
    let mut table = Table::default();
    for (runner, case) in all() {
        let (name, world) = (format!("{runner}/{case}"), world_of(&runner));
        let Capture { line, exit, output } = capture(&name);
        let got = verdict(&world.runs(&line, exit, &output));
        match case.split('-').next().unwrap() {
            "green" => table.expect(&name, got, Some(Verdict::Passed)),
            "red" | "broken" | "failed" => table.expect(&name, got, Some(Verdict::Failed)),
            "zero" | "skipped" => table.expect(&name, got.unwrap_or(Verdict::NothingRan), Verdict::NothingRan),
            "refused" => table.expect(&name, got.unwrap_or(Verdict::CouldNotStart), Verdict::CouldNotStart),
            _ => table.expect(&name, matches!(got, Some(Verdict::Unknown | Verdict::Failed)), true),
        }
    }
}

#[test]
fn without_a_status_only_the_green_captures_pass() {
    let mut table = Table::default();
    for (runner, case) in all() {
        let (name, world) = (format!("{runner}/{case}"), world_of(&runner));
        let Capture { line, output, .. } = capture(&name);
        let passes = case.starts_with("green") && !runners::plain(&output).trim().is_empty();
        for (output, form) in [(output.clone(), "as printed"), (output.replace('\n', "\r\n"), "with CRLF")] {
            let unknown = world.judge(&line, Shown { output: &output, ..Shown::default() });
            table.expect(format!("{name} {form}"), verdict(&unknown) == Some(Verdict::Passed), passes);
        }
        let swallowed = world.runs(&format!("{line} || true"), 0, &output);
        table.expect(format!("{name} || true"), verdict(&swallowed) == Some(Verdict::Passed), passes);
    }
}

#[test]
fn behind_an_unknown_task_no_capture_passes_but_a_green_one() {
    let mut table = Table::default();
    for (runner, case) in all() {
        let name = format!("{runner}/{case}");
        let output = printed(&name);
        let passed = verdict(&world_of(&runner).runs("errand unit", 0, &output)) == Some(Verdict::Passed);
        // These do not show that a test task ran: nx hides its output, and a warning broke into Gradle's line.
        if case == "green" && !matches!(&*runner, "nx" | "gradle") || !case.starts_with("green") {
            table.expect(name, passed, case == "green");
        }
    }
}

#[test]
fn no_head_or_tail_of_a_red_capture_passes() {
    let mut table = Table::default();
    for (runner, case) in all().into_iter().filter(|(_, case)| case.starts_with("red") || case == "broken") {
        let (name, world) = (format!("{runner}/{case}"), world_of(&runner));
        let Capture { line, output, .. } = capture(&name);
        let lines: Vec<&str> = output.lines().collect();
        for count in (1..lines.len()).filter(|count| *count < 16 || count % 7 == 0) {
            for (filter, kept) in [("head", &lines[..count]), ("tail", &lines[lines.len() - count..])] {
                let runs =
                    world.runs(&format!("{line} 2>&1 | {filter} -n {count}"), 0, kept.join("\n").trim_matches('\n'));
                // In a workspace it is the second package that is red.
                let passed = runs.iter().any(|run| run.verdict == Verdict::Passed && run.dir != "packages/api");
                table.expect(format!("{name} | {filter} -n {count}"), passed, false);
            }
        }
    }
}

#[test]
fn failures_are_named_and_counted() {
    let mut table = Table::default();
    for (runner, case) in
        all().into_iter().filter(|(runner, case)| case.starts_with("red") && !NAMELESS.contains(&&**runner))
    {
        let name = format!("{runner}/{case}");
        let Capture { line, exit, output } = capture(&name);
        let runs = world_of(&runner).runs(&line, exit, &output);
        let Some(run) = runs.iter().find(|run| run.verdict == Verdict::Failed) else { continue };
        let mut failed = run.tests.iter().filter(|test| test.outcome == Outcome::Failed).peekable();
        let is_named = failed.peek().is_some()
            && failed.all(|test| test.id.to_lowercase().contains("doubles") || test.id == "calc");
        table.expect(
            format!("{name} {:?}", run.tests),
            is_named && run.counts.is_some_and(|counts| counts.failed > 0),
            true,
        );
    }
}

#[test]
fn verbose_captures_list_every_test() {
    let mut table = Table::default();
    for (runner, case) in all().into_iter().filter(|(_, case)| case.ends_with("named")) {
        let name = format!("{runner}/{case}");
        let Capture { line, exit, output } = capture(&name);
        let run = world_of(&runner).run(&line, exit, &output);
        let outcome = |own: &str| {
            let is_it = |name: &str| name.to_lowercase().trim_start_matches("test").trim_start_matches('_') == own;
            run.tests.iter().find(|test| is_it(&test.name)).map(|test| test.outcome)
        };
        let doubles = if case.starts_with("red") { Outcome::Failed } else { Outcome::Passed };
        table.expect(
            &name,
            (run.lists_all_tests, outcome("adds"), outcome("doubles")),
            (true, Some(Outcome::Passed), Some(doubles)),
        );
    }
}

#[test]
fn failures_are_traced_to_their_files() {
    let mut table = Table::default();
    for (name, file) in [
        ("pytest/red-quiet", "tests/test_calc.py"),
        ("unittest/red", "test_calc.py"),
        ("cargo/red", "tests/more.rs"),
        ("cargo/red-quiet", "tests/more.rs"),
        ("nextest/red", "tests/more.rs"),
        ("node/red", "test/calc.test.js"),
        ("node/red-spec-named", "test/calc.test.js"),
        ("jest/red", "test/calc.test.js"),
        ("vitest/red", "test/calc.test.js"),
        ("mocha/red", "test/calc.test.js"),
        ("go/red", "calc_test.go"),
    ] {
        let Capture { line, exit, output } = capture(name);
        let run = world_of("").run(&line, exit, &output);
        let failure = run.tests.iter().find(|test| test.outcome == Outcome::Failed);
        table.expect(name, failure.and_then(|test| test.file.as_deref()), Some(file));
    }
}

static PRINTED: LazyLock<Vec<Vec<char>>> = LazyLock::new(|| {
    all().iter().map(|(runner, case)| printed(&format!("{runner}/{case}")).chars().collect()).collect()
});

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn spliced_output_never_panics_a_reader(
        pick in any::<[prop::sample::Index; 4]>(),
        noise in "[ \\[\\]():>#'✓é0-9\n]{0,6}",
    ) {
        let (first, second) = (pick[0].get(&PRINTED), pick[1].get(&PRINTED));
        let head = first[..pick[2].index(first.len() + 1)].iter().copied();
        let tail = second[pick[3].index(second.len() + 1)..].iter().copied();
        let text = runners::plain(&head.chain(noise.chars()).chain(tail).collect::<String>());
        runners::sniff(&text);
        for runner in runners::ALL {
            (runner.read)(&text, &Default::default());
            let parts = runner.split(&text);
            prop_assert!(parts.is_empty() || parts.concat() == text);
        }
    }
}
