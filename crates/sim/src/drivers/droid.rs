//! `droid exec`. It has no allowlist of commands in a headless run, only a level of risk that the model declares.

use super::{
    Driver, Envelope, Launch, SampleCommand, Traces, add_settings, json_lines, missing_event, result_envelope,
    sample_skill, status, text,
};
use crate::hooks::{Account, Batch, Fate, Run};
use crate::model::{self, ChatCompletions, Protocol, Reply, Step};
use crate::scenario::HookEvent;
use anyhow::Result;
use serde_json::{Value, json};
use smtw_base::process::Finished;
use std::path::Path;
use std::process::Command;

const MODEL: &str = "custom:scripted";

pub struct Droid;

impl Driver for Droid {
    fn name(&self) -> &'static str {
        "droid"
    }

    fn protocol(&self) -> &'static dyn Protocol {
        &ChatCompletions
    }

    fn shell(&self, line: &str) -> Reply {
        let why = "A scripted turn";
        Reply::call("Execute", json!({"command": line, "summary": why, "riskLevel": "low", "riskLevelReason": why}))
    }

    fn write(&self, file: &Path, content: &str) -> Step {
        let path = file.to_string_lossy();
        let read = Reply::call("Read", json!({"file_path": path}));
        Step::after_reading(file, read, Reply::call("Create", json!({"file_path": path, "content": content})))
    }

    fn edit(&self, file: &Path, old: &str, new: &str) -> Step {
        let path = file.to_string_lossy();
        let read = Reply::call("Read", json!({"file_path": path}));
        Step::after_reading(file, read, Reply::call("Edit", json!({"file_path": path, "old_str": old, "new_str": new})))
    }

    fn prepare(&self, launch: &Launch, command: &mut Command) -> Result<()> {
        let file = self.folder_in(&launch.sandbox.home).join("settings.json");
        let model = json!({
            "model": "scripted", "id": MODEL, "displayName": "scripted", "provider": "generic-chat-completion-api",
            "baseUrl": format!("{}/v1", launch.scripted_url()?), "apiKey": model::KEY,
        });
        // The last session's model was on another port.
        add_settings(&file, json!({"customModels": null}))?;
        add_settings(&file, json!({"customModels": [model], "cloudSessionSync": false}))?;
        add_settings(&file, launch.recorder.settings())?;
        command.args(["exec", "--auto", "medium", "--output-format", "json", "--model", MODEL, launch.prompt]);
        command.env("FACTORY_DROID_AUTO_UPDATE_ENABLED", "false");
        Ok(())
    }

    fn envelope(&self, finished: &Finished) -> Option<Envelope> {
        let stdout = &finished.output;
        json_lines(stdout).rfind(|line| line["type"] == "result").map(|result| result_envelope(&result))
    }

    fn account(&self, traces: &Traces) -> Account {
        let batch = |line: Value| {
            let message = &line["message"];
            let ran = message["hookCommands"].as_array()?.iter().zip(message["hookResults"].as_array()?);
            let runs = ran.map(|(hook, result)| {
                let [stdout, stderr] = ["stdout", "stderr"].map(|key| text(&result[key]));
                Run::exited(text(&hook["command"]), status(&result["exitCode"]), stdout, stderr)
            });
            Some(Batch::of(message["hookEventName"].as_str()?, runs.collect()))
        };
        let batches: Vec<_> = json_lines(traces.transcript).filter_map(batch).collect();
        Account { shown: batches.first().map(|_| String::new()), batches, ..Account::default() }
    }

    fn sample_command(&self, body: &str) -> SampleCommand {
        sample_skill(body, ["/ping", "$ping"])
    }

    fn never_fires(&self, event: HookEvent) -> Option<&'static str> {
        (event == HookEvent::Prompt).then_some("`droid exec` fires no event for its prompt").or(missing_event(
            self.host(),
            false,
            event,
        ))
    }

    fn resumes_nothing(&self) -> Option<&'static str> {
        Some("`droid exec` does not resume a session without a login")
    }

    /// No event follows a call that failed.
    fn own_refusal(&self, answer: &str) -> Option<Fate> {
        (!answer.contains("permission")).then_some(Fate::Invalid)
    }

    fn ran_unseen(&self, answer: &str) -> bool {
        answer.starts_with("Error: Command failed")
    }
}
