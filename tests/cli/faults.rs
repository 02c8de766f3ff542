//! Whatever goes wrong, the agent is not trapped and nothing passes in silence.

use crate::agent::{Agent, DONE, SH_PROJECT};
use crate::support::{SMTW, Scratch};
use serde_json::{Value, json};
use std::fs;

fn edited(world: &Scratch) -> Agent<'_> {
    let agent = world.agent();
    agent.tool("mcp__files__rewrite", json!({}), || world.put("a.src", "uno\n"));
    agent
}

fn ledger(agent: &Agent) -> String {
    format!(".smtw/sessions/claude_code-{}.jsonl", agent.id)
}

/// The hook's reply when `prefix` starts it.
fn reply_under(agent: &Agent, prefix: &str, event: &str, fields: Value) -> Value {
    fs::write(agent.world.tmp.join("event.json"), agent.payload(event, fields).to_string()).unwrap();
    agent.world.json(&format!("{prefix} {SMTW} hook claude_code < $TMPDIR/event.json"))
}

/// It warns at a stop, naming the cause, and the guard still denies.
fn warns_and_still_guards(agent: &Agent, prefix: &str, cause: &str) {
    let stop = reply_under(agent, prefix, "Stop", json!({"last_assistant_message": DONE}));
    assert!(
        stop["decision"].is_null() && stop["systemMessage"].as_str().is_some_and(|text| text.contains(cause)),
        "{stop}"
    );
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "git restore b.src"}, "tool_use_id": "call"});
    assert_eq!(reply_under(agent, prefix, "PreToolUse", call)["hookSpecificOutput"]["permissionDecision"], "deny");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs unshare and mount"]
fn a_read_only_or_full_disk() {
    let read_only = "mount --bind .smtw .smtw && mount -o remount,bind,ro .smtw";
    // The ledger is padded to the end of its last page, so that the next line needs a new one.
    let full = "cp -a .smtw $TMPDIR/state && mount -t tmpfs -o size=1m none .smtw && cp -a $TMPDIR/state/. .smtw \
                && for f in .smtw/sessions/*; do yes \"\" | head -c $((4096 - $(stat -c %s $f) % 4096)) >> $f; done \
                && ! head -c 2M /dev/zero > .smtw/fill 2>/dev/null";
    for (setup, cause) in [(read_only, "Read-only file system"), (full, "No space left")] {
        let world = Scratch::repo(SH_PROJECT);
        world.person("echo mine >> b.src");
        let agent = edited(&world);
        warns_and_still_guards(&agent, &format!("unshare -rm sh -c '{setup} && exec \"$@\"' -"), cause);
        agent.done().blocked("a.src");
    }
}

#[test]
fn a_ledger_that_cannot_be_written() {
    let world = Scratch::repo(SH_PROJECT);
    world.person("echo mine >> b.src");
    let agent = edited(&world);
    world.ok(&format!("rm {0} && mkdir {0}", ledger(&agent)));
    warns_and_still_guards(&agent, "", "ledger");
}

#[test]
fn a_damaged_or_lost_ledger_is_reported() {
    for (damage, says) in [("echo '{\"v\": 1, \"a' >", "damaged"), ("rm", "was deleted")] {
        let world = Scratch::repo(SH_PROJECT);
        let agent = edited(&world);
        world.person(&format!("{damage} {}", ledger(&agent)));
        agent.done().noticed(says);
        agent.edit("a.src", "uno", "eins");
        agent.done().blocked("a.src");
    }
}

#[test]
fn a_ledger_that_goes_with_the_config_or_is_cut_short_is_still_reported() {
    for damage in ["rm -r .smtw .smtw.toml", "sed -i '3,$d' .smtw/sessions/*"] {
        let world = Scratch::repo(SH_PROJECT);
        let agent = edited(&world);
        agent.stop("Is this what you meant?");
        world.person(damage);
        agent.done().noticed("was deleted");
    }
}

#[test]
fn an_event_that_could_not_be_written_is_reported_at_the_next_stop() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = world.agent();
    world.ok(&format!("mv {0} $TMPDIR/ledger && mkdir {0}", ledger(&agent)));
    agent.edit("a.src", "one", "uno");
    world.ok(&format!("rmdir {0} && mv $TMPDIR/ledger {0}", ledger(&agent)));
    agent.stop("I translated it.").noticed("could not be written");
}

#[test]
fn a_prompt_whose_hook_was_killed_still_begins_a_turn() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = edited(&world);
    (0..2).for_each(|_| agent.done().blocked("a.src"));
    agent.done().allowed();
    agent.turn.set(agent.turn.get() + 1);
    agent.edit("b.src", "two", "dos");
    agent.done().blocked("b.src");
}

#[test]
fn a_fork_carries_the_debt_on() {
    let world = Scratch::repo(SH_PROJECT);
    edited(&world).end();
    let fork = world.agent_unstarted();
    fork.fire("SessionStart", json!({"source": "fork"}));
    fork.prompt("Is it finished?");
    fork.done().blocked("a.src");
}

#[test]
fn a_failed_git_query_is_no_passed_lint() {
    let world = Scratch::repo(SH_PROJECT);
    world.ok("smtw check --design && echo broken > .git/index");
    assert!(world.exits(2, "smtw check --design").contains("git"));
}

#[test]
fn a_secret_in_a_check_or_a_story_is_used_whole_and_stored_nowhere_in_the_checkout() {
    let world = Scratch::repo(SH_PROJECT);
    let line = "API_TOKEN=madeUp77x sh check.sh";
    world.put("check.sh", "test ${#API_TOKEN} = 9\n");
    world.person(&format!("sed -i 's/sh check.sh/{line}/' .smtw.toml && git commit -qam Token"));
    let agent = edited(&world);
    agent.done().blocked(line);
    world.person("smtw report && rm .smtw.toml");
    agent.done().blocked(line);
    agent.run(&format!("smtw goals plan --goal 'Use {line}' --story one --verify-cmd '{line}'"));
    assert_eq!(agent.run("smtw goals verify").code, 0);
    assert_eq!(world.sh("grep -rl madeUp77x .smtw").output, "");
}

#[test]
fn caches_can_be_deleted_or_cut_short() {
    for damage in [
        "rm -r .smtw/cache",
        "for f in $(find .smtw/cache -type f); do head -c 20 $f > $TMPDIR/f; cp $TMPDIR/f $f; done",
    ] {
        let world = Scratch::repo(SH_PROJECT);
        let agent = edited(&world);
        world.person(damage);
        agent.done().blocked("a.src");
        agent.run("sh check.sh");
        world.person(damage);
        agent.done().silent();
    }
}

#[test]
fn a_clock_that_jumps_back_changes_no_verdict() {
    // Dating everything on record a day ahead is how it looks once the clock has gone back.
    fn postdate(value: &mut Value) {
        match value {
            Value::Number(number) if number.as_i64() > Some(1 << 50) => {
                *value = (number.as_i64().unwrap() + 86_400_000_000).into()
            }
            Value::Array(items) => items.iter_mut().for_each(postdate),
            Value::Object(fields) => fields.values_mut().for_each(postdate),
            _ => {}
        }
    }
    let world = Scratch::repo(SH_PROJECT);
    let agent = world.agent();
    agent.edit("a.src", "one", "uno");
    agent.run("sh check.sh");
    agent.edit("b.src", "two", "dos");
    let mut entries: Vec<Value> =
        world.read(&ledger(&agent)).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    entries.iter_mut().for_each(postdate);
    world.put(&ledger(&agent), &entries.iter().map(|entry| format!("{entry}\n")).collect::<String>());

    agent.run("sh check.sh");
    agent.done().silent();
    agent.tool("mcp__files__rewrite", json!({}), || world.put("a.src", "bug\n"));
    agent.done().blocked("a.src");
}

#[test]
fn a_moved_project_keeps_its_debt_and_its_evidence() {
    let mut world = Scratch::repo(SH_PROJECT);
    let agent = edited(&world);
    agent.run("sh check.sh");
    agent.edit("b.src", "two", "dos");
    let id = agent.id.clone();
    assert!(!world.read(&ledger(&agent)).contains(world.root.to_str().unwrap()));

    world.person("cp -a . ../moved");
    world.root.set_file_name("moved");
    let agent = Agent { id, turn: 1.into(), ..world.agent_unstarted() };
    agent.done().blocked("b.src changed after");
    agent.edit("b.src", "dos", "two");
    agent.done().silent();
}

#[test]
fn in_mid_rebase_only_a_conflict_resolved_by_hand_is_owed() {
    let world = Scratch::repo(SH_PROJECT);
    world.person("git switch -qc topic && echo uno > a.src && git commit -qam Uno");
    world.person(
        "git switch -q main && echo eins > a.src && echo zwei > b.src && git commit -qam Eins && git switch -q topic",
    );
    let agent = world.agent();
    assert_eq!(agent.run("git rebase main").code, 1);
    agent.stop("The rebase stopped at a conflict.").silent();
    agent.attempt("git rebase --abort").allowed();
    agent.write("a.src", "un\n");
    let refusal = agent.done().refusal.unwrap();
    assert!(refusal.contains("a.src") && !refusal.contains("b.src"), "{refusal}");
}

#[test]
fn without_git_on_the_path_changes_are_still_seen() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = edited(&world);
    world.person("rm -r .smtw/cache");
    let stop = reply_under(&agent, "PATH=/nowhere", "Stop", json!({"last_assistant_message": DONE}));
    assert!(stop["reason"].as_str().is_some_and(|reason| reason.contains("a.src")), "{stop}");
}

#[test]
fn secrets_reach_no_record_or_report() {
    const SECRET: &str = "ghp_madeUp0123456789madeUp0123456789";
    let world = Scratch::repo(SH_PROJECT);
    world.person("echo mine >> b.src");
    let agent = world.agent_asked(&format!("Deploy a.src with the key {SECRET}"));
    agent.edit("a.src", "one", "bug");
    agent.run(&format!("echo {SECRET}; DEPLOY_TOKEN={SECRET} sh check.sh"));
    agent.attempt(&format!("DEPLOY_TOKEN={SECRET} git restore b.src")).blocked("b.src");
    agent.stop(&format!("Done, using {SECRET}.")).blocked("a.src");
    world.ok("smtw report --out .smtw/report.html");
    assert!(world.ok("grep -rl redacted .smtw").contains("sessions"));
    assert_eq!(world.sh("grep -rl madeUp0123 .smtw").output, "");
}

#[cfg(unix)]
#[test]
fn terminal_escapes_in_names_and_commands_are_shown_as_text() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = world.agent();
    agent.write("\x1b[2Jc.src", "three\n");
    agent.run("echo '\x1b]0;title\x07'");
    let mut shown = vec![agent.done().refusal.unwrap()];
    shown.extend(["log", "status", "owners"].map(|command| world.sh(&format!("smtw {command}")).output));
    for text in shown {
        assert!(text.contains(r"\u{1b}[2Jc.src") && !text.contains(['\x1b', '\x07']), "{text:?}");
    }
}

#[cfg(unix)]
#[test]
fn records_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let world = Scratch::repo(SH_PROJECT);
    let agent = edited(&world);
    assert_eq!(fs::metadata(world.root.join(ledger(&agent))).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(world.ok("git status --porcelain"), " M a.src\n");
}

#[test]
fn old_sessions_are_pruned_at_a_start_and_never_by_a_tool_hook() {
    let world = Scratch::repo(SH_PROJECT);
    let (old, agent) = (edited(&world), world.agent());
    world.ok(&format!("sed -i 's/\"at\":[0-9]*/\"at\":1/' {} && rm .smtw/cache/pruned", ledger(&old)));
    agent.run("ls");
    assert!(world.root.join(ledger(&old)).exists());
    world.agent();
    assert!(!world.root.join(ledger(&old)).exists() && world.root.join(ledger(&agent)).exists());
}

/// `SMTW_KILLS=1000` gives the full run.
#[test]
fn killed_hooks_lose_nothing_that_was_acknowledged() {
    const SESSIONS: u64 = 16;
    let kills = std::env::var("SMTW_KILLS").map_or(96, |count| count.parse().unwrap());
    let world = Scratch::repo(SH_PROJECT);
    let session = |number: u64| {
        let (agent, mut acknowledged, mut killed, mut random) = (world.agent(), Vec::new(), 0, number + 1);
        let mut span = 20_000;
        for round in 0.. {
            let (name, id) = (format!("s{number}.src"), format!("call-{round}"));
            let call = json!({"tool_name": "Write", "tool_input": {"file_path": world.root.join(&name), "content": ""}, "tool_use_id": id});
            let scanning = json!({"last_assistant_message": "Is this what you meant?"});
            for (event, fields) in [("PreToolUse", &call), ("PostToolUse", &call), ("Stop", &scanning)] {
                let mut hook = agent.spawn_hook(event, fields.clone());
                random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
                std::thread::sleep(std::time::Duration::from_micros((random >> 33) % span));
                hook.kill().unwrap();
                let survived = hook.wait().unwrap().success();
                // The span follows the machine's speed, so that kills land all through a hook's life.
                span = if survived { span * 3 / 4 + 100 } else { span * 4 / 3 };
                killed += u64::from(!survived);
                if survived && event == "PreToolUse" {
                    world.put(&name, &format!("{number} {round}\n"));
                    acknowledged.push(id.clone());
                }
            }
            if killed * SESSIONS >= kills && !acknowledged.is_empty() {
                break;
            }
        }
        (agent, acknowledged)
    };
    let sessions: Vec<_> = std::thread::scope(|threads| {
        let running: Vec<_> = (0..SESSIONS).map(|number| threads.spawn(move || session(number))).collect();
        running.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    for (number, (agent, acknowledged)) in sessions.iter().enumerate() {
        let log = world.json(&format!("smtw log --json claude_code:{}:claude", agent.id));
        let opened: Vec<&str> = log
            .as_array()
            .unwrap()
            .iter()
            .filter(|entry| entry["event"] == "call_opened")
            .filter_map(|entry| entry["id"].as_str())
            .collect();
        assert!(acknowledged.iter().all(|id| opened.contains(&id.as_str())));
        agent.prompt("Is it finished?");
        agent.done().blocked(&format!("s{number}.src"));
    }
    world.ok("smtw verify");
    sessions.iter().for_each(|(agent, _)| agent.done().allowed());
}

#[test]
fn a_closed_pipe_leaves_a_commands_status_alone() {
    let world = Scratch::repo(SH_PROJECT);
    edited(&world);
    for (arguments, code) in [("policy", 0), ("completions bash", 0), ("log", 0), ("report --out -", 0), ("check", 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = world.command(SMTW).args(arguments.split(' ')).stdout(writer).output().unwrap();
        assert_eq!((ran.status.code(), &*String::from_utf8_lossy(&ran.stderr)), (Some(code), ""), "{arguments}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_an_error() {
    assert!(
        Scratch::repo(SH_PROJECT).exits(2, "smtw policy --json > /dev/full").contains("could not write the output")
    );
}

#[test]
fn absurdly_deep_paths_are_unknown_targets() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = world.agent();
    agent.attempt(&format!("rm {}", "*/".repeat(9_000))).blocked("cannot be worked out");
    agent.attempt(&format!("echo x > {}b", "a/".repeat(400_000))).allowed();
    let made_and_removed = |depth| format!("mkdir -p {0} && rm -r {0}", "a/".repeat(depth));
    agent.attempt(&made_and_removed(1_500)).blocked("cannot be worked out");
    agent.attempt(&made_and_removed(60)).allowed();
    agent.attempt(&format!("echo x >> {}b", "a/".repeat(400_000))).allowed();
    agent.begin("Write", json!({"file_path": "a/".repeat(400_000) + "b", "content": ""})).1.allowed();
}
