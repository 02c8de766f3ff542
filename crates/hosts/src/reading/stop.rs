//! The final message and the background work, in the forms that more than one host has.

use super::output;
use crate::event::Stop;
use crate::host::Payload;
use crate::json::{list, string, text};
use serde_json::Value;

/// A stop with `last_assistant_message` and `background_tasks`.
pub fn with_tasks(payload: &Payload) -> Stop {
    let is_live = |task: &&Value| matches!(text(task, "status"), None | Some("running" | "pending"));
    let is_other = |task: &&Value| task["id"].is_null() || task["id"] != payload["agent_id"];
    let tasks = || list(&payload["background_tasks"]).iter().filter(is_live).filter(is_other);
    let is_agent = |task: &Value| {
        text(task, "agent_type").is_some() || matches!(text(task, "type"), Some("subagent" | "teammate" | "workflow"))
    };
    Stop {
        message: string(&payload["last_assistant_message"]),
        running: tasks().filter_map(|task| text(task, "command")).map(Into::into).collect(),
        subagent_running: tasks().any(is_agent),
        wakeup_scheduled: ["session_crons", "crons"].iter().any(|key| !list(&payload[key]).is_empty()),
        ..Stop::default()
    }
}

/// From the event, or else from a transcript of `user.message` and `assistant.message` records. A reply to an earlier
/// prompt is not this turn's.
pub fn with_message_from_event_log(payload: &Payload) -> Stop {
    let is_spoken = |record: &Value| {
        record["agentId"].is_null() && (record["type"] == "assistant.message" || record["type"] == "user.message")
    };
    let recorded = || {
        let last = output::last_record(payload.text("transcript_path")?.as_ref(), ".message\"", is_spoken)?;
        (last["type"] == "assistant.message").then(|| string(&last["data"]["content"]))
    };
    let given = payload["last_assistant_message"].as_str().map(Into::into);
    Stop { message: given.or_else(recorded).unwrap_or_default(), ..Stop::default() }
}
