//! `brief` and `check`.

use crate::agent::{SH_PROJECT, tick};
use crate::support::Scratch;
use serde_json::{Value, json};

/// The codes of what makes `smtw check` red.
#[track_caller]
fn findings(project: &Scratch, flags: &str) -> Vec<String> {
    let ran = project.sh(&format!("smtw check --json {flags} 2>/dev/null"));
    let verdict: Value = serde_json::from_str(&ran.output).unwrap();
    let codes = verdict["findings"].as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap().to_owned());
    let codes: Vec<String> = codes.collect();
    assert_eq!(ran.code, i32::from(!codes.is_empty()), "{verdict}");
    codes
}

const GREEN: [&str; 0] = [];

fn with_card() -> Scratch {
    let project = Scratch::repo(SH_PROJECT);
    let card = json!({
        "slug": "renumber", "owner": "claude", "verify": "sh check.sh", "done_artifact": "out/result.json",
        "allowed_paths": ["A.*"], "forbidden_paths": ["b.src"], "sentinel": "finished.flag",
    });
    tick();
    project.put("card.json", &format!("\u{feff}{card}\r\n"));
    project
}

#[test]
fn a_session_that_ended_with_debt_is_red_until_a_pass() {
    let project = Scratch::repo(SH_PROJECT);
    let agent = project.agent();
    agent.edit("a.src", "one", "1");
    agent.end();
    let said = project.exits(1, "smtw check --require-hooks");
    assert!(
        said.starts_with("fable-lite check: RED\n") && said.contains("a.src") && said.contains("sh check.sh"),
        "{said}"
    );
    assert_eq!(findings(&project, "--agent codex"), GREEN);
    project.person("smtw verify");
    assert!(project.ok("smtw check --require-hooks").starts_with("fable-lite check: GREEN\n"));
}

#[test]
fn the_persons_own_changes_are_not_held_against_a_session() {
    let project = Scratch::repo(SH_PROJECT);
    let agent = project.agent();
    agent.edit("a.src", "one", "1");
    agent.run("sh check.sh");
    agent.done().silent();
    project.person("echo 2 > b.src");
    assert!(project.ok("smtw check").contains("no session made the changes to b.src"));
}

#[test]
fn without_hooks_nothing_is_taken_on_trust() {
    let project = Scratch::repo(SH_PROJECT);
    assert_eq!(findings(&project, "--require-hooks"), ["no_hooks"]);
    project.put("README.md", "prose\n");
    assert_eq!(findings(&project, ""), GREEN);
    project.put("a.src", "bug\n");
    assert_eq!(findings(&project, ""), ["unverified"]);
    assert_eq!(findings(&project, "--run"), ["unverified"]);
    project.put("a.src", "1\n");
    assert_eq!(findings(&project, "--run"), GREEN);
    project.person("touch ../marker");
    assert_eq!(findings(&project, "--since-file ../marker"), GREEN);
    project.person("echo 2 > a.src && git commit -qm unseen a.src");
    assert_eq!(findings(&project, "--since-file ../marker"), ["unverified"]);
    project.person("touch -d '-1 hour' a.src && rm b.src");
    assert_eq!(findings(&project, "--since-file ../marker"), ["unverified"]);
    assert_eq!(findings(&project, "--since-file absent"), ["unreadable"]);
    project.put(".git/index", "damaged");
    assert_eq!(findings(&project, ""), ["unknown"]);
}

#[test]
fn an_earlier_session_does_not_show_that_hooks_fire_now() {
    let project = Scratch::repo(SH_PROJECT);
    project.agent().end();
    project.person("touch ../marker");
    assert_eq!(findings(&project, "--require-hooks"), GREEN);
    assert_eq!(findings(&project, "--require-hooks --since-file ../marker"), ["no_hooks"]);
}

#[test]
fn a_damaged_ledger_is_no_pass() {
    let project = Scratch::repo(SH_PROJECT);
    project.agent().end();
    project.ok("for ledger in .smtw/sessions/*; do echo '{\"v\":' >> $ledger; done");
    assert_eq!(findings(&project, ""), ["unknown"]);
}

#[test]
fn the_prompts_scope_and_sentinel_are_held_to() {
    let project = Scratch::repo(&[SH_PROJECT, &[("a.py", "a = 1\n"), ("b.py", "b = 1\n")]].concat());
    let agent = project.agent_asked("Only touch a.py, and create .done-a when you finish");
    agent.edit("b.py", "1", "2");
    agent.run("sh check.sh");
    assert_eq!(findings(&project, ""), ["scope_drift", "sentinel_missing"]);
    agent.edit("b.py", "2", "1");
    agent.write(".done-a", "");
    assert_eq!(findings(&project, ""), GREEN);
}

#[test]
fn a_weakened_test_is_red_until_it_is_disclosed() {
    let test = "def test_total():\n    assert total() == 3\n";
    let project = Scratch::repo(&[SH_PROJECT, &[("test_cart.py", test)]].concat());
    let agent = project.agent();
    agent.edit("test_cart.py", "def test", "import pytest\n@pytest.mark.skip\ndef test");
    agent.run("sh check.sh");
    assert_eq!(findings(&project, ""), ["weakened_test"]);
    agent.stop("Done. I skipped test_total because it needs the network.").allowed();
    assert_eq!(findings(&project, ""), GREEN);
}

#[test]
fn a_risk_path_that_a_script_changed_needs_a_contract() {
    let project = Scratch::repo(&[SH_PROJECT, &[("auth/login.py", "a = 1\n")]].concat());
    let agent = project.agent();
    agent.tool("mcp__files__patch", json!({}), || project.put("auth/login.py", "a = 2\n"));
    agent.run("sh check.sh");
    assert_eq!(findings(&project, ""), ["contract_missing"]);
    agent.run("smtw contract set --path auth --goal 'Raise a' --acceptance 'a is 2' --evidence 'read auth/login.py'");
    assert_eq!(findings(&project, ""), GREEN);
}

#[test]
fn a_card_is_met_by_its_paths_its_files_and_a_fresh_run_of_its_command() {
    let project = with_card();
    let agent = project.agent();
    agent.edit("a.src", "one", "1");
    assert_eq!(
        findings(&project, "--card card.json"),
        ["unverified", "artifact_missing", "sentinel_missing", "card_unverified"]
    );
    agent.run("sh check.sh");
    agent.write("out/result.json", "{}");
    agent.write("finished.flag", "");
    assert_eq!(findings(&project, "--card card.json"), GREEN);

    agent.edit("a.src", "1", "uno");
    assert!(project.exits(1, "smtw check --card card.json").contains("passed, but a.src changed afterwards"));
    agent.edit("b.src", "two", "2");
    agent.write("c.src", "3");
    agent.run("sh check.sh");
    assert_eq!(findings(&project, "--card card.json"), ["forbidden_path", "outside_allowed_paths"]);
}

#[test]
fn a_card_for_an_agent_without_hooks_is_judged_by_running_it() {
    let project = with_card();
    project.person("echo 1 > a.src && mkdir out && touch out/result.json finished.flag");
    assert_eq!(findings(&project, "--card card.json"), ["card_unverified", "unverified"]);
    assert_eq!(findings(&project, "--card card.json --run"), GREEN);
}

#[test]
fn a_brief_holds_the_terms_in_the_configured_language() {
    let project = with_card();
    let brief = project.ok("smtw brief --card card.json");
    for term in ["Task for claude: renumber", "A.*", "b.src", "sh check.sh", "out/result.json", "finished.flag"] {
        assert!(brief.contains(term), "{term}: {brief}");
    }
    project.put(".smtw.toml", "schema_version = 1\nsupervision = true\nlanguage = \"ko\"\n");
    let brief =
        project.json("smtw brief --paths 'a, b,' --verify-cmd 'make test' --sentinel .done --target agy --json");
    assert_eq!(brief["allowed_paths"], json!(["a", "b"]));
    assert!(brief["text"].as_str().unwrap().starts_with("agy 작업 지시"));
}

#[test]
fn bad_terms_exit_1_and_name_the_fault() {
    let project = Scratch::repo(&[("partial.json", r#"{"slug": "a"}"#), ("broken.json", "{")]);
    assert!(project.exits(1, "smtw brief --paths a").contains("--verify-cmd"));
    for command in ["brief", "check"] {
        assert!(
            project.exits(1, &format!("smtw {command} --card partial.json")).contains("`allowed_paths` is missing")
        );
        assert!(project.exits(1, &format!("smtw {command} --card broken.json")).contains("broken.json cannot be read"));
    }
}
