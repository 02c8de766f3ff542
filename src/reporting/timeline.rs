//! A ledger's records in words.

use smtw_base::text::few;
use smtw_project::checks::Verdict;
use smtw_project::ledger::{Author, Record};
use smtw_syntax::runners::Counts;

/// Such as `passed (3 passed, 1 skipped)`.
pub fn outcome(verdict: Verdict, counts: Option<Counts>) -> String {
    let word = match verdict {
        Verdict::Passed => "passed",
        Verdict::Failed => "failed",
        Verdict::CouldNotStart => "could not start",
        Verdict::NothingRan => "ran no tests",
        Verdict::Unknown | Verdict::Unconfirmed => "gave no readable result",
    };
    let Counts { passed, failed, skipped } = counts.unwrap_or_default();
    let parts =
        [(passed, "passed"), (failed, "failed"), (skipped, "skipped")].into_iter().filter(|(count, _)| *count > 0);
    match parts.map(|(count, word)| format!("{count} {word}")).collect::<Vec<_>>() {
        parts if parts.is_empty() => word.into(),
        parts => format!("{word} ({})", parts.join(", ")),
    }
}

/// A kind and a description, or `None` for a record that is only bookkeeping. The text is not yet made printable.
pub fn describe(record: &Record) -> Option<(&'static str, String)> {
    Some(match record {
        Record::Started { host, .. } => ("start", host.clone()),
        Record::Continues { ledger } => ("start", format!("carries on {ledger}")),
        Record::Ended => ("end", String::new()),
        Record::Prompt { text, .. } => ("prompt", text.clone()),
        Record::CallOpened(call) if call.what != "edit" => ("call", call.what.clone()),
        Record::CallDetached { .. } => ("call", "goes on in the background".into()),
        Record::Changed(change) if change.when > 0 => {
            let kind = match (change.before.exists(), change.after.exists()) {
                (false, _) => "create",
                (_, false) => "delete",
                _ => "edit",
            };
            let by = match change.by {
                Author::Named | Author::Window => "",
                Author::Formatter => " (by a formatter)",
                Author::Git | Author::Stash => " (by git)",
                Author::Check => " (by a check)",
                Author::Other => " (by someone else)",
            };
            (kind, format!("{}{by}", change.path))
        }
        Record::RemoteChanged { host } => ("edit", format!("on {host}")),
        Record::Ran(ran) => {
            let whose = if ran.borrowed { ", run by someone else" } else { "" };
            ("run", format!("`{}` {}{whose}", ran.run.command, outcome(ran.run.verdict, ran.run.counts)))
        }
        Record::Blocked { reason, .. } => ("block", reason.clone()),
        Record::Denied { command, code, asked, .. } => {
            (if *asked { "ask" } else { "deny" }, format!("`{command}` ({code})"))
        }
        Record::GaveWay { reason, .. } => ("gave way", reason.clone()),
        Record::Observed => ("observe", "smtw is only observing, so that went through".into()),
        Record::Disputed { codes, .. } => ("wrong", format!("reported as wrong: {}", few(codes, 8))),
        Record::Noticed { text, .. } => ("notice", text.clone()),
        Record::Stopped { message, refusal: None, .. } => ("stop", message.clone()),
        Record::Stopped { message, .. } => ("sent back", message.clone()),
        Record::Waived { paths, reason } => ("waive", format!("{} {reason}", few(paths, 8))),
        Record::Released { paths } => ("release", few(paths, 8)),
        _ => return None,
    })
}
