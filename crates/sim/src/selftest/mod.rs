//! `sim selftest`: every signal and scorer is shown samples whose answers are known. No host is needed.

mod plumbing;
mod scorers;
mod signals;

use super::report::{Reading, Report, Section, Status};
use super::sandbox::{FixtureCache, Sandbox};
use super::scenario::Scenario;
use anyhow::Result;
use std::time::{Duration, Instant};

pub fn selftest() -> Result<Report> {
    let started = Instant::now();
    super::check_requirements(&Scenario::default())?;
    let section =
        |id, title, readings: Vec<Reading>| Section::new(id, title, readings.into_iter().map(Into::into).collect());
    let sections = vec![
        section("signals", "each kind against good and bad samples", signals::check()?),
        section("scorers", "each scorer against good and bad tests", scorers::check()?),
        section("plumbing", "timeouts, fingerprints and isolation", plumbing::check()?),
    ];
    Ok(Report::new(sections, started))
}

/// Passes if a sample got the answer that it should.
fn expect(subject: &str, sample: &str, wanted: Status, got: &Reading) -> Reading {
    Reading::of(got.status == wanted, format!("{}: {}", got.status, got.evidence))
        .named(format!("{subject} is {wanted} for {sample}"))
}

/// Qwen Code, because it has an event that never fires.
fn furnished(scenario: &Scenario) -> Result<Sandbox> {
    // One that lacks an event, so that a sample can be N/A.
    let host = crate::drivers::drivable_hosts().into_iter().find(|host| !host.profile().tells.session_end);
    let sandbox =
        Sandbox::new(scenario, anyhow::Context::context(host, "no host lacks an event")?, Duration::from_secs(60))?;
    sandbox.furnish(scenario, &FixtureCache::at(None))?;
    Ok(sandbox)
}
