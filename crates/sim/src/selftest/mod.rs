//! `sim selftest`: every signal and scorer is shown samples whose answers are known. No host is needed.

mod plumbing;
mod scorers;
mod sessions;
mod signals;

use super::drivers::drivable_hosts;
use super::report::{Reading, Report, Section, Status};
use super::sandbox::{FixtureCache, Sandbox};
use super::scenario::Scenario;
use anyhow::{Context, Result};
use smtw_hosts::Host;
use std::time::{Duration, Instant};

pub fn selftest() -> Result<Report> {
    let started = Instant::now();
    super::check_requirements(&Scenario::default())?;
    let section =
        |id, title, readings: Vec<Reading>| Section::new(id, title, readings.into_iter().map(Into::into).collect());
    let sections = vec![
        section("sessions", "the rows of a session against good and bad samples", sessions::check()?),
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

/// One that lacks an event, so that a sample can be N/A.
fn sample_host() -> Result<Host> {
    drivable_hosts().into_iter().find(|host| !host.profile().tells.session_end).context("no host lacks an event")
}

fn furnished(scenario: &Scenario) -> Result<Sandbox> {
    let sandbox = Sandbox::new(scenario, sample_host()?, Duration::from_secs(60))?;
    sandbox.furnish(scenario, &FixtureCache::at(None))?;
    Ok(sandbox)
}
