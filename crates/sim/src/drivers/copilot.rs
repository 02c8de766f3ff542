//! `copilot -p`.

use super::{Driver, Envelope, Launch, SampleCommand, Traces, add_settings, json_lines, sample_skill, string, text};
use crate::hooks::{Account, Fate};
use crate::model::{self, ChatCompletions, Protocol, Reply, Step};
use anyhow::Result;
use serde_json::{Value, json};
use smtw_base::process::Finished;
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

    fn edit(&self, file: &Path, old: &str, new: &str) -> Step {
        Reply::call("edit", json!({"path": file.to_string_lossy(), "old_str": old, "new_str": new})).into()
    }

    fn prepare(&self, launch: &Launch, command: &mut Command) -> Result<()> {
        let home = self.folder_in(&launch.sandbox.home);
        let recorder = home.join("hooks").join("smtw-sim.json");
        add_settings(&recorder, json!({"version": 1}))?;
        add_settings(&recorder, launch.recorder.settings())?;
        add_settings(&home.join("config.json"), json!({"trustedFolders": [launch.sandbox.project]}))?;

        command.args(["--output-format", "json", "--allow-tool", "write"]);
        // Its rules go by the program alone.
        for program in launch.allow.commands().filter_map(|words| words.split(' ').next()) {
            command.arg("--allow-tool").arg(format!("shell({program}:*)"));
        }
        command.args(launch.allow.tool_rules().flat_map(|rule| ["--allow-tool", rule]));
        command.args(launch.resume.map(|id| format!("--resume={id}")));
        command.args(["-p", launch.prompt]);
        command.env("COPILOT_PROVIDER_BASE_URL", format!("{}/v1", launch.scripted_url()?));
        command.env("COPILOT_PROVIDER_API_KEY", model::KEY).env("COPILOT_MODEL", "scripted");
        command.env("COPILOT_OFFLINE", "true").env("COPILOT_AUTO_UPDATE", "false");
        Ok(())
    }

    fn envelope(&self, finished: &Finished) -> Option<Envelope> {
        let stdout = &finished.output;
        let result = json_lines(stdout).rfind(|line| line["type"] == "result")?;
        let cause = || string(&json_lines(stdout).rfind(|line| line["type"] == "session.error")?["data"]["message"]);
        let error = (result["exitCode"] != 0).then(|| cause().unwrap_or_else(|| "no reason given".into()));
        Some(Envelope { session_id: string(&result["sessionId"]), error, cost_usd: None })
    }

    /// It names the hooks that failed, and none that ran.
    fn account(&self, traces: &Traces) -> Account {
        let ends = json_lines(traces.transcript).filter(|line| line["type"] == "hook.end");
        let fault = |end: Value| {
            let [event, error] = [&end["data"]["hookType"], &end["data"]["error"]];
            let message = string(&error["message"]).filter(|message| !message.contains("failed with code 2\n"))?;
            Some(format!("a {} hook in {}: {}", text(event), text(&error["source"]), message.trim()))
        };
        Account { faults: ends.filter_map(fault).collect(), ..Account::default() }
    }

    fn own_refusal(&self, answer: &str) -> Option<Fate> {
        let is_unknown = answer.contains("does not exist. Available tools").then_some(Fate::Invalid);
        answer.contains("could not request permission").then_some(Fate::NotAllowed).or(is_unknown)
    }

    fn sample_command(&self, body: &str) -> SampleCommand {
        sample_skill(body, ["/ping", "$ping"])
    }

    fn expands_nothing(&self) -> Option<&'static str> {
        Some("`copilot -p` sends a slash command to the model as it was typed")
    }
}
