//! `why`, `pause`, observe mode and the report for a pull request.

use crate::agent::SH_PROJECT;
use crate::support::Scratch;

fn configured(top: &str) -> Scratch {
    let config = format!("{top}\n{}", SH_PROJECT[0].1);
    Scratch::repo(&[SH_PROJECT, &[(".smtw.toml", &config)]].concat())
}

fn without_times(text: &str) -> String {
    let (first, rest) = text.split_once('\n').unwrap();
    format!("{}\n{rest}", first.split(" at ").next().unwrap())
}

#[test]
fn why_gives_the_steps_as_they_were_at_the_block() {
    let world = configured("");
    world.exits(1, "smtw why");
    let agent = world.agent();
    agent.edit("a.src", "one", "three");
    agent.stop("Done.").blocked("a.src");
    assert!(world.exits(1, "smtw why a.src").contains("owed"));
    agent.run("sh check.sh");
    insta::assert_snapshot!(without_times(&world.ok("smtw why")));
    assert!(world.ok("smtw why a.src").contains("covered by `sh check.sh`"));
    assert!(world.exits(2, "smtw why typo.src").contains("no file typo.src"));
}

#[test]
fn the_lines_for_a_wrong_block_stop_it() {
    let world = configured("");
    let merge = || {
        let lines = world.json("smtw why --wrong --json")["config"].as_str().unwrap().to_owned();
        world.put(".smtw.toml", &format!("{}\n{lines}", world.read(".smtw.toml")));
        world.person("git commit -qam policy");
    };
    let agent = world.agent();
    agent.attempt("terraform apply -var password=hunter2hunter2").blocked("contract");
    merge();
    assert!(!world.ok("cat .smtw/wrong/*").contains("hunter2"));
    world.agent().attempt("terraform apply").silent();

    let agent = world.agent();
    agent.edit("a.src", "one", "three");
    agent.stop("Done.").blocked("a.src");
    merge();
    let agent = world.agent();
    agent.edit("b.src", "two", "four");
    agent.stop("Done.").noticed("b.src");
}

#[test]
fn asking_about_a_command_leaves_no_trace() {
    let world = configured("");
    world.put("ideas.txt", "mine\n");
    insta::assert_snapshot!(world.exits(1, "smtw why --command 'rm ideas.txt a.src'"));
    world.ok("smtw why --command 'rm a.src' && test -f a.src -a -f ideas.txt");
    assert_eq!(world.json("smtw quarantine list"), serde_json::json!([]));
}

#[test]
fn a_pause_rests_the_stop_gates_until_it_ends() {
    let world = configured("");
    world.put("ideas.txt", "mine\n");
    let agent = world.agent();
    agent.edit("a.src", "one", "three");
    assert_eq!(agent.shell("smtw pause").code, 2);
    world.person("smtw pause 5");
    agent.done().noticed("paused");
    agent.done().silent();
    agent.attempt("rm ideas.txt").blocked("ideas.txt");
    assert!(world.sh("smtw status --short").output.contains("1 owed"));
    world.put(".smtw/paused-until", "1");
    agent.done().blocked("a.src");
}

#[test]
fn observing_records_what_it_does_not_do() {
    let world = configured("mode = \"observe\"");
    world.put("ideas.txt", "mine\n");
    let agent = world.agent();
    agent.run("rm ideas.txt && echo three > a.src");
    assert!(world.ok("smtw why").starts_with("A call would have been stopped"));
    assert_eq!(world.json("smtw quarantine list"), serde_json::json!([]));
    let reply = agent.done();
    assert_eq!((reply.refusal, reply.context.as_str()), (None, ""));
    let why = world.ok("smtw why");
    assert!(why.starts_with("A stop would have been sent back") && why.contains("a.src"), "{why}");
}

#[test]
fn the_markdown_report_tells_what_a_run_saw_from_what_none_did() {
    let world = configured("");
    world.person("git switch -qc feature");
    let agent = world.agent();
    agent.edit("a.src", "one", "three");
    agent.run("sh check.sh && git commit -qam change");
    agent.done().silent();
    world.person("echo later > '<b>.src' && git add -A && git commit -qm more");
    let report = world.ok("smtw report --format markdown");
    let (unseen, seen) = report.split_once("### Runs that saw").unwrap();
    assert!(unseen.contains("&lt;b&gt;.src") && !unseen.contains("a.src"), "{report}");
    assert!(seen.contains("`sh check.sh` passed") && seen.contains("`a.src`"), "{report}");
}
