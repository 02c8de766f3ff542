//! `codex exec`. It has no allowlist of commands: its own sandbox keeps writes inside the project.

use super::{Driver, Envelope, Launch, SampleCommand, Traces, add_settings, sample_skill};
use crate::hooks::{Account, Batch, Fate, Outcome, Run};
use crate::model::{self, Protocol, Reply, Responses, Step};
use anyhow::Result;
use serde_json::{Map, json};
use smtw_base::files;
use smtw_base::process::Finished;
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
        patch(&format!("Add File: {}\n{}", file.display(), marked('+', content))).into()
    }

    fn edit(&self, file: &Path, old: &str, new: &str) -> Step {
        let (file, old, new) = (file.to_owned(), old.to_owned(), new.to_owned());
        // A patch replaces whole lines.
        Step::decided_late(move || {
            let whole = files::read_text(&file).ok().filter(|text| text.contains(&old));
            let (before, after) =
                whole.map_or((old.clone(), new.clone()), |text| (text.clone(), text.replacen(&old, &new, 1)));
            patch(&format!("Update File: {}\n@@\n{}{}", file.display(), marked('-', &before), marked('+', &after)))
        })
    }

    fn prepare(&self, launch: &Launch, command: &mut Command) -> Result<()> {
        let (home, project) = (launch.sandbox.home.join(".codex"), &launch.sandbox.project);
        add_settings(&home.join("hooks.json"), launch.recorder.settings())?;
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
        // With `--json` it would say nothing of its hooks.
        command.args(["exec", "--sandbox", "workspace-write"]).args(launch.resume_with("resume"));
        command.args(["--", launch.prompt]).env(KEY_VARIABLE, model::KEY);
        Ok(())
    }

    fn envelope(&self, finished: &Finished) -> Option<Envelope> {
        let id = finished.stderr.lines().find_map(|line| line.strip_prefix("session id: "))?;
        Some(Envelope { session_id: Some(id.into()), ..Envelope::default() })
    }

    /// It names no hook. Each has a line as it starts, and one as it ends.
    fn account(&self, traces: &Traces) -> Account {
        let (mut batches, mut is_starting) = (Vec::<Batch>::new(), false);
        for line in traces.finished.stderr.lines().filter_map(|line| line.strip_prefix("hook: ")) {
            let (event, ending) = line.split_once(' ').unwrap_or((line, ""));
            if ending.is_empty() && !is_starting {
                batches.push(Batch { event: event.into(), ..Batch::default() });
            }
            is_starting = ending.is_empty();
            let Some(batch) = batches.last_mut().filter(|_| !is_starting) else { continue };
            let outcome = match ending {
                "Completed" if !std::mem::replace(&mut batch.is_recorded, true) => continue,
                "Completed" => Outcome::Agreed,
                "Blocked" | "Stopped" => Outcome::Refused,
                _ => Outcome::Failed,
            };
            batch.runs.push(Run { outcome, ..Run::default() });
        }
        Account { batches, ..Account::default() }
    }

    /// A long command is handed back while it runs.
    fn ran_unseen(&self, answer: &str) -> bool {
        answer.contains("Process running with session ID")
    }

    fn own_refusal(&self, answer: &str) -> Option<Fate> {
        answer.contains("apply_patch verification failed").then_some(Fate::Invalid)
    }

    fn sample_command(&self, body: &str) -> SampleCommand {
        sample_skill(body, ["$ping", "/ping"])
    }
}

fn patch(hunk: &str) -> Reply {
    Reply::call("apply_patch", format!("*** Begin Patch\n*** {hunk}*** End Patch\n").into())
}

fn marked(mark: char, text: &str) -> String {
    text.lines().map(|line| format!("{mark}{line}\n")).collect()
}
