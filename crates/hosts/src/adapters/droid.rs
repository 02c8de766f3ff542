//! Factory Droid. A failing call has no event, a headless run none for its prompt, and a stop no final message.
//! All three are in the transcript.

use crate::environment::Environment;
use crate::event::{Answer, Call, CallResult, Event, FinishedCall, Kind, Stop, Tool};
use crate::hook_file::{self, Layout, is_set};
use crate::host::{Adapter, Files, HookOutput, Host, Payload, Profile, Source, Survey, Tells, Wanted};
use crate::json::{any_text, list, string, text, words};
use crate::launch::Launcher;
use crate::reading::{output, replies, tools, trust};
use crate::skills;
use crate::traces::Notes;
use anyhow::Result;
use serde_json::Value;
use smtw_base::files;
use smtw_syntax::shell::Dialect;
use std::io::Write;
use std::path::{Path, PathBuf};

pub const HOST: Host = Host(&Droid);
/// The host marks its agent's shell with nothing, so we have it export this.
const SESSION_VARIABLE: &str = "SMTW_DROID_SESSION";
/// Under it, for each call that has not ended, the length that the transcript had when it began.
const OPEN: &str = "open ";

const PROFILE: Profile = Profile {
    name: "droid",
    title: "Droid",
    main_agent: "droid",
    program: Some("droid"),
    tested_version: Some("0.215.0"),
    tells: Tells {
        final_message: Source::Transcript,
        exit_status: Source::Transcript,
        call_id: false,
        session_end: true,
        shows_notices: true,
        can_ask: false,
    },
    events: &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"],
    advice_events: &["SessionStart", "UserPromptSubmit", "PostToolUse"],
    defers_advice: true,
    harmless_tools: "Read LS Grep Glob Task TaskOutput TaskStop ToolSearch Skill TodoWrite WebSearch FetchUrl AskUser \
        ExitSpecMode",
    shell_marks: &[SESSION_VARIABLE, "FACTORY_EXEC_TARGET_AUTONOMY"],
    session_variables: &[SESSION_VARIABLE],
    project_variables: &["FACTORY_PROJECT_DIR", "DROID_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
    windows_hook_shell: Dialect::Posix,
    files: Files {
        project: ".factory/settings.json",
        local: None,
        user: "settings.json",
        switches: &[".factory/hooks.json"],
        borrowed: &[],
        sign: ".factory",
        found_from_below: true,
        layout: Layout::HOOKS,
    },
};

struct Droid;

impl Adapter for Droid {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn read(&self, payload: &Payload) -> Result<Event> {
        let event = payload.envelope()?;
        Ok(Event { kind: kind(payload, &event.cwd)?, ..event })
    }

    fn follow(&self, payload: &Payload, event: &mut Event, notes: &mut Notes) -> Vec<Kind> {
        let mut missed = Vec::new();
        match &event.kind {
            Kind::SessionStart { .. } => {
                export_session(payload, &event.who.session);
                if payload["source"] != "compact" {
                    notes.take("prompted");
                }
            }
            Kind::Prompt(_) => drop(notes.set("prompted", true)),
            Kind::BeforeTool(_) | Kind::Stop(_) if notes.set("prompted", true).is_none() => {
                missed.extend(latest_prompt(payload).map(Kind::Prompt));
            }
            Kind::AfterTool(call, _) => drop(notes.take(&format!("{OPEN}{}", call.id))),
            _ => {}
        }
        let failed = failed_calls(payload, &event.cwd, notes);
        missed.extend((!failed.is_empty()).then_some(Kind::Finished(failed)));
        match &event.kind {
            Kind::BeforeTool(call) => {
                drop(notes.set(&format!("{OPEN}{}", call.id), output::length(transcript(payload))))
            }
            // What has not reported by now never will.
            Kind::Stop(_) => notes.under(OPEN).iter().for_each(|(id, _)| drop(notes.take(&format!("{OPEN}{id}")))),
            _ => {}
        }
        missed
    }

    fn reply(&self, event: &str, answer: &Answer) -> Option<Value> {
        replies::with_context_and_message(replies::permission_or_block(event, answer), event, answer)
    }

    fn hears(&self, _: &str, hook: &HookOutput) -> Answer {
        replies::heard(hook, &["deny", "ask"])
    }

    fn wanted(&self, launcher: &Launcher) -> Wanted {
        let item = |&event: &&'static str| {
            let handler = hook_file::handler(event, launcher.posix(event == "SessionStart"));
            (event, hook_file::group(event, Some(PROFILE.matcher()), handler))
        };
        Wanted::Entries(PROFILE.events.iter().map(item).collect())
    }

    fn user_folder(&self, env: &Environment) -> Option<PathBuf> {
        Some(env.path("FACTORY_HOME_OVERRIDE").or(env.home.clone())?.join(".factory"))
    }

    fn skills(&self) -> Vec<(String, String)> {
        skills::in_shared_folder()
    }

    fn policy_files(&self, _: &Environment) -> Vec<PathBuf> {
        ["/etc/factory/settings.json", "/Library/Application Support/Factory/settings.json"].map(Into::into).into()
    }

    fn why_off(&self, settings: &Value) -> Option<String> {
        is_set(settings, "hooks.hooksDisabled", true).or(is_set(settings, "hooksDisabled", true))
    }

    fn why_dropped(&self, text: &str, _: &Value) -> Option<String> {
        hook_file::json_flaw(text, true, true)
    }

    fn inspect(&self, survey: &mut Survey) {
        survey.check_policy("allowManagedHooksOnly");
        // Event by event, `hooks.json` takes the place of the settings beside it.
        for layer in survey.layers.iter().filter(|layer| layer.path.ends_with("hooks.json")) {
            let lists = layer.settings.get("hooks").unwrap_or(&layer.settings);
            let beside = layer.name.replace("hooks.json", "settings.json");
            let ours = survey.hooks.iter().filter(|(file, _)| *file == beside).map(|(_, entry)| entry.event.as_str());
            let hidden: Vec<_> = ours
                .filter(|event| lists.get(event).is_some_and(|list| !list.to_string().contains("smtw hook")))
                .collect();
            if !hidden.is_empty() {
                let (name, events) = (&layer.name, hidden.join(", "));
                survey.problems.push(format!("{name} hides our hooks for {events}. Move its entries into {beside}."));
            }
        }
        let own = self.user_folder(&survey.env).map(|folder| hook_file::read(&folder.join("settings.json")));
        let own = own.unwrap_or_default();
        let mut trusted = own["trustedFolders"].as_object().into_iter().flatten();
        if !survey.hooks.is_empty() && !trusted.any(|(folder, _)| trust::covers(folder, &survey.root)) {
            survey.warnings.push("Its terminal UI runs hooks only once you trust this folder, when it asks.".into());
        }
    }
}

fn kind(payload: &Payload, cwd: &Path) -> Result<Kind> {
    let this_call = || call(payload, payload.required("tool_name")?, &payload["tool_input"], cwd);
    Ok(match payload.name.as_str() {
        "SessionStart" => payload.session_start(),
        "UserPromptSubmit" => Kind::Prompt(string(&payload["prompt"])),
        "PreToolUse" => Kind::BeforeTool(this_call()?),
        "PostToolUse" => {
            let call = this_call()?;
            let result = result(&call, payload.required("tool_name")?, &payload["tool_response"], true);
            Kind::AfterTool(call, result)
        }
        "Stop" => Kind::Stop(Stop { message: final_message(payload).unwrap_or_default(), ..Stop::default() }),
        "SessionEnd" => Kind::SessionEnd,
        _ => Kind::Ignored,
    })
}

fn call(payload: &Payload, name: &str, input: &Value, cwd: &Path) -> Result<Call> {
    let tool = match name {
        "Execute" => {
            tools::shell(input, tools::native(Dialect::PowerShell), cwd.into(), input["fireAndForget"] == true)?
        }
        "Create" => tools::edit(input, "file_path", cwd, tools::write(&input["content"]))?,
        "Edit" => tools::edit(input, "file_path", cwd, tools::replace(std::slice::from_ref(input)))?,
        "MultiEdit" => tools::edit(input, "file_path", cwd, tools::replace(list(&input["changes"])))?,
        "ApplyPatch" => {
            tools::patched(name, input.as_str().or(any_text(input, &["input", "patch"])).unwrap_or_default(), cwd)
        }
        _ => tools::other(payload, name, input, cwd),
    };
    Ok(Call { id: tools::id_by_input(&tool, name, input, ""), tool })
}

fn result(call: &Call, name: &str, response: &Value, succeeded: bool) -> CallResult {
    let report = words(response);
    match call.tool {
        _ if name != "Execute" => tools::result_of(&call.tool, response, succeeded),
        Tool::Shell { background: true, .. } if succeeded => {
            CallResult { still_running: true, ..CallResult::default() }
        }
        _ => {
            let closing = tools::closing_line(&report, "[Process exited with code ", "]");
            let exit = closing.and_then(|(_, code)| code.parse().ok()).filter(|&code| succeeded || code != 0);
            let shown = closing.map_or(report.as_str(), |(shown, _)| shown);
            let after_heading = shown.strip_prefix("Error: Command failed").filter(|_| !succeeded);
            let output = after_heading.map_or(shown, |rest| rest.split_once('\n').map_or("", |(_, output)| output));
            CallResult { exit, output: output.into(), ..CallResult::default() }
        }
    }
}

fn transcript(payload: &Payload) -> &Path {
    Path::new(payload.text("transcript_path").unwrap_or_default())
}

fn final_message(payload: &Payload) -> Option<String> {
    let id = payload.text("message_id")?;
    let record = output::last_record(transcript(payload), id, |record| record["id"] == id)?;
    (record["message"]["role"] == "assistant").then(|| words(&record["message"]["content"]))
}

fn latest_prompt(payload: &Payload) -> Option<String> {
    let typed = |record: &Value| {
        let blocks = list(&record["message"]["content"]).iter().filter_map(|block| text(block, "text"));
        let blocks: Vec<_> = blocks.filter(|block| !block.starts_with("<system-reminder>")).collect();
        (record["message"]["role"] == "user" && !blocks.is_empty()).then(|| blocks.join("\n"))
    };
    output::last_line(transcript(payload), |line| typed(&serde_json::from_str(line).ok()?))
}

/// The open calls whose failure the transcript has recorded since they began.
fn failed_calls(payload: &Payload, cwd: &Path, notes: &mut Notes) -> Vec<FinishedCall> {
    let path = transcript(payload);
    let blocks = |record: &Value| list(&record["message"]["content"]).to_vec();
    let mut failed = Vec::new();
    for (id, began) in notes.under(OPEN) {
        let since = output::tail(path, output::length(path).saturating_sub(began.as_u64().unwrap_or(0)));
        let lines = since.iter().flat_map(|since| since.lines()).filter(|line| line.contains("\"is_error\""));
        let records = lines.filter_map(|line| serde_json::from_str(line).ok());
        let mut errors = records.flat_map(|record| blocks(&record)).filter(|block| block["is_error"] == true);
        let found = errors.find_map(|error| {
            let use_id = text(&error, "tool_use_id")?;
            let is_use = |block: &Value| block["type"] == "tool_use" && block["id"] == use_id;
            let record = output::last_record(path, use_id, |record| blocks(record).iter().any(is_use))?;
            let used = blocks(&record).into_iter().find(is_use)?;
            let name = text(&used, "name")?;
            let call = call(payload, name, &used["input"], cwd).ok().filter(|call| call.id == id)?;
            Some(result(&call, name, &error["content"], false))
        });
        if let Some(result) = found {
            notes.take(&format!("{OPEN}{id}"));
            failed.push(FinishedCall { id, result });
        }
    }
    failed
}

fn export_session(payload: &Payload, session: &str) {
    if let Some(file) = payload.text("CLAUDE_ENV_FILE").filter(|_| !session.contains(['\n', '"'])) {
        let file = files::private().create(true).append(true).open(file);
        let _ =
            file.and_then(|mut file| file.write_all(format!("export {SESSION_VARIABLE}=\"{session}\"\n").as_bytes()));
    }
}
