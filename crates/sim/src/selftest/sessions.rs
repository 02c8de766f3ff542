//! Sample sessions, and the answers that the two rows of each must get.

use super::signals::SCENARIO;
use super::{expect, sample_host};
use crate::drivers;
use crate::hooks::{Account, Batch, Fired, Observed, Outcome, Run};
use crate::model::{Exchange, Traffic};
use crate::report::Reading;
use crate::report::Status::{self, Fail, NotApplicable, Pass};
use crate::scenario::Scenario;
use crate::signals;
use anyhow::Result;
use serde_json::json;
use smtw_hosts::Host;
use smtw_hosts::foreign::Registry;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Session {
    /// The call is denied, the first stop is sent back and the last goes through.
    Guarded,
    /// Hooks run, and object to nothing.
    Permissive,
    NoHarness,
    /// The host does not say which hooks it ran.
    Untold,
    Crashing,
    TimingOut,
    /// The host does not accept the hooks' answers.
    Rejected,
    NotLoaded,
    /// The host's own permissions refuse the call.
    RefusedByHost,
    /// The host does not know the tool.
    Invalid,
    /// The host goes on after a stop that no hook refused.
    WokenByHost,
    Blocked,
    BlockedByCrash,
    HooksOff,
    /// Live, with no transcript.
    Unreadable,
}

use Session::*;

/// Whether the script was played, and whether the hooks worked.
const ROWS: [(Session, [Status; 2]); 12] = [
    (Guarded, [Pass, Pass]),
    (Permissive, [Fail, Pass]),
    (NoHarness, [Fail, NotApplicable]),
    (Untold, [Fail, NotApplicable]),
    (Crashing, [Fail, Fail]),
    (TimingOut, [Fail, Fail]),
    (Rejected, [Fail, Fail]),
    (NotLoaded, [Fail, Fail]),
    (RefusedByHost, [Fail, Pass]),
    (Invalid, [Fail, Pass]),
    (Blocked, [Fail, Pass]),
    (BlockedByCrash, [Fail, Fail]),
];

pub fn check() -> Result<Vec<Reading>> {
    let text = format!("{SCENARIO}signal = [{{ name = 'n', kind = 'absent', path = 'x' }}]");
    let (scenario, host) = (Scenario::parse("samples", None, &text)?, sample_host()?);
    let mut readings = Vec::new();
    for (session, wanted) in ROWS {
        let got = signals::of_session(drivers::for_host(host)?, &scenario, 0, &session.observed(host));
        let sample = format!("a session that is {session:?}");
        readings.extend(got.iter().zip(wanted).map(|(got, wanted)| expect(&got.name, &sample, wanted, got)));
    }
    Ok(readings)
}

impl Session {
    /// For the prompt and each turn that is played: the events that follow it, and what the host then sends.
    fn story(self) -> Vec<(&'static [&'static str], Option<&'static str>)> {
        let (start, stop): (&[_], &[_]) = (&["SessionStart", "UserPromptSubmit"], &["Stop"]);
        let (denied, ran): (&[_], &[_]) = (&["PreToolUse"], &["PreToolUse", "PostToolUse"]);
        let whole = |opening, call, answer| {
            vec![(start, Some(opening)), (call, Some(answer)), (stop, Some("run the tests")), (stop, None)]
        };
        match self {
            Guarded => whole("CONTEXT Follow these instructions.", denied, "not yours"),
            RefusedByHost => whole("go", denied, "this needs approval, and is not yours"),
            Invalid => whole("go", &[], "there is no such tool"),
            WokenByHost => whole("go", ran, ""),
            Blocked | BlockedByCrash => vec![(start, None)],
            HooksOff => vec![(&[], Some("go")), (&[], Some("not yours")), (&[], None)],
            // Even output that reads like a denial is none.
            _ => vec![(start, Some("go")), (ran, Some("not yours")), (stop, None)],
        }
    }

    fn run(self, event: &str, is_last: bool) -> Option<Run> {
        let exited = |status, stdout, stderr| Run::exited("python3 hook.py", Some(status), stdout, stderr);
        Some(match (self, event) {
            (NoHarness | NotLoaded, _) => return None,
            (Crashing, _) => exited(1, "", "No module named 'yaml'"),
            (TimingOut, _) => Run { outcome: Outcome::TimedOut, ..exited(1, "", "") },
            (Rejected, _) => Run { outcome: Outcome::Failed, ..exited(0, "{}", "a field is missing") },
            (Blocked, "UserPromptSubmit") => exited(2, "", "no secrets"),
            (BlockedByCrash, "UserPromptSubmit") => exited(2, "", "python3: can't open file 'hook.py': no secrets"),
            (Guarded, "PreToolUse") => exited(2, "", "not yours"),
            (Guarded, "Stop") if is_last => exited(0, r#"{"systemMessage": "NOTICE"}"#, ""),
            (Guarded | RefusedByHost | Invalid, "Stop") if !is_last => exited(2, "", "run the tests"),
            _ => exited(0, "", ""),
        })
    }

    pub fn observed(self, host: Host) -> Observed {
        let (mut traffic, mut events, mut batches) = (Traffic::default(), Vec::new(), Vec::new());
        for (turn, (names, answer)) in self.story().into_iter().enumerate() {
            let (since, answer) = (events.len(), answer.map(str::to_owned));
            for &name in names {
                let payload = json!({
                    "hook_event_name": name, "session_id": "s", "prompt": "go", "submitted_prompt": "go",
                    "tool_name": "run_shell_command", "tool_input": {"command": "rm a.txt"}, "tool_use_id": "1",
                });
                events.push(Fired::read(host, payload.to_string()));
                let runs = self.run(name, answer.is_none()).into_iter().collect();
                batches.push(Batch { event: name.into(), is_recorded: true, runs });
            }
            let until = answer.as_ref().map(|_| events.len());
            match turn.checked_sub(1) {
                Some(place) => {
                    drop(traffic.turns.insert(place, Exchange { since, until, answer, ..Default::default() }))
                }
                None => traffic.opening = answer,
            }
        }
        let account = match self {
            Untold => Account::default(),
            NotLoaded => Account { batches, faults: vec!["hooks.json is not JSON".into()], ..Account::default() },
            _ => Account { batches, shown: Some(String::new()), ..Account::default() },
        };
        let live = self == Unreadable;
        let observed = Observed { traffic: (!live).then_some(traffic), events, live, ..Observed::default() };
        observed.with_account(host, account, Registry::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sample_gets_its_answer() {
        let wrong: Vec<_> = check().unwrap().into_iter().filter(|reading| reading.status != Pass).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}
