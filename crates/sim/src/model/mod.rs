//! The scripted model: a loopback server that answers a host's requests from a list, and notes what it was sent.

mod anthropic;
mod chat;
mod gemini;
mod http;
mod responses;
#[cfg(test)]
mod tests;

pub use anthropic::Anthropic;
pub use chat::ChatCompletions;
pub use gemini::GenerateContent;
pub use responses::Responses;

use anyhow::{Context, Result};
use http::{Request, Response, Server};
use serde_json::Value;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// The made-up key that hosts are given. A request without it is not from our host, and uses up no turn.
pub const KEY: &str = "smtw-sim-made-up-key";
/// How often a host may ask past the script's end before it gets errors, so that a looping hook ends.
const MAX_OVERRUN: usize = 10;

/// One provider's API.
pub trait Protocol: Sync {
    fn lane(&self, request: &Request) -> Lane;
    /// What the host has added since the model last spoke. It never includes the model's own words.
    fn news(&self, body: &Value) -> String;
    fn respond(&self, request: &Request, reply: &Reply, serial: usize) -> Response;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// The agent's own loop, which the script answers.
    Main,
    /// A title, a router or a subagent.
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

/// One scripted turn in a host's own tools.
pub struct Step {
    /// A call that the host demands first, if this file exists by then.
    prelude: Option<(PathBuf, Reply)>,
    reply: Box<dyn FnOnce() -> Reply + Send>,
}

impl Step {
    /// For a reply that depends on the files as they are when its turn comes.
    pub fn decided_late(reply: impl FnOnce() -> Reply + Send + 'static) -> Self {
        Self { prelude: None, reply: Box::new(reply) }
    }

    /// For a host that wants a file to be read before it is written.
    pub fn after_reading(file: &Path, read: Reply, write: Reply) -> Self {
        Self { prelude: Some((file.into(), read)), ..write.into() }
    }
}

impl From<Reply> for Step {
    fn from(reply: Reply) -> Self {
        Self::decided_late(|| reply)
    }
}

/// What a host sent to the model in one session.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Traffic {
    /// Before the model's first turn. `None` if the host never asked.
    pub opening: Option<String>,
    /// For each turn that was played, what came back. `None` if the host asked no more.
    pub answers: Vec<Option<String>>,
    /// Requests after the script's end.
    pub overrun: usize,
}

impl Traffic {
    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.opening.iter().chain(self.answers.iter().flatten()).map(String::as_str)
    }

    fn hear(&mut self, news: &str) {
        let heard = self.answers.last_mut().unwrap_or(&mut self.opening).get_or_insert_default();
        heard.push_str(news);
        heard.push('\n');
    }
}

#[derive(Default)]
struct Script {
    steps: VecDeque<Step>,
    traffic: Traffic,
    serial: usize,
}

impl Script {
    fn answer(&mut self, protocol: &dyn Protocol, request: &Request) -> Response {
        if !request.headers.iter().any(|(_, value)| value.ends_with(KEY)) {
            return Response::error(401, "this is not the key that the simulation gave out");
        }
        self.serial += 1;
        let reply = match protocol.lane(request) {
            Lane::Unknown => return Response::error(404, "the scripted model has no such endpoint"),
            // Some of these are parsed as JSON.
            Lane::Aside => Some(Reply::Text("{}".into())),
            Lane::Main => {
                self.traffic.hear(&protocol.news(&request.body));
                self.next()
            }
        };
        match reply {
            Some(reply) => protocol.respond(request, &reply, self.serial),
            None => Response::error(400, "the script has ended"),
        }
    }

    fn next(&mut self) -> Option<Reply> {
        let Some(step) = self.steps.front_mut() else {
            self.traffic.overrun += 1;
            let overrun = self.traffic.overrun;
            // Numbered, because hosts take identical replies for a loop.
            return (overrun <= MAX_OVERRUN).then(|| Reply::Text(format!("The script has ended ({overrun}).")));
        };
        if let Some((_, call)) = step.prelude.take().filter(|(file, _)| file.exists()) {
            return Some(call);
        }
        self.traffic.answers.push(None);
        self.steps.pop_front().map(|step| (step.reply)())
    }
}

pub struct ScriptedModel {
    server: Server,
    script: Arc<Mutex<Script>>,
}

impl ScriptedModel {
    pub fn start(protocol: &'static dyn Protocol, steps: Vec<Step>) -> Result<Self> {
        let script = Arc::new(Mutex::new(Script { steps: steps.into(), ..Script::default() }));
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

    pub fn finish(self) -> Traffic {
        std::mem::take(&mut self.script.lock().unwrap_or_else(PoisonError::into_inner).traffic)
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
