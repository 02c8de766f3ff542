//! The guard, its rules and contracts, through the real hook.

mod contracts;
mod denials;
mod generated;

use crate::agent::Agent;
use serde_json::{Value, json};
use std::io::Write;
use std::process::Stdio;

/// `ask`, `deny` or `allow`, where the host shows that a person is there.
fn with_a_person_there(agent: &Agent, line: &str) -> (String, String) {
    let call = json!({"tool_name": "Bash", "tool_input": {"command": line}, "permission_mode": "default"});
    let mut hook = agent.world.command(env!("CARGO_BIN_EXE_smtw"));
    hook.args(["hook", "claude_code"]).env("CLAUDE_CODE_SESSION_ATTENDED", "1");
    let mut hook = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(agent.payload("PreToolUse", call).to_string().as_bytes()).unwrap();
    let reply: Value = serde_json::from_slice(&hook.wait_with_output().unwrap().stdout).unwrap_or_default();
    let text = |key: &str| reply["hookSpecificOutput"][key].as_str().map(String::from);
    (text("permissionDecision").unwrap_or("allow".into()), text("permissionDecisionReason").unwrap_or_default())
}
