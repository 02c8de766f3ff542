//! What the gates of `settle` have to say.

use serde::{Deserialize, Serialize};
use smtw_base::redact::redact;
use std::fmt;

pub use smtw_project::config::settle::Gate;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Weight {
    /// It refuses.
    Unmet,
    /// It could not be shown either way. That leads the summary, and refuses under `strict`.
    Unproven,
    /// It goes on record.
    Note,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub gate: Gate,
    pub weight: Weight,
    /// The criteria or the task that it is about. Empty for the phase as a whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub about: Vec<String>,
    pub cause: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub next: String,
    /// A diff or the end of some output. It is shown, and never stored.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
}

impl Finding {
    pub fn new(gate: Gate, weight: Weight, cause: impl AsRef<str>) -> Self {
        let cause = redact(cause.as_ref()).into_owned();
        Self { gate, weight, about: Vec::new(), cause, next: String::new(), detail: String::new() }
    }

    pub fn unmet(gate: Gate, cause: impl AsRef<str>) -> Self {
        Self::new(gate, Weight::Unmet, cause)
    }

    pub fn about(mut self, id: &str) -> Self {
        self.about.push(id.to_owned());
        self
    }

    pub fn next(self, next: impl AsRef<str>) -> Self {
        Self { next: redact(next.as_ref()).into_owned(), ..self }
    }

    pub fn detail(self, detail: &str) -> Self {
        Self { detail: redact(detail).into_owned(), ..self }
    }

    /// `AC-1`, or the gate's name.
    pub fn label(&self) -> String {
        if self.about.is_empty() || self.gate == Gate::Checks { self.gate.name().into() } else { self.about.join(", ") }
    }

    pub fn for_the_record(&self) -> Self {
        Self { next: String::new(), detail: String::new(), ..self.clone() }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unproven = if self.weight == Weight::Unproven { " is unproven" } else { "" };
        write!(f, "- {}{unproven}: {}", self.label(), self.cause)?;
        self.detail.lines().try_for_each(|line| write!(f, "\n    {line}"))?;
        if self.next.is_empty() { Ok(()) } else { write!(f, "\n  -> {}", self.next) }
    }
}
