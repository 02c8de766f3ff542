//! What counts as proof of a criterion, with real runners.

use super::*;

const MANIFEST: &str =
    "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\n\n[workspace]\n";
const ADD: &str = "pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n";
const MUL: &str = "pub fn mul(a: i32, b: i32) -> i32 {\n    a * b\n}\n";
const ADDS: &str = "#[test]\nfn adds() {\n    assert_eq!(add(2, 3), 5);\n}\n";
const MULTIPLIES: &str = "#[test]\nfn multiplies() {\n    assert_eq!(mul(3, 4), 12);\n}\n";

fn library(code: &str, tests: &str) -> String {
    format!("{code}\n#[cfg(test)]\nmod tests {{\nuse super::*;\n\n{tests}}}\n")
}

/// One criterion for each binding. An empty one is left to a token.
fn draft(tier: &str, bindings: &[&str]) -> String {
    let criteria =
        bindings.iter().enumerate().map(|(index, binding)| format!("\n### AC-{}: it holds\n{binding}\n", index + 1));
    tiered(tier, &format!("# Multiply\n{}", criteria.collect::<String>()))
}

fn rust(tier: &str, bindings: &[&str]) -> Scratch {
    let files = [
        ("Cargo.toml", MANIFEST),
        ("src/lib.rs", &library(ADD, ADDS)),
        (".gitignore", "target/\nCargo.lock\ndata.txt\n"),
    ];
    let world = Scratch::repo(&files);
    world.approve(&draft(tier, bindings));
    world
}

fn strengths(summary: &Value) -> Vec<&str> {
    summary["criteria"].as_array().unwrap().iter().map(|criterion| criterion["strength"].as_str().unwrap()).collect()
}

#[test]
fn inline_tests_new_modules_and_integration_tests_all_settle() {
    let world = rust("standard", &["tests: multiplies", "", "tests: tests/api.rs", "tests: adds\nkeeps: true"]);
    world.put("src/lib.rs", &library(&format!("pub mod neg;\n{ADD}{MUL}"), &format!("{ADDS}{MULTIPLIES}")));
    world.put(
        "src/neg.rs",
        &library("pub fn neg(a: i32) -> i32 { -a }", "// 01/AC-2\n#[test]\nfn negates() { assert_eq!(neg(1), -1); }\n"),
    );
    world.put("tests/api.rs", "#[test]\nfn by_zero() { assert_eq!(calc::mul(3, 0), 0); }\n");
    let summary = world.settles("");
    assert_eq!(strengths(&summary), ["needs_change", "needs_change", "needs_change", "passed"]);
    assert_eq!(summary["criteria"][1]["tests"][0]["name"], "src/neg.rs::tests::negates");
    assert!(summary["unproven"].is_null(), "{summary}");
}

#[test]
fn no_hollow_test_settles_broken_code() {
    let cases = [
        ("tests: multiplies", "tests::multiplies failed"),
        ("tests: ignored", "skipped"),
        ("tests: tautology", "no assertion that can fail"),
        ("tests: asserts_nothing", "no assertion that can fail"),
        ("tests: orphan", "did not run"),
        ("tests: missing", "no test is named"),
        ("", "no test or command is bound"),
        ("", "passes without the change too"),
    ];
    let world = rust("standard", &cases.map(|(binding, _)| binding));
    let hollow = "#[test]\n#[ignore]\nfn ignored() { assert_eq!(mul(3, 4), 12); }\n\
        #[test]\nfn tautology() { assert!(true); }\n#[test]\nfn asserts_nothing() { mul(3, 4); }\n";
    let unrelated = ADDS.replace("    assert", "    // 01/AC-8\n    assert");
    let code = format!("// 01/AC-7\n{ADD}{}", MUL.replace('*', "+"));
    world.put("src/lib.rs", &library(&code, &format!("{unrelated}{MULTIPLIES}{hollow}")));
    world.put("src/unlisted.rs", "#[test]\nfn orphan() { assert_eq!(crate::mul(3, 4), 12); }\n");
    assert_each_refused(&world, &cases.map(|(_, says)| says));
}

#[test]
fn a_test_of_old_code_gains_nothing_from_neighbours_that_need_the_change() {
    let world = rust("standard", &["tests: adds_more", "tests: multiplies"]);
    world.put(
        "src/lib.rs",
        &library(&format!("{ADD}{MUL}"), &format!("{}{MULTIPLIES}", ADDS.replace("adds", "adds_more"))),
    );
    world.put("tests/api.rs", "#[test]\nfn by_zero() { assert_eq!(calc::mul(3, 0), 0); }\n");
    assert!(!world.refuses("", &["AC-1: src/lib.rs::tests::adds_more passes without the change"]).contains("AC-2"));
}

#[track_caller]
fn assert_each_refused(world: &Scratch, causes: &[&str]) {
    let output = world.refuses("", &[]);
    for (index, says) in causes.iter().enumerate() {
        let label = format!("- AC-{}:", index + 1);
        assert!(output.lines().any(|line| line.starts_with(&label) && line.contains(says)), "{label} {says}\n{output}");
    }
}

#[test]
fn a_test_command_changed_to_true_hides_nothing() {
    let world = rust("quick-fix", &["tests: multiplies"]);
    world.put(".smtw.toml", &format!("{CONFIG}[[check]]\nname = \"unit\"\nrun = \"true\"\n"));
    world.put("src/lib.rs", &library(&MUL.replace('*', "+"), MULTIPLIES));
    world.refuses("", &["AC-1: tests::multiplies failed"]);
    world.put("src/lib.rs", &library(MUL, MULTIPLIES));
    assert!(world.settles("")["unproven"].to_string().contains("no check of the project shows that it runs it"));
}

#[test]
fn a_surviving_mutant_is_shown_as_a_diff_until_a_test_kills_it() {
    let world = rust("complex", &["tests: is_adult"]);
    // Work from before the phase, whose mutants would all survive.
    world.put("src/earlier.rs", MUL);
    world.ok(&format!("rm {PHASE}/PROGRESS.json && smtw draft approve"));
    let (code, weak) =
        ("pub fn adult(age: u32) -> bool {\n    age >= 18\n}\n", "assert!(adult(40)); assert!(!adult(3));");
    let put = |asserts: &str| {
        world.put(
            "src/lib.rs",
            &library(&format!("{ADD}{code}"), &format!("{ADDS}#[test]\nfn is_adult() {{ {asserts} }}\n")),
        )
    };
    put(weak);
    world.refuses("", &["a mutant survived", "src/lib.rs:5", "-    age >= 18", "+    age > 18"]);
    put("assert!(adult(18)); assert!(adult(19)); assert!(!adult(17));");
    assert!(world.settles("")["mutation"]["killed"].as_u64().unwrap() > 0);
    assert!(world.read("src/lib.rs").contains("age >= 18"));
}

#[test]
fn a_trial_that_lacks_an_ignored_file_is_unproven_until_the_config_names_it() {
    let draft = tiered("standard", &GREETS.replace("sh greet.sh |", "test -f data.txt && sh greet.sh |"));
    let [standard, strict, copied] =
        ["", "profile = \"strict\"", "[settle]\ncopy = [\"data.txt\"]"].map(|config| built(config, &draft));
    for world in [&standard, &strict, &copied] {
        world.ok("echo data.txt >> .git/info/exclude && touch data.txt");
    }
    assert_eq!(strengths(&standard.settles("")), ["passed"]);
    assert!(standard.summary_page().starts_with("# Greeting\n\n## Unproven\n\n- AC-1: no fair trial"));
    strict.refuses("", &["AC-1 is unproven", "[settle] copy"]);
    assert_eq!(strengths(&copied.settles("")), ["fails_without_change"]);
}

#[test]
#[ignore = "needs node"]
fn no_skipped_or_unreached_javascript_test_settles_broken_code() {
    let package = r#"{"scripts": {"test": "node --test test/mul.test.js"}}"#;
    let world = Scratch::repo(&[("package.json", package), ("calc.js", "exports.add = (a, b) => a + b;\n")]);
    let causes =
        ["passes without the change", "no assertion", "skip", "skipped", "allowed to fail", "skip", "never ran"];
    world.approve(&draft("standard", &[""; 7]));
    world.put("calc.js", "exports.add = (a, b) => a + b;\nexports.mul = (a, b) => a + b;\n");
    let head = "const { test, describe } = require('node:test');\nconst assert = \
        require('node:assert');\nconst calc = require('../calc');\n";
    let body = "() => { assert.strictEqual(calc.mul(3, 4), 12); }";
    let tests = format!(
        "{head}test('adds', () => {{\n  // 01/AC-1\n  assert.strictEqual(calc.add(1, 2), 3);\n}});\n\
         test('01/AC-2 holds', () => {{ assert.ok(true); }});\n\
         describe.skip('later', () => {{ test('01/AC-3 holds', {body}); }});\n\
         test('01/AC-4 holds', {{ skip: true }}, {body});\n\
         test('01/AC-5 holds', {{ todo: true }}, {body});\n\
         test.skip('01/AC-6 holds', {body});\n"
    );
    world.put("test/mul.test.js", &tests);
    world.put("extra/mul.test.js", &format!("{head}test('01/AC-7 holds', {body});\n"));
    assert_each_refused(&world, &causes);
}

#[test]
#[ignore = "needs node"]
fn a_subtest_that_no_filter_finds_is_tried_by_its_file() {
    let world = Scratch::repo(&[("package.json", r#"{"scripts": {"test": "node --test"}}"#), ("calc.js", "")]);
    world.approve(&draft("standard", &["tests: inner"]));
    world.put("calc.js", "exports.mul = (a, b) => a * b;\n");
    world.put(
        "calc.test.js",
        "const { test } = require('node:test');\nconst assert = require('node:assert');\n\
        test('outer', async (t) => { await t.test('inner', () => { \
        assert.equal(require('./calc').mul(3, 4), 12); }); });\n",
    );
    assert_eq!(strengths(&world.settles("")), ["fails_without_change"]);
}

fn python(bindings: &[&str]) -> Scratch {
    let world = Scratch::repo(&[
        ("pyproject.toml", "[project]\nname = \"shop\"\nversion = \"1\"\n"),
        ("src/shop/__init__.py", ""),
        ("src/shop/calc.py", "def add(a, b):\n    return a + b\n"),
        ("tests/test_add.py", "from shop.calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n"),
        (".gitignore", ".pytest_cache/\n"),
    ]);
    // What an editable install comes to: the real folder, late on the path.
    world.put("conftest.py", &format!("import sys\n\nsys.path.append({:?})\n", world.root.join("src")));
    world.approve(&draft("standard", bindings));
    world.put("src/shop/calc.py", "def add(a, b):\n    return a + b\n\n\ndef mul(a, b):\n    return a * b\n");
    world
}

#[test]
#[ignore = "needs pytest"]
fn python_tests_are_tried_against_the_copy_in_spite_of_an_editable_install() {
    let world = python(&["tests: TestMul", "tests: test_table[2]", "tests: test_new"]);
    let tests = "import unittest\n\nimport pytest\nfrom shop import calc\n\n\n\
        class TestMul(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(calc.mul(3, 4), 12)\n\n\n\
        @pytest.mark.parametrize('n', [1, 2])\ndef test_table(n):\n    assert calc.mul(n, 1) == n\n";
    world.put("tests/test_mul.py", tests);
    world.put("src/extra.py", "ANSWER = 42\n");
    world.put("tests/test_extra.py", "import extra\n\n\ndef test_new():\n    assert extra.ANSWER == 42\n");
    let summary = world.settles("");
    assert_eq!(strengths(&summary), ["fails_without_change", "fails_without_change", "needs_change"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_copy_that_still_loads_the_real_tree_is_unproven_and_not_refused() {
    let world = python(&["tests: test_mul"]);
    world.put("conftest.py", &format!("import sys\n\nsys.path.insert(0, {:?})\n", world.root.join("src")));
    world.put("tests/test_mul.py", "from shop.calc import mul\n\n\ndef test_mul():\n    assert mul(3, 4) == 12\n");
    assert!(world.settles("")["unproven"].to_string().contains("still points at the real tree"));
}

#[test]
#[ignore = "needs pytest"]
fn one_files_import_error_proves_nothing_about_other_tests() {
    let world = python(&[
        "tests: test_add",
        "tests: test_other",
        "tests: test_skipped",
        "tests: test_expected",
        "tests: test_more",
        "tests: test_mul",
    ]);
    let tests = "\n\ndef test_mul():\n    assert mul(3, 4) == 12\n\n\ndef test_more():\n    assert \
        add(9, 3) == 12\n\n\n\
        @pytest.mark.skip\ndef test_skipped():\n    assert mul(1, 1) == 1\n\n\n\
        @pytest.mark.xfail\ndef test_expected():\n    assert mul(1, 1) == 1\n";
    world.put(
        "tests/test_add.py",
        &format!("import pytest\n{}{tests}", world.read("tests/test_add.py").replace("import add", "import add, mul")),
    );
    world.put("tests/test_other.py", "from shop.calc import add\n\n\ndef test_other():\n    assert add(8, 4) == 12\n");
    assert_each_refused(
        &world,
        &[
            "passes without the change",
            "passes without the change",
            "skipped",
            "allowed to fail",
            "passes without the change",
        ],
    );
    assert!(!world.refuses("", &[]).contains("AC-6"));
}

#[test]
fn prose_comments_and_old_uncommitted_work_are_nothing_built() {
    let world = Scratch::repo(&[(".smtw.toml", CONFIG), ("rate.py", "RATE = 1\n")]);
    world.put("notes.py", "x = 1\n");
    world.approve("### AC-1: the rate stays\ncheck: grep -q 1 rate.py\nkeeps: true\n");
    world.refuses("", &["change: no code"]);
    world.put("README.md", "The rate is 1.\n");
    world.put("rate.py", "# per cent\nRATE = 1\n");
    world.refuses("", &["change: no code"]);
    world.put("rate.py", "RATE = int(1)\n");
    world.settles("");
}

#[test]
fn a_weakened_test_refuses_until_it_is_disclosed_and_the_summary_shows_it() {
    let world = rust("quick-fix", &["tests: multiplies"]);
    let broken = format!("{}{MUL}", ADD.replace('+', "-"));
    world.put("src/lib.rs", &library(&broken, &format!("#[ignore]\n{ADDS}{MULTIPLIES}")));
    world.refuses("", &["weakened: src/lib.rs", "adds"]);
    world
        .put("src/lib.rs", &library(&broken, &format!("// smtw: allow on its way out\n#[ignore]\n{ADDS}{MULTIPLIES}")));
    assert_eq!(world.settles("")["weakened"][0]["allowed"], "on its way out");
    assert!(world.summary_page().contains("  - Allowed: on its way out\n"));
}

#[test]
fn the_summary_shows_each_assertion_and_how_it_failed() {
    let world = rust("quick-fix", &["tests: adds_large"]);
    let test = "#[test]\nfn adds_large() {\n    assert_eq!(add(100, 1), 100);\n}\n";
    world.put("src/lib.rs", &library(&ADD.replace("a + b", "(a + b).min(100)"), &format!("{ADDS}{test}")));
    world.settles("");
    let page = world.summary_page();
    let shown = "    - Asserts: `assert_eq!(add(100, 1), 100)`\n    - Without the change it fails\n";
    assert!(page.contains(shown) && page.contains("      - `left: 101`\n      - `right: 100`\n"), "{page}");
}

#[test]
fn a_mutant_refuses_only_if_the_whole_check_lets_it_live() {
    let world = rust("complex", &["tests: multiplies"]);
    let code = format!("{}{MUL}", ADD.replace("a + b", "b + a"));
    world.put("src/lib.rs", &library(&code, &format!("{ADDS}{MULTIPLIES}")));
    assert_eq!(world.settles("")["mutation"]["survivors"], serde_json::json!([]));
}

#[test]
#[ignore = "needs node"]
fn a_computed_title_binds_by_its_suite_or_by_one_of_its_results() {
    let world = Scratch::repo(&[("package.json", r#"{"scripts": {"test": "node --test"}}"#), ("calc.js", "")]);
    world.approve(&draft("standard", &["tests: halves", "tests: half of 8"]));
    world.put("calc.js", "exports.half = (n) => n / 2;\n");
    let tests = "const { test, describe } = require('node:test');\nconst assert = require('node:assert');\n\
        describe('halves', () => {\n  for (const n of [2, 8]) {\n    \
        test('half of ' + String(n), () => { assert.equal(require('./calc').half(n) * 2, n); });\n  }\n});\n";
    world.put("calc.test.js", tests);
    let summary = world.settles("");
    assert_eq!(strengths(&summary), ["fails_without_change"; 2]);
    assert!(summary["unproven"].is_null(), "{summary}");
}

#[test]
fn a_runner_that_lists_assertions_is_not_said_to_have_missed_a_test() {
    let config = format!("{CONFIG}[[check]]\nname = \"unit\"\nrun = \"sh suite.sh\"\n");
    let suite = "printf 'TAP version 13\\nok 1 should be equal\\n1..1\\n'\n";
    let world = Scratch::repo(&[(".smtw.toml", &config), ("suite.sh", suite)]);
    world.approve("### AC-1: it halves\ntests: halves\n");
    world.put("half.js", "module.exports = (n) => n / 2;\n");
    world.put("half.test.js", "test('halves', (t) => { t.equal(require('./half')(4), 2); });\n");
    world.refuses("", &["does not say whether half.test.js::halves ran", "`check:`"]);
}
