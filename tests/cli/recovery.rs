//! `undo` and `quarantine`, through the hooks.

use crate::agent::SH_PROJECT;
use crate::support::Scratch;

#[test]
fn undo_brings_back_discarded_work_and_keeps_what_it_replaces() {
    let project = Scratch::repo(SH_PROJECT);
    assert!(project.exits(1, "smtw undo").contains("Nothing is saved"));
    let agent = project.agent();
    agent.edit("a.src", "one", "the agent's");
    agent.run("git checkout -- a.src");
    project.person("echo newer > a.src");
    let listed = project.json("smtw undo list --json");
    assert_eq!(
        (&listed[0]["command"], &listed[0]["files"][0]["path"]),
        (&"git checkout -- a.src".into(), &"a.src".into())
    );

    project.person("mv ../project ../moved && (cd ../moved && smtw undo) && mv ../moved ../project");
    assert_eq!(project.read("a.src"), "the agent's\n");
    project.person("smtw undo");
    assert_eq!(project.read("a.src"), "newer\n");
    project.person(&format!("smtw undo {}", &listed[0]["id"].as_str().unwrap()[..6]));
    assert_eq!(project.read("a.src"), "the agent's\n");
    project.exits(1, "smtw undo nothing");
}

#[test]
fn a_person_lets_a_denied_command_through_once_and_its_secret_is_not_stored() {
    let project = Scratch::repo(SH_PROJECT);
    project.person("echo mine >> a.src");
    let (agent, line) = (project.agent(), "API_TOKEN=hunter2hunter2hunter2 git checkout -- .");
    let denial = agent.attempt(line).refusal.unwrap();
    let allow = &denial[denial.find("smtw quarantine allow").unwrap()..];
    project.exits(1, "grep -r hunter2 .smtw");
    assert_eq!(agent.shell(allow).code, 2);
    assert_eq!(agent.shell("smtw quarantine clear --all").code, 2);

    project.person(allow);
    assert_eq!(project.json("smtw quarantine list")[0]["approved"], true);
    agent.attempt(&line.replace("hunter2", "other42")).blocked("a.src");
    agent.attempt(line).allowed();
    agent.attempt(line).blocked("a.src");
}
