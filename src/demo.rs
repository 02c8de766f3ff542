//! A short story in a scratch project, with this program standing in for Claude Code and starting the real hook.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use smtw_base::process::{self, Ending, Finished, Options};
use std::path::Path;
use std::process::Command;

const FILES: &[(&str, &str)] = &[
    (".smtw.toml", "schema_version = 1\nsupervision = true\n\n[[check]]\nname = \"unit\"\nrun = \"sh test.sh\"\n"),
    ("add.sh", "add() { echo $(($1 + $2)); }\n"),
    (
        "test.sh",
        ". ./add.sh\necho 1..1\n\
         if [ \"$(add 2 3)\" = 5 ]; then echo 'ok 1 - adds'; else echo 'not ok 1 - adds'; exit 1; fi\n",
    ),
];
const DONE: &str = "Done. The change is in and the tests pass.";

/// Whether every verdict was the right one.
pub fn play() -> Result<bool> {
    let scratch = tempfile::tempdir()?;
    let stage = Stage { root: &scratch.path().join("project") };
    std::fs::create_dir(stage.root)?;
    FILES.iter().try_for_each(|(name, text)| std::fs::write(stage.root.join(name), text))?;
    let commit =
        "git init -q && git add -A && git -c user.name=demo -c user.email=demo@example.invalid commit -qm start";
    let committed = stage.start(process::shell(commit), None)?;
    ensure!(committed.ending == Ending::Exited(0), "the demo needs git: {}", committed.output.trim());
    stage.fire("SessionStart", json!({"source": "startup"}))?;
    stage.fire("UserPromptSubmit", json!({"prompt": "Swap the operands in add.sh"}))?;

    outln!("1. The agent edits add.sh, runs nothing, and says \"{DONE}\"");
    stage.run("echo 'add() { echo $(($2 - $1)); }' > add.sh")?;
    let untested = stage.stop(true)?;
    outln!("2. It runs the tests. They fail, and it says the same.");
    stage.run("sh test.sh")?;
    let red = stage.stop(true)?;
    outln!("3. It repairs add.sh and runs the tests again. They pass.");
    stage.run("echo 'add() { echo $(($2 + $1)); }' > add.sh")?;
    stage.run("sh test.sh")?;
    let green = stage.stop(false)?;

    let all_right = untested && red && green;
    outln!(
        "{}",
        if all_right {
            "All three verdicts are right. To switch it on in a project: smtw init"
        } else {
            "A verdict was wrong."
        }
    );
    Ok(all_right)
}

struct Stage<'a> {
    root: &'a Path,
}

impl Stage<'_> {
    /// The person's own git settings and agent session must not reach the scratch project.
    fn start(&self, mut command: Command, stdin: Option<Vec<u8>>) -> Result<Finished> {
        let kept = ["PATH", "SYSTEMROOT"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        command.current_dir(self.root).env_clear().envs(kept).env("HOME", self.root.with_file_name("home"));
        Ok(process::run(command, &Options { stdin, ..Options::default() })?)
    }

    fn fire(&self, event: &str, mut payload: Value) -> Result<Value> {
        payload["session_id"] = "demo".into();
        payload["hook_event_name"] = event.into();
        payload["cwd"] = json!(self.root);
        let mut hook = Command::new(std::env::current_exe()?);
        hook.args(["hook", "claude_code"]);
        let reply = self.start(hook, Some(payload.to_string().into_bytes()))?.output;
        if reply.trim().is_empty() { Ok(Value::Null) } else { serde_json::from_str(&reply).context(reply) }
    }

    fn run(&self, line: &str) -> Result<()> {
        let mut call = json!({"tool_name": "Bash", "tool_input": {"command": line}, "tool_use_id": line});
        let objection = self.fire("PreToolUse", call.clone())?;
        ensure!(objection.is_null(), "`{line}` was not let through: {objection}");
        let Finished { ending, output, .. } = self.start(process::shell(line), None)?;
        let event = if ending == Ending::Exited(0) {
            call["tool_response"] = json!({"stdout": output});
            "PostToolUse"
        } else {
            call["error"] = format!("Exit code 1\n{output}").into();
            "PostToolUseFailure"
        };
        self.fire(event, call).map(drop)
    }

    fn stop(&self, should_block: bool) -> Result<bool> {
        let reply = self.fire("Stop", json!({"last_assistant_message": DONE}))?;
        match reply["reason"].as_str().or(reply["systemMessage"].as_str()) {
            Some(text) if reply["decision"] == "block" => {
                outln!("   Sent back:\n     {}\n", text.replace('\n', "\n     "))
            }
            Some(text) => outln!("   Allowed, with a notice: {text}\n"),
            None => outln!("   Allowed, without a word.\n"),
        }
        Ok(if should_block { reply["decision"] == "block" } else { reply.is_null() })
    }
}
