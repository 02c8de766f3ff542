//! Gemini CLI. It has no ids for turns or calls, and tells a command's status only in the text for the model.

use crate::environment::Environment;
use crate::event::{Answer, Call, CallResult, Event, Kind, Stop, Tool};
use crate::hook_file::{self, Layout, is_set};
use crate::host::{Adapter, Files, HookOutput, Host, Payload, Profile, Source, Survey, Tells, Wanted};
use crate::json::{list, string, text};
use crate::launch::Launcher;
use crate::reading::{replies, tools, trust};
use crate::skills::{self, SKILLS, Skill};
use anyhow::Result;
use serde_json::{Value, json};
use smtw_syntax::shell::Dialect;
use std::path::{Path, PathBuf};

pub const HOST: Host = Host(&GeminiCli);

const PROFILE: Profile = Profile {
    name: "gemini_cli",
    title: "Gemini CLI",
    main_agent: "gemini",
    program: Some("gemini"),
    tested_version: Some("0.72.0"),
    tells: Tells {
        final_message: Source::Event,
        exit_status: Source::Event,
        call_id: false,
        session_end: true,
        shows_notices: true,
        // After "ask" a headless run exits.
        can_ask: false,
    },
    events: &["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"],
    advice_events: &["SessionStart", "BeforeAgent", "AfterTool"],
    defers_advice: false,
    harmless_tools: "read_file read_many_files list_directory glob grep_search google_web_search web_fetch ask_user \
        write_todos activate_skill invoke_agent complete_task update_topic enter_plan_mode exit_plan_mode \
        tracker_create_task tracker_update_task tracker_add_dependency tracker_visualize",
    shell_marks: &["GEMINI_CLI"],
    session_variables: &[],
    project_variables: &["GEMINI_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
    windows_hook_shell: Dialect::PowerShell,
    files: Files {
        project: ".gemini/settings.json",
        local: None,
        user: "settings.json",
        switches: &[],
        borrowed: &[],
        sign: ".gemini",
        found_from_below: false,
        layout: Layout { units_per_second: 1000, ..Layout::HOOKS },
    },
};

struct GeminiCli;

impl Adapter for GeminiCli {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn read(&self, payload: &Payload) -> Result<Event> {
        let event = payload.envelope()?;
        Ok(Event { kind: kind(payload, &event.cwd)?, ..event })
    }

    fn reply(&self, event: &str, answer: &Answer) -> Option<Value> {
        let refusal = answer.refusal.as_deref().and_then(|reason| match event {
            "BeforeTool" => Some(replies::decision("deny", reason)),
            "AfterAgent" => Some(replies::decision("block", reason)),
            _ => None,
        });
        replies::with_context_and_message(refusal, event, answer)
    }

    fn hears(&self, _: &str, hook: &HookOutput) -> Answer {
        let complaint = Some(hook.stderr.trim().to_owned()).filter(|text| hook.status >= 2 && !text.is_empty());
        let refuses = matches!(text(&hook.reply, "decision"), Some("block" | "deny"));
        Answer { refusal: complaint.or(refuses.then(|| string(&hook.reply["reason"]))), ..replies::heard(hook, &[]) }
    }

    /// It shows standard error to the person when a hook prints nothing else.
    fn wanted(&self, launcher: &Launcher) -> Wanted {
        let item = |&event: &&'static str| {
            let line = launcher.posix_or_powershell(event == "SessionStart", true);
            let timeout = hook_file::timeout_seconds(event) * 1000;
            let handler = json!({"type": "command", "command": line, "timeout": timeout, "name": "smtw"});
            (event, hook_file::group(event, Some(PROFILE.matcher()), handler))
        };
        Wanted::Entries(PROFILE.events.iter().map(item).collect())
    }

    fn user_folder(&self, env: &Environment) -> Option<PathBuf> {
        Some(env.path("GEMINI_CLI_HOME").or(env.home.clone())?.join(".gemini"))
    }

    fn skills(&self) -> Vec<(String, String)> {
        let file = |skill: &Skill| {
            let [description, prompt] = [skill.description, &skill.as_prompt(PROFILE.name)].map(toml::Value::from);
            let text = format!("# {}\ndescription = {description}\nprompt = {prompt}\n", skills::MARK);
            (format!(".gemini/commands/smtw/{}.toml", skill.name), text)
        };
        SKILLS.iter().map(file).collect()
    }

    fn policy_files(&self, env: &Environment) -> Vec<PathBuf> {
        let folders = ["/etc/gemini-cli", "/Library/Application Support/GeminiCli", "C:/ProgramData/gemini-cli"];
        let usual =
            folders.iter().map(|folder| Path::new(folder).join("settings.json")).filter(|file| file.is_absolute());
        env.path("GEMINI_CLI_SYSTEM_SETTINGS_PATH").map_or_else(|| usual.collect(), |file| vec![file])
    }

    fn why_off(&self, settings: &Value) -> Option<String> {
        let lists_us =
            |key: &&str| hook_file::at(settings, key).is_some_and(|names| list(names).contains(&json!("smtw")));
        let listing = ["hooksConfig.disabled", "hooks.disabled"].into_iter().find(lists_us);
        is_set(settings, "hooksConfig.enabled", false).or(listing.map(|key| format!("`{key}` lists smtw")))
    }

    fn why_dropped(&self, text: &str, _: &Value) -> Option<String> {
        hook_file::json_flaw(text, false, true)
    }

    fn inspect(&self, survey: &mut Survey) {
        let env = &survey.env;
        let usual = self.user_folder(env).map(|folder| folder.join("trustedFolders.json"));
        let rules = env.path("GEMINI_CLI_TRUSTED_FOLDERS_PATH").or(usual);
        let is_trusted = env.get("GEMINI_CLI_TRUST_WORKSPACE") == Some("true")
            || is_set(&survey.merged, "security.folderTrust.enabled", false).is_some()
            || rules.and_then(|rules| trust::folder_rule(&rules, &survey.root)) == Some(true);
        survey.trust_steps.extend((!is_trusted).then(|| trust::step("gemini", " (later: /permissions)")));
    }
}

fn kind(payload: &Payload, cwd: &Path) -> Result<Kind> {
    Ok(match payload.name.as_str() {
        "SessionStart" => payload.session_start(),
        "BeforeAgent" => Kind::Prompt(without_context(payload.text("prompt").unwrap_or_default()).into()),
        "BeforeTool" => Kind::BeforeTool(call(payload, cwd)?),
        "AfterTool" => {
            let (call, response) = (call(payload, cwd)?, &payload["tool_response"]);
            let result = match call.tool {
                Tool::Shell { .. } if payload["tool_name"] == "run_shell_command" => shell_result(response),
                _ => tools::result_of(&call.tool, response, response["error"].is_null()),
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
        _ => tools::other(payload, name, input, cwd),
    };
    let id = tools::id_by_input(&tool, name, input, "");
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
