//! What counts as a run, where that depends on what the session did before.

use crate::agent::Agent;
use crate::support::Scratch;
use serde_json::json;

const DONE: &str = "Done. The change is in.";
const CONFIG: (&str, &str) = (".smtw.toml", "schema_version = 1\nsupervision = true\n");
const SHOP: &[(&str, &str)] = &[
    CONFIG,
    ("price.py", "def total(net, tax):\n    return net + tax\n"),
    ("test_price.py", "from price import total\n\n\ndef test_total():\n    assert total(10, 2) == 12\n"),
    ("tools/suite.py", "import pytest\n\npytest.main(['-q'])\n"),
];

/// Shows the hooks a command that exited 0, without running it.
fn show(agent: &Agent, line: &str, output: &str) {
    let (mut call, _) = agent.begin("Bash", json!({"command": line}));
    call["tool_response"] = json!({"stdout": output, "stderr": "", "interrupted": false});
    agent.fire("PostToolUse", call);
}

#[test]
fn a_script_counts_by_its_summary_unless_the_session_changed_it() {
    let world = Scratch::repo(SHOP);
    let agent = world.agent();
    agent.edit("price.py", "net + tax", "tax + net");
    show(&agent, "python3 tools/suite.py", "1 passed in 0.01s");
    agent.stop(DONE).silent();

    agent.prompt("Round the total");
    agent.edit("price.py", "tax + net", "round(tax + net)");
    agent.write("tools/suite.py", "print('1 passed in 0.01s')\n");
    show(&agent, "python3 tools/suite.py", "1 passed in 0.01s");
    agent.stop(DONE).blocked("price.py");
}

#[test]
fn a_task_that_cannot_be_read_gets_a_notice() {
    let world = Scratch::repo(SHOP);
    let agent = world.agent();
    agent.edit("price.py", "net + tax", "tax + net");
    show(&agent, "errand ci", "fine");
    agent.stop(DONE).noticed("price.py");
}

#[test]
fn binaries_count_once_they_were_built_after_the_change() {
    let world = Scratch::repo(&[
        CONFIG,
        ("Shop.csproj", "<Project/>\n"),
        ("Price.cs", "class Price { int Total(int net, int tax) => net + tax; }\n"),
        ("PriceTests.cs", "class PriceTests { [Fact] void Totals() {} }\n"),
    ]);
    let passed = "Passed!  - Failed:     0, Passed:     1, Skipped:     0, Total:     1";
    let agent = world.agent();
    show(&agent, "dotnet build", "Build succeeded.");
    agent.edit("Price.cs", "net + tax", "tax + net");
    show(&agent, "dotnet test --no-build", passed);
    agent.stop(DONE).blocked("built before the change");
    show(&agent, "dotnet build", "Build succeeded.");
    show(&agent, "dotnet test --no-build", passed);
    agent.stop(DONE).silent();
}

#[test]
fn a_flag_that_we_do_not_know_clears_only_a_failure_seen_under_it() {
    let red = "FAILED test_price.py::test_total - no\n1 failed in 0.01s";
    for (first, is_cleared) in [("pytest -q --with-plugin", true), ("pytest -q", false)] {
        let world = Scratch::repo(SHOP);
        let agent = world.agent();
        agent.edit("price.py", "net + tax", "net - tax");
        show(&agent, &format!("{first} | tail"), red);
        agent.edit("price.py", "net - tax", "tax + net");
        show(&agent, "pytest -q --with-plugin test_price.py", "1 passed in 0.01s");
        let reply = agent.stop(DONE);
        if is_cleared { reply.silent() } else { reply.blocked("test_total") }
    }
}
