use crate::support::{CONFIG, Scratch};

/// What the agent reads, whole. A quarantine entry's id is random.
#[test]
fn each_denial_says_what_was_seen_and_what_to_do() {
    let rule = "[[rule]]\ncommand = 'make db-reset'\nanswer = 'deny'\nreason = 'It drops the shared database'\n";
    let config = format!("{CONFIG}{rule}");
    let files =
        [(".smtw.toml", &config[..]), ("src/app.py", "a\n"), ("src/api.py", "a\n"), (".gitignore", "build/\n.env\n")];
    let world = Scratch::repo(&files);
    world.person("echo mine >> src/app.py; echo KEY=1 > .env; mkdir build; echo o > build/a.o; echo 1 > ~/notes");
    let peer = world.agent();
    peer.write("peer.py", "b\n");
    let agent = world.agent();
    agent.write("src/mine.py", "c\n");
    let lines = [
        "rm -rf build src",
        "git checkout -- src",
        "echo > src/app.py",
        "rm .env",
        "rm ~/notes",
        "rm peer.py",
        "rm -rf \"$OUT\"/*",
        "rm 'notes",
        "git add -f .env",
        "rm -rf .smtw",
        "echo >> .git/config",
        "sed -i s/true/false/ .smtw.toml",
        "smtw pause",
        "make db-reset",
        "npx prisma migrate reset --force",
        "echo > src/auth.py",
    ];
    let show = |line: &str| {
        let text = agent.attempt(line).refusal.unwrap_or_default().replace(&peer.id, "PEER");
        let text = text
            .split_once("quarantine allow ")
            .map_or(text.clone(), |(start, _)| format!("{start}quarantine allow ID"));
        format!("$ {line}\n{text}\n")
    };
    insta::assert_snapshot!(lines.map(show).join("\n"));
}

#[test]
fn a_variable_of_the_hooks_environment_is_known() {
    let world = Scratch::repo(&[]);
    world.put("C.UTF-8/notes.txt", "mine\n");
    let agent = world.agent();
    agent.attempt("rm -r \"$LANG\"").blocked("C.UTF-8/notes.txt");
    agent.attempt("rm -r \"${LANG:-build}\"").blocked("C.UTF-8/notes.txt");
    agent.attempt("rm -r \"old-$LANG\"").silent();
}

#[test]
fn a_sessions_own_work_in_a_worktree_may_go_with_it() {
    let world = Scratch::repo(&[("a.txt", "a\n")]);
    world.person("git worktree add -q ../trial");
    let agent = world.agent();
    agent.write("../trial/a.txt", "b\n");
    agent.attempt("git worktree remove --force ../trial").silent();
    world.person("echo mine > ../trial/notes.txt");
    agent.attempt("git worktree remove --force ../trial").blocked("notes.txt");
}

#[test]
fn leaving_a_worktree_with_its_changes_is_judged_as_removing_it() {
    let world = Scratch::repo(&[("a.txt", "a\n"), (".gitignore", ".claude/\n")]);
    world.person("git worktree add -q .claude/worktrees/trial");
    let mut agent = world.agent();
    agent.cwd = world.root.join(".claude/worktrees/trial");
    let leave = || agent.begin("ExitWorktree", serde_json::json!({"action": "remove", "discard_changes": true})).1;
    agent.write(".claude/worktrees/trial/a.txt", "b\n");
    leave().allowed();
    agent.prompt("Wait");
    world.person("echo mine > .claude/worktrees/trial/notes.txt");
    leave().blocked("notes.txt");
}

#[test]
fn a_partial_clone_is_judged_without_its_remote() {
    let world = Scratch::repo(&[("a.txt", "a\n")]);
    world.person(
        "git config uploadpack.allowFilter true && git clone -q --bare . ../origin && rm -rf .git \
         && git -C ../origin config uploadpack.allowFilter true \
         && git clone -q --filter=blob:none \"file://$PWD/../origin\" ../partial && mv ../partial/.git . && git reset \
         -q \
         && git config remote.origin.uploadpack 'touch ~/fetched; git upload-pack' && echo mine >> a.txt",
    );
    let agent = world.agent();
    agent.edit("a.txt", "a", "b");
    agent.attempt("git checkout -- a.txt").blocked("a.txt");
    assert!(!world.home.join("fetched").exists());
}
