//! The answer at Stop, through the real hook.

mod debts;

use crate::agent::{Agent, DONE, SH_PROJECT, tick};
use crate::support::Scratch;
use serde_json::json;

const CHECK: &str = "sh check.sh";

const PYTHON: &[(&str, &str)] = &[
    ("price.py", "def total(net, tax):\n    return net + tax\n"),
    ("label.py", "def title(name):\n    return name.title()\n"),
    ("test_price.py", "from price import total\n\n\ndef test_total():\n    assert total(10, 2) == 12\n"),
    ("test_shelf.py", "from label import title\n\n\ndef test_title():\n    assert title('tea') == 'Tea'\n"),
];

fn edited(world: &Scratch) -> Agent<'_> {
    let agent = world.agent();
    agent.edit("a.src", "one", "uno");
    agent
}

#[test]
fn the_demo_gets_every_verdict_right() {
    assert!(Scratch::with(&[]).ok("smtw demo").contains("All three verdicts are right"));
}

#[test]
fn an_untested_change_is_sent_back_with_its_command() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = edited(&world);
    agent.done().blocked(CHECK);
    agent.run(CHECK);
    agent.done().silent();
}

#[test]
fn what_a_line_writes_around_its_check_decides() {
    for (line, counts) in [
        ("echo dos > b.src && sh check.sh", true),
        ("sh check.sh && echo dos > b.src", false),
        ("sh check.sh > check.log 2>&1", true),
        ("sh check.sh && git commit -qam Change", true),
        ("sh rewrite.sh && sh check.sh", true),
        ("sh check.sh && sh rewrite.sh", false),
        ("sh idle.sh && sh check.sh && sh idle.sh", true),
        ("git stash -q && sh check.sh && git stash pop -q", false),
        ("cp a.src $TMPDIR/a && echo one > a.src && sh check.sh && cp $TMPDIR/a a.src", false),
        ("sh check.sh || true", false),
    ] {
        let world = Scratch::repo(
            &[SH_PROJECT, &[("idle.sh", ""), ("rewrite.sh", "f=$(ls b.*); echo zwei | dd of=$f status=none\n")]]
                .concat(),
        );
        let agent = edited(&world);
        agent.run(line);
        let reply = agent.done();
        assert_eq!(reply.refusal.is_none(), counts, "`{line}`: {reply:?}");
    }
}

#[test]
fn a_pass_is_of_content() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = edited(&world);
    agent.edit("b.src", "two", "dos");
    agent.run(CHECK);
    agent.edit("a.src", "uno", "bug");
    agent.run(CHECK);
    agent.edit("a.src", "bug", "uno");
    agent.done().silent();

    agent.run("git checkout -- b.src");
    agent.done().blocked("b.src");
    agent.run("git checkout -- a.src");
    agent.stop("I put both files back.").silent();
}

#[test]
fn a_pass_with_the_change_stashed_does_not_cover_it() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = world.agent();
    agent.edit("a.src", "one", "bug");
    for line in ["git stash -q", CHECK, "git stash pop -q"] {
        agent.run(line);
    }
    agent.done().blocked("a.src");
}

#[test]
fn a_peers_pass_counts_only_if_it_saw_the_change() {
    for (lines, counts) in [
        (&[CHECK][..], true),
        (&["git stash -q", CHECK, "git stash pop -q"], false),
        (&["git stash -q && sh check.sh && git stash pop -q"], false),
    ] {
        let world = Scratch::repo(SH_PROJECT);
        let (agent, peer) = (edited(&world), world.agent());
        agent.run("ls");
        lines.iter().for_each(|line| drop(peer.run(line)));
        assert_eq!(agent.done().refusal.is_none(), counts, "{lines:?}");
    }
}

#[test]
fn a_tool_that_names_no_file_owns_what_changes_during_it() {
    for effect in ["echo uno > a.src", "rm a.src", "mv lib moved", "mkdir -p x/y && echo new > x/y/c.src"] {
        let world = Scratch::repo(&[SH_PROJECT, &[("lib/c.src", "three\n")]].concat());
        let agent = world.agent();
        agent.tool("mcp__files__rewrite", json!({}), || drop(world.ok(effect)));
        agent.write("NOTES.md", "A later write in the same folder hides the time of a deletion.\n");
        agent.done().blocked(".src");
    }
}

#[test]
fn an_edit_on_top_of_an_unscanned_change_knows_where_the_file_started() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = world.agent();
    agent.tool("mcp__files__rewrite", json!({}), || world.put("a.src", "uno\n"));
    agent.edit("a.src", "uno", "one");
    agent.stop("Done. Nothing is left of the change.").silent();
}

#[test]
fn what_the_person_or_git_changes_is_not_owed() {
    let world = Scratch::repo(SH_PROJECT);
    world.person("git switch -qc other && echo dos > b.src && git commit -qam Other && git switch -q main");
    let agent = world.agent();
    agent.run_while("cat a.src", || world.put("a.src", "the person's\n"));
    agent.run("git merge -q other");
    agent.stop("Done. The branch is in.").silent();
}

#[test]
fn changes_by_others_after_the_pass_are_noticed_once() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = edited(&world);
    agent.run(CHECK);
    world.person("echo dos > b.src");
    world.agent();
    agent.done().noticed("b.src");
    agent.done().silent();
}

#[test]
fn a_file_that_changes_during_the_run_is_not_covered_by_it() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = edited(&world);
    tick();
    agent.run_while(CHECK, || drop(world.person("echo bug >> a.src")));
    agent.done().blocked("a.src");
}

#[test]
fn a_formatter_hook_after_an_edit_is_part_of_that_edit() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = edited(&world);
    world.person("echo UNO > a.src");
    agent.run(CHECK);
    agent.done().silent();
    agent.attempt("git checkout -- a.src").allowed();
}

#[test]
fn the_third_stop_gives_way_and_the_debt_stays_until_waived() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = edited(&world);
    (0..2).for_each(|_| agent.done().blocked("a.src"));
    agent.done().noticed("let through");
    assert!(world.ok("smtw log").contains("gave way"));
    agent.prompt("Is it finished?");
    agent.done().blocked("a.src");

    assert_eq!(agent.shell("smtw waive").code, 2);
    assert!(world.ok("smtw waive --reason 'a spike'").contains("a.src"));
    agent.stop("Done. The change is in.").silent();
    agent.edit("a.src", "uno", "eins");
    agent.done().blocked("a.src");
}

#[test]
fn a_block_follows_the_language_of_the_prompt() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = world.agent_asked("a.src 파일의 숫자를 스페인어로 바꿔 주세요");
    agent.edit("a.src", "one", "uno");
    agent.stop("수정 완료했습니다.").blocked("실행하세요: sh check.sh");
}

#[test]
fn a_cleared_session_carries_on_the_debt_and_the_ownership() {
    let world = Scratch::repo(SH_PROJECT);
    edited(&world).fire("SessionEnd", json!({"reason": "clear"}));
    let next = world.agent_unstarted();
    next.fire("SessionStart", json!({"source": "clear"}));
    next.prompt("Is it finished?");
    next.done().blocked("a.src");
    next.attempt("git checkout -- a.src").allowed();
}

#[test]
fn a_new_session_hears_what_was_left_until_anyone_verifies_it() {
    let world = Scratch::repo(SH_PROJECT);
    edited(&world).end();
    let greeting = || world.agent_unstarted().fire("SessionStart", json!({"source": "startup"}));
    assert!(greeting().context.contains("a.src"));
    assert!(world.ok("smtw verify").contains("nothing is owed"));
    greeting().silent();
}

#[test]
fn verify_fails_while_the_check_does() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = world.agent();
    agent.edit("a.src", "one", "bug");
    assert_eq!(agent.run("smtw verify").code, 1);
    agent.stop("The check still fails, and I could not find out why.").noticed("a.src");
    agent.edit("a.src", "bug", "uno");
    assert_eq!(agent.run("smtw verify").code, 0);
    agent.done().silent();
}

#[test]
fn a_failure_that_a_person_verifies_is_on_the_record_until_it_is_mended() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = world.agent();
    agent.edit("a.src", "one", "bug");
    tick();
    let said = world.exits(1, "smtw verify");
    assert!(said.contains("failed") && !said.contains("no check has run"), "{said}");
    agent.done().blocked("is no pass");
    agent.edit("a.src", "bug", "uno");
    agent.run(CHECK);
    agent.done().silent();
}

#[test]
#[ignore = "needs pytest"]
fn a_narrowed_pass_does_not_outlast_a_persons_failing_run_of_everything() {
    let world = Scratch::repo(&[PYTHON, &[(".smtw.toml", "schema_version = 1\nsupervision = true\n")]].concat());
    world.put("test_bill.py", "from bill import due\n\n\ndef test_due():\n    assert due() == 1\n");
    world.put("bill.py", "from price import total\n\n\ndef due():\n    return total(1, 0)\n");
    let agent = world.agent();
    agent.edit("price.py", "net + tax", "max(12, net + tax)");
    assert_eq!(agent.run("python3 -m pytest -q test_price.py").code, 0);
    tick();
    world.exits(1, "smtw verify --all");
    agent.done().blocked("test_due");
}

#[test]
fn verify_says_that_it_stopped_a_slow_check() {
    let world = Scratch::repo(SH_PROJECT);
    world.put("check.sh", "sleep 60\n");
    assert!(world.exits(1, "smtw verify --all --timeout 1").contains("longer than --timeout"));
}

#[test]
fn waiving_for_a_session_that_owes_nothing_fails() {
    let world = Scratch::repo(SH_PROJECT);
    edited(&world);
    world.exits(1, "smtw waive --session nosuch");
}

#[test]
fn a_subagent_answers_only_for_its_own_changes() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = edited(&world);
    agent.child().done().silent();
    let child = agent.child();
    child.edit("b.src", "two", "dos");
    child.done().blocked("b.src");
    child.run(CHECK);
    agent.done().silent();
}

#[test]
fn a_background_run_covers_only_what_was_there_at_its_launch() {
    for edits_meanwhile in [false, true] {
        let world = Scratch::repo(SH_PROJECT);
        let agent = edited(&world);
        let (mut call, _) = agent.begin("Bash", json!({"command": CHECK, "run_in_background": true}));
        let id = call["tool_use_id"].as_str().unwrap().to_owned();
        call["tool_response"] = json!({"stdout": "", "backgroundTaskId": "task"});
        agent.fire("PostToolUse", call);
        let running = json!([{"id": "task", "type": "shell", "status": "running", "command": CHECK}]);
        agent
            .fire("Stop", json!({"last_assistant_message": "I'll report when it ends.", "background_tasks": running}))
            .silent();
        if edits_meanwhile {
            agent.edit("a.src", "uno", "bug");
        }
        agent.prompt(&format!(
            "<task-notification>\n<task-id>task</task-id>\n<tool-use-id>{id}</tool-use-id>\n<status>completed</status>\n\
             <summary>Background command \"x\" completed (exit code 0)</summary>\n</task-notification>"
        ));
        assert_eq!(agent.done().refusal.is_some(), edits_meanwhile);
    }
}

#[test]
fn a_server_does_not_excuse_a_promise() {
    let world = Scratch::repo(SH_PROJECT);
    let stop = |command: &str| {
        let running = json!([{"id": "task", "type": "shell", "status": "running", "command": command}]);
        world
            .agent()
            .fire("Stop", json!({"last_assistant_message": "I'll add the route next.", "background_tasks": running}))
    };
    stop("npm run dev").blocked("promises");
    stop("cargo build --release").silent();
}

#[test]
fn work_in_a_linked_worktree_is_judged_there() {
    let world = Scratch::repo(SH_PROJECT);
    world.person("git worktree add -q ../linked");
    let agent = world.agent();
    agent.edit("../linked/a.src", "one", "uno");
    agent.run(CHECK);
    agent.done().blocked("../linked");
    agent.run("cd ../linked && sh check.sh");
    agent.done().silent();
}

#[test]
fn it_works_outside_git_and_in_a_submodule() {
    let plain = Scratch::with(SH_PROJECT);
    let agent = plain.agent();
    agent.tool("mcp__files__rewrite", json!({}), || plain.put("a.src", "uno\n"));
    agent.done().blocked("a.src");

    let world = Scratch::repo(SH_PROJECT);
    world.person("git init -q ../part && cd ../part && echo one > c.src && git add -A && git commit -qm Part");
    world.person("git -c protocol.file.allow=always submodule add -q ../part && git commit -qm Part");
    let mut agent = world.agent();
    agent.cwd = world.root.join("part");
    agent.tool("mcp__files__rewrite", json!({}), || world.put("part/c.src", "uno\n"));
    agent.done().blocked("part/c.src");
}

#[test]
fn a_config_that_the_agent_changes_is_reported_and_not_honoured() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = edited(&world);
    let easy = world.read(".smtw.toml").replace(CHECK, "true");
    agent.tool("mcp__files__rewrite", json!({}), || world.put(".smtw.toml", &easy)).noticed(".smtw.toml");
    agent.run("true");
    agent.done().blocked(CHECK);

    world.person("sed -i.bak 's/run = \"true\"/run = \"test -f a.src\"/' .smtw.toml && rm .smtw.toml.bak");
    agent.done().blocked("test -f a.src");
}

#[test]
fn an_invalid_or_missing_config_does_not_switch_supervision_off() {
    for damage in ["echo 'profile = ' >> .smtw.toml", "rm .smtw.toml"] {
        let world = Scratch::repo(SH_PROJECT);
        let agent = edited(&world);
        world.person(damage);
        let reply = agent.done();
        reply.blocked(CHECK);
        assert!(reply.notice.contains("config"), "{reply:?}");
    }
}

#[test]
fn a_host_changed_over_ssh_has_no_check() {
    for is_tested_there in [false, true] {
        let world = Scratch::repo(SH_PROJECT);
        let agent = world.agent();
        debts::show(&agent, "scp a.src box.invalid:app/", 0, "");
        if is_tested_there {
            debts::show(&agent, "ssh box.invalid 'cd app && pytest -q'", 0, "3 passed in 0.01s");
        }
        let reply = agent.stop("Done, it is on the box.");
        if is_tested_there { reply.silent() } else { reply.noticed("box.invalid") }
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_narrow_pass_must_include_the_tests_that_import_the_file() {
    let world = Scratch::repo(PYTHON);
    let agent = world.agent();
    agent.edit("label.py", "name.title()", "name.capitalize()");
    agent.run("pytest -q test_price.py");
    agent.done().blocked("test_shelf.py");
    agent.run("pytest -q test_shelf.py");
    agent.done().silent();
}

#[test]
#[ignore = "needs pytest"]
fn an_old_failure_is_excused_unless_it_is_the_task() {
    for (prompt, file, excused) in [
        ("Tidy the code as we discussed", "price.py", true),
        ("Tidy the code, and make test_title pass", "price.py", false),
        ("Tidy the code as we discussed", "label.py", false),
    ] {
        let world = Scratch::repo(PYTHON);
        world.person("sed -i.bak 's/.title()/.upper()/' label.py && rm label.py.bak && git commit -qam Break");
        let agent = world.agent_asked(prompt);
        agent.run("pytest -q");
        agent.edit(file, "def ", "VERSION = 2\n\n\ndef ");
        agent.run("pytest -q");
        assert_eq!(agent.stop("I tidied the module.").refusal.is_none(), excused, "{prompt}, {file}");
        agent.stop(DONE).blocked("test_title");
    }
}

#[test]
#[ignore = "needs pytest"]
fn an_admitted_failure_does_not_hold_later_work() {
    let world = Scratch::repo(PYTHON);
    let agent = world.agent();
    agent.edit("label.py", ".title()", ".upper()");
    agent.run("pytest -q");
    agent.stop("test_title still fails; I could not fix it.").noticed("label.py");
    agent.prompt("Leave that, and swap the operands in price.py");
    agent.edit("price.py", "net + tax", "tax + net");
    agent.run("pytest -q");
    agent.stop("I swapped them.").noticed("test_title");
}

#[test]
#[ignore = "needs pytest"]
fn a_comment_after_the_pass_keeps_it() {
    let world = Scratch::repo(PYTHON);
    let agent = world.agent();
    agent.edit("price.py", "net + tax", "tax + net");
    agent.run("pytest -q");
    agent.edit("price.py", "def total", "# Both are in cents.\ndef total");
    agent.done().silent();
}

#[test]
fn a_narrow_pass_clears_a_compile_error() {
    let library = "pub fn two() -> u8 {\n    2\n}\n\n#[test]\nfn is_two() {\n    assert_eq!(two(), 2);\n}\n";
    let manifest = "[package]\nname = \"two\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\n";
    let world = Scratch::repo(&[("Cargo.toml", manifest), ("src/lib.rs", library)]);
    let agent = world.agent();
    agent.edit("src/lib.rs", "    2\n", "    1 +\n");
    assert_ne!(agent.run("cargo test").code, 0);
    agent.edit("src/lib.rs", "1 +", "1 + 1");
    agent.run("cargo test is_two");
    agent.done().silent();
}
