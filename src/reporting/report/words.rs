//! Codes and recorded text, as a reader should see them.

use smtw_base::redact::redact;
use smtw_base::text::{clip, one_line, printable};
use smtw_project::checks::{Run, Strength};
use smtw_project::ledger::Turn;

/// Several lines of someone's text. The template escapes it.
pub fn prose(text: &str) -> String {
    printable(&clip(text.trim(), 700))
}

/// Lines from one of the project's files, which no ledger has cleaned of secrets.
pub fn source(text: &str) -> String {
    printable(&clip(&redact(&clip(text, 6000)), 1500))
}

/// Such as `claude 5f1c2a90`.
pub fn session(turn: &Turn) -> Option<String> {
    let who = turn.who.as_ref()?;
    // Both ends of a long id, because some hosts start theirs with the time.
    let id: Vec<char> = who.session.chars().collect();
    let short = if id.len() <= 14 { id } else { [&id[..4], &['…'], &id[id.len() - 6..]].concat() };
    Some(one_line(&format!("{} {}", who.agent, String::from_iter(short)), 60))
}

pub fn result(run: &Run) -> String {
    let weaker = match run.strength {
        Strength::Tests => "",
        Strength::TestScript => "; the test script's exit status only",
        Strength::Build => "; a build, not tests",
        Strength::Script => "; a run of the script, not tests",
    };
    crate::reporting::timeline::outcome(run.verdict, run.counts) + weaker
}

/// `stop.verification_missing` becomes `Verification missing`.
pub fn gate(code: &str) -> String {
    sentence(&one_line(&code.rsplit('.').next().unwrap_or(code).replace('_', " "), 80))
}

pub fn denial(code: &str) -> String {
    match code {
        "persons_work" => "Would destroy your uncommitted work".into(),
        "ignored_file" => "Would destroy a file that git ignores".into(),
        "outside_project" => "Would destroy a file outside the project".into(),
        "people_only" => "Only a person may run it".into(),
        _ if code.starts_with("peer_") => "Would destroy another agent's work".into(),
        _ if code.starts_with("parse_unable") => "What it would destroy could not be worked out".into(),
        _ if code.ends_with("_protected") => "Would change a protected file".into(),
        _ => gate(code),
    }
}

pub fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
