//! A scripted Claude Code: its edits and commands really happen, between calls of the real hook.

use crate::support::{Ran, SMTW, Scratch};
use serde_json::{Value, json};
use std::cell::Cell;
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

pub const DONE: &str = "Done. The change is in and the tests pass.";

/// A project whose one check needs only `sh`: it fails while any `.src` file holds the word `bug`.
pub const SH_PROJECT: &[(&str, &str)] = &[
    (".smtw.toml", "schema_version = 1\nsupervision = true\n\n[[check]]\nname = \"unit\"\nrun = \"sh check.sh\"\n"),
    ("check.sh", "! grep -rq --include='*.src' bug .\n"),
    ("a.src", "one\n"),
    ("b.src", "two\n"),
    ("README.md", "# sample\n"),
];

static IDS: AtomicU32 = AtomicU32::new(0);

fn next_id() -> u32 {
    IDS.fetch_add(1, Ordering::Relaxed)
}

/// File times move in ticks, and a real person or model is never quicker than one.
pub fn tick() {
    std::thread::sleep(Duration::from_millis(12));
}

pub struct Agent<'a> {
    pub world: &'a Scratch,
    pub id: String,
    pub cwd: PathBuf,
    pub subagent: Option<String>,
    pub turn: Cell<u32>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Reply {
    pub refusal: Option<String>,
    pub notice: String,
    pub context: String,
}

impl Reply {
    #[track_caller]
    pub fn blocked(&self, says: &str) {
        assert!(self.refusal.as_ref().is_some_and(|reason| reason.contains(says)), "no block about `{says}`: {self:?}");
    }

    #[track_caller]
    pub fn allowed(&self) {
        assert_eq!(self.refusal, None);
    }

    #[track_caller]
    pub fn silent(&self) {
        assert_eq!(*self, Self::default());
    }

    #[track_caller]
    pub fn noticed(&self, says: &str) {
        assert!(
            self.refusal.is_none() && !self.notice.is_empty() && self.notice.contains(says),
            "no notice of `{says}`: {self:?}"
        );
    }
}

impl Scratch {
    pub fn agent(&self) -> Agent<'_> {
        self.agent_asked("Change the code as we discussed in the ticket")
    }

    pub fn agent_asked(&self, prompt: &str) -> Agent<'_> {
        let agent = self.agent_unstarted();
        agent.fire("SessionStart", json!({"source": "startup"}));
        agent.prompt(prompt);
        agent
    }

    pub fn agent_unstarted(&self) -> Agent<'_> {
        tick();
        Agent {
            world: self,
            id: format!("session-{:06}", next_id()),
            cwd: self.root.clone(),
            subagent: None,
            turn: Cell::new(0),
        }
    }

    /// Runs a line in the person's own terminal, clear of any call's time.
    #[track_caller]
    pub fn person(&self, line: &str) -> String {
        tick();
        let output = self.ok(line);
        tick();
        output
    }
}

impl<'a> Agent<'a> {
    pub fn payload(&self, event: &str, mut fields: Value) -> Value {
        fields["session_id"] = self.id.as_str().into();
        fields["hook_event_name"] = event.into();
        fields["cwd"] = json!(self.cwd);
        fields["prompt_id"] = format!("turn-{}", self.turn.get()).into();
        if let Some(subagent) = &self.subagent {
            (fields["agent_id"], fields["agent_type"]) = (subagent.as_str().into(), "general-purpose".into());
        }
        fields
    }

    pub fn spawn_hook(&self, event: &str, fields: Value) -> std::process::Child {
        let mut hook = self.world.command(SMTW);
        hook.args(["hook", "claude_code"]).env("CLAUDE_PROJECT_DIR", &self.world.root);
        let mut child = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(self.payload(event, fields).to_string().as_bytes()).unwrap();
        child
    }

    pub fn fire(&self, event: &str, fields: Value) -> Reply {
        let output = self.spawn_hook(event, fields).wait_with_output().unwrap();
        assert!(output.status.success());
        let reply: Value =
            if output.stdout.is_empty() { Value::Null } else { serde_json::from_slice(&output.stdout).unwrap() };
        let (text, specific) = (|value: &Value| value.as_str().map(str::to_owned), &reply["hookSpecificOutput"]);
        Reply {
            refusal: text(&reply["reason"]).or(text(&specific["permissionDecisionReason"])),
            notice: text(&reply["systemMessage"]).unwrap_or_default(),
            context: text(&specific["additionalContext"]).unwrap_or_default(),
        }
    }

    pub fn prompt(&self, text: &str) -> Reply {
        self.turn.set(self.turn.get() + 1);
        self.fire("UserPromptSubmit", json!({"prompt": text}))
    }

    pub fn begin(&self, tool: &str, input: Value) -> (Value, Reply) {
        tick();
        let call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": format!("call-{}", next_id())});
        (call.clone(), self.fire("PreToolUse", call))
    }

    /// Gives the reply after the call.
    #[track_caller]
    pub fn tool(&self, tool: &str, input: Value, effect: impl FnOnce()) -> Reply {
        let (mut call, reply) = self.begin(tool, input);
        reply.allowed();
        effect();
        call["tool_response"] = json!({});
        self.fire("PostToolUse", call)
    }

    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) -> Reply {
        let text = self.world.read(name);
        assert!(text.contains(old), "`{old}` is not in {name}");
        let input = json!({"file_path": self.world.root.join(name), "old_string": old, "new_string": new});
        self.tool("Edit", input, || self.world.put(name, &text.replacen(old, new, 1)))
    }

    #[track_caller]
    pub fn write(&self, name: &str, text: &str) -> Reply {
        self.tool("Write", json!({"file_path": self.world.root.join(name), "content": text}), || {
            self.world.put(name, text)
        })
    }

    /// Only asks the hook. The command never runs.
    pub fn attempt(&self, line: &str) -> Reply {
        let (mut call, reply) = self.begin("Bash", json!({"command": line}));
        if reply.refusal.is_none() {
            call["error"] = "Exit code 130".into();
            self.fire("PostToolUseFailure", call);
        }
        reply
    }

    pub fn shell(&self, line: &str) -> Ran {
        let line = format!("cd '{}'\n{line}", self.cwd.display());
        self.world.sh_with(&line, &[("CLAUDE_CODE_SESSION_ID", &self.id), ("CLAUDECODE", "1")])
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Ran {
        self.run_while(line, || {})
    }

    /// `meanwhile` happens during the call, after the command itself.
    #[track_caller]
    pub fn run_while(&self, line: &str, meanwhile: impl FnOnce()) -> Ran {
        let (mut call, reply) = self.begin("Bash", json!({"command": line}));
        reply.allowed();
        let ran = self.shell(line);
        meanwhile();
        if ran.code == 0 {
            call["tool_response"] = json!({"stdout": ran.output});
            self.fire("PostToolUse", call);
        } else {
            call["error"] = format!("Exit code {}\n{}", ran.code, ran.output).into();
            self.fire("PostToolUseFailure", call);
        }
        ran
    }

    pub fn child(&self) -> Agent<'a> {
        let subagent = Some(format!("helper-{}", next_id()));
        Agent { world: self.world, id: self.id.clone(), cwd: self.cwd.clone(), subagent, turn: self.turn.clone() }
    }

    pub fn stop(&self, message: &str) -> Reply {
        self.fire(
            if self.subagent.is_some() { "SubagentStop" } else { "Stop" },
            json!({"last_assistant_message": message}),
        )
    }

    pub fn done(&self) -> Reply {
        self.stop(DONE)
    }

    pub fn end(&self) {
        self.fire("SessionEnd", json!({"reason": "other"}));
    }
}
