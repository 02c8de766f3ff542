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
    let line = |item: &Value| {
        let handler = item.pointer("/hooks/0").unwrap_or(item);
        handler.get("bash").unwrap_or(&handler["command"]).as_str().unwrap().to_owned()
    };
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
        self.transcribe(match self.host {
            "droid" => json!({"message": {"role": "user", "content": [{"type": "text", "text": text}]}}),
            _ => json!({"step_index": self.next_step(), "type": "USER_INPUT", "content": text}),
        });
        self.model_call(text);
    }

    fn model_call(&self, text: &str) {
        match self.host {
            "gemini_cli" => self.fire("BeforeAgent", json!({"prompt": text})),
            "antigravity" => self.fire("PreInvocation", json!({"invocationNum": 0})),
            "opencode" => self.fire("UserPromptSubmit", json!({"output": {"parts": [{"type": "text", "text": text}]}})),
            "pi" => self.fire("UserPromptSubmit", json!({"text": text})),
            // As in a headless run.
            "droid" if self.turn.get() == 1 => Value::Null,
            _ => self.fire("UserPromptSubmit", json!({"prompt": text})),
        };
    }

    /// Why the stop was sent back, if it was.
    pub fn stop(&self, message: &str) -> Option<String> {
        let step = self.next_step();
        let said = json!({"role": "assistant", "content": [{"type": "text", "text": message}]});
        self.transcribe(match self.host {
            "copilot_cli" | "vscode" => json!({"type": "assistant.message", "data": {"content": message}}),
            "droid" | "cursor" => json!({"id": format!("m{step}"), "role": "assistant", "message": said}),
            _ => json!({"step_index": step, "type": "PLANNER_RESPONSE", "content": message}),
        });
        let (fields, reason) = match self.host {
            "gemini_cli" => (json!({"prompt_response": message}), "/reason"),
            "antigravity" => (json!({"terminationReason": "NO_TOOL_CALL", "fullyIdle": true}), "/reason"),
            "copilot_cli" => (json!({"stop_reason": "end_turn"}), "/reason"),
            "droid" => (json!({"message_id": format!("m{step}")}), "/reason"),
            "opencode" => (json!({"output": {"text": message}}), "/refusal"),
            "pi" => (json!({"outcome": "completed", "last_message": said}), "/refusal"),
            "cursor" => (json!({"status": "completed"}), "/followup_message"),
            "vscode" => (json!({}), "/hookSpecificOutput/reason"),
            _ => (json!({"last_assistant_message": message}), "/reason"),
        };
        let reply = self.fire(if self.host == "gemini_cli" { "AfterAgent" } else { "Stop" }, fields);
        let reason = reply.pointer(reason)?.as_str().unwrap().to_owned();
        if matches!(self.host, "gemini_cli" | "qwen_code" | "antigravity" | "copilot_cli" | "opencode" | "cursor") {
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
            "copilot_cli" => "COPILOT_AGENT_SESSION_ID",
            "droid" => "SMTW_DROID_SESSION",
            "opencode" => "SMTW_OPENCODE_SESSION",
            "pi" => "PI_SESSION_ID",
            "cursor" => "CURSOR_AGENT",
            "vscode" => "COPILOT_AGENT",
            _ => "ANTIGRAVITY_CONVERSATION_ID",
        };
        let ran = self.project.sh_with(line, &[(mark, self.session)]);
        self.after_shell(call, ran.code, ran.output.trim_end());
        ran
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.project.root.join(name);
        let call = match self.host {
            "claude_code" | "cursor" => self.call("Write", json!({"file_path": path, "content": text})),
            "copilot_cli" => self.call("Write", json!({"path": path, "file_text": text})),
            "droid" => self.call("Create", json!({"file_path": path, "content": text})),
            "opencode" => self.call("write", json!({"filePath": path, "content": text})),
            "pi" => self.call("write", json!({"path": name, "content": text})),
            "vscode" => self.call("create_file", json!({"filePath": path, "content": text})),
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
            "claude_code" | "codex_cli" | "copilot_cli" => self.call("Bash", json!({"command": line})),
            "droid" => self.call("Execute", json!({"command": line})),
            "opencode" | "pi" => self.call("bash", json!({"command": line})),
            "cursor" => self.call("Shell", json!({"command": line})),
            "vscode" => self.call("run_in_terminal", json!({"command": line})),
            "antigravity" => self.call("run_command", json!({"CommandLine": line, "Cwd": self.project.root})),
            _ => self.call("run_shell_command", json!({"command": line})),
        }
    }

    fn call(&self, name: &str, input: Value) -> Value {
        let step = self.next_step();
        match self.host {
            "gemini_cli" | "copilot_cli" | "droid" => json!({"tool_name": name, "tool_input": input}),
            "opencode" => {
                let call = json!({"tool": name, "callID": format!("call_{step}"), "args": input});
                json!({"input": call, "output": {"args": input}})
            }
            "pi" => json!({"toolName": name, "input": input, "toolCallId": format!("call_{step}")}),
            "antigravity" => json!({"stepIdx": step, "toolCall": {"name": name, "args": input}}),
            _ => json!({"tool_name": name, "tool_input": input, "tool_use_id": format!("call_{step}")}),
        }
    }

    fn before(&self, call: &Value) -> Option<String> {
        let reply = self.fire(if self.host == "gemini_cli" { "BeforeTool" } else { "PreToolUse" }, call.clone());
        let (decision, reason) = match self.host {
            "gemini_cli" | "antigravity" => (&reply["decision"], &reply["reason"]),
            "opencode" | "pi" => (&reply["ask"], &reply["refusal"]),
            "cursor" => (&reply["permission"], &reply["agent_message"]),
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
            ("copilot_cli", _) => {
                let text = format!("{output}\n<shellId: 0 completed with exit code {code}>");
                ("PostToolUse", "tool_result", json!({"result_type": "success", "text_result_for_llm": text}))
            }
            ("droid", 0) => {
                ("PostToolUse", "tool_response", json!(format!("{output}\n\n[Process exited with code 0]")))
            }
            ("droid", _) => {
                let id = format!("call_{}", self.next_step());
                let text =
                    format!("Error: Command failed (exit code: {code})\n{output}\n\n[Process exited with code {code}]");
                let used = json!({"type": "tool_use", "id": id, "name": "Execute", "input": call["tool_input"]});
                let result = json!({"type": "tool_result", "tool_use_id": id, "is_error": true, "content": text});
                return [used, result]
                    .iter()
                    .for_each(|block| self.transcribe(json!({"message": {"content": [block]}})));
            }
            ("opencode", _) => ("PostToolUse", "output", json!({"output": output, "metadata": {"exit": code}})),
            ("pi", _) => ("PostToolUse", "structuredContent", json!({"output": output, "exit_code": code})),
            ("cursor", _) => {
                ("PostToolUse", "tool_output", json!({"output": output, "exitCode": code}).to_string().into())
            }
            ("vscode", 0) => ("PostToolUse", "tool_response", json!(output)),
            ("vscode", _) => {
                ("PostToolUse", "tool_response", json!(format!("{output}\n\nCommand exited with code {code}")))
            }
            ("codex_cli", _) => {
                let item = json!({
                    "type": "CommandExecution", "id": call["tool_use_id"], "exit_code": code,
                    "aggregated_output": output, "status": if code == 0 { "completed" } else { "failed" },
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
            "copilot_cli" | "vscode" => {
                common["timestamp"] = "2026-06-01T10:00:00Z".into();
                if self.host == "copilot_cli" && event != "Stop" {
                    common.as_object_mut().unwrap().remove("transcript_path");
                }
            }
            "opencode" | "pi" => common["hook_event_name"] = self.own_name(event).into(),
            "cursor" => {
                common = json!({
                    "hook_event_name": self.own_name(event), "conversation_id": self.session, "cursor_version": "3.7",
                    "workspace_roots": [root], "transcript_path": transcript,
                })
            }
            "gemini_cli" | "droid" => {}
            _ => common["prompt_id"] = self.turn_id().into(),
        }
        payload.as_object_mut().unwrap().append(common.as_object_mut().unwrap());
        let line = self.line(event);
        // File times are coarse, and a real model takes far longer between events.
        std::thread::sleep(Duration::from_millis(20));
        let output = run_hook(self.project, &line, payload.to_string().as_bytes());
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success(), "{output:?}");
        assert!(!format!("{output:?}").contains("could not check"), "{} {event}: {output:?}", self.host);
        if printed.is_empty() { Value::Null } else { serde_json::from_str(&printed).unwrap() }
    }

    /// The event as this host calls it.
    fn own_name(&self, event: &str) -> String {
        let usual = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"];
        let own = match self.host {
            "opencode" => ["session.start", "chat.message", "tool.execute.before", "tool.execute.after", "stop"],
            "pi" => ["session_start", "input", "tool_call", "tool_result", "agent_before_settle"],
            "cursor" => ["sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse", "stop"],
            _ => return event.into(),
        };
        own[usual.iter().position(|name| *name == event).unwrap()].into()
    }

    /// From the host's own file, or else from Claude Code's. A plugin starts the program itself.
    fn line(&self, event: &str) -> String {
        let Some((_, file)) = HOSTS.into_iter().find(|(host, _)| *host == self.host) else {
            return format!("smtw hook {}", self.host);
        };
        let (file, event) = if self.project.root.join(file).exists() {
            (file, self.own_name(event))
        } else {
            (HOSTS[0].1, event.into())
        };
        registered(&self.project.read(file)).into_iter().find(|(name, _)| *name == event).unwrap().1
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
