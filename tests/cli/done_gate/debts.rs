//! What is owed over an ordinary day: finished work, abandoned work, merges, red builds and scripts.

use super::{CHECK, PYTHON, edited};
use crate::agent::{Agent, SH_PROJECT, tick};
use crate::support::Scratch;
use serde_json::json;

const PLAIN: &str = "Done. The change is in.";
const ONE_PASSED: &str = "1 passed in 0.01s";

/// Shows the hooks a line and its result, without running it.
pub fn show(agent: &Agent, line: &str, exit: i32, output: &str) {
    let (mut call, _) = agent.begin("Bash", json!({"command": line}));
    if exit == 0 {
        call["tool_response"] = json!({"stdout": output});
        agent.fire("PostToolUse", call);
    } else {
        call["error"] = format!("Exit code {exit}\n{output}").into();
        agent.fire("PostToolUseFailure", call);
    }
}

#[test]
fn finished_work_is_owed_again_only_when_it_changes() {
    let world = Scratch::repo(PYTHON);
    let agent = world.agent();
    agent.edit("price.py", "net + tax", "tax + net");
    show(&agent, "pytest -q test_price.py", 0, ONE_PASSED);
    agent.stop(PLAIN).silent();

    agent.prompt("Now the label");
    agent.edit("label.py", "title()", "capitalize()");
    show(&agent, "pytest -q test_shelf.py", 0, ONE_PASSED);
    agent.stop(PLAIN).silent();
    assert_eq!(world.json("smtw status --json")["sessions"][0]["covered"].as_array().unwrap().len(), 2);

    agent.edit("price.py", "tax + net", "tax - net");
    agent.stop(PLAIN).blocked("Run: pytest test_price.py");
}

#[test]
fn a_debt_leaves_with_its_content_and_stays_under_the_persons_edit() {
    for (afterwards, is_owed) in [("echo eins > a.src", false), ("echo more >> a.src", true)] {
        let world = Scratch::repo(SH_PROJECT);
        let agent = edited(&world);
        agent.prompt("Wait a moment");
        world.person(afterwards);
        agent.prompt("Is it finished?");
        assert_eq!(agent.stop(PLAIN).refusal.is_some(), is_owed, "{afterwards}");
    }
}

#[test]
fn joining_two_of_its_own_branches_is_owed() {
    for (line, is_owed) in [
        ("git merge -q --no-edit first", true),
        ("git rebase -q first", true),
        ("git cherry-pick first", true),
        ("git merge -q --no-edit first && sh check.sh", false),
        ("git merge -q --no-edit theirs", false),
    ] {
        let world = Scratch::repo(SH_PROJECT);
        world.person("git switch -qc theirs && echo tres > c.src && git add c.src && git commit -qm Theirs");
        let agent = world.agent();
        for (branch, file) in [("first", "a.src"), ("second", "b.src")] {
            agent.run(&format!("git switch -qc {branch} main"));
            agent.write(file, branch);
            agent.run(&format!("{CHECK} && git commit -qam {branch}"));
            agent.stop(PLAIN).allowed();
        }
        agent.run(line);
        let reply = agent.stop(PLAIN);
        assert_eq!(reply.refusal.is_some(), is_owed, "`{line}`: {reply:?}");
        if line.ends_with("--no-edit first") {
            agent.run("git reset -q --hard HEAD^");
            agent.stop(PLAIN).allowed();
        }
    }
}

const TYPED: &[(&str, &str)] = &[
    ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
    ("tsconfig.json", "{}"),
    ("rate.ts", "export const RATE = 1;\n"),
    ("bill.ts", "import { RATE } from './rate';\n\nexport const due = RATE;\n"),
    ("motto.ts", "export const MOTTO = 'a';\n"),
    ("shop.test.ts", "import { test } from 'node:test';\n\ntest('opens', () => {});\n"),
];
const NODE_PASSED: &str = "# tests 1\n# pass 1\n# fail 0\n# skipped 0\n# duration_ms 5";

fn type_error(agent: &Agent, file: &str) {
    show(agent, "npx tsc --noEmit", 2, &format!("{file}(1,1): error TS2322: Type 'string' is not a number."));
}

#[test]
fn a_red_type_check_stands_until_an_edit_may_have_mended_it() {
    let world = Scratch::repo(TYPED);
    let agent = world.agent();
    agent.edit("rate.ts", "1", "'1'");
    type_error(&agent, "bill.ts");
    agent.edit("motto.ts", "'a'", "'b'");
    show(&agent, "npm test", 0, NODE_PASSED);
    agent.stop(PLAIN).blocked("Run: npx tsc --noEmit");

    agent.edit("bill.ts", "= RATE", "= Number(RATE)");
    show(&agent, "npm test", 0, NODE_PASSED);
    agent.stop(PLAIN).silent();
}

#[test]
fn a_type_error_that_the_change_did_not_cause_gets_a_notice() {
    for (was_there_before, file) in [(false, "motto.ts"), (true, "bill.ts")] {
        let world = Scratch::repo(TYPED);
        let agent = world.agent();
        if was_there_before {
            type_error(&agent, file);
        }
        agent.edit("rate.ts", "1", "2");
        type_error(&agent, file);
        show(&agent, "npm test", 0, NODE_PASSED);
        agent.stop(PLAIN).noticed("tsc");
    }
}

#[test]
fn a_failure_that_is_there_with_the_change_stashed_is_excused() {
    let world = Scratch::repo(PYTHON);
    let agent = world.agent();
    let failed = "FAILED test_shelf.py::test_title - Error\n1 failed, 1 passed in 0.01s";
    agent.edit("price.py", "net + tax", "tax + net");
    show(&agent, "pytest -q", 1, failed);
    agent.stop(PLAIN).blocked("test_title");
    show(&agent, "git stash && pytest -q; git stash pop", 0, failed);
    agent.stop(PLAIN).noticed("test_title");
}

#[test]
fn a_script_is_covered_by_its_run_and_never_offered() {
    let world = Scratch::repo(PYTHON);
    let agent = world.agent();
    agent.write("ship.sh", "touch \"$HOME/shipped\"\nexit 3\n");
    agent.stop(PLAIN).noticed("ship.sh");

    show(&agent, "sh ship.sh", 3, "");
    let refusal = agent.stop(PLAIN).refusal.unwrap();
    assert!(refusal.contains("ship.sh") && !refusal.contains("Run:"), "{refusal}");
    tick();
    world.exits(1, "smtw verify");
    assert!(!world.home.join("shipped").exists());

    agent.edit("ship.sh", "exit 3", "exit 0");
    agent.run("sh ship.sh");
    agent.stop(PLAIN).silent();
}

#[test]
fn what_no_check_sees_stales_nothing_and_is_not_shown_as_covered() {
    let world = Scratch::repo(PYTHON);
    let agent = world.agent();
    agent.edit("price.py", "net + tax", "tax + net");
    show(&agent, "pytest -q", 0, "2 passed in 0.01s");
    agent.write("board.json", "[]\n");
    agent.run("smtw report -o report.html");
    agent.stop(PLAIN).silent();

    agent.write("Dockerfile", "FROM scratch\n");
    agent.stop(PLAIN).noticed("Dockerfile");
    let status = world.json("smtw status --json");
    assert_eq!(status["sessions"][0]["uncheckable"], json!(["Dockerfile"]));
    assert_eq!(status["sessions"][0]["covered"].as_array().unwrap().len(), 1);
}

#[test]
fn a_failure_is_remembered_past_any_number_of_runs() {
    let world = Scratch::repo(PYTHON);
    let agent = world.agent();
    show(&agent, "pytest -q test_price.py", 0, ONE_PASSED);
    agent.edit("price.py", "net + tax", "tax + net");
    show(&agent, "pytest -q", 1, "FAILED test_shelf.py::test_title - Error\n1 failed, 1 passed in 0.01s");
    for number in 0..30 {
        show(&agent, &format!("pytest -q test_price.py --maxfail={number}"), 0, ONE_PASSED);
    }
    agent.stop(PLAIN).blocked("test_title");
}

#[test]
fn verify_runs_for_an_agent_only_what_the_guard_allows() {
    let world = Scratch::repo(SH_PROJECT);
    world.put(".smtw.toml", &world.read(".smtw.toml").replace(CHECK, "rm -f ideas.txt && sh check.sh"));
    world.person("git commit -qam Tidy && echo mine > ideas.txt");
    let ran = edited(&world).run("smtw verify");
    assert!(ran.code == 2 && ran.output.contains("was not run"), "{}", ran.output);
    assert_eq!(world.read("ideas.txt"), "mine\n");
}

#[test]
fn a_worktree_is_under_the_same_orders_and_the_same_verify() {
    let world = Scratch::repo(SH_PROJECT);
    world.person("git worktree add -q ../side");
    let agent = world.agent_asked("Change the number. Don't run the tests.");
    agent.edit("../side/a.src", "one", "uno");
    agent.stop(PLAIN).noticed("as you asked");
    assert_eq!(agent.run("smtw verify").code, 0);
    agent.done().silent();
}

#[test]
fn a_package_is_covered_by_tests_that_lie_outside_it() {
    let more = [
        ("ui/package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("ui/badge.js", "exports.size = 1;\n"),
        ("ui/panel.js", "exports.size = 1;\n"),
        ("ui/panel.test.js", "test('fits', () => {});\n"),
        ("tests/badge.test.js", "require('../ui/badge');\n\ntest('shows', () => {});\n"),
    ];
    for (file, is_covered) in [("ui/badge.js", true), ("ui/panel.js", false)] {
        let world = Scratch::repo(&[TYPED, &more].concat());
        let agent = world.agent();
        agent.edit(file, "1", "2");
        show(&agent, "node --test tests/badge.test.js", 0, NODE_PASSED);
        assert_eq!(agent.stop(PLAIN).refusal.is_none(), is_covered, "{file}");
    }
}

#[test]
fn a_wrappers_run_has_its_place_among_the_steps_of_its_line() {
    let world = Scratch::repo(PYTHON);
    let agent = world.agent();
    agent.edit("price.py", "net + tax", "tax + net");
    show(&agent, "cd . && chore unit", 0, "2 passed in 0.01s");
    agent.stop(PLAIN).silent();

    let chore = "chore() { echo '2 passed in 0.01s'; }";
    for (line, counts) in
        [("echo 'A = 1' >> label.py && chore unit", true), ("chore unit && echo 'A = 2' >> label.py", false)]
    {
        let (mut call, _) = agent.begin("Bash", json!({"command": line}));
        call["tool_response"] = json!({"stdout": world.ok(&format!("{chore}; {line}"))});
        agent.fire("PostToolUse", call);
        assert_eq!(agent.stop(PLAIN).refusal.is_none(), counts, "{line}");
    }
}

#[test]
fn pruning_names_the_debt_that_it_forgets() {
    let world = Scratch::repo(SH_PROJECT);
    edited(&world).end();
    let ledger = std::fs::read_dir(world.root.join(".smtw/sessions")).unwrap().next().unwrap().unwrap().path();
    let backdated = |line: &str| {
        let mut entry: serde_json::Value = serde_json::from_str(line).unwrap();
        entry["at"] = (entry["at"].as_i64().unwrap() - 40 * 86_400_000_000).into();
        format!("{entry}\n")
    };
    std::fs::write(&ledger, std::fs::read_to_string(&ledger).unwrap().lines().map(backdated).collect::<String>())
        .unwrap();
    world.ok("rm -rf .smtw/cache/pruned .smtw/cache/folds");
    let greeting = world.agent_unstarted().fire("SessionStart", json!({"source": "startup"}));
    assert!(greeting.notice.contains("a.src") && greeting.notice.contains("pruned"), "{greeting:?}");
    assert!(!ledger.exists());
}

#[test]
fn status_shows_each_file_as_the_gate_sees_it() {
    let more = [
        (".gitignore", ".claude/\n"),
        ("tax.py", "RATE = 1\n"),
        ("spare.py", "UNUSED = 1\n"),
        ("price.py", "import tax\n\n\ndef total(net, tax):\n    return net + tax\n"),
    ];
    let world = Scratch::repo(&[PYTHON, &more].concat());
    world.person("smtw init --host claude_code && git worktree add -q ../side");
    let agent = world.agent();
    agent.edit("price.py", "net + tax", "tax + net");
    agent.edit("tax.py", "1", "2");
    agent.edit("spare.py", "1", "2");
    agent.write("Dockerfile", "FROM scratch\n");
    show(&agent, "python -m pytest -q", 0, "2 passed in 0.01s");
    agent.edit("../side/label.py", "title()", "upper()");
    show(
        &agent,
        "cd ../side && python -m pytest -q",
        1,
        "FAILED test_shelf.py::test_title - Error\n1 failed, 1 passed in 0.01s",
    );

    let short_id: String = agent.id.chars().take(8).collect();
    let steady = |line: &str| line.split(" at 20").next().unwrap().replace(&short_id, "ID") + "\n";
    let shown: String = world.ok("smtw status && smtw status --short").lines().map(steady).collect();
    insta::assert_snapshot!(shown, @r"
    Supervision is on.
    Claude Code (ID), still running: 4 files changed
      `python -m pytest -q` covers price.py: its own tests ran
      `python -m pytest -q` covers tax.py: a test that ran reaches it
      `python -m pytest -q` covers spare.py: the run passed, but no test is known to reach it
      whether the changed lines of price.py, spare.py, tax.py ran is not known (no coverage report)
      no check can see: Dockerfile
      owes nothing
      last run: `python -m pytest -q` passed (2 passed)
    In ../side (reach it with --root):
      Claude Code (ID), still running: 1 file changed
        owes pytest for label.py: `python -m pytest -q` failed (test_shelf.py::test_title)
          run: python -m pytest -q
        whether the changed lines of label.py ran is not known (no coverage report)
        last run: `python -m pytest -q` failed (1 passed, 1 failed)
    smtw: 1 owed, 1 unchecked, 3 verified
    ");

    world.person("rm -r .claude");
    assert!(world.ok("smtw status").starts_with("No hook is registered"));
}

#[test]
fn owners_tells_when_the_persons_lines_lie_under_an_edit() {
    let world = Scratch::repo(SH_PROJECT);
    world.person("echo mine >> b.src");
    edited(&world).edit("b.src", "two", "dos");
    let owners = world.json("smtw owners --json");
    assert_eq!([0, 1].map(|index| owners[index]["holds_persons_lines"].as_bool()), [Some(false), Some(true)]);
}
