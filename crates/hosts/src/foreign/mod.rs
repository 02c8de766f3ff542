//! The host's side of the hook contract, for any tool's hooks. `smtw sim` records and replays events with it.

mod registry;

pub use registry::{Handler, HandlerKind, Registry};

use crate::event::Answer;
use crate::host::{HookOutput, Host, Payload, Wanted};
use crate::json::text;
use crate::launch::{Launcher, Program};
use serde_json::{Map, Value, json};
use smtw_base::text::quote;
use std::path::Path;

/// What starts a program on each event that we know: settings, or for a host that takes plugins, a script as a string.
pub fn on_every_event(host: Host, program: &Path, arguments: &[&str]) -> Value {
    let launcher = |arguments: Vec<String>| Launcher { program: Program::At(program.into()), arguments };
    if let Wanted::Script(script) = host.wanted(&launcher(arguments.iter().map(|&word| word.into()).collect())) {
        return script.into();
    }
    let line = launcher(arguments.iter().map(|word| quote(word).into_owned()).collect()).posix(false);
    let groups = json!([{"hooks": [{"type": "command", "command": line}]}]);
    let hooks: Map<_, _> = host.profile().events.iter().map(|&event| (event.to_owned(), groups.clone())).collect();
    json!({"hooks": hooks})
}

/// The skill or command that a tool event calls.
pub fn skill(payload: &Payload) -> Option<&str> {
    let calls_one = payload["tool_name"].as_str()?.eq_ignore_ascii_case("skill");
    payload["tool_input"]["skill"].as_str().filter(|_| calls_one)
}

/// What the host makes of a hook's status and output.
pub fn answer(payload: &Payload, status: i32, stdout: &str, stderr: &str) -> Answer {
    let reply = serde_json::from_str(stdout).unwrap_or_default();
    let notice = ["systemMessage", "stopReason"].iter().filter_map(|key| text(&reply, key)).collect::<Vec<_>>();
    let notice = Some(notice.join("\n")).filter(|notice| !notice.is_empty());
    let heard = payload.host.hears(&payload.name, &HookOutput { status, stdout, stderr, reply });
    Answer { advice: heard.advice.filter(|_| payload.carries_advice()), notice, ..heard }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adapters::{claude, codex, copilot, droid, gemini, opencode, pi, qwen};

    fn payload(host: Host, event: &str, tool: &str) -> Payload {
        Payload::parse(host, Some(event), json!({"tool_name": tool}).to_string().as_bytes()).unwrap()
    }

    #[test]
    fn our_own_replies_read_back() {
        for (host, event) in [
            (claude::HOST, "PreToolUse"),
            (codex::HOST, "PreToolUse"),
            (gemini::HOST, "BeforeTool"),
            (gemini::HOST, "AfterAgent"),
            (qwen::HOST, "Stop"),
            (copilot::HOST, "PreToolUse"),
            (droid::HOST, "Stop"),
            (opencode::HOST, "stop"),
            (pi::HOST, "tool_call"),
        ] {
            let (payload, ours) =
                (payload(host, event, "x"), Answer { refusal: Some("no".into()), ..Answer::default() });
            assert_eq!(answer(&payload, 0, &payload.reply(&ours).unwrap().to_string(), ""), ours);
        }
    }

    #[test]
    fn hosts_differ_in_what_refuses_and_what_reaches_the_model() {
        let deny = r#"{"hookSpecificOutput":{"permissionDecision":"deny","permissionDecisionReason":"no"}}"#;
        for (host, event, hook, refusal, advice) in [
            (claude::HOST, "Stop", (2, "", "no"), Some("no"), None),
            (claude::HOST, "Stop", (127, "", "not found"), None, None),
            (gemini::HOST, "AfterAgent", (127, "", "not found"), Some("not found"), None),
            (gemini::HOST, "BeforeTool", (0, deny, ""), None, None),
            (claude::HOST, "SessionStart", (0, "hello\n", ""), None, Some("hello")),
            (claude::HOST, "Stop", (0, "hello\n", ""), None, None),
        ] {
            let read = answer(&payload(host, event, "x"), hook.0, hook.1, hook.2);
            assert_eq!((read.refusal.as_deref(), read.advice.as_deref()), (refusal, advice), "{host:?} {hook:?}");
        }
    }
}
