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
