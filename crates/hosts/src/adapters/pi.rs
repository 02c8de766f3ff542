//! pi, through the extension in `pi.js`, which adds the session, the folder and the last message to pi's own fields.

use crate::environment::Environment;
use crate::event::{Answer, Call, CallResult, Event, Kind, Stop};
use crate::hook_file::{self, Layout};
use crate::host::{Adapter, Files, HookOutput, Host, Payload, Profile, Source, Survey, Tells, Wanted};
use crate::json::{self, any_text, status, string, text, words};
use crate::launch::Launcher;
use crate::reading::{output, replies, tools, trust};
use crate::skills;
use anyhow::Result;
use serde_json::Value;
use smtw_syntax::shell::Dialect;
use std::path::{Path, PathBuf};

pub const HOST: Host = Host(&Pi);

const PROFILE: Profile = Profile {
    name: "pi",
    title: "pi",
    main_agent: "pi",
    program: Some("pi"),
    tested_version: Some("1.10.0"),
    tells: Tells {
        final_message: Source::Event,
        exit_status: Source::Event,
        call_id: true,
        session_end: true,
        shows_notices: true,
        can_ask: true,
    },
    events: &["session_start", "input", "tool_call", "tool_result", "agent_before_settle", "session_shutdown"],
    advice_events: &["session_start", "input", "tool_result"],
    defers_advice: false,
    harmless_tools: "read grep find ls",
    shell_marks: &["PI_SESSION_ID", "PI_CODING_AGENT"],
    session_variables: &["PI_SESSION_ID"],
    project_variables: &[],
    windows_hook_shell: Dialect::PowerShell,
    files: Files {
        project: ".pi/extensions/smtw.js",
        local: None,
        user: "extensions/smtw.js",
        switches: &[],
        borrowed: &[],
        sign: ".pi",
        found_from_below: false,
        layout: Layout::HOOKS,
    },
};

struct Pi;

impl Adapter for Pi {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn normalise(&self, json: &mut Value) {
        json::rename(json, &[("type", "hook_event_name")]);
    }

    fn read(&self, payload: &Payload) -> Result<Event> {
        let event = payload.envelope()?;
        Ok(Event {
            pid: payload["pid"].as_u64().and_then(|pid| pid.try_into().ok()),
            can_ask: payload["has_ui"] == true,
            kind: kind(payload, &event.cwd)?,
            ..event
        })
    }

    fn reply(&self, _: &str, answer: &Answer) -> Option<Value> {
        replies::to_script(answer)
    }

    fn hears(&self, _: &str, hook: &HookOutput) -> Answer {
        replies::heard_by_script(hook)
    }

    fn wanted(&self, launcher: &Launcher) -> Wanted {
        Wanted::Script(launcher.script(&include_str!("pi.js").replace("HARMLESS", PROFILE.harmless_tools)))
    }

    fn user_folder(&self, env: &Environment) -> Option<PathBuf> {
        env.path("PI_CODING_AGENT_DIR").or_else(|| env.in_home(".pi/agent"))
    }

    fn skills(&self) -> Vec<(String, String)> {
        skills::in_shared_folder()
    }

    /// The nearest saved decision holds, and otherwise the person's default.
    fn inspect(&self, survey: &mut Survey) {
        let own = |name: &str| self.user_folder(&survey.env).map(|folder| hook_file::read(&folder.join(name)));
        let decisions = own("trust.json").unwrap_or_default();
        let decisions = decisions.as_object().into_iter().flatten();
        let nearest = decisions
            .filter(|(folder, decision)| decision.is_boolean() && trust::covers(folder, &survey.root))
            .max_by_key(|(folder, _)| folder.len());
        let by_default = own("settings.json").is_some_and(|settings| settings["defaultProjectTrust"] == "always");
        if survey.needs_folder_trust() && !nearest.map_or(by_default, |(_, decision)| *decision == true) {
            survey.trust_steps.push(trust::step("pi", " (later: /trust)"));
        }
    }
}

fn kind(payload: &Payload, cwd: &Path) -> Result<Kind> {
    let reason = payload.text("reason").unwrap_or_default();
    Ok(match payload.name.as_str() {
        "session_start" => Kind::SessionStart { cleared: matches!(reason, "new" | "fork"), forked: reason == "fork" },
        "input" if payload["source"] == "extension" => Kind::Finished(Vec::new()),
        "input" => Kind::Prompt(string(&payload["text"])),
        "tool_call" => Kind::BeforeTool(call(payload, cwd)?),
        "tool_result" => {
            let call = call(payload, cwd)?;
            let succeeded = payload["isError"] != true;
            let result = match payload.required("toolName")? {
                "bash" | "powershell" => shell_result(payload, succeeded),
                _ => tools::result_of(&call.tool, &payload["content"], succeeded),
            };
            Kind::AfterTool(call, result)
        }
        // Otherwise an error ended the turn, not the agent.
        "agent_before_settle" if payload["outcome"] == "completed" => {
            let last = Some(&payload["last_message"]).filter(|last| last["role"] == "assistant");
            Kind::Stop(Stop {
                message: last.map(|last| words(&last["content"])).unwrap_or_default(),
                ..Stop::default()
            })
        }
        "session_shutdown" if reason != "reload" => Kind::SessionEnd,
        _ => Kind::Ignored,
    })
}

fn call(payload: &Payload, cwd: &Path) -> Result<Call> {
    let name = payload.required("toolName")?;
    let input = &payload["input"];
    let tool = match name {
        "bash" => tools::shell(input, Dialect::Posix, cwd.into(), false)?,
        "powershell" => tools::shell(input, Dialect::PowerShell, cwd.into(), false)?,
        "write" => tools::edit(input, "path", cwd, tools::write(&input["content"]))?,
        "edit" => {
            let edits = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
            tools::edit(input, "path", cwd, tools::replace(edits))?
        }
        _ => tools::other(payload, name, input, cwd),
    };
    Ok(Call { id: tools::id_or_derived(payload.text("toolCallId"), name, input), tool })
}

fn shell_result(payload: &Payload, succeeded: bool) -> CallResult {
    let report = &payload["structuredContent"];
    let file = any_text(report, &["full_output_path"]).or(text(&payload["details"], "fullOutputPath"));
    let shown = || report["output"].as_str().map_or_else(|| words(&payload["content"]), Into::into);
    CallResult {
        exit: status(&report["exit_code"]).filter(|&code| succeeded || code != 0),
        output: file.and_then(|file| output::saved(file.as_ref())).unwrap_or_else(shown),
        ..CallResult::default()
    }
}
