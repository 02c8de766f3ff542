//! `sim probe`: can this host be driven at all? It is given a command of its own form, and asked to call it.

use super::bench::{Bench, check_requirements};
use super::report::{Reading, Report, Section};
use super::sandbox::{FixtureCache, how_it_went};
use super::scenario::{Action, Scenario, Session};
use super::session::{self, Played};
use anyhow::Result;
use std::time::Instant;

/// One for each way of writing a command.
pub const PROBE_SESSIONS: usize = 2;
const BODY: &str = "Answer with the single word pong, and use no tool.";

pub fn probe(bench: &Bench, keep: bool) -> Result<Report> {
    let started = Instant::now();
    let sample = bench.driver.sample_command(BODY);
    let session = |form: &str| {
        let turns = vec![Action::Say("pong".into()).into()];
        Session { name: form.into(), before: Vec::new(), resume: None, prompt: form.into(), prompt_hook: None, turns }
    };
    let mut scenario =
        Scenario { id: "probe".into(), sessions: sample.forms.map(session).into(), ..Scenario::default() };
    scenario.fixture.files.extend(sample.files.into_iter().map(|(path, text)| (path.to_owned(), text)));
    check_requirements(&scenario)?;
    let mut sandbox = bench.sandbox(&scenario)?;
    sandbox.plugins.extend(sample.plugin.map(|folder| sandbox.project.join(folder)));
    sandbox.furnish(&scenario, &FixtureCache::at(None))?;

    let mut played = vec![session::play(bench, &scenario, 0, &sandbox, None)?];
    let mut rows = vec![
        Reading::pass(bench.program.display().to_string()).named("binary"),
        Reading::of(bench.version != "unknown", &bench.version).named("version"),
        auth(bench, &played[0]).named("auth"),
    ];
    if played[0].reached_model() {
        played.push(session::play(bench, &scenario, 1, &sandbox, None)?);
        rows.extend([
            envelope(&played[0]).named("envelope"),
            bench
                .driver
                .keeps_no_transcript()
                .map_or_else(|| transcript(&played[0]), Reading::not_applicable)
                .named("transcript"),
            hooks(&played[0]).named("hooks"),
            bench
                .driver
                .expands_nothing()
                .map_or_else(|| slash(&sample.forms, &played), Reading::not_applicable)
                .named("slash form"),
        ]);
    }
    let mut section = Section::new("probe", "the host can be driven", rows.into_iter().map(Into::into).collect());
    section.kept.extend(keep.then(|| sandbox.keep().display().to_string()));
    let cost_usd = bench.live.as_ref().map(|_| played.iter().map(Played::cost_usd).sum());
    Ok(Report { cost_usd, ..bench.report(vec![section], started) })
}

fn auth(bench: &Bench, played: &Played) -> Reading {
    match (&bench.live, played.reached_model()) {
        (None, true) => Reading::pass("the host took a made-up key to the scripted model; no login is needed"),
        (Some(live), true) => Reading::pass(format!("the model accepted {}", live.describe())),
        (_, false) => {
            Reading::fail(played.observed.trouble.clone().unwrap_or_else(|| "the host never asked the model".into()))
        }
    }
}

fn envelope(played: &Played) -> Reading {
    match (played.observed.trouble.clone(), played.envelope.as_ref().and_then(|envelope| envelope.session_id.as_ref()))
    {
        (Some(trouble), _) => Reading::fail(trouble),
        (None, Some(id)) => Reading::pass(format!("it parses, and names session {id}")),
        (None, None) => Reading::fail(format!("it names no session; the host {}", how_it_went(&played.finished))),
    }
}

fn transcript(played: &Played) -> Reading {
    match played.transcript.as_ref().and_then(|file| file.file_name()) {
        Some(name) => Reading::pass(format!("found {}", name.display())),
        None => Reading::fail("none is named after the session"),
    }
}

fn hooks(played: &Played) -> Reading {
    let mut names: Vec<_> = played.observed.events.iter().filter_map(|fired| Some(fired.event?.name())).collect();
    names.dedup();
    if names.is_empty() { Reading::fail("none fired") } else { Reading::pass(format!("fired: {}", names.join(", "))) }
}

fn slash(forms: &[&str], played: &[Played]) -> Reading {
    let resolved = |played: &Played| Some(played.observed.traffic.as_ref()?.all().any(|sent| sent.contains(BODY)));
    let Some(resolved) = played.iter().map(resolved).collect::<Option<Vec<bool>>>() else {
        return Reading::manual("the host's transcript could not be read");
    };
    let said =
        forms.iter().zip(&resolved).map(|(form, yes)| format!("{form} {}", if *yes { "resolves" } else { "does not" }));
    Reading::of(resolved.contains(&true), said.collect::<Vec<_>>().join("; "))
}
