//! Cursor, from its documentation: never run against the host itself.
//! It cannot refuse a stop, but sends our reason as the next message.

use crate::environment::Environment;
use crate::event::{Answer, Call, CallResult, Change, Event, Kind, Stop};
use crate::hook_file::{self, Layout};
use crate::host::{Adapter, Files, Host, Likeness, Payload, Profile, Source, Tells, Wanted};
use crate::json::{self, any_text, list, string, words};
use crate::launch::Launcher;
use crate::reading::{output, replies, tools};
use crate::skills;
use crate::traces::Notes;
use anyhow::Result;
use serde_json::{Value, json};
use smtw_base::redact::redact;
use smtw_syntax::shell::Dialect;
use std::path::{Path, PathBuf};

pub const HOST: Host = Host(&Cursor);

const PROFILE: Profile = Profile {
    name: "cursor",
    title: "Cursor",
    main_agent: "cursor",
    program: Some("cursor-agent"),
    tested_version: None,
    tells: Tells {
        final_message: Source::Event,
        exit_status: Source::Event,
        call_id: true,
        session_end: true,
        shows_notices: false,
        can_ask: false,
    },
    events: &[
        "sessionStart",
        "beforeSubmitPrompt",
        "preToolUse",
        "postToolUse",
        "postToolUseFailure",
        "afterAgentResponse",
        "stop",
        "sessionEnd",
    ],
    advice_events: &["sessionStart", "postToolUse"],
    defers_advice: true,
    harmless_tools: "Read Grep Glob LS List SemanticSearch ReadLints Task TodoWrite WebSearch WebFetch AskQuestion",
    shell_marks: &["CURSOR_AGENT"],
    session_variables: &[],
    project_variables: &[],
    windows_hook_shell: Dialect::PowerShell,
    files: Files {
        project: ".cursor/hooks.json",
        local: None,
        user: "hooks.json",
        switches: &[],
        borrowed: &[".claude/settings.json"],
        sign: ".cursor",
        found_from_below: true,
        layout: Layout::VERSIONED,
    },
};

struct Cursor;

impl Adapter for Cursor {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn likeness(&self, json: &Value, _: &Environment) -> Likeness {
        let has = |key: &str| !json[key].is_null();
        if has("cursor_version") || has("conversation_id") && has("workspace_roots") {
            Likeness::Sure
        } else {
            Likeness::No
        }
    }

    fn normalise(&self, json: &mut Value) {
        json::unquote(json, "tool_input");
        json::unquote(json, "tool_output");
    }

    fn read(&self, payload: &Payload) -> Result<Event> {
        let event = payload.envelope_of(payload.text("conversation_id").map_or(payload.required("session_id"), Ok)?)?;
        let roots = || list(&payload["workspace_roots"]).iter().filter_map(Value::as_str).map(native_path);
        // `cwd` can be empty or absent.
        let given = payload.text("cwd").map(native_path);
        let holds_it = |root: &PathBuf| given.as_ref().is_some_and(|cwd| cwd.starts_with(root));
        let root = roots().find(holds_it).or(roots().next()).unwrap_or(event.cwd.clone());
        let cwd = root.join(given.unwrap_or_default());
        Ok(Event { kind: kind(payload, &cwd)?, cwd, started_in: Some(root), ..event })
    }

    /// The final message comes in an event of its own, before the stop.
    fn follow(&self, payload: &Payload, event: &mut Event, notes: &mut Notes) -> Vec<Kind> {
        match &mut event.kind {
            Kind::Stop(stop) => {
                if let Some(said) = notes.take("said") {
                    stop.message = string(&said);
                }
            }
            Kind::Prompt(_) => drop(notes.take("said")),
            _ if payload.name == "afterAgentResponse" => {
                notes.set("said", redact(payload.text("text").unwrap_or_default()).to_string());
            }
            _ => {}
        }
        Vec::new()
    }

    fn reply(&self, event: &str, answer: &Answer) -> Option<Value> {
        let refusal = answer.refusal.as_deref().and_then(|reason| match event {
            "preToolUse" => Some(json!({"permission": "deny", "user_message": reason, "agent_message": reason})),
            "stop" => Some(json!({"followup_message": reason})),
            _ => None,
        });
        replies::with(refusal, "additional_context", &answer.advice)
    }

    fn wanted(&self, launcher: &Launcher) -> Wanted {
        let item = |&event: &&'static str| {
            let line = launcher.posix_or_powershell(false, false);
            let mut handler = json!({"command": line, "timeout": hook_file::timeout_seconds(event)});
            if event == "stop" {
                // Its own limit is for a whole conversation. Ours is two blocks in a turn.
                handler["loop_limit"] = Value::Null;
            }
            (event, handler)
        };
        Wanted::Entries(PROFILE.events.iter().map(item).collect())
    }

    fn user_folder(&self, env: &Environment) -> Option<PathBuf> {
        env.in_home(".cursor")
    }

    fn skills(&self) -> Vec<(String, String)> {
        skills::in_shared_folder()
    }
}

/// On Windows a folder comes as `/c:/work`.
fn native_path(path: &str) -> PathBuf {
    path.strip_prefix('/').filter(|rest| cfg!(windows) && rest.get(1..2) == Some(":")).unwrap_or(path).into()
}

fn kind(payload: &Payload, cwd: &Path) -> Result<Kind> {
    Ok(match payload.name.as_str() {
        "sessionStart" => payload.session_start(),
        "beforeSubmitPrompt" => Kind::Prompt(string(&payload["prompt"])),
        "preToolUse" => Kind::BeforeTool(call(payload, cwd)?),
        name @ ("postToolUse" | "postToolUseFailure") => {
            let call = call(payload, cwd)?;
            let succeeded = name == "postToolUse";
            let response = &payload[if succeeded { "tool_output" } else { "error_message" }];
            let result = tools::result_of(&call.tool, response, succeeded);
            Kind::AfterTool(
                call,
                if payload["tool_name"] == "Shell" { shell_result(payload, result, succeeded) } else { result },
            )
        }
        // Otherwise the person or an error ended the turn.
        "stop" if payload.text("status").is_none_or(|status| status == "completed") => {
            Kind::Stop(Stop { message: recorded_message(payload).unwrap_or_default(), ..Stop::default() })
        }
        "sessionEnd" => Kind::SessionEnd,
        _ => Kind::Ignored,
    })
}

fn call(payload: &Payload, cwd: &Path) -> Result<Call> {
    const PATHS: [&str; 2] = ["file_path", "path"];
    let name = payload.required("tool_name")?;
    let input = &payload["tool_input"];
    let tool = match name {
        "Shell" => {
            let folder = tools::path_from(cwd, any_text(input, &["cwd", "working_directory"]).unwrap_or("."));
            tools::shell(input, tools::native(Dialect::PowerShell), folder, false)?
        }
        "Write" | "StrReplace" | "Edit" => {
            let whole = input.get("content").or(input.get("contents"));
            let change = whole.map_or_else(|| tools::replace(std::slice::from_ref(input)), tools::write);
            tools::edit_any(input, &PATHS, cwd, change)?
        }
        "Delete" => tools::edit_any(input, &PATHS, cwd, Change::Delete)?,
        _ => tools::other(payload, name, input, cwd),
    };
    Ok(Call { id: tools::id_or_derived(payload.text("tool_use_id"), name, input), tool })
}

/// A launch in the background has no output. Which event a failing command gets is not documented.
fn shell_result(payload: &Payload, result: CallResult, succeeded: bool) -> CallResult {
    let failed = !succeeded && payload["failure_type"] == "error" && payload["is_interrupt"] != true;
    CallResult {
        exit: result.exit.or(failed.then_some(1)),
        still_running: succeeded && payload.text("tool_output").is_none() && !payload["tool_output"].is_object(),
        ..result
    }
}

/// For when only another host's file registers us, which has no event for the message.
fn recorded_message(payload: &Payload) -> Option<String> {
    let last = output::last_record(payload.text("transcript_path")?.as_ref(), "\"role\"", |record| {
        record["role"].is_string()
    })?;
    (last["role"] == "assistant").then(|| words(&last["message"]["content"]))
}
