//! The latest block or denial on record.

use anyhow::Result;
use serde::Serialize;
use smtw_base::clock::{self, Micros};
use smtw_base::text::{one_line, printable};
use smtw_project::Project;
use smtw_project::ledger::{Ledger, Record, Step};
use smtw_project::stores::quarantine;
use std::cmp::Reverse;

#[derive(Serialize)]
pub struct Refusal {
    #[serde(skip)]
    pub ledger: Ledger,
    pub session: String,
    pub at: Micros,
    pub outcome: Outcome,
    /// False in observe mode.
    pub enforced: bool,
    /// The final message, for a stop.
    pub message: Option<String>,
    pub reasons: Vec<Reason>,
    pub quarantine: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    SentBack,
    GaveWay,
    Denied,
    Asked,
}

#[derive(Serialize)]
pub struct Reason {
    /// The gate's code, or the guard's.
    pub code: String,
    pub text: String,
    pub steps: Vec<Step>,
}

pub fn latest(project: &Project) -> Result<Option<Refusal>> {
    let mut ledgers = Ledger::all(&project.state);
    ledgers.sort_by_cached_key(|ledger| Reverse(ledger.written_at()));
    let mut best: Option<Refusal> = None;
    for ledger in ledgers {
        // A file's time lags behind the clock.
        if best.as_ref().zip(ledger.written_at()).is_some_and(|(best, written)| written + clock::SECOND < best.at) {
            break;
        }
        best = best.into_iter().chain(latest_in(&ledger)?).max_by_key(|refusal| refusal.at);
    }
    Ok(best)
}

/// One hook writes its records together, so those of one refusal follow each other.
fn latest_in(ledger: &Ledger) -> Result<Option<Refusal>> {
    let mut latest: Option<Refusal> = None;
    for entry in ledger.lines()?.flatten() {
        let same_event = latest.as_mut().filter(|refusal| refusal.at == entry.at);
        let (outcome, reason, held) = match (entry.record, same_event) {
            (Record::Blocked { gate, reason, steps }, _) => {
                let outcome = if gate.starts_with("stop.") { Outcome::SentBack } else { Outcome::Denied };
                (outcome, Reason { code: gate, text: reason, steps }, None)
            }
            (Record::GaveWay { gate, reason, steps }, _) => {
                (Outcome::GaveWay, Reason { code: gate, text: reason, steps }, None)
            }
            (Record::Denied { code, command, target, quarantine, asked, steps, .. }, _) => {
                let outcome = if asked { Outcome::Asked } else { Outcome::Denied };
                (outcome, Reason { code, text: format!("`{command}`, for {target}"), steps }, quarantine)
            }
            (Record::Stopped { message, .. }, Some(refusal)) => {
                refusal.message = Some(message);
                continue;
            }
            (Record::Observed, Some(refusal)) => {
                refusal.enforced = false;
                continue;
            }
            _ => continue,
        };
        let refusal = latest.take().filter(|refusal| refusal.at == entry.at).unwrap_or_else(|| Refusal {
            ledger: ledger.clone(),
            session: ledger.name.clone(),
            at: entry.at,
            outcome,
            enforced: true,
            message: None,
            reasons: Vec::new(),
            quarantine: held.as_deref().map(|id| quarantine::short_id(id).into()),
        });
        latest.insert(refusal).reasons.push(reason);
    }
    Ok(latest)
}

impl Refusal {
    pub fn text(&self) -> String {
        let what = match (self.outcome, self.enforced) {
            (Outcome::SentBack, true) => "A stop was sent back",
            (Outcome::SentBack, false) => "A stop would have been sent back",
            (Outcome::GaveWay, _) => "A gate that had already blocked gave way",
            (Outcome::Denied, true) => "A call was denied",
            (Outcome::Asked, true) => "A call was put to you",
            (Outcome::Denied | Outcome::Asked, false) => "A call would have been stopped",
        };
        let mut lines = vec![format!("{what} at {}, in {}.", clock::local(self.at), self.session)];
        lines.extend(self.message.iter().map(|message| format!("The agent said: {}", one_line(message, 300))));
        for Reason { code, text, steps } in &self.reasons {
            lines.push(format!("\n{code}"));
            let shown = steps.iter().filter(|step| step.topic != "rule" && !step.detail.is_empty());
            lines.extend(shown.map(|step| format!("  {:<8} {}", step.topic, one_line(&step.detail, 600))));
            lines.push(format!("  {:<8} {}", "answer", text.replace('\n', "\n           ")));
        }
        lines.push(String::new());
        lines.extend(self.quarantine.iter().map(|id| format!("To let it through once: smtw quarantine allow {id}")));
        lines.push("If this was wrong: smtw why --wrong".into());
        printable(&lines.join("\n"))
    }
}
