//! The agent in VS Code's chat, from its documentation and source: never run against the host itself.
//! It tells no exit status for a command that succeeds, so a run counts by its runner's own summary.

use crate::environment::Environment;
use crate::event::{Answer, Call, CallResult, Change, Event, FileEdit, Kind, Tool};
use crate::hook_file::{self, Layout};
use crate::host::{Adapter, Files, Host, Likeness, Payload, Profile, Source, Tells, Wanted};
use crate::json::{self, list, string, text};
use crate::launch::Launcher;
use crate::reading::{replies, stop, tools};
use crate::skills;
use anyhow::Result;
use serde_json::{Value, json};
use smtw_syntax::shell::Dialect;
use std::path::{Path, PathBuf};

pub const HOST: Host = Host(&VsCode);
const TERMINALS: [&str; 2] = ["run_in_terminal", "runTerminalCommand"];
const EDITORS: &str = "create_file createFile replace_string_in_file multi_replace_string_in_file \
                       insert_edit_into_file edit_notebook_file apply_patch editFiles";

const PROFILE: Profile = Profile {
    name: "vscode",
    title: "VS Code",
    main_agent: "vscode",
    // Having the editor does not mean using its agent.
    program: None,
    tested_version: None,
    tells: Tells {
        final_message: Source::Transcript,
        exit_status: Source::Unknown,
        call_id: true,
        session_end: false,
        shows_notices: true,
        can_ask: false,
    },
    events: &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"],
    advice_events: &["SessionStart", "PreToolUse", "PostToolUse"],
    defers_advice: true,
    harmless_tools: "read_file list_dir file_search grep_search semantic_search get_errors get_changed_files \
        fetch_webpage manage_todo_list runSubagent search_subagent get_terminal_output terminal_last_command \
        terminal_selection test_failure vscode_askQuestions vscode_listCodeUsages tool_search task_complete",
    shell_marks: &["COPILOT_AGENT"],
    session_variables: &[],
    project_variables: &[],
    windows_hook_shell: Dialect::PowerShell,
    files: Files {
        project: ".github/hooks/smtw-vscode.json",
        local: None,
        user: "hooks/smtw-vscode.json",
        switches: &[],
        borrowed: &[".claude/settings.json", ".github/hooks/smtw.json"],
        sign: ".github/hooks/smtw-vscode.json",
        found_from_below: true,
        layout: Layout::VERSIONED,
    },
};

struct VsCode;

impl Adapter for VsCode {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn likeness(&self, json: &Value, env: &Environment) -> Likeness {
        let event = json::any_text(json, &["hook_event_name", "hookEventName"]).unwrap_or_default();
        let transcript = json::any_text(json, &["transcript_path", "transcriptPath"]).unwrap_or_default();
        let is_own = |tool: &str| {
            TERMINALS.contains(&tool) || EDITORS.split(' ').any(|editor| editor == tool) || PROFILE.is_harmless(tool)
        };
        let tool = text(json, "tool_name");
        let is_shaped = event.starts_with(char::is_uppercase)
            && (json["timestamp"].is_string() || json["hookEventName"].is_string())
            && ["stop_reason", "tool_result", "permission_mode"].iter().all(|key| json[key].is_null());
        let is_in_editor =
            env.get("VSCODE_PID").or(env.get("VSCODE_CWD")).is_some() && env.get("COPILOT_CLI").is_none();
        if !is_shaped {
            Likeness::No
        } else if is_in_editor || transcript.contains("copilot-chat") || tool.is_some_and(is_own) {
            Likeness::Sure
        } else if tool.is_none_or(|tool| tool.starts_with("mcp_") && json["tool_use_id"].is_string()) {
            Likeness::Possible
        } else {
            Likeness::No
        }
    }

    /// Its page has both spellings.
    fn normalise(&self, json: &mut Value) {
        let names =
            [("hookEventName", "hook_event_name"), ("sessionId", "session_id"), ("transcriptPath", "transcript_path")];
        json::rename(json, &names);
    }

    fn read(&self, payload: &Payload) -> Result<Event> {
        let event = payload.envelope()?;
        Ok(Event { kind: kind(payload, &event.cwd)?, ..event })
    }

    fn reply(&self, event: &str, answer: &Answer) -> Option<Value> {
        let refusal = match (event, &answer.refusal) {
            ("Stop", Some(reason)) => {
                Some(json!({"hookSpecificOutput": {"hookEventName": event, "decision": "block", "reason": reason}}))
            }
            _ => replies::permission_or_block(event, answer),
        };
        replies::with_context_and_message(refusal, event, answer)
    }

    /// It ignores matchers. Another host runs this file too, and takes its Windows line from `powershell`.
    fn wanted(&self, launcher: &Launcher) -> Wanted {
        let item = |&event: &&'static str| {
            let start = event == "SessionStart";
            let mut handler = hook_file::handler(event, launcher.posix(start));
            handler["windows"] = launcher.powershell(start).into();
            handler["powershell"] = launcher.powershell(start).into();
            (event, handler)
        };
        Wanted::Entries(PROFILE.events.iter().map(item).collect())
    }

    fn user_folder(&self, env: &Environment) -> Option<PathBuf> {
        env.in_home(".copilot")
    }

    fn skills(&self) -> Vec<(String, String)> {
        skills::in_shared_folder()
    }
}

fn kind(payload: &Payload, cwd: &Path) -> Result<Kind> {
    Ok(match payload.name.as_str() {
        "SessionStart" => payload.session_start(),
        "UserPromptSubmit" => Kind::Prompt(string(&payload["prompt"])),
        "PreToolUse" => Kind::BeforeTool(call(payload, cwd)?),
        "PostToolUse" => {
            let call = call(payload, cwd)?;
            let result = match call.tool {
                Tool::Shell { background: true, .. } => CallResult { still_running: true, ..CallResult::default() },
                Tool::Shell { .. } if TERMINALS.contains(&payload.required("tool_name")?) => {
                    terminal_result(payload.text("tool_response").unwrap_or_default())
                }
                _ => tools::result_of(&call.tool, &payload["tool_response"], true),
            };
            Kind::AfterTool(call, result)
        }
        "Stop" => Kind::Stop(stop::with_message_from_event_log(payload)),
        _ => Kind::Ignored,
    })
}

fn call(payload: &Payload, cwd: &Path) -> Result<Call> {
    let name = payload.required("tool_name")?;
    let input = &payload["tool_input"];
    let each = |items: &[Value], edit: &dyn Fn(&Value) -> Option<(&str, Change)>| {
        let edits =
            items.iter().filter_map(edit).map(|(path, change)| FileEdit { path: tools::path_from(cwd, path), change });
        Tool::Edit(edits.collect())
    };
    let tool = match name {
        _ if TERMINALS.contains(&name) => {
            let background = input["isBackground"] == true || input["mode"] == "async";
            tools::shell(input, tools::native(Dialect::PowerShell), cwd.into(), background)?
        }
        "create_file" | "createFile" => {
            tools::edit_any(input, &["filePath", "path"], cwd, tools::write(&input["content"]))?
        }
        "replace_string_in_file" => tools::edit(input, "filePath", cwd, tools::replace(std::slice::from_ref(input)))?,
        "insert_edit_into_file" | "edit_notebook_file" => tools::edit(input, "filePath", cwd, Change::Other)?,
        "multi_replace_string_in_file" => each(list(&input["replacements"]), &|one| {
            Some((text(one, "filePath")?, tools::replace(std::slice::from_ref(one))))
        }),
        "editFiles" => each(list(&input["files"]), &|file| Some((file.as_str()?, Change::Other))),
        "apply_patch" => tools::patched(name, text(input, "input").unwrap_or_default(), cwd),
        _ => tools::other(payload, name, input, cwd),
    };
    Ok(Call { id: tools::id_or_derived(payload.text("tool_use_id"), name, input), tool })
}

/// A failure ends in a line that says so, but only in a terminal that can tell. So the lack of one is no pass.
fn terminal_result(report: &str) -> CallResult {
    let closing = tools::closing_line(report, "Command exited with code ", "");
    let exit = closing.and_then(|(_, code)| code.parse().ok()).filter(|&code| code != 0);
    CallResult {
        exit,
        output: closing.map_or(report, |(shown, _)| shown).into(),
        still_running: false,
        tells_no_status: exit.is_none(),
    }
}
