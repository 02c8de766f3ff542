//! `claude -p`.

use super::{Driver, Envelope, Launch, Model, SampleCommand, add_settings, json_lines, result_envelope};
use crate::model::{self, Anthropic, Protocol, Reply, Step};
use anyhow::Result;
use serde_json::json;
use std::path::Path;
use std::process::Command;

const OFFLINE: [&str; 4] =
    ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER"];

pub struct ClaudeCode;

impl Driver for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude_code"
    }

    fn protocol(&self) -> &'static dyn Protocol {
        &Anthropic
    }

    fn shell(&self, line: &str) -> Reply {
        Reply::call("Bash", json!({"command": line}))
    }

    fn write(&self, file: &Path, content: &str) -> Step {
        let path = file.to_string_lossy();
        let read = Reply::call("Read", json!({"file_path": path}));
        Step::after_reading(file, read, Reply::call("Write", json!({"file_path": path, "content": content})))
    }

    fn prepare(&self, launch: &Launch, command: &mut Command) -> Result<()> {
        let sandbox = launch.sandbox;
        // A plugin, because the home may be the person's own, and a wrapper may need `--settings` for itself.
        let recorder = sandbox.root.join("recorder");
        add_settings(&recorder.join(".claude-plugin/plugin.json"), json!({"name": "smtw-sim-recorder"}))?;
        add_settings(&recorder.join("hooks/hooks.json"), launch.recorder.clone())?;

        command.args(["-p", launch.prompt, "--output-format", "json", "--permission-mode", "acceptEdits"]);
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
        command.args(["--allowedTools", "Skill"]).args(launch.allow.iter().map(|words| format!("Bash({words}:*)")));
        Ok(())
    }

    fn envelope(&self, stdout: &str) -> Option<Envelope> {
        json_lines(stdout).rfind(|line| line["type"] == "result").map(|result| result_envelope(&result))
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
