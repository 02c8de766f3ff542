//! GitHub Copilot CLI. It has no ids for turns or calls, and tells a command's status in the last line of its text.

use crate::environment::Environment;
use crate::event::{Answer, Call, CallResult, Event, FinishedCall, Kind, Stop, Tool};
use crate::hook_file::{self, Layout, is_set};
use crate::host::{Adapter, Files, HookOutput, Host, Likeness, Payload, Profile, Source, Survey, Tells, Wanted};
use crate::json::{self, any_text, list, status, string, text};
use crate::launch::Launcher;
use crate::reading::{output, replies, stop, tools, trust};
use crate::skills;
use crate::traces::Notes;
use anyhow::Result;
use serde_json::{Value, json};
use smtw_base::redact::redact;
use smtw_syntax::shell::Dialect;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub const HOST: Host = Host(&CopilotCli);
/// Under it, a note for each shell that was left running.
const SHELL: &str = "shell ";
const PATIENCE: Duration = Duration::from_secs(2);

const PROFILE: Profile = Profile {
    name: "copilot_cli",
    title: "Copilot CLI",
    main_agent: "copilot",
    program: Some("copilot"),
    tested_version: Some("1.0.102"),
    tells: Tells {
        final_message: Source::Transcript,
        exit_status: Source::Event,
        call_id: false,
        session_end: true,
        shows_notices: false,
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
    advice_events: &["SessionStart", "UserPromptSubmit", "PostToolUse"],
    defers_advice: false,
    harmless_tools: "Read Glob Grep WebFetch WebSearch Agent AskUserQuestion TodoWrite view glob grep rg task skill \
        sql session_store_sql web_fetch web_search ask_user report_intent read_agent list_agents write_agent \
        list_bash list_powershell",
    shell_marks: &["COPILOT_AGENT_SESSION_ID", "COPILOT_CLI"],
    session_variables: &["COPILOT_AGENT_SESSION_ID"],
    project_variables: &["COPILOT_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
    windows_hook_shell: Dialect::PowerShell,
    files: Files {
        project: ".github/hooks/smtw.json",
        local: Some(".github/hooks/smtw.local.json"),
        user: "hooks/smtw.json",
        switches: &[".github/copilot/settings.json", ".github/copilot/settings.local.json"],
        borrowed: &[".claude/settings.json", ".github/hooks/smtw-vscode.json"],
        sign: ".github/copilot",
        found_from_below: true,
        layout: Layout::VERSIONED,
    },
};

struct CopilotCli;

impl Adapter for CopilotCli {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn likeness(&self, json: &Value, env: &Environment) -> Likeness {
        let has = |key: &str| !json[key].is_null();
        let is_shaped = has("timestamp")
            && has("session_id")
            && text(json, "hook_event_name").is_some_and(|event| event.starts_with(char::is_uppercase))
            && !has("tool_use_id")
            && !has("tool_response")
            && has("transcript_path") == has("stop_reason");
        if has("timestamp") && env.get("COPILOT_CLI").is_some() && env.get("COPILOT_PROJECT_DIR").is_some() {
            Likeness::Sure
        } else if is_shaped {
            Likeness::Possible
        } else {
            Likeness::No
        }
    }

    /// Events that are registered in camel case come with fields in camel case, and with no name.
    fn normalise(&self, json: &mut Value) {
        const EVENTS: [(&str, &str); 7] = [
            ("toolResult", "PostToolUse"),
            ("error", "PostToolUseFailure"),
            ("toolName", "PreToolUse"),
            ("stopReason", "Stop"),
            ("prompt", "UserPromptSubmit"),
            ("source", "SessionStart"),
            ("reason", "SessionEnd"),
        ];
        if json["sessionId"].is_null() {
            return;
        }
        if let Some((_, event)) =
            EVENTS.iter().find(|(key, _)| json["hook_event_name"].is_null() && !json[key].is_null())
        {
            json["hook_event_name"] = (*event).into();
        }
        json::unquote(json, "toolArgs");
        json::rename(
            json,
            &[
                ("sessionId", "session_id"),
                ("toolName", "tool_name"),
                ("toolArgs", "tool_input"),
                ("toolResult", "tool_result"),
                ("transcriptPath", "transcript_path"),
            ],
        );
    }

    fn read(&self, payload: &Payload) -> Result<Event> {
        // A subagent's `session_id` is its own.
        let event = payload.envelope_of(payload.text("parent_agent_id").map_or(payload.required("session_id"), Ok)?)?;
        Ok(Event { kind: kind(payload, &event)?, ..event })
    }

    /// A background command is known by its shell's id once it has started.
    fn follow(&self, payload: &Payload, event: &mut Event, notes: &mut Notes) -> Vec<Kind> {
        match &mut event.kind {
            Kind::AfterTool(Call { id, tool: Tool::Shell { line, .. } }, result) if result.still_running => {
                if let Some(shell) = Report::read(report(payload)).shell {
                    notes.set(&format!("{SHELL}{shell}"), json!({"call": id, "line": redact(line)}));
                }
            }
            Kind::AfterTool(Call { tool: Tool::Harmless, .. }, _) if is_about_a_shell(payload) => {
                let Report { shell, result } = Report::read(report(payload));
                let was_stopped = payload.text("tool_name").is_some_and(|name| name.starts_with("stop_"));
                let shell = shell.or(text(&payload["tool_input"], "shellId").filter(|_| was_stopped));
                let noted =
                    shell.filter(|_| !result.still_running).and_then(|shell| notes.take(&format!("{SHELL}{shell}")));
                if let Some(noted) = noted {
                    return vec![Kind::Finished(vec![FinishedCall { id: string(&noted["call"]), result }])];
                }
            }
            Kind::Stop(stop) => settle_shells(payload, stop, notes),
            // Under `-p` it ends the session while work goes on in the background, whose result then starts a turn.
            Kind::SessionEnd => drop(notes.set("ended", true)),
            Kind::SessionStart { .. } => drop(notes.take("ended")),
            Kind::Finished(_) if notes.take("ended").is_some() => {
                return vec![Kind::SessionStart { cleared: false, forked: false }];
            }
            _ => {}
        }
        Vec::new()
    }

    fn reply(&self, event: &str, answer: &Answer) -> Option<Value> {
        let reply = replies::with(replies::permission_or_block(event, answer), "additionalContext", &answer.advice);
        replies::with(reply, "systemMessage", &answer.notice)
    }

    fn hears(&self, event: &str, hook: &HookOutput) -> Answer {
        let denies = event == "PreToolUse"
            && (hook.status != 0 || matches!(text(&hook.reply, "permissionDecision"), Some("deny" | "ask")));
        let denial = denies.then(|| string(&hook.reply["permissionDecisionReason"]));
        Answer {
            refusal: replies::heard(hook, &["deny", "ask"]).refusal.or(denial),
            advice: text(&hook.reply, "additionalContext").map(Into::into),
            ..Answer::default()
        }
    }

    /// A hook that fails denies the call, so each system gets a line that cannot.
    fn wanted(&self, launcher: &Launcher) -> Wanted {
        let item = |&event: &&'static str| {
            let start = event == "SessionStart";
            let mut handler = json!({
                "type": "command",
                "bash": launcher.posix(start),
                "powershell": launcher.powershell(start),
                "timeoutSec": hook_file::timeout_seconds(event),
            });
            if event.contains("Tool") {
                handler["matcher"] = PROFILE.matcher().into();
            }
            (event, handler)
        };
        Wanted::Entries(PROFILE.events.iter().map(item).collect())
    }

    fn user_folder(&self, env: &Environment) -> Option<PathBuf> {
        env.path("COPILOT_HOME").or_else(|| env.in_home(".copilot"))
    }

    fn skills(&self) -> Vec<(String, String)> {
        skills::in_shared_folder()
    }

    fn why_off(&self, settings: &Value) -> Option<String> {
        is_set(settings, "disableAllHooks", true)
    }

    fn inspect(&self, survey: &mut Survey) {
        let config = self.user_folder(&survey.env).map(|folder| hook_file::read(&folder.join("config.json")));
        let config = config.unwrap_or_default();
        let mut trusted = ["trustedFolders", "trusted_folders"].iter().flat_map(|key| list(&config[key]));
        if survey.needs_folder_trust()
            && !trusted.any(|folder| folder.as_str().is_some_and(|folder| trust::covers(folder, &survey.root)))
        {
            survey.trust_steps.push(trust::step("copilot", ", for later sessions too"));
        }
    }
}

fn kind(payload: &Payload, event: &Event) -> Result<Kind> {
    Ok(match payload.name.as_str() {
        // A subagent's task comes as a prompt, and its end as both kinds of stop.
        "SessionStart" | "UserPromptSubmit" | "Stop" | "SessionEnd" if event.is_subagent => Kind::Ignored,
        "SessionStart" => payload.session_start(),
        "UserPromptSubmit" => match payload.text("prompt").unwrap_or_default() {
            prompt if prompt.trim_start().starts_with("<system_notification>") => Kind::Finished(Vec::new()),
            prompt => Kind::Prompt(prompt.into()),
        },
        "PreToolUse" => Kind::BeforeTool(call(payload, event)?),
        name @ ("PostToolUse" | "PostToolUseFailure") => {
            let call = call(payload, event)?;
            let outcome = any_text(&payload["tool_result"], &["result_type", "resultType"]);
            let succeeded = name == "PostToolUse" && outcome.is_none_or(|outcome| outcome == "success");
            let result = if is_shell(payload.required("tool_name")?) {
                let result = Report::read(report(payload)).result;
                CallResult { exit: result.exit.filter(|&code| succeeded || code != 0), ..result }
            } else {
                tools::result_of(&call.tool, &report(payload).into(), succeeded)
            };
            Kind::AfterTool(call, result)
        }
        "Stop" => {
            await_transcript(payload);
            Kind::Stop(stop::with_message_from_event_log(payload))
        }
        "SubagentStop" => Kind::Stop(stop::with_message_from_event_log(payload)),
        "SessionEnd" => Kind::SessionEnd,
        _ => Kind::Ignored,
    })
}

/// A running host writes its transcript a moment late. It has caught up once it records the start of this hook.
fn await_transcript(payload: &Payload) {
    let live = payload.env.get("COPILOT_CLI").and(payload.text("transcript_path")).zip(payload.text("timestamp"));
    let Some((transcript, sent)) = live else { return };
    let written = || output::last_line(transcript.as_ref(), |line| serde_json::from_str::<Value>(line).ok());
    let has_caught_up = || written().is_some_and(|last| text(&last, "timestamp").is_none_or(|time| time >= sent));
    let began = Instant::now();
    while !has_caught_up() && began.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn is_shell(tool: &str) -> bool {
    ["bash", "powershell"].iter().any(|shell| tool.eq_ignore_ascii_case(shell))
}

/// `read_bash` or `stop_bash`.
fn is_about_a_shell(payload: &Payload) -> bool {
    let parts = payload.text("tool_name").and_then(|name| name.split_once('_'));
    parts.is_some_and(|(verb, shell)| matches!(verb, "read" | "stop") && is_shell(shell))
}

fn call(payload: &Payload, event: &Event) -> Result<Call> {
    let name = payload.required("tool_name")?;
    let input = &payload["tool_input"];
    let cwd = &event.cwd;
    let tool = match name {
        _ if is_shell(name) => {
            let dialect = if name.eq_ignore_ascii_case("bash") {
                tools::native(Dialect::PowerShell)
            } else {
                Dialect::PowerShell
            };
            tools::shell(input, dialect, cwd.clone(), input["mode"] == "async")?
        }
        _ if is_about_a_shell(payload) => Tool::Harmless,
        "Write" | "Edit" | "create" | "edit" | "str_replace_editor" | "apply_patch" => {
            // With a GPT model, an edit is a patch.
            match input.as_str().or(any_text(input, &["input", "patch"])) {
                Some(patch) => tools::patched(name, patch, cwd),
                None if input["command"] == "view" => Tool::Harmless,
                None if input["file_text"].is_string() => {
                    tools::edit(input, "path", cwd, tools::write(&input["file_text"]))?
                }
                None => tools::edit(input, "path", cwd, tools::replace(std::slice::from_ref(input)))?,
            }
        }
        _ => tools::other(payload, name, input, cwd),
    };
    Ok(Call { id: tools::id_by_input(&tool, name, input, &event.who.agent), tool })
}

fn report(payload: &Payload) -> &str {
    let told = any_text(&payload["tool_result"], &["text_result_for_llm", "textResultForLlm"]);
    told.or(payload.text("error")).unwrap_or_default()
}

/// What a shell tool told the model.
struct Report<'a> {
    shell: Option<&'a str>,
    result: CallResult,
}

impl<'a> Report<'a> {
    /// It ends `<shellId: 4 completed with exit code 3>`, or with a line that says that the command goes on.
    fn read(text: &'a str) -> Self {
        let closing = tools::closing_line(text, "<", ">");
        let Some(((shown, line), (_, after))) =
            closing.and_then(|closing| Some((closing, closing.1.split_once("shellId: ")?)))
        else {
            return Self { shell: None, result: CallResult { output: text.into(), ..CallResult::default() } };
        };
        let shell = after.split(' ').next();
        let exit = line.rsplit_once(" with exit code ").and_then(|(_, code)| code.parse().ok());
        let saved =
            shown.strip_prefix("Output too large").and_then(|rest| rest.lines().next()?.split_once("Saved to: "));
        let output = match saved {
            Some((_, file)) => output::saved(file.as_ref()).unwrap_or_else(|| shown.to_owned() + output::CUT),
            None => shown.into(),
        };
        let still_running = exit.is_none() && ["background", "running"].iter().any(|word| line.contains(word));
        Self { shell, result: CallResult { exit, output, still_running, tells_no_status: false } }
    }
}

/// Within a turn the model can be given a shell's result with no hook, so a stop looks for it in the transcript.
fn settle_shells(payload: &Payload, stop: &mut Stop, notes: &mut Notes) {
    let transcript = Path::new(payload.text("transcript_path").unwrap_or_default());
    for (shell, noted) in notes.under(SHELL) {
        let told = |record: &Value| {
            let Report { shell: named, result } = Report::read(text(&record["data"]["result"], "content")?);
            (named == Some(&shell)).then_some(result)
        };
        let announced = |record: &Value| {
            let exit = status(&record["data"]["kind"]["exitCode"]);
            (record["data"]["kind"]["shellId"] == *shell).then(|| CallResult { exit, ..CallResult::default() })
        };
        let latest = output::last_line(transcript, |line| {
            let record = line.contains("shellId").then(|| serde_json::from_str(line).ok())??;
            told(&record).or_else(|| announced(&record))
        });
        match latest.filter(|result| !result.still_running) {
            Some(result) => {
                notes.take(&format!("{SHELL}{shell}"));
                stop.finished.push(FinishedCall { id: string(&noted["call"]), result });
            }
            None => stop.running.push(string(&noted["line"])),
        }
    }
}
