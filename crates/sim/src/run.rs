//! Playing many scenarios, several times each and side by side.

use super::bench::{Bench, check_requirements};
use super::drivers;
use super::report::{Mode, Reading, Report, Row, Section, Status};
use super::sandbox::{FixtureCache, Sandbox};
use super::scenario::Scenario;
use super::trial::Trial;
use anyhow::{Context, Result, ensure};
use smtw_base::process;
use smtw_base::text::printable;
use smtw_hosts::Host;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Instant;

pub struct Plan {
    pub host: Host,
    pub scenarios: Vec<Scenario>,
    pub cache: FixtureCache,
    pub trials: usize,
    pub jobs: usize,
    pub keep: bool,
    pub update_golden: bool,
}

struct Outcome {
    readings: Result<Vec<Reading>>,
    cost_usd: f64,
    /// Held only while it may have to be kept.
    sandbox: Option<Sandbox>,
}

impl Plan {
    fn exclusion<'a>(&self, scenario: &'a Scenario) -> Option<&'a str> {
        let beyond = |session| drivers::for_host(self.host).ok()?.cannot_play(session);
        let excluded = scenario.only.as_ref().and_then(|only| only.excludes(self.host));
        excluded.or_else(|| scenario.sessions.iter().find_map(beyond))
    }

    fn playable(&self) -> impl Iterator<Item = &Scenario> {
        self.scenarios.iter().filter(|scenario| self.exclusion(scenario).is_none())
    }

    pub fn check_requirements(&self) -> Result<()> {
        self.playable().try_for_each(check_requirements)
    }

    pub fn live_sessions(&self) -> usize {
        let live = self.playable().filter(|scenario| !scenario.always_scripted);
        live.map(|scenario| scenario.sessions.len()).sum::<usize>() * self.trials
    }

    /// What a live model will be allowed to do.
    pub fn describe_allowlist(&self) -> String {
        let describe = |scenario: &Scenario| match scenario.allow.entries() {
            _ if scenario.always_scripted => format!("  {}: stays scripted\n", scenario.id),
            [] => format!("  {}: no further commands\n", scenario.id),
            allow => format!("  {}: {}\n", scenario.id, allow.join(", ")),
        };
        printable(&self.playable().map(describe).collect::<String>())
    }

    fn play(&self, bench: &Bench, scenario: &Scenario) -> Outcome {
        let sandbox = match bench.sandbox(scenario) {
            Ok(sandbox) => sandbox,
            Err(error) => return Outcome { readings: Err(error), cost_usd: 0.0, sandbox: None },
        };
        let mut cost_usd = 0.0;
        let trial = Trial { bench, scenario, cache: &self.cache, update_golden: self.update_golden };
        let readings = trial.run(&sandbox, &mut cost_usd);
        let failed = readings.iter().flatten().any(|reading| reading.status == Status::Fail);
        Outcome { readings, cost_usd, sandbox: (self.keep || failed).then_some(sandbox) }
    }

    fn play_all(&self, bench: &Bench) -> Vec<Outcome> {
        let queue: Vec<_> =
            self.playable().flat_map(|scenario| (0..self.trials).map(move |_| (scenario, OnceLock::new()))).collect();
        let next = AtomicUsize::new(0);
        let progress = indicatif::ProgressBar::new(queue.len() as u64);
        progress.tick();
        thread::scope(|scope| {
            for _ in 0..self.jobs.min(queue.len()) {
                scope.spawn(|| {
                    while let Some((scenario, slot)) =
                        queue.get(next.fetch_add(1, Ordering::SeqCst)).filter(|_| !process::interrupted())
                    {
                        slot.get_or_init(|| self.play(bench, scenario));
                        progress.inc(1);
                    }
                });
            }
        });
        progress.finish_and_clear();
        queue.into_iter().filter_map(|(_, slot)| slot.into_inner()).collect()
    }

    fn section(&self, bench: &Bench, scenario: &Scenario, outcomes: Vec<Outcome>) -> Section {
        let mut section = Section::new(&scenario.id, &scenario.title, Vec::new());
        section.mode = Some(if bench.live_for(scenario).is_some() { Mode::Live } else { Mode::Scripted });
        section.error =
            outcomes.iter().find_map(|outcome| outcome.readings.as_ref().err()).map(|error| format!("{error:#}"));
        let rate = |name: &str| {
            scenario.signals.iter().find(|signal| signal.gives(name)).map_or(1.0, |signal| signal.min_pass_rate)
        };
        section.signals = Row::fold(outcomes.iter().filter_map(|outcome| outcome.readings.as_ref().ok()), rate);
        let failed = section.signals.iter().any(|row| row.status == Status::Fail);
        let sandboxes = outcomes.into_iter().filter_map(|outcome| outcome.sandbox).filter(|_| self.keep || failed);
        section.kept = sandboxes.map(|sandbox| sandbox.keep().display().to_string()).collect();
        section
    }
}

pub fn run(bench: &Bench, plan: &Plan) -> Result<Report> {
    let started = Instant::now();
    for scenario in plan.playable() {
        plan.cache.warm(scenario).with_context(|| scenario.id.clone())?;
    }
    let outcomes = plan.play_all(bench);
    ensure!(!process::interrupted(), "interrupted");
    let cost_usd = bench.live.as_ref().map(|_| outcomes.iter().map(|outcome| outcome.cost_usd).sum());
    let mut outcomes = outcomes.into_iter();
    let sections = plan.scenarios.iter().map(|scenario| match plan.exclusion(scenario) {
        Some(reason) => {
            let rows = scenario.signals.iter().map(|signal| Reading::not_applicable(reason).named(&signal.name).into());
            Section::new(&scenario.id, &scenario.title, rows.collect())
        }
        None => plan.section(bench, scenario, outcomes.by_ref().take(plan.trials).collect()),
    });
    Ok(Report { cost_usd, trials: plan.trials, ..bench.report(sections.collect(), started) })
}
