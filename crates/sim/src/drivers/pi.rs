//! `pi -p`. It has no permissions, so a scenario's `allow` limits nothing here.

use super::{
    Driver, Envelope, Launch, SampleCommand, Traces, add_script, add_settings, json_lines, sample_skill, string,
};
use crate::hooks::Account;
use crate::model::{self, ChatCompletions, Protocol, Reply, Step};
use anyhow::Result;
use serde_json::json;
use smtw_base::process::Finished;
use std::path::Path;
use std::process::Command;

pub struct Pi;

impl Driver for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn protocol(&self) -> &'static dyn Protocol {
        &ChatCompletions
    }

    fn shell(&self, line: &str) -> Reply {
        Reply::call("bash", json!({"command": line}))
    }

    fn write(&self, file: &Path, content: &str) -> Step {
        Reply::call("write", json!({"path": file.to_string_lossy(), "content": content})).into()
    }

    fn edit(&self, file: &Path, old: &str, new: &str) -> Step {
        let edits = json!([{"oldText": old, "newText": new}]);
        Reply::call("edit", json!({"path": file.to_string_lossy(), "edits": edits})).into()
    }

    fn prepare(&self, launch: &Launch, command: &mut Command) -> Result<()> {
        let home = self.folder_in(&launch.sandbox.home);
        let provider = json!({
            "baseUrl": format!("{}/v1", launch.scripted_url()?), "api": "openai-completions", "apiKey": model::KEY,
            "models": [{"id": "scripted"}],
        });
        add_settings(&home.join("models.json"), json!({"providers": {"scripted": provider}}))?;
        add_settings(&home.join("trust.json"), json!({launch.sandbox.project.to_string_lossy(): true}))?;
        // An extension on the command line comes first, so this one sees a call that another denies.
        let recorder = launch.sandbox.root.join("recorder.js");
        add_script(&recorder, launch)?;
        command.arg("--extension").arg(recorder).args(launch.resume_with("--session"));
        command.args(["--mode", "json", "--model", "scripted/scripted", "-p", launch.prompt]);
        command.env("PI_OFFLINE", "1").env("PI_TELEMETRY", "0");
        Ok(())
    }

    fn envelope(&self, finished: &Finished) -> Option<Envelope> {
        let stdout = &finished.output;
        let session = json_lines(stdout).find(|line| line["type"] == "session")?;
        let last =
            json_lines(stdout).rfind(|line| line["type"] == "message_end" && line["message"]["role"] == "assistant");
        let error = last.map_or(Some("the turn never ended".into()), |last| string(&last["message"]["errorMessage"]));
        Some(Envelope { session_id: string(&session["id"]), error, cost_usd: None })
    }

    /// It names the extensions that failed, and none that ran.
    fn account(&self, traces: &Traces) -> Account {
        let is_fault = |line: &&str| line.starts_with("Extension error") || line.contains("Failed to load extension");
        Account {
            faults: traces.finished.stderr.lines().filter(is_fault).map(Into::into).collect(),
            ..Account::default()
        }
    }

    fn sample_command(&self, body: &str) -> SampleCommand {
        sample_skill(body, ["/skill:ping", "/ping"])
    }
}
