//! Work that lies in git's index, its stashes or its large-file store, and not in a file or a commit.

use crate::agent::tick;
use crate::safety_net::{CHORE, project, task};
use crate::support::Scratch;

fn stashed(world: Scratch) -> Scratch {
    world.person("echo older >> README.md && git stash -q");
    world.person("echo newer >> README.md && echo milk > idea.md && git stash -qu");
    world
}

fn stashes_are_watched(project: fn() -> Scratch) {
    let world = stashed(project());
    let agent = world.agent();
    task(&agent, "git stash clear && git gc -q --prune=now");
    agent.stop(CHORE).blocked("idea.md");
    world.person("smtw undo");
    assert!(world.read("README.md").ends_with("newer\n") && world.read("idea.md") == "milk\n");
    world.ok("grep -rq older ~/.local/state/smtw/*/contents");

    for line in ["git stash pop -q", "git stash pop -q && git stash -qu", "git gc -q", "git tag v1"] {
        let world = stashed(project());
        let agent = world.agent();
        task(&agent, line);
        assert!(!format!("{:?}", agent.stop(CHORE)).contains("was lost"), "{line}");
    }

    let world = stashed(project());
    world.person("git stash apply -q");
    world.agent().attempt("git checkout README.md").allowed();
}

#[test]
fn a_deletion_that_counted_on_a_commit_is_told_if_the_commit_failed() {
    let world = project();
    world.person("echo 'only here' >> README.md");
    let agent = world.agent();
    let line = "git commit -qam Save; rm README.md";
    // As in a host's sandbox, where `.git` cannot be written.
    let input = serde_json::json!({"command": line});
    agent.tool("Bash", input, || drop(world.sh(&format!("GIT_INDEX_FILE=missing/index {line}")))).allowed();
    agent.stop(CHORE).blocked("README.md");
    world.person("smtw undo");
    assert!(world.read("README.md").ends_with("only here\n"));
}

#[test]
fn a_stash_that_a_program_drops_is_told_and_one_that_it_applies_or_rewrites_is_not() {
    stashes_are_watched(project);
}

#[test]
#[ignore = "needs git 2.46"]
fn so_it_is_where_refs_are_kept_in_tables() {
    stashes_are_watched(|| {
        let world = project();
        world.ok("rm -r .git/logs && git refs migrate --ref-format=reftable");
        world
    });
}

#[test]
fn a_stash_is_lost_unless_its_lines_are_in_the_file() {
    const COMMIT: &str = "sed -i '1i A new title' README.md && git commit -qam Title";
    const REWRITE: &str = "sed -i 's/remember.*/other words/' README.md";
    for (first, program, last, is_lost) in [
        ("echo more >> README.md", "git stash clear", "true", true),
        ("git stash pop -q", "git reset -q --hard", "true", true),
        (COMMIT, "git stash pop -q", "true", false),
        (COMMIT, "git stash pop -q", REWRITE, false),
        (COMMIT, "git stash pop -q && git stash -q", "true", false),
        (
            COMMIT,
            "git switch -qc side && git stash pop -q && git commit -qam Milk && git switch -q main",
            "true",
            false,
        ),
        ("git stash pop -q", "true", REWRITE, false),
    ] {
        let world = project();
        world.person("echo 'remember the milk' >> README.md && git stash -q");
        let agent = world.agent();
        agent.run(first);
        task(&agent, program);
        agent.run(last);
        assert_eq!(agent.stop(CHORE).notice.contains("was lost"), is_lost, "{first}; {program}; {last}");
    }
}

#[test]
fn the_persons_stash_stays_theirs_when_it_is_popped_beside_a_program() {
    let world = stashed(project());
    let agent = world.agent();
    std::fs::write(world.home.join("task"), "echo made > made.md").unwrap();
    agent.run("sh task.sh; git stash pop -q");
    agent.attempt("git reset --hard").blocked("README.md");
    agent.attempt("rm idea.md").blocked("idea.md");
    agent.attempt("rm made.md").allowed();
}

const STAGED: &str = "echo 'first thought about apples' > idea.md && git add idea.md";
const REWRITTEN: &str = "echo 'quite another plan' > idea.md";

#[test]
fn a_staged_version_that_a_program_drops_is_told_and_comes_back() {
    for (since_staging, line) in [(REWRITTEN, "git reset -q"), ("rm idea.md", "git reset -q --hard")] {
        let world = project();
        world.person(STAGED);
        let agent = world.agent();
        agent.stop(CHORE).silent();
        world.person(since_staging);
        agent.prompt("Run the task");
        task(&agent, &format!("{line} && git gc -q --prune=now"));
        agent.stop(CHORE).noticed("staged version of idea.md");
        agent.stop(CHORE).silent();
        world.person("smtw undo");
        assert_eq!(world.read("idea.md"), "first thought about apples\n", "{line}");
    }
}

#[test]
fn where_the_file_goes_too_it_comes_back_first() {
    let world = project();
    world.person(&format!("{STAGED} && {REWRITTEN}"));
    let agent = world.agent();
    task(&agent, "git reset -q --hard && git gc -q --prune=now");
    let reply = agent.stop(CHORE);
    reply.blocked("idea.md");
    world.person("smtw undo");
    assert_eq!(world.read("idea.md"), "quite another plan\n");
    let told = reply.notice.lines().find(|line| line.contains("staged version")).unwrap();
    world.person(told.split('`').rfind(|part| part.starts_with("smtw undo")).unwrap());
    assert_eq!(world.read("idea.md"), "first thought about apples\n");
}

#[test]
fn a_staged_version_that_lives_on_or_gives_way_to_a_newer_one_is_no_loss() {
    for (since_staging, line) in [
        ("echo 'and pears' >> idea.md", "git reset -q"),
        (REWRITTEN, "git add -A"),
        (REWRITTEN, "git commit -qm Idea"),
        (REWRITTEN, "git commit -qam Idea"),
        (REWRITTEN, "git stash -q && git stash pop -q --index"),
    ] {
        let world = project();
        world.person(&format!("{STAGED} && {since_staging}"));
        let agent = world.agent();
        task(&agent, line);
        assert_eq!(agent.stop(CHORE), Default::default(), "{line}");
        assert_eq!(world.json("smtw undo list --json"), serde_json::json!([]), "{line}");
    }
}

#[test]
fn what_the_person_unstages_is_no_loss() {
    let world = project();
    world.person(&format!("{STAGED} && {REWRITTEN}"));
    let agent = world.agent();
    task(&agent, "true");
    agent.stop(CHORE).silent();
    world.person("git reset -q");
    agent.prompt("Run it again").silent();
    task(&agent, "true");
    agent.stop(CHORE).silent();
}

fn with_a_large_file(size: &str) -> Scratch {
    let world = project();
    world.person("git lfs install --local && git lfs track '*.bin'");
    world.person(&format!("head -c {size} /dev/urandom > model.bin && git add -A && git commit -qm Model"));
    world
}

#[test]
#[ignore = "needs git-lfs"]
fn a_file_that_lfs_can_write_again_is_committed_work() {
    let world = with_a_large_file("2K");
    let agent = world.agent();
    world.person("touch model.bin");
    agent.attempt("rm model.bin").allowed();
    agent.attempt("git reset --hard").allowed();
    task(&agent, "rm model.bin");
    agent.run("sh check.sh");
    assert_eq!(agent.stop(CHORE), Default::default());
    world.person("smtw undo --turn && git diff --quiet");

    world.person("echo more >> model.bin");
    agent.attempt("git reset --hard").blocked("model.bin");
    world.person("git checkout -q model.bin && rm -r .git/lfs/objects && touch model.bin");
    agent.attempt("rm model.bin").blocked("model.bin");
}

#[test]
#[ignore = "needs git-lfs"]
fn it_is_not_named_as_too_large_to_keep() {
    let world = with_a_large_file("33M");
    // git trusts a file's times only once the index is newer.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    world.person("git status -s");
    tick();
    let agent = world.agent_unstarted();
    assert_eq!(agent.fire("SessionStart", serde_json::json!({"source": "startup"})).notice, "");
}
