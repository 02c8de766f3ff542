//! What a host sent to the model in one session.

use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Traffic {
    /// Before the model's first turn. `None` if the host never asked.
    pub opening: Option<String>,
    /// The turns that were played, by their place in the script.
    pub turns: BTreeMap<usize, Exchange>,
    /// What subagents without a script were sent.
    pub briefings: String,
    /// The rest that belongs to no turn.
    pub aside: String,
    pub questions: Vec<Question>,
    /// The first turn after which the host asked for more than the script has.
    pub overrun: Option<Option<usize>>,
}

/// What followed one turn.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exchange {
    /// How many hook events the host had fired before the turn.
    pub since: usize,
    /// The same when it next asked.
    pub until: Option<usize>,
    /// `None` if it asked no more.
    pub answer: Option<String>,
    /// What a subagent that the turn started was first sent.
    pub briefing: String,
}

/// What a `prompt` hook put to the model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    pub text: String,
    /// The scripted reason, if the answer was no.
    pub refusal: Option<String>,
}

impl Traffic {
    pub fn all(&self) -> impl Iterator<Item = &str> {
        let of_turns = self.turns.values().flat_map(|turn| [&turn.briefing].into_iter().chain(&turn.answer));
        self.opening.iter().chain(of_turns).chain([&self.briefings, &self.aside]).map(String::as_str)
    }

    pub fn answer(&self, turn: usize) -> Option<&str> {
        self.turns.get(&turn)?.answer.as_deref()
    }
}
