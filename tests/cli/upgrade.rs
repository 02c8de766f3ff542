//! Projects that the Python tool has supervised. The fixture is a state folder in its formats.

use crate::support::Scratch;
use serde_json::{Value, json};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/upgrade");
const HISTORY: &str =
    "smtw quarantine list; for view in sessions agents coordination; do smtw scorecard --all --view $view --json; done";

fn legacy() -> Scratch {
    let project = Scratch::with(&[("calc.py", "def add(a, b):\n    return a + b\n")]);
    project.ok("git init -q -b main && git add -A && git commit -qm start");
    assert_eq!(project.sh_with(r#"cp -R "$FIXTURE" .fable-lite"#, &[("FIXTURE", FIXTURE)]).code, 0);
    project
}

fn pick<const N: usize>(row: &Value, keys: [&str; N]) -> Value {
    keys.map(|key| row[key].clone()).into_iter().collect()
}

#[test]
fn old_history_is_counted_once_per_event() {
    let project = legacy();
    let card = project.json("smtw scorecard --all --json");
    let keys = ["session_id", "observed", "blocked_attempts", "recovered_scopes", "resolved_attempts", "cap_allows"];
    assert_eq!(pick(&card["sessions"][0], keys), json!(["early", false, 0, 0, 0, 0]));
    assert_eq!(pick(&card["sessions"][1], keys), json!(["monday", true, 3, 1, 2, 1]));
    assert_eq!(card["sessions"][1]["last_observed_at"], "2026-03-02T09:02:40.250000+00:00");
    assert_eq!(pick(&card, ["verification", "complete"]), json!([{"ok": 1, "fail": 1}, true]));

    let agents = project.json("smtw scorecard --all --view agents --json");
    assert_eq!(pick(&agents["agents"][0], ["agent", "sessions", "r2_denies"]), json!(["codex", 2, 2]));
    let coordination = project.json("smtw scorecard --session monday --view coordination --json");
    assert_eq!(
        pick(&coordination["coordination"][0], ["count", "subject_agent_key"]),
        json!([2, "claude_code:other:claude"])
    );
    assert_eq!(project.json("smtw scorecard --session mond --view coordination --json"), coordination);
    assert_eq!(project.json("smtw scorecard --days 1 --json")["sessions"], json!([]));
    project.exits(2, "smtw scorecard --all --days 3");
}

#[test]
fn a_damaged_line_is_reported_and_spoils_no_other() {
    let project = legacy();
    project.ok("printf '{\"event_id\": \\n' >> .fable-lite/scorecard/gates.jsonl");
    let card = project.json("smtw scorecard --all --json");
    assert_eq!((&card["complete"], &card["sessions"][1]["blocked_attempts"]), (&json!(false), &json!(3)));
    assert!(project.ok("smtw scorecard --all").contains("could not be read"));
}

#[test]
fn a_migrated_project_answers_the_same_and_can_be_moved() {
    let project = legacy();
    let before = project.ok(HISTORY);
    assert_eq!(project.json("smtw migrate --check --json")["result"], "READY");
    assert_eq!(project.ok("ls -A | grep -c smtw; true").trim(), "0");
    let done = project.json("smtw migrate --json");
    assert_eq!(pick(&done, ["status", "layout", "authority", "files"]), json!(["migrated", "MIGRATED", ".smtw", 5]));
    assert_eq!(project.sh_with(r#"diff -r "$FIXTURE" .fable-lite"#, &[("FIXTURE", FIXTURE)]).code, 0);

    let moved = "cp -R . ../moved && cd ../moved && rm -r .fable-lite/scorecard .fable-lite/quarantine";
    assert_eq!(project.ok(&format!("{moved} && {HISTORY}")), before);
    assert_eq!(project.json("smtw migrate --json --root ../moved")["status"], "already_migrated");
}

#[test]
fn both_ledger_versions_migrate_and_an_open_turn_or_a_broken_ledger_defers() {
    let open =
        r#"{"schema_version": 2, "active_turns": {"codex_cli:s:codex": {"invocations": {"1": {"status": "STATUS"}}}}}"#;
    for (ledger, code, reason) in [
        (r#"{"task_mode": "normal", "event_seq": 4}"#.to_owned(), 0, ""),
        (open.replace("STATUS", "closed"), 2, "active_turn"),
        (open.replace("STATUS", "open"), 2, "open_invocation"),
        ("{".to_owned(), 2, "ledger_unreadable"),
    ] {
        let project = legacy();
        project.put(".fable-lite/ledger.json", &ledger);
        let outcome: Value = serde_json::from_str(&project.exits(code, "smtw migrate --json")).unwrap();
        assert_eq!(outcome["reason_code"], reason);
        assert_eq!(project.root.join(".smtw").exists(), code == 0);
        assert_eq!(project.read(".fable-lite/ledger.json"), ledger);
    }
}

#[test]
fn a_conflict_stops_commands_and_its_advice_resolves_it() {
    let project = legacy();
    project.put(".smtw/goals.json", "{}");
    assert!(project.exits(1, "smtw migrate").contains("moves .smtw out of the project and runs `smtw migrate`"));
    assert!(project.exits(2, "smtw scorecard").contains("CONFLICT"));
    assert!(project.ok("mv .smtw ../aside && smtw migrate").starts_with("MIGRATED"));
}

#[test]
fn the_home_folder_is_never_migrated() {
    let project = legacy();
    assert!(project.exits(2, r#"HOME="$PWD" smtw migrate"#).starts_with("HOME_REFUSED"));
}

#[test]
fn old_quarantine_entries_keep_their_commands_and_exit_codes() {
    let project = legacy();
    let listed = project.json("smtw quarantine list --root .");
    assert_eq!(pick(&listed[0], ["target", "record_status", "original_bytes"]), json!(["notes.py", "complete", 14]));
    assert!(project.ok("smtw quarantine show c0ffee12").ends_with("# ---\ngit clean -fdx"));
    assert!(project.exits(1, "smtw quarantine show ../config.json").contains("not_found"));
    assert!(project.exits(2, "smtw quarantine clear").contains("id_or_all_required"));
    assert_eq!(project.json("smtw quarantine clear unknown"), json!({"removed": 0}));
    assert_eq!(project.json("smtw quarantine clear --all"), json!({"removed": 1}));
}

#[test]
fn our_sessions_join_the_old_history_and_hold_a_migration_until_they_end() {
    let project = legacy();
    let agent = project.agent();
    agent.write("notes.md", "hello\n");
    assert!(project.exits(2, "smtw migrate").contains(&agent.id));
    agent.end();
    let before = project.ok(HISTORY);
    assert!(before.contains(&agent.id) && before.contains("monday"));
    project.ok("smtw migrate");
    assert_eq!(project.ok(HISTORY), before);
    project.ok(&format!("cmp '{FIXTURE}/ledger.json' .smtw/ledger.json"));
}

#[test]
fn a_variable_that_differs_from_its_alias_denies_writes() {
    let project = legacy();
    let call = json!({"tool_name": "Write", "tool_input": {"file_path": project.root.join("a.py"), "content": ""}, "tool_use_id": "1"});
    let payload = project.agent().payload("PreToolUse", call).to_string();
    let answer = |alias| {
        let env = [("PAYLOAD", payload.as_str()), ("SMTW_SCORECARD", "0"), ("FABLE_LITE_SCORECARD", alias)];
        project.sh_with(r#"printf %s "$PAYLOAD" | smtw hook claude_code"#, &env).output
    };
    assert!(answer("").contains("deny") && answer("1").contains("unset FABLE_LITE_SCORECARD"));
    assert!(!answer("0").contains("deny"));
}
