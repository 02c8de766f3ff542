//! The Gemini API, for Gemini CLI.

use super::http::{Request, Response};
use super::{Lane, Protocol, Reply, since_model_spoke};
use serde_json::{Value, json};

pub struct GenerateContent;

impl Protocol for GenerateContent {
    fn lane(&self, request: &Request) -> Lane {
        match request.path.rsplit(':').next() {
            Some("streamGenerateContent") => Lane::Main,
            Some("generateContent") => Lane::Aside,
            _ => Lane::Unknown,
        }
    }

    fn news(&self, body: &Value) -> String {
        since_model_spoke(&body["systemInstruction"], &body["contents"], |content| content["role"] == "model")
    }

    fn respond(&self, request: &Request, reply: &Reply, _: usize) -> Response {
        let part = match reply {
            Reply::Text(text) => json!({"text": text}),
            Reply::Call { name, input } => json!({"functionCall": {"name": name, "args": input}}),
        };
        let frame = json!({
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
        });
        if self.lane(request) == Lane::Main { Response::events(&[frame]) } else { Response::json(&frame) }
    }
}
