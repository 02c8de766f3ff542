//! Whose bytes are whose, as the guard and `smtw owners` see it.

use crate::agent::SH_PROJECT;
use crate::support::Scratch;
use serde_json::json;

#[test]
fn the_persons_bytes_stay_theirs() {
    for (line, path) in [
        ("mv a.src c.src", "c.src"),
        ("mv a.src c.src && echo more >> c.src", "c.src"),
        ("mkdir d && mv a.src d && mv d e", "e/a.src"),
        ("chmod +x a.src", "a.src"),
        ("git stash -q && git stash pop -q", "a.src"),
        ("echo more >> a.src", "a.src"),
        ("git add a.src && echo more >> a.src", "a.src"),
    ] {
        let world = Scratch::repo(SH_PROJECT);
        let agent = world.agent();
        world.person("echo 'my line' >> a.src");
        agent.run(line);
        let reply = agent.attempt(&format!("rm {path}"));
        assert!(reply.refusal.is_some(), "after `{line}`: {reply:?}");
    }
}

#[test]
fn the_agents_bytes_stay_its_own() {
    for (line, path) in [
        ("mv a.src c.src", "c.src"),
        ("git stash -q && git stash pop -q", "a.src"),
        ("git commit -qam Uno && echo more >> a.src", "a.src"),
        ("cp a.src c.src", "c.src"),
        ("git diff --output=c.patch", "c.patch"),
    ] {
        let world = Scratch::repo(SH_PROJECT);
        let agent = world.agent();
        agent.edit("a.src", "one", "uno");
        agent.run(line);
        let reply = agent.attempt(&format!("rm {path}"));
        assert!(reply.refusal.is_none(), "after `{line}`: {reply:?}");
    }
}

#[test]
fn a_line_that_the_person_adds_between_two_edits_is_caught() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = world.agent();
    agent.edit("a.src", "one", "uno");
    agent.run("ls");
    world.person("echo 'my line' >> a.src");
    agent.edit("a.src", "uno", "eins");
    agent.attempt("git restore a.src").blocked("a.src");

    agent.run("git commit -qam Both");
    agent.edit("a.src", "eins", "un");
    agent.attempt("git restore a.src").allowed();
}

#[test]
fn an_ignored_file_is_the_agents_only_if_it_made_it() {
    let world = Scratch::repo(&[SH_PROJECT, &[(".gitignore", "*.db\n")]].concat());
    world.person("echo rows > old.db");
    let agent = world.agent();
    agent.tool("mcp__db__seed", json!({}), || drop(world.ok("echo rows | tee -a old.db > new.db")));
    agent.attempt("rm new.db").allowed();
    agent.attempt("rm old.db").blocked("old.db");
}

#[test]
fn a_peers_work_is_settled_by_a_person_and_not_by_its_end_alone() {
    let world = Scratch::repo(SH_PROJECT);
    let (peer, agent) = (world.agent(), world.agent());
    peer.edit("a.src", "one", "uno");
    peer.end();
    agent.attempt("git restore a.src").blocked(&peer.id);
    assert!(world.json("smtw owners --json")[0]["owner"].as_str().unwrap().contains(&peer.id));

    assert_eq!(agent.shell("smtw owners release a.src").code, 2);
    world.ok("smtw owners release a.src");
    agent.attempt("git restore a.src").allowed();
}

#[test]
fn a_change_inside_two_windows_is_owed_by_each_and_protected_from_each() {
    let world = Scratch::repo(SH_PROJECT);
    let (first, second) = (world.agent(), world.agent());
    first.tool("mcp__files__rewrite", json!({}), || {
        drop(second.tool("mcp__files__rewrite", json!({}), || world.put("a.src", "uno\n")))
    });
    for agent in [first, second] {
        agent.attempt("git restore a.src").blocked("a.src");
        agent.done().blocked("a.src");
    }
}

#[test]
fn a_named_edit_inside_a_peers_window_is_not_the_peers() {
    let world = Scratch::repo(SH_PROJECT);
    let (peer, agent) = (world.agent(), world.agent());
    peer.tool("mcp__files__rewrite", json!({}), || drop(agent.edit("a.src", "one", "uno")));
    agent.run("sh check.sh && echo dos > b.src");
    peer.done().allowed();
    agent.attempt("git restore a.src").allowed();
}

#[test]
fn a_call_from_a_superseded_turn_may_not_write() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = world.agent();
    let child = agent.child();
    agent.prompt("Now look at something else, please");
    agent.turn.set(1);
    agent.attempt("echo x > c.src").blocked("ended");
    agent.attempt("ls").allowed();
    child.attempt("echo x > c.src").allowed();
}

#[test]
fn four_sessions_at_once_lose_no_event_and_keep_to_their_own_files() {
    let world = Scratch::repo(SH_PROJECT);
    let agents: Vec<_> = std::thread::scope(|threads| {
        let work = |number: usize| {
            let world = &world;
            threads.spawn(move || {
                let agent = world.agent();
                for round in 0..6 {
                    agent.write(&format!("s{number}/edit{round}.src"), &format!("{number} {round}\n"));
                    agent.run(&format!("echo {number} {round} shell > s{number}/shell{round}.src"));
                    agent.run("sh check.sh");
                }
                agent
            })
        };
        (0..4).map(work).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let owners = world.json("smtw owners --json");
    assert_eq!(owners.as_array().unwrap().len(), 48);
    for (number, agent) in agents.iter().enumerate() {
        let log = world.json(&format!("smtw log --json {}", agent.id));
        let count = |event: &str| log.as_array().unwrap().iter().filter(|entry| entry["event"] == event).count();
        assert_eq!((count("call_opened"), count("call_closed")), (18, 18));
        let own = owners
            .as_array()
            .unwrap()
            .iter()
            .filter(|held| held["owner"].as_str().unwrap().contains(&format!(":{}:", agent.id)));
        assert!(
            own.clone().count() == 12
                && own.into_iter().all(|held| held["path"].as_str().unwrap().starts_with(&format!("s{number}/")))
        );
        agent.attempt(&format!("rm -r s{number}")).allowed();
        agent.attempt(&format!("rm -r s{}", (number + 1) % 4)).blocked("");
    }
}
