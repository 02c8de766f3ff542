//! Gemini CLI. It has no ids for turns or calls, and tells a command's status only in the text for the model.

use super::payload::{Payload, string, text};
use super::tools;
use crate::{Call, CallResult, Event, Kind, Stop, Tool, variable};
use anyhow::Result;
use serde_json::Value;
use smtw_syntax::shell::Dialect;
use std::path::Path;

pub fn event(payload: &Payload) -> Result<Event> {
    let event = payload.envelope()?;
    Ok(Event { started_in: variable("GEMINI_PROJECT_DIR").map(Into::into), kind: kind(payload, &event.cwd)?, ..event })
}

fn kind(payload: &Payload, cwd: &Path) -> Result<Kind> {
    Ok(match payload.name.as_str() {
        "SessionStart" => payload.session_start(),
        "BeforeAgent" => Kind::Prompt(without_context(payload.text("prompt").unwrap_or_default()).into()),
        "BeforeTool" => Kind::BeforeTool(call(payload, cwd)?),
        "AfterTool" => {
            let (call, response) = (call(payload, cwd)?, &payload["tool_response"]);
            let result = match call.tool {
                Tool::Shell { .. } => shell_result(response),
                _ => tools::outcome(response["error"].is_null()),
            };
            Kind::AfterTool(call, result)
        }
        "AfterAgent" => Kind::Stop(Stop {
            message: string(&payload["prompt_response"]),
            message_accumulates: true,
            ..Stop::default()
        }),
        "SessionEnd" => Kind::SessionEnd,
        _ => Kind::Ignored,
    })
}

/// What hooks said at the start of a headless session is put in front of the person's words.
fn without_context(prompt: &str) -> &str {
    let after = prompt.strip_prefix("<hook_context>").and_then(|rest| rest.split_once("</hook_context>"));
    after.map_or(prompt, |(_, words)| words.trim_start())
}

fn call(payload: &Payload, cwd: &Path) -> Result<Call> {
    let (name, input) = (payload.required("tool_name")?, &payload["tool_input"]);
    let tool = match name {
        "run_shell_command" => {
            let folder = tools::folder(input, "dir_path", cwd);
            tools::shell(input, tools::native(Dialect::PowerShell), folder, input["is_background"] == true)?
        }
        "write_file" => tools::edit(input, "file_path", cwd, tools::write(&input["content"]))?,
        "replace" => tools::edit(input, "file_path", cwd, tools::replace(std::slice::from_ref(input)))?,
        _ => tools::other(payload.host, name),
    };
    // The person may change an edit's text before it is made, but not its file.
    let id = match &tool {
        Tool::Shell { line, cwd, .. } => tools::derived_id(&[name, line, &cwd.to_string_lossy()]),
        Tool::Edit(_) => tools::derived_id(&[name, &tools::folder(input, "file_path", cwd).to_string_lossy()]),
        _ => tools::id_or_derived(None, name, input),
    };
    Ok(Call { id, tool })
}

/// Read from the end, since the output can imitate any line. Success is the absence of a status line.
fn shell_result(response: &Value) -> CallResult {
    let wrapped = text(response, "llmContent").unwrap_or_default().trim();
    let inside =
        wrapped.strip_prefix("<untrusted_context>\n").and_then(|rest| rest.rsplit_once("\n</untrusted_context>"));
    let report = inside.map_or(wrapped, |(inside, _)| inside);
    let Some((mut output, _)) = report.strip_prefix("Output: ").and_then(|rest| last_field(rest, "Process Group PGID"))
    else {
        let still_running =
            report.starts_with("Command moved to background") || report.starts_with("Command is running");
        return CallResult { output: report.into(), still_running, ..CallResult::default() };
    };
    // The text for the person is the output alone, which tells a printed `Exit Code: 9` from a real one.
    let shown = text(response, "returnDisplay").map(str::trim);
    let mut take = |label| {
        let (rest, value) = last_field(output, label).filter(|_| shown != Some(output.trim()))?;
        output = rest;
        Some(value)
    };
    let (_, signal, code) = (take("Background PIDs"), take("Signal"), take("Exit Code"));
    let exit = match code {
        _ if signal.is_some() => None,
        Some(code) => code.parse().ok(),
        None => response["error"].is_null().then_some(0),
    };
    CallResult { exit, output: if output == "(empty)" { "" } else { output }.into(), ..CallResult::default() }
}

/// The text before a last line `label: value`, and the value.
fn last_field<'a>(text: &'a str, label: &str) -> Option<(&'a str, &'a str)> {
    let (rest, line) = text.rsplit_once('\n')?;
    Some((rest, line.strip_prefix(label)?.strip_prefix(": ")?))
}
