//! Whether a fix was investigated: the fault was seen and then seen gone, or the reasoning was written down.

use smtw_project::checks::Verdict;
use smtw_project::ledger::Record;
use smtw_syntax::prose;

/// A shell's statuses for a command that it could not start.
const NOT_STARTED: [i32; 2] = [126, 127];

/// Reads a session's records in order. `exercises` tells a line that runs code from one that only reads or edits.
pub fn is_shown(records: impl Iterator<Item = Record>, exercises: impl Fn(&str) -> bool) -> bool {
    let (mut fault_seen, mut shown) = (false, false);
    let mut open: Vec<(String, String)> = Vec::new();
    let mut failed_lines: Vec<String> = Vec::new();
    for record in records {
        match record {
            // A failure from an earlier turn still counts, unless a pass has come since.
            Record::Prompt { request, .. } => {
                (fault_seen, shown) = (fault_seen && !shown || request.pasted_failure, false);
            }
            Record::CallOpened(call) => open.push((call.id, call.what)),
            Record::CallClosed { id, exit, .. } => {
                let Some(index) = open.iter().rposition(|(open, _)| *open == id) else { continue };
                let (_, line) = open.swap_remove(index);
                match exit {
                    Some(0) => shown |= fault_seen && failed_lines.contains(&line),
                    Some(code) if !NOT_STARTED.contains(&code) && exercises(&line) => {
                        fault_seen = true;
                        failed_lines.push(line);
                    }
                    _ => {}
                }
            }
            Record::Ran(ran) if ran.run.verdict == Verdict::Failed => fault_seen = true,
            Record::Ran(ran) if ran.run.verdict == Verdict::Passed => shown |= fault_seen,
            Record::Stopped { message, .. } => shown |= prose::shows_investigation(&message),
            _ => {}
        }
    }
    shown
}
