//! `gemini -p`.

use super::{Driver, Envelope, Launch, SampleCommand, add_settings, string};
use crate::model::{self, GenerateContent, Protocol, Reply, Step};
use anyhow::Result;
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

/// Naming one saves the request that would choose it.
const MODEL: &str = "gemini-2.5-pro";

pub struct GeminiCli;

impl Driver for GeminiCli {
    fn name(&self) -> &'static str {
        "gemini_cli"
    }

    fn protocol(&self) -> &'static dyn Protocol {
        &GenerateContent
    }

    fn shell(&self, line: &str) -> Reply {
        Reply::call("run_shell_command", json!({"command": line}))
    }

    fn write(&self, file: &Path, content: &str) -> Step {
        Reply::call("write_file", json!({"file_path": file.to_string_lossy(), "content": content})).into()
    }

    fn prepare(&self, launch: &Launch, command: &mut Command) -> Result<()> {
        let home = launch.sandbox.home.join(".gemini");
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
            "privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
        });
        add_settings(&home.join("settings.json"), settings)?;
        add_settings(&home.join("settings.json"), launch.recorder.clone())?;
        add_settings(
            &home.join("trustedFolders.json"),
            json!({launch.sandbox.project.to_string_lossy(): "TRUST_FOLDER"}),
        )?;
        let rule = |words| {
            let tool = "run_shell_command";
            json!({"toolName": tool, "commandPrefix": words, "decision": "allow", "priority": 100})
        };
        add_settings(
            &home.join("policies/smtw-sim.toml"),
            json!({"rule": launch.allow.iter().map(rule).collect::<Vec<_>>()}),
        )?;

        command.args([
            "--approval-mode",
            "auto_edit",
            "--model",
            MODEL,
            "--output-format",
            "json",
            "-p",
            launch.prompt,
        ]);
        command.env("GOOGLE_GEMINI_BASE_URL", launch.scripted_url()?).env("GEMINI_API_KEY", model::KEY);
        command.env("METADATA_SERVER_DETECTION", "none").env("GEMINI_CLI_NO_RELAUNCH", "true");
        Ok(())
    }

    fn envelope(&self, stdout: &str) -> Option<Envelope> {
        let start = if stdout.starts_with('{') { 0 } else { stdout.find("\n{")? };
        let result: Value = serde_json::Deserializer::from_str(&stdout[start..]).into_iter().next()?.ok()?;
        let error = result.get("error").map(|error| string(&error["message"]).unwrap_or_else(|| error.to_string()));
        Some(Envelope { session_id: Some(string(&result["session_id"])?), error, cost_usd: None })
    }

    fn sample_command(&self, body: &str) -> SampleCommand {
        SampleCommand {
            files: vec![(".gemini/commands/probe/ping.toml", format!("prompt = {}\n", toml::Value::from(body)))],
            plugin: None,
            forms: ["/probe:ping", "/ping"],
        }
    }
}
