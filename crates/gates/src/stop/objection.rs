//! What one gate has against a stop or a call.

use super::GateId;
use serde::Serialize;
use smtw_project::ledger::{Record, Step};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Objection {
    pub gate: GateId,
    /// Otherwise it is only a notice for the person.
    pub blocks: bool,
    pub text: String,
    /// The facts and rules that led to it, in order.
    pub steps: Vec<Step>,
    /// A notice is said once for the same key. Without one, once for the same words.
    #[serde(skip)]
    pub key: Option<String>,
    /// What a block says to the person if the policy lowers it, where the words for the agent would not do.
    #[serde(skip)]
    pub as_notice: Option<String>,
    /// To be written to the ledger when the verdict is applied.
    #[serde(skip)]
    pub records: Vec<Record>,
}

impl Objection {
    pub fn block(gate: GateId, text: String) -> Self {
        Self { blocks: true, ..Self::notice(gate, text) }
    }

    pub fn notice(gate: GateId, text: String) -> Self {
        Self { gate, blocks: false, text, steps: Vec::new(), key: None, as_notice: None, records: Vec::new() }
    }

    pub fn step(mut self, topic: &str, detail: impl Into<String>) -> Self {
        self.steps.push(Step::new(topic, detail));
        self
    }

    pub fn once_for(self, key: impl std::fmt::Display) -> Self {
        Self { key: Some(format!("{}: {key}", self.gate.code())), ..self }
    }

    pub fn or_notice(self, text: String) -> Self {
        Self { as_notice: Some(text), ..self }
    }

    pub fn recording(mut self, record: Record) -> Self {
        self.records.push(record);
        self
    }

    /// The same, no longer blocking.
    pub fn lowered(self) -> Self {
        Self { blocks: false, text: self.as_notice.unwrap_or(self.text), as_notice: None, ..self }
    }
}
