//! The Anthropic Messages API, for Claude Code.

use super::http::{Request, Response};
use super::{Lane, Protocol, Reply, offers_tools, since_model_spoke};
use serde_json::{Value, json};

pub struct Anthropic;

impl Protocol for Anthropic {
    fn lane(&self, request: &Request) -> Lane {
        const VERDICT: &str = "StructuredOutput";
        let body = &request.body;
        let mut tools = body["tools"].as_array().into_iter().flatten();
        let gives_verdict = |schema: &Value| schema["properties"]["ok"].is_object();
        let asks_for_summary = |news: String| news.contains("Respond with TEXT ONLY") && news.contains("<summary>");
        if request.path != "/v1/messages" {
            Lane::Unknown
        } else if gives_verdict(&body["output_config"]["format"]["schema"]) {
            Lane::Hook(None)
        } else if tools.any(|tool| tool["name"] == VERDICT && gives_verdict(&tool["input_schema"])) {
            Lane::Hook(Some(VERDICT))
        } else if asks_for_summary(self.news(body)) {
            Lane::Compaction
        } else if let Some(id) = request.header("x-claude-code-agent-id") {
            Lane::Subagent(id.into())
        } else if offers_tools(body) {
            Lane::Main
        } else {
            Lane::Aside
        }
    }

    fn news(&self, body: &Value) -> String {
        since_model_spoke(&body["system"], &body["messages"], |message| message["role"] == "assistant")
    }

    fn respond(&self, request: &Request, reply: &Reply, serial: usize) -> Response {
        let message = |content: Value, stop_reason: Value| {
            json!({
                "id": format!("msg_sim{serial}"), "type": "message", "role": "assistant",
                "model": request.body["model"], "content": content, "stop_reason": stop_reason,
                "usage": {"input_tokens": 1, "output_tokens": 1},
            })
        };
        let id = format!("toolu_sim{serial}");
        let call = |name: &str, input: &Value| json!({"type": "tool_use", "id": id, "name": name, "input": input});
        let (whole, empty, delta, stop_reason) = match reply {
            Reply::Text(text) => (
                json!({"type": "text", "text": text}),
                json!({"type": "text", "text": ""}),
                json!({"type": "text_delta", "text": text}),
                "end_turn",
            ),
            Reply::Call { name, input } => (
                call(name, input),
                call(name, &json!({})),
                json!({"type": "input_json_delta", "partial_json": input.to_string()}),
                "tool_use",
            ),
        };
        if request.body["stream"] != true {
            return Response::json(&message(json!([whole]), stop_reason.into()));
        }
        Response::events(&[
            json!({"type": "message_start", "message": message(json!([]), Value::Null)}),
            json!({"type": "content_block_start", "index": 0, "content_block": empty}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 1}}),
            json!({"type": "message_stop"}),
        ])
    }
}
