//! Everything that the page shows. `smtw report --json` prints the same.

use serde::Serialize;
use smtw_base::clock::Micros;

#[derive(Default, Serialize)]
pub struct Page {
    pub version: &'static str,
    pub project: String,
    pub period: String,
    pub generated: Micros,
    pub totals: Totals,
    pub owed: Few<Debt>,
    pub failing: Few<Remark>,
    pub undisclosed: Few<Weakened>,
    pub gave_way: Few<GaveWay>,
    /// Gates that gave way, and were met afterwards.
    pub met_later: Few<GaveWay>,
    pub unknown: Few<Remark>,
    pub coverage: Few<Coverage>,
    pub disclosed: Few<Weakened>,
    pub denied: Few<Denial>,
    pub phases: Few<Phase>,
    pub sessions: Few<Session>,
}

/// The start of a list that may be long, so that no history makes a page too large to open.
#[derive(Serialize)]
pub struct Few<T> {
    pub shown: Vec<T>,
    pub total: usize,
    pub more: usize,
}

/// In rising order of gravity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Plain,
    Info,
    Good,
    Warn,
    Bad,
}

#[derive(Default, Serialize)]
pub struct Totals {
    pub events: usize,
    pub files: usize,
    /// Changed files whose debt was waived, or that no check exists for.
    pub unchecked: usize,
    pub passes: usize,
    pub failures: usize,
    pub blocks: usize,
}

#[derive(Serialize)]
pub struct Debt {
    pub session: String,
    pub files: Few<String>,
    pub why: String,
    pub command: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Remark {
    pub session: String,
    pub at: Option<Micros>,
    pub command: Option<String>,
    pub text: String,
}

#[derive(Serialize)]
pub struct Weakened {
    pub session: String,
    pub what: String,
    pub file: String,
    pub line: usize,
    pub test: String,
    pub old: String,
    pub new: String,
    pub disclosed: bool,
}

#[derive(Serialize)]
pub struct GaveWay {
    pub session: String,
    pub at: Micros,
    /// Its code.
    pub gate: String,
    pub why: String,
    pub text: String,
    #[serde(skip)]
    pub met_later: bool,
}

#[derive(Serialize)]
pub struct Denial {
    pub session: String,
    pub at: Micros,
    pub why: String,
    pub command: String,
    pub target: String,
    pub peer: Option<String>,
    /// Its short id, while the quarantine still holds it.
    pub quarantine: Option<String>,
    pub asked: bool,
}

#[derive(Serialize)]
pub struct Coverage {
    pub path: String,
    pub state: &'static str,
    pub tone: Tone,
    #[serde(flatten)]
    pub evidence: Remark,
}

#[derive(Serialize)]
pub struct Phase {
    pub id: String,
    pub title: String,
    pub state: &'static str,
    pub tone: Tone,
    pub at: Option<Micros>,
    pub criteria: Vec<Criterion>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Criterion {
    pub name: String,
    pub state: &'static str,
    pub tone: Tone,
    pub tests: Few<String>,
    pub proof: &'static str,
}

#[derive(Serialize)]
pub struct Session {
    pub name: String,
    pub identity: String,
    pub title: String,
    pub live: bool,
    pub first: Micros,
    pub last: Micros,
    pub strip: Vec<(Tone, usize)>,
    pub earlier: usize,
    pub log_command: String,
    pub steps: Vec<Step>,
}

#[derive(Serialize)]
pub struct Step {
    pub at: Micros,
    pub kind: &'static str,
    pub tone: Tone,
    /// Commands and paths.
    pub code: String,
    pub text: String,
    /// What the agent was told.
    pub detail: String,
    pub times: usize,
    pub subagent: Option<String>,
}

impl<T> Default for Few<T> {
    fn default() -> Self {
        Self { shown: Vec::new(), total: 0, more: 0 }
    }
}

impl<T> Few<T> {
    pub fn of(items: impl IntoIterator<Item = T>, most: usize) -> Self {
        let mut items = items.into_iter();
        let shown: Vec<T> = items.by_ref().take(most).collect();
        let more = items.count();
        Self { total: shown.len() + more, more, shown }
    }
}
