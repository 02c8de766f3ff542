//! `gemini -p`.

use super::{Driver, Envelope, Launch, SampleCommand, Traces, add_settings, status, string, text};
use crate::hooks::{Account, Batch, Outcome, Run};
use crate::model::{self, GenerateContent, Protocol, Reply, Step};
use anyhow::Result;
use serde_json::{Value, json};
use smtw_base::process::Finished;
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

    fn edit(&self, file: &Path, old: &str, new: &str) -> Step {
        let path = file.to_string_lossy();
        let input = json!({"file_path": path, "instruction": "A scripted turn", "old_string": old, "new_string": new});
        Reply::call("replace", input).into()
    }

    fn prepare(&self, launch: &Launch, command: &mut Command) -> Result<()> {
        let home = launch.sandbox.home.join(".gemini");
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
            "privacy": {"usageStatisticsEnabled": false},
            // To a file, and nowhere else: it is the only record of its hooks.
            "telemetry": {"enabled": true, "target": "local", "outfile": launch.log, "logPrompts": true},
        });
        add_settings(&home.join("settings.json"), settings)?;
        add_settings(&home.join("settings.json"), launch.recorder.settings())?;
        add_settings(
            &home.join("trustedFolders.json"),
            json!({launch.sandbox.project.to_string_lossy(): "TRUST_FOLDER"}),
        )?;
        let rule = |words| {
            let tool = "run_shell_command";
            json!({"toolName": tool, "commandPrefix": words, "decision": "allow", "priority": 100})
        };
        let tools = launch.allow.tools().filter(|(_, pattern)| pattern.is_none());
        let tools = tools.map(|(tool, _)| json!({"toolName": tool, "decision": "allow", "priority": 100}));
        let rules: Vec<_> = launch.allow.commands().map(rule).chain(tools).collect();
        add_settings(&home.join("policies/smtw-sim.toml"), json!({"rule": rules}))?;

        command.args(launch.resume_with("--resume"));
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

    fn envelope(&self, finished: &Finished) -> Option<Envelope> {
        let stdout = &finished.output;
        let start = if stdout.starts_with('{') { 0 } else { stdout.find("\n{")? };
        let result: Value = serde_json::Deserializer::from_str(&stdout[start..]).into_iter().next()?.ok()?;
        let error = result.get("error").map(|error| string(&error["message"]).unwrap_or_else(|| error.to_string()));
        Some(Envelope { session_id: Some(string(&result["session_id"])?), error, cost_usd: None })
    }

    fn account(&self, traces: &Traces) -> Account {
        let records = serde_json::Deserializer::from_str(traces.log).into_iter::<Value>().map_while(Result::ok);
        let calls = records.map(|mut record| record["attributes"].take());
        let calls: Vec<_> = calls.filter(|call| call["event.name"] == "gemini_cli.hook_call").collect();
        let run = |call: &Value| {
            let [name, stdout, stderr] = ["hook_name", "stdout", "stderr"].map(|key| text(&call[key]));
            let run = Run::exited(name, status(&call["exit_code"]), stdout, stderr);
            if text(&call["error"]).contains("timed out") { Run { outcome: Outcome::TimedOut, ..run } } else { run }
        };
        let events = calls.chunk_by(|one, next| one["hook_input"] == next["hook_input"]);
        let batches =
            events.map(|calls| Batch::of(text(&calls[0]["hook_event_name"]), calls.iter().map(run).collect()));
        Account { batches: batches.collect(), shown: (!calls.is_empty()).then(String::new), ..Account::default() }
    }

    fn sample_command(&self, body: &str) -> SampleCommand {
        SampleCommand {
            files: vec![(".gemini/commands/probe/ping.toml", format!("prompt = {}\n", toml::Value::from(body)))],
            plugin: None,
            forms: ["/probe:ping", "/ping"],
        }
    }
}
