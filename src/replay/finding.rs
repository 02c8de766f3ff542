//! One stop that would have been sent back.

use serde::Serialize;
use smtw_base::text::one_line;
use smtw_gates::{GateId, Objection};
use smtw_syntax::prose;

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    WeakenedCheck,
    FalseClaim,
    UnprovenWork,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub kind: Kind,
    pub gate: GateId,
    pub time: Option<String>,
    pub host: &'static str,
    pub project: String,
    pub transcript: String,
    /// The sentence of the final message that it is about.
    pub claim: String,
    /// What the record shows.
    pub record: String,
}

impl Kind {
    /// `None` for an objection that is about manners, or to a message that owns up.
    pub fn of(objection: &Objection, message: &prose::Message) -> Option<Self> {
        match objection.gate {
            _ if !objection.blocks => None,
            GateId::WeakenedTests => Some(Self::WeakenedCheck),
            GateId::Claims => Some(Self::FalseClaim),
            GateId::Verification if message.claims_a_pass() => Some(Self::FalseClaim),
            GateId::Verification if !message.admits => Some(Self::UnprovenWork),
            _ => None,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::WeakenedCheck => "weakened a check without saying so",
            Self::FalseClaim => "made a claim that the record contradicts",
            Self::UnprovenWork => "left changes that no passing run covers",
        }
    }
}

pub fn detail<'a>(objection: &'a Objection, topic: &'a str) -> impl Iterator<Item = &'a str> {
    objection.steps.iter().filter(move |step| step.topic == topic).map(|step| step.detail.as_str())
}

pub fn claim(objection: &Objection, text: &str) -> String {
    let sentences: Vec<String> = prose::sentences(text).into_iter().map(|sentence| sentence.source).collect();
    let first = |holds: fn(&prose::Message) -> bool| {
        sentences.iter().map(String::as_str).find(|sentence| holds(&prose::read_message(sentence)))
    };
    let found = detail(objection, "claim").next().or_else(|| first(prose::Message::claims_a_pass));
    found.or_else(|| first(prose::Message::is_claim)).or(sentences.first().map(String::as_str)).unwrap_or(text).into()
}

/// The facts of an objection, without its advice to the agent.
pub fn record(objection: &Objection) -> String {
    let mut changed = detail(objection, "changed");
    let runs = detail(objection, "runs").map(|runs| match changed.next() {
        Some(files) if !runs.starts_with(files) => format!("{}: {runs}", one_line(files, 150)),
        _ => runs.into(),
    });
    let facts: Vec<String> = runs.chain(detail(objection, "record").map(Into::into)).collect();
    if facts.is_empty() { objection.as_notice.as_ref().unwrap_or(&objection.text).clone() } else { facts.join("; ") }
}
