//! One playing of a scenario, from an empty sandbox to its readings, and the search for the cause of a failure.

use super::bench::Bench;
use super::hooks::{Divergence, Observed, Replay};
use super::report::{Diagnosis, Fault, Reading, Status};
use super::sandbox::{FixtureCache, Sandbox, Snapshot};
use super::scenario::{Check, Scenario, Signal};
use super::session;
use super::signals::{self, Scene};
use anyhow::{Context, Result};
use smtw_base::files;

pub struct Trial<'a> {
    pub bench: &'a Bench,
    pub scenario: &'a Scenario,
    pub cache: &'a FixtureCache,
    pub update_golden: bool,
}

/// Readings in the order of the report: one for each session that was played, then those of each signal.
#[derive(Default)]
struct Readings {
    of_sessions: Vec<Option<Reading>>,
    of_signals: Vec<Vec<Reading>>,
    observed: Vec<Option<Observed>>,
}

impl Trial<'_> {
    /// `cost_usd` grows with each live session, even if a later step cannot run.
    pub fn run(&self, sandbox: &Sandbox, cost_usd: &mut f64) -> Result<Vec<Reading>> {
        let mut readings = self.play_through(sandbox, &|_| true, &mut |index| {
            let played = session::play(self.bench, self.scenario, index, sandbox)?;
            *cost_usd += played.cost_usd();
            played.require_started()?;
            let trouble = played.trouble();
            Ok((played.observed, trouble))
        })?;
        self.diagnose(sandbox, &mut readings)?;
        Ok(readings.of_sessions.into_iter().flatten().chain(readings.of_signals.into_iter().flatten()).collect())
    }

    /// `player` gives what was seen of a session, and what went wrong with it by the host's own account.
    fn play_through(
        &self,
        sandbox: &Sandbox,
        wanted: &dyn Fn(usize) -> bool,
        player: &mut dyn FnMut(usize) -> Result<(Observed, Option<String>)>,
    ) -> Result<Readings> {
        let Self { bench, scenario, .. } = *self;
        let live = bench.live_for(scenario).is_some();
        sandbox.furnish(scenario, self.cache).context("set-up")?;
        let mut readings = Readings { of_signals: vec![Vec::new(); scenario.signals.len()], ..Readings::default() };
        let read = |about: Option<usize>, before: &Snapshot, readings: &mut Readings| -> Result<()> {
            let (driver, update_golden) = (bench.driver, self.update_golden);
            let scene = Scene { scenario, driver, sandbox, before, sessions: &readings.observed, live, update_golden };
            for (index, signal) in scenario.signals.iter().enumerate() {
                if wanted(index) && scenario.session_of(signal) == about {
                    readings.of_signals[index] = signals::read(signal, &scene)?;
                }
            }
            Ok(())
        };
        let mut start = None;
        for (index, session) in scenario.sessions.iter().enumerate() {
            let playable = live || !session.turns.is_empty();
            if playable {
                let ready = session.before.iter().try_for_each(|line| sandbox.must(line));
                ready.with_context(|| format!("before session \"{}\"", session.name))?;
            }
            let before = Snapshot::take(sandbox)?;
            let played = playable.then(|| player(index)).transpose()?;
            readings.of_sessions.push(played.as_ref().map(|(observed, trouble)| {
                let name = format!("session \"{}\" runs to its end", session.name);
                match observed.departure(session).into_iter().chain(trouble.clone()).collect::<Vec<_>>().join("; ") {
                    wrong if !wrong.is_empty() => Reading::fail(wrong),
                    _ if live => Reading::pass("the host reported no error"),
                    _ => Reading::pass(format!("{0} of {0} turns were played", session.turns.len())),
                }
                .named(name)
            }));
            readings.observed.push(played.map(|(observed, _)| observed));
            read(Some(index), &before, &mut readings)?;
            start.get_or_insert(before);
        }
        read(None, &start.unwrap_or_default(), &mut readings)?;
        Ok(readings)
    }

    /// Plays the recorded events again without the host, and reads the failed signals a second time.
    fn diagnose(&self, original: &Sandbox, readings: &mut Readings) -> Result<()> {
        let failed = |reading: &Reading| reading.status == Status::Fail;
        if !readings.of_sessions.iter().flatten().chain(readings.of_signals.iter().flatten()).any(failed) {
            return Ok(());
        }
        let replayed = if readings.observed.iter().flatten().all(|observed| observed.events.is_empty()) {
            Err(Diagnosis::new(Fault::Simulation, "the host fired no hook, not even the recorder's: its hooks are off"))
        } else {
            self.replay(original, readings)
                .map_err(|error| Diagnosis::new(Fault::Unknown, format!("the replay could not run: {error:#}")))
        };
        let judge = |reading: &mut Reading, session: Option<usize>, signal: Option<&Signal>| {
            reading.diagnosis = failed(reading).then(|| match &replayed {
                Err(diagnosis) => diagnosis.clone(),
                Ok((again, divergence)) => {
                    let earlier = divergence.as_ref().filter(|(at, _)| session.is_none_or(|session| *at <= session));
                    let mut again = again.of_sessions.iter().flatten().chain(again.of_signals.iter().flatten());
                    blame(
                        signal,
                        earlier.map(|(_, divergence)| divergence),
                        again.find(|again| again.name == reading.name),
                    )
                }
            });
        };
        for (index, reading) in readings.of_sessions.iter_mut().enumerate() {
            reading.iter_mut().for_each(|reading| judge(reading, Some(index), None));
        }
        for (signal, readings) in self.scenario.signals.iter().zip(&mut readings.of_signals) {
            readings.iter_mut().for_each(|reading| judge(reading, self.scenario.session_of(signal), Some(signal)));
        }
        Ok(())
    }

    fn replay(&self, original: &Sandbox, first: &Readings) -> Result<(Readings, Option<(usize, Divergence)>)> {
        let sandbox = self.bench.sandbox(self.scenario)?;
        let (driver, log) = (self.bench.driver, String::new());
        let mut replay = Replay { driver, sandbox: &sandbox, original: &original.project, divergence: None, log };
        let failed = |index: usize| first.of_signals[index].iter().any(|reading| reading.status == Status::Fail);
        let readings = Self { update_golden: false, ..*self }.play_through(&sandbox, &failed, &mut |index| {
            let recorded = first.observed[index].as_ref().context("the session was not played")?;
            Ok((replay.session(index, &self.scenario.sessions[index], recorded)?, None))
        });
        files::write_private(&original.root.join("records").join("replay.txt"), replay.log.as_bytes())?;
        Ok((readings?, replay.divergence))
    }
}

fn blame(signal: Option<&Signal>, divergence: Option<&Divergence>, again: Option<&Reading>) -> Diagnosis {
    if signal.is_some_and(|signal| matches!(signal.check, Check::Expanded { .. })) {
        return Diagnosis::new(
            Fault::Unknown,
            "only a host expands commands; `smtw sim probe` shows which forms it knows",
        );
    }
    match (divergence, again.map(|reading| reading.status)) {
        (Some(Divergence::Unfaithful(how)), _) => Diagnosis::new(Fault::Unknown, how),
        (Some(Divergence::Host(how)), _) => Diagnosis::new(Fault::Simulation, how),
        (None, Some(Status::Fail)) => Diagnosis::new(Fault::Harness, "it fails without the host too"),
        (None, Some(Status::Pass)) => {
            Diagnosis::new(Fault::Simulation, "it passes when the same events are replayed without the host")
        }
        (None, _) => Diagnosis::new(Fault::Unknown, "it cannot be read in the replay"),
    }
}
