//! Qwen Code. Its prompt event fires before every model call, and a command's status is only in text.

use super::notification::{self, Notification};
use super::payload::{Payload, text};
use super::{claude, output, tools};
use crate::{Call, CallResult, Change, Event, FinishedCall, Kind, Stop, Tool, variable};
use anyhow::Result;
use serde_json::Value;
use smtw_syntax::shell::Dialect;
use std::fs;
use std::path::{Path, PathBuf};

/// How many of a session's background shells a stop looks at, the latest first.
const RECENT_SHELLS: usize = 16;

pub fn event(payload: &Payload) -> Result<Event> {
    let event = payload.envelope()?;
    Ok(Event { started_in: variable("QWEN_PROJECT_DIR").map(Into::into), kind: kind(payload, &event.cwd)?, ..event })
}

fn kind(payload: &Payload, cwd: &Path) -> Result<Kind> {
    Ok(match payload.name.as_str() {
        "SessionStart" => payload.session_start(),
        "UserPromptSubmit" => prompt(payload),
        "PreToolUse" => Kind::BeforeTool(call(payload, cwd)?),
        name @ ("PostToolUse" | "PostToolUseFailure") => {
            let (call, succeeded) = (call(payload, cwd)?, name == "PostToolUse");
            let report = text(&payload["tool_response"], "llmContent").or(payload.text("error")).unwrap_or_default();
            let result = match &call.tool {
                Tool::Shell { background, .. } if succeeded && (*background || report.starts_with("Background")) => {
                    CallResult { still_running: true, ..Default::default() }
                }
                Tool::Shell { line, .. } => shell_result(report, line, succeeded),
                _ => tools::outcome(succeeded),
            };
            Kind::AfterTool(call, result)
        }
        "Stop" | "SubagentStop" => Kind::Stop(stop(payload)),
        "SessionEnd" => Kind::SessionEnd,
        _ => Kind::Ignored,
    })
}

/// A real prompt can lack `submitted_prompt`. What else is left repeats its turn's id, and so starts no turn.
fn prompt(payload: &Payload) -> Kind {
    if let Some(typed) = payload.text("submitted_prompt") {
        return Kind::Prompt(typed.into());
    }
    let sent = payload.text("prompt").unwrap_or_default();
    match notification::all_in(sent) {
        Some(notifications) => Kind::Finished(notifications.filter_map(finished).collect()),
        None if sent.trim().is_empty() => Kind::Ignored,
        None => Kind::Prompt(sent.into()),
    }
}

fn call(payload: &Payload, cwd: &Path) -> Result<Call> {
    let (name, input) = (payload.required("tool_name")?, &payload["tool_input"]);
    let tool = match name {
        "run_shell_command" | "monitor" => {
            let background = name == "monitor" || input["is_background"] == true;
            tools::shell(input, tools::native(Dialect::Cmd), tools::folder(input, "directory", cwd), background)?
        }
        "write_file" => tools::edit(input, "file_path", cwd, tools::write(&input["content"]))?,
        "edit" => tools::edit(input, "file_path", cwd, tools::replace(std::slice::from_ref(input)))?,
        "notebook_edit" => tools::edit(input, "notebook_path", cwd, Change::Other)?,
        _ => tools::other(payload.host, name),
    };
    let id = match &tool {
        Tool::Shell { line, cwd, background: true, .. } => background_id(line, cwd),
        _ => tools::id_or_derived(payload.text("tool_use_id"), name, input),
    };
    Ok(Call { id, tool })
}

/// A notification does not name the call that it ends, only its command and folder.
fn background_id(line: &str, cwd: &Path) -> String {
    tools::derived_id(&[line.trim(), &cwd.to_string_lossy()])
}

fn finished(notification: Notification) -> Option<FinishedCall> {
    let id = background_id(&notification.field("command")?, notification.field("cwd")?.as_ref());
    let status = notification.field("status")?;
    let exit = notification.field("exit-code").and_then(|code| code.parse().ok());
    Some(FinishedCall { id, result: background_result(&status, exit, notification.field("output-file")?.as_ref()) })
}

fn background_result(status: &str, exit: Option<i32>, output_file: &Path) -> CallResult {
    CallResult {
        exit: exit.filter(|&code| status == "completed" || status == "failed" && code != 0),
        output: output::saved(output_file).unwrap_or_default(),
        ..CallResult::default()
    }
}

/// The event leaves background shells out, and one that ends within a turn brings no notification.
fn stop(payload: &Payload) -> Stop {
    let mut stop = claude::stop(payload);
    let mut shells = background_shells(payload).unwrap_or_default();
    shells.sort_by(|(_, a), (_, b)| text(b, "startTime").cmp(&text(a, "startTime")));
    let mut seen = Vec::new();
    for (file, shell) in shells.iter().take(RECENT_SHELLS) {
        let [Some(line), Some(cwd), Some(status)] = ["command", "cwd", "status"].map(|key| text(shell, key)) else {
            continue;
        };
        let id = background_id(line, cwd.as_ref());
        if status == "running" {
            stop.running.push(line.into());
        } else if !seen.contains(&id) {
            // An earlier run of the same line has the same id, and must not answer for the latest.
            let exit = shell["exitCode"].as_i64().and_then(|code| code.try_into().ok());
            let result = background_result(status, exit, &file.with_extension("output"));
            stop.finished.push(FinishedCall { id: id.clone(), result });
        }
        seen.push(id);
    }
    stop
}

/// Each status file under `tmp/PROJECT/background-shells/SESSION`, beside the `projects` folder of the transcript.
fn background_shells(payload: &Payload) -> Option<Vec<(PathBuf, Value)>> {
    let (transcript, session) = (Path::new(payload.text("transcript_path")?), payload.text("session_id")?);
    let mut projects = fs::read_dir(transcript.ancestors().nth(4)?.join("tmp")).ok()?.flatten();
    let files =
        projects.find_map(|project| fs::read_dir(project.path().join("background-shells").join(session)).ok())?;
    let statuses =
        files.flatten().map(|file| file.path()).filter(|file| file.extension().is_some_and(|kind| kind == "status"));
    Some(statuses.filter_map(|file| Some((file.clone(), serde_json::from_str(&output::saved(&file)?).ok()?))).collect())
}

/// Read from the end, since the output can imitate any line.
fn shell_result(report: &str, line: &str, succeeded: bool) -> CallResult {
    let cut_short = report.starts_with("Command timed out") || report.starts_with("Command was cancelled");
    let closing = report.rsplit_once("\nExit Code: ").filter(|_| !cut_short).and_then(|(body, closing)| {
        let (code, signal) = closing.split_once("\nSignal: ")?;
        let exit = code.parse().ok().filter(|&code| signal.starts_with("(none)") && (succeeded || code != 0));
        Some((body.rsplit_once("\nError: ").map_or(body, |(body, _)| body), exit))
    });
    let (body, exit) = closing.unwrap_or((report, None));
    // The report starts by quoting the command, whose text must not pass for output.
    let body = body.strip_prefix("Command: ").and_then(|rest| rest.strip_prefix(line)).unwrap_or(body);
    let output = body.split_once("\nOutput: ").map_or(body, |(_, output)| output);
    CallResult { exit, output: if output == "(empty)" { "" } else { output }.into(), ..CallResult::default() }
}
