//! Events that come through another host's file, through two files, or from an agent that we do not know.

use super::stand_in::{StandIn, registered, run_hook};
use super::{DONE, GOOD, project};
use crate::support::Scratch;
use serde_json::{Value, json};

fn fire(project: &Scratch, file: &str, event: &str, mut fields: Value) -> Value {
    fields["hook_event_name"] = event.into();
    fields["cwd"] = project.root.to_str().into();
    let (_, line) = registered(&project.read(file)).into_iter().find(|(name, _)| name == event).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(20));
    serde_json::from_slice(&run_hook(project, &line, fields.to_string().as_bytes()).stdout).unwrap_or_default()
}

#[test]
fn an_event_that_comes_through_three_files_counts_once() {
    let project = project("claude_code,copilot_cli");
    project.ok("smtw init --scope user --host copilot_cli");
    StandIn::start(&project, "copilot_cli", "s").write("calc.sh", GOOD);
    let files = [".claude/settings.json", ".github/hooks/smtw.json", "../home/.copilot/hooks/smtw.json"];
    let blocks = || {
        let stop =
            |file: &str| json!({"session_id": "s", "timestamp": file, "transcript_path": "", "stop_reason": "end"});
        files.iter().filter(|file| fire(&project, file, "Stop", stop(file))["decision"] == "block").count()
    };
    assert_eq!([blocks(), blocks(), blocks()], [1, 1, 0]);
}

#[test]
fn an_agent_that_we_cannot_read_is_told_of_once_and_never_held() {
    let project = project("claude_code");
    let send = |event: &str| {
        let fields = json!({"threadId": "t", "sessionId": "s", "toolName": "exec", "toolInput": {"cmd": "ls"}});
        fire(&project, ".claude/settings.json", event, fields)
    };
    assert!(send("SessionStart")["systemMessage"].as_str().unwrap().contains("cannot read"));
    let before = send("PreToolUse");
    project.put("calc.sh", GOOD);
    assert_eq!([before, send("PostToolUse"), send("Stop")], [Value::Null, Value::Null, Value::Null]);
}

#[test]
fn a_background_run_in_copilot_counts_when_its_shell_is_read() {
    for (code, decision) in [(0, Value::Null), (1, json!("block"))] {
        let project = project("copilot_cli");
        let agent = StandIn::start(&project, "copilot_cli", "s");
        agent.write("calc.sh", GOOD);
        let call = |event: &str, tool: &str, input: &Value, told: &str| {
            let result = json!({"result_type": "success", "text_result_for_llm": told});
            let fields = json!({"session_id": "s", "tool_name": tool, "tool_input": input, "tool_result": result});
            fire(&project, ".github/hooks/smtw.json", event, fields)
        };
        let launch = json!({"command": "sh check.sh", "mode": "async"});
        call("PreToolUse", "Bash", &launch, "");
        call("PostToolUse", "Bash", &launch, "<command started in background with shellId: 7>");
        assert_eq!(agent.stop("The check is running in the background."), None);
        let told = format!("checking\n<shellId: 7 completed with exit code {code}>");
        call("PostToolUse", "read_bash", &json!({"shellId": "7"}), &told);
        assert_eq!(json!(agent.stop(DONE).map(|_| "block")), decision);
    }
}

#[test]
fn cursors_final_message_comes_from_the_event_before_its_stop() {
    let project = project("cursor");
    StandIn::start(&project, "cursor", "s").write("calc.sh", GOOD);
    let stop_after = |text: &str| {
        let fields = json!({"conversation_id": "s", "cursor_version": "3.7", "text": text});
        fire(&project, ".cursor/hooks.json", "afterAgentResponse", fields.clone());
        fire(&project, ".cursor/hooks.json", "stop", fields)["followup_message"].is_string()
    };
    assert_eq!([stop_after("Should it round up or down?"), stop_after(DONE)], [false, true]);
}

#[test]
fn copilots_final_message_is_waited_for() {
    let project = project("copilot_cli");
    StandIn::start(&project, "copilot_cli", "s").write("calc.sh", GOOD);
    let record = |kind: &str, second: u32, content: &str| {
        let time = format!("2026-06-01T10:00:0{second}Z");
        json!({"type": kind, "timestamp": time, "data": {"content": content}})
    };
    project.put("../home/events", &format!("{}\n", record("assistant.message", 1, DONE)));
    let late = format!("{}\n{}\n", record("assistant.message", 2, "Round up or down?"), record("hook.start", 3, ""));
    let stop = json!({
        "hook_event_name": "Stop", "session_id": "s", "cwd": project.root, "timestamp": "2026-06-01T10:00:03Z",
        "transcript_path": project.home.join("events"), "stop_reason": "end_turn",
    });
    let line = r#"(sleep 0.3; echo "$LATE" >> ~/events) & echo "$STOP" | COPILOT_CLI=1 smtw hook copilot_cli; wait"#;
    let said = project.sh_with(line, &[("LATE", late.trim()), ("STOP", &stop.to_string())]).output;
    assert!(said.contains("calc.sh") && !said.contains("\"decision\""), "{said}");
}

#[test]
fn a_result_that_one_plugin_has_added_to_is_not_a_second_run() {
    let project = project("opencode");
    StandIn::start(&project, "opencode", "s");
    let input = json!({"tool": "bash", "callID": "c", "args": {"command": "sh check.sh"}});
    for (line, shown) in [("smtw hook opencode --user", "checking"), ("smtw hook opencode", "checking\n\nadvice")] {
        let event = json!({
            "hook_event_name": "tool.execute.after", "session_id": "s", "cwd": project.root, "input": input,
            "output": {"output": shown, "metadata": {"exit": 0}},
        });
        run_hook(&project, line, event.to_string().as_bytes());
    }
    assert_eq!(project.ok("smtw log").matches("`sh check.sh` passed").count(), 1);
}
