//! How each agent CLI is configured, started and understood.

mod claude;
mod codex;
mod copilot;
mod droid;
mod gemini;
mod opencode;
mod pi;
mod qwen;

use super::live::Live;
use super::model::{Protocol, Reply, Step};
use super::sandbox::Sandbox;
use super::scenario::HookEvent;
use anyhow::{Context, Result, bail};
use serde_json::Value;
use smtw_base::files;
use smtw_hosts::{Environment, Host, hook_file};
use std::path::{Path, PathBuf};
use std::process::Command;
use walkdir::WalkDir;

pub trait Driver: Sync {
    /// The host's, as `--host` takes it.
    fn name(&self) -> &'static str;
    fn protocol(&self) -> &'static dyn Protocol;
    fn shell(&self, line: &str) -> Reply;
    fn write(&self, file: &Path, content: &str) -> Step;
    /// Writes the throwaway home's settings, and adds the arguments and variables of one headless session.
    fn prepare(&self, launch: &Launch, command: &mut Command) -> Result<()>;
    fn envelope(&self, stdout: &str) -> Option<Envelope>;
    /// A custom command in the host's own form, for `probe`.
    fn sample_command(&self, body: &str) -> SampleCommand;

    fn host(&self) -> Host {
        Host::named(self.name()).expect("a test checks that each driver has an adapter")
    }

    /// The variable in which the host names the session to the agent's shell.
    fn session_variable(&self) -> Option<&'static str> {
        self.host().profile().session_variables.first().copied()
    }

    /// The folder of a throwaway home in which the host keeps its settings and transcripts.
    fn folder_in(&self, home: &Path) -> PathBuf {
        self.host()
            .user_folder(&Environment { home: Some(home.into()), ..Environment::default() })
            .unwrap_or(home.into())
    }

    /// Why the host never fires this event in a headless run.
    fn never_fires(&self, event: HookEvent) -> Option<&'static str> {
        let is_missing = event == HookEvent::SessionEnd && !self.host().profile().tells.session_end;
        is_missing.then_some("this host does not say that a headless session has ended")
    }

    /// Why no command or skill is expanded in a headless run.
    fn expands_nothing(&self) -> Option<&'static str> {
        None
    }

    /// Why there is no file to look for.
    fn keeps_no_transcript(&self) -> Option<&'static str> {
        None
    }

    /// Whether this text for the model tells of a command that ran and failed, with no event after it.
    fn reports_unseen_failure(&self, _answer: &str) -> bool {
        false
    }

    /// Whether it loads a scenario's `plugins`.
    fn takes_plugins(&self) -> bool {
        false
    }

    fn can_run_live(&self) -> bool {
        false
    }

    /// What the host sent to a live model, as far as its transcript shows.
    fn sent_in_transcript(&self, _transcript: &str) -> Option<String> {
        None
    }
}

/// The first is the default.
const DRIVERS: [&dyn Driver; 8] = [
    &claude::ClaudeCode,
    &codex::CodexCli,
    &gemini::GeminiCli,
    &qwen::QwenCode,
    &copilot::CopilotCli,
    &opencode::OpenCode,
    &droid::Droid,
    &pi::Pi,
];

pub fn drivable_hosts() -> Vec<Host> {
    DRIVERS.iter().map(|driver| driver.host()).collect()
}

pub fn live_hosts() -> Vec<Host> {
    DRIVERS.iter().filter(|driver| driver.can_run_live()).map(|driver| driver.host()).collect()
}

pub fn for_host(host: Host) -> Result<&'static dyn Driver> {
    let driver = DRIVERS.into_iter().find(|driver| driver.name() == host.name());
    driver.with_context(|| format!("there is no driver for {}", host.name()))
}

pub struct Launch<'a> {
    pub sandbox: &'a Sandbox,
    pub prompt: &'a str,
    pub allow: &'a [String],
    /// Hook settings that record every event, or the text of a plugin that does.
    pub recorder: Value,
    pub model: Model<'a>,
}

#[derive(Clone, Copy)]
pub enum Model<'a> {
    Scripted { url: &'a str },
    Live(&'a Live),
}

impl Launch<'_> {
    fn scripted_url(&self) -> Result<&str> {
        match self.model {
            Model::Scripted { url } => Ok(url),
            Model::Live(_) => bail!("this host is driven only by the scripted model"),
        }
    }
}

/// The host's own account of a session.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Envelope {
    pub session_id: Option<String>,
    pub error: Option<String>,
    pub cost_usd: Option<f64>,
}

pub struct SampleCommand {
    /// From the project.
    pub files: Vec<(&'static str, String)>,
    pub plugin: Option<&'static str>,
    /// The prompts that might call it.
    pub forms: [&'static str; 2],
}

/// Hosts name a transcript after the session, or after the start of its id.
pub fn find_transcript(folder: &Path, session_id: &str) -> Option<PathBuf> {
    let start = session_id.get(..8)?;
    let entries = WalkDir::new(folder).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let transcripts = entries.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    // A file of a fixed name is in a folder that is named so.
    let named = |path: &PathBuf, id: &str| path.iter().rev().take(2).any(|name| name.to_string_lossy().contains(id));
    transcripts.filter(|path| named(path, start)).max_by_key(|path| named(path, session_id))
}

/// The `result` message that Claude Code prints, and Qwen Code after it.
fn result_envelope(result: &Value) -> Envelope {
    let failed = result["is_error"] == true || result["subtype"].as_str().is_some_and(|kind| kind != "success");
    let cause = [&result["error"]["message"], &result["result"], &result["subtype"]].into_iter().find_map(string);
    Envelope {
        session_id: string(&result["session_id"]),
        error: failed.then(|| cause.unwrap_or_else(|| "no reason given".into())),
        cost_usd: result["total_cost_usd"].as_f64(),
    }
}

fn json_lines(text: &str) -> impl DoubleEndedIterator<Item = Value> {
    text.lines().filter_map(|line| serde_json::from_str(line).ok())
}

fn string(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

/// Writes the recorder of a host that takes plugins.
fn add_script(file: &Path, launch: &Launch) -> Result<()> {
    Ok(files::write_project_file(file, launch.recorder.as_str().unwrap_or_default().as_bytes())?)
}

/// For the hosts that read skills from `.agents/skills`.
fn sample_skill(body: &str, forms: [&'static str; 2]) -> SampleCommand {
    let skill = format!("---\nname: ping\ndescription: Ping\n---\n{body}\n");
    SampleCommand { files: vec![(".agents/skills/ping/SKILL.md", skill)], plugin: None, forms }
}

/// Adds to a settings file in the throwaway home, which the scenario's set-up may have written first.
fn add_settings(file: &Path, ours: Value) -> Result<()> {
    let is_toml = file.extension().is_some_and(|extension| extension == "toml");
    let add = || -> Result<()> {
        let mut settings = match files::read_text(file) {
            Ok(text) if is_toml => toml::from_str(&text)?,
            Ok(text) => hook_file::parse(&text)?,
            Err(_) => Value::Null,
        };
        merge(&mut settings, ours);
        let text = if is_toml { toml::to_string(&settings)? } else { serde_json::to_string_pretty(&settings)? };
        Ok(files::write_project_file(file, text.as_bytes())?)
    };
    add().with_context(|| format!("cannot add to {}", file.display()))
}

fn merge(into: &mut Value, from: Value) {
    match (into, from) {
        (Value::Object(into), Value::Object(from)) => {
            from.into_iter().for_each(|(key, value)| merge(into.entry(key).or_insert(Value::Null), value));
        }
        (Value::Array(into), Value::Array(mut from)) => {
            from.retain(|item| !into.contains(item));
            into.append(&mut from);
        }
        (into, from) => *into = from,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn our_settings_join_those_of_the_set_up_once() {
        let mut settings = json!({"hooks": {"Stop": ["theirs"]}, "url": "old", "kept": 1});
        for _ in 0..2 {
            merge(&mut settings, json!({"hooks": {"Stop": ["ours"]}, "url": "new"}));
        }
        assert_eq!(settings, json!({"hooks": {"Stop": ["theirs", "ours"]}, "url": "new", "kept": 1}));
    }

    #[test]
    fn exactly_the_hosts_that_are_called_tested_have_a_driver() {
        let tested = Host::ALL.into_iter().filter(|host| host.profile().tested_version.is_some());
        assert_eq!(drivable_hosts(), tested.collect::<Vec<_>>());
    }

    #[test]
    fn ci_plays_the_versions_that_are_called_tested() {
        let script = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../.ci/hosts")).unwrap();
        for version in Host::ALL.into_iter().filter_map(|host| host.profile().tested_version) {
            assert!(script.lines().any(|line| line.ends_with(&format!("@{version}"))), "{version}");
        }
    }

    #[test]
    fn each_envelope_gives_the_session_and_any_error() {
        let started = r#"{"type":"thread.started","thread_id":"s"}"#;
        for (host, stdout, error) in [
            ("claude_code", r#"{"type":"result","subtype":"success","session_id":"s","result":"hi"}"#.into(), None),
            (
                "claude_code",
                r#"{"type":"result","subtype":"success","is_error":true,"session_id":"s","result":"401"}"#.into(),
                Some("401"),
            ),
            (
                "claude_code",
                r#"{"type":"result","subtype":"error_max_budget_usd","session_id":"s"}"#.into(),
                Some("error_max_budget_usd"),
            ),
            ("codex_cli", format!("{started}\n{}", r#"{"type":"turn.completed"}"#), None),
            ("codex_cli", format!("{started}\n{}", r#"{"type":"turn.failed","error":{"message":"no"}}"#), Some("no")),
            ("codex_cli", started.into(), Some("the turn never ended")),
            ("gemini_cli", "a warning\n{\n \"session_id\": \"s\",\n \"response\": \"hi\"\n}".into(), None),
            ("gemini_cli", r#"{"session_id":"s","error":{"message":"no"}}"#.into(), Some("no")),
            ("qwen_code", r#"[{"type":"system"},{"type":"result","subtype":"success","session_id":"s"}]"#.into(), None),
            ("copilot_cli", r#"{"type":"result","sessionId":"s","exitCode":0}"#.into(), None),
            ("droid", r#"{"type":"result","subtype":"success","is_error":false,"session_id":"s"}"#.into(), None),
            ("opencode", r#"{"type":"error","sessionID":"s","error":{"data":{"message":"no"}}}"#.into(), Some("no")),
            ("pi", r#"{"type":"session","id":"s"}"#.into(), Some("the turn never ended")),
        ] {
            let driver = for_host(Host::named(host).unwrap()).unwrap();
            let envelope = driver.envelope(&stdout).unwrap();
            assert_eq!((envelope.session_id.as_deref(), envelope.error.as_deref()), (Some("s"), error), "{stdout}");
            assert_eq!([driver.envelope("Done."), driver.envelope("{}")], [None, None]);
        }
    }

    #[test]
    fn a_transcript_gives_what_was_sent_and_not_what_the_model_said() {
        let transcript = [
            json!({"type": "user", "message": {"content": [{"type": "tool_result", "content": "RESULT"}]}}),
            json!({"type": "attachment", "rendered": [{"content": "CONTEXT"}]}),
            json!({"type": "attachment", "attachment": {"type": "hook_system_message", "content": "NOTICE"}}),
            json!({"type": "assistant", "message": {"content": [{"type": "text", "text": "PROSE"}]}}),
        ];
        let transcript = transcript.map(|line| line.to_string()).join("\n");
        assert_eq!(claude::ClaudeCode.sent_in_transcript(&transcript).as_deref(), Some("RESULT\nCONTEXT"));
        assert_eq!(claude::ClaudeCode.sent_in_transcript("{\"another\":\"format\"}"), None);
    }
}
