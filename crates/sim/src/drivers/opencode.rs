//! `opencode run`.

use super::{
    Driver, Envelope, Launch, SampleCommand, Traces, add_script, add_settings, json_lines, sample_skill, string,
};
use crate::hooks::{Account, Fate};
use crate::model::{self, ChatCompletions, Protocol, Reply, Step};
use anyhow::Result;
use serde_json::json;
use smtw_base::process::Finished;
use std::path::Path;
use std::process::Command;

const MODEL: &str = "scripted/scripted";
const OFFLINE: [&str; 5] = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE"];

pub struct OpenCode;

impl Driver for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn protocol(&self) -> &'static dyn Protocol {
        &ChatCompletions
    }

    fn shell(&self, line: &str) -> Reply {
        Reply::call("bash", json!({"command": line, "description": "A scripted turn"}))
    }

    fn write(&self, file: &Path, content: &str) -> Step {
        Reply::call("write", json!({"filePath": file.to_string_lossy(), "content": content})).into()
    }

    fn edit(&self, file: &Path, old: &str, new: &str) -> Step {
        let path = file.to_string_lossy();
        let read = Reply::call("read", json!({"filePath": path}));
        Step::after_reading(
            file,
            read,
            Reply::call("edit", json!({"filePath": path, "oldString": old, "newString": new})),
        )
    }

    fn prepare(&self, launch: &Launch, command: &mut Command) -> Result<()> {
        let home = self.folder_in(&launch.sandbox.home);
        // The person's plugins come before the project's, so this one sees a call that those deny.
        add_script(&home.join("plugins").join("smtw-sim.js"), launch)?;
        // The last rule that matches holds.
        let mut commands = json!({"*": "deny"});
        launch.allow.commands().for_each(|words| commands[format!("{words} *")] = "allow".into());
        let provider = json!({
            "npm": "@ai-sdk/openai-compatible", "models": {"scripted": {}},
            "options": {"baseURL": format!("{}/v1", launch.scripted_url()?), "apiKey": model::KEY},
        });
        let settings = json!({
            "provider": {"scripted": provider}, "model": MODEL, "small_model": MODEL, "snapshot": false,
            "permission": {"bash": commands},
        });
        add_settings(&home.join("opencode.json"), settings)?;
        command.args(["run", "--format", "json"]).args(launch.resume_with("--session"));
        // A command has a flag of its own here, and is not looked for in the prompt.
        match launch.prompt.strip_prefix('/').map(|rest| rest.split_once(' ').unwrap_or((rest, ""))) {
            Some((name, arguments)) => command.args(["--command", name, "--", arguments]),
            None => command.args(["--", launch.prompt]),
        };
        command.envs(OFFLINE.map(|name| (format!("OPENCODE_DISABLE_{name}"), "1"))).env("npm_config_offline", "true");
        Ok(())
    }

    fn envelope(&self, finished: &Finished) -> Option<Envelope> {
        let stdout = &finished.output;
        let session_id = json_lines(stdout).find_map(|line| string(&line["sessionID"]))?;
        let failure = json_lines(stdout).rfind(|line| line["type"] == "error");
        let error = failure.map(|line| string(&line["error"]["data"]["message"]).unwrap_or(line["error"].to_string()));
        Some(Envelope { session_id: Some(session_id), error, cost_usd: None })
    }

    /// It says nothing of its plugins.
    fn account(&self, _: &Traces) -> Account {
        Account::default()
    }

    fn own_refusal(&self, answer: &str) -> Option<Fate> {
        let is_invalid = ["Could not find oldString", "Found multiple matches", "invalid arguments", "File not found"];
        if answer.contains("The user has specified a rule") {
            Some(Fate::NotAllowed)
        } else {
            is_invalid.iter().any(|words| answer.contains(words)).then_some(Fate::Invalid)
        }
    }

    fn sample_command(&self, body: &str) -> SampleCommand {
        sample_skill(body, ["/ping", "$ping"])
    }

    fn keeps_no_transcript(&self) -> Option<&'static str> {
        Some("OpenCode keeps its sessions in a database")
    }
}
