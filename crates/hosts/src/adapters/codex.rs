//! Codex CLI. Its events hold no exit status, so that comes from the transcript.

use super::payload::{Payload, string, text};
use super::{output, patch, tools};
use crate::{Call, CallResult, Event, FinishedCall, Kind, Stop, Tool};
use anyhow::Result;
use serde_json::Value;
use smtw_syntax::shell::Dialect;
use std::path::Path;

/// How far back a stop looks for commands that the model never polled.
const RECENT: u64 = 4 << 20;

pub fn event(payload: &Payload) -> Result<Event> {
    let event = payload.envelope()?;
    Ok(Event {
        // A subagent has a turn id of its own.
        turn: payload.text("turn_id").filter(|_| !event.is_subagent).map(Into::into),
        // In a tool event `cwd` is the command's folder, even outside the project. Hooks start in the session's.
        started_in: std::env::current_dir().ok(),
        kind: kind(payload, &event.cwd)?,
        ..event
    })
}

fn kind(payload: &Payload, cwd: &Path) -> Result<Kind> {
    Ok(match payload.name.as_str() {
        "SessionStart" => payload.session_start(),
        "UserPromptSubmit" => Kind::Prompt(string(&payload["prompt"])),
        "PreToolUse" => Kind::BeforeTool(call(payload, cwd)?),
        "PostToolUse" => {
            let call = call(payload, cwd)?;
            let result = match call.tool {
                Tool::Shell { .. } => shell_result(payload, &call.id),
                _ => tools::outcome(true),
            };
            Kind::AfterTool(call, result)
        }
        "Stop" => stop(payload, "transcript_path"),
        "SubagentStop" => stop(payload, "agent_transcript_path"),
        "SessionEnd" => Kind::SessionEnd,
        _ => Kind::Ignored,
    })
}

fn call(payload: &Payload, cwd: &Path) -> Result<Call> {
    let (name, input) = (payload.required("tool_name")?, &payload["tool_input"]);
    let command = text(input, "command").unwrap_or_default();
    let tool = match name {
        // Codex takes it over as an `apply_patch` call, and the shell call never ends.
        "Bash" if payload.name == "PreToolUse" && patch::is_whole_line(command) => Tool::Harmless,
        "Bash" => tools::shell(input, tools::native(Dialect::PowerShell), cwd.into(), false)?,
        "apply_patch" => match patch::edits(command, cwd) {
            edits if edits.is_empty() => Tool::Unknown { name: name.into() },
            edits => Tool::Edit(edits),
        },
        _ => tools::other(payload.host, name.strip_prefix("collaboration").unwrap_or(name)),
    };
    Ok(Call { id: tools::id_or_derived(payload.text("tool_use_id"), name, input), tool })
}

/// The event's own output is cut, and after a poll holds only what that poll saw.
fn shell_result(payload: &Payload, id: &str) -> CallResult {
    let quoted = format!("\"{id}\"");
    let this_call = |line: &str| line.contains(&quoted).then(|| execution(line))?.filter(|call| call.id == id);
    let recorded = payload.text("transcript_path").and_then(|file| output::last_line(file.as_ref(), this_call));
    let mut result = recorded.map(|call| call.result).unwrap_or_default();
    if result.output.is_empty() {
        result.output = string(&payload["tool_response"]);
    }
    result
}

fn stop(payload: &Payload, transcript_key: &str) -> Kind {
    let recent = payload.text(transcript_key).and_then(|file| output::tail(file.as_ref(), RECENT)).unwrap_or_default();
    let turn = payload.text("turn_id").unwrap_or_default();
    Kind::Stop(Stop {
        message: string(&payload["last_assistant_message"]),
        finished: recent.lines().filter(|line| line.contains(turn)).filter_map(execution).collect(),
        ..Stop::default()
    })
}

/// The command whose end a transcript line records.
fn execution(line: &str) -> Option<FinishedCall> {
    if !line.contains("\"CommandExecution\"") {
        return None;
    }
    let record: Value = serde_json::from_str(line).ok()?;
    let item = &record["payload"]["item"];
    if record["payload"]["type"] != "item_completed" || item["type"] != "CommandExecution" {
        return None;
    }
    let exit = item["exit_code"].as_i64().and_then(|code| i32::try_from(code).ok());
    let result = CallResult {
        exit: exit.filter(|&code| code > 0 || code == 0 && item["status"] == "completed"),
        output: string(&item["aggregated_output"]),
        ..CallResult::default()
    };
    Some(FinishedCall { id: text(item, "id")?.into(), result })
}
