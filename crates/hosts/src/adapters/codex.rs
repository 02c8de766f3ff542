//! Codex CLI. Its events hold no exit status, so that comes from the transcript. It trusts each hook by its text.

use crate::environment::Environment;
use crate::event::{Answer, Call, CallResult, Event, FinishedCall, Kind, Stop, Tool};
use crate::hook_file::{self, Entry, Layout, is_set};
use crate::host::{Adapter, Files, HookOutput, Host, Payload, Profile, Source, Survey, Tells, Wanted};
use crate::json::{string, text};
use crate::launch::Launcher;
use crate::reading::{output, patch, replies, tools};
use crate::skills;
use anyhow::Result;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use smtw_base::{files, git};
use smtw_syntax::shell::Dialect;
use std::path::{Path, PathBuf};

pub const HOST: Host = Host(&CodexCli);
/// How far back a stop looks for commands that the model never polled.
const RECENT: u64 = 4 << 20;

const PROFILE: Profile = Profile {
    name: "codex_cli",
    title: "Codex CLI",
    main_agent: "codex",
    program: Some("codex"),
    tested_version: Some("0.177.3"),
    tells: Tells {
        final_message: Source::Event,
        exit_status: Source::Transcript,
        call_id: true,
        session_end: true,
        shows_notices: true,
        // After "ask" it runs the command.
        can_ask: false,
    },
    events: &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SubagentStop", "SessionEnd"],
    advice_events: &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"],
    defers_advice: false,
    harmless_tools: "update_plan view_image web_search tool_search request_user_input spawn_agent wait_agent wait \
        close_agent resume_agent interrupt_agent send_input send_message followup_task",
    shell_marks: &["CODEX_THREAD_ID", "CODEX_SESSION_ID"],
    session_variables: &["CODEX_SESSION_ID", "CODEX_THREAD_ID"],
    project_variables: &[],
    windows_hook_shell: Dialect::PowerShell,
    files: Files {
        project: ".codex/hooks.json",
        local: None,
        user: "hooks.json",
        switches: &[".codex/config.toml"],
        borrowed: &[],
        sign: ".codex",
        found_from_below: true,
        layout: Layout { keeps_places: true, ..Layout::HOOKS },
    },
};

struct CodexCli;

impl Adapter for CodexCli {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn calling_subagent(&self, env: &Environment) -> Option<String> {
        env.get("CODEX_THREAD_ID").map(Into::into)
    }

    fn read(&self, payload: &Payload) -> Result<Event> {
        let event = payload.envelope()?;
        Ok(Event {
            // A subagent has a turn id of its own.
            turn: payload.text("turn_id").filter(|_| !event.is_subagent).map(Into::into),
            // In a tool event `cwd` is the command's folder, even outside the project. Hooks start in the session's.
            started_in: payload.env.folder.clone(),
            kind: kind(payload, &event.cwd)?,
            ..event
        })
    }

    /// It throws away a reply that has one key too many.
    fn reply(&self, event: &str, answer: &Answer) -> Option<Value> {
        replies::with_context_and_message(replies::permission_or_block(event, answer), event, answer)
    }

    fn hears(&self, event: &str, hook: &HookOutput) -> Answer {
        let heard = replies::heard(hook, &["deny"]);
        Answer { advice: heard.advice.or(replies::plain_text(hook).filter(|_| event == "SessionStart")), ..heard }
    }

    /// Its patterns cannot say "all but these", so there is no matcher.
    fn wanted(&self, launcher: &Launcher) -> Wanted {
        let item = |&event: &&'static str| {
            let start = event == "SessionStart";
            let mut handler = hook_file::handler(event, launcher.posix(start));
            handler["commandWindows"] = launcher.powershell(start).into();
            (event, hook_file::group(event, None, handler))
        };
        Wanted::Entries(PROFILE.events.iter().map(item).collect())
    }

    fn user_folder(&self, env: &Environment) -> Option<PathBuf> {
        env.path("CODEX_HOME").or_else(|| env.in_home(".codex"))
    }

    fn skills(&self) -> Vec<(String, String)> {
        [skills::in_shared_folder(), skills::openai_interfaces()].concat()
    }

    fn policy_files(&self, _: &Environment) -> Vec<PathBuf> {
        ["/etc/codex/managed_config.toml", "/etc/codex/requirements.toml"].map(Into::into).into()
    }

    fn why_off(&self, settings: &Value) -> Option<String> {
        is_set(settings, "features.hooks", false).or(is_set(settings, "features.codex_hooks", false))
    }

    fn why_dropped(&self, text: &str, _: &Value) -> Option<String> {
        hook_file::json_flaw(text, false, false)
    }

    /// Trust that is taken back.
    fn withdraws_hooks(&self, before: &Value, after: &Value) -> bool {
        ["hooks.state", "projects"].iter().any(|table| {
            let mut held = hook_file::at(before, table).and_then(Value::as_object).into_iter().flatten();
            held.any(|(key, trust)| hook_file::at(after, table).and_then(|table| table.get(key)) != Some(trust))
        })
    }

    fn inspect(&self, survey: &mut Survey) {
        survey.check_policy("allow_managed_hooks_only");
        survey.trust_steps = trust_steps(survey);
    }

    /// For each handler, its key under `[hooks.state]` in the config, and the `trusted_hash` that it must have there.
    fn trust_records(&self, hooks_file: &Path) -> Vec<(String, String)> {
        let entries = hook_file::entries(Layout::HOOKS, &hook_file::read(hooks_file));
        entries.iter().map(|entry| key_and_hash(hooks_file, entry)).collect()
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
                Tool::Shell { .. } if payload["tool_name"] == "Bash" => shell_result(payload, &call.id),
                _ => tools::result_of(&call.tool, &payload["tool_response"], true),
            };
            Kind::AfterTool(call, result)
        }
        "Stop" => stop(payload, "transcript_path"),
        "SubagentStop" => stop(payload, "agent_transcript_path"),
        "SessionEnd" => Kind::SessionEnd,
        _ => Kind::Ignored,
    })
}

fn call(payload: &Payload, cwd: &Path) -> Result<Call> {
    let (name, input) = (payload.required("tool_name")?, &payload["tool_input"]);
    let command = text(input, "command").unwrap_or_default();
    let tool = match name {
        // Codex takes it over as an `apply_patch` call, and the shell call never ends.
        "Bash" if payload.name == "PreToolUse" && patch::is_whole_line(command) => Tool::Harmless,
        "Bash" => tools::shell(input, tools::native(Dialect::PowerShell), cwd.into(), false)?,
        "apply_patch" => tools::patched(name, command, cwd),
        _ => tools::other(payload, name.strip_prefix("collaboration").unwrap_or(name), input, cwd),
    };
    Ok(Call { id: tools::id_or_derived(payload.text("tool_use_id"), name, input), tool })
}

/// The event's own output is cut, and after a poll holds only what that poll saw.
fn shell_result(payload: &Payload, id: &str) -> CallResult {
    let quoted = format!("\"{id}\"");
    let this_call = |line: &str| line.contains(&quoted).then(|| execution(line))?.filter(|call| call.id == id);
    let recorded = payload.text("transcript_path").and_then(|file| output::last_line(file.as_ref(), this_call));
    // With `--ephemeral` there is no transcript.
    let unrecorded = CallResult { tells_no_status: payload.text("transcript_path").is_none(), ..CallResult::default() };
    let mut result = recorded.map_or(unrecorded, |call| call.result);
    if result.output.is_empty() {
        result.output = string(&payload["tool_response"]);
    }
    result
}

fn stop(payload: &Payload, transcript_key: &str) -> Kind {
    let recent = payload.text(transcript_key).and_then(|file| output::tail(file.as_ref(), RECENT)).unwrap_or_default();
    let turn = payload.text("turn_id").unwrap_or_default();
    Kind::Stop(Stop {
        message: string(&payload["last_assistant_message"]),
        finished: recent.lines().filter(|line| line.contains(turn)).filter_map(execution).collect(),
        ..Stop::default()
    })
}

/// The command whose end a transcript line records.
fn execution(line: &str) -> Option<FinishedCall> {
    if !line.contains("\"CommandExecution\"") {
        return None;
    }
    let record: Value = serde_json::from_str(line).ok()?;
    let item = &record["payload"]["item"];
    if record["payload"]["type"] != "item_completed" || item["type"] != "CommandExecution" {
        return None;
    }
    let exit = item["exit_code"].as_i64().and_then(|code| i32::try_from(code).ok());
    let result = CallResult {
        exit: exit.filter(|&code| code > 0 || code == 0 && item["status"] == "completed"),
        output: string(&item["aggregated_output"]),
        ..CallResult::default()
    };
    Some(FinishedCall { id: text(item, "id")?.into(), result })
}

fn trust_steps(survey: &Survey) -> Vec<String> {
    let Survey { root, layers, .. } = survey;
    // A project's own config cannot vouch for it.
    let home = CodexCli.user_folder(&survey.env).unwrap_or_default();
    let config = layers
        .iter()
        .find(|layer| layer.path == home.join("config.toml"))
        .map_or(&Value::Null, |layer| &layer.settings);
    let (mut untrusted, mut disabled, mut is_in_project) = (Vec::new(), Vec::new(), false);
    for layer in layers.iter().filter(|layer| !layer.is_policy) {
        for entry in hook_file::entries(Layout::HOOKS, &layer.settings).into_iter().filter(Entry::is_ours) {
            is_in_project |= !layer.path.starts_with(&home);
            let (key, hash) = key_and_hash(&layer.path, &entry);
            let state = &config["hooks"]["state"][key];
            if state["enabled"] == false {
                disabled.push(entry.event);
            } else if state["trusted_hash"] != hash {
                untrusted.push(entry.event);
            }
        }
    }
    let mut steps = Vec::new();
    if is_in_project && !trusts_project(root, config) {
        steps.push("This project is not trusted. Start `codex` here and accept the folder prompt.".into());
    }
    for (events, state, verb) in [(untrusted, "untrusted, or changed since", "trust"), (disabled, "disabled", "enable")]
    {
        if !events.is_empty() {
            let events = events.join(", ");
            steps.push(format!(
                "Codex skips these hooks as {state}: {events}. Start `codex` here and {verb} them in /hooks."
            ));
        }
    }
    steps
}

/// Trust is given to a folder, to its checkout, or to the repository of which that is a linked worktree.
fn trusts_project(root: &Path, config: &Value) -> bool {
    let ask = |what| git::text(root, ["rev-parse", "--path-format=absolute", what]).ok().map(PathBuf::from);
    let main = ask("--git-common-dir").and_then(|folder| Some(folder.parent()?.to_owned()));
    let level = [Some(root.to_owned()), ask("--show-toplevel"), main].into_iter().flatten().find_map(|folder| {
        let mut projects = config["projects"].as_object()?.iter();
        projects.find(|(path, _)| files::resolve(path.as_ref()) == folder)?.1["trust_level"].as_str()
    });
    level == Some("trusted")
}

fn key_and_hash(file: &Path, entry: &Entry) -> (String, String) {
    let words = entry.event.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
    let event = words.skip(1).collect::<String>();
    let timeout = entry.handler["timeout"].as_u64();
    let timeout = if event == "session_end" { timeout.unwrap_or(1).clamp(1, 3) } else { timeout.unwrap_or(600).max(1) };
    let mut handler = json!({
        "type": "command",
        "command": if cfg!(windows) { entry.windows_command() } else { entry.command() },
        "async": entry.handler["async"] == true,
        "timeout": timeout,
    });
    if let Some(message) = entry.handler.get("statusMessage") {
        handler["statusMessage"] = message.clone();
    }
    let mut definition = json!({"event_name": event, "hooks": [handler]});
    if let Some(matcher) = entry.matcher.as_deref().filter(|_| !matches!(&*event, "user_prompt_submit" | "stop")) {
        definition["matcher"] = matcher.into();
    }
    definition.sort_all_objects();
    let (group, place) = entry.position;
    let hash = hex::encode(Sha256::digest(definition.to_string()));
    (format!("{}:{event}:{group}:{place}", file.display()), format!("sha256:{hash}"))
}
