//! The scripted model: a loopback server that answers a host's requests from a list, and notes what it was sent.

mod anthropic;
mod chat;
mod gemini;
mod http;
mod responses;
mod script;
#[cfg(test)]
mod tests;
mod traffic;

pub use anthropic::Anthropic;
pub use chat::ChatCompletions;
pub use gemini::GenerateContent;
pub use responses::Responses;
pub use script::{Script, Step};
pub use traffic::{Exchange, Question, Traffic};

use anyhow::{Context, Result};
use http::{Request, Response, Server};
use serde_json::Value;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The made-up key that hosts are given. A request without it is not from our host, and uses up no turn.
pub const KEY: &str = "smtw-sim-made-up-key";

/// One provider's API.
pub trait Protocol: Sync {
    fn lane(&self, request: &Request) -> Lane;
    /// What the host has added since the model last spoke. It never includes the model's own words.
    fn news(&self, body: &Value) -> String;
    fn respond(&self, request: &Request, reply: &Reply, serial: usize) -> Response;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lane {
    /// The agent's own loop.
    Main,
    /// By the host's id for it.
    Subagent(String),
    /// A hook asks the model, which answers in words or through this tool.
    Hook(Option<&'static str>),
    Compaction,
    /// A title or a router.
    Aside,
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Text(String),
    /// A string as `input` makes a free-form call, where the protocol has those.
    Call {
        name: String,
        input: Value,
    },
}

impl Reply {
    pub fn call(name: &str, input: Value) -> Self {
        Self::Call { name: name.to_owned(), input }
    }
}

pub struct ScriptedModel {
    server: Server,
    script: Arc<Mutex<Script>>,
}

impl ScriptedModel {
    pub fn start(protocol: &'static dyn Protocol, script: Script) -> Result<Self> {
        let script = Arc::new(Mutex::new(script));
        let shared = script.clone();
        let server = Server::start(move |request| {
            shared.lock().unwrap_or_else(PoisonError::into_inner).answer(protocol, request)
        });
        let hint = "cannot listen on 127.0.0.1 (in a new network namespace, run `ip link set lo up` first)";
        Ok(Self { server: server.context(hint)?, script })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.address)
    }

    pub fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn finish(self) -> Traffic {
        std::mem::take(&mut self.script().traffic)
    }
}

/// The text in a message of any of the protocols, without its ids and type tags.
pub fn text_in(value: &Value) -> String {
    const HOLDERS: [&str; 7] = ["text", "content", "parts", "output", "error", "functionResponse", "response"];
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => joined(items),
        Value::Object(fields) => joined(HOLDERS.iter().filter_map(|key| fields.get(*key))),
        _ => String::new(),
    }
}

fn joined<'a>(values: impl IntoIterator<Item = &'a Value>) -> String {
    values.into_iter().map(text_in).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}

/// The messages after the model's last one; on the first request, the instructions too.
fn since_model_spoke(instructions: &Value, messages: &Value, is_models: impl Fn(&Value) -> bool) -> String {
    let messages = messages.as_array().map_or(&[][..], Vec::as_slice);
    match messages.iter().rposition(is_models) {
        Some(last) => joined(&messages[last + 1..]),
        None => joined([instructions].into_iter().chain(messages)),
    }
}

fn offers_tools(body: &Value) -> bool {
    body["tools"].as_array().is_some_and(|tools| !tools.is_empty())
}
