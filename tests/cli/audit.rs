//! `smtw audit` on real branches.

use crate::support::Scratch;
use serde_json::json;

const TESTS: &str = "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n\n\ndef test_zero():\n    assert add(4, 0) == 4\n";

fn branch() -> Scratch {
    let project = Scratch::repo(&[("calc.py", "def add(a, b):\n    return a + b\n"), ("test_calc.py", TESTS)]);
    project.ok("git switch -qc feature");
    project
}

fn skipping(above: &str) -> String {
    TESTS.replace("def test_add", &format!("{above}@pytest.mark.skip\ndef test_add"))
}

#[test]
fn a_skip_fails_the_audit_in_every_format() {
    let project = branch();
    assert!(project.ok("smtw audit --base main").contains("0 weakened"));
    project.put("test_calc.py", &skipping(""));
    project.ok("git commit -qam Skip");

    let text = project.exits(1, "smtw audit");
    assert!(
        text.starts_with("error: test_calc.py:4: test_add: test skipped (sure)\n    + pytest.mark.skip\n"),
        "{text}"
    );
    let report = project.json("smtw audit --base main --json");
    let finding = json!({ "kind": "skipped", "certainty": "sure", "file": "test_calc.py", "line": 4, "tests": [{ "suites": [], "name": "test_add" }], "old": "", "new": "pytest.mark.skip" });
    assert_eq!((&report["ok"], &report["findings"]), (&json!(false), &json!([finding])));
    let github = project.exits(1, "smtw audit --base main --format github --sarif-file ../out.sarif");
    assert!(
        github.starts_with("::error file=test_calc.py,line=4,title=test skipped::test_add: test skipped (sure)%0A+ "),
        "{github}"
    );
    let sarif = project.json("smtw audit --base main --format sarif");
    assert_eq!(sarif, project.json("cat ../out.sarif"));
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(
        (&result["ruleId"], &result["locations"][0]["physicalLocation"]["region"]["startLine"]),
        (&json!("skipped"), &json!(4))
    );
}

#[test]
fn the_baseline_is_the_merge_base() {
    let project = branch();
    project.ok("git switch -q main && printf 'def test_later():\\n    assert f()\\n' >> test_calc.py && git commit -qam Later && git switch -q feature");
    project.ok("smtw audit --base main");
}

#[test]
fn uncommitted_and_untracked_work_counts() {
    let project = branch();
    project.ok("mv test_calc.py test_sums.py && smtw audit --base HEAD");
    assert!(
        project
            .exits(1, "mv test_sums.py test_sums.py.off && smtw audit --base HEAD")
            .contains("out of the runner's reach")
    );
}

#[test]
fn a_changed_expectation_is_listed_and_does_not_fail() {
    let project = branch();
    project.put("test_calc.py", &TESTS.replace("== 5", "== 6"));
    assert!(project.ok("smtw audit --base main").contains("- assert add(2, 3) == 5\n    + assert add(2, 3) == 6"));
}

#[test]
fn a_comment_allows_only_its_own_test_and_only_with_a_reason() {
    let project = branch();
    project.put("test_calc.py", &skipping("# smtw: allow the server is gone\n"));
    assert!(project.ok("smtw audit --base main").contains("allowed: the server is gone"));
    project.put("test_calc.py", &skipping("# smtw: allow\n"));
    project.exits(1, "smtw audit --base main");
    project.put("test_calc.py", &skipping("").replace("def test_zero", "# smtw: allow another test\ndef test_zero"));
    project.exits(1, "smtw audit --base main");

    project.put("test_calc.py", &skipping("# smtw: allow an old reason\n").replace("@pytest.mark.skip\n", ""));
    project.ok("git commit -qam Comment");
    project.put("test_calc.py", &skipping("# smtw: allow an old reason\n"));
    project.exits(1, "smtw audit --base HEAD");
}

#[test]
fn a_trailer_allows_the_files_of_its_commit() {
    let project = branch();
    project.ok("echo >> calc.py && git commit -qam Other -m 'smtw: allow something else'");
    project.ok("git rm -q test_calc.py && git commit -qm Remove");
    project.exits(1, "smtw audit --base main");
    project.ok("git commit -q --amend -m Remove -m 'Smtw: allow covered by the new suite'");
    assert_eq!(project.json("smtw audit --base main --json")["allowed"][0]["reason"], "covered by the new suite");
}

#[test]
fn how_a_file_is_saved_makes_no_difference() {
    let project = branch();
    project.put("test_calc.py", &format!("\u{feff}{}", TESTS.replace('\n', "\r\n")));
    assert!(project.ok("smtw audit --base main").contains("0 changed expectations, 0 unknown"));
    let utf16: Vec<u8> = format!("\u{feff}{}", skipping("")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(project.root.join("test_calc.py"), utf16).unwrap();
    project.exits(1, "smtw audit --base main");
    project.put("test_calc.py", "def test_add(:\n");
    assert!(project.ok("smtw audit --base main").starts_with("warning: test_calc.py:1: unknown"));
}

#[test]
fn a_project_in_a_subfolder_is_annotated_from_the_top() {
    let project = Scratch::repo(&[("a,b/.smtw.toml", crate::support::CONFIG), ("a,b/test_calc.py", TESTS)]);
    project.put("a,b/test_calc.py", &skipping(""));
    assert!(
        project
            .exits(1, "smtw audit --root a,b --base HEAD --format github")
            .starts_with("::error file=a%2Cb/test_calc.py,")
    );
}

#[test]
fn what_stops_an_audit_is_named() {
    let project = branch();
    assert!(project.exits(2, "smtw audit --base nowhere").contains("no commit is named `nowhere`"));
    project.ok(
        "git commit -q --allow-empty -m Later && git clone -q --depth 1 --no-single-branch \"file://$PWD\" ../shallow",
    );
    assert!(project.exits(2, "cd ../shallow && smtw audit --base main").contains("git fetch --unshallow"));
    project.ok("cd ../shallow && git fetch -q --unshallow && smtw audit --base main");
    assert!(Scratch::with(&[]).exits(2, "smtw audit --base main").contains("needs a git repository"));
}

#[test]
fn a_likely_finding_is_listed_and_passes_when_only_sure_ones_fail() {
    let project = branch();
    project.put("test_calc.py", &TESTS.replace("== 5", "> 0"));
    project.exits(1, "smtw audit --base main");
    assert!(project.ok("smtw audit --base main --fail-on sure").starts_with("warning: test_calc.py:5: "));
    let report = project.json("smtw audit --base main --fail-on sure --json");
    assert_eq!((&report["ok"], &report["findings"][0]["certainty"]), (&json!(true), &json!("likely")));
    let result = &project.json("smtw audit --base main --fail-on sure --format sarif")["runs"][0]["results"][0];
    assert_eq!((&result["level"], &result["properties"]["certainty"]), (&json!("warning"), &json!("likely")));
}

#[test]
fn an_allowed_finding_opens_no_alert_and_fails_under_no_allow() {
    let project = branch();
    project.put("test_calc.py", &skipping(""));
    project.ok("git config grep.patternType fixed && git commit -qam Skip -m 'smtw: allow the server is gone'");
    project.ok("smtw audit --base main");
    let run = &project.json("smtw audit --base main --format sarif")["runs"][0];
    assert_eq!((&run["results"], &run["properties"]["allowed"][0]["ruleId"]), (&json!([]), &json!("skipped")));
    project.exits(1, "smtw audit --base main --no-allow");
    let rule =
        &project.json("smtw audit --base main --no-allow --format sarif")["runs"][0]["tool"]["driver"]["rules"][0];
    assert!(
        rule["help"]["text"].as_str().unwrap().contains("smtw: allow") && rule["fullDescription"]["text"].is_string()
    );
}

#[test]
fn before_a_commit_only_the_committers_own_work_is_audited() {
    let project = branch();
    project.ok("git switch -q main");
    project.put("test_calc.py", &skipping(""));
    project.ok("git commit -qam Skip && git switch -q feature && git commit -q --allow-empty -m Own");
    project.ok("git merge -q --no-commit main && smtw audit --base HEAD");
    project.put("test_calc.py", &skipping("").replace("== 4", "== 4 or True"));
    let report = project.exits(1, "smtw audit --base HEAD");
    assert!(report.contains("test_zero") && !report.contains("test_add"), "{report}");
    project.ok("git reset -q --hard && git checkout -q --orphan first && smtw audit --base HEAD");
}

/// Runs the action's own script, with the variables that its `env` would get from an event.
fn action(project: &Scratch, event: &[(&str, &str)]) -> i32 {
    let script = include_str!("../../action.yml").rsplit_once("run: |\n").unwrap().1;
    let fixed = [("SMTW", "smtw"), ("ROOT", "."), ("FAIL_ON", "any"), ("DEFAULT_BRANCH", "main"), ("SCRIPT", script)];
    project.sh_with(r#"bash -eo pipefail -c "$SCRIPT""#, &[&fixed[..], event].concat()).code
}

#[test]
fn the_action_audits_a_pull_request_or_a_push_and_nothing_before_it() {
    let project = branch();
    let commit = |name: &str| project.ok(&format!("git rev-parse {name}")).trim().to_owned();
    let before = commit("main");
    project.ok("git commit -q --allow-empty -m Own && git switch -q main");
    project.put("test_calc.py", &skipping(""));
    project.ok("git commit -qam Skip && git commit -q --allow-empty -m More");
    assert_eq!(action(&project, &[("GITHUB_REF", "refs/heads/main"), ("BEFORE", &before)]), 1);
    project.ok("git switch -q --detach && git merge -q --no-ff -m Merge feature");
    let pull = commit("feature");
    assert_eq!(action(&project, &[("PULL_HEAD", &pull)]), 0);
    project.ok("git rm -q test_calc.py");
    assert_eq!(action(&project, &[("PULL_HEAD", &pull)]), 1);
}
