//! A host's own account of the harness's hooks, as its driver reads it.

use super::Ran;
use smtw_hosts::{Answer, Payload, foreign};

#[derive(Clone, Debug, Default)]
pub struct Account {
    /// One for each event, in order. Empty if the host does not say which hooks it ran.
    pub batches: Vec<Batch>,
    /// Hooks that it could not load, and failures that it ties to no event.
    pub faults: Vec<String>,
    /// What it showed the person, besides the notices of the hooks. `None` if it tells neither.
    pub shown: Option<String>,
    /// The slash commands that it knows, if it says.
    pub commands: Option<Vec<String>>,
    /// A hook ended the agent's turn.
    pub halted: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The host's name for it.
    pub event: String,
    /// Our recorder ran too, and is not among the runs.
    pub is_recorded: bool,
    pub runs: Vec<Run>,
}

#[derive(Clone, Debug, Default)]
pub struct Run {
    /// Its command or name. Empty if the host does not say.
    pub handler: String,
    pub outcome: Outcome,
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    /// Its status and output, where they are told, say with what.
    #[default]
    Answered,
    Agreed,
    Refused,
    Failed,
    RefusedOrFailed,
    TimedOut,
}

impl Batch {
    /// From all that ran at an event, the recorder included.
    pub fn of(event: &str, mut runs: Vec<Run>) -> Self {
        let is_recorded = runs.iter().any(|run| super::is_recorder(&run.handler));
        runs.retain(|run| !super::is_recorder(&run.handler));
        Self { event: event.into(), is_recorded, runs }
    }
}

impl Run {
    /// For a host that takes 0 as an answer and 2 as a refusal.
    pub fn exited(handler: &str, status: Option<i32>, stdout: &str, stderr: &str) -> Self {
        let outcome = if matches!(status, Some(0 | 2)) { Outcome::Answered } else { Outcome::Failed };
        Self { handler: handler.into(), outcome, status, stdout: stdout.into(), stderr: stderr.into() }
    }

    pub fn answer(&self, payload: &Payload) -> Option<Answer> {
        self.status.map(|status| foreign::answer(payload, status, &self.stdout, &self.stderr))
    }

    pub fn judge(&self, event: &str, payload: Option<&Payload>) -> Ran {
        let answer = payload.and_then(|payload| self.answer(payload));
        let is_doubtful = self.outcome == Outcome::RefusedOrFailed;
        let is_untold = is_doubtful || answer.is_none() && self.outcome == Outcome::Answered;
        let Answer { refusal, notice, .. } = answer.unwrap_or_default();
        let refusal = refusal.or((self.outcome == Outcome::Refused).then(String::new));
        Ran { handler: self.handler.clone(), fault: self.fault(event), refusal, notice, is_untold, is_doubtful }
    }
}
