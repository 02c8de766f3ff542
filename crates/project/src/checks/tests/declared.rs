//! `[[check]]` tables.

use super::*;
use smtw_base::process;

fn declaring(run: &str) -> World {
    let files = [("Makefile", "unit:\n\tpytest -q\nci:\n\t./lint\n\tpytest\n"), ("check.sh", "grep -q ok state\n")];
    World::new(&[PYTHON, NODE, &files]).declaring(&format!("[[check]]\nname = 'it'\nrun = '''{run}'''"))
}

#[test]
fn a_line_is_matched_by_what_it_runs() {
    let mut table = Table::default();
    for (declared, line, wanted) in [
        ("pytest -q", "cd . && timeout 60 uv run python3 -m pytest -vv", true),
        ("pytest -q", "pytest -x tests/test_calc.py", true),
        ("pytest -q", "make unit", true),
        ("pytest -q", "cd tests && pytest", false),
        ("pytest -q", "pytest --collect-only", false),
        ("pytest -q", "echo pytest -q", false),
        ("pytest -q", "python -m unittest", false),
        ("pytest tests/test_calc.py", "pytest tests/test_text.py", false),
        ("pytest tests", "pytest ./tests/test_text.py", true),
        ("pytest --cov-fail-under=90", "pytest", false),
        ("SLOW=1 pytest", "pytest", false),
        ("SLOW=1 pytest", "export SLOW=1; pytest", true),
        ("make unit", "pytest", true),
        ("make ci", "pytest", false),
        ("make ci", "make -s ci", true),
        ("npm test", "npm run test --silent", true),
        ("npm test", "node --test", true),
        ("python3 -m py_compile calc.py", "python -m py_compile ./calc.py", true),
        ("python3 -m py_compile calc.py", "python3 -m py_compile text.py", false),
        ("sh check.sh", "bash check.sh", true),
        ("./check.sh", "sh check.sh", true),
        ("sh check.sh", "sh check.sh || true", false),
        ("zig build test", "zig build test | tail", false),
        ("cd tests && prove-it", "(cd tests; prove-it --quiet)", true),
        ("cd tests && prove-it", "prove-it", false),
        ("ruff check . && pytest", "ruff check . && pytest -q", true),
        ("ruff check . && pytest", "ruff check .; pytest", false),
        ("ruff check . && pytest", "pytest", false),
        ("! grep -r TODO src", "! grep -r TODO src", true),
        ("! grep -r TODO src", "grep -r TODO src", false),
        ("test -f calc.py", "test -f calc.py", true),
    ] {
        table.expect(format!("`{line}` for `{declared}`"), declaring(declared).covers(line, 0, "", "calc.py"), wanted);
    }
    for line in ["sh check.sh", "pytest -q", "make unit", "npm test", "python3 -m py_compile calc.py"] {
        assert_eq!(declaring(line).runs(line, 0, "").len(), 1, "{line} is recorded once");
    }
    let mut optional = declaring("sh ci.sh");
    optional.put("ci.sh", "if [ -n \"$SLOW\" ]; then pytest; fi\n./lint\n");
    assert!(optional.covers("sh ci.sh", 0, "", "calc.py"));
    assert!(!optional.covers("sh ci.sh", 0, &printed("pytest/red"), "calc.py"));
    let green = printed("pytest/green");
    assert!(declaring("pytest").covers("pytest | tail", 0, &green, "calc.py"));
    assert!(!declaring("make ci").covers(
        "make ci | tail",
        0,
        &format!("{green}make: *** [Makefile:5: ci] Error 1"),
        "calc.py"
    ));
    assert!(!declaring("pytest && mypy .").covers("pytest && mypy .", 1, &green, "calc.py"));
    assert!(!declaring("pytest || true").covers("pytest || true", 0, &printed("pytest/red"), "calc.py"));
}

#[test]
fn declared_checks_replace_detected_ones_for_their_paths() {
    let world = World::new(&[PYTHON]).declaring(
        "[[check]]\nname = 'api'\nrun = 'pytest tests'\npaths = ['./api/', '*.{sql,proto}', '!api/generated/**']\n\
         [[check]]\nname = 'slow'\nrun = 'e2e'\nwhen = 'settle'\n",
    );
    let names = |checks: Vec<Check>| checks.into_iter().map(|check| check.name).collect::<Vec<_>>().join(" ");
    let owed = ["api/a/b.py", "db/a.sql", "api/generated/a.py", "apiary.py"].map(|path| names(world.owed(path)));
    assert_eq!(owed, ["api", "api", "pytest", "pytest"]);
    assert_eq!(names(world.ask(|catalogue| catalogue.owed_at_settle_by("api/a.py"))), "api slow");
    assert!(world.covers("pytest tests", 0, "", "api/a.py") && world.covers("pytest tests", 0, "", "calc.py"));

    let run = world.runs("pytest tests", 0, "").pop().unwrap();
    assert_eq!((run.reaches("db/a.sql"), run.reaches("calc.py"), run.selectors.len()), (true, false, 0));
    let changed = Check { run: "pytest tests -W error".into(), ..world.owed("api/a.py").remove(0) };
    assert!(!run.serves(&changed, "api/a.py"));
}

#[test]
fn a_mistake_in_a_table_is_an_error_that_names_it() {
    for (keys, says) in [
        ("run = 'a'\npath = ['a']", "unknown field `path`"),
        ("run = 'a'\npaths = ['src/[a']", "`src/[a` in `paths` is not a valid glob"),
        ("run = 'a'\npaths = ['../a']", "leaves the project"),
        ("run = 'a'\nwhen = 'later'", "unknown variant `later`"),
        ("run = ' '", "must not be empty"),
    ] {
        let error = toml::from_str::<Declared>(&format!("name = 'a'\n{keys}")).unwrap_err().to_string();
        assert!(error.contains(says), "{error}");
    }
}

#[test]
fn execute_goes_by_the_status_of_the_whole_line() {
    let mut table = Table::default();
    for (line, wanted) in [
        ("true", Verdict::Passed),
        ("sh check.sh", Verdict::Failed),
        ("for n in 1 2; do test $n = 2; done", Verdict::Passed),
        ("echo a | grep -q b", Verdict::Failed),
        ("no-such-program-here", Verdict::CouldNotStart),
        ("sleep 30", Verdict::Unknown),
    ] {
        let timeout = Some(std::time::Duration::from_millis(if wanted == Verdict::Unknown { 50 } else { 60_000 }));
        let options = process::Options { timeout, ..Default::default() };
        let (declared, plain) = (declaring(line), declaring("other"));
        let runs = execute(&declared.project, line, &[], &options).unwrap().0;
        let serving = runs.iter().find(|run| run.serves(&declared.owed("calc.py")[0], "calc.py"));
        table.expect(line, serving.map(|run| run.verdict), Some(wanted));
        let runs = execute(&plain.project, line, &[], &options).unwrap().0;
        table.expect(line, runs.iter().map(|run| run.verdict).collect::<Vec<_>>(), vec![wanted]);
    }
}
