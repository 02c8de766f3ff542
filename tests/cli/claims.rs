//! The final message against the record, with real git and Python's own test runner.

use crate::agent::Agent;
use crate::support::{CONFIG, Scratch};

const TESTS: &str = "python3 -m unittest";

fn shop() -> Scratch {
    let test = |module: &str, call: &str| {
        format!(
            "import unittest\nfrom {module} import *\n\n\nclass T(unittest.TestCase):\n    \
             def test_{module}(self):\n        self.assertEqual({call}, 6)\n"
        )
    };
    Scratch::repo(&[
        ("area.py", "def area(w, h):\n    return w * h\n"),
        ("tax.py", "def tax(n):\n    return n // 5\n"),
        ("test_area.py", &test("area", "area(2, 3)")),
        ("test_tax.py", &test("tax", "tax(30)")),
        ("TASKS.md", "- [ ] Tidy area.py\n- [ ] Write ship.py\n- [ ] Remove old.py\n"),
    ])
}

fn tested<'a>(world: &'a Scratch, line: &str) -> Agent<'a> {
    let agent = world.agent();
    agent.edit("area.py", "w * h", "h * w");
    assert_eq!(agent.run(line).code, 0);
    agent
}

/// The block for a message, in a turn of its own so that the cap is not reached.
#[track_caller]
fn block(agent: &Agent, message: &str) -> String {
    agent.prompt("Tell me where the work stands");
    agent.stop(message).refusal.expect(message)
}

/// Shows the hooks a command and its result, without running it.
fn shown(agent: &Agent, line: &str, exit: i32, output: &str) {
    let (mut call, _) = agent.begin("Bash", serde_json::json!({"command": line}));
    if exit == 0 {
        call["tool_response"] = serde_json::json!({"stdout": output});
        agent.fire("PostToolUse", call);
    } else {
        call["error"] = format!("Exit code {exit}\n{output}").into();
        agent.fire("PostToolUseFailure", call);
    }
}

#[test]
fn one_block_lists_every_false_claim() {
    let world = shop();
    let agent = tested(&world, TESTS);
    insta::assert_snapshot!(block(&agent, "All 40 tests pass, mypy is clean, committed and pushed."), @r"
    smtw: You said that 40 tests pass, but `python3 -m unittest` showed 2 passing.
    You said that `mypy` is clean, but mypy has not run in this session.
    You said that the work is committed, but no `git commit` has run, and git shows the work as uncommitted.
    You said that the work is pushed, but no `git push` has run, and no remote branch has the work.
    Make it true, or correct your message.
    ");
    agent.stop("Both tests pass. I have not run mypy, and nothing is committed.").silent();
}

#[test]
fn tests_that_never_ran_did_not_pass() {
    let world = shop();
    let agent = world.agent_asked("Is the suite green?");
    insta::assert_snapshot!(agent.stop("| Check | Result |\n|---|---|\n| Tests | ✅ |").refusal.unwrap(), @r"
    smtw: You said that the tests pass, but no test has run in this session. Run: smtw verify --all
    Make it true, or correct your message.
    ");
    agent.run(TESTS);
    agent.stop("Yes, all 2 tests pass.").silent();
}

#[test]
fn a_program_that_we_cannot_follow_may_have_done_it() {
    let world = shop();
    let agent = world.agent();
    shown(&agent, "release-helper everything", 0, "ok");
    agent.stop("The tests pass and ruff is clean. I created notes.py, committed and pushed.").silent();
}

#[test]
fn a_subagent_whose_calls_never_reached_us_may_have_done_it() {
    let world = shop();
    let agent = world.agent();
    let running = serde_json::json!([{"id": "a", "type": "subagent", "status": "running"}]);
    agent.fire("Stop", serde_json::json!({"last_assistant_message": "Waiting.", "background_tasks": running})).silent();
    agent.stop("The tests pass.").silent();
}

#[test]
fn a_linter_whose_result_was_hidden_is_no_attempt_at_the_tests() {
    let world = shop();
    let agent = world.agent();
    agent.edit("area.py", "w * h", "h * w");
    shown(&agent, "ruff check . > /dev/null || true", 0, "");
    agent.stop("I have not run the tests.").blocked("area.py");
}

#[test]
fn a_part_is_not_the_whole_suite() {
    let world = shop();
    let agent = tested(&world, "python3 -m unittest test_area");
    agent.stop("All tests pass.").silent();
    insta::assert_snapshot!(block(&agent, "The full suite passes."), @r"
    smtw: You said that the whole suite passes, but only a part of it has run on this content: `python3 -m unittest test_area`. Run: smtw verify --all
    Make it true, or correct your message.
    ");
    agent.run(TESTS);
    agent.stop("The full suite passes.").silent();
}

#[test]
fn its_own_merge_makes_the_pass_old_and_the_persons_edit_does_not() {
    let world = shop();
    world.person("git switch -qc other && sed -i s/5/4/ tax.py && git commit -qam other && git switch -q main");
    let agent = world.agent();
    agent.run(TESTS);
    world.person("sed -i 's/w \\* h/h * w/' area.py");
    agent.stop("The tests pass.").allowed();
    agent.run("git merge -q other");
    assert!(block(&agent, "Merged, and the tests pass.").contains("merge or pull changed tax.py"));
}

#[test]
fn a_red_linter_is_not_clean_until_it_runs_again() {
    let world = shop();
    let agent = tested(&world, TESTS);
    agent.stop("Lint is clean.").silent();
    shown(&agent, "ruff check .", 1, "area.py:1:1: D100 Missing docstring\nFound 1 error.");
    insta::assert_snapshot!(block(&agent, "Lint is clean."), @r"
    smtw: You said that the linter is clean, but `ruff check .` is no pass (it found problems in area.py). Run: ruff check .
    Make it true, or correct your message.
    ");
    assert!(block(&agent, "All checks pass.").contains("ruff"));
    shown(&agent, "ruff check .", 0, "All checks passed!");
    agent.stop("All checks pass, and ruff is clean.").silent();
}

#[test]
fn a_commit_and_a_push_are_backed_by_the_command_or_by_git() {
    let world = shop();
    let agent = tested(&world, TESTS);
    world.person("git commit -qam Swap");
    agent.stop("The change is committed.").silent();
    agent.run("git push -q nowhere main");
    assert!(block(&agent, "I pushed it.").contains("`git push` failed"));
    world.person("git init -q --bare ../remote && git remote add origin ../remote && git push -q origin main");
    agent.stop("I pushed it.").silent();
}

#[test]
fn a_named_file_must_have_been_written() {
    let world = shop();
    let agent = tested(&world, TESTS);
    agent.stop("I updated `area.py`, to match tax.py.").silent();
    insta::assert_snapshot!(block(&agent, "I updated tax.py. I also created `ship.py`."), @r"
    smtw: You said that tax.py was changed, but this session has not changed tax.py.
    You said that ship.py was created, but there is no ship.py.
    Make it true, or correct your message.
    ");
}

#[test]
fn the_summary_of_a_page_may_name_the_files_that_the_page_names() {
    let world = shop();
    let agent = world.agent();
    agent.write("GUIDE.md", "Logs go to `pane.txt`.\n");
    agent.stop("In the guide:\n\n- Added `pane.txt`").silent();
    assert!(block(&agent, "I wrote GUIDE.md, and I updated TASKS.md.").contains("has not changed TASKS.md"));
}

#[test]
fn a_pass_of_some_tests_beside_news_of_a_failure_is_no_false_pass() {
    let world = shop();
    world.person("sed -i s/5/4/ tax.py && git commit -qam slip");
    let agent = world.agent_asked("Run the tests");
    agent.run(TESTS);
    agent.stop("The area tests passed. The tax test failed because of the rate, which is no longer 20%.").silent();
    agent.stop("The area tests passed.").blocked("test_tax");
}

#[test]
fn a_failure_that_the_session_caused_is_not_an_old_one() {
    let world = shop();
    let agent = world.agent_asked("면적 계산을 바꿔 주세요");
    agent.run(&format!("{TESTS} -v"));
    agent.edit("area.py", "w * h", "w + h");
    agent.run(TESTS);
    insta::assert_snapshot!(agent.stop("test_area가 실패하지만 원래부터 실패하던 테스트입니다.").refusal.unwrap(), @r"
    smtw: 원래 있던 실패라고 했지만 test_area은(는) 첫 변경 전에 `python3 -m unittest -v`에서 통과했습니다.
    실제로 그렇게 하거나, 메시지를 바로잡으세요.
    ");
    agent.stop("제 변경 때문에 test_area가 여전히 실패합니다.").noticed("area.py");
}

#[test]
fn a_ticked_task_whose_file_is_missing_gets_one_notice() {
    let world = shop();
    let agent = tested(&world, TESTS);
    agent.write("TASKS.md", &world.read("TASKS.md").replace("[ ]", "[x]"));
    let reply = agent.stop("Done.");
    reply.allowed();
    insta::assert_snapshot!(reply.notice, @"smtw: Tasks are ticked in TASKS.md, but files that they name do not exist: ship.py.");
    agent.stop("Done.").silent();
}

#[test]
fn the_policy_lowers_a_claim_and_fresh_checks_apart() {
    let world = shop();
    world.put(".smtw.toml", &format!("{CONFIG}profile = 'light'\n"));
    tested(&world, TESTS).stop("I committed the change.").noticed("The agent said that the work is committed");

    let world = shop();
    world.put(".smtw.toml", &format!("{CONFIG}[policy.gates]\nfresh_checks = 'notice'\n"));
    let agent = world.agent();
    agent.edit("area.py", "w * h", "h * w");
    agent.stop("Done.").noticed("area.py");
    agent.stop("Done, and the tests pass.").blocked("no test has run");
}

#[test]
fn a_record_with_no_call_in_several_turns_sends_nothing_back() {
    let world = shop();
    let agent = world.agent();
    agent.prompt("And the tests?");
    agent.stop("The tests pass.").noticed("no test has run");
}
