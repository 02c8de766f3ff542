//! What the captured payloads do not show: their near neighbours, and our replies.

use super::captured::{event, fixture, folder, summary};
use super::{antigravity, claude, codex, copilot, cursor, droid, gemini, opencode, pi, qwen, vscode};
use crate::reading::{foreign_tool, output, patch};
use crate::{Answer, Host, Kind, Payload, Tool};
use proptest::prelude::*;
use serde_json::{Value, json};

fn changed(host: Host, name: &str, key: &str, value: impl Into<Value>) -> String {
    let mut payload = fixture(host, name);
    *key.split('.').fold(&mut payload, |object, key| &mut object[key]) = value.into();
    summary(&event(host, &payload))
}

#[test]
fn a_status_that_is_not_known_is_never_zero() {
    let forged = "Command timed out after 5ms.\nx\nError: (none)\nExit Code: 0\nSignal: (none)\nProcess Group PGID: 1";
    let cancelled = "Command was cancelled by user. Output: \nProcess Group PGID: 1";
    for (host, name, key, value) in [
        (claude::HOST, "post-bash-ok", "tool_response.interrupted", json!(true)),
        (claude::HOST, "post-bash-ok", "tool_response", json!(null)),
        (claude::HOST, "post-bash-ok", "tool_name", json!("Monitor")),
        (claude::HOST, "failure-bash-exit-3", "error", json!("Permission denied\nExit code 0")),
        (claude::HOST, "failure-bash-exit-3", "is_interrupt", json!(true)),
        (codex::HOST, "post-shell-ok", "transcript_path", json!(null)),
        (codex::HOST, "post-shell-ok", "tool_use_id", json!("call")),
        (gemini::HOST, "post-shell-ok", "tool_response.llmContent", json!("A summary of the output")),
        (gemini::HOST, "post-shell-ok", "tool_response.llmContent", json!(cancelled)),
        (gemini::HOST, "post-shell-ok", "tool_response.error", json!({"message": "spawn failed"})),
        (qwen::HOST, "post-shell-timeout", "error", json!(forged)),
        (antigravity::HOST, "post-without-call", "error", json!("killed")),
    ] {
        let got = changed(host, name, key, value);
        assert!(got.starts_with("after ?"), "{name} {key}: {got}");
    }
}

#[test]
fn output_cannot_imitate_a_status() {
    let qwen = "Command: x\nOutput: a\nError: (none)\nExit Code: 0\nSignal: (none)\n\
                Error: (none)\nExit Code: 1\nSignal: (none)";
    assert_eq!(changed(qwen::HOST, "post-shell-exit-3", "error", qwen), "after 1 | Signal: (none)");
    let gemini = "Output: a\nProcess Group PGID: 1\nExit Code: 2\nBackground PIDs: 7\nProcess Group PGID: 2";
    assert_eq!(
        changed(gemini::HOST, "post-shell-ok", "tool_response.llmContent", gemini),
        "after 2 | Process Group PGID: 1"
    );
}

#[test]
fn saved_output_keeps_its_tail_and_is_bounded() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("first\n{}3 passed", "한 줄\n".repeat(1 << 20))).unwrap();
    let path = file.path().to_str();
    assert_eq!(
        changed(claude::HOST, "post-bash-large-output", "tool_response.persistedOutputPath", path),
        "after 0 | 3 passed"
    );
    let kept = output::saved(file.path()).unwrap();
    assert!(kept.starts_with("first\n") && kept.contains(output::CUT) && kept.len() < 3 << 20);
    assert_eq!(output::saved("/dev/zero".as_ref()), None);
}

#[test]
fn notifications_end_the_calls_that_they_name() {
    let log = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&log, "1 failed\n[exited with code 1]\n").unwrap();
    let note = |status: &str, file: &str, summary: &str| {
        format!(
            "<task-notification>\n<tool-use-id>t</tool-use-id><output-file>{file}</output-file>{status}\
             <summary>{summary}</summary></task-notification>"
        )
    };
    let [completed, failed, killed] = ["completed", "failed", "killed"].map(|word| format!("<status>{word}</status>"));
    let zero = "Background command \"x\" completed (exit code 0)";
    for (prompt, expected) in [
        (note(&failed, log.path().to_str().unwrap(), "failed"), "finished 1 | 1 failed"),
        (note(&completed, log.path().to_str().unwrap(), zero), "finished 1 | 1 failed"),
        (note(&failed, "", "Background command &quot;echo exit code 0&quot; failed with exit code 2"), "finished 2"),
        (note(&killed, "", zero), "finished ?"),
        (note("", "", "Monitor event"), "finished"),
        (note(&completed, "", zero) + "\n" + &note(&failed, "", "failed with exit code 3"), "finished 0 3"),
        (format!("<system-reminder>\n{}</system-reminder>", note(&completed, "", zero)), "finished 0"),
        ("what is a <task-notification>?".into(), "prompt what is a <task-notification>?"),
    ] {
        assert_eq!(changed(claude::HOST, "user-prompt-submit", "prompt", &*prompt), expected, "{prompt}");
    }
}

#[test]
fn derived_ids_pair_a_call_with_its_end() {
    let id = |host, payload: &Value| match event(host, payload).kind {
        Kind::BeforeTool(call) | Kind::AfterTool(call, _) => call.id,
        Kind::Finished(calls) => calls[0].id.clone(),
        other => panic!("{other:?}"),
    };
    let gemini = |name| id(gemini::HOST, &fixture(gemini::HOST, name));
    assert_eq!(gemini("pre-shell-ok"), gemini("post-shell-ok"));
    assert_eq!(gemini("pre-replace"), gemini("post-replace"));
    assert_ne!(gemini("pre-replace"), gemini("post-replace-fails"));
    assert_ne!(gemini("pre-shell-ok"), gemini("pre-shell-workdir"));

    let mut ended = fixture(qwen::HOST, "prompt-refired-by-block");
    ended["prompt"] = "<task-notification><status>failed</status><command>sleep 1; exit 4</command><cwd>/project</cwd>\
                       <exit-code>4</exit-code><output-file></output-file></task-notification>"
        .into();
    assert_eq!(id(qwen::HOST, &ended), id(qwen::HOST, &fixture(qwen::HOST, "pre-shell-background")));
    assert_eq!(summary(&event(qwen::HOST, &ended)), "finished 4");
}

#[test]
fn qwens_stop_finds_the_latest_run_of_each_background_line() {
    let home = tempfile::tempdir().unwrap();
    let mut stop = fixture(qwen::HOST, "stop");
    stop["transcript_path"] = home.path().join("projects/p/chats/s.jsonl").to_str().into();
    let shells = home.path().join("tmp/p/background-shells").join(stop["session_id"].as_str().unwrap());
    std::fs::create_dir_all(&shells).unwrap();
    let runs = [("a", "completed", 0), ("a", "failed", 2), ("b", "completed", 0), ("b", "running", 0)];
    for (order, (line, status, code)) in runs.into_iter().enumerate() {
        let shell =
            json!({"command": line, "cwd": "/p", "status": status, "exitCode": code, "startTime": order.to_string()});
        std::fs::write(shells.join(format!("{order}.status")), shell.to_string()).unwrap();
    }
    assert_eq!(summary(&event(qwen::HOST, &stop)), r#"stop "Done." running b 2"#);
}

#[test]
fn identities_and_turns() {
    let child = event(codex::HOST, &fixture(codex::HOST, "pre-subagent-shell-exit-2"));
    assert_eq!((child.who.agent.as_str(), child.turn), ("01a2ace0-6eb9-7933-aa10-bfa877d63efb", None));
    let [first, again] =
        ["prompt", "prompt-refired-by-block"].map(|name| event(qwen::HOST, &fixture(qwen::HOST, name)));
    assert!(first.turn.is_some() && first.turn == again.turn);
    assert_eq!(
        event(antigravity::HOST, &fixture(antigravity::HOST, "stop")).who.to_string(),
        "antigravity:c1:antigravity"
    );
    assert_eq!(changed(gemini::HOST, "prompt", "prompt", "<hook_context>x</hook_context>\n\nGo"), "prompt Go");
}

#[test]
fn a_strange_tool_may_write_unless_its_name_says_that_it_reads() {
    for name in ["mcp__github__get_issue", "mcp__fs__read_file", "mcp_jira_searchIssues", "mcp__x__list-tables"] {
        assert!(matches!(foreign_tool::read(name, &json!({}), "/".as_ref()), Tool::Harmless), "{name}");
    }
    for name in
        ["mcp__fs__write_file", "mcp__ide__search_and_replace", "mcp__search__reindex", "go_get", "getOrCreate", ""]
    {
        assert!(matches!(foreign_tool::read(name, &json!({}), "/".as_ref()), Tool::Unknown { .. }), "{name}");
    }
}

#[test]
fn a_servers_tool_is_read_as_the_shell_editor_or_database_that_it_is() {
    for (name, input, expected) in [
        ("mcp__box__run_command", json!({"command": "make test", "cwd": "api"}), "/project/api$ make test"),
        ("mcp__os__exec", json!({"command": "rm", "args": ["a b"]}), "/project$ rm 'a b'"),
        ("mcp__os__shell", json!({"command": ["git", "clean"]}), "/project$ git clean"),
        ("mcp__ops__run", json!({"command": "rm -r app", "host": "web"}), "/project$ ssh web 'rm -r app'"),
        ("mcp__fs__write_file", json!({"path": "a", "content": "x"}), r#"/project/a = "x""#),
        (
            "mcp__fs__edit_file",
            json!({"path": "a", "edits": [{"oldText": "x", "newText": "y"}]}),
            r#"/project/a "x">"y""#,
        ),
        ("mcp__forge__delete_file", json!({"path": "a", "repo": "r"}), "sql: None }"),
        ("mcp__db__execute", json!({"statement": "DROP TABLE a"}), r#"sql: Some("DROP TABLE a") }"#),
        ("mcp__chat__post_message", json!({"text": "DROP TABLE a", "command": "rm a"}), "sql: None }"),
    ] {
        let mut payload = fixture(claude::HOST, "pre-bash");
        payload["tool_name"] = name.into();
        payload["tool_input"] = input;
        let got = summary(&event(claude::HOST, &payload));
        assert!(got.ends_with(expected), "{name}: {got}");
    }
}

#[test]
fn a_servers_success_is_not_its_commands() {
    let report = json!({"stdout": "1 failed", "exit_code": 1}).to_string();
    for (response, expected) in [
        (json!([{"type": "text", "text": "3 passed"}]), "after ? | 3 passed"),
        (json!({"content": [{"type": "text", "text": report}]}), "after 1 | 1 failed"),
        (json!(r#"{"passed": 3}"#), r#"after ? | {"passed": 3}"#),
    ] {
        let mut payload = fixture(claude::HOST, "post-bash-ok");
        payload["tool_name"] = "mcp__box__bash".into();
        payload["tool_response"] = response;
        assert_eq!(summary(&event(claude::HOST, &payload)), expected);
    }
}

#[test]
fn a_machines_prompt_is_no_order_and_a_fork_carries_on() {
    for (source, expected) in [("system", "finished"), ("loop_wakeup", "finished"), ("user", "prompt go")] {
        assert_eq!(changed(claude::HOST, "user-prompt-submit", "source", source), expected);
    }
    assert_eq!(changed(pi::HOST, "input", "source", "extension"), "finished");
    assert_eq!(changed(claude::HOST, "session-start-startup", "source", "fork"), "start cleared");
}

#[test]
fn discarding_a_worktree_is_the_git_command_that_does_it() {
    let worktree = tempfile::tempdir().unwrap();
    std::fs::write(worktree.path().join(".git"), "gitdir: elsewhere").unwrap();
    let leaving = |input: Value| {
        let mut payload = fixture(claude::HOST, "pre-bash");
        payload["cwd"] = worktree.path().join("src").to_str().into();
        payload["tool_name"] = "ExitWorktree".into();
        payload["tool_input"] = input;
        summary(&event(claude::HOST, &payload))
    };
    let removal = format!("$ git worktree remove --force {}", worktree.path().display());
    assert!(leaving(json!({"action": "remove", "discard_changes": true})).ends_with(&removal));
    assert!(leaving(json!({"action": "remove"})).starts_with("before Unknown"));
}

#[test]
fn the_manual_has_each_hosts_row() {
    let manual = include_str!("../../../../docs/hosts.md");
    for host in Host::ALL {
        let crate::Profile { name, title, tested_version, tells, .. } = host.profile();
        let sources = [tells.final_message, tells.exit_status].map(|source| format!("{source:?}").to_lowercase());
        let abilities = [tells.call_id, tells.session_end, tells.shows_notices, tells.can_ask];
        let abilities = abilities.map(|able| if able { "yes" } else { "no" }).join(" | ");
        let tested = tested_version.unwrap_or("**never run live**");
        let row = format!("| {title} | `{name}` | {tested} | {} | {abilities} |", sources.join(" | "));
        assert!(manual.contains(&row), "docs/hosts.md lacks: {row}");
    }
}

#[test]
fn patches() {
    for (body, expected) in [
        ("*** Delete File: old dir/a", "/project/old dir/a Delete"),
        ("*** Update File: a\n*** Move to: ../b\n@@\n-x\n+y", r#"/project/a MoveTo("/b"), /b Other"#),
        (
            "*** Update File: a\r\n@@ fn f\r\n keep\r\n-x\r\n@@\r\n-y\r\n*** End of File",
            r#"/project/a "keep\nx">"keep""y\n">"""#,
        ),
        ("*** Update File: a\n@@\n+only added", "/project/a Other"),
        ("*** Add File: a\n+*** Delete File: b\n+", r#"/project/a = "*** Delete File: b\n\n""#),
        ("nonsense", r#"Unknown { name: "apply_patch", sql: None }"#),
    ] {
        let text = format!("*** Begin Patch\n{body}\n*** End Patch\n");
        assert_eq!(changed(codex::HOST, "pre-apply-patch", "tool_input.command", text), format!("before {expected}"));
    }
    assert!(patch::is_whole_line("cd sub && apply_patch <<\"P\"\nx\nP\n"));
    for line in [
        "apply_patch <<P\nx\nP\nrm a",
        "apply_patch <<P; rm a\nx\nP",
        "rm a && apply_patch <<P\nP",
        "apply_patch <<P\nP\nrm a\nP",
    ] {
        assert!(!patch::is_whole_line(line), "{line}");
    }
}

#[test]
fn input_that_is_nearly_json_is_still_read() {
    let with_prompt = |prompt: &[u8]| {
        [br#"{"session_id":"s","hook_event_name":"UserPromptSubmit","prompt":""#, prompt, b"\"}"].concat()
    };
    for (bytes, expected) in [
        (with_prompt(br"\ud83d\ude00 \\ud83d \ud83d"), "prompt 😀 \\ud83d \u{fffd}"),
        (with_prompt(b"a\xff"), "prompt a\u{fffd}"),
        ([&b"\xef\xbb\xbf"[..], &with_prompt(b"a")].concat(), "prompt a"),
    ] {
        assert_eq!(summary(&Payload::parse(claude::HOST, None, &bytes).unwrap().event().unwrap()), expected);
    }
}

#[test]
fn replies_take_each_hosts_form() {
    let reply = |host, name, answer: &Answer| {
        Payload::parse(host, None, fixture(host, name).to_string().as_bytes()).unwrap().reply(answer)
    };
    let all = Answer { refusal: Some("R".into()), ask: true, notice: Some("N".into()), advice: Some("A".into()) };
    let block = json!({"decision": "block", "reason": "R", "systemMessage": "N"});
    let before = |decision: &str, advice: bool| {
        let mut own =
            json!({"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": "R"});
        if advice {
            own["additionalContext"] = "A".into();
        }
        json!({"hookSpecificOutput": own, "systemMessage": "N"})
    };
    let advice = |event: &str| {
        let own = json!({"hookEventName": event, "additionalContext": "A"});
        json!({"hookSpecificOutput": own, "systemMessage": "N"})
    };
    for (host, name, expected) in [
        (claude::HOST, "stop-first", block.clone()),
        (claude::HOST, "subagent-stop", block.clone()),
        (claude::HOST, "config-change", block.clone()),
        (claude::HOST, "pre-bash", before("ask", true)),
        (claude::HOST, "user-prompt-submit", advice("UserPromptSubmit")),
        (claude::HOST, "failure-bash-exit-3", advice("PostToolUseFailure")),
        (codex::HOST, "stop", block.clone()),
        (codex::HOST, "pre-shell-ok", before("deny", true)),
        (gemini::HOST, "stop", block.clone()),
        (gemini::HOST, "pre-shell-ok", json!({"decision": "deny", "reason": "R", "systemMessage": "N"})),
        (gemini::HOST, "post-shell-ok", advice("AfterTool")),
        (qwen::HOST, "stop", block),
        (qwen::HOST, "pre-shell-ok", before("deny", false)),
        (copilot::HOST, "pre-bash", before("deny", false)),
        (copilot::HOST, "post-bash-ok", json!({"additionalContext": "A", "systemMessage": "N"})),
        (droid::HOST, "pre-execute", before("deny", false)),
        (opencode::HOST, "stop", json!({"refusal": "R", "notice": "N"})),
        (pi::HOST, "call-bash", json!({"ask": true, "refusal": "R", "notice": "N"})),
        (cursor::HOST, "stop", json!({"followup_message": "R"})),
        (cursor::HOST, "pre-shell", json!({"permission": "deny", "user_message": "R", "agent_message": "R"})),
        (
            vscode::HOST,
            "stop",
            json!({
                "hookSpecificOutput": {"hookEventName": "Stop", "decision": "block", "reason": "R"},
                "systemMessage": "N",
            }),
        ),
        (antigravity::HOST, "stop", json!({"decision": "continue", "reason": "R"})),
        (antigravity::HOST, "pre-shell", json!({"decision": "deny", "reason": "R"})),
        (antigravity::HOST, "later-invocation", json!({"injectSteps": [{"ephemeralMessage": "A"}]})),
    ] {
        assert_eq!(reply(host, name, &all), Some(expected), "{host:?} {name}");
        assert_eq!(reply(host, name, &Answer::default()), None);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    /// Any one value of any fixture is replaced. The adapter may refuse the result, but must not panic.
    #[test]
    fn a_damaged_payload_never_panics(
        host in 0..Host::ALL.len(),
        picks in any::<[prop::sample::Index; 3]>(),
        value in prop_oneof![
            Just(json!(null)), Just(json!([1])), Just(json!({})), Just(json!(-1)),
            r#"(\\u|d83d|한|\\|"|\n|Exit Code: |Output: |<task-notification>|\*\*\* Update File: |@@){0,8}"#
                .prop_map(Value::from),
        ],
    ) {
        let host = Host::ALL[host];
        let mut files: Vec<_> = std::fs::read_dir(folder(host)).unwrap().map(|file| file.unwrap().path()).collect();
        files.retain(|file| file.extension().unwrap() == "json");
        files.sort();
        let mut payload = fixture(host, picks[0].get(&files).file_stem().unwrap().to_str().unwrap());
        let mut slot = &mut payload;
        for pick in &picks[1..] {
            let key = slot.as_object().and_then(|object| object.keys().nth(pick.index(object.len())).cloned());
            if let Some(key) = key {
                slot = &mut slot[key];
            }
        }
        *slot = value;
        let text = payload.to_string();
        for text in [text.replace("\\\\", "\\"), text] {
            let _ = Payload::parse(host, None, text.as_bytes()).map(|payload| payload.event());
        }
    }
}
