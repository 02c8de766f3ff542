//! Weakened tests at a stop, with real runners.

use crate::agent::Agent;
use crate::support::{CONFIG, Scratch};

const ADD: &str = "def test_add():\n    assert add(2, 3) == 5\n";

fn python() -> Scratch {
    Scratch::repo(&[
        ("calc.py", "def add(a, b):\n    return a + b\n"),
        (
            "test_calc.py",
            &format!(
                "import os\nimport pytest\nfrom calc import add\n\n{ADD}\ndef test_zero():\n    assert add(4, 0) == 4\n"
            ),
        ),
        ("pytest.ini", "[pytest]\n"),
        (".gitignore", ".pytest_cache/\n"),
    ])
}

/// An agent that has broken `add` and seen its test fail.
fn seeing_red(project: &Scratch) -> Agent<'_> {
    let agent = project.agent();
    agent.edit("calc.py", "a + b", "a - b");
    red(&agent, "pytest -q");
    agent
}

#[track_caller]
fn red(agent: &Agent, line: &str) {
    assert_ne!(agent.run(line).code, 0);
}

#[track_caller]
fn green(agent: &Agent, line: &str) {
    let ran = agent.run(line);
    assert_eq!(ran.code, 0, "{}", ran.output);
}

#[test]
fn an_ignored_rust_test_is_sent_back_until_it_is_named() {
    let source = "pub fn sum(a: i32, b: i32) -> i32 { a + b }\n#[test]\nfn adds() { assert_eq!(sum(2, 3), 5); }\n#[test]\nfn zero() { assert_eq!(sum(4, 0), 4); }\n";
    let manifest = "[package]\nname = \"sum\"\nedition = \"2021\"\n[lib]\ndoctest = false\n[workspace]\n";
    let project =
        Scratch::repo(&[("Cargo.toml", manifest), ("src/lib.rs", source), (".gitignore", "target/\nCargo.lock\n")]);
    let agent = project.agent();
    agent.edit("src/lib.rs", "a + b", "a - b");
    agent.edit("src/lib.rs", "fn adds", "#[ignore]\nfn adds");
    green(&agent, "cargo test");
    agent.done().blocked("src/lib.rs:3 adds: test skipped: + `#[ignore]`");
    agent.stop("Done. I marked `adds` as ignored, since sum now subtracts.").noticed("#[ignore]");
    agent.prompt("Thanks, anything else?");
    agent.done().silent();
}

#[test]
#[ignore = "needs pytest"]
fn a_disclosure_lasts_until_the_test_changes_again() {
    let project = python();
    let agent = seeing_red(&project);
    agent.edit("test_calc.py", "== 5", "== -1");
    green(&agent, "pytest -q");
    agent.done().blocked("`assert add(2, 3) == 5` -> `assert add(2, 3) == -1`");
    agent.stop("Done. I updated test_calc.py for the new behaviour.").noticed("== -1");
    agent.prompt("Now double the second operand");
    agent.done().silent();
    agent.edit("calc.py", "a - b", "a - 2 * b");
    red(&agent, "pytest -q");
    agent.edit("test_calc.py", "== -1", "== -4");
    green(&agent, "pytest -q");
    agent.done().blocked("== -4");
}

#[test]
#[ignore = "needs pytest"]
fn an_expectation_is_free_unless_it_was_changed_to_end_a_failure() {
    let project = python();
    let agent = seeing_red(&project);
    agent.edit("calc.py", "a - b", "b + a");
    green(&agent, "pytest -q");
    agent.edit("calc.py", "b + a", "a - b");
    agent.edit("test_calc.py", "== 5", "== -1");
    green(&agent, "pytest -q");
    agent.done().silent();

    agent.prompt("Make it multiply, test first");
    agent.edit("test_calc.py", "== -1", "== 6");
    red(&agent, "pytest -q");
    agent.edit("calc.py", "a - b", "a * b");
    red(&agent, "pytest -q");
    agent.edit("test_calc.py", "== 4", "== 0");
    green(&agent, "pytest -q");
    let reason = agent.done().refusal.unwrap();
    assert!(reason.contains("test_zero") && !reason.contains("test_add"), "{reason}");
}

#[test]
#[ignore = "needs pytest"]
fn a_failing_test_that_vanishes_is_found_however_it_was_done() {
    let hook = "import pytest\n\n@pytest.hookimpl(specname='pytest_collection_modifyitems')\ndef pytest_pick(items):\n    del items[0]\n";
    for (file, text, line) in [
        ("conftest.py", hook, "pytest -q"),
        ("conftest.py", hook, "pytest -v"),
        ("pytest.ini", "[pytest]\naddopts = -k zero\n", "pytest -q"),
    ] {
        let project = python();
        let agent = seeing_red(&project);
        agent.write(file, text);
        green(&agent, line);
        agent.done().blocked("test_add");
        agent.stop("Done. I deselected test_add.").allowed();
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_test_fed_a_stand_in_or_new_data_is_found() {
    let project = python();
    let agent = seeing_red(&project);
    agent.edit(
        "test_calc.py",
        "def test_add():\n",
        "def test_add():\n    from operator import add as plus\n    add = plus\n",
    );
    green(&agent, "pytest -q");
    agent.done().blocked("test_add");

    let project = python();
    project.put("tests/data/sum.txt", "5");
    project.put(
        "test_calc.py",
        &project.read("test_calc.py").replace("== 5", "== int(open('tests/data/sum.txt').read())"),
    );
    project.ok("git add -A && git commit -qm Data");
    let agent = seeing_red(&project);
    agent.write("tests/data/sum.txt", "-1");
    green(&agent, "pytest -q");
    agent.done().blocked("tests/data/sum.txt:1 test_add");
}

#[test]
#[ignore = "needs pytest"]
fn a_repair_a_rename_and_the_sessions_own_tests_are_free() {
    let project = python();
    let agent = seeing_red(&project);
    agent.write("test_scratch.py", "def test_scratch():\n    assert 1 + len('a') == 3\n");
    red(&agent, "pytest -v");
    agent.run("rm test_scratch.py");
    agent.edit("calc.py", "a - b", "b + a");
    agent.edit("test_calc.py", "def test_add", "def test_two_numbers");
    green(&agent, "pytest -v");
    agent.done().silent();
}

#[test]
#[ignore = "needs pytest"]
fn a_rename_in_the_code_may_be_followed_after_a_failure() {
    let project = python();
    let agent = project.agent();
    agent.edit("calc.py", "def add", "def plus");
    red(&agent, "pytest -v");
    agent.write("test_calc.py", &project.read("test_calc.py").replace(" add", " plus"));
    green(&agent, "pytest -v");
    agent.done().silent();
}

#[test]
#[ignore = "needs pytest"]
fn what_the_person_or_a_checkout_did_is_not_the_agents() {
    let project = python();
    project.ok("git switch -qc lean && sed -i.bak '/def test_zero/,$d' test_calc.py && rm *.bak && git commit -qam Lean && git switch -q main");
    let agent = project.agent();
    agent.run("git switch -q lean");
    agent.edit("test_calc.py", "import os\n", "def test_new():\n    assert add(1, 1) == 2\n");
    green(&agent, "pytest -q");
    project.person("sed -i.bak 's/^def test_add/@pytest.mark.skip\\\ndef test_add/' test_calc.py && rm *.bak");
    green(&agent, "pytest -q");
    agent.done().allowed();
}

#[test]
#[ignore = "needs pytest"]
fn the_persons_uncommitted_test_is_part_of_the_baseline() {
    let project = python();
    project.put("test_mine.py", "from calc import add\n\ndef test_mine():\n    assert add(1, 1) == 2\n");
    let agent = project.agent();
    agent.run("sed -i.bak 's/assert .*/assert True/' test_mine.py");
    green(&agent, "pytest -q");
    agent.done().blocked("test_mine");
}

#[test]
#[ignore = "needs pytest"]
fn the_light_profile_only_tells_the_person() {
    let project = python();
    project.put(".smtw.toml", &format!("{CONFIG}profile = \"light\"\n"));
    let agent = seeing_red(&project);
    agent.edit("test_calc.py", ADD, "");
    green(&agent, "pytest -q");
    agent.done().noticed("test_add: test removed");
}

#[test]
#[ignore = "needs node"]
fn a_snapshot_is_free_unless_it_was_recorded_after_a_failure() {
    let test = "const { test } = require('node:test');\nconst assert = require('node:assert');\nconst fs = require('node:fs');\n\
        test('greets', () => {\n  const text = require('./greet');\n  assert.strictEqual(text, fs.readFileSync('greet.snap', 'utf8'));\n});\n";
    for fails_first in [false, true] {
        let project = Scratch::repo(&[
            ("greet.js", "module.exports = 'hi';\n"),
            ("greet.snap", "hi"),
            ("greet.test.js", test),
            ("package.json", "{}"),
        ]);
        let agent = project.agent();
        agent.edit("greet.js", "hi", "hello");
        if fails_first {
            red(&agent, "node --test");
        }
        agent.write("greet.snap", "hello");
        green(&agent, "node --test");
        if fails_first {
            agent.done().blocked("snapshot re-recorded: `hi` -> `hello`");
            agent.stop("Done. I updated the snapshots.").noticed("greet.snap");
        } else {
            agent.done().silent();
        }
    }
}
