//! An open phase, as the hooks see it.

use super::*;
use serde_json::json;

#[test]
fn a_session_is_greeted_in_under_400_bytes() {
    let world = project("");
    let greeting = || world.agent_unstarted().fire("SessionStart", json!({"source": "startup"})).context;
    assert_eq!(greeting(), "");
    world.approve(GREETS);
    assert!(greeting().contains("01-greeting") && greeting().contains("`smtw settle`"));
    world.ok(&format!("mv {PHASE} .phases/01-{} && smtw draft new Other", "가".repeat(70)));
    assert!(greeting().len() < 400);
}

#[test]
fn calling_the_phase_done_is_sent_back_until_it_settles_and_that_run_pays_the_debt() {
    let world = project("");
    world.approve(GREETS);
    let agent = world.agent();
    agent.edit("greet.sh", "nothing", "hello");
    agent.done().blocked("Run `smtw settle`");
    assert_eq!(agent.run("smtw settle").code, 0);
    agent.done().silent();
}

#[test]
fn what_the_tests_leave_behind_is_not_owed() {
    let world = project("");
    world.approve(&GREETS.replace("sh greet.sh |", "date > report.dat; sh greet.sh |"));
    let agent = world.agent();
    agent.edit("greet.sh", "nothing", "hello");
    assert_eq!(agent.run("smtw settle").code, 0);
    agent.done().silent();
}

#[test]
fn the_hold_shares_the_cap_and_a_summary_written_by_hand_does_not_lift_it() {
    let world = project("");
    world.approve(GREETS);
    let agent = world.agent();
    agent.edit("greet.sh", "nothing", "hello");
    agent.run("sh suite.sh");
    agent.write(&format!("{PHASE}/SUMMARY.md"), "All proven.\n");
    agent.done().blocked("has not settled");
    agent.done().blocked("has not settled");
    agent.done().noticed("has not settled");
}

#[test]
fn other_work_and_honest_reports_are_not_held() {
    let world = project("");
    world.approve(&format!("{GREETS}\n### T1: greet\n\n### T2: document\n"));
    let bystander = world.agent();
    bystander.edit("other.sh", "other", "another");
    bystander.run("sh suite.sh");
    bystander.done().silent();

    let builder = world.agent();
    builder.edit("greet.sh", "nothing", "hello");
    builder.run("sh suite.sh && smtw task T1 done");
    builder.stop("T1 is done and the tests pass.").allowed();
    builder.stop("The greeting is in, but I have not finished the documentation.").allowed();
    builder.done().blocked("smtw task T2 done");
}

#[test]
fn a_phase_that_waits_only_for_a_person_tells_the_person() {
    let world = project("");
    world.approve(&format!("{GREETS}\n### AC-2: it looks friendly\nhuman: true\n"));
    let agent = world.agent();
    agent.edit("greet.sh", "nothing", "hello");
    assert_eq!(agent.run("smtw settle").code, 1);
    agent.done().noticed("--verdict AC-2=pass");
}

#[test]
fn refusals_follow_the_language_of_the_prompt() {
    let world = project("");
    world.approve(GREETS);
    let agent = world.agent_asked("인사말 기능을 구현하고 테스트해 주세요");
    assert!(agent.run("smtw settle").output.contains("확정할 수 없습니다"));
}

#[test]
fn a_recorded_pass_is_reused_only_while_it_is_fresh() {
    let manifest =
        "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n[workspace]\n";
    let world =
        Scratch::repo(&[("Cargo.toml", manifest), ("src/lib.rs", ""), ("src/n.txt", "2"), (".gitignore", "target/\n")]);
    world.approve("### AC-1: it is two\ntests: is_two\nkeeps: true\n");
    let agent = world.agent();
    agent.write("src/lib.rs", "#[test]\nfn is_two() {\n    assert_eq!(include_str!(\"n.txt\").trim(), \"2\");\n}\n");
    assert_eq!(agent.run("cargo test").code, 0);
    assert_eq!(world.settles("")["commands"][0]["reused"], true);
    world.person(&format!("rm {PHASE}/SUMMARY.* && echo 3 > src/n.txt"));
    world.refuses("", &["is_two failed"]);
}

#[test]
fn a_drafts_command_is_no_way_round_the_guard() {
    let world = project("");
    world.put("notes.txt", "the only copy\n");
    world.approve(&GREETS.replace("sh greet.sh |", "rm notes.txt; sh greet.sh |"));
    let agent = world.agent();
    agent.edit("greet.sh", "nothing", "hello");
    let ran = agent.run("smtw settle");
    assert!(ran.code == 2 && ran.output.contains("was not run") && ran.output.contains("notes.txt"), "{ran:?}");
    assert_eq!(world.read("notes.txt"), "the only copy\n");
}
