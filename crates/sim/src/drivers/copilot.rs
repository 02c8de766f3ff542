//! `copilot -p`.

use super::{Driver, Envelope, Launch, SampleCommand, add_settings, json_lines, sample_skill, string};
use crate::model::{self, ChatCompletions, Protocol, Reply, Step};
use anyhow::Result;
use serde_json::json;
use std::path::Path;
use std::process::Command;

pub struct CopilotCli;

impl Driver for CopilotCli {
    fn name(&self) -> &'static str {
        "copilot_cli"
    }

    fn protocol(&self) -> &'static dyn Protocol {
        &ChatCompletions
    }

    fn shell(&self, line: &str) -> Reply {
        Reply::call("bash", json!({"command": line, "description": "A scripted turn", "initial_wait": 600}))
    }

    /// Its tool for a whole file refuses one that exists, so the step looks when its turn comes.
    fn write(&self, file: &Path, content: &str) -> Step {
        let path = file.to_string_lossy().into_owned();
        let (file, content) = (file.to_owned(), content.to_owned());
        Step::decided_late(move || match std::fs::read_to_string(&file) {
            Ok(old) => Reply::call("edit", json!({"path": path, "old_str": old, "new_str": content})),
            Err(_) => Reply::call("create", json!({"path": path, "file_text": content})),
        })
    }

    fn prepare(&self, launch: &Launch, command: &mut Command) -> Result<()> {
        let home = self.folder_in(&launch.sandbox.home);
        let recorder = home.join("hooks").join("smtw-sim.json");
        add_settings(&recorder, json!({"version": 1}))?;
        add_settings(&recorder, launch.recorder.clone())?;
        add_settings(&home.join("config.json"), json!({"trustedFolders": [launch.sandbox.project]}))?;

        command.args(["--output-format", "json", "--allow-tool", "write"]);
        // Its rules go by the program alone.
        for program in launch.allow.iter().filter_map(|words| words.split(' ').next()) {
            command.arg("--allow-tool").arg(format!("shell({program}:*)"));
        }
        command.args(["-p", launch.prompt]);
        command.env("COPILOT_PROVIDER_BASE_URL", format!("{}/v1", launch.scripted_url()?));
        command.env("COPILOT_PROVIDER_API_KEY", model::KEY).env("COPILOT_MODEL", "scripted");
        command.env("COPILOT_OFFLINE", "true").env("COPILOT_AUTO_UPDATE", "false");
        Ok(())
    }

    fn envelope(&self, stdout: &str) -> Option<Envelope> {
        let result = json_lines(stdout).rfind(|line| line["type"] == "result")?;
        let cause = || string(&json_lines(stdout).rfind(|line| line["type"] == "session.error")?["data"]["message"]);
        let error = (result["exitCode"] != 0).then(|| cause().unwrap_or_else(|| "no reason given".into()));
        Some(Envelope { session_id: string(&result["sessionId"]), error, cost_usd: None })
    }

    fn sample_command(&self, body: &str) -> SampleCommand {
        sample_skill(body, ["/ping", "$ping"])
    }

    fn expands_nothing(&self) -> Option<&'static str> {
        Some("`copilot -p` sends a slash command to the model as it was typed")
    }
}
