//! Commands that we cannot follow, and what their output makes of them.

use super::*;
use Verdict::*;
use smtw_syntax::runners::Outcome;

const GREEN: &str = "...  [100%]\n3 passed in 0.02s";
const GO: &[(&str, &str)] = &[
    ("go.mod", "module shop\n"),
    ("cart/cart.go", ""),
    ("cart/cart_test.go", "package cart\n\nfunc TestAdds(t *testing.T) {}\n"),
    ("tax/tax.go", ""),
    ("tax/tax_test.go", "package tax\n\nfunc TestLater(t *testing.T) {\n\tt.Skip(\"later\")\n}\n"),
];

/// Each row is a line, its status, its output and the verdicts of the test runs that it makes.
fn check(world: &World, rows: &[(&str, i32, &str, &[Verdict])]) {
    let mut table = Table::default();
    for (line, exit, output, wanted) in rows {
        let runs = world.judge(line, Shown { exit: Some(*exit), output, began: None });
        let verdicts: Vec<Verdict> =
            runs.iter().filter(|run| run.kind() == RunKind::Tests).map(|run| run.verdict).collect();
        table.expect(format!("{line} => {output:?}"), &verdicts[..], wanted);
    }
}

#[test]
fn a_summary_tells_which_runner_ran() {
    let red = printed("pytest/red-quiet");
    let labelled: String = GREEN.lines().flat_map(|line| ["[unit] ", line, "\n"]).collect();
    check(
        &World::new(&[PYTHON, &[("tools/suite.py", "")]]),
        &[
            ("errand unit", 0, GREEN, &[Passed]),
            ("errand unit 2>&1 | tail -2", 0, GREEN, &[Passed]),
            ("errand unit", 0, &labelled, &[Passed]),
            ("errand unit", 0, &red, &[Failed]),
            ("errand unit", 2, GREEN, &[Failed]),
            ("errand tidy && errand unit && git status", 0, GREEN, &[Passed]),
            ("errand unit", 0, "2 skipped in 0.01s", &[NothingRan]),
            ("errand all", 0, &format!("{GREEN}\n{}", printed("jest/red")), &[Passed, Failed]),
            ("python3 tools/suite.py", 0, GREEN, &[Passed]),
            ("git commit -am Swap", 1, GREEN, &[Passed]),
            ("uv pip install -r requirements.txt && errand unit", 0, GREEN, &[Passed]),
            ("nx test far-away", 0, GREEN, &[Passed]),
            ("errand docs", 0, "wrote 3 pages", &[]),
            ("pytest -q && errand notify", 0, GREEN, &[Passed]),
        ],
    );
}

#[test]
fn printed_or_replayed_text_is_no_run() {
    let world = World::new(&[PYTHON, &[("old.log", GREEN)]]);
    let lines = [
        "cat old.log",
        "errand tidy; cat old.log",
        "errand tidy; git show HEAD:old.log",
        "errand logs 7",
        "prettify < old.log",
        "prettify old.log",
        "errand echo '3 passed in 0.02s'",
        "git commit -am Swap && git log -1 --format=%B",
        "echo 'import os' > a.py; python3 a.py; rm a.py",
        "docker compose logs app",
        "curl -s https://ci.example.invalid/7",
        "node -e 'console.log(process.env.TEXT)'",
        "python3 - <<'END'\nprint(open('old' + '.log').read())\nEND",
    ];
    check(&world, &lines.map(|line| (line, 0, GREEN, &[][..])));
}

#[test]
fn what_may_be_a_check_and_cannot_be_read_is_unconfirmed() {
    let scripts = r#"{"scripts": {"test:browser": "clicker run", "check": "tsc && eslint ."}}"#;
    check(
        &World::new(&[PYTHON, &[("package.json", scripts), ("bin/ci", "")]]),
        &[
            ("errand verify", 0, "fine", &[Unconfirmed]),
            ("errand run test:fast | tail", 0, "fine", &[Unconfirmed]),
            ("bin/ci", 0, "fine", &[Unconfirmed]),
            ("npm run test:browser", 0, "fine", &[Unconfirmed]),
            ("squeeze pytest -q", 0, "all good", &[Unconfirmed]),
            ("squeeze exec -- uv run pytest", 0, "all good", &[Unconfirmed]),
            ("box --run 'pytest -q'", 0, "all good", &[Unconfirmed]),
            ("squeeze pytest -q", 0, GREEN, &[Passed]),
            ("squeeze pytest -q", 1, "all good", &[Failed]),
            ("errand verify", 1, "step 2 broke", &[Failed]),
            ("errand verify && git status", 1, "step 2 broke", &[Unknown]),
            ("errand verify", 2, "error: unknown command 'verify'", &[CouldNotStart]),
            ("errand verify | tail", 0, "bash: errand: command not found", &[CouldNotStart]),
            ("npm run check", 0, "", &[]),
            ("errand test --help; errand validate; uv run coverage html", 0, "", &[]),
            ("shelf check bad.toml", 1, "line 2 is wrong", &[]),
            ("npm ci; createdb test; errand add pytest; errand start --name e2e; errand test:watch", 0, "", &[]),
        ],
    );
}

#[test]
fn the_output_gives_the_reach_of_a_run_that_no_manifest_explains() {
    let world =
        World::new(&[PYTHON, GO]).under("jobs", &[PYTHON[0], ("run.py", ""), ("test_run.py", "def test_a(): ...")]);
    let one_file = "tests/test_text.py .  [100%]\n1 passed in 0.01s";
    let run = world.run("errand unit", 0, one_file);
    assert_eq!((run.ran_file("tests/test_text.py"), run.ran_file("tests/test_calc.py")), (true, false));
    assert!(run.is_narrowed() && run.features.unknown);
    assert!(!world.covers("errand unit", 0, one_file, "jobs/run.py"));
    assert!(world.covers("errand unit", 0, GREEN, "jobs/run.py"));
    assert!(!world.covers("cd jobs && errand unit", 0, GREEN, "calc.py"));

    for line in ["errand unit", "go test shop/cart", "go test $(go list ./... | grep -v tax)"] {
        let run = world.run(line, 0, "ok  \tshop/cart\t0.1s");
        assert_eq!((run.ran_file("cart/cart_test.go"), run.ran_file("tax/tax_test.go")), (true, false), "{line}");
    }
    assert!(!world.run("errand unit", 0, "ok  \tother/cart\t0.1s").ran_file("cart/cart_test.go"));
}

#[test]
fn a_run_at_the_root_is_credited_to_the_packages_that_it_picked_up() {
    let package = |test| [("package.json", "{}"), ("src/a.js", ""), (test, "require('bun:test');")];
    let world = World::new(&[&package("src/a.test.js")])
        .under("web", &package("src/b.test.js"))
        .under("docs-site", &[("package.json", "{}"), ("lib/c.js", ""), ("lib/c.test.js", "require('bun:test');")]);
    let covered = |line, output| ["web/src/a.js", "docs-site/lib/c.js"].map(|path| world.covers(line, 0, output, path));
    assert_eq!(covered("bun test src/", " 2 pass\n 0 fail\n"), [true, false]);
    assert_eq!(covered("bun test ./src/", " 1 pass\n 0 fail\n"), [false, false]);
    let listed = "PASS src/a.test.js\nPASS web/src/b.test.js\nTest Suites: 2 passed, 2 total\nTests: 2 passed, 2 total";
    assert_eq!(covered("jest", listed), [true, false]);
}

#[test]
fn tasks_in_a_table_are_followed() {
    let pyproject = "[tool.poe.tasks]\nunit = {cmd = 'pytest tests'}\nall = ['unit']\n\
        [tool.pdm.scripts]\nunit = {cmd = ['pytest', '-k', 'a b']}\n\
        [tool.hatch.envs.default.scripts]\nunit = 'pytest {args:tests}'\n";
    let world = World::new(&[
        PYTHON,
        &[
            ("pyproject.toml", pyproject),
            ("mise.toml", "[tasks.unit]\ndir = 'tests'\nrun = 'pytest -x'\n[tasks.all]\ndepends = ['unit']\n"),
            ("mise-tasks/db/unit", "#!/bin/sh\npytest -k db\n"),
            (
                "Taskfile.yml",
                "\u{feff}tasks:\r\n  unit: {cmds: ['pytest {{.CLI_ARGS}} -q']}\r\n  all: {cmds: [{task: unit}]}\r\n",
            ),
            ("composer.json", r#"{"scripts": {"unit": "phpunit --testdox", "all": ["@unit"]}}"#),
        ],
    ]);
    let mut table = Table::default();
    for (line, wanted) in [
        ("uv run poe all", "pytest tests"),
        ("pdm run unit", "pytest -k 'a b'"),
        ("hatch run unit", "pytest tests"),
        ("hatch run unit -x", "pytest -x"),
        ("mise run unit -- -q", "pytest -x -q"),
        ("mise all", "pytest -x"),
        ("mise run db:unit", "pytest -k db"),
        ("task unit -- -x", "pytest -x -q"),
        ("task all", "pytest -q"),
        ("composer all", "phpunit --testdox"),
    ] {
        let run = world.run(line, 0, "");
        table.expect(line, (&*run.command, run.verdict, run.as_typed()), (wanted, Passed, ("", line)));
    }
    assert_eq!(world.run("mise run unit", 0, "").dir, "tests");
}

#[test]
fn exit_0_needs_the_summary_that_the_runner_always_prints() {
    check(
        &World::new(&[PYTHON, RUST, NODE, &[("web/jest.config.js", "module.exports = {reporters: ['./ours.js']};")]]),
        &[
            ("pytest -q", 0, "..", &[Unknown]),
            ("pytest -q", 0, "", &[Unknown]),
            ("cargo test", 0, "running 2 tests", &[Unknown]),
            ("jest", 0, "starting", &[Unknown]),
            ("jest --showSomething", 0, "a.test.js", &[Unknown]),
            ("jest --collectTests", 0, "a.test.js", &[NothingRan]),
            ("vitest --listTags", 0, "slow", &[NothingRan]),
            ("mvn -q test -D skipTests", 0, "", &[NothingRan]),
            ("mvn -q test --define=maven.test.skip.exec", 0, "", &[NothingRan]),
            ("gradle build -x :test", 0, "BUILD SUCCESSFUL in 1s", &[NothingRan]),
            ("pytest -q > /dev/null", 0, "", &[Passed]),
            ("jest --json", 0, "{}", &[Passed]),
            ("cd web && jest", 0, "all good", &[Passed]),
        ],
    );
}

#[test]
fn summaries_in_other_forms() {
    let world = World::new(&[PYTHON, GO]);
    let agent = |rest| format!(r#"{{"tool":"phpunit","tests":2,"assertions":2,{rest}}}"#);
    for (runner, green, red) in [
        ("phpunit", &*agent(r#""result":"passed","passed":2"#), &*agent(r#""result":"failed","passed":1,"errors":1"#)),
        ("php artisan test", "  Tests:    2 passed (2 assertions)", "  Tests:    1 failed, 1 passed (2 assertions)"),
        ("gotestsum", "DONE 2 tests in 0.1s", "DONE 2 tests, 1 failure in 0.1s"),
        (
            "dotnet test",
            "Test Run Successful.\nTotal tests: 2\n  Passed: 2",
            "Test Run Failed.\nTotal tests: 2\n  Failed: 1",
        ),
        (
            "dotnet test",
            "Test run summary: Passed!\n  total: 2\n  succeeded: 2",
            "Test run summary: Failed!\n  failed: 2",
        ),
        ("mix test", "1 doctest, 2 tests, 0 failures", "2 tests, 1 failure"),
        ("flutter test", "00:01 +2: All tests passed!", "00:01 +1 -1: Some tests failed."),
        (
            "bazel test //...",
            "Executed 0 out of 2 tests: 2 tests pass.",
            "Executed 1 out of 2 tests: 1 test passes and 1 fails locally.",
        ),
        (
            "sbt test",
            "[info] Passed: Total 2, Failed 0, Errors 0, Passed 2\n[success] Total time: 1 s",
            "[error] Failed: Total 2, Failed 1, Errors 0, Passed 1\n[error] Total time: 1 s",
        ),
        (
            "swift test",
            "Test Suite 'All tests' passed at 10:00\n\t Executed 2 tests, with 0 failures (0 unexpected)",
            "Test Suite 'All tests' failed at 10:00\n\t Executed 2 tests, with 1 failure (0 unexpected)",
        ),
        ("build/unit", "[  PASSED  ] 2 tests.", "[  PASSED  ] 1 test.\n[  FAILED  ] 1 test, listed below:"),
        (
            "ng e",
            "Chrome 120 (Linux): Executed 2 of 2 SUCCESS (0.1 secs)",
            "Chrome 120 (Linux): Executed 2 of 2 (1 FAILED) (0.1 secs)",
        ),
    ] {
        for line in [&*format!("{runner} 2>&1 | tail -20"), "errand unit"] {
            check(&world, &[(line, 0, green, &[Passed]), (line, 0, red, &[Failed])]);
        }
    }
    check(&world, &[("phpunit", 0, &agent(r#""result":"passed","passed":0,"skipped":2"#), &[NothingRan])]);
}

#[test]
fn go_through_filters_and_from_the_wrong_folder() {
    let ok = "ok  \tshop/cart\t0.1s";
    let lost = "pattern ./x/...: lstat ./x/: no such file or directory\nFAIL\t./x/... [setup failed]\nFAIL";
    let world = World::new(&[GO]);
    check(
        &world,
        &[
            ("go test -v ./cart | grep -E 'PASS|FAIL'", 0, "--- PASS: TestAdds (0.00s)\nPASS", &[Passed]),
            ("go test -v ./cart | grep PASS", 0, "--- PASS: TestAdds (0.00s)\nPASS", &[Unknown]),
            ("go test ./... 2>&1 | grep -v '^ok' | head", 0, "", &[Passed]),
            ("go test ./... 2>&1 | grep -v '^ok' | head", 0, "go: errors parsing go.mod", &[Failed]),
            ("go test ./... 2>&1 | grep -v -e ^ok -e FAIL | head", 0, "", &[Unknown]),
            ("go test ./cart | tail -1; go test -race ./cart | tail -1", 0, &format!("{ok}\n{ok}"), &[Passed, Passed]),
            ("go test ./x/...", 1, lost, &[CouldNotStart]),
            ("go test ./tax", 0, "ok  \tshop/tax\t0.1s", &[NothingRan]),
            ("go -C cart test .", 0, ok, &[Passed]),
        ],
    );
    let slow = "package cart\n\nfunc TestAdds(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip()\n\t}\n}\n";
    check(
        &World::new(&[GO, &[("cart/cart_test.go", slow)]]),
        &[("go test -short ./cart", 0, ok, &[NothingRan]), ("go test ./cart", 0, ok, &[Passed])],
    );
    for condition in [r#"os.Getenv("DB") == """#, "!hasDocker()"] {
        let needs = slow.replace("testing.Short()", condition);
        let verbose = format!("=== RUN   TestAdds\n--- PASS: TestAdds (0.00s)\nPASS\n{ok}");
        let rows = [("go test ./cart", 0, ok, &[Unconfirmed][..]), ("go test -v ./cart", 0, &verbose, &[Passed])];
        check(&World::new(&[GO, &[("cart/cart_test.go", &needs)]]), &rows);
        let one_runs = needs + "\nfunc TestMore(t *testing.T) {\n\tcheck(t)\n}\n";
        check(&World::new(&[GO, &[("cart/cart_test.go", &one_runs)]]), &[("go test ./cart", 0, ok, &[Passed])]);
    }
    let cut_short = world.judge("go test ./...", Shown { output: ok, ..Shown::default() });
    assert_eq!(cut_short[0].verdict, Unknown);
}

#[test]
fn a_flag_that_may_narrow_clears_no_failure_that_it_does_not_show_passing() {
    let (world, mut table) = (World::new(&[PYTHON, NODE, GO]), Table::default());
    for (red, line, reran) in [
        ("go/red", "go test -short ./...", false),
        ("go/red", "go test -race -count=1 ./...", true),
        ("bun/red", "bun test --shard=1/2", false),
        ("bun/red", "bun test --changed", false),
        ("bun/red", "bun test --bail", true),
        ("vitest/red", "vitest run --tagsFilter=fast", false),
        ("pytest/red", "pytest --only-the-quick-ones", false),
        ("pytest/red", "pytest -c fast.ini", false),
        ("pytest/red", "pytest -o python_files=test_a.py", false),
        ("vitest/red", "vitest run --config=unit.ts", false),
        ("pytest/red", "pytest -xvv --tb=short -n4", true),
    ] {
        let red = capture(red);
        let red = world.run(&red.line, red.exit, &red.output);
        let failure = red.tests.iter().find(|test| test.outcome == Outcome::Failed).unwrap();
        table.expect(line, world.run(line, 0, "").reran(failure), reran);
    }
    let short = world.run("go test -short ./...", 0, "");
    assert!(short.ran_file("cart/cart_test.go") && !short.is_narrowed());
}

#[test]
fn a_failed_subtest_fails_its_test() {
    let output = "tests/test_calc.py::T::test_rows PASSED [100%]\n\
        SUBFAILED[a row] (a=3) tests/test_calc.py::T::test_rows - AssertionError\n1 failed, 1 passed in 0.03s";
    let run = World::new(&[PYTHON]).run("pytest -v", 1, output);
    assert_eq!(
        run.tests.iter().map(|test| (&*test.name, test.outcome)).collect::<Vec<_>>(),
        [("test_rows", Outcome::Failed)]
    );
}

#[test]
fn gradle_is_judged_by_the_reports_that_it_wrote() {
    let mut world = World::new(&[&[("build.gradle", "")]]);
    let mut run = |case: &str| {
        let xml = format!("<testsuite><testcase classname='a.SumTest' name='adds()'>{case}</testcase></testsuite>");
        world.put("app/build/test-results/test/TEST-a.SumTest.xml", &xml);
        let output = "> Task :app:test\nBUILD SUCCESSFUL in 1s";
        world.judge("gradle test", Shown { exit: Some(0), output, began: Some(0) }).remove(0)
    };
    assert_eq!(run("<skipped/>").verdict, NothingRan);
    let passed = run("");
    assert_eq!((passed.verdict, passed.lists_all_tests, &*passed.tests[0].name), (Passed, true, "adds"));
}

#[test]
fn tape_names_its_tests_in_comments() {
    let run = World::new(&[NODE]).run("tape test/calc.test.js", 0, &printed("tape/green"));
    let names: Vec<&str> = run.tests.iter().map(|test| &*test.name).collect();
    assert_eq!(names, ["adds", "doubles", "later"]);
}

#[test]
fn ids_that_look_like_secrets_stay_apart_and_still_match_their_selectors() {
    let world = World::new(&[PYTHON]);
    let hidden = |line: &str, exit, output: &str| {
        let mut run = world.run(line, exit, output);
        run.hide_secrets(|text| smtw_base::redact::redact(text).into_owned());
        run
    };
    let id = |value| format!("tests/test_calc.py::test_adds[token={value}]");
    let red = hidden("pytest", 1, &format!("FAILED {} - no\n1 failed in 0.1s", id("madeUp1")));
    let again = |value| hidden(&format!("pytest '{}'", id(value)), 0, "1 passed in 0.1s");
    assert_eq!((again("madeUp1").reran(&red.tests[0]), again("madeUp2").reran(&red.tests[0])), (true, false));
    assert!(!serde_json::to_string(&[again("madeUp1"), red]).unwrap().contains("madeUp"));
}
