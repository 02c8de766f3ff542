//! `diff` and `undo --turn`.

use crate::safety_net::{project, task};

#[test]
fn a_turn_is_shown_and_taken_back_around_the_persons_lines() {
    let world = project();
    world.person("seq 9 > list.txt && echo 'echo hi' > run.sh && chmod +x run.sh && git add -A && git commit -qm More");
    let agent = world.agent();
    agent.edit("README.md", "sample", "example");
    agent.prompt("Now the list");
    agent.edit("list.txt", "1\n", "one\n");
    task(&agent, "true");
    world.person("sed -i s/5/five/ list.txt");
    task(&agent, "rm run.sh && mkdir new && echo made > new/file.md");
    agent.edit("list.txt", "9\n", "nine\n");
    agent.stop("Is that what you meant?");

    let shown = world.ok("smtw diff");
    for line in ["\n+one\n", "\n+nine\n", "\n+made\n", "--- a/run.sh\n+++ /dev/null\n"] {
        assert!(shown.contains(line), "{shown}");
    }
    assert!(!shown.contains("+five") && !shown.contains("example"), "{shown}");
    assert!(world.ok("smtw diff --session").contains("+# example"));

    let state = || world.ok("git status --porcelain && cat list.txt");
    let made = state();
    world.person("smtw undo --turn");
    assert_eq!(state(), " M README.md\n M list.txt\n1\n2\n3\n4\nfive\n6\n7\n8\n9\n");
    assert!(!world.root.join("new").exists());
    world.person("smtw undo");
    assert_eq!(state(), made);
}

#[test]
fn a_file_whose_lines_overlap_is_left_and_named() {
    let world = project();
    let agent = world.agent();
    task(&agent, "echo uno > a.src && echo dos > b.src");
    agent.stop("Is that what you meant?");
    world.person("echo eins > a.src");
    assert!(world.exits(1, "smtw undo --turn").contains("Left as it is: a.src"));
    assert_eq!([world.read("a.src"), world.read("b.src")], ["eins\n", "two\n"]);
}

#[test]
fn an_ignored_file_is_named_without_its_content_and_taken_back() {
    let world = project();
    world.person("echo KEY=tulip > .env");
    let agent = world.agent();
    task(&agent, "echo MORE=orbit >> .env");
    let shown = world.ok("smtw diff && smtw diff --json");
    assert!(shown.contains(".env was changed") && !shown.contains("tulip") && !shown.contains("orbit"), "{shown}");
    world.person("smtw undo --turn");
    assert_eq!(world.read(".env"), "KEY=tulip\n");
}

#[test]
fn an_agent_that_is_asked_to_undo_takes_back_the_turn_before() {
    let world = project();
    let agent = world.agent();
    agent.edit("a.src", "one", "uno");
    agent.prompt("Undo that");
    assert!(world.exits(1, "smtw undo --turn").contains("changed no file"));
    assert_eq!(agent.run("smtw undo --turn").code, 0);
    agent.stop("I took it back.").silent();
    assert_eq!(world.read("a.src"), "one\n");
}

#[test]
fn converted_line_endings_and_other_encodings_keep_their_bytes() {
    let world = project();
    world.person(r"echo '*.txt text eol=crlf' > .gitattributes && printf 'caf\xe9\r\nb\r\nc\r\n' > a.txt");
    world.person("for n in $(seq 40); do cp a.txt $n.txt; done && git add -A && git commit -qm Text");
    let agent = world.agent();
    task(&agent, "sed -i s/^b/B/ a.txt");
    agent.stop("Is that what you meant?");
    world.person(r"printf 'mine\r\n' >> a.txt && smtw undo --turn");
    assert_eq!(std::fs::read(world.root.join("a.txt")).unwrap(), b"caf\xe9\r\nb\r\nc\r\nmine\r\n");
}

#[test]
fn what_a_checkout_changed_is_not_the_turns() {
    let world = project();
    world.person("git switch -qc other && echo uno > a.src && git commit -qam Uno && git switch -q main");
    world.agent().run("git switch -q other");
    world.exits(1, "smtw undo --turn");
    assert_eq!(world.ok("git status --porcelain"), "");
}
