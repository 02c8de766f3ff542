//! Plays an agent's calls through the hooks that a project has registered, in one host's own dialect.

use crate::init::HOSTS;
use crate::support::{Ran, Scratch};
use serde_json::{Value, json};
use std::cell::Cell;
use std::io::Write;
use std::process::{Output, Stdio};
use std::time::Duration;

pub struct StandIn<'a> {
    project: &'a Scratch,
    host: &'static str,
    session: &'static str,
    turn: Cell<u32>,
    step: Cell<u32>,
}

/// Runs a registered line as hosts do.
pub fn run_hook(project: &Scratch, line: &str, input: &[u8]) -> Output {
    let mut command = project.command("/bin/sh");
    command.args(["-c", line]).env("CLAUDE_PROJECT_DIR", &project.root);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A hook need not read all of it.
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap()
}

/// Each event in a hooks file, with our line for it.
pub fn registered(text: &str) -> Vec<(String, String)> {
    let settings: Value = serde_json::from_str(text).unwrap();
    let events = settings.get("smtw").unwrap_or(&settings["hooks"]).as_object().unwrap();
    let line = |item: &Value| item.pointer("/hooks/0").unwrap_or(item)["command"].as_str().unwrap().to_owned();
    events.iter().map(|(event, items)| (event.clone(), line(&items[0]))).collect()
}

impl<'a> StandIn<'a> {
    pub fn start(project: &'a Scratch, host: &'static str, session: &'static str) -> Self {
        let agent = Self { project, host, session, turn: Cell::new(0), step: Cell::new(0) };
        agent.fire("SessionStart", json!({"source": "startup"}));
        agent.prompt("Change the code as we discussed in the ticket");
        agent
    }

    pub fn prompt(&self, text: &str) {
        self.turn.set(self.turn.get() + 1);
        self.transcribe(json!({"step_index": self.next_step(), "type": "USER_INPUT", "content": text}));
        self.model_call(text);
    }

    fn model_call(&self, text: &str) {
        match self.host {
            "gemini_cli" => self.fire("BeforeAgent", json!({"prompt": text})),
            "antigravity" => self.fire("PreInvocation", json!({"invocationNum": 0})),
            _ => self.fire("UserPromptSubmit", json!({"prompt": text})),
        };
    }

    /// Why the stop was sent back, if it was.
    pub fn stop(&self, message: &str) -> Option<String> {
        self.transcribe(json!({"step_index": self.next_step(), "type": "PLANNER_RESPONSE", "content": message}));
        let (reply, block) = match self.host {
            "gemini_cli" => (self.fire("AfterAgent", json!({"prompt_response": message})), "block"),
            "antigravity" => {
                (self.fire("Stop", json!({"terminationReason": "NO_TOOL_CALL", "fullyIdle": true})), "continue")
            }
            _ => (self.fire("Stop", json!({"last_assistant_message": message})), "block"),
        };
        let reason = (reply["decision"] == block).then(|| reply["reason"].as_str().unwrap().to_owned())?;
        if matches!(self.host, "gemini_cli" | "qwen_code" | "antigravity") {
            self.model_call(&reason);
        }
        Some(reason)
    }

    /// Why a command would be denied, if it would. It is never run.
    pub fn attempt(&self, line: &str) -> Option<String> {
        self.before(&self.shell_call(line))
    }

    pub fn run(&self, line: &str) -> Ran {
        let call = self.shell_call(line);
        assert_eq!(self.before(&call), None, "{}: {line}", self.host);
        let mark = match self.host {
            "claude_code" => "CLAUDE_CODE_SESSION_ID",
            "codex_cli" => "CODEX_SESSION_ID",
            "gemini_cli" => "GEMINI_CLI",
            "qwen_code" => "QWEN_CODE_SESSION_ID",
            _ => "ANTIGRAVITY_CONVERSATION_ID",
        };
        let ran = self.project.sh_with(line, &[(mark, self.session)]);
        self.after_shell(call, ran.code, ran.output.trim_end());
        ran
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.project.root.join(name);
        let call = match self.host {
            "claude_code" => self.call("Write", json!({"file_path": path, "content": text})),
            "codex_cli" => {
                let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
                self.call(
                    "apply_patch",
                    json!({"command": format!("*** Begin Patch\n*** Add File: {name}\n{lines}*** End Patch")}),
                )
            }
            "antigravity" => self.call("write_to_file", json!({"TargetFile": path, "CodeContent": text})),
            _ => self.call("write_file", json!({"file_path": name, "content": text})),
        };
        assert_eq!(self.before(&call), None, "{}: writing {name}", self.host);
        self.project.put(name, text);
        self.fire(if self.host == "gemini_cli" { "AfterTool" } else { "PostToolUse" }, call);
    }

    fn shell_call(&self, line: &str) -> Value {
        match self.host {
            "claude_code" | "codex_cli" => self.call("Bash", json!({"command": line})),
            "antigravity" => self.call("run_command", json!({"CommandLine": line, "Cwd": self.project.root})),
            _ => self.call("run_shell_command", json!({"command": line})),
        }
    }

    fn call(&self, name: &str, input: Value) -> Value {
        let step = self.next_step();
        match self.host {
            "gemini_cli" => json!({"tool_name": name, "tool_input": input}),
            "antigravity" => json!({"stepIdx": step, "toolCall": {"name": name, "args": input}}),
            _ => json!({"tool_name": name, "tool_input": input, "tool_use_id": format!("call_{step}")}),
        }
    }

    fn before(&self, call: &Value) -> Option<String> {
        let reply = self.fire(if self.host == "gemini_cli" { "BeforeTool" } else { "PreToolUse" }, call.clone());
        let (decision, reason) = match self.host {
            "gemini_cli" | "antigravity" => (&reply["decision"], &reply["reason"]),
            _ => (
                &reply["hookSpecificOutput"]["permissionDecision"],
                &reply["hookSpecificOutput"]["permissionDecisionReason"],
            ),
        };
        assert!(decision.is_null() || decision == "deny", "{reply}");
        reason.as_str().map(Into::into)
    }

    fn after_shell(&self, mut call: Value, code: i32, output: &str) {
        let qwen = format!("Command: x\nOutput: {output}\nError: (none)\nExit Code: {code}\nSignal: (none)");
        let (event, key, value) = match (self.host, code) {
            ("claude_code", 0) => ("PostToolUse", "tool_response", json!({"stdout": output})),
            ("claude_code", _) => ("PostToolUseFailure", "error", json!(format!("Exit code {code}\n{output}"))),
            ("qwen_code", 0) => ("PostToolUse", "tool_response", json!({"llmContent": qwen})),
            ("qwen_code", _) => ("PostToolUseFailure", "error", json!(qwen)),
            ("gemini_cli", _) => {
                let status = if code == 0 { String::new() } else { format!("Exit Code: {code}\n") };
                let text = format!(
                    "<untrusted_context>\nOutput: {output}\n{status}Process Group PGID: 7\n</untrusted_context>"
                );
                ("AfterTool", "tool_response", json!({"llmContent": text, "returnDisplay": output}))
            }
            ("codex_cli", _) => {
                let item = json!({
                    "type": "CommandExecution", "id": call["tool_use_id"], "exit_code": code, "aggregated_output": output,
                    "status": if code == 0 { "completed" } else { "failed" },
                });
                self.transcribe(
                    json!({"payload": {"type": "item_completed", "turn_id": self.turn_id(), "item": item}}),
                );
                ("PostToolUse", "tool_response", json!(output))
            }
            _ => {
                let content = format!("The command exited with code {code}.\nOutput:\n{output}");
                self.transcribe(json!({"step_index": call["stepIdx"], "content": content}));
                ("PostToolUse", "error", json!(""))
            }
        };
        call[key] = value;
        self.fire(event, call);
    }

    fn fire(&self, event: &str, mut payload: Value) -> Value {
        let (root, transcript) = (&self.project.root, self.project.home.join(self.session));
        let mut common =
            json!({"session_id": self.session, "cwd": root, "hook_event_name": event, "transcript_path": transcript});
        match self.host {
            "antigravity" => {
                common = json!({"conversationId": self.session, "workspacePaths": [root], "transcriptPath": transcript})
            }
            "codex_cli" => common["turn_id"] = self.turn_id().into(),
            "gemini_cli" => {}
            _ => common["prompt_id"] = self.turn_id().into(),
        }
        payload.as_object_mut().unwrap().append(common.as_object_mut().unwrap());
        let (_, file) = HOSTS.into_iter().find(|(host, _)| *host == self.host).unwrap();
        let (_, line) = registered(&self.project.read(file)).into_iter().find(|(name, _)| name == event).unwrap();
        // File times are coarse, and a real model takes far longer between events.
        std::thread::sleep(Duration::from_millis(20));
        let output = run_hook(self.project, &line, payload.to_string().as_bytes());
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success(), "{output:?}");
        assert!(!format!("{output:?}").contains("could not check"), "{} {event}: {output:?}", self.host);
        if printed.is_empty() { Value::Null } else { serde_json::from_str(&printed).unwrap() }
    }

    fn transcribe(&self, record: Value) {
        let file = std::fs::File::options().create(true).append(true).open(self.project.home.join(self.session));
        writeln!(file.unwrap(), "{record}").unwrap();
    }

    fn turn_id(&self) -> String {
        format!("turn-{}", self.turn.get())
    }

    fn next_step(&self) -> u32 {
        self.step.replace(self.step.get() + 1)
    }
}
