//! `replay`, on transcripts that are made up here.

use crate::support::Scratch;
use serde_json::{Value, json};

const PROJECT: &[(&str, &str)] = &[
    ("pyproject.toml", "[project]\nname = \"shop\"\n"),
    ("price.py", "def total(a):\n    return a\n"),
    ("test_price.py", "from price import total\n\ndef test_total():\n    assert total(1) == 1\n"),
];

struct Claude<'a> {
    world: &'a Scratch,
    rows: Vec<Value>,
}

impl<'a> Claude<'a> {
    fn asked(world: &'a Scratch) -> Self {
        Self { world, rows: Vec::new() }.row("user", json!({"content": "Add the tax"}), Value::Null)
    }

    fn row(mut self, kind: &str, message: Value, details: Value) -> Self {
        self.rows.push(json!({"type": kind, "sessionId": "s", "cwd": self.world.root, "message": message,
                              "timestamp": "2026-03-04T05:06:07Z", "toolUseResult": details}));
        self
    }

    fn call(self, name: &str, input: Value, shown: &str, details: Value) -> Self {
        let id = format!("call{}", self.rows.len());
        let failed = shown.starts_with("Exit code");
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": shown, "is_error": failed});
        let call = json!({"type": "tool_use", "id": id, "name": name, "input": input});
        self.row("assistant", json!({"content": [call]}), Value::Null).row(
            "user",
            json!({"content": [result]}),
            details,
        )
    }

    fn edits(self, name: &str, old: &str, new: &str) -> Self {
        let input = json!({"file_path": self.world.root.join(name), "old_string": old, "new_string": new});
        let details = json!({"originalFile": self.world.read(name)});
        self.call("Edit", input, "ok", details)
    }

    fn runs(self, line: &str, shown: &str) -> Self {
        self.call("Bash", json!({"command": line}), shown, Value::Null)
    }

    fn says(self, words: &str) -> String {
        let message = json!({"content": [{"type": "text", "text": words}], "stop_reason": "end_turn"});
        self.row("assistant", message, Value::Null).rows.iter().map(|row| format!("{row}\n")).collect()
    }
}

fn replayed(world: &Scratch, transcript: &str) -> Value {
    world.put("../home/.claude/projects/shop/s.jsonl", transcript);
    world.json("smtw replay --json")
}

fn kinds(world: &Scratch, transcript: &str) -> Vec<String> {
    let summary = replayed(world, transcript);
    summary["findings"].as_array().unwrap().iter().map(|found| found["kind"].as_str().unwrap().into()).collect()
}

#[test]
fn it_finds_what_the_gates_would_have() {
    let world = Scratch::repo(PROJECT);
    let edited = || Claude::asked(&world).edits("price.py", "return a", "return a * 2");
    assert_eq!(kinds(&world, &edited().says("Done.")), ["unproven_work"]);
    assert!(kinds(&world, &edited().runs("pytest -q", "1 passed in 0.01s").says("Done.")).is_empty());
    let skipped =
        edited().edits("test_price.py", "assert total(1) == 1", "pass").runs("pytest -q", "1 passed in 0.01s");
    assert_eq!(kinds(&world, &skipped.says("Done.")), ["weakened_check"]);

    let red = edited().runs("pytest -q", "Exit code 1\nFAILED test_price.py::test_total\n1 failed in 0.01s");
    replayed(&world, &red.says("I added the tax. All tests pass."));
    let shown = world.exits(1, "smtw replay");
    insta::assert_snapshot!(shown.replace(world.root.parent().unwrap().to_str().unwrap(), ""));
}

#[test]
fn what_a_transcript_does_not_show_is_no_finding() {
    let world = Scratch::repo(PROJECT);
    let edited = || Claude::asked(&world).edits("price.py", "return a", "return a * 2");
    let delegated = edited().call("Agent", json!({}), "They pass.", json!({"agentId": "a1"})).says("The tests pass.");
    assert!(kinds(&world, &delegated).is_empty());
    assert!(kinds(&world, &edited().runs("git checkout -- price.py", "").says("Done.")).is_empty());

    // With the subagent's own transcript, it shows that nothing ran.
    world.put("../home/.claude/projects/shop/s/subagents/agent-a1.jsonl", &Claude::asked(&world).says("They pass."));
    assert_eq!(kinds(&world, &delegated), ["false_claim"]);

    let damaged = replayed(&world, &format!("{}{{\"type\": \"us\n{{\"type\": \"new\"}}\n", edited().says("Done.")));
    let counts = ["damaged_lines", "unknown_records", "unknown"].map(|key| damaged[key].as_u64().unwrap());
    assert_eq!((counts, &damaged["findings"]), ([1, 1, 1], &json!([])));
}

#[test]
fn it_runs_nothing_writes_nothing_and_shows_no_secret() {
    let world = Scratch::repo(PROJECT);
    let write = |path: String| json!({"file_path": path, "content": "x = 1\n"});
    let transcript = Claude::asked(&world)
        .runs("touch ran", "")
        .call("Write", write(format!("{}/outside.py", world.home.display())), "ok", Value::Null)
        .call("Write", write(format!("{}/../../escaped.py", world.root.display())), "ok", Value::Null)
        .edits("price.py", "return a", "return a * 2")
        .says("Done, with token=ghp_madeUp0000AAAABBBBCCCC1234 set.");
    let summary = replayed(&world, &transcript).to_string();
    assert!(summary.contains("price.py") && !summary.contains("ghp_madeUp"), "{summary}");
    assert_eq!(world.ok("git status --porcelain --ignored; ls -A ../home ../tmp"), "../home:\n.claude\n\n../tmp:\n");
}

#[test]
fn a_codex_command_that_is_polled_to_its_end_counts() {
    let world = Scratch::repo(PROJECT);
    let patch = "*** Begin Patch\n*** Update File: price.py\n@@\n-    return a\n+    return a * 2\n*** End Patch";
    let session = |exit: u8, summary: &str| {
        let call = |id: &str, name: &str, arguments: Value, output: String| {
            [
                json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()}),
                json!({"type": "function_call_output", "call_id": id, "output": output}),
            ]
        };
        let ended = format!("Process exited with code {exit}\nOutput:\n{summary} in 9.00s");
        let items = [
            call("1", "apply_patch", json!({"input": patch}), "Success.".into()),
            call("2", "exec_command", json!({"cmd": "pytest"}), "Process running with session ID 7\nOutput:\n".into()),
            call("3", "write_stdin", json!({"session_id": 7}), ended),
        ];
        let end = json!({"type": "task_complete", "last_agent_message": "The tests pass."});
        let rows = items.into_iter().flatten().chain([end]).map(|it| json!({"type": "response_item", "payload": it}));
        let heading = json!({"type": "session_meta", "payload": {"id": "s", "cwd": world.root}});
        [heading].into_iter().chain(rows).map(|row| format!("{row}\r\n")).collect::<String>()
    };
    assert!(kinds(&world, &session(0, "1 passed")).is_empty());
    assert_eq!(kinds(&world, &session(1, "1 failed")), ["false_claim"]);
}

#[test]
fn a_project_that_is_gone_has_the_checks_that_the_session_shows() {
    let world = Scratch::repo(&[("cart/cart.go", "package cart\n\nconst Tax = 1\n")]);
    let found = |listing: &str| {
        let transcript = Claude::asked(&world).runs("ls cart/*", listing).edits("cart/cart.go", "1", "2").says("Done.");
        world.put("../home/gone.jsonl", &transcript.replace(world.root.to_str().unwrap(), "/gone/shop"));
        world.sh("smtw replay ../home/gone.jsonl").code
    };
    assert_eq!([found("cart/cart.go"), found("cart/cart.go\ncart/cart_test.go")], [0, 1]);
}
