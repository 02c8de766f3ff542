//! Reading a signal. Only files, hashes, git, command results, hook records and what the host sent are looked at.

mod golden;
mod hooks;
mod project;
mod session;
mod text;
mod traffic;
mod turns;

pub use session::of_session;

use super::drivers::Driver;
use super::hooks::Observed;
use super::report::Reading;
use super::sandbox::{Sandbox, Snapshot};
use super::scenario::{ByHost, Check, HookEvent, Scenario, Signal};
use super::scorers;
use anyhow::Result;

/// The state of a trial when a signal is read.
pub struct Scene<'a> {
    pub scenario: &'a Scenario,
    pub driver: &'a dyn Driver,
    pub sandbox: &'a Sandbox,
    /// From before the set-up.
    pub fixture: &'a Snapshot,
    /// From before the signal's session, or before the first.
    pub before: &'a Snapshot,
    /// So far. `None` for one that only a live model can play.
    pub sessions: &'a [Option<Observed>],
    pub live: bool,
    pub update_golden: bool,
}

pub fn read(signal: &Signal, scene: &Scene) -> Result<Vec<Reading>> {
    let Scene { sandbox, before, .. } = *scene;
    let sessions: Vec<&Observed> = match scene.scenario.session_of(signal) {
        Some(index) => scene.sessions[index].iter().collect(),
        None => scene.sessions.iter().flatten().collect(),
    };
    if let Some(reading) = unreadable(signal, scene, &sessions) {
        return Ok(vec![reading.named(&signal.name)]);
    }
    let expect = &signal.expect;
    let on_this_host = |path: &ByHost, read: &dyn Fn(&str) -> Reading| match path.get(sandbox.host) {
        Some(path) => read(&sandbox.fill(path)),
        None => Reading::not_applicable(format!("the scenario names no file for {}", sandbox.host.name())),
    };
    let reading = match &signal.check {
        Check::File { path } => on_this_host(path, &|path| project::file(sandbox, path, expect)),
        Check::Absent { path } => on_this_host(path, &|path| project::absent(sandbox, path)),
        Check::Unchanged { paths } if signal.session.is_none() => {
            project::unchanged_since_fixture(scene.fixture, before, &Snapshot::take(sandbox)?, paths)
        }
        Check::Unchanged { paths } => project::unchanged(before, &Snapshot::take(sandbox)?, paths),
        Check::Changed { paths } => project::changed(before, &Snapshot::take(sandbox)?, paths),
        Check::Git { clean, new_commits } => project::git(sandbox, before, *clean, *new_commits)?,
        Check::Command { run, exit } => project::command(sandbox, run, *exit, expect)?,
        Check::Golden(golden) => golden::compare(scene, golden)?,
        Check::Hook { event, .. } | Check::Event { event, .. }
            if let Some(reason) = scene.driver.never_fires(*event) =>
        {
            Reading::not_applicable(reason)
        }
        Check::Blocked { .. } if let Some(reason) = scene.driver.never_fires(HookEvent::Prompt) => {
            Reading::not_applicable(reason)
        }
        Check::Hook { event, command, times, handler, unless_denied } => {
            let reading = hooks::hook(&sessions, *event, command.as_deref(), *times, handler.as_deref())?;
            if *unless_denied { hooks::excused_by_denial(reading, &sessions) } else { reading }
        }
        Check::Event { event, command, times } => hooks::event(&sessions, *event, command.as_deref(), *times)?,
        Check::Shown {} => hooks::shown(&sessions, expect),
        Check::Blocked { turn, handler } => {
            let turn = turn.as_ref().and_then(|id| scene.scenario.place_of(id)).map(|place| place.turn);
            turns::blocked(sessions[0], turn, handler.as_deref(), expect)
        }
        Check::Sent { turn: None } => traffic::sent(&sessions, expect),
        Check::Expanded { .. } if let Some(reason) = scene.driver.expands_nothing() => Reading::not_applicable(reason),
        Check::Expanded { file } => {
            on_this_host(file, &|file| traffic::expanded(&sessions, &sandbox.project.join(file)))
        }
        Check::Sent { turn: Some(id) } => turns::at_turn(scene, id, |turn| turn.sent(expect)),
        Check::SentBack { turn, handler } => {
            turns::at_turn(scene, turn, |turn| turn.sent_back(handler.as_deref(), expect))
        }
        Check::Stopped { turn, handler } => turns::at_turn(scene, turn, |turn| turn.stopped(handler.as_deref())),
        Check::Denied { turn, handler } => turns::at_turn(scene, turn, |turn| turn.denied(handler.as_deref(), expect)),
        Check::Manual { how } => Reading::manual(how),
        Check::WrittenTests(tests) => {
            let scores = scorers::score(sandbox, before, tests)?;
            return Ok(scores.into_iter().map(|(scorer, reading)| reading.named(signal.row(scorer))).collect());
        }
    };
    Ok(vec![reading.named(&signal.name)])
}

fn unreadable(signal: &Signal, scene: &Scene, sessions: &[&Observed]) -> Option<Reading> {
    if let Some(reason) = signal.only.as_ref().and_then(|only| only.excludes(scene.sandbox.host)) {
        Some(Reading::not_applicable(reason))
    } else if sessions.is_empty() || signal.live && !scene.live {
        Some(Reading::manual("this is the model's choice, which a script cannot show; run with --live"))
    } else if scene.live && signal.check.turn().is_some() {
        Some(Reading::manual("this is about a scripted turn, which a live model does not play; run without --live"))
    } else {
        None
    }
}
