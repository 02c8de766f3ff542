//! `codex exec`. It has no allowlist of commands: its own sandbox keeps writes inside the project.

use super::{Driver, Envelope, Launch, SampleCommand, add_settings, json_lines, sample_skill, string};
use crate::model::{self, Protocol, Reply, Responses, Step};
use anyhow::Result;
use serde_json::{Map, json};
use std::path::Path;
use std::process::Command;

/// The newer models reach their tools only through JavaScript.
const MODEL: &str = "gpt-5.5";
const KEY_VARIABLE: &str = "SMTW_SIM_KEY";
/// The longest that Codex waits before it hands a running command back to the model.
const WAIT_MS: u32 = 30_000;

pub struct CodexCli;

impl Driver for CodexCli {
    fn name(&self) -> &'static str {
        "codex_cli"
    }

    fn protocol(&self) -> &'static dyn Protocol {
        &Responses
    }

    fn shell(&self, line: &str) -> Reply {
        Reply::call("exec_command", json!({"cmd": line, "yield_time_ms": WAIT_MS}))
    }

    fn write(&self, file: &Path, content: &str) -> Step {
        let lines: String = content.lines().map(|line| format!("+{line}\n")).collect();
        let patch = format!("*** Begin Patch\n*** Add File: {}\n{lines}*** End Patch\n", file.display());
        Reply::call("apply_patch", patch.into()).into()
    }

    fn prepare(&self, launch: &Launch, command: &mut Command) -> Result<()> {
        let (home, project) = (launch.sandbox.home.join(".codex"), &launch.sandbox.project);
        add_settings(&home.join("hooks.json"), launch.recorder.clone())?;
        // What a person does at the review prompt, for the throwaway home alone.
        let mut trusted = Map::new();
        for file in [home.join("hooks.json"), project.join(".codex").join("hooks.json")] {
            trusted.extend(
                self.host().trust_records(&file).into_iter().map(|(key, hash)| (key, json!({"trusted_hash": hash}))),
            );
        }
        let provider = json!({
            "name": "scripted", "base_url": format!("{}/v1", launch.scripted_url()?), "env_key": KEY_VARIABLE,
            "wire_api": "responses", "request_max_retries": 0, "stream_max_retries": 0,
        });
        let unwanted =
            ["plugins", "remote_plugin", "apps", "daemon_auto_start", "daemon_updates", "unbounded_connection_retries"];
        let features: Map<_, _> = unwanted.into_iter().map(|name| (name.to_owned(), false.into())).collect();
        let config = json!({
            "model": MODEL, "model_provider": "scripted", "model_providers": {"scripted": provider},
            "check_for_update_on_startup": false, "web_search": "disabled", "features": features,
            "analytics": {"enabled": false}, "feedback": {"enabled": false},
            "otel": {"exporter": "none", "metrics_exporter": "none"},
            "sandbox_workspace_write": {"exclude_slash_tmp": true},
            "projects": {project.to_string_lossy(): {"trust_level": "trusted"}},
            "hooks": {"state": trusted},
        });
        add_settings(&home.join("config.toml"), config)?;
        command
            .args(["exec", "--json", "--sandbox", "workspace-write", "--", launch.prompt])
            .env(KEY_VARIABLE, model::KEY);
        Ok(())
    }

    fn envelope(&self, stdout: &str) -> Option<Envelope> {
        let started = json_lines(stdout).find(|line| line["type"] == "thread.started")?;
        let error = match json_lines(stdout)
            .rfind(|line| line["type"] == "turn.completed" || line["type"] == "turn.failed")
        {
            Some(end) if end["type"] == "turn.completed" => None,
            end => Some(end.and_then(|end| string(&end["error"]["message"])).unwrap_or("the turn never ended".into())),
        };
        Some(Envelope { session_id: string(&started["thread_id"]), error, cost_usd: None })
    }

    fn sample_command(&self, body: &str) -> SampleCommand {
        sample_skill(body, ["$ping", "/ping"])
    }
}
