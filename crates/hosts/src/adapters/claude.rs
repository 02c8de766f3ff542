//! Claude Code.

use crate::environment::Environment;
use crate::event::{Answer, Call, CallResult, Change, Event, FinishedCall, Kind, Tool};
use crate::hook_file::{self, Entry, Layout, is_set};
use crate::host::{Adapter, Files, HookOutput, Host, Likeness, Payload, Profile, Source, Survey, Tells, Wanted};
use crate::json::{list, string, text};
use crate::launch::{Launcher, copy};
use crate::reading::notification::{self, Notification};
use crate::reading::{foreign_tool, output, replies, stop, tools, trust};
use crate::traces::Notes;
use anyhow::Result;
use serde_json::Value;
use smtw_base::clock::{self, Micros};
use smtw_base::files;
use smtw_base::text::quote;
use smtw_syntax::shell::Dialect;
use std::io::Write;
use std::path::{Path, PathBuf};

pub const HOST: Host = Host(&ClaudeCode);
pub const PLUGIN_ID: &str = "show-me-the-work@show-me-the-work";
/// The Python tool's first name.
const OLDEST_PLUGIN_ID: &str = "fable-lite@fable-lite";
const PLUGIN: &str = "the plugin";
/// The sources of a prompt that no person wrote.
const MACHINES: [&str; 4] = ["system", "loop_wakeup", "schedule_wakeup", "poll_event"];

const PROFILE: Profile = Profile {
    name: "claude_code",
    title: "Claude Code",
    main_agent: "claude",
    program: Some("claude"),
    tested_version: Some("2.1.358"),
    tells: Tells {
        final_message: Source::Event,
        exit_status: Source::Event,
        call_id: true,
        session_end: true,
        shows_notices: true,
        can_ask: true,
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
        "ConfigChange",
    ],
    advice_events: &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"],
    defers_advice: false,
    harmless_tools: "Read Glob Grep LSP WebFetch WebSearch ToolSearch Skill Agent Task SendMessage AskUserQuestion \
        TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop EnterPlanMode ExitPlanMode CronCreate \
        CronDelete CronList ScheduleWakeup ListMcpResourcesTool ReadMcpResourceTool",
    shell_marks: &["CLAUDE_CODE_SESSION_ID", "CLAUDE_SESSION_ID", "CLAUDECODE"],
    session_variables: &["CLAUDE_CODE_SESSION_ID", "CLAUDE_SESSION_ID"],
    project_variables: &["CLAUDE_PROJECT_DIR"],
    windows_hook_shell: Dialect::PowerShell,
    files: Files {
        project: ".claude/settings.json",
        local: Some(".claude/settings.local.json"),
        user: "settings.json",
        switches: &[],
        borrowed: &[],
        sign: ".claude",
        found_from_below: false,
        layout: Layout::HOOKS,
    },
};

struct ClaudeCode;

impl Adapter for ClaudeCode {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    /// Other agents run the hooks in its files. Its own keys are in snake case, and its events in Pascal case.
    fn likeness(&self, json: &Value, env: &Environment) -> Likeness {
        let keys = || json.as_object().into_iter().flatten().map(|(key, _)| key);
        let session = text(json, "session_id");
        let is_foreign = keys().any(|key| key == "timestamp" || key.contains(char::is_uppercase))
            || text(json, "hook_event_name").is_some_and(|event| event.starts_with(char::is_lowercase))
            || session.is_none() && keys().count() > 2;
        if session.is_some() && session == env.get("CLAUDE_CODE_SESSION_ID") {
            Likeness::Sure
        } else if is_foreign {
            Likeness::No
        } else {
            Likeness::Possible
        }
    }

    fn read(&self, payload: &Payload) -> Result<Event> {
        let event = payload.envelope()?;
        let attended = payload.env.get("CLAUDE_CODE_SESSION_ATTENDED") == Some("1");
        Ok(Event {
            pid: payload.env.get("CLAUDE_PID").and_then(|pid| pid.parse().ok()),
            can_ask: attended && !matches!(payload.text("permission_mode"), Some("bypassPermissions" | "dontAsk")),
            kind: kind(payload, &event.cwd)?,
            ..event
        })
    }

    /// After `npx smtw init` there may be no `smtw` on `PATH`, and our blocks ask the agent to run it.
    fn follow(&self, payload: &Payload, _: &mut Event, _: &mut Notes) -> Vec<Kind> {
        if let Some(file) = payload.env.get("CLAUDE_ENV_FILE").filter(|_| copy::is_running(&payload.env)) {
            let line = format!("export PATH=\"$PATH:$HOME/{}\"\n", copy::FOLDER);
            let file = files::private().create(true).append(true).open(file);
            let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
        }
        Vec::new()
    }

    fn reply(&self, event: &str, answer: &Answer) -> Option<Value> {
        replies::with_context_and_message(replies::permission_or_block(event, answer), event, answer)
    }

    fn hears(&self, event: &str, hook: &HookOutput) -> Answer {
        let heard = replies::heard(hook, &["deny", "ask"]);
        match event {
            "Stop" | "SubagentStop" => Answer { refusal: heard.refusal.or(heard.advice), ..Answer::default() },
            "SessionStart" | "UserPromptSubmit" => {
                let halts = (hook.reply["continue"] == false).then(|| string(&hook.reply["stopReason"]));
                let advice = heard.advice.or(replies::plain_text(hook));
                Answer { refusal: heard.refusal.or(halts), advice, ..heard }
            }
            "PermissionRequest" => {
                let decision = &hook.reply["hookSpecificOutput"]["decision"];
                let denial = (decision["behavior"] == "deny").then(|| string(&decision["message"]));
                Answer { refusal: denial.or(heard.refusal), ..Answer::default() }
            }
            _ => heard,
        }
    }

    fn wanted(&self, launcher: &Launcher) -> Wanted {
        let item = |&event: &&'static str| {
            let start = event == "SessionStart";
            let line = if start && launcher.is_plugins() {
                // Where the project's settings register the hook too, they give the notice.
                launcher.start_unless(r#"grep -qs "smtw hook" "$CLAUDE_PROJECT_DIR"/.claude/settings*.json"#)
            } else {
                launcher.posix_or_powershell(start, false)
            };
            (event, hook_file::group(event, Some(PROFILE.matcher()), hook_file::handler(event, line)))
        };
        Wanted::Entries(PROFILE.events.iter().map(item).collect())
    }

    fn user_folder(&self, env: &Environment) -> Option<PathBuf> {
        env.path("CLAUDE_CONFIG_DIR").or_else(|| env.in_home(".claude"))
    }

    fn allow_rule(&self, words: &str) -> Option<String> {
        Some(format!("Bash({words}:*)"))
    }

    fn policy_files(&self, env: &Environment) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for folder in ["/etc/claude-code", "/Library/Application Support/ClaudeCode", "C:/Program Files/ClaudeCode"] {
            let parts = Path::new(folder).join("managed-settings.d");
            let mut names = files::names_in(&parts);
            names.sort();
            found.push(Path::new(folder).join("managed-settings.json"));
            found.extend(names.iter().filter(|name| name.ends_with(".json")).map(|name| parts.join(name)));
        }
        found.retain(|file| file.is_absolute());
        // What the organisation's server last sent.
        found.extend(self.user_folder(env).map(|folder| folder.join("remote-settings.json")));
        found
    }

    fn why_off(&self, settings: &Value) -> Option<String> {
        let cap = "env.CLAUDE_CODE_STOP_HOOK_BLOCK_CAP";
        is_set(settings, "disableAllHooks", true).or(is_set(settings, cap, "0")).or(is_set(settings, cap, 0))
    }

    fn why_dropped(&self, text: &str, settings: &Value) -> Option<String> {
        hook_file::json_flaw(text, true, false).or_else(|| mistyped(settings))
    }

    fn withdraws_hooks(&self, before: &Value, after: &Value) -> bool {
        let [before, after] = [before, after].map(|settings| settings["enabledPlugins"][PLUGIN_ID].as_bool());
        before != after && (before == Some(true) || after == Some(false))
    }

    fn enables_our_plugin(&self, settings: &Value) -> bool {
        settings["enabledPlugins"][PLUGIN_ID] == true
    }

    fn installed_plugins(&self, env: &Environment, layers: &[Value]) -> Vec<PathBuf> {
        let is_on =
            |id: &str| layers.iter().rev().find_map(|layer| layer["enabledPlugins"][id].as_bool()) == Some(true);
        let record = install_record(env);
        let enabled = record["plugins"].as_object().into_iter().flatten().filter(|(id, _)| is_on(id));
        enabled.filter_map(|(_, copies)| text(&copies[0], "installPath").map(Into::into)).collect()
    }

    fn inspect(&self, survey: &mut Survey) {
        inspect_plugins(survey);
        survey.is_in_use |= !survey.hooks.is_empty() || !survey.problems.is_empty() || !survey.warnings.is_empty();
        survey.last_session = last_session(survey);
        if survey.needs_folder_trust() && is_untrusted(survey) {
            let remedy = "Start `claude` here once and trust it, or use `--scope user`.";
            survey.warnings.push(format!("It ignores a project's allow rules until the folder is trusted. {remedy}"));
        }
        survey.check_policy("allowManagedHooksOnly");
        let takes_only_plugins = |settings: &Value| {
            let locked = &settings["strictPluginOnlyCustomization"];
            *locked == true || list(locked).iter().any(|part| part == "hooks")
        };
        for policy in survey.layers.iter().filter(|layer| layer.is_policy) {
            let name = &policy.name;
            if takes_only_plugins(&policy.settings)
                && survey.hooks.iter().all(|(file, _)| file != PLUGIN && file != name)
            {
                survey.problems.push(format!(
                    "Your organisation allows hooks only from plugins (`strictPluginOnlyCustomization` in {name}). \
                     Install the plugin {PLUGIN_ID}."
                ));
            }
            if policy.settings["allowManagedPermissionRulesOnly"] == true {
                survey.warnings.push(format!(
                    "Your organisation allows only its own permission rules ({name}), so smtw's commands may need \
                     approval."
                ));
            }
        }
    }
}

fn kind(payload: &Payload, cwd: &Path) -> Result<Kind> {
    Ok(match payload.name.as_str() {
        "SessionStart" => payload.session_start(),
        "UserPromptSubmit" => {
            let prompt = payload.text("prompt").unwrap_or_default();
            match notification::all_in(prompt) {
                Some(notifications) => Kind::Finished(notifications.filter_map(finished).collect()),
                None if MACHINES.iter().any(|machine| payload["source"] == *machine) => Kind::Finished(Vec::new()),
                None => Kind::Prompt(prompt.into()),
            }
        }
        "PreToolUse" => Kind::BeforeTool(call(payload, cwd)?),
        name @ ("PostToolUse" | "PostToolUseFailure") => {
            let call = call(payload, cwd)?;
            let succeeded = name == "PostToolUse";
            let is_own = matches!(payload.required("tool_name")?, "Bash" | "PowerShell" | "Monitor");
            let response = &payload[if succeeded { "tool_response" } else { "error" }];
            let result = match call.tool {
                Tool::Shell { background, .. } if is_own && succeeded => shell_success(response, background),
                Tool::Shell { .. } if is_own => shell_failure(payload),
                _ => tools::result_of(&call.tool, response, succeeded),
            };
            Kind::AfterTool(call, result)
        }
        // Compaction ends like a subagent that has no type.
        "SubagentStop" if payload["agent_type"] == "" => Kind::Ignored,
        "Stop" | "SubagentStop" => Kind::Stop(stop::with_tasks(payload)),
        "SessionEnd" => Kind::SessionEnd,
        "ConfigChange" => {
            payload.text("file_path").map_or(Kind::Ignored, |file| Kind::SettingsChanged(tools::path_from(cwd, file)))
        }
        _ => Kind::Ignored,
    })
}

fn call(payload: &Payload, cwd: &Path) -> Result<Call> {
    let (name, input) = (payload.required("tool_name")?, &payload["tool_input"]);
    let tool = match name {
        "ExitWorktree"
            if payload.name == "PreToolUse"
                && let Some(removal) = worktree_removal(input, cwd) =>
        {
            removal
        }
        _ => tool_named(name, input, cwd)?,
    };
    Ok(Call { id: tools::id_or_derived(payload.text("tool_use_id"), name, input), tool })
}

pub fn tool_named(name: &str, input: &Value, cwd: &Path) -> Result<Tool> {
    let background = input["run_in_background"] == true;
    Ok(match name {
        "Bash" => tools::shell(input, Dialect::Posix, cwd.into(), background)?,
        "PowerShell" => tools::shell(input, Dialect::PowerShell, cwd.into(), background)?,
        // Without a command it watches a socket.
        "Monitor" => tools::shell(input, Dialect::Posix, cwd.into(), true).unwrap_or(Tool::Harmless),
        "Write" => tools::edit(input, "file_path", cwd, tools::write(&input["content"]))?,
        "Edit" => tools::edit(input, "file_path", cwd, tools::replace(std::slice::from_ref(input)))?,
        "MultiEdit" => tools::edit(input, "file_path", cwd, tools::replace(list(&input["edits"])))?,
        "NotebookEdit" => tools::edit(input, "notebook_path", cwd, Change::Other)?,
        _ if PROFILE.is_harmless(name) => Tool::Harmless,
        _ => foreign_tool::read(name, input, cwd),
    })
}

/// The success event also comes for a launch, a timeout, and status 1 from a closing `grep`, `diff` or `test`.
fn shell_success(response: &Value, background: bool) -> CallResult {
    let shown = || [text(response, "stdout"), text(response, "stderr")].into_iter().flatten().collect::<Vec<_>>();
    let output = match text(response, "persistedOutputPath") {
        Some(file) => output::saved(file.as_ref()).unwrap_or_else(|| shown().join("\n") + output::CUT),
        None => shown().join("\n"),
    };
    let has = |key| !response[key].is_null();
    let still_running = background || has("backgroundTaskId");
    let ended = response.is_object() && !still_running && !has("timedOutAfterMs") && response["interrupted"] != true;
    CallResult {
        exit: ended.then(|| i32::from(has("returnCodeInterpretation") || has("exitMeaning"))),
        output,
        still_running,
        tells_no_status: false,
    }
}

fn shell_failure(payload: &Payload) -> CallResult {
    let error = payload.text("error").unwrap_or_default();
    let (first, rest) = error.split_once('\n').unwrap_or((error, ""));
    let code = first.strip_prefix("Exit code ").and_then(|code| code.trim().parse().ok());
    let cut_short = payload["is_interrupt"] == true || rest.starts_with("Command timed out");
    CallResult {
        exit: code.filter(|&code| code != 0 && !cut_short),
        output: if code.is_some() { rest } else { error }.into(),
        ..CallResult::default()
    }
}

fn finished(notification: Notification) -> Option<FinishedCall> {
    // A monitor's progress has no status.
    let (id, status) = (notification.field("tool-use-id")?, notification.field("status")?);
    let summary = notification.field("summary").unwrap_or_default();
    if matches!(status.as_str(), "running" | "pending") {
        return None;
    }
    if summary.starts_with("Agent ") {
        return Some(FinishedCall { id, result: CallResult::default() });
    }
    let mut output =
        notification.field("output-file").and_then(|file| output::saved(file.as_ref())).unwrap_or_default();
    let logged = output.trim_end().strip_suffix(']').and_then(|text| {
        let (before, code) = text.rsplit_once("[exited with code ")?;
        Some((before.len(), code.parse::<i32>().ok()?))
    });
    output.truncate(logged.map_or(output.len(), |(length, _)| length));
    // The summary quotes the command, so only its end can be believed.
    let told = summary.rsplit('"').next().and_then(|end| {
        end.split_once("exit code ")?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse::<i32>().ok()
    });
    let exit = [told, logged.map(|(_, code)| code)].into_iter().flatten().max_by_key(|code| *code != 0);
    let exit = exit.filter(|&code| status == "completed" || status == "failed" && code != 0);
    Some(FinishedCall { id, result: CallResult { exit, output, ..CallResult::default() } })
}

/// The line that does what leaving a worktree and discarding its changes does, so that the guard judges both alike.
fn worktree_removal(input: &Value, cwd: &Path) -> Option<Tool> {
    let discards = input["action"] == "remove" && input["discard_changes"] == true;
    let top = cwd.ancestors().find(|folder| discards && folder.join(".git").is_file())?;
    let line = format!("git worktree remove --force {}", quote(&top.to_string_lossy()));
    Some(Tool::Shell { line, dialect: Dialect::Posix, cwd: top.into(), background: false })
}

/// Claude Code drops a whole file for one value of the wrong type. These are the keys that people edit by hand.
fn mistyped(settings: &Value) -> Option<String> {
    type Shape = (&'static str, fn(&Value) -> bool, &'static str);
    const SHAPES: [Shape; 4] = [
        ("an object", Value::is_object, "permissions env hooks enabledPlugins sandbox statusLine attribution"),
        (
            "a list",
            Value::is_array,
            "permissions.allow permissions.deny permissions.ask permissions.additionalDirectories \
             enabledMcpjsonServers disabledMcpjsonServers",
        ),
        ("a string", Value::is_string, "model apiKeyHelper outputStyle language permissions.defaultMode"),
        (
            "true or false",
            Value::is_boolean,
            "disableAllHooks includeCoAuthoredBy enableAllProjectMcpServers alwaysThinkingEnabled sandbox.enabled",
        ),
    ];
    SHAPES
        .iter()
        .find_map(|(shape, fits, keys)| {
            let key = keys.split(' ').find(|key| hook_file::at(settings, key).is_some_and(|value| !fits(value)))?;
            Some(format!("`{key}` is not {shape}"))
        })
        .or_else(|| {
            const MODES: [&str; 7] =
                ["default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];
            let mode = settings["permissions"]["defaultMode"].as_str().filter(|mode| !MODES.contains(mode))?;
            Some(format!("`permissions.defaultMode` cannot be {mode:?}"))
        })
}

/// Its hooks run all the same. With no record at all it has never been started, and will ask.
fn is_untrusted(survey: &Survey) -> bool {
    let folder = survey.env.path("CLAUDE_CONFIG_DIR").or(survey.env.home.clone());
    let record = folder.map(|folder| hook_file::read(&folder.join(".claude.json"))).unwrap_or_default();
    let mut projects = record["projects"].as_object().into_iter().flatten();
    record.is_object()
        && !projects.any(|(folder, own)| own["hasTrustDialogAccepted"] == true && trust::covers(folder, &survey.root))
}

fn install_record(env: &Environment) -> Value {
    let record = ClaudeCode.user_folder(env).map(|folder| folder.join("plugins/installed_plugins.json"));
    record.map(|record| hook_file::read(&record)).unwrap_or_default()
}

/// The plugin of our name was the Python tool before 3.0.
fn inspect_plugins(survey: &mut Survey) {
    let installed = install_record(&survey.env);
    let enabled = survey.merged["enabledPlugins"].as_object().into_iter().flatten().filter(|(_, on)| **on == true);
    let name = PLUGIN_ID.split_inclusive('@').next().unwrap_or_default();
    for id in enabled.map(|(id, _)| id).filter(|id| id.starts_with(name) || *id == OLDEST_PLUGIN_ID) {
        let copies = &installed["plugins"][id];
        let is_here =
            |copy: &&Value| text(copy, "projectPath").is_none_or(|path| files::resolve(path.as_ref()) == survey.root);
        let copies = copies.as_array().map_or(std::slice::from_ref(copies), Vec::as_slice);
        let copy =
            copies.iter().filter(is_here).max_by_key(|copy| copy["projectPath"].is_string()).unwrap_or(&Value::Null);
        let major = text(copy, "version").and_then(|version| version.split_once('.')?.0.parse::<u32>().ok());
        if id == OLDEST_PLUGIN_ID || major.is_some_and(|major| major < 3) {
            survey.problems.push(format!(
                "The plugin {id} is the Python tool, and only one supervisor may run. \
                 Run `claude plugin uninstall {id}`."
            ));
        } else if let Some(folder) = text(copy, "installPath") {
            let hooks =
                hook_file::entries(Layout::HOOKS, &hook_file::read(&Path::new(folder).join("hooks/hooks.json")));
            survey.hooks.extend(hooks.into_iter().filter(Entry::is_ours).map(|entry| (PLUGIN.into(), entry)));
            survey.loads_in_subfolders |= copy["scope"] != "project";
        } else {
            survey.warnings.push(format!(
                "The plugin {id} is enabled but not installed here. Before 3.0 it is the Python tool: anyone who has \
                 that must run `claude plugin update {id}`, or uninstall it."
            ));
        }
    }
}

fn last_session(survey: &Survey) -> Option<Micros> {
    let name = survey.root.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let transcripts = std::fs::read_dir(ClaudeCode.user_folder(&survey.env)?.join("projects").join(name)).ok()?;
    let transcripts = transcripts.flatten().filter(|file| file.path().extension().is_some_and(|kind| kind == "jsonl"));
    let began = transcripts
        .filter_map(|file| file.metadata().and_then(|file| file.created().or(file.modified())).ok())
        .max()?;
    let edited = survey.layers.iter().filter_map(|layer| layer.path.metadata().ok()?.modified().ok()).max()?;
    (began > edited).then(|| clock::micros(began))
}
