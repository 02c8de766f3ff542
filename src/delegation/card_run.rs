//! Whether a card's own command passed, on the work as it now stands.

use crate::reporting::history::review::Reviewed;
use smtw_base::clock::Micros;
use smtw_base::redact::redact;
use smtw_base::text::{clip, few};
use smtw_project::checks::Verdict;
use smtw_project::ledger::{FileHistory, Ledger, Record};
use smtw_project::policy;

/// As much of a line as a ledger keeps.
const RECORDED: usize = 400;

/// Why the latest run of exactly `line` since that time is no proof. `None` if it is.
pub fn fault(line: &str, since: Micros, sessions: &[&Reviewed]) -> Option<String> {
    let latest = sessions.iter().filter_map(|session| latest_run(&session.ledger, line)).max();
    let Some((began, passed)) = latest.filter(|(began, _)| *began >= since) else {
        return Some("has not been run since the card was written".into());
    };
    if !passed {
        return Some("did not pass".into());
    }
    let is_stale = |file: &FileHistory| {
        let seen = file.versions.iter().take_while(|version| version.when <= began).count();
        file.before(seen) != file.now() && file.versions[seen..].iter().any(|version| version.by.is_owed())
    };
    let files = sessions.iter().flat_map(|session| &session.work.files);
    let stale = files.filter(|(path, file)| !path.starts_with("../") && !policy::is_never_owed(path) && is_stale(file));
    let stale = few(stale.map(|(path, _)| path), 5);
    (!stale.is_empty()).then(|| format!("passed, but {stale} changed afterwards"))
}

/// The time of the content that it saw, and whether it passed. A line that runs no known check goes by its status.
fn latest_run(ledger: &Ledger, line: &str) -> Option<(Micros, bool)> {
    let line = redact(line);
    let is_it = |recorded: &str| recorded.trim() == line || recorded == clip(&line, RECORDED);
    let (mut open, mut latest, mut just_closed) = (None, None, false);
    for entry in crate::reporting::history::events(ledger).ok()?.flatten() {
        match entry.record {
            Record::CallOpened(call) => {
                just_closed = false;
                if is_it(&call.what) {
                    open = Some((call.id, entry.at));
                }
            }
            Record::CallClosed { id, exit, .. } => {
                let closed = open.take_if(|(opened, _)| *opened == id);
                just_closed = closed.is_some();
                latest = closed.map(|(_, began)| (began, exit == Some(0))).or(latest);
            }
            Record::Ran(ran) if !ran.borrowed => {
                let passed = ran.run.verdict == Verdict::Passed;
                if is_it(&ran.run.command) && ran.run.dir.is_empty() {
                    latest = Some((ran.as_of, passed));
                } else if just_closed {
                    latest = latest.map(|(began, so_far)| (began, so_far && passed));
                }
            }
            _ => {}
        }
    }
    latest
}
