//! Recorded output that was recorded again.

use super::{Change, Finding, Kind, LONGEST_DIFF, paths};
use similar::{DiffOp, TextDiff};
use smtw_project::tree::ContentId;

/// Entries that were only added belong to new tests.
pub fn rerecorded(change: &Change) -> Option<Finding> {
    let (old, new) =
        (change.old.as_deref().filter(|_| paths::is_snapshot(&change.path))?, change.new.as_deref().unwrap_or(""));
    // insta notes where the assertion stands, which is no part of the expectation.
    let content = |text| str::lines(text).filter(|line| !line.starts_with("assertion_line:")).collect::<Vec<_>>();
    let (old, new) = (content(old), content(new));
    let diff = TextDiff::configure().timeout(LONGEST_DIFF).diff_slices(&old, &new);
    let starts_entry = |line: &&str| line.starts_with("exports[") || line.starts_with("# name:");
    let alters = |op: &&DiffOp| match op {
        DiffOp::Equal { .. } => false,
        DiffOp::Insert { .. } => !new[op.new_range()].iter().any(starts_entry),
        _ => true,
    };
    let first = diff.ops().iter().find(alters)?;
    let shown =
        |lines: &[&str]| lines.iter().map(|line| line.trim()).find(|line| !line.is_empty()).unwrap_or("").to_owned();
    let (before, after) = (shown(&old[first.old_range()]), shown(&new[first.new_range()]));
    Some(Finding {
        version: ContentId::of_bytes(new.concat().as_bytes()).to_string(),
        ..Finding::new(Kind::SnapshotChanged, &change.path, first.new_range().start + 1, &before, &after)
    })
}
