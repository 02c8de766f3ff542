//! Waivers, seals and people's verdicts.

use super::*;

const AGENT: &[(&str, &str)] = &[("CLAUDECODE", "1")];
const LOOKS: &str = "\n### AC-2: it looks friendly\nhuman: true\n";

#[test]
fn a_red_suite_settles_only_under_a_waiver_that_leads_the_summary() {
    let world = built("", GREETS);
    world.put("greet.sh", "echo hello # bug\n");
    world.refuses("", &["`sh suite.sh` is not green"]);
    world.refuses("--waive AC-1 --reason no", &["is not green"]);
    for flags in ["--force", "--waive checks", "--waive checks --reason ' '", "--waive AC-9 --reason x"] {
        world.exits(2, &format!("smtw settle {flags}"));
    }
    let by_agent = world.sh_with("smtw settle --waive checks --reason x", AGENT);
    assert!(by_agent.code == 2 && by_agent.output.contains("is for people"));
    world.settles("--waive checks --reason 'known fault'");
    assert!(
        world.summary_page().starts_with("# Greeting\n\n## Waived\n\n- checks by test: known fault (overrode checks:")
    );
}

#[test]
fn a_waived_criterion_is_not_called_proven() {
    let world = built("", &format!("{GREETS}\n### AC-2: it is loud\ncheck: false\n"));
    let summary = world.settles("--waive ac-2 --reason 'next release'");
    assert_eq!(
        [&summary["criteria"][0]["strength"], &summary["criteria"][1]["strength"]],
        ["fails_without_change", "waived"]
    );
}

#[test]
fn a_waiver_of_a_stale_draft_is_on_record() {
    let world = built("", &format!("{GREETS}{LOOKS}"));
    world.put_draft(GREETS);
    let summary = world.settles("--waive approval --reason agreed");
    assert!(summary["waivers"][0]["overrode"][0].as_str().unwrap().starts_with("AC-2: it was approved"));
}

#[test]
fn a_sealed_gate_yields_to_no_waiver() {
    let draft = tiered("standard", &GREETS.replace("-qx hello", "-q ."));
    let world = built("[settle]\nsealed = [\"fails_without_change\"]", &draft);
    world.refuses("--waive fails-without-change --reason x", &["sealed"]);
    world.refuses("--waive AC-1 --reason x", &["passes without the change too", "sealed"]);
    world.ok("sed -i.bak s/fails_without_change/fails_without/ .smtw.toml");
    assert!(world.exits(2, "smtw settle").contains(".smtw.toml:4"));
}

#[test]
fn a_change_of_config_after_approval_is_on_record() {
    let world = built("", GREETS);
    world.put(".smtw.toml", &world.read(".smtw.toml").replace("sh suite.sh", "true"));
    assert!(world.settles("")["notes"].to_string().contains("config's checks or policy changed"));
}

#[test]
fn a_human_criterion_needs_a_persons_pass_of_this_very_content() {
    let world = built("", &format!("{GREETS}{LOOKS}\n### T1: tidy up\n"));
    world.refuses("", &["AC-2: only a person", "--verdict AC-2=pass"]);
    assert_eq!(world.sh_with("smtw settle --verdict AC-2=pass", AGENT).code, 2);
    assert!(world.exits(2, "smtw settle --verdict AC-1=pass").contains("not a criterion marked"));
    world.refuses("--verdict 'AC-2=fail:too cold'", &["test judged it unmet. too cold"]);
    assert!(!world.refuses("--verdict AC-2=pass", &["T1"]).contains("AC-2"));
    world.ok("smtw task T1 done");
    world.put("greet.sh", "echo hello; exit\n");
    world.refuses("", &["changed since a person judged it"]);
    world.put("greet.sh", "echo hello\n");
    assert_eq!(world.sh_with("smtw settle", AGENT).code, 0);
    assert!(world.summary_page().contains("Proof: judged by a person\n  - Judged by test."));
}

#[test]
fn under_strict_only_a_person_approves_or_discards() {
    let world = built("profile = \"strict\"", GREETS);
    for command in ["smtw draft approve", "smtw draft discard"] {
        assert!(world.sh_with(command, AGENT).output.contains("is for people"));
    }
    let standard = project("");
    standard.put_draft(GREETS);
    assert_eq!(standard.sh_with("smtw draft approve", AGENT).code, 0);
    assert!(standard.read(&format!("{PHASE}/PROGRESS.json")).contains("an agent of test"));
}
