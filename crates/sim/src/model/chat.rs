//! The OpenAI chat-completions API.

use super::http::{Request, Response};
use super::{Lane, Protocol, Reply, offers_tools, since_model_spoke};
use serde_json::{Value, json};

pub struct ChatCompletions;

impl Protocol for ChatCompletions {
    fn lane(&self, request: &Request) -> Lane {
        match &*request.path {
            "/v1/chat/completions" if offers_tools(&request.body) => Lane::Main,
            "/v1/chat/completions" => Lane::Aside,
            _ => Lane::Unknown,
        }
    }

    fn news(&self, body: &Value) -> String {
        since_model_spoke(&Value::Null, &body["messages"], |message| message["role"] == "assistant")
    }

    fn respond(&self, request: &Request, reply: &Reply, serial: usize) -> Response {
        let (message, finish_reason) = match reply {
            Reply::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
            Reply::Call { name, input } => {
                let function = json!({"name": name, "arguments": input.to_string()});
                let call =
                    json!({"index": 0, "id": format!("call_sim{serial}"), "type": "function", "function": function});
                (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
            }
        };
        let completion = |choice: Value| {
            json!({
                "id": format!("chat_sim{serial}"), "model": request.body["model"], "created": 1, "choices": [choice],
                "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
            })
        };
        if request.body["stream"] != true {
            return Response::json(&completion(
                json!({"index": 0, "message": message, "finish_reason": finish_reason}),
            ));
        }
        Response::events(&[
            completion(json!({"index": 0, "delta": message, "finish_reason": null})),
            completion(json!({"index": 0, "delta": {}, "finish_reason": finish_reason})),
            "[DONE]".into(),
        ])
    }
}
