//! A session's script, as it is written.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    pub id: Option<String>,
    pub action: Action,
    /// The turn that starts the subagent whose turn this is.
    pub within: Option<usize>,
    /// It is said again for as long as it is sent back.
    pub again: bool,
    /// The model's answer to each `prompt` hook that the turn sets off.
    pub prompt_hook: Option<Verdict>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// A final message, after which the agent tries to stop.
    Say(String),
    Shell(String),
    Write {
        path: String,
        content: Content,
    },
    Edit {
        path: String,
        old: String,
        new: String,
    },
    /// A tool under the host's own name.
    Tool {
        name: String,
        input: Value,
    },
    Agent {
        kind: String,
        prompt: String,
    },
    /// The person's next prompt.
    Prompt(String),
    /// The person has the conversation compacted.
    Compact,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Text(String),
    /// A file beside the scenario.
    From(String),
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Verdict {
    pub ok: bool,
    #[serde(default)]
    pub reason: String,
}

impl From<Action> for Turn {
    fn from(action: Action) -> Self {
        Self { id: None, action, within: None, again: false, prompt_hook: None }
    }
}

impl Action {
    pub fn is_persons(&self) -> bool {
        matches!(self, Self::Prompt(_) | Self::Compact)
    }

    pub fn is_say(&self) -> bool {
        matches!(self, Self::Say(_))
    }

    pub fn is_call(&self) -> bool {
        !self.is_persons() && !self.is_say()
    }
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    id: Option<String>,
    prompt_hook: Option<Verdict>,
    say: Option<String>,
    again: Option<bool>,
    shell: Option<String>,
    write: Option<String>,
    content: Option<String>,
    from: Option<String>,
    edit: Option<String>,
    old: Option<String>,
    new: Option<String>,
    tool: Option<String>,
    input: Option<Value>,
    agent: Option<String>,
    turns: Option<Vec<Keys>>,
    prompt: Option<String>,
    compact: Option<bool>,
}

const FORMS: &str = "a turn is one of: `say`; `shell`; `write` with `content` or `from`; `edit` with `old` and `new`; \
    `tool` with `input`; `agent` with `prompt` and `turns`; `prompt`; `compact = true`";

impl Keys {
    /// Takes the keys of one form, so that any that are left are too many.
    fn take_action(&mut self) -> Option<Action> {
        Some(if let Some(text) = self.say.take() {
            Action::Say(text)
        } else if let Some(line) = self.shell.take() {
            Action::Shell(line)
        } else if let Some(path) = self.write.take() {
            let content = self.content.take().map(Content::Text).or_else(|| self.from.take().map(Content::From))?;
            Action::Write { path, content }
        } else if let Some(path) = self.edit.take() {
            Action::Edit { path, old: self.old.take()?, new: self.new.take()? }
        } else if let Some(name) = self.tool.take() {
            Action::Tool { name, input: self.input.take()? }
        } else if let Some(kind) = self.agent.take() {
            Action::Agent { kind, prompt: self.prompt.take()? }
        } else if let Some(text) = self.prompt.take() {
            Action::Prompt(text)
        } else {
            self.compact.take()?.then_some(Action::Compact)?
        })
    }

    fn add_to(mut self, turns: &mut Vec<Turn>, within: Option<usize>) -> Option<()> {
        let action = self.take_action()?;
        let again = self.again.take_if(|_| action.is_say()).unwrap_or_default();
        let nested = self.turns.take_if(|_| matches!(action, Action::Agent { .. })).unwrap_or_default();
        let place = turns.len();
        turns.push(Turn { id: self.id.take(), action, within, again, prompt_hook: self.prompt_hook.take() });
        (self == Self::default()).then_some(())?;
        nested.into_iter().try_for_each(|keys| keys.add_to(turns, Some(place)))
    }
}

/// All turns in one list, in the order in which they are played.
pub(super) fn in_order<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Turn>, D::Error> {
    let mut turns = Vec::new();
    for (keys, number) in Vec::<Keys>::deserialize(deserializer)?.into_iter().zip(1..) {
        keys.add_to(&mut turns, None).ok_or_else(|| D::Error::custom(format!("turn {number}: {FORMS}")))?;
    }
    Ok(turns)
}
