//! Did the new code run? Coverage reports in `verify`, `status`, `report` and the summary.

use super::*;

const CART: &str = "def total(prices):\n    return sum(prices)\n";
const REBATE: &str = "\n\ndef rebate(price):\n    # a tenth\n    return price / 10\n";
const TEST: &str = "import cart\n\n\ndef test_total():\n    assert cart.total([1, 2]) == 3\n";

fn lcov(rebate_hits: u8) -> String {
    format!("SF:cart.py\nDA:1,1\nDA:2,1\nDA:5,1\nDA:7,{rebate_hits}\nend_of_record\n")
}

fn cart() -> Scratch {
    let ignored = "lcov.info\ncoverage.xml\n.pytest_cache/\n";
    Scratch::repo(&[(".smtw.toml", CONFIG), ("cart.py", CART), ("test_cart.py", TEST), (".gitignore", ignored)])
}

#[test]
fn a_report_that_the_projects_own_tool_left_counts_while_it_is_of_this_content() {
    let world = cart();
    world.agent().write("cart.py", &format!("{CART}{REBATE}"));
    let status = || world.sh("smtw status").output;
    assert!(status().contains("whether the changed lines of cart.py ran is not known"), "{}", status());

    world.put("lcov.info", &lcov(0));
    assert!(status().contains("no test executed cart.py:7 (in rebate)"), "{}", status());
    world.ok("smtw report --output ~/report.html");
    assert!(world.read("../home/report.html").contains("cart.py:7"));

    let xml = r#"<coverage><class filename="cart.py"><line number="7" hits="3"/></class></coverage>"#;
    world.put("coverage.xml", xml);
    assert!(status().contains("the tests executed every changed line"), "{}", status());

    world.ok("touch -t 200001010000 lcov.info coverage.xml");
    assert!(status().contains("is not known"), "{}", status());
}

#[test]
fn a_committed_report_says_nothing_of_todays_code() {
    let world = cart();
    world.agent().write("cart.py", &format!("{CART}{REBATE}"));
    world.put("lcov.info", &lcov(1));
    world.ok("git add -f lcov.info && git commit -qm report");
    assert!(world.sh("smtw status").output.contains("is not known"));
}

#[test]
fn the_summary_names_untested_lines_and_files_that_nothing_names() {
    let world = cart();
    world.put(".smtw.toml", &format!("{CONFIG}[[check]]\nname = \"unit\"\nrun = \"test -s cart.py\"\n"));
    world.approve("### AC-1: there is a rebate\ncheck: grep -q rebate cart.py\n");
    world.put("cart.py", &format!("import rates\n{}{REBATE}", CART.replace(":\n   ", ":")));
    world.put("rates.py", "RATE = 10\n");
    world.put("invoices.py", "def send():\n    return 1\n");
    world.put("lcov.info", &lcov(0));
    assert_eq!(world.settles("")["unreached"], serde_json::json!(["invoices.py"]));
    let page = world.summary_page();
    assert!(page.contains("- `cart.py:7` (in rebate)\n- `invoices.py`: no test imports it"), "{page}");
    assert!(page.contains("Not known for `rates.py`"), "{page}");
}

#[test]
#[ignore = "needs node"]
fn verify_names_a_new_javascript_function_until_a_test_calls_it() {
    let test = "const lib = require('./lib');\nrequire('node:test')('works', () => {\n  lib.one();\n});\n";
    let package = r#"{"scripts": {"test": "node --test"}}"#;
    let world =
        Scratch::repo(&[("package.json", package), ("lib.js", "exports.one = () => 1;\n"), ("lib.test.js", test)]);
    world.put("lib.js", "exports.one = () => 1;\nexports.half = (n) => n / 2;\n");
    world.put("unused.js", "exports.none = () => 0;\n");
    let output = world.ok("smtw verify --coverage");
    assert!(output.contains("no test executed lib.js:2 (in half)") && output.contains("unused.js:1"), "{output}");

    world.ok("rm unused.js");
    world.put("lib.test.js", &test.replace("lib.one()", "lib.half(lib.one())"));
    assert!(world.ok("smtw verify --coverage").contains("the tests executed every changed line"));
    assert_eq!(world.ok("git status --short"), " M lib.js\n M lib.test.js\n");
}

#[test]
#[ignore = "needs pytest and coverage"]
fn verify_names_a_new_python_function_until_a_test_calls_it() {
    let world = cart();
    let agent = world.agent();
    agent.write("cart.py", &format!("{CART}{REBATE}"));
    let output = agent.run("smtw verify --coverage").output;
    assert!(
        output.contains("no test executed cart.py:7 (in rebate)") && output.contains("nothing is owed"),
        "{output}"
    );
    agent.done().silent();

    // The report belongs to content, so it outlives a save that changes nothing, and no edit of a test.
    world.put("test_cart.py", TEST);
    assert!(world.sh("smtw status").output.contains("cart.py:7"));
    agent.write("test_cart.py", &format!("{TEST}    assert cart.rebate(50) == 5\n"));
    assert!(world.sh("smtw status").output.contains("is not known"));
    assert_eq!(world.json("smtw verify --coverage --json")["coverage"]["executed"][0], "cart.py");
}

#[test]
fn a_check_that_cannot_be_measured_is_named_and_fails_nothing() {
    let world = cart();
    world.put(".smtw.toml", &format!("{CONFIG}[[check]]\nname = \"unit\"\nrun = \"test -s cart.py\"\n"));
    world.put("cart.py", &format!("{CART}{REBATE}"));
    let output = world.ok("smtw verify --coverage");
    assert!(output.contains("no coverage from `test -s cart.py`") && output.contains("is not known"), "{output}");
}
