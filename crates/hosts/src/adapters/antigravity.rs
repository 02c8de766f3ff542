//! Antigravity, from its documentation: never run against the host itself.
//! Its events hold no output, status or final message, so those come from the transcript or stay unknown.

use super::payload::{Payload, list, string, text};
use super::{output, tools};
use crate::{Call, CallResult, Change, Event, Kind, Replacement, Stop, Tool};
use anyhow::{Context, Result};
use serde_json::Value;
use smtw_syntax::shell::Dialect;
use std::path::{Path, PathBuf};

pub fn event(payload: &Payload) -> Result<Event> {
    let workspace = workspace(payload)?;
    let cwd = payload.text("cwd").map_or(workspace.clone(), |cwd| workspace.join(cwd));
    let mut turn = None;
    let kind = match payload.name.as_str() {
        "SessionStart" => Kind::SessionStart { cleared: false },
        // There is no prompt event. The first model call stands for it, unless it only follows our own block.
        "PreInvocation" if payload["invocationNum"].as_u64().unwrap_or(0) == 0 => {
            let input = last_step(payload, |step| step["type"] == "USER_INPUT").unwrap_or_default();
            let prompt = request(payload.text("lastUserInput").or(text(&input, "content")).unwrap_or_default());
            turn = Some(tools::derived_id(&[prompt, &input["step_index"].to_string()]));
            Kind::Prompt(prompt.into())
        }
        "PreToolUse" => {
            payload["toolCall"].as_object().context("the host's PreToolUse event has no `toolCall`")?;
            Kind::BeforeTool(call(payload, &cwd)?)
        }
        "PostToolUse" => {
            let call = call(payload, &cwd)?;
            let result = match call.tool {
                Tool::Shell { .. } | Tool::Unknown { .. } => shell_result(payload).unwrap_or_default(),
                _ => tools::outcome(payload.text("error").is_none()),
            };
            Kind::AfterTool(call, result)
        }
        "Stop" => stop(payload),
        _ => Kind::Ignored,
    };
    Ok(Event {
        who: payload.host.identity(payload.required("conversationId")?, None),
        is_subagent: false,
        turn,
        cwd,
        started_in: Some(workspace),
        pid: None,
        can_ask: false,
        kind,
    })
}

/// A hook starts in the folder that holds its `hooks.json`, which tells the workspace that registered it.
fn workspace(payload: &Payload) -> Result<PathBuf> {
    let here = std::env::current_dir()?;
    let paths = || list(&payload["workspacePaths"]).iter().filter_map(Value::as_str).map(Path::new);
    let listed = paths().find(|path| here.parent() == Some(path)).or(paths().next());
    Ok(std::path::absolute(listed.or(here.parent().filter(|_| here.ends_with(".agents"))).unwrap_or(&here))?)
}

fn request(input: &str) -> &str {
    let inside = input.split_once("<USER_REQUEST>").and_then(|(_, rest)| rest.rsplit_once("</USER_REQUEST>"));
    inside.map_or(input, |(words, _)| words).trim()
}

fn call(payload: &Payload, cwd: &Path) -> Result<Call> {
    let (name, args) = (text(&payload["toolCall"], "name").unwrap_or_default(), &payload["toolCall"]["args"]);
    let file = if args["TargetFile"].is_null() { "Path" } else { "TargetFile" };
    let tool = match name {
        "run_command" => Tool::Shell {
            line: args["CommandLine"].as_str().context("the shell call has no `CommandLine`")?.into(),
            dialect: tools::native(Dialect::PowerShell),
            cwd: tools::folder(args, "Cwd", cwd),
            background: false,
        },
        "write_to_file" | "write_file" => {
            let content = if args["CodeContent"].is_null() { "Content" } else { "CodeContent" };
            tools::edit(args, file, cwd, tools::write(&args[content]))?
        }
        "replace_file_content" | "edit_file" => tools::edit(args, file, cwd, replace(std::slice::from_ref(args)))?,
        "multi_replace_file_content" => tools::edit(args, file, cwd, replace(list(&args["ReplacementChunks"])))?,
        _ => tools::other(payload.host, name),
    };
    // Only the step's number is in both events of every release.
    let id = match &payload["stepIdx"] {
        Value::Number(step) => format!("step-{step}"),
        _ => tools::id_or_derived(text(&payload["toolCall"], "id"), name, args),
    };
    Ok(Call { id, tool })
}

fn replace(chunks: &[Value]) -> Change {
    let replacement = |chunk: &Value| {
        Some(Replacement {
            old: text(chunk, "TargetContent")?.into(),
            new: chunk["ReplacementContent"].as_str()?.into(),
            all: chunk["AllowMultiple"] == true,
        })
    };
    let replacements: Option<Vec<_>> = chunks.iter().map(replacement).collect();
    replacements.filter(|found| !found.is_empty()).map_or(Change::Other, Change::Replace)
}

/// An empty `error` is no pass. The status is believed only from the head of this step's record.
fn shell_result(payload: &Payload) -> Option<CallResult> {
    let number = payload["stepIdx"].as_u64()?;
    let step = last_step(payload, |step| step["step_index"] == number)?;
    let mut rest = text(&step, "content")?.trim_start();
    while rest.starts_with("Created At:") || rest.starts_with("Completed At:") {
        rest = rest.split_once('\n')?.1.trim_start();
    }
    let (code, output) = rest.strip_prefix("The command exited with code ")?.split_once('.')?;
    let output = output.trim_start();
    Some(CallResult {
        exit: code.parse().ok().filter(|&code| code != 0 || payload.text("error").is_none()),
        output: output.strip_prefix("Output:").unwrap_or(output).trim_start().into(),
        ..CallResult::default()
    })
}

fn stop(payload: &Payload) -> Kind {
    let reason = payload.text("terminationReason").unwrap_or_default().to_ascii_uppercase();
    // The person or a limit ended the turn, not the agent.
    if ["ERROR", "CANCEL", "MAX_"].iter().any(|word| reason.contains(word)) {
        return Kind::Ignored;
    }
    let last = last_step(payload, |step| step["type"] == "PLANNER_RESPONSE" || step["type"] == "USER_INPUT");
    let reply = last.filter(|step| step["type"] == "PLANNER_RESPONSE").unwrap_or_default();
    Kind::Stop(Stop {
        message: string(&reply["content"]),
        // It does not say what is running, only that another stop will follow.
        subagent_running: payload["fullyIdle"] == false,
        ..Stop::default()
    })
}

fn last_step(payload: &Payload, wanted: impl Fn(&Value) -> bool) -> Option<Value> {
    let named = Path::new(payload.text("transcriptPath")?);
    let full = named.with_file_name("transcript_full.jsonl");
    output::last_line(if full.exists() { &full } else { named }, |line| serde_json::from_str(line).ok().filter(&wanted))
}
