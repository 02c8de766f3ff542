//! How each agent CLI is configured, started and understood.

mod claude;
mod codex;
mod copilot;
mod droid;
mod gemini;
mod opencode;
mod pi;
mod qwen;

pub use claude::approve;

use super::hooks::{Account, Fate, Recorder};
use super::live::Live;
use super::model::{Protocol, Reply, Step};
use super::sandbox::Sandbox;
use super::scenario::{Action, Allow, HookEvent, Session};
use anyhow::{Context, Result, bail};
use serde_json::Value;
use smtw_base::files;
use smtw_base::process::Finished;
use smtw_hosts::foreign::Registry;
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
    fn edit(&self, file: &Path, old: &str, new: &str) -> Step;
    /// Writes the throwaway home's settings, and adds the arguments and variables of one headless session.
    fn prepare(&self, launch: &Launch, command: &mut Command) -> Result<()>;
    fn envelope(&self, finished: &Finished) -> Option<Envelope>;
    /// What the host says of the harness's hooks.
    fn account(&self, traces: &Traces) -> Account;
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
        missing_event(self.host(), self.dialogue().is_some(), event)
    }

    /// Why the host cannot be made to play this session.
    fn cannot_play(&self, session: &Session) -> Option<&'static str> {
        if session.is_dialogue() && self.dialogue().is_none() {
            return Some("later prompts, compaction, subagents and prompt hooks cannot be scripted in this host");
        }
        session.resume.as_ref().and(self.resumes_nothing())
    }

    /// Whether what the model was sent for a prompt shows that the host took it for a command.
    fn took_for_command(&self, _sent: &str) -> bool {
        false
    }

    fn resumes_nothing(&self) -> Option<&'static str> {
        None
    }

    /// `None` for a host in which only one agent's answer to one prompt can be scripted.
    fn dialogue(&self) -> Option<&dyn Dialogue> {
        None
    }

    fn delegates(&self, action: &Action) -> bool {
        match action {
            Action::Tool { name, .. } => ["agent", "task"].contains(&name.to_lowercase().as_str()),
            _ => matches!(action, Action::Agent { .. }),
        }
    }

    /// The harness's hooks, where the host would look for them now.
    fn registry(&self, sandbox: &Sandbox) -> Registry {
        let plugins = if self.takes_plugins() { &sandbox.plugins[..] } else { &[] };
        Registry::find(self.host(), &sandbox.home, &sandbox.project, plugins)
    }

    /// Why no command or skill is expanded in a headless run.
    fn expands_nothing(&self) -> Option<&'static str> {
        None
    }

    /// Why there is no file to look for.
    fn keeps_no_transcript(&self) -> Option<&'static str> {
        None
    }

    /// Whether this text for the model tells of a call that ran, though no event came after it.
    fn ran_unseen(&self, _answer: &str) -> bool {
        false
    }

    /// Why a call did not run, if this text for the model is the host's own and no hook's.
    fn own_refusal(&self, _answer: &str) -> Option<Fate> {
        None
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

/// Later prompts, compaction, subagents and `prompt` hooks.
pub trait Dialogue {
    fn delegate(&self, agent: &str, prompt: &str) -> Reply;
    /// What to write to the host's standard input.
    fn typed(&self, prompt: &str) -> String;
    fn compact(&self) -> String;
    /// Whether the host waits for the person after this line of its output.
    fn is_last_line(&self, line: &str) -> bool;
}

fn missing_event(host: Host, has_dialogue: bool, event: HookEvent) -> Option<&'static str> {
    match event {
        HookEvent::SessionEnd if !host.profile().tells.session_end => {
            Some("this host does not say that a headless session has ended")
        }
        HookEvent::SubagentStart | HookEvent::SubagentStop | HookEvent::BeforeCompact | HookEvent::AfterCompact => {
            (!has_dialogue).then_some("subagents and compaction cannot be scripted in this host")
        }
        _ => None,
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
    /// The prompt comes on standard input, and others follow it.
    pub is_typed: bool,
    /// The host's id for the session to carry on.
    pub resume: Option<&'a str>,
    pub allow: &'a Allow,
    pub recorder: &'a Recorder<'a>,
    /// For a host that can be told to log its hooks.
    pub log: &'a Path,
    pub model: Model<'a>,
}

/// What a session left behind.
pub struct Traces<'a> {
    pub finished: &'a Finished,
    /// Both are empty if there is none.
    pub log: &'a str,
    pub transcript: &'a str,
    /// The host's own, in the throwaway home.
    pub folder: &'a Path,
    pub session_id: &'a str,
}

#[derive(Clone, Copy)]
pub enum Model<'a> {
    Scripted { url: &'a str },
    Live(&'a Live),
}

impl Launch<'_> {
    fn resume_with(&self, flag: &'static str) -> impl Iterator<Item = &str> {
        self.resume.into_iter().flat_map(move |id| [flag, id])
    }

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

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn status(value: &Value) -> Option<i32> {
    value.as_i64()?.try_into().ok()
}

/// Writes the recorder of a host that takes plugins.
fn add_script(file: &Path, launch: &Launch) -> Result<()> {
    Ok(files::write_project_file(file, launch.recorder.settings().as_str().unwrap_or_default().as_bytes())?)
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
        let printed = |text: &str| Finished {
            ending: smtw_base::process::Ending::Exited(0),
            output: text.into(),
            stderr: text.into(),
            took: Default::default(),
        };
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
            (
                "codex_cli",
                String::from(
                    "--------
session id: s
--------
codex
Done.
",
                ),
                None,
            ),
            ("gemini_cli", "a warning\n{\n \"session_id\": \"s\",\n \"response\": \"hi\"\n}".into(), None),
            ("gemini_cli", r#"{"session_id":"s","error":{"message":"no"}}"#.into(), Some("no")),
            ("qwen_code", r#"[{"type":"system"},{"type":"result","subtype":"success","session_id":"s"}]"#.into(), None),
            ("copilot_cli", r#"{"type":"result","sessionId":"s","exitCode":0}"#.into(), None),
            ("droid", r#"{"type":"result","subtype":"success","is_error":false,"session_id":"s"}"#.into(), None),
            ("opencode", r#"{"type":"error","sessionID":"s","error":{"data":{"message":"no"}}}"#.into(), Some("no")),
            ("pi", r#"{"type":"session","id":"s"}"#.into(), Some("the turn never ended")),
        ] {
            let driver = for_host(Host::named(host).unwrap()).unwrap();
            let envelope = driver.envelope(&printed(&stdout)).unwrap();
            assert_eq!((envelope.session_id.as_deref(), envelope.error.as_deref()), (Some("s"), error), "{stdout}");
            assert_eq!(["Done.", "{}"].map(|text| driver.envelope(&printed(text))), [None, None]);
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
