//! Whose a copy is: a backup beside the person's file is the agent's, and one that stands in for the file is theirs.

use crate::safety_net::CHORE;
use crate::support::Scratch;

fn at_work() -> Scratch {
    let world = Scratch::repo(&[("src/a.txt", "first line\nsecond line\n"), (".gitignore", "build/\n")]);
    world.person("echo 'a thought of my own' >> src/a.txt && echo 'only here' > src/new.txt");
    world
}

/// Each row is the calls that the agent makes, separated by ` | `. Only the last is in question.
fn denied<'a>(rows: &[&'a str]) -> Vec<&'a str> {
    let is_denied = |row: &&str| {
        let world = at_work();
        let agent = world.agent();
        let (earlier, last) = row.rsplit_once(" | ").unwrap();
        earlier.split(" | ").for_each(|line| assert_eq!(agent.run(line).code, 0, "{line}"));
        agent.attempt(last).refusal.is_some()
    };
    let answers = smtw_base::parallel::map(rows, rows.len(), is_denied);
    rows.iter().zip(answers).filter(|(_, is_denied)| *is_denied).map(|(row, _)| *row).collect()
}

#[test]
fn a_backup_may_go_and_so_may_an_original_that_was_copied() {
    let rows = [
        "sed -i.bak s/first/1st/ src/a.txt | rm src/a.txt.bak",
        "sed -i.bak s/first/1st/ src/a.txt | sed -i.bak s/second/2nd/ src/a.txt | rm src/a.txt.bak",
        "sed -i.bak s/thought/notion/ src/a.txt | git commit -qam Reword | rm src/a.txt.bak",
        "git commit -qam Save | sed -i.bak s/first/1st/ src/a.txt | rm src/a.txt.bak",
        "cp src/new.txt old && echo more >> src/new.txt | rm old",
        "cp src/a.txt old | echo more >> src/a.txt | mv src/a.txt b.txt | rm old",
        "cp src/a.txt old | git stash -q | rm old",
        "cp -R src lib | rm -r src",
        "cp -R src lib | rm -r lib",
        "cp src/a.txt kept.txt | git checkout src/a.txt",
        "git stash -q && echo more >> src/a.txt | git checkout src/a.txt",
    ];
    assert_eq!(denied(&rows), [""; 0]);
}

#[test]
fn the_last_copy_is_the_persons() {
    let rows = [
        "sed -i.bak s/first/1st/ src/a.txt | rm src/a.txt",
        "sed -i.bak s/first/1st/ src/a.txt | rm src/a.txt src/a.txt.bak",
        "sed -i.bak /thought/d src/a.txt | rm src/a.txt.bak",
        "cp src/a.txt old && git checkout src/a.txt | rm old",
        "cp src/new.txt old && echo other > src/new.txt | rm old",
        "mv src/new.txt old | cat old > src/new.txt && echo more >> src/new.txt | rm old",
        "cp -R src lib | rm -r src lib",
        "cp -R src lib | rm -r src | rm lib/new.txt",
        "cp -R src lib | rm -r src | echo more >> lib/new.txt | rm lib/new.txt",
        "cp src/a.txt kept.txt | git checkout src/a.txt | rm kept.txt",
        "cp src/a.txt kept.txt | git checkout src/a.txt | echo more >> src/a.txt | rm kept.txt",
        "cp src/new.txt old | rm src/new.txt | cp old src/new.txt | rm old | echo more >> src/new.txt | rm src/new.txt",
        "cp src/a.txt kept.txt | git reset -q --hard | rm kept.txt",
        "cp src/new.txt one; cp src/new.txt two | rm src/new.txt | rm one | rm two",
        "cp src/new.txt old | echo other > src/new.txt",
        "cp src/new.txt old | echo more >> old | rm src/new.txt",
        "mkdir build && cp -R src build | rm -r src",
        "git stash -q && echo more >> src/new.txt && git stash pop -q && echo more >> src/a.txt | git checkout src",
        "git stash -q && git stash apply -q && echo more >> src/a.txt | git checkout src && git stash drop",
    ];
    assert_eq!(denied(&rows), rows);
}

#[test]
fn a_move_in_two_calls_is_no_loss() {
    let world = at_work();
    let agent = world.agent();
    agent.run("cp -R src lib");
    agent.run("rm -r src");
    assert!(!format!("{:?}", agent.stop(CHORE)).contains("smtw undo"));
    world.person("smtw undo");
    assert_eq!(world.read("src/new.txt"), "only here\n");
}
