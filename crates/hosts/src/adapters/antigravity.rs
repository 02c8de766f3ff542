//! Antigravity, from its documentation: never run against the host itself.
//! Its events hold no output, status or final message, so those come from the transcript or stay unknown.

use crate::environment::Environment;
use crate::event::{Answer, Call, CallResult, Change, Event, Kind, Replacement, Stop, Tool};
use crate::hook_file::{self, Layout, is_set};
use crate::host::{Adapter, Files, Host, Payload, Profile, Source, Tells, Wanted};
use crate::json::{self, list, string, text};
use crate::launch::{Launcher, Otherwise};
use crate::reading::{output, replies, tools};
use crate::skills;
use anyhow::{Context, Result};
use serde_json::{Value, json};
use smtw_syntax::shell::Dialect;
use std::path::{Path, PathBuf};

pub const HOST: Host = Host(&Antigravity);

const PROFILE: Profile = Profile {
    name: "antigravity",
    title: "Antigravity",
    main_agent: "antigravity",
    program: Some("agy"),
    tested_version: None,
    tells: Tells {
        final_message: Source::Transcript,
        exit_status: Source::Transcript,
        call_id: true,
        session_end: false,
        shows_notices: false,
        can_ask: false,
    },
    events: &["SessionStart", "PreInvocation", "PreToolUse", "PostToolUse", "Stop"],
    advice_events: &["SessionStart", "PreInvocation"],
    defers_advice: true,
    harmless_tools: "view_file read_file list_dir find_by_name grep_search codebase_search search_web \
        read_url_content command_status ask_question notify_user task_boundary invoke_subagent",
    shell_marks: &["ANTIGRAVITY_CONVERSATION_ID"],
    session_variables: &["ANTIGRAVITY_CONVERSATION_ID"],
    project_variables: &[],
    windows_hook_shell: Dialect::Cmd,
    files: Files {
        project: ".agents/hooks.json",
        local: None,
        user: "hooks.json",
        switches: &[],
        borrowed: &[],
        // Other hosts keep skills in its folder.
        sign: ".agents/hooks.json",
        found_from_below: true,
        layout: Layout { table: "smtw", table_per_tool: true, ..Layout::HOOKS },
    },
};

struct Antigravity;

impl Adapter for Antigravity {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn normalise(&self, json: &mut Value) {
        json::rename(json, &[("hookEventName", "hook_event_name")]);
    }

    fn read(&self, payload: &Payload) -> Result<Event> {
        event(payload)
    }

    /// It has no field for a notice, and reads any other object before a tool as a denial.
    fn reply(&self, event: &str, answer: &Answer) -> Option<Value> {
        match event {
            "Stop" => Some(replies::decision("continue", answer.refusal.as_ref()?)),
            "PreToolUse" => Some(replies::decision("deny", answer.refusal.as_ref()?)),
            _ => Some(json!({"injectSteps": [{"ephemeralMessage": answer.advice.as_ref()?}]})),
        }
    }

    /// Older releases leave the event's name out of the JSON.
    fn wanted(&self, launcher: &Launcher) -> Wanted {
        let item = |&event: &&'static str| {
            let mut launcher = launcher.clone();
            launcher.arguments.push(event.into());
            let handler = hook_file::handler(event, launcher.posix_or_cmd(Otherwise::Nothing));
            (event, if event.contains("Tool") { hook_file::group(event, Some("*".into()), handler) } else { handler })
        };
        Wanted::Entries(PROFILE.events.iter().map(item).collect())
    }

    fn user_folder(&self, env: &Environment) -> Option<PathBuf> {
        env.in_home(".gemini/config")
    }

    fn skills(&self) -> Vec<(String, String)> {
        skills::in_shared_folder()
    }

    fn why_off(&self, settings: &Value) -> Option<String> {
        is_set(settings, "smtw.enabled", false)
    }

    fn why_dropped(&self, text: &str, _: &Value) -> Option<String> {
        hook_file::json_flaw(text, true, false)
    }
}

fn event(payload: &Payload) -> Result<Event> {
    let workspace = workspace(payload)?;
    let cwd = payload.text("cwd").map_or(workspace.clone(), |cwd| workspace.join(cwd));
    let mut turn = None;
    let kind = match payload.name.as_str() {
        "SessionStart" => Kind::SessionStart { cleared: false, forked: false },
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
    let here = payload.env.folder.clone().unwrap_or(".".into());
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
        _ => tools::other(payload, name, args, cwd),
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
    output::last_record(if full.exists() { &full } else { named }, "", wanted)
}
