//! `qwen -p`.

use super::{Driver, Envelope, Launch, SampleCommand, Traces, add_settings, json_lines, result_envelope};
use crate::hooks::{Account, Batch, Fate, Outcome, Run};
use crate::model::{self, ChatCompletions, Protocol, Reply, Step};
use anyhow::Result;
use regex_lite::Regex;
use serde_json::json;
use smtw_base::files;
use smtw_base::process::Finished;
use std::path::Path;
use std::process::Command;

/// Qwen Code stops reading a command's output when the shell exits, and so loses that of about one quick command in
/// five. This makes the shell of its tool, and no other, stay until the output has been read.
const LINGER: &str = "if [ \"${QWEN_CODE-}\" = 1 ]; then unset BASH_ENV; trap 'sleep 0.25' EXIT; fi\n";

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

    fn edit(&self, file: &Path, old: &str, new: &str) -> Step {
        let path = file.to_string_lossy();
        let read = Reply::call("read_file", json!({"file_path": path}));
        Step::after_reading(
            file,
            read,
            Reply::call("edit", json!({"file_path": path, "old_string": old, "new_string": new})),
        )
    }

    fn prepare(&self, launch: &Launch, command: &mut Command) -> Result<()> {
        let file = launch.sandbox.home.join(".qwen").join("settings.json");
        // A headless run has no shell at all unless a rule calls it by this name, and not by its alias `Bash`.
        let commands = launch.allow.commands().map(|words| format!("run_shell_command({words} *)"));
        let allowed: Vec<_> = commands.chain(launch.allow.tool_rules().map(Into::into)).collect();
        let settings = json!({
            "security": {"auth": {"selectedType": "openai"}}, "permissions": {"allow": allowed},
            "general": {"enableAutoUpdate": false},
            "privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
            "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
        });
        add_settings(&file, settings)?;
        add_settings(&file, launch.recorder.settings())?;
        let linger = file.with_file_name("smtw-sim.bash");
        files::write_private(&linger, LINGER.as_bytes())?;
        command.env("BASH_ENV", linger);

        command.args(["--approval-mode", "auto-edit", "--output-format", "json", "-p", launch.prompt]);
        command.args(launch.resume_with("--resume")).env("QWEN_DEBUG_LOG_FILE", "1");
        command.env("OPENAI_BASE_URL", format!("{}/v1", launch.scripted_url()?));
        command.env("OPENAI_API_KEY", model::KEY).env("OPENAI_MODEL", "scripted");
        command.env("METADATA_SERVER_DETECTION", "none").env("QWEN_CODE_DISABLE_PRECONNECT", "1");
        command.env("QWEN_CODE_NO_RELAUNCH", "true").env("QWEN_CODE_SKIP_UPDATE_CHECK_ONCE", "true");
        Ok(())
    }

    fn envelope(&self, finished: &Finished) -> Option<Envelope> {
        let stdout = &finished.output;
        let messages = json_lines(stdout).rfind(serde_json::Value::is_array)?;
        messages.as_array()?.iter().rfind(|message| message["type"] == "result").map(result_envelope)
    }

    /// Its log has neither a hook's status nor its answer. Status 2 is a failure there, but one without a warning.
    fn account(&self, traces: &Traces) -> Account {
        let log = traces.folder.join("debug").join(traces.session_id).with_extension("txt");
        let log = files::read_text(&log).unwrap_or_default();
        let pattern = r"(?m)\] Hook (?:(.*) started for event (\w+) \(1/\d+\)|(.*) ended for event \w+: (\w+)|(?:system message: Warning|execution error): (.*))$";
        let mut events = Vec::<(&str, Vec<Run>)>::new();
        for line in Regex::new(pattern).expect("the pattern is valid").captures_iter(&log) {
            events.extend(line.get(2).map(|event| (event.as_str(), Vec::new())));
            let Some((_, runs)) = events.last_mut() else { continue };
            if let Some(handler) = line.get(3) {
                let outcome = if &line[4] == "success" { Outcome::Answered } else { Outcome::RefusedOrFailed };
                runs.push(Run { handler: handler.as_str().into(), outcome, ..Run::default() });
            } else if let Some(warning) = line.get(5)
                && let Some(run) = runs.iter_mut().find(|run| run.outcome == Outcome::RefusedOrFailed)
            {
                (run.outcome, run.stderr) = (Outcome::Failed, warning.as_str().into());
            }
        }
        let batches = events.into_iter().map(|(event, runs)| Batch::of(event, runs)).collect();
        Account { batches, ..Account::default() }
    }

    fn own_refusal(&self, answer: &str) -> Option<Fate> {
        answer.contains("requires permission").then_some(Fate::NotAllowed)
    }

    fn sample_command(&self, body: &str) -> SampleCommand {
        SampleCommand {
            files: vec![(".qwen/commands/probe/ping.md", format!("---\ndescription: Ping\n---\n{body}\n"))],
            plugin: None,
            forms: ["/probe:ping", "/ping"],
        }
    }
}
