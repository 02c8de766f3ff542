//! The OpenAI Responses API, for Codex CLI.

use super::http::{Request, Response};
use super::{Lane, Protocol, Reply, since_model_spoke};
use serde_json::{Value, json};

pub struct Responses;

impl Protocol for Responses {
    fn lane(&self, request: &Request) -> Lane {
        if request.path == "/v1/responses" { Lane::Main } else { Lane::Unknown }
    }

    fn news(&self, body: &Value) -> String {
        since_model_spoke(&body["instructions"], &body["input"], |item| {
            item["role"] == "assistant" || item["type"].as_str().is_some_and(|kind| kind.ends_with("_call"))
        })
    }

    fn respond(&self, _: &Request, reply: &Reply, serial: usize) -> Response {
        let call_id = format!("call_sim{serial}");
        let mut item = match reply {
            Reply::Text(text) => {
                json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
            }
            Reply::Call { name, input: Value::String(input) } => {
                json!({"type": "custom_tool_call", "call_id": call_id, "name": name, "input": input})
            }
            Reply::Call { name, input } => {
                json!({"type": "function_call", "call_id": call_id, "name": name, "arguments": input.to_string()})
            }
        };
        item["id"] = format!("item_sim{serial}").into();
        let id = format!("resp_sim{serial}");
        let usage = json!({"input_tokens": 1, "output_tokens": 1, "total_tokens": 2});
        Response::events(&[
            json!({"type": "response.created", "response": {"id": id}}),
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
        ])
    }
}
