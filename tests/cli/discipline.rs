//! Goals, intent, investigation, design and scope, through the real hook.

use crate::agent::{Agent, Reply, SH_PROJECT};
use crate::support::Scratch;
use serde_json::{Value, json};

const STRICT: &str = "profile = \"strict\"\n";
const BUG: &str = "The totals are wrong since yesterday. Debug it.";

fn world(settings: &str) -> Scratch {
    let config = SH_PROJECT[0].1.replace("\n\n", &format!("\n{settings}\n"));
    Scratch::repo(&[SH_PROJECT, &[(".smtw.toml", config.as_str())]].concat())
}

fn attempt_write(agent: &Agent, name: &str) -> Reply {
    agent.begin("Write", json!({"file_path": agent.world.root.join(name), "content": "x\n"})).1
}

fn json_of(agent: &Agent, line: &str) -> (i32, Value) {
    let ran = agent.run(line);
    (ran.code, serde_json::from_str(&ran.output).unwrap_or_else(|_| panic!("{}", ran.output)))
}

#[test]
fn a_story_is_proven_by_its_command_and_goes_stale_with_the_content() {
    let world = world("");
    let agent = world.agent();
    agent.run("smtw goals plan --goal words --story first --verify-cmd 'grep -q uno a.src'");
    agent.run("smtw goals plan --goal words --story second --verify-cmd 'sh check.sh'");
    let (code, goals) = json_of(&agent, "smtw goals verify --story first --evidence 'all green'");
    assert_eq!((code, &goals["stories"][0]["verified"]), (1, &json!(false)));
    agent.stop("Done.").blocked("first (its command failed), second (never run)");

    agent.edit("a.src", "one", "uno");
    assert_eq!(agent.run("smtw goals verify").code, 0);
    agent.edit("README.md", "sample", "example");
    agent.done().silent();

    agent.prompt("Now change the other file");
    agent.edit("b.src", "two", "dos");
    agent.run("sh check.sh");
    let story = &json_of(&agent, "smtw goals status").1["stories"][0];
    assert_eq!((&story["verified"], &story["freshness"]), (&json!(true), &json!("stale")));
    agent.done().blocked("first (files changed");
    agent.stop("I have not verified the stories.").noticed("first");
    agent.edit("b.src", "dos", "two");
    agent.done().silent();
}

#[test]
fn a_story_is_no_way_round_the_guard_or_the_person() {
    let world = world("");
    world.put("mine.txt", "the person's notes\n");
    let agent = world.agent();
    for command in ["rm mine.txt", "npm publish"] {
        agent.run(&format!("smtw goals plan --goal g --story s --verify-cmd '{command}'"));
        let (code, error) = json_of(&agent, "smtw goals verify --story s");
        assert_eq!((code, &error["error"]), (1, &json!("goals_failed")));
    }
    assert_eq!(world.read("mine.txt"), "the person's notes\n");
    assert_eq!(agent.run("smtw goals verify --story unplanned").code, 1);
    assert_eq!(agent.run("smtw goals drop --story s").code, 1);
    agent.prompt("Forget that story");
    assert_eq!(json_of(&agent, "smtw goals drop --story s").1["stories"], json!([]));
}

#[test]
fn a_new_goal_leaves_a_passed_story_behind_only_in_a_later_turn() {
    let world = world("");
    let agent = world.agent();
    let stories_after = |goal: &str| {
        let line = format!("smtw goals plan --goal {goal} --story {goal} --verify-cmd 'test -d .git'");
        json_of(&agent, &line).1["stories"].as_array().unwrap().len()
    };
    stories_after("first");
    assert_eq!(agent.run("smtw goals verify").code, 0);
    assert_eq!(stories_after("second"), 2);
    assert_eq!(agent.run("smtw goals verify").code, 0);
    agent.prompt("Now something else");
    assert_eq!(stories_after("third"), 1);
}

#[test]
fn old_goals_open_whole_and_hold_no_new_session() {
    let world = world("");
    let story = |verified| json!({"name": "suite", "verify_cmd": "make", "verified": verified, "evidence": "ok"});
    world.put(".smtw/goals.json", &format!("\u{feff}{}", json!({"goal": "g", "stories": [story(true), story(false)]})));
    let stories = &world.json("smtw goals status --root .")["stories"];
    assert_eq!((&stories[0]["verified"], &stories[0]["freshness"]), (&json!(true), &json!("unknown")));
    world.agent().stop("Done.").silent();
}

#[test]
fn identity_errors_keep_their_codes() {
    let world = world("");
    assert_eq!(world.json("smtw goals status"), json!({"goal": "", "stories": []}));
    let _agents = [world.agent(), world.agent()];
    for (flags, code) in [
        ("", "ambiguous_identity"),
        ("--identity nonsense", "invalid_identity"),
        ("--host claude_code", "incomplete_identity"),
        ("--identity a:b:c --host a --session-id x --agent c", "identity_mismatch"),
        ("--identity a:b:c", "wrong_identity"),
        ("--identity a:default:c", "synthetic_identity"),
    ] {
        assert!(world.exits(2, &format!("smtw goals status --root . {flags}")).contains(code), "{flags}");
    }
}

#[test]
fn goals_and_intent_hold_edits_twice_and_never_reads() {
    for (prompt, named, release) in [
        (
            "Add a header and remove the footer",
            "goals",
            "smtw goals plan --goal g --story s --verify-cmd 'sh check.sh'",
        ),
        ("make it better", "intent", "smtw intent set --goal 'Tidy a.src' --scope a.src --assumed"),
    ] {
        let strict = world(STRICT);
        let agent = strict.agent_asked(prompt);
        agent.attempt("cat a.src").silent();
        agent.attempt("sh check.sh").silent();
        attempt_write(&agent, "a.src").blocked(named);
        agent.attempt("sed -i s/one/1/ a.src").blocked(named);
        attempt_write(&agent, "a.src").noticed(named);
        attempt_write(&agent, "a.src").silent();

        agent.prompt(prompt);
        attempt_write(&agent, "a.src").blocked(named);
        agent.run(release);
        attempt_write(&agent, "a.src").silent();

        world("").agent_unstarted().prompt(prompt).silent();
        let advised = world("[policy.gates]\ngoals = 'advice'\nintent = 'advice'\n");
        let agent = advised.agent_unstarted();
        assert!(agent.prompt(prompt).context.contains(named));
        attempt_write(&agent, "a.src").silent();
    }
}

#[test]
fn an_intent_sets_the_scope_and_ends_with_its_turn() {
    let world = world("");
    let (agent, peer) = (world.agent(), world.agent());
    agent.run("smtw intent set --goal Tidy --scope 'a.src, lib/**' --non-goal 'new features'");
    peer.prompt("Carry on with the ticket");
    assert_eq!(world.json("smtw intent show")["scope"], json!(["a.src", "lib/**"]));
    agent.edit("a.src", "one", "uno").silent();
    assert!(agent.edit("b.src", "two", "dos").context.contains("b.src"));
    agent.write("c.src", "three\n").silent();
    agent.prompt("Carry on with the ticket");
    assert_eq!(world.json("smtw intent show"), json!({}));
}

#[test]
fn a_fix_needs_a_failure_seen_or_its_reasoning() {
    let fix = |settings: &str, prompt: &str, before: &str, message: &str| {
        let world = world(settings);
        world.person("echo bug > a.src && git commit -qam regress");
        let agent = world.agent_asked(prompt);
        agent.run(before);
        agent.edit("a.src", "bug", "one");
        agent.run("sh check.sh");
        agent.stop(message)
    };
    let markers = "Hypothesis 1: a\nHypothesis 2: b\nHypothesis 3: c\nEvidence: a.src\nRejected: b, c\nFixed.";
    fix(STRICT, BUG, "grep nothing a.src", "Fixed.").blocked("Hypothesis 1:");
    fix(STRICT, "합계 버그 고쳐줘", "ls", "고쳤습니다.").blocked("가설 1:");
    fix(STRICT, BUG, "sh check.sh", "Fixed.").silent();
    fix(STRICT, BUG, "sh -c 'sh ./check.sh; exit 1'", "Fixed.").silent();
    fix(STRICT, "Fix this:\nValueError: bad total", "ls", "Fixed.").silent();
    fix(STRICT, BUG, "ls", markers).silent();
    fix("", BUG, "ls", "Fixed.").silent();
    fix(STRICT, "The totals are wrong because a.src holds a stray word. Fix it.", "ls", "Fixed.").silent();
    let larger = "[policy.tiers]\nstandard = ['*.src']\n";
    fix(larger, BUG, "ls", "Fixed.").silent();
    fix(&format!("{larger}[policy.gates]\ninvestigation.standard = 'block'\n"), BUG, "ls", "Fixed.").blocked("a.src");
}

#[test]
fn the_design_lint_holds_changed_lines_once_enabled() {
    let world = world("");
    world.put("app.css", "a { color: #111; }\n");
    world.person("git add -A && git commit -qm style");
    let agent = world.agent();
    agent.edit("app.css", "}\n", "}\nb { margin: 8px; }\n");
    agent.run("sh check.sh");
    agent.done().silent();

    world.person("mkdir design && echo '{\"enabled\": true}' > design/gate.config");
    agent.done().blocked("app.css:2 design/raw-spacing");
    let (code, report) = json_of(&agent, "smtw check --design");
    assert_eq!((code, &report["checked_files"]), (1, &json!(["app.css"])));
    assert_eq!(report["violations"].as_array().unwrap().iter().map(|found| &found["line"]).collect::<Vec<_>>(), [2]);
    agent.edit("app.css", "8px", "var(--gap)");
    assert_eq!(json_of(&agent, "smtw check --design").1["passed"], true);
    agent.run("sh check.sh");
    agent.done().silent();
}

#[test]
fn policy_shows_the_table_and_the_reason_for_the_tier() {
    let world = world("[policy.gates]\npromise = { complex = \"notice\" }\n");
    world.put("billing/tax.py", "RATE = 1\n");
    let policy = world.json("smtw policy --json");
    assert_eq!((&policy["tier"], &policy["why"]), (&json!("complex"), &json!("billing/tax.py is a risk path")));
    assert_eq!(policy["gates"]["promise"], json!({"quick-fix": "block", "standard": "block", "complex": "notice"}));
    assert!(world.ok("smtw policy").contains("notice*"));
}
