//! Real runners, started the way that `settle` starts them.

use super::*;
use smtw_syntax::runners::Outcome;

/// The project has a passing test `adds`, and a failing one, `doubles`, in the file `failing`.
fn lists_and_narrows(files: &[(&str, &str)], changed: &str, failing: &str) {
    let world = World::new(&[files]);
    let check = world.owed(changed).remove(0);
    let run = |selection: Selection| {
        let line = check.command(&world.project, &selection);
        let target = [("CARGO_TARGET_DIR".into(), world.project.root.join("target").to_string_lossy().into_owned())];
        let (mut runs, finished) = execute(&world.project, &line, &target, &Default::default()).unwrap();
        assert!(
            runs.len() == 1 && runs[0].lists_all_tests && runs[0].serves(&check, changed),
            "{line}: {runs:?}\n{}",
            finished.output
        );
        runs.remove(0)
    };
    let whole = run(Selection { per_test: true, ..Selection::default() });
    let named = |end: &str| whole.tests.iter().find(|test| test.name.to_lowercase().ends_with(end)).unwrap();
    let (adds, doubles) = (named("adds"), named("doubles"));
    assert_eq!((whole.verdict, adds.outcome, doubles.outcome), (Verdict::Failed, Outcome::Passed, Outcome::Failed));
    assert_eq!(doubles.file.as_deref(), Some(failing));

    let one = run(Selection { names: vec![adds.name.clone()], per_test: true, ..Selection::default() });
    assert_eq!((one.verdict, one.reran(adds), one.reran(doubles)), (Verdict::Passed, true, false));
    let other = run(Selection { files: vec![failing.into()], names: vec![doubles.id.clone()], per_test: true });
    assert_eq!((other.verdict, other.counts.map(|counts| counts.passed)), (Verdict::Failed, Some(0)));
}

#[test]
fn a_cargo_workspace() {
    let files = [
        ("Cargo.toml", "[workspace]\nmembers = ['a', 'b-b']\nresolver = '2'\n"),
        ("a/Cargo.toml", "[package]\nname = 'a'\nedition = '2021'\n[lib]\ndoctest = false\n"),
        ("a/src/lib.rs", "mod more;\n"),
        ("a/src/more.rs", "#[test]\nfn adds() { assert_eq!(2 + 3, 5) }\n"),
        ("b-b/Cargo.toml", "[package]\nname = 'b-b'\nedition = '2021'\n[lib]\ndoctest = false\n"),
        ("b-b/src/lib.rs", "mod more;\n"),
        ("b-b/src/more.rs", "#[test]\nfn doubles() { assert_eq!(2 + 2, 5) }\n"),
    ];
    lists_and_narrows(&files, "Cargo.toml", "b-b/src/more.rs");
}

#[test]
#[ignore = "needs pytest"]
fn pytest_with_quiet_options_of_its_own() {
    let tests = "def test_adds():\n    assert 2 + 3 == 5\n\
        class TestMore:\n    def test_doubles(self):\n        assert 2 + 2 == 5\n";
    let files = [("api/pytest.ini", "[pytest]\naddopts = -q\n"), ("api/tests/test_calc.py", tests)];
    lists_and_narrows(&files, "api/calc.py", "api/tests/test_calc.py");
}

#[test]
#[ignore = "needs python3"]
fn unittest_in_a_folder_that_is_no_package() {
    let tests = "import unittest\nclass A(unittest.TestCase):\n    def test_adds(self): self.assertEqual(5, 5)\n    \
        def test_doubles(self): self.assertEqual(4, 5)\n";
    lists_and_narrows(&[("tests/test_calc.py", tests)], "calc.py", "tests/test_calc.py");
}

#[test]
#[ignore = "needs node"]
fn node_through_npm() {
    let tests =
        "const { test } = require('node:test');\ntest('adds', () => {});\ntest('(x) doubles', () => { throw 1; });\n";
    lists_and_narrows(&[NODE[0], ("calc.test.js", tests)], "calc.js", "calc.test.js");
}

/// Bun leaves out the passing tests when it sees an agent, unless `AGENT` is 0. A function stands in for it.
#[test]
fn a_runner_is_started_with_the_variables_that_make_it_name_its_tests() {
    let world =
        World::new(&[NODE, &[("stand-in.sh", "bun() { [ \"$AGENT\" = 0 ] && echo '(pass) adds'; cat totals; }\n")]]);
    fs::write(world.project.root.join("totals"), " 1 pass\n 0 fail\n").unwrap();
    let env = [("CLAUDECODE".into(), "1".into())];
    let (runs, _) = execute(&world.project, "source stand-in.sh && bun test", &env, &Default::default()).unwrap();
    assert!(runs.iter().any(|run| run.lists_all_tests && run.tests[0].name == "adds"), "{runs:?}");
}
