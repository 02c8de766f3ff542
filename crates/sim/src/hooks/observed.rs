//! What was seen of one session.

use super::Fired;
use crate::model::Traffic;
use crate::scenario::Session;

/// What signals can know of a session. The agent's own words are not part of it.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// `None`: a live session whose transcript could not be read.
    pub traffic: Option<Traffic>,
    pub events: Vec<Fired>,
    pub live: bool,
}

impl Observed {
    /// How the session left the script, if it did.
    pub fn departure(&self, session: &Session) -> Option<String> {
        let (answers, turns) = (&self.traffic.as_ref().filter(|_| !self.live)?.answers, session.turns.len());
        match answers.iter().position(Option::is_none).map(|last| last + 1) {
            Some(played) if played < turns => Some(format!("it ended after turn {played} of {turns}")),
            None if answers.is_empty() => Some("the model was never asked".into()),
            None if answers.len() == turns => Some(format!("the last of its {turns} turns was sent back")),
            _ => None,
        }
    }
}
