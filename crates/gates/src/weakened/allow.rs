//! `smtw: allow <reason>`, which discloses a finding to `smtw audit`.

use super::{Change, Finding};

/// The reason that a line gives. Without one it allows nothing.
pub fn reason(line: &str) -> Option<&str> {
    let at = line.to_ascii_lowercase().find("smtw:")?;
    let (before, rest) = (line[..at].trim_end(), line[at + "smtw:".len()..].trim_start());
    let (verb, reason) = rest.split_once([' ', '\t', ':'])?;
    let stands_apart = before.is_empty() || before.ends_with(['#', '/', '*', ';', '-']);
    let reason = reason.trim().trim_end_matches("*/").trim_end_matches("-->").trim();
    (verb.eq_ignore_ascii_case("allow") && stands_apart && reason.contains(char::is_alphanumeric)).then_some(reason)
}

/// The reason in a comment that this change added: in or just above the test, or for what is gone, anywhere in
/// the file.
pub fn in_comment<'a>(finding: &Finding, change: &Change, comments: &[(usize, &'a str)]) -> Option<&'a str> {
    let (old, new) = (change.old.as_deref().unwrap_or(""), change.new.as_deref()?);
    let is_near = |number: usize| {
        finding.span.as_ref().is_none_or(|span| span.contains(&number) || (number..=number + 1).contains(&finding.line))
    };
    let count = |text: &str, line: &str| text.lines().filter(|other| other.trim() == line.trim()).count();
    let mut lines = comments.iter().filter(|(number, _)| is_near(*number));
    lines.find_map(|(_, line)| reason(line).filter(|_| count(new, line) > count(old, line)))
}

/// The lines of a file that give a reason, with their numbers.
pub fn comments(change: &Change) -> Vec<(usize, &str)> {
    let lines = (1..).zip(change.new.as_deref().unwrap_or("").lines());
    lines.filter(|(_, line)| reason(line).is_some()).collect()
}
