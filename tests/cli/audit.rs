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
    assert!(text.starts_with("error: test_calc.py:4: test_add: test skipped\n    + pytest.mark.skip\n"), "{text}");
    let report = project.json("smtw audit --base main --json");
    let finding = json!({ "kind": "skipped", "file": "test_calc.py", "line": 4, "tests": [{ "suites": [], "name": "test_add" }], "old": "", "new": "pytest.mark.skip" });
    assert_eq!((&report["ok"], &report["findings"]), (&json!(false), &json!([finding])));
    let github = project.exits(1, "smtw audit --base main --format github --sarif-file ../out.sarif");
    assert!(
        github.starts_with("::error file=test_calc.py,line=4,title=test skipped::test_add: test skipped%0A+ "),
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
