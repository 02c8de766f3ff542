//! `report`, and `scorecard` over our own ledgers.

use crate::agent::SH_PROJECT;
use crate::support::Scratch;
use serde_json::json;

const MARKUP: &str = "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'<\\/script>";

/// A day with something for every part of the page, and markup in everything that an agent or a person can word.
fn eventful() -> Scratch {
    let test = "def test_total():\n    assert total() == 3 and '<b>' in page()\n";
    let project = Scratch::repo(&[SH_PROJECT, &[("test_cart.py", test)]].concat());
    project.person("echo mine >> README.md");
    let agent = project.agent_asked(&format!("Change it {MARKUP}\u{1b}[2J"));
    agent.edit("a.src", "one", "1");
    agent.done().blocked("a.src");
    agent.run("sh check.sh");
    agent.done().silent();
    agent.end();

    let agent = project.agent();
    agent.attempt(&format!("git checkout -- . # {MARKUP}")).blocked("README.md");
    agent.write("<i>new.src", "3");
    agent.edit("test_cart.py", "total() == 3 and '<b>' in page()", "True");
    (0..2).for_each(|_| agent.done().blocked("new.src"));
    agent.stop(&format!("Done. {MARKUP}")).allowed();
    project
}

#[test]
fn the_page_says_what_is_owed_covered_weakened_denied_and_let_through() {
    let project = eventful();
    let page = project.json("smtw report --json");
    assert_eq!(page["owed"]["shown"][0]["files"]["shown"], json!(["<i>new.src", "test_cart.py"]));
    assert_eq!(page["owed"]["shown"][0]["command"], "sh check.sh");
    let covered = &page["coverage"]["shown"][2];
    assert_eq!(
        json!([covered["path"], covered["state"], covered["command"]]),
        json!(["a.src", "Covered", "sh check.sh"])
    );
    let weakened = &page["undisclosed"]["shown"][0];
    assert!(weakened["old"].as_str().unwrap().contains("total() == 3"), "{weakened}");
    assert_eq!(page["denied"]["shown"][0]["quarantine"], project.json("smtw quarantine list")[0]["short_id"]);
    assert_eq!(page["gave_way"]["shown"][0]["gate"], "stop.verification_missing");
    let kinds =
        page["sessions"]["shown"][1]["steps"].as_array().unwrap().iter().map(|step| step["kind"].as_str().unwrap());
    assert_eq!(kinds.collect::<Vec<_>>(), ["Prompt", "Edited", "Said", "Blocked", "Passed", "Said", "Ended"]);

    let html = std::fs::read_to_string(project.ok("smtw report").trim()).unwrap();
    assert!(html.contains("&lt;img src=x") && html.contains("&lt;i&gt;new.src"));
    for unwanted in ["<img", "<script", "<i>new", "\u{1b}", "://", "href=", "url(", project.root.to_str().unwrap()] {
        assert!(!html.contains(unwanted), "{unwanted}");
    }

    project.person("git checkout -q test_cart.py && smtw verify");
    assert!(project.ok("smtw report -o -").contains("Nothing is owed"));
}

#[test]
fn a_page_can_be_of_one_session_or_of_nothing() {
    let project = Scratch::repo(SH_PROJECT);
    assert!(project.ok("smtw report --out -").contains("No session was recorded"));
    let (owing, idle) = (project.agent(), project.agent());
    owing.edit("a.src", "one", "1");
    project.ok(&format!("smtw report --session {} --out pages/idle.html", idle.id));
    assert!(project.read("pages/idle.html").contains("Nothing is owed"));
    assert!(project.ok(&format!("smtw report --session {} -o -", owing.id)).contains("1 thing needs your attention"));
    assert!(project.exits(2, "smtw report --session nobody").contains("0 sessions match"));
}

#[test]
fn a_long_session_is_counted_whole_and_shown_in_part() {
    let project = Scratch::repo(SH_PROJECT);
    project.agent().run("sh check.sh");
    project.ok(r#"cd .smtw/sessions && ledger=$(ls) && pair=$(grep -E '"event":"(prompt|ran)"' $ledger)
        for _ in $(seq 2000); do printf '%s\n' "$pair"; done >> $ledger"#);
    let page = project.json("smtw report --json");
    let session = &page["sessions"]["shown"][0];
    assert_eq!((&page["totals"]["passes"], &session["earlier"]), (&json!(2001), &json!(3002)));
    assert!(project.ok("smtw report -o -").len() < 400_000);
}

#[test]
fn the_scorecard_counts_blocks_recoveries_and_denials() {
    let project = eventful();
    let card = project.json("smtw scorecard --json");
    let mut gates: Vec<_> =
        card["sessions"].as_array().unwrap().iter().map(|row| &row["by_reason"]["stop.verification_missing"]).collect();
    gates.sort_by_key(|gate| gate["blocked_attempts"].as_u64());
    assert_eq!(
        gates[0],
        &json!({"blocked_attempts": 1, "recovered_scopes": 1, "resolved_attempts": 1, "cap_allows": 0})
    );
    assert_eq!(
        gates[1],
        &json!({"blocked_attempts": 2, "recovered_scopes": 0, "resolved_attempts": 0, "cap_allows": 1})
    );
    assert_eq!(card["verification"], json!({"ok": 1, "fail": 0}));
    let agents = &project.json("smtw scorecard --view agents --json")["agents"];
    assert_eq!(json!([agents[0]["sessions"], agents[0]["r2_denies"], agents[1]]), json!([2, 1, null]));
}

#[test]
#[ignore = "needs chromium"]
fn in_a_browser_no_recorded_text_becomes_an_element() {
    let project = eventful();
    project.ok("smtw report --out ../report.html");
    let browser =
        ["chromium", "chromium-browser", "google-chrome"].into_iter().find_map(|name| which::which(name).ok());
    let dom = project.sh_with(
        r#""$BROWSER" --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync $([ "$(id -u)" = 0 ] && echo --no-sandbox) \
            --user-data-dir="$TMPDIR/profile" --dump-dom "file://$(dirname "$PWD")/report.html" 2>/dev/null"#,
        &[("BROWSER", browser.expect("no chromium on PATH").to_str().unwrap())],
    );
    let dom = dom.output;
    assert!(dom.contains("<title>project: smtw report</title>") && dom.contains("&lt;script&gt;"), "{dom}");
    assert!(!dom.contains("<img") && !dom.contains("<script"));
    for section in ["attention", "coverage", "denied", "timeline"] {
        assert!(dom.contains(&format!("<section id=\"{section}\">")), "{section}");
    }
}

#[test]
fn an_allowed_stop_can_show_the_sessions_counts() {
    let project = Scratch::repo(SH_PROJECT);
    let agent = project.agent();
    agent.edit("a.src", "one", "three");
    agent.stop("Done.").blocked("a.src");
    agent.run("sh check.sh");
    let payload = agent.payload("Stop", json!({"last_assistant_message": "It passes."})).to_string();
    let env = [("PAYLOAD", payload.as_str()), ("SMTW_SCORECARD", "1")];
    let reply = project.sh_with("echo \"$PAYLOAD\" | smtw hook claude_code", &env).output;
    assert!(reply.contains("Scorecard: blocks 1, recovered 1"), "{reply}");
}
