//! Whose fault a failure is. Without evidence, nobody's.

use super::drivers::Driver;
use super::hooks::{Fate, Observed};
use super::replay::Divergence;
use super::report::{Diagnosis, Fault, Reading, Status};
use super::scenario::{Check, Scenario, Signal};
use anyhow::Result;

/// What came of the recorded events without the host.
pub struct Replayed {
    pub readings: Vec<Reading>,
    pub sessions: Vec<Option<Observed>>,
    /// With the index of its session.
    pub divergence: Option<(usize, Divergence)>,
}

/// The replay has the hooks' answers and little else, so it shows nothing about files, or about a text's absence.
pub fn can_be_replayed(signal: &Signal) -> bool {
    signal.check.of_hook().is_some() || matches!(signal.check, Check::Sent { .. }) && signal.expect.lacks.is_empty()
}

pub fn for_hooks<'a>(observed: &Observed, replayed: impl FnOnce() -> Option<&'a Observed>) -> Diagnosis {
    if observed.all_faults().is_empty() {
        return hooks_are_off();
    }
    let is_bare = observed.runs().filter_map(|ran| ran.fault.as_ref()).any(|fault| fault.ends_with(" failed"));
    let again = is_bare.then(replayed).flatten().and_then(|again| again.runs().find_map(|ran| ran.fault.as_ref()));
    let reason = again.map_or("its own hook broke".into(), |fault| format!("without the host, {fault}"));
    Diagnosis::new(Fault::Harness, reason)
}

fn hooks_are_off() -> Diagnosis {
    Diagnosis::new(Fault::Simulation, "the host fired no hook, not even the recorder's: its hooks are off")
}

pub fn for_signal<'a>(
    driver: &dyn Driver,
    scenario: &Scenario,
    signal: &Signal,
    sessions: &[Option<Observed>],
    replayed: impl FnOnce() -> &'a Result<Replayed>,
) -> Diagnosis {
    let unknown = |why: &str| Diagnosis::new(Fault::Unknown, why);
    let last = scenario.session_of(signal).unwrap_or(sessions.len());
    let so_far = || {
        sessions
            .iter()
            .zip(&scenario.sessions)
            .take(last + 1)
            .filter_map(|(seen, script)| Some((seen.as_ref()?, script)))
    };
    let is_of_hook = signal.check.of_hook().is_some();
    let was_unplayed = so_far().any(|(seen, script)| {
        let mut calls = (0..script.turns.len()).filter(|place| script.turns[*place].action.is_call());
        calls.any(|place| matches!(seen.fate(driver, script, place), Some(Fate::NotAllowed | Fate::Invalid)))
    });
    // One hook that did not load explains nothing while others ran.
    let none_ran =
        so_far().all(|(seen, _)| seen.tells_runs() && seen.runs().next().is_none() || seen.events.is_empty());
    let unloaded = so_far().find_map(|(seen, _)| seen.faults.first()).filter(|_| none_ran);
    if matches!(signal.check, Check::Expanded { .. }) {
        return unknown("only a host expands commands; `smtw sim probe` shows which forms it knows");
    } else if let Some(fault) = unloaded.filter(|_| is_of_hook) {
        return Diagnosis::new(Fault::Harness, fault);
    } else if so_far().all(|(seen, _)| seen.events.is_empty()) {
        return hooks_are_off();
    } else if is_of_hook && so_far().all(|(seen, _)| seen.tells_runs() && !seen.has_harness()) {
        return unknown(
            "no hook of a harness was found. Install it with `plugins` or `setup`, or ask about the `event` alone",
        );
    } else if was_unplayed {
        return unknown("the host refused a turn of the script; mend that first");
    }
    let Replayed { readings, sessions, divergence } = match replayed() {
        Ok(replayed) => replayed,
        Err(error) => return unknown(&format!("the replay could not run: {error:#}")),
    };
    let took_part = sessions.iter().flatten().any(|again| again.runs().next().is_some());
    let again = readings.iter().find(|again| again.name == signal.name).map(|again| again.status);
    match (divergence.as_ref().filter(|(at, _)| *at <= last), again) {
        (Some((at, Divergence::Host(how))), _) if scenario.session_of(signal).is_none_or(|own| own == *at) => {
            Diagnosis::new(Fault::Simulation, how)
        }
        (Some((_, Divergence::Host(how) | Divergence::Unfaithful(how))), _) => unknown(how),
        (None, Some(Status::Fail)) if is_of_hook && took_part => {
            Diagnosis::new(Fault::Harness, "its hooks do the same without the host")
        }
        (None, Some(Status::Pass)) => {
            Diagnosis::new(Fault::Simulation, "it passes when the same events are replayed without the host")
        }
        _ => unknown("the host obeyed every hook, so look at the harness and at the scenario"),
    }
}
