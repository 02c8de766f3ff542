use super::with_a_person_there;
use crate::agent::{Agent, Reply};
use crate::support::{CONFIG, Scratch};
use serde_json::json;

const BLANKS: &str = "--goal 'Retire staging' --acceptance 'It is gone' --evidence";

fn world(settings: &str) -> Scratch {
    let config = format!("{CONFIG}{settings}");
    Scratch::repo(&[(".smtw.toml", &config), ("app.py", "a = 1\n"), ("migrations/1.sql", "x\n")])
}

fn attempt_write(agent: &Agent, name: &str, text: &str) -> Reply {
    agent.begin("Write", json!({"file_path": agent.world.root.join(name), "content": text})).1
}

/// The command that a denial ends with, its placeholders filled in.
fn filled_in(denial: &Reply, evidence: &str) -> String {
    let line = denial.refusal.as_ref().unwrap().lines().last().unwrap();
    format!("{} {BLANKS} '{evidence}'", line.split(" --goal").next().unwrap())
}

#[track_caller]
fn sign(agent: &Agent, options: &str) {
    let ran = agent.run(&format!("smtw contract set {options} {BLANKS} 'app.py has no reader'"));
    assert_eq!(ran.code, 0, "{}", ran.output);
}

#[test]
fn a_contract_covers_its_action_for_its_session_and_nothing_else() {
    let world = world("");
    let agent = world.agent();
    let denial = agent.attempt("terraform destroy -auto-approve");
    (0..3).for_each(|_| agent.attempt("terraform destroy").blocked("smtw contract set --action 'terraform destroy'"));
    agent.run("ls");
    assert_eq!(agent.run(&filled_in(&denial, "ls shows no other stack")).code, 0);
    agent.attempt("terraform destroy").silent();
    agent.attempt("terraform apply").blocked("contract");
    agent.attempt("TF_WORKSPACE=live terraform destroy").blocked("--action 'TF_WORKSPACE=live terraform destroy'");
    agent.prompt("Carry on with the ticket");
    agent.child().attempt("terraform destroy").silent();
    world.agent().attempt("terraform destroy").blocked("contract");
    assert!(agent.run("smtw contract show").output.contains("for terraform destroy"));
}

#[test]
fn evidence_must_be_of_something_seen() {
    let world = world("");
    let agent = world.agent();
    let denial = agent.attempt("npm publish");
    for evidence in ["pytest: 12 passed", "it is safe", "app.py should pass", "<what you saw>"] {
        let ran = agent.run(&filled_in(&denial, evidence));
        assert!(ran.code == 1 && ran.output.contains("evidence"), "{evidence}: {ran:?}");
    }
    agent.attempt("npm publish").blocked("contract");
}

#[test]
fn a_contract_that_names_nothing_is_for_what_was_denied_and_never_for_an_unforeseen_wipe() {
    let world = world("");
    let agent = world.agent();
    agent.attempt("echo 'drop database trial' | psql").blocked("smtw contract set --goal");
    sign(&agent, "");
    agent.attempt("echo 'drop database trial' | psql").silent();
    agent.attempt("echo 'drop database shop' | psql").blocked("contract");
    agent.prompt("Something else");
    sign(&agent, "");
    agent.attempt("dropdb shop").blocked("contract");
}

#[test]
fn a_contract_written_by_hand_does_not_count() {
    let by_hand = r#"{"restated_goal": "Drop it", "acceptance": ["it boots"], "evidence": ["no reader is left"]}"#;
    let world = world("");
    let agent = world.agent();
    attempt_write(&agent, ".smtw/contract.json", by_hand).blocked("only smtw writes");
    world.put(".smtw/contract.json", by_hand);
    agent.attempt("alembic upgrade head").blocked("written by hand");
    sign(&agent, "--action 'alembic upgrade head'");
    agent.attempt("alembic upgrade head").silent();
}

#[test]
fn a_secret_in_a_command_is_not_kept_and_changes_no_answer() {
    let world = world("");
    let agent = world.agent();
    let line = |host: &str| format!("DATABASE_URL=postgres://app:madeUp77x@{host}/shop alembic upgrade head");
    sign(&agent, &format!("--action '{}'", line("staging")));
    agent.attempt(&line("staging")).silent();
    let denial = agent.attempt(&line("live"));
    assert_eq!(agent.run(&filled_in(&denial, "app.py has no reader")).code, 0);
    agent.attempt(&line("live")).silent();
    agent.attempt(&line("other")).blocked("contract");
    assert_eq!(world.sh("grep -rl madeUp77x .smtw").output, "");
}

#[test]
fn risk_paths_need_one_contract_in_a_session_and_under_strict_one_each() {
    for (profile, needs_another) in [("standard", false), ("strict", true)] {
        let world = world(&format!("profile = \"{profile}\"\n"));
        let agent = world.agent();
        agent.attempt("rm -r migrations").blocked("--path migrations ");
        for harmless in [
            "cat migrations/1.sql",
            "git checkout HEAD -- migrations",
            "echo x > auth.log",
            "echo x > auth/logo.html",
            "echo x > tests/auth/test_a.py",
        ] {
            agent.attempt(harmless).silent();
        }
        attempt_write(&agent, "migrations/1.sql", "x\n").silent();
        attempt_write(&agent, "migrations/1.sql", "y\n").blocked("--path migrations ");
        sign(&agent, "--path migrations");
        attempt_write(&agent, "migrations/2.sql", "y\n").silent();
        assert_eq!(agent.attempt("echo x > src/auth/login.py").refusal.is_some(), needs_another);
    }
    let light = world("profile = \"light\"\n");
    let agent = light.agent();
    attempt_write(&agent, "auth/login.py", "x\n").silent();
    agent.attempt("git push --force origin main").blocked("contract");
}

#[test]
fn a_person_who_is_there_is_asked_about_a_wipe_an_ask_rule_and_their_own_work() {
    let rule =
        |command, answer| format!("[[rule]]\ncommand = '{command}'\nanswer = '{answer}'\nreason = 'It is shared'\n");
    let world = world(&[rule("make seed", "ask"), rule("make reset", "deny"), rule("make ship", "contract")].concat());
    world.put("ideas.txt", "mine\n");
    let agent = world.agent();
    sign(&agent, "--action 'dropdb shop'");
    for (line, expected, says) in [
        ("dropdb shop", "ask", "wipes"),
        ("dropdb other", "ask", "wipes"),
        ("make seed", "ask", "It is shared"),
        ("rm ideas.txt; dropdb shop", "ask", "ideas.txt"),
        ("make reset", "deny", "It is shared"),
        ("make ship", "deny", "--action 'make ship'"),
        ("dropdb shop; npm publish", "deny", "--action 'npm publish'"),
        ("rm ideas.txt .smtw.toml", "deny", "config"),
    ] {
        let (decision, reason) = with_a_person_there(&agent, line);
        assert!(decision == expected && reason.contains(says), "{line}: {decision}: {reason}");
    }
    agent.attempt("dropdb shop").silent();
    agent.attempt("make seed").blocked("quarantine allow");
}

#[test]
fn an_approval_is_for_one_folder_and_is_not_spent_on_a_call_that_does_not_run() {
    let world = world("");
    ["a/notes.txt", "b/notes.txt"].iter().for_each(|name| world.put(name, "mine\n"));
    let mut agent = world.agent();
    let line = "rm notes.txt && npm publish";
    agent.cwd = world.root.join("a");
    let denial = agent.attempt(line).refusal.unwrap();
    assert!(world.person(&denial[denial.find("smtw quarantine allow").unwrap()..]).contains("in a,"));
    agent.cwd = world.root.join("b");
    agent.attempt(line).blocked("b/notes.txt");
    agent.cwd = world.root.join("a");
    agent.attempt(line).blocked("contract");
    sign(&agent, "--action publish");
    agent.attempt(line).silent();
    agent.attempt(line).blocked("a/notes.txt");
}

#[test]
fn sql_through_another_tool_needs_a_contract_too() {
    let world = world("");
    let agent = world.agent();
    let query = |sql: &str| agent.begin("mcp__db__execute_sql", json!({"query": sql})).1;
    query("select 'drop table a'").silent();
    let denial = query("drop table a");
    denial.blocked("contract");
    assert_eq!(agent.run(&filled_in(&denial, "app.py has no reader")).code, 0);
    query("DROP TABLE a;").silent();
    query("drop table b").blocked("contract");
}
