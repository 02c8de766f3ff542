//! Qwen Code. Its prompt event fires before every model call, and a command's status is only in text.

use crate::environment::Environment;
use crate::event::{Answer, Call, CallResult, Change, Event, FinishedCall, Kind, Stop, Tool};
use crate::hook_file::{self, Layout, is_set};
use crate::host::{Adapter, Files, HookOutput, Host, Payload, Profile, Source, Survey, Tells, Wanted};
use crate::json::text;
use crate::launch::{Launcher, Otherwise};
use crate::reading::notification::{self, Notification};
use crate::reading::{self, output, replies, tools, trust};
use crate::skills::{self, SKILLS, Skill};
use anyhow::Result;
use serde_json::{Value, json};
use smtw_syntax::shell::Dialect;
use std::fs;
use std::path::{Path, PathBuf};

pub const HOST: Host = Host(&QwenCode);

const PROFILE: Profile = Profile {
    name: "qwen_code",
    title: "Qwen Code",
    main_agent: "qwen",
    program: Some("qwen"),
    tested_version: Some("0.24.4"),
    tells: Tells {
        final_message: Source::Event,
        exit_status: Source::Event,
        call_id: true,
        session_end: false,
        shows_notices: true,
        can_ask: false,
    },
    events: &[
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
        "PostToolUseFailure",
        "Stop",
        "SubagentStop",
        "SessionEnd",
    ],
    advice_events: &["SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure"],
    defers_advice: false,
    harmless_tools: "read_file list_directory glob grep_search lsp web_fetch web_search tool_search skill agent \
        send_message ask_user_question todo_write task_create task_update task_list task_stop enter_plan_mode \
        exit_plan_mode cron_create cron_delete cron_list loop_wakeup",
    shell_marks: &["QWEN_CODE_SESSION_ID", "QWEN_CODE"],
    session_variables: &["QWEN_CODE_SESSION_ID"],
    project_variables: &["QWEN_PROJECT_DIR", "GEMINI_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
    windows_hook_shell: Dialect::Cmd,
    files: Files {
        project: ".qwen/settings.json",
        local: None,
        user: "settings.json",
        switches: &[],
        borrowed: &[],
        sign: ".qwen",
        found_from_below: false,
        layout: Layout::HOOKS,
    },
};

struct QwenCode;

impl Adapter for QwenCode {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn calling_subagent(&self, env: &Environment) -> Option<String> {
        env.get("QWEN_CODE_AGENT_ID").map(Into::into)
    }

    fn read(&self, payload: &Payload) -> Result<Event> {
        let event = payload.envelope()?;
        Ok(Event { kind: kind(payload, &event.cwd)?, ..event })
    }

    fn reply(&self, event: &str, answer: &Answer) -> Option<Value> {
        replies::with_context_and_message(replies::permission_or_block(event, answer), event, answer)
    }

    fn hears(&self, _: &str, hook: &HookOutput) -> Answer {
        replies::heard(hook, &["deny", "ask"])
    }

    fn wanted(&self, launcher: &Launcher) -> Wanted {
        let item = |&event: &&'static str| {
            let line =
                launcher.posix_or_cmd(if event == "SessionStart" { Otherwise::Notice } else { Otherwise::EmptyReply });
            // Every release reads a thousand or more as milliseconds.
            let timeout = hook_file::timeout_seconds(event) * 1000;
            let handler = json!({"type": "command", "command": line, "timeout": timeout, "name": "smtw"});
            (event, hook_file::group(event, Some(PROFILE.matcher()), handler))
        };
        Wanted::Entries(PROFILE.events.iter().map(item).collect())
    }

    fn user_folder(&self, env: &Environment) -> Option<PathBuf> {
        env.path("QWEN_HOME").or_else(|| env.in_home(".qwen"))
    }

    fn allow_rule(&self, words: &str) -> Option<String> {
        Some(format!("run_shell_command({words} *)"))
    }

    fn skills(&self) -> Vec<(String, String)> {
        let file = |skill: &Skill| {
            let fields = [("description", skill.description)];
            let text = skills::with_front_matter(Some(skills::MARK), &fields, &skill.as_prompt(PROFILE.name));
            (format!(".qwen/commands/smtw/{}.md", skill.name), text)
        };
        SKILLS.iter().map(file).collect()
    }

    fn policy_files(&self, env: &Environment) -> Vec<PathBuf> {
        let folders = ["/etc/qwen-code", "/Library/Application Support/QwenCode", "C:/ProgramData/qwen-code"];
        let usual =
            folders.iter().map(|folder| Path::new(folder).join("settings.json")).filter(|file| file.is_absolute());
        env.path("QWEN_CODE_SYSTEM_SETTINGS_PATH").map_or_else(|| usual.collect(), |file| vec![file])
    }

    fn why_off(&self, settings: &Value) -> Option<String> {
        is_set(settings, "disableAllHooks", true).or(is_set(settings, "stopHookBlockingCap", 0))
    }

    fn why_dropped(&self, text: &str, _: &Value) -> Option<String> {
        hook_file::json_flaw(text, true, true)
    }

    fn inspect(&self, survey: &mut Survey) {
        let usual = self.user_folder(&survey.env).map(|folder| folder.join("trustedFolders.json"));
        let rules = survey.env.path("QWEN_CODE_TRUSTED_FOLDERS_PATH").or(usual);
        let is_distrusted = is_set(&survey.merged, "security.folderTrust.enabled", true).is_some()
            && rules.and_then(|rules| trust::folder_rule(&rules, &survey.root)) == Some(false);
        survey.trust_steps.extend(is_distrusted.then(|| trust::step("qwen", " (later: /permissions)")));
    }
}

fn kind(payload: &Payload, cwd: &Path) -> Result<Kind> {
    Ok(match payload.name.as_str() {
        "SessionStart" => payload.session_start(),
        "UserPromptSubmit" => prompt(payload),
        "PreToolUse" => Kind::BeforeTool(call(payload, cwd)?),
        name @ ("PostToolUse" | "PostToolUseFailure") => {
            let (call, succeeded) = (call(payload, cwd)?, name == "PostToolUse");
            let report = text(&payload["tool_response"], "llmContent").or(payload.text("error")).unwrap_or_default();
            let is_own = matches!(payload.required("tool_name")?, "run_shell_command" | "monitor");
            let response = &payload[if succeeded { "tool_response" } else { "error" }];
            let result = match &call.tool {
                tool if !is_own => tools::result_of(tool, response, succeeded),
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
        _ => tools::other(payload, name, input, cwd),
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
    let mut stop = reading::stop::with_tasks(payload);
    let mut shells = background_shells(payload).unwrap_or_default();
    shells.sort_by(|(_, a), (_, b)| text(b, "startTime").cmp(&text(a, "startTime")));
    let mut seen = Vec::new();
    for (file, shell) in &shells {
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
