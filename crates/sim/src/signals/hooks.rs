//! Signals that count events, and the harness's hooks that ran at them.

use super::text;
use crate::hooks::{Fired, Observed, Ran};
use crate::report::{Fault, Reading, Status};
use crate::scenario::{Expect, HookEvent};
use anyhow::Result;
use regex_lite::Regex;
use smtw_base::text::{few, one_line};

pub const UNTOLD: &str = "this host does not say which hooks it ran";

/// The events that a signal is about, and words for them.
fn select<'a>(sessions: &[&'a Observed], event: HookEvent, command: Option<&str>) -> Result<(Vec<&'a Fired>, String)> {
    let mut fired: Vec<_> =
        sessions.iter().flat_map(|session| &session.events).filter(|fired| fired.is(event)).collect();
    let Some(pattern) = command.map(Regex::new).transpose()? else { return Ok((fired, event.name().into())) };
    let all = few(fired.iter().filter_map(|fired| fired.command()), 4);
    fired.retain(|fired| fired.command().is_some_and(|line| pattern.is_match(line)));
    Ok((fired, format!("{} for /{pattern}/ (commands: {all})", event.name())))
}

fn hooks_are_off(sessions: &[&Observed]) -> Option<Reading> {
    sessions.iter().any(|session| session.events.is_empty()).then(|| Reading::fail("no hook fired at all"))
}

pub fn event(sessions: &[&Observed], event: HookEvent, command: Option<&str>, times: Option<usize>) -> Result<Reading> {
    let (fired, what) = select(sessions, event, command)?;
    let met = times.map_or(!fired.is_empty(), |times| times == fired.len());
    Ok(hooks_are_off(sessions).unwrap_or_else(|| Reading::of(met, format!("{what} fired {} time(s)", fired.len()))))
}

pub fn is_named(line: &str, handler: Option<&str>) -> bool {
    handler.is_none_or(|part| line.contains(part))
}

pub fn named<'a>(fired: &'a Fired, handler: Option<&'a str>) -> impl Iterator<Item = &'a Ran> {
    fired.runs().filter(move |ran| is_named(&ran.handler, handler))
}

/// A hook that broke has shown nothing, whatever the host made of it.
pub fn broken<'a>(mut runs: impl Iterator<Item = &'a Ran>) -> Option<Reading> {
    runs.find_map(|ran| ran.fault.as_ref())
        .map(|fault| Reading::fail(fault).blamed(Fault::Harness, "its own hook broke"))
}

pub fn whose(handler: Option<&str>) -> String {
    handler.map_or("hook of the harness".into(), |part| format!("hook with `{}`", one_line(part, 160)))
}

pub fn hook(
    sessions: &[&Observed],
    event: HookEvent,
    command: Option<&str>,
    times: Option<usize>,
    handler: Option<&str>,
) -> Result<Reading> {
    let (fired, what) = select(sessions, event, command)?;
    let runs = || fired.iter().flat_map(|fired| named(fired, handler));
    if let Some(reading) = hooks_are_off(sessions).or_else(|| broken(runs())) {
        return Ok(reading);
    }
    if fired.iter().any(|fired| fired.ran.is_none()) {
        return Ok(Reading::not_applicable(format!("{what} fired {} time(s), but {UNTOLD}", fired.len())));
    }
    let count = fired.iter().filter(|fired| named(fired, handler).next().is_some()).count();
    // That a hook did not run shows nothing if there is none that could have.
    let could_have_run = sessions.iter().any(|session| {
        let registered = session.registered.iter().filter(|hook| fired.iter().all(|fired| fired.name == hook.event));
        registered.into_iter().any(|hook| is_named(&hook.line, handler))
            || fired.is_empty() && handler.is_none() && session.has_harness()
    });
    Ok(match (count, times) {
        (0, Some(0)) if !could_have_run => Reading::fail(format!("there is no {} for {what}", whose(handler))),
        (0, _) => {
            Reading::of(times == Some(0), format!("no {} ran; {what} fired {} time(s)", whose(handler), fired.len()))
        }
        _ => {
            let mut names: Vec<_> = runs().map(|ran| &ran.handler).collect();
            names.dedup();
            Reading::of(
                times.is_none_or(|times| times == count),
                format!("{count} time(s) at {what}: {}", few(names, 3)),
            )
        }
    })
}

pub fn excused_by_denial(reading: Reading, sessions: &[&Observed]) -> Reading {
    let mut events = sessions.iter().flat_map(|session| &session.events);
    let was_denied = events.any(|fired| fired.is(HookEvent::BeforeTool) && fired.was_refused() == Some(true));
    if was_denied && reading.status == Status::Fail && reading.diagnosis.is_none() {
        return Reading::manual("it did not run, but a hook denied a call; add one that is let through");
    }
    reading
}

pub fn shown(sessions: &[&Observed], expect: &Expect) -> Reading {
    match sessions.iter().map(|session| session.shown.as_deref()).collect::<Option<String>>() {
        Some(shown) => text::judge("what the person was shown", &shown, expect),
        None => Reading::not_applicable("this host does not say what it shows the person"),
    }
}
