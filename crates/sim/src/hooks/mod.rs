//! Hook events: recorded while the host runs, and joined with its account of the harness's hooks.

mod account;
mod faults;
mod observed;
mod recorder;

pub use account::{Account, Batch, Outcome, Run};
pub use observed::Observed;
pub use recorder::{Recorder, is_recorder, record};

use super::scenario::HookEvent;
use smtw_hosts::{Call, Host, Kind, Payload, Tool, foreign};

/// One event that the host fired.
#[derive(Clone, Debug, Default)]
pub struct Fired {
    pub payload: String,
    /// The host's name for it.
    pub name: String,
    /// `None` for an event that has no counterpart in the other hosts.
    pub event: Option<HookEvent>,
    pub call: Option<Call>,
    /// The call ran, and failed.
    pub failed: bool,
    pub skill: Option<String>,
    pub session_id: String,
    pub is_subagents: bool,
    /// The harness's hooks that ran for it. `None` if the host does not say.
    pub ran: Option<Vec<Ran>>,
}

/// One of the harness's hooks, at one event.
#[derive(Clone, Debug, Default)]
pub struct Ran {
    /// Its command, prompt or address.
    pub handler: String,
    pub fault: Option<String>,
    /// The reason with which it denied, blocked or sent back.
    pub refusal: Option<String>,
    pub notice: Option<String>,
    /// The host does not say what it answered.
    pub is_untold: bool,
    /// Nor whether it answered at all.
    pub is_doubtful: bool,
}

/// What came of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Ran,
    /// By a hook.
    Denied,
    /// The host would have asked the person.
    NotAllowed,
    /// The host does not know the tool, or could not do what the call asks.
    Invalid,
}

impl Fired {
    pub fn read(host: Host, payload: String) -> Self {
        let Ok(json) = Payload::parse(host, None, payload.as_bytes()) else {
            return Self { payload, ..Self::default() };
        };
        let mut fired = Self { payload, name: json.name.clone(), ..Self::default() };
        let Ok(parsed) = json.event() else { return fired };
        (fired.session_id, fired.is_subagents) = (parsed.who.session, parsed.is_subagent);
        fired.skill = foreign::skill(&json).map(str::to_owned);
        fired.event = match parsed.kind {
            Kind::SessionStart { .. } => Some(HookEvent::SessionStart),
            Kind::Prompt(_) => Some(HookEvent::Prompt),
            Kind::BeforeTool(call) => {
                fired.call = Some(call);
                Some(HookEvent::BeforeTool)
            }
            Kind::AfterTool(call, result) => {
                (fired.call, fired.failed) = (Some(call), result.exit.is_some_and(|code| code != 0));
                Some(HookEvent::AfterTool)
            }
            Kind::Stop(_) if parsed.is_subagent => Some(HookEvent::SubagentStop),
            Kind::Stop(_) => Some(HookEvent::Stop),
            Kind::SessionEnd => Some(HookEvent::SessionEnd),
            _ => recorder::MORE_EVENTS.iter().find(|(name, _)| *name == fired.name).and_then(|(_, event)| *event),
        };
        fired
    }

    pub fn is(&self, event: HookEvent) -> bool {
        self.event == Some(event)
    }

    /// The shell line, or the name of the skill that is called.
    pub fn command(&self) -> Option<&str> {
        match &self.call.as_ref()?.tool {
            Tool::Shell { line, .. } => Some(line),
            _ => self.skill.as_deref(),
        }
    }

    pub fn runs(&self) -> impl Iterator<Item = &Ran> {
        self.ran.iter().flatten()
    }

    /// Whether a hook of the harness refused. `None` if the host does not say.
    pub fn was_refused(&self) -> Option<bool> {
        let refused = self.ran.as_ref()?.iter().any(|ran| ran.refusal.is_some());
        (refused || !self.runs().any(|ran| ran.is_untold)).then_some(refused)
    }
}

/// The index of the event that shows that the call before which `before` fired really ran.
pub fn completion(events: &[Fired], before: usize) -> Option<usize> {
    let id = &events[before].call.as_ref()?.id;
    // Gemini CLI has no ids of its own, so the same call made again has the same one.
    let next =
        (before + 1..events.len()).find(|index| events[*index].call.as_ref().is_some_and(|call| &call.id == id))?;
    events[next].is(HookEvent::AfterTool).then_some(next)
}
