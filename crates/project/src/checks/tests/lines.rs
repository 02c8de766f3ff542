//! Masked statuses. A real shell runs each line, with functions that replay captures in place of the runners.

use super::*;
use Verdict::*;

/// `PROGRAM=capture,capture`: each call of the program replays the next capture.
fn replay(world: &World, stubs: &str, line: &str) -> Vec<Verdict> {
    let mut script = String::from("rm -f .calls; touch .calls\n");
    for (program, names) in stubs.split(' ').filter_map(|stub| stub.split_once('=')) {
        script += &format!("{program}() {{ echo {program} >> .calls; case $(grep -c {program} .calls) in\n");
        for (index, name) in names.split(',').enumerate() {
            let file = captures().join(format!("{name}.txt"));
            script += &format!("{}) sed 1,2d '{}'; return {};;\n", index + 1, file.display(), capture(name).exit);
        }
        script += "esac; }\n";
    }
    std::thread::sleep(std::time::Duration::from_millis(20));
    let began = Some(smtw_base::clock::file_now());
    let (exit, output) = world.sh(&format!("{script}timeout() {{ shift; \"$@\"; }}\n{line}"));
    let runs = world.judge(line, Shown { exit: Some(exit), output: output.trim_end(), began });
    runs.iter().filter(|run| run.strength == Strength::Tests).map(|run| run.verdict).collect()
}

fn check(rows: &[(&str, &str, &[Verdict])]) {
    let (mut world, mut table) = (World::new(&[PYTHON, RUST, NODE]), Table::default());
    world.put("old.log", &printed("pytest/green-quiet"));
    for (stubs, line, wanted) in rows {
        table.expect(format!("{stubs}: {line}"), &replay(&world, stubs, line)[..], wanted);
    }
}

#[test]
fn pipes_count_only_through_the_closing_summary() {
    check(&[
        ("pytest=pytest/green", "pytest | tail -1", &[Passed]),
        ("pytest=pytest/green", "pytest | grep passed", &[Passed]),
        ("pytest=pytest/green", "pytest | head -3", &[Unknown]),
        ("pytest=pytest/green", "pytest | wc -l", &[Unknown]),
        ("pytest=pytest/red", "pytest | grep passed", &[Failed]),
        ("pytest=pytest/red", "pytest | grep -o '1 passed.*'", &[Unknown]),
        ("pytest=pytest/red", "pytest | sed 's/1 failed, //' | tail -1", &[Unknown]),
        ("pytest=pytest/interrupted", "pytest | tail -5", &[Unknown]),
        ("pytest=pytest/failed-coverage", "pytest", &[Failed]),
        ("pytest=pytest/failed-coverage", "pytest | tail -5", &[Failed]),
        ("cargo=cargo/green", "cargo test 2>&1 | tail -3", &[Passed]),
        ("cargo=cargo/green", "cargo test 2>&1 | grep 'test result'", &[Passed]),
        ("cargo=cargo/green", r"cargo test 2>&1 | grep 'passed\|FAILED' | head -20", &[Passed]),
        ("cargo=cargo/green", "cargo test 2>&1 | head -100", &[Passed]),
        ("cargo=cargo/green", "cargo test adds 2>&1 | tail -3", &[Unknown]),
        ("cargo=cargo/red", "cargo test 2>&1 | grep 'result: ok'", &[Unknown]),
        ("cargo=cargo/red", "cargo test 2>&1 | grep 'test result' | head -1", &[Unknown]),
        ("cargo=cargo/red", "cargo test 2>&1 | grep -v -e FAILED -e doubles -e error -e running", &[Unknown]),
        ("cargo=cargo/red-whole-named", "cargo test --no-fail-fast 2>&1 | grep 'test result' | tail -1", &[Unknown]),
        ("cargo=cargo/zero", "cargo test nothing 2>&1 | grep 'test result'", &[NothingRan]),
        ("cargo=cargo/zero", "cargo test nothing > /dev/null 2>&1", &[Unknown]),
        ("cargo=cargo/interrupted", "timeout 4 cargo test 2>&1 | tail -9", &[Unknown]),
        ("cargo=cargo/interrupted", "timeout 4 cargo test 2>&1 | grep 'test result'", &[Unknown]),
        ("node=node/green", "node --test | tail -5", &[Passed]),
        ("node=node/green", "node --test | grep -E '^# (pass|fail)'", &[Passed]),
        ("node=node/red", "node --test | grep '# pass'", &[Unknown]),
        ("node=node/zero", "node --test --test-name-pattern=nothing | tail -5", &[Unknown]),
        ("mocha=mocha/red", "mocha | grep passing", &[Unknown]),
        ("mocha=mocha/green", "mocha | grep -E 'passing|failing'", &[Passed]),
        ("jest=jest/green", "jest 2>&1 | tail -5", &[Passed]),
        ("jest=jest/green", "jest 2>&1 | grep -E 'Tests:|FAIL'", &[Passed]),
        ("jest=jest/green", "jest 2>&1 | grep Tests:", &[Unknown]),
        ("go=go/green", "go test ./... | tail -1", &[Passed]),
        ("go=go/green", "go test ./... | grep -v 'no test files'", &[Passed]),
        ("go=go/green", "go test ./... | grep ^ok", &[Unknown]),
    ]);
}

#[test]
fn only_the_runners_own_output_is_believed() {
    check(&[
        ("pytest=pytest/green", "pytest > out.log 2>&1; tail -3 out.log", &[Passed]),
        ("pytest=pytest/green", "pytest > out.log 2>&1; tail -3 out.log; rm out.log", &[Passed]),
        ("pytest=pytest/green", "pytest 2>&1 | tee out.log | head -1", &[Passed]),
        ("pytest=pytest/green", "pytest > /dev/null", &[Passed]),
        ("pytest=pytest/green", "out=$(pytest); echo \"$out\" | tail -1", &[Passed]),
        ("pytest=pytest/green", "pytest | tail -1; cat calc.py; echo done", &[Passed]),
        ("pytest=pytest/red", "pytest > out.log 2>&1; echo finished", &[Failed]),
        ("pytest=pytest/red", "pytest > /dev/null; echo '3 passed in 0.01s'", &[Unknown]),
        ("pytest=pytest/red", "pytest | head -1; printf '3 passed in 0.01s\\n'", &[Unknown]),
        ("pytest=pytest/red", "pytest | head -1; cat old.log", &[Unknown]),
        ("pytest=pytest/red", "test -f absent && pytest > old.log; cat old.log", &[Unknown]),
        ("python3=unittest/green", "python3 -m unittest 2>&1 | tail -3 && echo OK", &[Passed]),
        ("", "echo 'pytest: 3 passed in 0.01s'; grep -r pytest . || pytest --version", &[]),
    ]);
}

#[test]
fn each_run_of_a_line_is_judged_apart() {
    check(&[
        ("pytest=pytest/red,pytest/green", "pytest a/b.py; pytest c/d.py", &[Failed, Passed]),
        ("pytest=pytest/green,pytest/red", "pytest a/b.py | tail -1; pytest c/d.py | tail -1", &[Passed, Failed]),
        ("pytest=pytest/red", "pytest a/b.py && pytest c/d.py", &[Failed, Unknown]),
        ("pytest=pytest/red,pytest/green", "pytest a/b.py | head -1; pytest c/d.py", &[Unknown, Passed]),
        (
            "pytest=pytest/red,pytest/green",
            "pytest a/b.py > out.log; pytest c/d.py > out.log; true",
            &[Unknown, Passed],
        ),
        ("mocha=mocha/red,mocha/green", "mocha a.js; mocha b.js; true", &[Failed, Passed]),
        ("cargo=cargo/green,cargo/red", "cargo test --lib; cargo test --tests; true", &[Passed, Failed]),
        ("cargo=cargo/green pytest=pytest/red", "cargo test && pytest", &[Passed, Failed]),
        ("pytest=pytest/green", "pytest && test -f absent", &[Passed]),
        ("pytest=pytest/green", "test -f absent && pytest", &[Unknown]),
        ("pytest=pytest/green", "test -f calc.py || pytest", &[Unknown]),
        ("pytest=pytest/green", "pytest > /dev/null &", &[Unknown]),
        ("pytest=pytest/green", "cd \"$(dirname \"$ELSEWHERE\")\" && pytest", &[Unknown]),
    ]);
}

#[test]
fn statuses_without_a_summary() {
    let (world, mut table) = (World::new(&[PYTHON]), Table::default());
    for (line, exit, output, wanted) in [
        ("pytest", Some(127), "bash: line 1: pytest: command not found", CouldNotStart),
        ("python3 -m pytest | tail", Some(0), "/usr/bin/python3: No module named pytest", CouldNotStart),
        ("timeout 2 pytest -q", Some(124), "..", Unknown),
        ("pytest -q", Some(139), "..", Failed),
        ("pytest -q", None, "..", Unknown),
        ("pytest -qq | tail", Some(0), "..s                [100%]", Passed),
        ("pytest -qq | head -1", Some(0), ".F.                [100%]", Failed),
        ("cargo test; true", Some(0), "test result: ok. 1 passed; 0 failed;\n... [output truncated] ...", Unknown),
        ("cargo build 2>&1 | tail -1", Some(0), "    Finished `dev` profile [unoptimized] target(s) in 0.1s", Passed),
        ("cargo build 2>&1 | tail -1", Some(0), "error: could not compile `calc`", Failed),
        ("pytest", Some(0), "=== 3 tests collected in 0.01s ===", NothingRan),
        ("PYTEST_ADDOPTS=--co pytest > /dev/null", Some(0), "", NothingRan),
        ("pytest | head -2", Some(0), "=== FAILURES ===\n3 passed in 0.01s", Failed),
        ("hatch run test | tail -1", Some(0), "3 passed in 0.01s", Passed),
        ("Invoke-Pester", Some(0), "", Unknown),
    ] {
        table.expect(line, world.judge(line, Shown { exit, output, began: None })[0].verdict, wanted);
    }
}

#[test]
fn a_junit_file_names_failures_that_the_output_does_not() {
    let mut world = World::new(&[PYTHON]);
    world.put(
        "report.xml",
        "<testsuite><testcase classname='a' name='test_b[1]'><error/></testcase><testcase name='c'/></testsuite>",
    );
    let runs = world
        .judge("pytest --junitxml=report.xml > /dev/null; true", Shown { exit: Some(0), output: "", began: Some(0) });
    assert_eq!(
        (runs[0].verdict, runs[0].tests[0].name.as_str(), runs[0].counts.unwrap().passed),
        (Failed, "test_b", 1)
    );
}
