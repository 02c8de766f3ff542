//! Our answer in each host's own form. Codex throws away a reply that has one key too many.

use crate::{Answer, Host};
use serde_json::{Value, json};

pub fn to(host: Host, event: &str, answer: &Answer) -> Option<Value> {
    let mut reply = answer.refusal.as_deref().and_then(|reason| refusal(host, event, reason, answer.ask));
    if let Some(advice) = answer.advice.as_deref().filter(|_| carries_advice(host, event)) {
        let reply = reply.get_or_insert_default();
        if host == Host::Antigravity {
            reply["injectSteps"] = json!([{"ephemeralMessage": advice}]);
        } else {
            reply["hookSpecificOutput"]["hookEventName"] = event.into();
            reply["hookSpecificOutput"]["additionalContext"] = advice.into();
        }
    }
    // Antigravity has no field for a notice, and reads any other object before a tool as a denial.
    if let Some(notice) = answer.notice.as_deref().filter(|_| host != Host::Antigravity) {
        reply.get_or_insert_default()["systemMessage"] = notice.into();
    }
    reply
}

fn refusal(host: Host, event: &str, reason: &str, ask: bool) -> Option<Value> {
    let decide = |decision: &str| json!({"decision": decision, "reason": reason});
    Some(match (host, event) {
        (Host::Antigravity, "Stop") => decide("continue"),
        (Host::Antigravity, "PreToolUse") | (Host::GeminiCli, "BeforeTool") => decide("deny"),
        (_, "PreToolUse") => json!({"hookSpecificOutput": {
            "hookEventName": event,
            // After "ask", Codex runs the command and a headless Gemini CLI exits.
            "permissionDecision": if ask && host == Host::ClaudeCode { "ask" } else { "deny" },
            "permissionDecisionReason": reason,
        }}),
        (_, "Stop" | "SubagentStop" | "AfterAgent" | "ConfigChange") => decide("block"),
        // A block anywhere else would throw away the person's prompt or a tool's result.
        _ => return None,
    })
}

/// Never at a stop, where context makes Claude Code go on with the turn.
pub fn carries_advice(host: Host, event: &str) -> bool {
    match event {
        "SessionStart" | "UserPromptSubmit" | "BeforeAgent" | "PreInvocation" => true,
        "PostToolUse" | "PostToolUseFailure" | "AfterTool" => host != Host::Antigravity,
        "PreToolUse" => matches!(host, Host::ClaudeCode | Host::CodexCli),
        _ => false,
    }
}
