//! Type checkers, builds, linters and coverage gates.

use super::*;
use Verdict::*;

const TYPE_ERROR: &str = "calc.js(1,10): error TS2305: Module './a' has no exported member 'b'.";

fn world() -> World {
    let scripts = r#"{"scripts": {"types": "tsc", "check": "tsc && eslint .", "bundle": "x", "build": "packer"}}"#;
    World::new(&[PYTHON, NODE, RUST, &[("package.json", scripts), ("go.mod", ""), ("a.go", "")]])
}

#[test]
fn each_is_recorded_with_its_kind_and_name() {
    let (world, mut table) = (world(), Table::default());
    for (line, wanted) in [
        ("npx tsc --noEmit", (RunKind::Types, Some("tsc"), Passed)),
        ("python -m mypy .", (RunKind::Types, Some("mypy"), Passed)),
        ("uv run ruff check --fix", (RunKind::Lint, Some("ruff"), Passed)),
        ("ruff format --check", (RunKind::Format, Some("ruff"), Passed)),
        ("cargo clippy -- -D warnings", (RunKind::Lint, Some("cargo clippy"), Passed)),
        ("cargo fmt -- --check", (RunKind::Format, Some("cargo fmt"), Passed)),
        ("./gradlew :app:assemble", (RunKind::Build, Some("gradlew"), Passed)),
        ("coverage report", (RunKind::Coverage, Some("coverage"), Passed)),
        ("npm run build", (RunKind::Build, None, Passed)),
        ("errand lint", (RunKind::Lint, None, Unconfirmed)),
    ] {
        let run = world.run(line, 0, "");
        table.expect(line, (run.kind(), run.tool(), run.verdict), wanted);
    }
    assert!(world.run("coverage report", 2, "Coverage failure: total of 80 is less").failed_coverage());
    assert_eq!(world.run("cargo check -F a,b", 0, "").features.named, ["a", "b"]);
}

#[test]
fn a_hidden_status_is_read_from_what_a_failure_would_have_printed() {
    let (world, mut table) = (world(), Table::default());
    let lint = "a.go:1:2: x is unused (unused)\n1 issues:";
    for (line, exit, output, wanted) in [
        ("tsc 2>&1 | tail -5", Some(0), "", &[Passed][..]),
        ("npm run types | head", Some(0), "> types\n> tsc", &[Passed]),
        ("tsc | grep error", Some(1), "", &[Passed]),
        ("tsc | tail -5", Some(0), TYPE_ERROR, &[Failed]),
        ("tsc | tail -1", Some(0), "  Type 'a' is not assignable.", &[Unknown]),
        ("tsc | grep calc", Some(1), "", &[Unknown]),
        ("tsc | tail", None, "", &[Unknown]),
        ("timeout 9 tsc | tail", Some(0), "", &[Unknown]),
        ("tsc > /dev/null || true", Some(0), "", &[Unknown]),
        ("go vet ./... 2>/dev/null | head", Some(0), "", &[Unknown]),
        ("tsc | tail", Some(0), "sh: tsc: command not found", &[CouldNotStart]),
        ("go build ./x/...", Some(1), "pattern ./x/...: lstat ./x/: no such file or directory", &[CouldNotStart]),
        ("go build ./... | head; golangci-lint run | tail", Some(0), lint, &[Passed, Failed]),
        ("tsc && pytest", Some(2), TYPE_ERROR, &[Failed, Unknown]),
        ("tsc && pytest", Some(1), "1 failed in 0.1s", &[Passed, Failed]),
        ("npm run check", Some(1), TYPE_ERROR, &[Failed, Unknown]),
        ("eslint . | tail", Some(0), "✖ 2 problems (0 errors, 2 warnings)", &[Passed]),
        ("mypy . | tail -1", Some(0), "Found 1 error in 1 file (checked 3 source files)", &[Failed]),
        ("gofmt -l .", Some(0), "a.go", &[Failed]),
        ("cargo run", Some(1), "    Finished `dev` profile\nno such user", &[Passed]),
    ] {
        let runs = world.judge(line, Shown { exit, output, began: None });
        table.expect(
            format!("{line} => {output:?}"),
            &runs.iter().map(|run| run.verdict).collect::<Vec<_>>()[..],
            wanted,
        );
    }
}

#[test]
fn the_files_with_problems_are_known_only_if_all_were_shown() {
    let world = world();
    assert_eq!(world.run("tsc", 2, TYPE_ERROR).problem_files, ["calc.js"]);
    assert_eq!(world.run("cargo check", 101, "error[E0425]: no\n --> src/lib.rs:1:2").problem_files, ["src/lib.rs"]);
    assert!(world.run("tsc | tail -1", 0, TYPE_ERROR).problem_files.is_empty());
    assert!(world.run("tsc", 2, &format!("{TYPE_ERROR}\ngone.ts(1,1): error TS1: x")).problem_files.is_empty());
}

#[test]
fn a_notebook_counts_when_it_is_executed() {
    let world = World::new(&[&[("a.ipynb", "{}")]]);
    assert_eq!(world.run("jupyter nbconvert --to html --execute a.ipynb", 0, "").selectors, ["a.ipynb"]);
    assert!(world.runs("jupyter nbconvert --to html a.ipynb", 0, "").is_empty());
}

#[test]
fn a_task_reaches_as_far_as_its_steps() {
    use smtw_syntax::programs::Reach;
    let world =
        World::new(&[&[("Makefile", "tidy:\n\tblack .\nall: tidy\n\tpytest\nunit:\n\tpytest\ngen: tidy\n\tmaker\n")]]);
    let reach = |goal| {
        let steps = shell::read(&format!("make {goal}"), Dialect::Posix, &world.project.root).unwrap();
        Invocation::in_step(&world.project, &steps[0]).1
    };
    assert_eq!(
        ["tidy", "all", "unit", "gen"].map(reach),
        [Reach::Formats, Reach::Formats, Reach::Creates, Reach::Anything]
    );
}
