//! OpenCode, through the plugin in `opencode.js`. `input` and `output` are the arguments of the plugin's function.

use crate::environment::Environment;
use crate::event::{Answer, Call, CallResult, Event, FinishedCall, Kind, Stop};
use crate::hook_file::Layout;
use crate::host::{Adapter, Files, HookOutput, Host, Payload, Profile, Source, Survey, Tells, Wanted};
use crate::json::{list, status, string, text};
use crate::launch::Launcher;
use crate::reading::{output, replies, tools};
use crate::skills;
use anyhow::{Context, Result};
use serde_json::Value;
use smtw_syntax::shell::Dialect;
use std::path::{Path, PathBuf};

pub const HOST: Host = Host(&OpenCode);

const PROFILE: Profile = Profile {
    name: "opencode",
    title: "OpenCode",
    main_agent: "opencode",
    program: Some("opencode"),
    tested_version: Some("1.19.5"),
    tells: Tells {
        final_message: Source::Event,
        exit_status: Source::Event,
        call_id: true,
        session_end: true,
        shows_notices: true,
        can_ask: false,
    },
    events: &[
        "session.start",
        "chat.message",
        "tool.execute.before",
        "tool.execute.after",
        "tool.failed",
        "stop",
        "session.end",
    ],
    advice_events: &["session.start", "chat.message", "tool.execute.after"],
    defers_advice: false,
    harmless_tools: "read list glob grep lsp skill task todowrite todoread question webfetch websearch codesearch \
        plan_enter plan_exit invalid",
    shell_marks: &["SMTW_OPENCODE_SESSION", "OPENCODE"],
    session_variables: &["SMTW_OPENCODE_SESSION"],
    project_variables: &[],
    windows_hook_shell: Dialect::PowerShell,
    files: Files {
        project: ".opencode/plugins/smtw.js",
        local: None,
        user: "plugins/smtw.js",
        switches: &[],
        borrowed: &[],
        sign: ".opencode",
        found_from_below: true,
        layout: Layout::HOOKS,
    },
};

struct OpenCode;

impl Adapter for OpenCode {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn calling_subagent(&self, env: &Environment) -> Option<String> {
        env.get("SMTW_OPENCODE_AGENT").map(Into::into)
    }

    fn read(&self, payload: &Payload) -> Result<Event> {
        let event = payload.envelope()?;
        let pid = payload["pid"].as_u64().and_then(|pid| pid.try_into().ok());
        Ok(Event { pid, kind: kind(payload, &event)?, ..event })
    }

    fn reply(&self, _: &str, answer: &Answer) -> Option<Value> {
        replies::to_script(answer)
    }

    fn hears(&self, _: &str, hook: &HookOutput) -> Answer {
        replies::heard_by_script(hook)
    }

    fn wanted(&self, launcher: &Launcher) -> Wanted {
        Wanted::Script(launcher.script(&include_str!("opencode.js").replace("HARMLESS", PROFILE.harmless_tools)))
    }

    fn user_folder(&self, env: &Environment) -> Option<PathBuf> {
        Some(env.path("XDG_CONFIG_HOME").or_else(|| env.in_home(".config"))?.join("opencode"))
    }

    fn skills(&self) -> Vec<(String, String)> {
        skills::in_shared_folder()
    }

    fn inspect(&self, survey: &mut Survey) {
        let is_on = |name: &&str| matches!(survey.env.get(name), Some("1" | "true"));
        let skips_project = survey.needs_folder_trust().then_some("OPENCODE_DISABLE_PROJECT_CONFIG");
        if let Some(name) = ["OPENCODE_PURE"].into_iter().chain(skips_project).find(is_on) {
            survey.problems.push(format!("{name} is set, so it skips our plugin. Unset it."));
        }
    }
}

fn kind(payload: &Payload, event: &Event) -> Result<Kind> {
    let input = &payload["input"];
    let output = &payload["output"];
    Ok(match payload.name.as_str() {
        "session.start" => Kind::SessionStart { cleared: false, forked: false },
        // A subagent's task is not the person's prompt.
        "chat.message" if event.is_subagent => Kind::Ignored,
        "chat.message" => prompt(list(&output["parts"])),
        "tool.execute.before" => Kind::BeforeTool(call(payload, &output["args"], &event.cwd)?),
        "tool.execute.after" => {
            let call = call(payload, &input["args"], &event.cwd)?;
            let result =
                if input["tool"] == "bash" { shell_result(output) } else { tools::result_of(&call.tool, output, true) };
            Kind::AfterTool(call, result)
        }
        // It was denied, or could not be carried out. A command's non-zero status is not such a failure.
        "tool.failed" => {
            let id = call(payload, &input["args"], &event.cwd)?.id;
            Kind::Finished(vec![FinishedCall { id, result: CallResult::default() }])
        }
        "stop" => Kind::Stop(Stop { message: string(&output["text"]), ..Stop::default() }),
        "session.end" => Kind::SessionEnd,
        _ => Kind::Ignored,
    })
}

fn prompt(parts: &[Value]) -> Kind {
    // The plugin leaves out what no person wrote.
    if parts.is_empty() {
        return Kind::Finished(Vec::new());
    }
    let words = parts.iter().filter_map(|part| text(part, "text")).collect::<Vec<_>>().join("\n");
    // `opencode run` puts quotes round it, which would make an order read as a quotation.
    let quoted = words.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let unquoted = quoted.filter(|inside| !inside.replace("\\\"", "").contains('"'));
    Kind::Prompt(unquoted.map_or(words.clone(), |inside| inside.replace("\\\"", "\"")))
}

fn call(payload: &Payload, args: &Value, cwd: &Path) -> Result<Call> {
    let name = text(&payload["input"], "tool").context("the host's tool event names no tool")?;
    let tool = match name {
        "bash" => tools::shell(args, tools::native(Dialect::PowerShell), tools::folder(args, "workdir", cwd), false)?,
        "write" => tools::edit(args, "filePath", cwd, tools::write(&args["content"]))?,
        "edit" => tools::edit(args, "filePath", cwd, tools::replace(std::slice::from_ref(args)))?,
        "multiedit" => tools::edit(args, "filePath", cwd, tools::replace(list(&args["edits"])))?,
        "apply_patch" | "patch" => tools::patched(name, text(args, "patchText").unwrap_or_default(), cwd),
        _ => tools::other(payload, name, args, cwd),
    };
    // Two sessions can use the same id.
    let id = [payload.text("agent_id"), text(&payload["input"], "callID")].into_iter().flatten().collect::<Vec<_>>();
    Ok(Call { id: id.join("/"), tool })
}

/// The status is null after a timeout.
fn shell_result(output: &Value) -> CallResult {
    let whole = text(&output["metadata"], "outputPath").and_then(|file| output::saved(file.as_ref()));
    let shown = text(output, "output").filter(|shown| *shown != "(no output)").unwrap_or_default();
    CallResult {
        exit: status(&output["metadata"]["exit"]),
        output: whole.unwrap_or_else(|| shown.into()),
        ..CallResult::default()
    }
}
