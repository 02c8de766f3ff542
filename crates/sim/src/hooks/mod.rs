//! Hook events: recorded while the host runs, and replayed without it.

mod observed;
mod recorder;
mod replay;

pub use observed::Observed;
pub use recorder::{Recorder, record};
pub use replay::{Divergence, Replay};

use super::sandbox::Sandbox;
use super::scenario::{Action, HookEvent, Turn};
use smtw_base::files;
use smtw_hosts::{Call, Host, Kind, Payload, Tool, foreign};

/// One event that the host fired.
#[derive(Clone, Debug, Default)]
pub struct Fired {
    pub payload: String,
    /// `None` for an event that has no counterpart in the other hosts.
    pub event: Option<HookEvent>,
    pub call: Option<Call>,
    pub skill: Option<String>,
    pub session_id: String,
}

impl Fired {
    pub fn read(host: Host, payload: String) -> Self {
        let json = Payload::parse(host, None, payload.as_bytes()).ok();
        let Some(parsed) = json.as_ref().and_then(|json| json.event().ok()) else {
            return Self { payload, ..Self::default() };
        };
        let skill = json.as_ref().and_then(foreign::skill).map(str::to_owned);
        let (event, call) = match parsed.kind {
            Kind::SessionStart { .. } => (Some(HookEvent::SessionStart), None),
            Kind::Prompt(_) => (Some(HookEvent::Prompt), None),
            Kind::BeforeTool(call) => (Some(HookEvent::BeforeTool), Some(call)),
            Kind::AfterTool(call, _) => (Some(HookEvent::AfterTool), Some(call)),
            Kind::Stop(_) => (Some(HookEvent::Stop), None),
            Kind::SessionEnd => (Some(HookEvent::SessionEnd), None),
            _ => (None, None),
        };
        Self { payload, event, call, skill, session_id: parsed.who.session }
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

    fn opens(&self, action: &Action, sandbox: &Sandbox) -> bool {
        match (action, self.call.as_ref().map(|call| &call.tool)) {
            (Action::Say(_), _) => self.is(HookEvent::Stop),
            _ if !self.is(HookEvent::BeforeTool) => false,
            // Claude Code drops a leading `cd` into the folder that it is in.
            (Action::Shell(scripted), Some(Tool::Shell { line, .. })) => {
                sandbox.fill_line(scripted).trim().ends_with(line.trim())
            }
            (Action::Write { path, .. }, Some(Tool::Edit(edits))) => {
                edits.iter().any(|edit| files::normalize(&edit.path) == files::normalize(&sandbox.project.join(path)))
            }
            (Action::Tool { .. }, _) => true,
            _ => false,
        }
    }
}

/// For each turn, the index of the event that it set off: a stop, or the one before its tool.
pub fn align(turns: &[Turn], events: &[Fired], sandbox: &Sandbox) -> Vec<Option<usize>> {
    let mut next = 0;
    let find = |turn: &Turn| {
        let found = (next..events.len()).find(|index| events[*index].opens(&turn.action, sandbox))?;
        next = found + 1;
        Some(found)
    };
    turns.iter().map(find).collect()
}

/// The index of the event that shows that the call before which `before` fired really ran.
pub fn completion(events: &[Fired], before: usize) -> Option<usize> {
    let id = &events[before].call.as_ref()?.id;
    // Gemini CLI has no ids of its own, so the same call made again has the same one.
    let next =
        (before + 1..events.len()).find(|index| events[*index].call.as_ref().is_some_and(|call| &call.id == id))?;
    events[next].is(HookEvent::AfterTool).then_some(next)
}
