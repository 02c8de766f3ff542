//! Work that an unknown program destroys is told, and comes back.

use crate::agent::{Agent, SH_PROJECT};
use crate::support::Scratch;
use serde_json::json;

pub const CHORE: &str = "I ran the task.";

/// The guard cannot see what the project's own script does, which is to run the line in `$HOME/task`.
pub fn project() -> Scratch {
    let more = [("task.sh", ". \"$HOME/task\"\n"), (".gitignore", ".env\n*.log\nprivate/\nbuild/\n")];
    Scratch::repo(&[SH_PROJECT, &more].concat())
}

pub fn task(agent: &Agent, line: &str) {
    std::fs::write(agent.world.home.join("task"), line).unwrap();
    assert_eq!(agent.run("sh task.sh").code, 0);
}

#[test]
fn each_way_of_losing_work_is_told_once_and_undone() {
    for (file, line) in [
        ("docs/idea.md", "rm -r docs"),
        ("README.md", "git checkout -q README.md"),
        ("docs/idea.md", "echo 'A fresh scaffold' > docs/idea.md"),
        (".env", "echo NOTE= > .env"),
        ("private/diary.md", "git clean -fdxq"),
    ] {
        let world = project();
        world.person(&format!("mkdir -p $(dirname {file}) && echo 'NOTE=remember the milk' >> {file}"));
        let (mine, agent) = (world.read(file), world.agent());
        task(&agent, line);
        let reply = agent.stop(CHORE);
        reply.blocked(file);
        assert!(reply.notice.contains(file) && reply.notice.contains("smtw undo"), "{line}: {reply:?}");
        agent.stop(CHORE).silent();
        world.person("smtw undo");
        assert_eq!(world.read(file), mine, "{line}");
    }
}

#[test]
fn what_survives_or_was_output_is_not_told() {
    for line in [
        "mv idea.md plan.md",
        "git add -A && git commit -qm Idea && git switch -qc older HEAD~",
        "sed -i 's/milk/oat milk/' idea.md",
        "sed -i 's/the/some/' idea.md && git add -A && git commit -qm Idea",
        "sed -i 's/ /\\n/' idea.md && git add -A && git commit -qm Idea && git switch -qc older HEAD~",
        "git stash -qu && git stash pop -q",
        "rm -r build run.log",
    ] {
        let world = project();
        world.person("echo 'remember the milk' > idea.md && mkdir build && echo 1 | tee build/a > run.log");
        let agent = world.agent();
        task(&agent, line);
        assert_eq!(agent.stop(CHORE), Default::default(), "{line}");
    }
}

#[test]
fn the_persons_own_deletion_is_no_loss_and_no_bare_undo_brings_it_back() {
    let world = project();
    world.person("echo mine > idea.md");
    let agent = world.agent();
    task(&agent, "true");
    world.person("rm idea.md");
    agent.stop(CHORE).silent();
    world.exits(1, "smtw undo");
    assert!(world.ok("smtw undo list").contains("idea.md"));
}

#[test]
fn a_file_that_the_person_saves_beside_it_does_not_hide_a_loss() {
    let world = project();
    world.person("echo mine > idea.md");
    let agent = world.agent();
    task(&agent, "rm idea.md");
    world.person("sed -i s/sample/example/ README.md");
    agent.stop(CHORE).blocked("idea.md");
}

#[test]
fn a_loss_is_still_told_seventy_calls_later() {
    let world = project();
    world.person("echo KEY=a-long-value > .env");
    let agent = world.agent();
    task(&agent, "echo KEY= > .env");
    (0..70).for_each(|number| _ = agent.write("notes.md", &number.to_string()));
    agent.run("sh check.sh");
    agent.stop(CHORE).blocked(".env");
}

#[test]
fn what_the_person_discards_between_turns_or_beside_a_server_is_no_loss() {
    let world = project();
    world.person("echo mine | tee idea.md plan.md >> README.md");
    let agent = world.agent();
    task(&agent, "true");
    agent.stop(CHORE).silent();
    world.person("rm idea.md && git checkout -q README.md");
    agent.prompt("Start the server").silent();
    let line = "python3 -m http.server";
    let (mut call, _) = agent.begin("Bash", json!({"command": line, "run_in_background": true}));
    call["tool_response"] = json!({"stdout": "", "backgroundTaskId": "server"});
    agent.fire("PostToolUse", call);
    world.person("rm plan.md");
    let running = json!([{"id": "server", "type": "shell", "status": "running", "command": line}]);
    agent.fire("Stop", json!({"last_assistant_message": CHORE, "background_tasks": running})).silent();
}

#[test]
fn naming_a_folder_does_not_explain_its_loss_and_moving_it_does() {
    for (line, is_lost) in [("git restore notes/", true), ("mv notes ../notes", false)] {
        let world = project();
        world.person("mkdir notes && echo mine > notes/idea.md");
        let agent = world.agent();
        agent.run(line);
        task(&agent, "rm -rf notes");
        assert_eq!(agent.stop(CHORE).refusal.is_some_and(|why| why.contains("notes/idea.md")), is_lost, "{line}");
    }
}

#[test]
fn nor_does_it_explain_that_the_folder_went_into_a_stash() {
    let world = project();
    world.person("mkdir notes && echo mine > notes/idea.md");
    let agent = world.agent();
    agent.run("git restore notes/");
    agent.run("git stash -qu");
    agent.stop(CHORE).blocked("notes/idea.md went into a stash");
}

#[test]
fn a_move_explains_a_loss_only_if_the_file_arrived_and_is_still_there() {
    for (lines, is_lost) in [
        (["sh task.sh; mv notes/idea.md README.md; true", "true"], true),
        (["sh task.sh; mv notes/idea.md .env; true", "true"], true),
        (["mv notes/idea.md gone.md", "sh task.sh"], true),
        (["mv notes/idea.md docs/gone.md", "sh task.sh docs"], true),
        (["mv notes/idea.md a.md; mv a.md b.md", "sed -i 's/.*/other words/' b.md"], false),
        (
            ["git switch -qc side && mv notes/idea.md a.md", "git add a.md && git commit -qm A && git switch -q main"],
            false,
        ),
        (["mv notes/idea.md blank.md && sh task.sh", "true"], true),
        (["mv notes/idea.md plan.md && sh task.sh", "sed -i 's/.*/other words/' plan.md"], false),
        (["mv notes plans && sh task.sh", "sed -i 's/.*/other words/' plans/idea.md"], false),
        (["mkdir build && mv notes build", "sh task.sh"], false),
        (["mv notes/idea.md ../idea.md", "sh task.sh; echo more >> ../idea.md"], false),
    ] {
        let world = project();
        world.person("mkdir docs notes && echo 'remember the milk' > notes/idea.md && touch .env");
        std::fs::write(world.home.join("task"), "rm -rf ${1:-notes gone.md}; echo blank > blank.md").unwrap();
        let agent = world.agent();
        lines.iter().for_each(|line| _ = agent.run(line));
        task(&agent, "true");
        let reply = agent.stop(CHORE);
        assert_eq!(reply.notice.contains("notes/idea.md was lost"), is_lost, "{lines:?}: {reply:?}");
    }
}

#[test]
fn an_edit_in_the_same_line_does_not_explain_that_a_program_replaced_the_file() {
    for (line, is_told) in [("echo blank > idea.md", true), ("true", false)] {
        let world = project();
        world.person("echo 'remember the milk' > idea.md");
        std::fs::write(world.home.join("task"), line).unwrap();
        let agent = world.agent();
        agent.run("sed -i s/milk/tea/ idea.md && sh task.sh");
        let reply = agent.stop(CHORE);
        reply.allowed();
        assert_eq!(reply.notice.contains("smtw undo"), is_told, "{line}");
    }
}

#[test]
fn the_agents_edits_before_the_loss_come_back_too() {
    let world = project();
    world.person("echo 'my line' > idea.md");
    let agent = world.agent();
    agent.edit("idea.md", "my line\n", "my line\nits line\n");
    task(&agent, "rm idea.md");
    agent.stop(CHORE).blocked("idea.md");
    world.person("smtw undo");
    assert_eq!(world.read("idea.md"), "my line\nits line\n");
}

#[test]
fn work_that_a_reset_made_uncommitted_is_kept() {
    let world = project();
    world.person("echo mine > idea.md && git add -A && git commit -qm Idea");
    let agent = world.agent();
    agent.stop("Nothing needs changing.").silent();
    world.person("git reset -q HEAD~");
    agent.prompt("Tidy up");
    task(&agent, "git clean -fq");
    agent.stop(CHORE).blocked("idea.md");
}

#[test]
fn a_turn_that_never_stops_is_caught_up_with() {
    let lose = |world: &Scratch| {
        world.person("echo mine > idea.md");
        let agent = world.agent();
        task(&agent, "rm idea.md");
        agent.id
    };
    let world = project();
    lose(&world);
    world.person("smtw undo");
    assert_eq!(world.read("idea.md"), "mine\n");

    let world = project();
    Agent { id: lose(&world), ..world.agent_unstarted() }.end();
    world.agent_unstarted().fire("SessionStart", json!({"source": "startup"})).noticed("idea.md");
}

#[cfg(unix)]
#[test]
fn copies_are_private_lie_outside_the_checkout_and_keep_modes() {
    let world = project();
    world.person("mkdir -m 700 keys && echo only-here > keys/run && chmod 750 keys/run");
    let agent = world.agent();
    task(&agent, "rm -r keys");
    agent.stop(CHORE).blocked("keys/run");
    world.exits(1, "grep -r only-here .");
    assert_eq!(world.ok("find ~/.local/state/smtw -perm /077 ! -name .gitignore"), "");
    assert_eq!(world.person("smtw undo > /dev/null && stat -c %a keys keys/run"), "700\n750\n");
}

#[test]
fn what_is_too_large_is_named_once_and_its_loss_is_no_success() {
    let world = project();
    world.person("truncate -s 40M film.bin && echo mine > idea.md");
    let agent = world.agent_unstarted();
    agent.fire("SessionStart", json!({"source": "startup"})).noticed("film.bin");
    world.agent_unstarted().fire("SessionStart", json!({"source": "startup"})).silent();
    agent.prompt("Tidy up").silent();
    task(&agent, "rm film.bin idea.md");
    agent.stop(CHORE).blocked("film.bin");
    assert!(world.exits(1, "smtw undo").contains("Not restored: film.bin"));
    assert_eq!(world.read("idea.md"), "mine\n");
}

#[test]
fn a_stash_is_told_to_whoever_owns_the_work() {
    let world = project();
    world.person("echo mine >> README.md");
    let (owner, peer) = (world.agent(), world.agent());
    owner.write("draft.md", "A draft\n");
    peer.run("git stash -qu");
    peer.stop(CHORE).blocked("README.md");
    let refusal = owner.stop(CHORE).refusal.unwrap();
    assert!(refusal.contains("draft.md") && refusal.contains("stash") && !refusal.contains("README"), "{refusal}");
}

#[test]
fn work_that_a_peers_program_destroys_is_told_to_its_owner() {
    let world = project();
    let (owner, peer) = (world.agent(), world.agent());
    owner.write("draft.md", "A draft\n");
    owner.run("ls");
    task(&peer, "git clean -fq");
    owner.stop(CHORE).blocked("draft.md");
    world.person("smtw undo");
    assert_eq!(world.read("draft.md"), "A draft\n");
}

#[test]
fn a_removed_worktree_leaves_its_copies() {
    let world = project();
    world.person("git worktree add -q ../side && echo mine > ../side/idea.md");
    world.agent().run("cd ../side && sh check.sh");
    world.person("git worktree remove --force ../side");
    let entry = &world.json("smtw undo list --json")[0];
    assert_eq!(entry["worktree"], "../side");
    world.person(&format!("smtw undo {}", entry["id"]));
    assert_eq!(world.read("idea.md"), "mine\n");
}

#[test]
fn a_store_that_cannot_be_written_is_told() {
    let world = project();
    world.person("echo mine > idea.md && touch ~/.local");
    world.agent_unstarted().prompt("Hello").noticed("could be copied");
}
