//! Forms of reply that several hosts take, and what they make of them.

use crate::event::Answer;
use crate::host::HookOutput;
use crate::json::{string, text};
use serde_json::{Value, json};

/// `decision` and `reason`, at the top level.
pub fn decision(decision: &str, reason: &str) -> Value {
    json!({"decision": decision, "reason": reason})
}

/// A denial or a question before a tool, and a block at a stop. A block anywhere else would throw away the person's
/// prompt or a tool's result.
pub fn permission_or_block(event: &str, answer: &Answer) -> Option<Value> {
    let reason = answer.refusal.as_deref()?;
    match event {
        "PreToolUse" => Some(json!({"hookSpecificOutput": {
            "hookEventName": event,
            "permissionDecision": if answer.ask { "ask" } else { "deny" },
            "permissionDecisionReason": reason,
        }})),
        "Stop" | "SubagentStop" | "ConfigChange" => Some(decision("block", reason)),
        _ => None,
    }
}

/// Adds advice as `hookSpecificOutput.additionalContext`, and a notice as `systemMessage`.
pub fn with_context_and_message(mut reply: Option<Value>, event: &str, answer: &Answer) -> Option<Value> {
    if let Some(advice) = answer.advice.as_deref() {
        let specific = &mut reply.get_or_insert_default()["hookSpecificOutput"];
        specific["hookEventName"] = event.into();
        specific["additionalContext"] = advice.into();
    }
    with(reply, "systemMessage", &answer.notice)
}

pub fn with(mut reply: Option<Value>, key: &str, text: &Option<String>) -> Option<Value> {
    if let Some(text) = text.as_deref() {
        reply.get_or_insert_default()[key] = text.into();
    }
    reply
}

/// For a plugin of our own, which takes the answer as it is.
pub fn to_script(answer: &Answer) -> Option<Value> {
    let asks = answer.ask.then(|| json!({"ask": true}));
    with(with(with(asks, "refusal", &answer.refusal), "notice", &answer.notice), "advice", &answer.advice)
}

pub fn heard_by_script(hook: &HookOutput) -> Answer {
    let field = |key| text(&hook.reply, key).filter(|_| hook.status == 0).map(Into::into);
    Answer { refusal: field("refusal"), advice: field("advice"), ..Answer::default() }
}

/// Status 2, a `decision` of `block`, or one of these permission decisions refuses.
pub fn heard(hook: &HookOutput, refusing: &[&str]) -> Answer {
    let specific = &hook.reply["hookSpecificOutput"];
    let refusal = if hook.status == 2 {
        Some(hook.stderr.trim().into())
    } else if hook.reply["decision"] == "block" {
        Some(string(&hook.reply["reason"]))
    } else {
        let refuses = refusing.iter().any(|decision| specific["permissionDecision"] == *decision);
        refuses.then(|| string(&specific["permissionDecisionReason"]))
    };
    Answer { refusal, advice: text(specific, "additionalContext").map(Into::into), ..Answer::default() }
}

/// Output that is not a JSON object, for an event at which the host gives that to the model.
pub fn plain_text(hook: &HookOutput) -> Option<String> {
    Some(hook.stdout.trim().to_owned()).filter(|text| hook.status == 0 && !hook.reply.is_object() && !text.is_empty())
}
