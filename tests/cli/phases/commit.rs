//! `settle --commit`.

use super::*;

fn with_hook(script: &str) -> Scratch {
    let world = built("", GREETS);
    world.put(".git/hooks/pre-commit", &format!("#!/bin/sh\n{script}\n"));
    world.ok("chmod +x .git/hooks/pre-commit");
    world
}

#[test]
fn a_hook_that_picks_files_by_pattern_still_refuses() {
    let world = with_hook("git diff --cached --quiet -- '*.sh' || { echo no shell scripts; exit 1; }");
    let output = world.exits(2, "smtw settle --commit");
    assert!(output.contains("no shell scripts") && output.contains("`git commit` failed"), "{output}");
    assert_eq!(world.ok("git rev-list --count HEAD; find .phases -name 'SUMMARY*'"), "1\n");
}

#[test]
fn a_hook_stays_in_our_process_group_where_it_can_read_the_terminal() {
    let world = with_hook("ps -o pgid= -p $$ > ~/group");
    world.ok("smtw settle --commit && test $(cat ~/group) = $(ps -o pgid= -p $$)");
}

#[test]
#[ignore = "needs python3"]
fn a_hook_can_ask_the_person_at_a_real_terminal() {
    let world = with_hook("read answer < /dev/tty; echo $answer >> ~/answers");
    let terminal = "import pty, sys; sys.exit(pty.spawn(['smtw', 'settle', '--commit']) > 0)";
    world.ok(&format!("printf 'one\\ntwo\\n' | timeout 100 python3 -c \"{terminal}\""));
    assert_eq!(world.read("../home/answers"), "one\ntwo\n");
}

#[test]
fn new_files_of_secrets_stay_out_unless_the_person_staged_them() {
    let world = built("", GREETS);
    let key = format!("-----BEGIN {0}-----\nAAAA\n-----END {0}-----\n", "OPENSSH PRIVATE KEY");
    for (name, text) in [(".env.local", "A=1\n"), (".env.example", "A=\n"), ("deploy", &key), ("sample.key", "1\n")] {
        world.put(name, text);
    }
    let output = world.ok("git add sample.key && smtw settle --commit");
    assert!(output.contains("may hold secrets: .env.local, deploy"), "{output}");
    assert_eq!(world.ok("git status --short"), "?? .env.local\n?? deploy\n");
}

#[test]
fn records_that_a_broad_rule_ignores_are_named_and_committed() {
    let world = project("");
    world.put(".git/info/exclude", "*.json\n");
    world.put_draft(GREETS);
    assert!(world.ok("smtw draft approve").contains("Git ignores .phases/01-greeting/PROGRESS.json"));
    world.put("greet.sh", "echo hello\n");
    assert!(!world.ok("smtw settle --commit").contains("Git ignores"));
    assert_eq!(world.ok("git ls-files .phases").lines().count(), 4);
}
