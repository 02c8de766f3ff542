//! Claude Code.

use super::notification::{self, Notification};
use super::payload::{Payload, list, path_from, string, text};
use super::{output, tools};
use crate::{Call, CallResult, Change, Event, FinishedCall, Kind, Stop, Tool, variable};
use anyhow::Result;
use serde_json::Value;
use smtw_syntax::shell::Dialect;
use std::path::Path;

pub fn event(payload: &Payload) -> Result<Event> {
    let event = payload.envelope()?;
    let attended = variable("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|value| value == "1");
    Ok(Event {
        started_in: variable("CLAUDE_PROJECT_DIR").map(Into::into),
        pid: variable("CLAUDE_PID").and_then(|pid| pid.parse().ok()),
        can_ask: attended && !matches!(payload.text("permission_mode"), Some("bypassPermissions" | "dontAsk")),
        kind: kind(payload, &event.cwd)?,
        ..event
    })
}

fn kind(payload: &Payload, cwd: &Path) -> Result<Kind> {
    Ok(match payload.name.as_str() {
        "SessionStart" => payload.session_start(),
        "UserPromptSubmit" => {
            let prompt = payload.text("prompt").unwrap_or_default();
            match notification::all_in(prompt) {
                Some(notifications) => Kind::Finished(notifications.filter_map(finished).collect()),
                None => Kind::Prompt(prompt.into()),
            }
        }
        "PreToolUse" => Kind::BeforeTool(call(payload, cwd)?),
        name @ ("PostToolUse" | "PostToolUseFailure") => {
            let (call, succeeded) = (call(payload, cwd)?, name == "PostToolUse");
            let result = match call.tool {
                Tool::Shell { background, .. } if succeeded => shell_success(&payload["tool_response"], background),
                Tool::Shell { .. } => shell_failure(payload),
                _ => tools::outcome(succeeded),
            };
            Kind::AfterTool(call, result)
        }
        // Compaction ends like a subagent that has no type.
        "SubagentStop" if payload["agent_type"] == "" => Kind::Ignored,
        "Stop" | "SubagentStop" => Kind::Stop(stop(payload)),
        "SessionEnd" => Kind::SessionEnd,
        "ConfigChange" => {
            payload.text("file_path").map_or(Kind::Ignored, |file| Kind::SettingsChanged(path_from(cwd, file)))
        }
        _ => Kind::Ignored,
    })
}

fn call(payload: &Payload, cwd: &Path) -> Result<Call> {
    let (name, input) = (payload.required("tool_name")?, &payload["tool_input"]);
    let background = input["run_in_background"] == true;
    let tool = match name {
        "Bash" => tools::shell(input, Dialect::Posix, cwd.into(), background)?,
        "PowerShell" => tools::shell(input, Dialect::PowerShell, cwd.into(), background)?,
        // Without a command it watches a socket.
        "Monitor" => tools::shell(input, Dialect::Posix, cwd.into(), true).unwrap_or(Tool::Harmless),
        "Write" => tools::edit(input, "file_path", cwd, tools::write(&input["content"]))?,
        "Edit" => tools::edit(input, "file_path", cwd, tools::replace(std::slice::from_ref(input)))?,
        "MultiEdit" => tools::edit(input, "file_path", cwd, tools::replace(list(&input["edits"])))?,
        "NotebookEdit" => tools::edit(input, "notebook_path", cwd, Change::Other)?,
        _ => tools::other(payload.host, name),
    };
    Ok(Call { id: tools::id_or_derived(payload.text("tool_use_id"), name, input), tool })
}

/// The success event also comes for a launch, a timeout, and status 1 from a closing `grep`, `diff` or `test`.
fn shell_success(response: &Value, background: bool) -> CallResult {
    let shown = || [text(response, "stdout"), text(response, "stderr")].into_iter().flatten().collect::<Vec<_>>();
    let output = match text(response, "persistedOutputPath") {
        Some(file) => output::saved(file.as_ref()).unwrap_or_else(|| shown().join("\n") + output::CUT),
        None => shown().join("\n"),
    };
    let has = |key| !response[key].is_null();
    let still_running = background || has("backgroundTaskId");
    let ended = response.is_object() && !still_running && !has("timedOutAfterMs") && response["interrupted"] != true;
    CallResult {
        exit: ended.then(|| i32::from(has("returnCodeInterpretation") || has("exitMeaning"))),
        output,
        still_running,
    }
}

fn shell_failure(payload: &Payload) -> CallResult {
    let error = payload.text("error").unwrap_or_default();
    let (first, rest) = error.split_once('\n').unwrap_or((error, ""));
    let code = first.strip_prefix("Exit code ").and_then(|code| code.trim().parse().ok());
    let cut_short = payload["is_interrupt"] == true || rest.starts_with("Command timed out");
    CallResult {
        exit: code.filter(|&code| code != 0 && !cut_short),
        output: if code.is_some() { rest } else { error }.into(),
        ..CallResult::default()
    }
}

fn finished(notification: Notification) -> Option<FinishedCall> {
    // A monitor's progress has no status.
    let (id, status) = (notification.field("tool-use-id")?, notification.field("status")?);
    let summary = notification.field("summary").unwrap_or_default();
    if matches!(status.as_str(), "running" | "pending") {
        return None;
    }
    if summary.starts_with("Agent ") {
        return Some(FinishedCall { id, result: CallResult::default() });
    }
    let mut output =
        notification.field("output-file").and_then(|file| output::saved(file.as_ref())).unwrap_or_default();
    let logged = output.trim_end().strip_suffix(']').and_then(|text| {
        let (before, code) = text.rsplit_once("[exited with code ")?;
        Some((before.len(), code.parse::<i32>().ok()?))
    });
    output.truncate(logged.map_or(output.len(), |(length, _)| length));
    // The summary quotes the command, so only its end can be believed.
    let told = summary.rsplit('"').next().and_then(|end| {
        end.split_once("exit code ")?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse::<i32>().ok()
    });
    let exit = [told, logged.map(|(_, code)| code)].into_iter().flatten().max_by_key(|code| *code != 0);
    let exit = exit.filter(|&code| status == "completed" || status == "failed" && code != 0);
    Some(FinishedCall { id, result: CallResult { exit, output, ..CallResult::default() } })
}

/// Qwen Code's stop has the same fields, but gives its tasks no `type`.
pub(super) fn stop(payload: &Payload) -> Stop {
    let is_live = |task: &&Value| matches!(text(task, "status"), None | Some("running" | "pending"));
    let is_other = |task: &&Value| task["id"].is_null() || task["id"] != payload["agent_id"];
    let tasks = || list(&payload["background_tasks"]).iter().filter(is_live).filter(is_other);
    let is_agent = |task: &Value| {
        text(task, "agent_type").is_some() || matches!(text(task, "type"), Some("subagent" | "teammate" | "workflow"))
    };
    Stop {
        message: string(&payload["last_assistant_message"]),
        running: tasks().filter_map(|task| text(task, "command")).map(Into::into).collect(),
        subagent_running: tasks().any(is_agent),
        wakeup_scheduled: ["session_crons", "crons"].iter().any(|key| !list(&payload[key]).is_empty()),
        ..Stop::default()
    }
}
