//! One playing of a scenario, from an empty sandbox to its readings.

use super::bench::Bench;
use super::blame::{self, Replayed};
use super::hooks::Observed;
use super::replay::Replay;
use super::report::{Reading, Status};
use super::sandbox::{FixtureCache, Sandbox, Snapshot};
use super::scenario::{Scenario, Signal};
use super::session;
use super::signals::{self, Scene};
use anyhow::{Context, Result};
use smtw_base::files;
use std::cell::LazyCell;
use std::collections::BTreeMap;

pub struct Trial<'a> {
    pub bench: &'a Bench,
    pub scenario: &'a Scenario,
    pub cache: &'a FixtureCache,
    pub update_golden: bool,
}

#[derive(Default)]
struct Readings {
    of_signals: Vec<Vec<Reading>>,
    /// `None` for a session that was not played.
    observed: Vec<Option<Observed>>,
}

impl Trial<'_> {
    /// The rows of each session that was played, then those of each signal. `cost_usd` grows with each live session,
    /// even if a later step cannot run.
    pub fn run(&self, sandbox: &Sandbox, cost_usd: &mut f64) -> Result<Vec<Reading>> {
        let (scenario, mut ids) = (self.scenario, BTreeMap::<&str, String>::new());
        let Readings { of_signals, observed } = self.play_through(sandbox, &|_| true, &mut |index| {
            let session = &scenario.sessions[index];
            let resume = session.resume.as_ref().map(|name| {
                ids.get(name.as_str()).with_context(|| format!("the host gave no id for session \"{name}\""))
            });
            let played = session::play(self.bench, scenario, index, sandbox, resume.transpose()?.map(String::as_str))?;
            *cost_usd += played.cost_usd();
            played.require_started()?;
            ids.extend(played.envelope.and_then(|envelope| Some((session.name.as_str(), envelope.session_id?))));
            Ok(played.observed)
        })?;

        let replayed = LazyCell::new(|| self.replay(sandbox, &observed));
        let mut readings = Vec::new();
        for (index, seen) in observed.iter().enumerate().filter_map(|(index, seen)| Some((index, seen.as_ref()?))) {
            let [played, mut hooks] = signals::of_session(self.bench.driver, scenario, index, seen);
            if hooks.status == Status::Fail {
                hooks.diagnosis = Some(blame::for_hooks(seen, || replayed.as_ref().ok()?.sessions[index].as_ref()));
            }
            readings.extend([played, hooks]);
        }
        for (signal, mut reading) in scenario
            .signals
            .iter()
            .zip(of_signals)
            .flat_map(|(signal, readings)| readings.into_iter().map(move |reading| (signal, reading)))
        {
            if reading.status == Status::Fail && reading.diagnosis.is_none() {
                reading.diagnosis =
                    Some(blame::for_signal(self.bench.driver, scenario, signal, &observed, || &replayed));
            }
            readings.push(reading);
        }
        Ok(readings)
    }

    fn play_through(
        &self,
        sandbox: &Sandbox,
        wanted: &dyn Fn(&Signal) -> bool,
        player: &mut dyn FnMut(usize) -> Result<Observed>,
    ) -> Result<Readings> {
        let Self { bench, scenario, .. } = *self;
        let live = bench.live_for(scenario).is_some();
        let fixture = &sandbox.furnish(scenario, self.cache).context("set-up")?;
        let mut readings = Readings { of_signals: vec![Vec::new(); scenario.signals.len()], ..Readings::default() };
        let read = |about: Option<usize>, before: &Snapshot, readings: &mut Readings| -> Result<()> {
            let (driver, update_golden, sessions) = (bench.driver, self.update_golden, &readings.observed);
            let scene = Scene { scenario, driver, sandbox, fixture, before, sessions, live, update_golden };
            for (index, signal) in scenario.signals.iter().enumerate() {
                if wanted(signal) && scenario.session_of(signal) == about {
                    readings.of_signals[index] = signals::read(signal, &scene)?;
                }
            }
            Ok(())
        };
        let mut start = None;
        for (index, session) in scenario.sessions.iter().enumerate() {
            let playable = live || scenario.is_scripted(index);
            if playable {
                let ready = session.before.iter().try_for_each(|line| sandbox.must(line));
                ready.with_context(|| format!("before session \"{}\"", session.name))?;
            }
            let before = Snapshot::take(sandbox)?;
            readings.observed.push(playable.then(|| player(index)).transpose()?);
            read(Some(index), &before, &mut readings)?;
            start.get_or_insert(before);
        }
        read(None, &start.unwrap_or_default(), &mut readings)?;
        Ok(readings)
    }

    /// Plays the recorded events again without the host.
    fn replay(&self, original: &Sandbox, recorded: &[Option<Observed>]) -> Result<Replayed> {
        let sandbox = self.bench.sandbox(self.scenario)?;
        let (driver, log) = (self.bench.driver, String::new());
        let mut replay = Replay { driver, sandbox: &sandbox, original: &original.project, divergence: None, log };
        let readings = self.play_through(&sandbox, &blame::can_be_replayed, &mut |index| {
            let recorded = recorded[index].as_ref().context("the session was not played")?;
            replay.session(index, &self.scenario.sessions[index], recorded)
        });
        files::write_private(&original.root.join("records").join("replay.txt"), replay.log.as_bytes())?;
        let Readings { of_signals, observed } = readings?;
        Ok(Replayed { readings: of_signals.concat(), sessions: observed, divergence: replay.divergence })
    }
}
