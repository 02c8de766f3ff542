//! What a stop and a push say, word for word, and the config that they go by.

use crate::agent::{Agent, SH_PROJECT};
use crate::support::{CONFIG, Scratch};
use serde_json::Value;

fn owing(world: &Scratch) -> Agent<'_> {
    let agent = world.agent();
    agent.edit("a.src", "one", "uno");
    agent
}

fn with_profile(profile: &str) -> Scratch {
    let world = Scratch::repo(SH_PROJECT);
    world.put(".smtw.toml", &format!("profile = '{profile}'\n{}", world.read(".smtw.toml")));
    world.person("git commit -qam profile");
    world
}

#[test]
fn a_block_lists_all_that_is_missing_and_gives_way_after_two() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = owing(&world);
    insta::assert_snapshot!(agent.stop("I edited it. I'll run the check now.").refusal.unwrap(), @r"
    smtw: No passing run covers a.src [unit]: no check has run since the change. Run: sh check.sh
    `smtw verify` runs all that is owed. If it cannot pass, end with the line `Unverified: WHY`.
    Your message promises a next step, but nothing is running and the turn would end here. Take that step now, or say what it waits for.
    ");
    agent.stop("Done.").blocked("a.src");
    insta::assert_snapshot!(agent.stop("Done.").notice, @r"
    smtw: Already sent back, so this time it is let through. Still open:
    No passing run covers a.src [unit]: no check has run since the change. Run: sh check.sh
    `smtw verify` runs all that is owed. If it cannot pass, end with the line `Unverified: WHY`.
    ");
}

#[test]
fn a_blocks_record_keeps_its_steps() {
    let world = Scratch::repo(SH_PROJECT);
    owing(&world).stop("Done.").blocked("a.src");
    let record: Value = world.json("grep -h '\"blocked\"' .smtw/sessions/*.jsonl");
    let steps = record["steps"].as_array().unwrap().iter();
    let steps: Vec<String> =
        steps.map(|step| format!("{}: {}", step["topic"], step["detail"]).replace('"', "")).collect();
    assert_eq!(record["gate"], "stop.verification_missing");
    insta::assert_snapshot!(steps.join("\n"), @r"
    message: calls the work done
    cap: sent back 0 of at most 2 times in this turn
    changed: a.src
    check: unit: sh check.sh
    runs: no check has run since the change
    row: owed, and the message neither admits it nor only asks
    policy: fresh_checks is `block` (profile standard)
    ");
}

#[test]
fn the_fixed_line_ends_the_turn_and_its_notice_is_said_once() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = owing(&world);
    agent.stop("Done.").blocked("`Unverified: WHY`");
    insta::assert_snapshot!(agent.stop("Erledigt.\n\nUnverified: kein Netz").notice, @"smtw: Still unverified: a.src (no check has run since the change). `smtw verify` runs the checks; `smtw waive` writes the debt off.");
    agent.prompt("What is in the other file?");
    agent.stop("One word.").silent();
}

#[test]
fn a_language_that_is_not_read_is_sent_back_once() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = owing(&world);
    agent.stop("Я изменил файл.").blocked("a.src");
    agent.stop("Я изменил файл.").noticed("a.src");
}

#[test]
fn a_list_that_ends_in_an_offer_is_a_claim_only_after_edits() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = owing(&world);
    let message = "Where it stands:\n\n- a Spanish word\n\nWant me to open a pull request?";
    agent.stop(message).blocked("a.src");
    agent.prompt("Where does it stand?");
    agent.stop(message).noticed("a.src");
}

#[test]
fn the_persons_word_holds_for_the_content_that_they_ran() {
    let world = Scratch::repo(SH_PROJECT);
    let agent = owing(&world);
    agent.prompt("I ran the tests and they pass. Sum it up.");
    agent.stop("Done: one word changed.").noticed("You said that the checks passed");
    agent.prompt("Change it once more");
    agent.edit("a.src", "uno", "eins");
    agent.stop("Done.").blocked("a.src");
}

#[test]
fn a_push_of_unverified_work_follows_the_profile() {
    const PUSH: &str = "git commit -qam word && git push origin main 2>&1 | tail -1";
    owing(&with_profile("light")).attempt(PUSH).silent();
    insta::assert_snapshot!(owing(&with_profile("standard")).attempt(PUSH).notice, @"smtw: The agent is pushing unverified work: a.src (no check has run since the change). `smtw verify` runs the checks.");

    let world = with_profile("strict");
    let agent = owing(&world);
    agent.attempt("git push origin main").silent();
    agent.attempt(&format!("sh check.sh; {PUSH}")).blocked("a.src");
    insta::assert_snapshot!(agent.attempt(PUSH).refusal.unwrap(), @"smtw: This would push a.src, which no passing run covers: no check has run since the change. First run: sh check.sh");
    agent.attempt(&format!("sh check.sh && {PUSH}")).silent();
}

const USERS: &str = "../home/.config/smtw/config.toml";

#[test]
fn the_users_config_lies_under_the_projects() {
    let world = Scratch::repo(SH_PROJECT);
    world.put(USERS, &format!("{CONFIG}profile = 'light'\n[policy.gates]\npush = 'block'\npromise = 'off'\n"));
    world.put(".smtw.toml", &format!("{CONFIG}[policy.gates]\npromise = 'notice'\n"));
    let policy = world.json("smtw policy --json");
    let cell = |gate: &str| policy["gates"][gate]["standard"].clone();
    assert_eq!([policy["profile"].clone(), cell("push"), cell("promise")], ["light", "block", "notice"]);
}

#[test]
fn the_users_config_supervises_a_repository_that_has_none_unless_it_opts_out() {
    let world = Scratch::repo(&[]);
    world.person("git rm -q .smtw.toml && git commit -qm none");
    world.agent().stop("I'll run the tests now.").silent();
    world.put(USERS, CONFIG);
    world.agent().stop("I'll run the tests now.").blocked("promises");
    assert_eq!(world.ok("git status --porcelain"), "");

    world.put(".smtw.toml", "schema_version = 1\nsupervision = false\n");
    world.agent().stop("I'll run the tests now.").silent();
    world.put(USERS, "supervision = \n");
    world.agent().stop("I'll run the tests now.").silent();
}

#[test]
fn an_invalid_users_config_leaves_the_projects_in_force() {
    let world = Scratch::repo(SH_PROJECT);
    world.put(USERS, "profile = \n");
    assert!(world.exits(2, "smtw policy").contains("config.toml:1"));
    owing(&world).stop("Done.").blocked("sh check.sh");
}

#[test]
fn invalid_scan_rules_leave_the_last_valid_ones_in_force() {
    const RULES: &str = ".smtw/provenance-config.json";
    let world = Scratch::repo(SH_PROJECT);
    world.put(RULES, r#"{"version": 1, "generated": ["b.src"]}"#);
    let agent = owing(&world);
    agent.edit("b.src", "two", "dos");
    world.put(RULES, r#"{"version": 1, "generated": ["b.src""#);
    let reply = agent.stop("Done.");
    reply.blocked("covers a.src [unit]");
    assert!(reply.notice.contains("provenance-config.json"), "{reply:?}");
    assert!(world.exits(2, "smtw policy").contains("provenance-config.json"));
}
