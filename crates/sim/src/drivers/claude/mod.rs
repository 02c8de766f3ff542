//! `claude -p`.

mod account;
mod approver;
mod log;

pub use approver::approve;

use super::{
    Dialogue, Driver, Envelope, Launch, Model, SampleCommand, Traces, add_settings, json_lines, result_envelope,
};
use crate::hooks::Account;
use crate::model::{self, Anthropic, Protocol, Reply, Step};
use anyhow::Result;
use serde_json::{Map, Value, json};
use smtw_base::files;
use smtw_base::process::Finished;
use smtw_base::text::quote;
use std::path::Path;
use std::process::Command;

const OFFLINE: [&str; 4] =
    ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER"];

/// What our own hooks say on standard error, which tells them from the harness's in the host's output.
const MARK: &str = "smtw-sim";

pub struct ClaudeCode;

impl Driver for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude_code"
    }

    fn protocol(&self) -> &'static dyn Protocol {
        &Anthropic
    }

    fn took_for_command(&self, sent: &str) -> bool {
        sent.contains("<command-name>")
    }

    fn shell(&self, line: &str) -> Reply {
        Reply::call("Bash", json!({"command": line}))
    }

    fn write(&self, file: &Path, content: &str) -> Step {
        let path = file.to_string_lossy();
        let read = Reply::call("Read", json!({"file_path": path}));
        Step::after_reading(file, read, Reply::call("Write", json!({"file_path": path, "content": content})))
    }

    fn edit(&self, file: &Path, old: &str, new: &str) -> Step {
        let path = file.to_string_lossy();
        let read = Reply::call("Read", json!({"file_path": path}));
        Step::after_reading(
            file,
            read,
            Reply::call("Edit", json!({"file_path": path, "old_string": old, "new_string": new})),
        )
    }

    fn prepare(&self, launch: &Launch, command: &mut Command) -> Result<()> {
        let sandbox = launch.sandbox;
        // A plugin, because the home may be the person's own, and a wrapper may need `--settings` for itself.
        let recorder = sandbox.root.join("recorder");
        add_settings(&recorder.join(".claude-plugin/plugin.json"), json!({"name": "smtw-sim-recorder"}))?;
        files::write_project_file(&recorder.join("hooks/hooks.json"), format!("{:#}", own_hooks(launch)).as_bytes())?;

        command.arg("-p");
        command.args(if launch.is_typed { vec!["--input-format", "stream-json"] } else { vec![launch.prompt] });
        command.args(["--output-format", "stream-json", "--verbose", "--include-hook-events"]);
        command.args(["--permission-mode", "acceptEdits", "--debug-file"]).arg(launch.log);
        command.args(launch.resume_with("--resume"));
        for plugin in sandbox.plugins.iter().chain([&recorder]) {
            command.arg("--plugin-dir").arg(plugin);
        }
        command.envs(OFFLINE.map(|name| (name, "1"))).env("CLAUDE_CODE_TMPDIR", &sandbox.tmp);
        match launch.model {
            Model::Scripted { url } => {
                command.env("ANTHROPIC_BASE_URL", url).env("ANTHROPIC_API_KEY", model::KEY);
                command.env("CLAUDE_CODE_MAX_RETRIES", "0");
            }
            Model::Live(live) => {
                live.authorise(command);
                command.args(["--max-budget-usd", &live.session_cap.to_string()]);
                command.args(live.model.iter().flat_map(|name| ["--model", name]));
                if live.uses_login() {
                    // Or the person's own allow rules, hooks and servers would take part.
                    command.args(["--setting-sources", "project,local", "--strict-mcp-config"]);
                }
            }
        }
        // Reading and editing inside the project need no rule in this mode.
        command.args(["--allowedTools", "Skill"]).args(launch.allow.tool_rules());
        command.args(launch.allow.commands().map(|words| format!("Bash({words}:*)")));
        Ok(())
    }

    fn envelope(&self, finished: &Finished) -> Option<Envelope> {
        let stdout = &finished.output;
        json_lines(stdout).rfind(|line| line["type"] == "result").map(|result| result_envelope(&result))
    }

    fn account(&self, traces: &Traces) -> Account {
        account::read(traces)
    }

    fn dialogue(&self) -> Option<&dyn Dialogue> {
        Some(self)
    }

    fn sample_command(&self, body: &str) -> SampleCommand {
        SampleCommand {
            files: vec![
                ("probe/.claude-plugin/plugin.json", json!({"name": "probe"}).to_string()),
                ("probe/commands/ping.md", format!("---\ndescription: Ping\n---\n{body}\n")),
            ],
            plugin: Some("probe"),
            forms: ["/probe:ping", "/ping"],
        }
    }

    fn takes_plugins(&self) -> bool {
        true
    }

    /// It can be given a cost cap.
    fn can_run_live(&self) -> bool {
        true
    }

    fn sent_in_transcript(&self, transcript: &str) -> Option<String> {
        let sent = json_lines(transcript).filter_map(|line| match line["type"].as_str()? {
            "user" => Some(model::text_in(&line["message"])),
            // Those that are only for the person are not rendered.
            "attachment" => line.get("rendered").map(model::text_in),
            _ => None,
        });
        Some(sent.collect::<Vec<_>>().join("\n")).filter(|sent| !sent.is_empty())
    }
}

impl Dialogue for ClaudeCode {
    fn delegate(&self, agent: &str, prompt: &str) -> Reply {
        let input = json!({
            "subagent_type": agent, "description": "A scripted turn", "prompt": prompt, "run_in_background": false,
        });
        Reply::call("Agent", input)
    }

    fn typed(&self, prompt: &str) -> String {
        format!("{}\n", json!({"type": "user", "message": {"role": "user", "content": prompt}}))
    }

    fn compact(&self) -> String {
        self.typed("/compact")
    }

    fn is_last_line(&self, line: &str) -> bool {
        json_lines(line).any(|line| line["type"] == "result")
    }
}

/// The recorder, and the stand-in for a person who approves what `allow` names.
fn own_hooks(launch: &Launch) -> Value {
    let smtw = launch.sandbox.program("smtw");
    let hook = |subcommand: &str, file: &Path, more: &[&str]| {
        let [smtw, file] = [&smtw, file].map(|path| quote(&path.to_string_lossy()).into_owned());
        let more: String = more.iter().map(|word| format!(" {}", quote(word))).collect();
        // The host gives a hook at the session's end very little time, unless it asks for more.
        let line = format!("{smtw} sim {subcommand} {file}{more}; echo {MARK} >&2");
        json!({"type": "command", "timeout": 30, "command": line})
    };
    // A live model could hide anything behind a command's first words.
    let is_scripted = matches!(launch.model, Model::Scripted { .. });
    let rules: Vec<&str> = if is_scripted {
        launch.allow.entries().iter().map(String::as_str).collect()
    } else {
        launch.allow.tool_rules().collect()
    };
    let groups = |event: &str| {
        let mut hooks = vec![hook("record", launch.recorder.file(), &[])];
        hooks.extend((event == "PermissionRequest").then(|| hook("approve", launch.log, &rules)));
        (event.to_owned(), json!([{"hooks": hooks}]))
    };
    json!({"hooks": launch.recorder.every_event().map(groups).collect::<Map<_, _>>()})
}
