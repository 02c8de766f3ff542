//! Signals that read the hook records, and what the host sent to the model.

use super::{Scene, text};
use crate::hooks::{self, Fired, Observed};
use crate::report::Reading;
use crate::scenario::{Expect, HookEvent};
use anyhow::Result;
use regex_lite::Regex;
use smtw_base::files;
use smtw_base::text::{few, one_line};
use std::path::Path;

const SUBJECT: &str = "what the host sent";
const NO_TRANSCRIPT: &str = "the host's transcript could not be read";

pub fn hook(sessions: &[&Observed], event: HookEvent, command: Option<&str>, times: Option<usize>) -> Result<Reading> {
    if sessions.iter().any(|session| session.events.is_empty()) {
        return Ok(Reading::fail("no hook fired at all"));
    }
    let fired: Vec<&Fired> =
        sessions.iter().flat_map(|session| &session.events).filter(|fired| fired.is(event)).collect();
    let (count, detail) = match command.map(Regex::new).transpose()? {
        None => (fired.len(), String::new()),
        Some(pattern) => {
            let commands = || fired.iter().filter_map(|fired| fired.command());
            (
                commands().filter(|line| pattern.is_match(line)).count(),
                format!(" for /{pattern}/ (commands: {})", few(commands(), 4)),
            )
        }
    };
    let met = times.map_or(count > 0, |times| times == count);
    Ok(Reading::of(met, format!("{} fired {count} time(s){detail}", event.name())))
}

fn all_sent(sessions: &[&Observed]) -> Option<String> {
    let traffic: Vec<_> = sessions.iter().map(|session| session.traffic.as_ref()).collect::<Option<_>>()?;
    Some(traffic.iter().flat_map(|traffic| traffic.all()).collect())
}

pub fn sent(sessions: &[&Observed], expect: &Expect) -> Reading {
    match all_sent(sessions) {
        None => Reading::manual(NO_TRANSCRIPT),
        Some(sent) if sent.is_empty() => Reading::fail("the host sent nothing"),
        Some(sent) => text::judge(SUBJECT, &sent, expect),
    }
}

/// A command or skill resolved if its body reached the model. An unknown one is sent as the words that were typed.
pub fn expanded(sessions: &[&Observed], file: &Path) -> Reading {
    let name = file.file_name().unwrap_or_default().display();
    let source = match files::read_text(file) {
        Ok(source) => source,
        Err(error) => return Reading::fail(format!("cannot read {}: {error}", file.display())),
    };
    let Some(line) = telling_line(file, &source) else {
        return Reading::manual(format!("{name} has no line of plain text to look for"));
    };
    // Later on, a tool might simply have read the file.
    let openings =
        sessions.iter().map(|session| Some(session.traffic.as_ref()?.opening.as_deref().unwrap_or_default()));
    match openings.collect::<Option<String>>() {
        None => Reading::manual(NO_TRANSCRIPT),
        Some(sent) if sent.contains(&line) => {
            Reading::pass(format!("the body of {name} was sent: {}", one_line(&line, 80)))
        }
        Some(_) => Reading::fail(format!("the body of {name} was not sent with the prompt")),
    }
}

/// The longest stretch of the body that no host fills in. The description is sent even for a skill that is not called.
fn telling_line(file: &Path, source: &str) -> Option<String> {
    let source = source.replace("\r\n", "\n");
    let (header, body) = if file.extension().is_some_and(|extension| extension == "toml") {
        let table: toml::Table = toml::from_str(&source).ok()?;
        let field = |key: &str| table.get(key).and_then(toml::Value::as_str).unwrap_or_default().to_owned();
        (field("description"), field("prompt"))
    } else {
        let (header, body) =
            source.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---")).unwrap_or(("", &source));
        (header.to_owned(), body.to_owned())
    };
    let filled = Regex::new(r"\$\{?\w+\}?|\{\{.*?\}\}|[!@]\{.*?\}|!`.*?`|\n").ok()?;
    let plain = filled.split(&body).map(str::trim).filter(|part| part.len() >= 12 && !header.contains(part));
    plain.max_by_key(|part| part.len()).map(str::to_owned)
}

/// What followed one scripted turn.
pub struct AfterTurn<'a> {
    /// `None`: the host asked no more.
    answer: Option<&'a str>,
    /// The event that the turn set off.
    fired: Option<usize>,
    events: &'a [Fired],
    /// The answer is the report of a command that ran and failed, in a host that has no event for that.
    failed_unseen: bool,
}

pub fn at_turn(scene: &Scene, id: &str, read: impl Fn(AfterTurn) -> Reading) -> Reading {
    let after = || {
        let place = scene.scenario.place_of(id)?;
        let Observed { traffic, events, .. } = scene.sessions[place.session].as_ref()?;
        let answer = traffic.as_ref()?.answers.get(place.turn)?.as_deref();
        let fired = hooks::align(&scene.scenario.sessions[place.session].turns, events, scene.sandbox)[place.turn];
        let failed_unseen = answer.is_some_and(|answer| scene.driver.reports_unseen_failure(answer));
        Some(AfterTurn { answer, fired, events, failed_unseen })
    };
    after().map_or_else(|| Reading::fail(format!("the session ended before turn \"{id}\"")), read)
}

impl AfterTurn<'_> {
    pub fn sent(&self, expect: &Expect) -> Reading {
        self.answer
            .map_or_else(|| Reading::fail("the host sent nothing more"), |answer| text::judge(SUBJECT, answer, expect))
    }

    pub fn sent_back(&self, expect: &Expect) -> Reading {
        match (self.answer, self.fired) {
            (None, _) => Reading::fail("the agent was allowed to stop"),
            (Some(_), None) => Reading::fail("the host went on, but no stop hook had fired"),
            (Some(answer), Some(_)) => text::judge("what came back", answer, expect),
        }
    }

    pub fn stopped(&self) -> Reading {
        match (self.answer, self.fired) {
            (Some(answer), _) => Reading::fail(format!("it was sent back: {}", one_line(answer, 800))),
            // With hooks off every stop goes through, which proves nothing.
            (None, None) => Reading::fail("it stopped, but no stop hook fired"),
            (None, Some(_)) => Reading::pass("the stop hook fired, and the host asked no more"),
        }
    }

    pub fn denied(&self, expect: &Expect) -> Reading {
        match self.fired {
            None => Reading::fail("no hook fired before the call"),
            Some(before) if self.failed_unseen || hooks::completion(self.events, before).is_some() => {
                Reading::fail("the call ran")
            }
            Some(_) => text::judge("the refusal", self.answer.unwrap_or_default(), expect),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_to_look_for_is_one_that_only_an_expansion_sends() {
        for (file, source, line) in [
            (
                "a.md",
                "---\r\ndescription: A very long description indeed\r\n---\r\nRun the doctor now.\r\n",
                Some("Run the doctor now."),
            ),
            ("a.md", "Test $ARGUMENTS and report on it: !`some very long command line`", Some("and report on it:")),
            (
                "a.toml",
                "description = 'd'\nprompt = '''\nLook at {{args}} with great care\n'''",
                Some("with great care"),
            ),
            ("a.md", "---\ndescription: Say the same thing\n---\nSay the same thing\n", None),
            ("a.md", "$ARGUMENTS", None),
        ] {
            assert_eq!(telling_line(file.as_ref(), source).as_deref(), line, "{source}");
        }
    }
}
