//! `qwen -p`.

use super::{Driver, Envelope, Launch, SampleCommand, add_settings, json_lines, result_envelope};
use crate::model::{self, ChatCompletions, Protocol, Reply, Step};
use anyhow::Result;
use serde_json::json;
use std::path::Path;
use std::process::Command;

pub struct QwenCode;

impl Driver for QwenCode {
    fn name(&self) -> &'static str {
        "qwen_code"
    }

    fn protocol(&self) -> &'static dyn Protocol {
        &ChatCompletions
    }

    fn shell(&self, line: &str) -> Reply {
        Reply::call("run_shell_command", json!({"command": line, "is_background": false}))
    }

    fn write(&self, file: &Path, content: &str) -> Step {
        let path = file.to_string_lossy();
        let read = Reply::call("read_file", json!({"file_path": path}));
        Step::after_reading(file, read, Reply::call("write_file", json!({"file_path": path, "content": content})))
    }

    fn prepare(&self, launch: &Launch, command: &mut Command) -> Result<()> {
        let file = launch.sandbox.home.join(".qwen").join("settings.json");
        // A headless run has no shell at all unless a rule calls it by this name, and not by its alias `Bash`.
        let allowed: Vec<_> = launch.allow.iter().map(|words| format!("run_shell_command({words} *)")).collect();
        let settings = json!({
            "security": {"auth": {"selectedType": "openai"}}, "permissions": {"allow": allowed},
            "general": {"enableAutoUpdate": false},
            "privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
            "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
        });
        add_settings(&file, settings)?;
        add_settings(&file, launch.recorder.clone())?;

        command.args(["--approval-mode", "auto-edit", "--output-format", "json", "-p", launch.prompt]);
        command.env("OPENAI_BASE_URL", format!("{}/v1", launch.scripted_url()?));
        command.env("OPENAI_API_KEY", model::KEY).env("OPENAI_MODEL", "scripted");
        command.env("METADATA_SERVER_DETECTION", "none").env("QWEN_CODE_DISABLE_PRECONNECT", "1");
        command.env("QWEN_CODE_NO_RELAUNCH", "true").env("QWEN_CODE_SKIP_UPDATE_CHECK_ONCE", "true");
        Ok(())
    }

    fn envelope(&self, stdout: &str) -> Option<Envelope> {
        let messages = json_lines(stdout).rfind(serde_json::Value::is_array)?;
        messages.as_array()?.iter().rfind(|message| message["type"] == "result").map(result_envelope)
    }

    fn sample_command(&self, body: &str) -> SampleCommand {
        SampleCommand {
            files: vec![(".qwen/commands/probe/ping.md", format!("---\ndescription: Ping\n---\n{body}\n"))],
            plugin: None,
            forms: ["/probe:ping", "/ping"],
        }
    }
}
