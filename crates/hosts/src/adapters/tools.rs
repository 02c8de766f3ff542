//! What a tool call does, in the parts that hosts have in common.

use super::payload::{path_from, string, text};
use crate::{CallResult, Change, FileEdit, Host, Replacement, Tool};
use anyhow::{Context, Result};
use serde_json::Value;
use sha1::{Digest, Sha1};
use smtw_syntax::shell::Dialect;
use std::path::{Path, PathBuf};

/// Built-in tools that read, search, plan or delegate. Where the host's matcher allows, they start no hook.
pub fn harmless_tools(host: Host) -> impl Iterator<Item = &'static str> {
    let names = match host {
        Host::ClaudeCode => {
            "Read Glob Grep LSP WebFetch WebSearch ToolSearch Skill Agent Task SendMessage AskUserQuestion TodoWrite \
             TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop EnterPlanMode ExitPlanMode CronCreate \
             CronDelete CronList ScheduleWakeup ListMcpResourcesTool ReadMcpResourceTool"
        }
        Host::CodexCli => {
            "update_plan view_image web_search tool_search request_user_input spawn_agent wait_agent wait close_agent \
             resume_agent interrupt_agent send_input send_message followup_task"
        }
        Host::GeminiCli => {
            "read_file read_many_files list_directory glob grep_search google_web_search web_fetch ask_user \
             write_todos activate_skill invoke_agent complete_task update_topic enter_plan_mode exit_plan_mode \
             tracker_create_task tracker_update_task tracker_add_dependency tracker_visualize"
        }
        Host::QwenCode => {
            "read_file list_directory glob grep_search lsp web_fetch web_search tool_search skill agent send_message \
             ask_user_question todo_write task_create task_update task_list task_stop enter_plan_mode exit_plan_mode \
             cron_create cron_delete cron_list loop_wakeup"
        }
        Host::Antigravity => {
            "view_file read_file list_dir find_by_name grep_search codebase_search search_web read_url_content \
             command_status ask_question notify_user task_boundary invoke_subagent"
        }
    };
    names.split(' ')
}

/// A tool that is neither a shell nor an editor.
pub fn other(host: Host, name: &str) -> Tool {
    if harmless_tools(host).any(|harmless| harmless == name) || only_reads(name) {
        Tool::Harmless
    } else {
        Tool::Unknown { name: name.into() }
    }
}

/// `mcp__github__get_issue` and `mcp_jira_searchIssues`, but not `search_and_replace`.
fn only_reads(name: &str) -> bool {
    const READS: &str = "get list read search find view show describe lookup grep";
    const WRITES: &str = "and or then add apply copy create delete download edit exec execute export fix format \
                          generate insert install move patch remove rename replace run save set sync update write";
    let among = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);

    let mut spaced = String::new();
    let mut after_lowercase = false;
    for c in name.rsplit("__").next().unwrap_or(name).trim_start_matches("mcp_").chars() {
        if c.is_uppercase() && after_lowercase {
            spaced.push(' ');
        }
        after_lowercase = c.is_lowercase();
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    let words: Vec<&str> = spaced.split_whitespace().collect();
    // The verb comes first, or between a server's name and an object.
    let reads = match words[..] {
        [first, ..] if among(READS, first) => true,
        [_, second, _, ..] => among(READS, second),
        _ => false,
    };
    reads && !words.iter().any(|word| among(WRITES, word))
}

/// The shell of a host that uses `windows` there and a POSIX one elsewhere.
pub fn native(windows: Dialect) -> Dialect {
    if cfg!(windows) { windows } else { Dialect::Posix }
}

/// A call whose line is in `command`. A missing one is an error, since the guard would have nothing to judge.
pub fn shell(input: &Value, dialect: Dialect, cwd: PathBuf, background: bool) -> Result<Tool> {
    let line = input["command"].as_str().context("the shell call has no `command`")?;
    Ok(Tool::Shell { line: line.into(), dialect, cwd, background })
}

/// The folder that the optional argument `key` names.
pub fn folder(input: &Value, key: &str, cwd: &Path) -> PathBuf {
    path_from(cwd, text(input, key).unwrap_or("."))
}

/// A call that changes the one file that the argument `key` names.
pub fn edit(input: &Value, key: &str, cwd: &Path, change: Change) -> Result<Tool> {
    let path = text(input, key).with_context(|| format!("the edit has no `{key}`"))?;
    Ok(Tool::Edit(vec![FileEdit { path: path_from(cwd, path), change }]))
}

pub fn write(content: &Value) -> Change {
    content.as_str().map_or(Change::Other, |content| Change::Write(content.into()))
}

/// Edits given as `old_string` and `new_string`.
pub fn replace(edits: &[Value]) -> Change {
    let replacement = |edit: &Value| {
        Some(Replacement {
            old: text(edit, "old_string")?.into(),
            new: edit["new_string"].as_str()?.into(),
            all: edit["replace_all"] == true || edit["allow_multiple"] == true,
        })
    };
    match edits {
        // An empty `old_string` makes a new file.
        [only] if only["old_string"] == "" => Change::Write(string(&only["new_string"])),
        _ => edits.iter().map(replacement).collect::<Option<_>>().map_or(Change::Other, Change::Replace),
    }
}

/// The result of a tool that has no exit status of its own.
pub fn outcome(succeeded: bool) -> CallResult {
    CallResult { exit: Some(i32::from(!succeeded)), ..CallResult::default() }
}

/// An id for a call that has none, from the parts of its input that stay the same until it ends.
pub fn derived_id(parts: &[&str]) -> String {
    hex::encode(&Sha1::digest(parts.join("\0"))[..8])
}

/// The host's id for the call, or else a derived one.
pub fn id_or_derived(id: Option<&str>, name: &str, input: &Value) -> String {
    id.map_or_else(|| derived_id(&[name, &input.to_string()]), Into::into)
}
