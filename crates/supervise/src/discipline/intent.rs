//! Intent: what an agent takes a vague request to mean. A project has one, and it lasts for one turn.

use super::store::{Store, Stored, is_unfilled};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use smtw_base::clock::Micros;
use smtw_project::ledger::{Identity, Turn};
use smtw_project::policy::PathPattern;
use std::path::Path;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Intent {
    pub goal: String,
    pub scope: Vec<String>,
    pub non_goals: Vec<String>,
    pub assumed: bool,
    pub confirmed_at_prompt: String,
    pub ambiguity_score: u8,
    /// The session that set it, as `host:session-id`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set_at: Option<Micros>,
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

pub fn store(state: &Path) -> Store {
    Store::named(state, "intent.json")
}

pub fn session_key(who: &Identity) -> String {
    format!("{}:{}", who.host, who.session)
}

impl Intent {
    pub fn check(&self) -> Result<()> {
        ensure!(!is_unfilled(&self.goal), "--goal needs words of your own");
        self.scope
            .iter()
            .try_for_each(|path| PathPattern::new(path).map(drop))
            .map_err(|why| anyhow::anyhow!("--scope: {why}"))
    }

    fn may_be_of(&self, turn: &Turn) -> bool {
        self.session.is_none() || self.session == turn.who.as_ref().map(session_key)
    }
}

/// The intent that was set for this turn. An unreadable file is none: setting one again replaces it.
pub fn of_turn(state: &Path, turn: &Turn) -> Option<Intent> {
    let Stored { value: intent, written, .. } = store(state).read::<Intent>().ok()??;
    (intent.may_be_of(turn) && intent.set_at.unwrap_or(written) >= turn.began && !is_unfilled(&intent.goal))
        .then_some(intent)
}

/// A new prompt ends the session's intent. A peer's stays, and so does a file of the Python tool's.
pub fn expire(state: &Path, turn: &Turn) -> Result<()> {
    match store(state).read::<Intent>() {
        Ok(Some(stored)) if !stored.is_old_format && stored.value.may_be_of(turn) => store(state).remove(),
        _ => Ok(()),
    }
}
