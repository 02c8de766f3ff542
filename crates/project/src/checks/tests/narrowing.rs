//! What a narrowed run took in, and how a check is narrowed.

use super::*;
use smtw_syntax::runners::Outcome;

#[test]
fn a_narrowed_run_knows_its_files_and_what_it_ran_again() {
    let go =
        [("go.mod", ""), ("calc_test.go", "package a\nfunc TestDoubles(t *testing.T) {}\n"), ("cmd/a_test.go", "")];
    let (world, mut table) = (World::new(&[PYTHON, RUST, NODE, &go]), Table::default());
    // Whether it ran the file of the test that failed in the capture, and whether it ran that test.
    for (red, line, wanted) in [
        ("pytest/red", "pytest -q tests", (true, true)),
        ("pytest/red", "cd tests && pytest -q test_calc.py", (true, true)),
        ("pytest/red", "pytest -q tests/test_text.py", (false, false)),
        ("pytest/red", "pytest tests/test_calc.py::test_adds", (true, false)),
        ("pytest/red", "pytest tests/test_calc.py::TestMore", (true, true)),
        ("pytest/red", "pytest -qk adds", (true, false)),
        ("pytest/red", "pytest -q -k 'doubles or shout'", (true, true)),
        ("pytest/red", "pytest -q -k shout", (false, false)),
        ("pytest/red", "pytest -q -k 'not calc'", (false, false)),
        ("pytest/red", "pytest -q -m 'not slow'", (true, false)),
        ("pytest/red", "pytest -q -m slow", (true, true)),
        ("pytest/red", "pytest --deselect tests/test_calc.py::TestMore::test_doubles", (true, false)),
        ("pytest/red", "pytest --ignore tests/test_calc.py", (false, false)),
        ("pytest/red", "pytest --lf", (true, true)),
        ("pytest/red", "pytest --some-plugin value --timeout 30", (true, false)),
        ("pytest/red", "pytest $(git diff --name-only)", (false, false)),
        ("unittest/red", "python -m unittest tests.test_calc", (true, true)),
        ("unittest/red", "python -m unittest tests.test_calc.Calc.test_adds", (true, false)),
        ("unittest/red", "python -m unittest tests.test_text", (false, false)),
        ("cargo/red", "cargo test --test more", (true, true)),
        ("cargo/red", "cargo test --lib", (false, false)),
        ("cargo/red", "cargo test -q doubl", (true, true)),
        ("cargo/red", "cargo test -q adds", (false, false)),
        ("cargo/red", "cargo test -- --skip doubles", (false, false)),
        ("cargo/red", "cargo test --doc", (false, false)),
        ("cargo/red", "cargo nextest run -E 'test(doubles)'", (true, true)),
        ("node/red", "npm test -- test/calc.test.js", (true, true)),
        ("node/red", "node --test --test-name-pattern=adds", (true, false)),
        ("jest/red", "npx jest calc", (true, true)),
        ("jest/red", "npx jest other", (false, false)),
        ("jest/red", "npx jest -t 'calc doubles'", (true, true)),
        ("go/red", "go test .", (true, true)),
        ("go/red", "go test ./cmd/...", (false, false)),
        ("go/red", "go test -run TestDoubles/two ./...", (true, true)),
    ] {
        let red = capture(red);
        let red = world.run(&red.line, red.exit, &red.output);
        let failure = red.tests.iter().find(|test| test.outcome == Outcome::Failed).unwrap();
        let run = world.run(line, 0, "");
        table.expect(line, (run.ran_file(failure.file.as_deref().unwrap()), run.reran(failure)), wanted);
    }
}

#[test]
fn a_folder_that_holds_every_test_is_as_good_as_whole() {
    let listed = [("pyproject.toml", "[tool.pytest.ini_options]\ntestpaths = ['tests']\n"), ("go.mod", "")];
    let script = [("package.json", r#"{"scripts": {"test": "mocha 'test/**/*.js'"}}"#)];
    let (world, mut table) = (World::new(&[PYTHON, NODE, &listed, &script]), Table::default());
    for (line, wanted) in [
        ("pytest .", ""),
        ("pytest ./tests/", ""),
        ("go test ./...", ""),
        ("npm test", ""),
        ("cd tests && pytest test_calc.py::test_adds -k a", "tests/test_calc.py::test_adds a"),
    ] {
        table.expect(line, &*world.run(line, 0, "").selectors.join(" "), wanted);
    }
}

#[test]
fn commands_are_narrowed_as_far_as_the_runner_allows() {
    let makefile = [("Makefile", "unit:\n\tPYTHONPATH=. pytest -q\nboth:\n\truff check\n\tpytest\n")];
    let (world, mut table) = (World::new(&[PYTHON, RUST, NODE, &makefile]).under("my api", PYTHON), Table::default());
    for (dir, run, files, names, per_test, wanted) in [
        ("", "pytest -q", "tests/test_calc.py", "", false, "pytest -q tests/test_calc.py"),
        ("", "pytest -q", "", "a.py::test_a[1];test_b", true, "pytest -q --verbosity=1 -k 'test_a or test_b'"),
        ("", "pytest --cov", "tests/test_calc.py", "", false, "pytest --cov -- tests/test_calc.py"),
        ("", "pytest", "tests/test_calc.py;test/calc.test.js", "tests/test_calc.py", false, "pytest"),
        ("my api", "pytest", "my api/tests/test_text.py", "", false, "cd 'my api' && pytest tests/test_text.py"),
        ("", "make unit", "", "", true, "PYTHONPATH=. pytest -q --verbosity=1"),
        ("", "make both", "tests/test_calc.py", "", false, "make both"),
        ("", "pytest | tail", "tests/test_calc.py", "", false, "pytest | tail"),
        ("", "python3 -m unittest", "", "test_a", true, "python3 -m unittest -v -k test_a"),
        ("", "cargo test", "tests/more.rs", "", false, "cargo test --test=more"),
        (
            "",
            "cargo test -q -- --nocapture",
            "src/lib.rs",
            "adds",
            true,
            "cargo test --no-fail-fast -- --nocapture adds",
        ),
        (
            "",
            "npm test",
            "test/calc.test.js",
            "calc > adds (x)",
            false,
            r#"npm test -- --test-name-pattern="adds \\(x\\)" test/calc.test.js"#,
        ),
        ("", "npx jest", "", "a;b", true, "npx jest --reporters=default --verbose --testNamePattern='a|b'"),
        ("", "go test ./...", "", "TestA/one", true, "go test ./... -v -run='^(TestA)$'"),
    ] {
        let list = |text: &str| text.split_terminator(';').map(String::from).collect();
        let check =
            Check { name: String::new(), run: run.into(), dir: dir.into(), declared: true, kind: Default::default() };
        let line = check.command(&world.project, &Selection { files: list(files), names: list(names), per_test });
        table.expect(run, shlex::split(&line), shlex::split(wanted));
    }
}
