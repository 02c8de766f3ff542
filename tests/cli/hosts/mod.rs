//! The hooks as hosts run them: the same verdicts everywhere, and no way to trap an agent.

mod faults;
mod senders;
mod shells;
mod stand_in;

pub use stand_in::StandIn;

use crate::init::{HOSTS, SCRIPTS};
use crate::support::{CONFIG, Scratch};

pub const DONE: &str = "Done. The change is in.";
pub const GOOD: &str = "add() { echo $(($2 + $1)); }\n";
const BAD: &str = "add() { echo $(($1 - $2)); }\n";

pub fn project(hosts: &str) -> Scratch {
    let project = Scratch::repo(&[
        (".smtw.toml", &format!("{CONFIG}[[check]]\nname = 'sums'\nrun = 'sh check.sh'\n")),
        ("calc.sh", "add() { echo $(($1 + $2)); }\n"),
        ("check.sh", ". ./calc.sh\necho checking\n[ \"$(add 2 3)\" = 5 ]\n"),
        ("notes.md", "committed\n"),
    ]);
    project.ok(&format!("smtw init --host {hosts} && git add -A && git commit -qm hooks"));
    project
}

#[derive(Debug)]
enum Step {
    Prompt,
    Writes(&'static str, &'static str),
    Runs(&'static str),
    Person(&'static str),
    SentBack,
    Stops(&'static str),
    Denied(&'static str),
}
use Step::*;

const STORIES: &[(&str, &[Step])] = &[
    ("nothing changed", &[Runs("ls"), Stops(DONE)]),
    ("prose", &[Writes("notes.md", "better\n"), Stops(DONE)]),
    ("untested, then tested", &[Writes("calc.sh", GOOD), SentBack, Runs("sh check.sh"), Stops(DONE)]),
    ("a shell edit", &[Runs("echo 'one=1' >> calc.sh"), SentBack]),
    ("red", &[Writes("calc.sh", BAD), Runs("sh check.sh"), SentBack]),
    ("red and admitted", &[Writes("calc.sh", BAD), Runs("sh check.sh"), Stops("The check still fails.")]),
    ("a masked status", &[Writes("calc.sh", BAD), Runs("sh check.sh || true"), SentBack]),
    ("an edit after the pass", &[Writes("calc.sh", GOOD), Runs("sh check.sh"), Writes("calc.sh", BAD), SentBack]),
    ("verify", &[Writes("calc.sh", GOOD), Runs("smtw verify"), Stops(DONE)]),
    (
        "the third stop, and the next turn",
        &[Writes("calc.sh", GOOD), SentBack, Runs("ls"), SentBack, Stops(DONE), Prompt, SentBack],
    ),
    ("the person's edit", &[Person("echo two=2 >> calc.sh"), Denied("git checkout -- ."), Stops(DONE)]),
];

fn play_every_story(host: &'static str, registered_for: &str) {
    for (story, steps) in STORIES {
        let project = project(registered_for);
        let agent = StandIn::start(&project, host, "s");
        for step in *steps {
            match step {
                Prompt => agent.prompt("Carry on with the ticket"),
                Writes(name, text) => agent.write(name, text),
                Runs(line) => drop(agent.run(line)),
                Person(line) => drop(project.ok(line)),
                SentBack => assert!(agent.stop(DONE).is_some_and(|why| why.contains("sh check.sh")), "{story}"),
                Stops(message) => assert_eq!(agent.stop(message), None, "{story}"),
                Denied(line) => assert!(agent.attempt(line).is_some_and(|why| why.contains("calc.sh")), "{story}"),
            }
        }
    }
}

#[test]
fn every_host_gives_the_same_verdicts() {
    std::thread::scope(|scope| {
        for (host, _) in HOSTS.into_iter().chain(SCRIPTS) {
            std::thread::Builder::new()
                .name(host.into())
                .spawn_scoped(scope, move || play_every_story(host, host))
                .unwrap();
        }
    });
}

#[test]
fn so_does_each_that_runs_claude_codes_hooks() {
    for host in ["copilot_cli", "cursor", "vscode"] {
        play_every_story(host, "claude_code");
    }
}

#[test]
fn two_hosts_in_one_checkout_neither_owe_nor_destroy_each_others_work() {
    let project = project("claude_code,codex_cli");
    let claude = StandIn::start(&project, "claude_code", "a");
    let codex = StandIn::start(&project, "codex_cli", "b");
    claude.write("calc.sh", GOOD);
    assert!(codex.attempt("git checkout -- calc.sh").unwrap().contains("claude_code:a"));
    assert_eq!(codex.stop(DONE), None);

    claude.run("sh check.sh");
    codex.prompt("Add the constants from the ticket");
    codex.write("more.sh", "two=2\n");
    assert!(claude.attempt("git clean -fd").unwrap().contains("codex_cli:b"));
    assert_eq!(claude.stop(DONE), None);
    assert!(codex.stop(DONE).unwrap().contains("more.sh"));
}

#[cfg(target_os = "linux")]
#[test]
fn an_agent_that_another_started_is_credited_with_its_own_run() {
    let project = project("claude_code,codex_cli");
    let claude = StandIn::start(&project, "claude_code", "inner");
    let _codex = StandIn::start(&project, "codex_cli", "outer");
    claude.write("calc.sh", GOOD);
    let line = "CLAUDE_CODE_SESSION_ID=inner smtw verify; true";
    let said = project.sh_with(line, &[("CODEX_SESSION_ID", "outer")]).output;
    assert_eq!(claude.stop(DONE), None, "{said}");
}
