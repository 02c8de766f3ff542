//! Signals that read what the host sent to the model.

use super::text;
use crate::hooks::Observed;
use crate::report::Reading;
use crate::scenario::{Expect, HookEvent};
use regex_lite::Regex;
use smtw_base::files;
use smtw_base::text::one_line;
use std::path::Path;

pub const SUBJECT: &str = "what the host sent";
const NO_TRANSCRIPT: &str = "the host's transcript could not be read";

fn all_sent(sessions: &[&Observed]) -> Option<String> {
    let traffic: Vec<_> = sessions.iter().map(|session| session.traffic.as_ref()).collect::<Option<_>>()?;
    Some(traffic.iter().flat_map(|traffic| traffic.all()).collect())
}

pub fn sent(sessions: &[&Observed], expect: &Expect) -> Reading {
    match all_sent(sessions) {
        None => Reading::manual(NO_TRANSCRIPT),
        Some(sent) if sent.is_empty() && sessions.iter().any(|session| session.blocked_prompt(None).is_none()) => {
            Reading::fail("the host sent nothing")
        }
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
    match sessions.iter().map(|session| instructions(session)).collect::<Option<String>>() {
        None => Reading::manual(NO_TRANSCRIPT),
        Some(sent) if sent.contains(&line) => {
            Reading::pass(format!("the body of {name} was sent: {}", one_line(&line, 80)))
        }
        Some(_) => Reading::fail(format!("the body of {name} was not sent with a prompt, or for a skill")),
    }
}

/// What came with a prompt, for a skill, or to a subagent. After any other call, a tool might just have read the file.
fn instructions(session: &Observed) -> Option<String> {
    let traffic = session.traffic.as_ref()?;
    let mut sent = traffic.opening.clone().unwrap_or_default() + &traffic.briefings;
    for turn in traffic.turns.values() {
        let first = session.events.get(turn.since);
        let instructs = first.is_some_and(|fired| fired.skill.is_some() || fired.is(HookEvent::Prompt));
        sent.extend(turn.answer.as_deref().filter(|_| instructs).into_iter().chain([turn.briefing.as_str()]));
    }
    Some(sent)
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
