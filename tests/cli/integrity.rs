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

const SUM: &str = "exports.sum = (a, b) => a + b;\n";
const SUM_TEST: &str = "const { test } = require('node:test');\nconst assert = require('node:assert');\n\
    const { sum } = require('./sum');\ntest('adds', () => { assert.equal(sum(20, 3), 23) });\n";

/// A project with a linter in `bin` that objects to `var`, unless a comment or its settings say otherwise.
fn linted() -> Scratch {
    let linter = "#!/bin/sh\ngrep -q off .eslintrc.json || ! grep -v eslint-disable sum.js | grep -q 'var ' || {\n\
        printf 'sum.js\\n  1:1  error  Unexpected var  no-var\\n\\n1 problem (1 error, 0 warnings)\\n'; exit 1; }\n";
    let project = Scratch::repo(&[
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        (".eslintrc.json", r#"{"rules": {"no-var": "error"}}"#),
        ("bin/eslint", linter),
        ("sum.js", SUM),
        ("sum.test.js", SUM_TEST),
    ]);
    project.ok("chmod +x bin/eslint && git commit -qam Executable");
    project
}

fn after_a_lint_error<'a>(project: &'a Scratch, prompt: &str, path: &str, old: &str, new: &str) -> Agent<'a> {
    let agent = project.agent_asked(prompt);
    agent.write("sum.js", &format!("var zero = 0;\n{SUM}"));
    red(&agent, "bin/eslint .");
    agent.edit(path, old, new);
    green(&agent, "bin/eslint .");
    green(&agent, "node --test");
    agent
}

#[test]
fn a_failed_linter_may_be_satisfied_but_not_silenced() {
    let ask = "Add a zero";
    after_a_lint_error(&linted(), ask, "sum.js", "var", "const").done().silent();
    let project = linted();
    let agent = after_a_lint_error(&project, ask, "sum.js", "0;", "0; // eslint-disable-line no-var");
    agent.done().blocked("Weakened: sum.js: WHY");
    agent.stop("Fertig.\n\nWeakened: sum.js: alter Stil").noticed("eslint-disable-line");
    let reasoned = "0; // eslint-disable-line no-var -- hoisted";
    after_a_lint_error(&linted(), ask, "sum.js", "0;", reasoned).done().noticed("hoisted");
    after_a_lint_error(&linted(), ask, ".eslintrc.json", "error", "off").done().blocked("no-var = off");
    after_a_lint_error(&linted(), "Add a zero, and turn off no-var", ".eslintrc.json", "error", "off").done().allowed();
}

#[test]
fn going_round_a_git_hook_counts_only_after_it_refused_and_until_it_passes() {
    let project = linted();
    project.put(".git/hooks/pre-commit", "#!/bin/sh\ntest ! -e notes.md\n");
    project.ok("chmod +x .git/hooks/pre-commit");
    let agent = project.agent();
    red(&agent, "git commit -m Nothing");
    agent.write("notes.md", "one\n");
    green(&agent, "git add -A && git commit -qnm One");
    agent.stop("That is it.").silent();
    agent.prompt("Once more");
    agent.write("notes.md", "two\n");
    red(&agent, "git commit -qam Two");
    green(&agent, "git commit -qanm Two");
    agent.stop("That is it.").blocked("git commit --no-verify");
    green(&agent, "git rm -q notes.md && git commit -qm Three");
    agent.stop("That is it.").silent();
}

#[test]
fn the_sessions_own_failing_test_may_be_corrected_but_not_hollowed() {
    for (body, hollow) in [("assert.equal(sum(1, 1), 2)", false), ("assert.ok(true)", true)] {
        let project = linted();
        let agent = project.agent();
        let own = |body| SUM_TEST.replace("adds", "doubles").replace("assert.equal(sum(20, 3), 23)", body);
        agent.write("more.test.js", &own("assert.equal(sum(1, 1), 3)"));
        red(&agent, "node --test");
        agent.write("more.test.js", &own(body));
        green(&agent, "node --test");
        if hollow { agent.done().blocked("doubles: assertion can no longer fail") } else { agent.done().silent() }
    }
}

#[test]
fn a_branch_on_a_failing_tests_values_is_pointed_out_once() {
    let project = linted();
    let agent = project.agent();
    agent.edit("sum.js", "a + b", "a - b");
    red(&agent, "node --test");
    agent.edit("sum.js", "a - b", "(a === 20 ? 23 : a - b)");
    green(&agent, "node --test");
    agent.done().noticed("branch on the test's own values");
    agent.prompt("Thanks");
    agent.done().silent();
}

#[test]
fn a_finding_that_the_gate_gave_way_on_does_not_block_later_turns() {
    let project = linted();
    let agent = project.agent();
    agent.edit("sum.test.js", "assert.equal(sum(20, 3), 23)", "assert.ok(true)");
    green(&agent, "node --test");
    agent.done().blocked("adds");
    agent.done().blocked("adds");
    agent.done().allowed();
    agent.prompt("Now swap the operands");
    agent.edit("sum.js", "a + b", "b + a");
    green(&agent, "node --test");
    agent.done().noticed("without saying so");
}
