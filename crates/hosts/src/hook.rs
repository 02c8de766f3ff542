//! One run of `smtw hook HOST [EVENT] [--local|--user|--plugin]`, from the host's bytes to our reply.

use crate::environment::Environment;
use crate::event::{Answer, Event, Kind};
use crate::host::{Host, Likeness, Payload};
use crate::json::any_text;
use crate::launch::copy;
use crate::traces::{Notes, Traces};
use anyhow::{Result, anyhow};
use serde_json::{Value, json};

/// The flags that tell one registration of a host from another. A host may run them all.
const FLAGS: [&str; 3] = ["--local", "--user", "--plugin"];
const UNREADABLE: &str = "smtw: an agent that smtw cannot read is running its hooks, so this session is not \
                          supervised. `smtw init --help` lists the agents that it knows.";

/// What a hook prints.
#[derive(Debug, Default, PartialEq)]
pub struct Reply {
    pub stdout: Option<Value>,
    pub stderr: Option<String>,
}

impl Reply {
    /// A notice to the person, whatever the event. With no known host, it takes the form that most hosts show.
    pub fn notice(host: Option<Host>, text: String) -> Self {
        let Some(host) = host else { return Self { stdout: Some(json!({"systemMessage": text})), stderr: None } };
        let stdout = host.reply("", &Answer { notice: Some(text.clone()), ..Answer::default() });
        Self { stdout, stderr: Some(text).filter(|_| !host.profile().tells.shows_notices) }
    }
}

pub fn usage() -> anyhow::Error {
    anyhow!("a host runs `smtw hook {}` with an event on standard input", Host::ALL.map(Host::name).join("|"))
}

/// How the hook was registered.
pub struct Registered<'a> {
    host: Host,
    event: Option<&'a str>,
    /// Which of the host's registrations this is.
    number: usize,
}

impl<'a> Registered<'a> {
    /// Release 3.0 gave a local hook no flag, and told it apart by its being started `by_path`.
    pub fn from_arguments(arguments: &'a [String], by_path: bool) -> Result<Self> {
        let (host, rest) = arguments.split_first().ok_or_else(usage)?;
        let mut registered = Self { host: Host::named(host).ok_or_else(usage)?, event: None, number: by_path.into() };
        for argument in rest {
            match FLAGS.iter().position(|flag| flag == argument) {
                Some(place) => registered.number = 2 + place,
                None if registered.event.is_none() && !argument.starts_with('-') => registered.event = Some(argument),
                None => return Err(usage()),
            }
        }
        Ok(registered)
    }

    /// Several hosts run the hooks of some files, each with JSON of its own. `None` if it is none that we know.
    fn sender(&self, json: &Value, env: &Environment) -> Option<Host> {
        let guests = Host::ALL.into_iter().filter(|host| host.runs_hooks_of(self.host));
        // Of equals the last is taken.
        let candidates = guests.rev().chain([self.host]).map(|host| (host.likeness(json, env), host));
        match candidates.max_by_key(|(likeness, _)| *likeness)? {
            (Likeness::No, _) if self.host.profile().files.borrowed.is_empty() => None,
            (_, host) => Some(host),
        }
    }

    /// Its number among all the registrations that one sender may run.
    fn number_for(&self, sender: Host) -> u32 {
        let mut files = Host::ALL.into_iter().filter(|&host| host == sender || sender.runs_hooks_of(host));
        (files.position(|host| host == self.host).unwrap_or(0) * (2 + FLAGS.len()) + self.number) as u32
    }
}

pub fn respond(
    registered: &Registered,
    input: &[u8],
    env: Environment,
    judge: impl Fn(&Event) -> Result<Answer>,
) -> Result<Reply> {
    let json = Payload::decode(input)?;
    if json["smtw_probe"].is_string() {
        let stdout = Some(json!({"smtw": env!("CARGO_PKG_VERSION"), "host": registered.host}));
        return Ok(Reply { stdout, stderr: None });
    }
    let Some(host) = registered.sender(&json, &env) else { return Ok(to_stranger(&json, &env)) };
    let payload = Payload::new(host, registered.event, json, env)?;
    let mut event = payload.event()?;

    let traces = Traces::near(event.started_in.iter().chain([&event.cwd]), host.name());
    if let Some(traces) = &traces {
        // One plugin may have added our advice to a call's result before the next sees it.
        let end_of_call = match &event.kind {
            Kind::AfterTool(call, _) => Some(json!({"who": event.who.to_string(), "ended": call.id})),
            _ => None,
        };
        if traces.already_judged(end_of_call.as_ref().unwrap_or(payload.json()), registered.number_for(host)) {
            return Ok(Reply::default());
        }
        traces.stamp(&payload.name);
    }
    if matches!(event.kind, Kind::SessionStart { .. }) {
        traces.iter().for_each(Traces::prune);
    }
    let session = event.who.session.clone();
    let missed = host.follow(&payload, &mut event, &mut Notes::of(traces.as_ref(), &session));

    let mut answer = Answer::default();
    for kind in missed {
        let earlier = judge(&Event { kind, ..event.clone() })?;
        answer = joined(answer, Answer { refusal: None, ask: false, ..earlier });
    }
    if !matches!(event.kind, Kind::Ignored) {
        answer = joined(answer, judge(&event)?);
    }
    if host.profile().defers_advice {
        defer_advice(&payload, &mut Notes::of(traces.as_ref(), &session), &mut answer);
    }
    if matches!(event.kind, Kind::SessionStart { .. }) {
        // Last, because this process no longer knows its own path once that has been replaced.
        copy::follow_upgrade(&payload.env);
    }
    let stderr = answer.notice.clone().filter(|_| !host.profile().tells.shows_notices);
    Ok(Reply { stdout: payload.reply(&answer), stderr })
}

fn both(first: Option<String>, second: Option<String>) -> Option<String> {
    first.into_iter().chain(second).reduce(|first, second| format!("{first}\n{second}"))
}

fn joined(earlier: Answer, later: Answer) -> Answer {
    Answer { notice: both(earlier.notice, later.notice), advice: both(earlier.advice, later.advice), ..later }
}

fn defer_advice(payload: &Payload, notes: &mut Notes, answer: &mut Answer) {
    if payload.carries_advice() || answer.advice.is_some() {
        let held = notes.take("advice").and_then(|held| held.as_str().map(Into::into));
        answer.advice = both(held, answer.advice.take());
    }
    if let Some(advice) = answer.advice.take_if(|_| !payload.carries_advice()) {
        notes.set("advice", advice);
    }
}

/// Nothing is recorded or refused, and the person is told once in a session.
fn to_stranger(json: &Value, env: &Environment) -> Reply {
    let folders: Vec<_> = any_text(json, &["cwd"]).map(Into::into).into_iter().chain(env.folder.clone()).collect();
    let Some(traces) = Traces::near(&folders, "unknown").filter(Traces::is_supervised) else { return Reply::default() };
    let today = smtw_base::clock::now() / (86_400 * smtw_base::clock::SECOND);
    let session = any_text(json, &["session_id", "sessionId", "conversation_id", "conversationId"]);
    if Notes::of(Some(&traces), &session.map_or_else(|| today.to_string(), Into::into)).set("told", true).is_some() {
        return Reply::default();
    }
    Reply { stderr: Some(UNREADABLE.into()), ..Reply::notice(None, UNREADABLE.into()) }
}
