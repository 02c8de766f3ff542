//! Which phase a test, or a change, belongs to.

use super::*;

const PACKAGE: &str = r#"{"scripts": {"test": "node --test"}}"#;

fn open(world: &Scratch, folder: &str) -> String {
    world.put(&format!(".phases/{folder}/DRAFT.md"), "### AC-1: it gives its own name\n");
    world.ok(&format!("smtw draft approve {folder}"))
}

fn build(world: &Scratch, name: &str, tag: &str) {
    world.put(&format!("{name}.js"), &format!("module.exports = '{name}';\n"));
    let assertion = format!("require('node:assert').equal(require('./{name}'), '{name}');");
    let test = format!("const test = require('node:test');\n// {tag}\ntest('{name}', () => {{ {assertion} }});\n");
    world.put(&format!("{name}.test.js"), &test);
}

#[test]
#[ignore = "needs node"]
fn a_number_that_two_phases_share_binds_each_its_own_tests() {
    let world = Scratch::repo(&[("package.json", PACKAGE)]);
    open(&world, "04-red");
    build(&world, "red", "04/AC-1");
    world.ok("smtw settle --commit");

    assert!(open(&world, "04-blue").contains("`04-blue/AC-1`"));
    world.put("blue.js", "module.exports = 'blue';\n");
    assert!(world.exits(1, "smtw settle").contains("another phase has the same number"));
    build(&world, "blue", "04/AC-1");
    world.ok("smtw settle");
    assert!(!world.read(".phases/04-blue/SUMMARY.json").contains("red.test.js"));

    assert_eq!(world.json("smtw settle --again --json")["holds"], true);
    world.put("red.js", "module.exports = 'pink';\n");
    let output = world.exits(1, "smtw settle --again red");
    assert!(output.contains("04-red no longer holds") && output.contains("AC-1: red failed"), "{output}");
}

#[test]
fn what_was_merged_from_the_main_branch_is_no_part_of_the_change() {
    let world = project("");
    world.ok("git switch -qc feature");
    world.approve(GREETS);
    world.ok("git add -A && git commit -qm draft && git switch -q main");
    world.ok("echo 'echo theirs' > other.sh && git commit -qam theirs && git switch -q feature && git merge -q main");
    world.refuses("", &["nothing has changed"]);
    world.put("greet.sh", "echo hello\n");
    let summary = world.settles("");
    assert_eq!(
        summary["changed"],
        serde_json::json!([{"path": "greet.sh", "kind": "edited", "added": 1, "removed": 1}])
    );
}

#[test]
fn a_tag_binds_from_a_name_or_a_comment_and_not_from_a_tests_data() {
    let world = project("");
    world.approve("### AC-1: it holds\n");
    let tests = "def test_data():\n    assert parse('01/AC-1') == 1\n\n\n# 01/AC-1\ndef \
        test_above():\n    assert f()\n\n\n\
        def test_inside():\n    assert f()  # 01/AC-1\n\n\ndef test_doc():\n    \"\"\"01/AC-1.\"\"\"\n    assert f()\n";
    world.put("test_tags.py", tests);
    let bound = ["test_above", "test_inside", "test_doc"].map(|name| format!("test_tags.py::{name}"));
    assert_eq!(world.json("smtw settle --dry-run --json")["criteria"][0]["bound_to"], serde_json::json!(bound));
}
