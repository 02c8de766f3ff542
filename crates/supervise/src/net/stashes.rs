//! Uncommitted work that only git's stashes hold. A script or a rewrite of history can drop those too.

use super::blobs::{self, Kept};
use super::losses::{Finding, Search, Since, Verdict};
use super::moves;
use smtw_base::clock::{self, Micros};
use smtw_base::git;
use smtw_project::Project;
use smtw_project::stores::inventory::{How, InGit};
use smtw_project::tree::ContentId;
use std::collections::{HashMap, HashSet};

/// Copies each file that a stash changes or adds.
pub fn keep(project: &Project) -> anyhow::Result<Kept> {
    let list = ["rev-list", "--ignore-missing", "--walk-reflogs", "--parents", "refs/stash", "--"];
    let stashes = git::text(&project.root, list)?;
    // Untracked files are in a stash's third parent.
    let commits: Vec<&str> = stashes.lines().flat_map(|line| line.split(' ').step_by(3)).collect();
    if commits.is_empty() {
        return Ok(Kept::default());
    }
    let changes = "--no-walk --first-parent -m --root --format=".split(' ').chain(commits).chain(blobs::LISTING);
    blobs::keep(project, git::changes(&project.root, "log", changes)?)
}

/// What the stashes no longer hold, after a program that the guard could not read. An entry holds one version of a
/// file, so there is a list for each. `changed` is when a stash last came or went.
pub fn findings(since: &Since, search: &Search, before: &[InGit], now: &[InGit], changed: Micros) -> Vec<Vec<Finding>> {
    let Some(latest) = since.calls.latest_unknown_program(0..=clock::now()) else { return Vec::new() };
    let unknown_at = |time| since.calls.windows.iter().rfind(|window| window.writes.anything && window.holds(time));
    let was_popped = since.calls.windows.iter().any(|window| window.writes.stash && window.holds(changed));
    let held: HashSet<_> = now.iter().map(|InGit { item, .. }| (&item.path, item.content)).collect();
    let is_gone = |InGit { item, .. }: &&InGit| {
        !held.contains(&(&item.path, item.content))
            && search.content(&item.path) != item.content
            && !search.git.is_committed(&item.path, item.content)
    };
    let finding = |stashed: &InGit| {
        let item = stashed.item.clone();
        // It went with its stash, or from the file after that was popped.
        let during = unknown_at(changed).or_else(|| unknown_at(search.time_of(&item.path)).filter(|_| was_popped));
        let verdict = match during.filter(|_| !may_be_applied(since, search, stashed, now)) {
            Some(_) if search.is_own(&item.path, item.content) => Verdict::Own,
            Some(_) => Verdict::Lost(How::Destroyed),
            None => Verdict::Unattributed,
        };
        Finding { item, has_copy: true, verdict, call: Some(during.unwrap_or(latest).id.clone()) }
    };
    let (mut lists, mut versions) = (Vec::<Vec<Finding>>::new(), HashMap::<&str, usize>::new());
    for stashed in before.iter().filter(is_gone) {
        let version = *versions.entry(&stashed.item.path).and_modify(|count| *count += 1).or_default();
        lists.resize_with(lists.len().max(version + 1), Vec::new);
        lists[version].push(finding(stashed));
    }
    // The newest stash's is saved last, so that a plain `undo` brings it back.
    lists.reverse();
    lists
}

/// A stash that is applied over other changes gives new content, which may then be edited, committed or stashed again.
fn may_be_applied(since: &Since, search: &Search, stashed: &InGit, stashes: &[InGit]) -> bool {
    let path = stashed.item.path.as_str();
    let committed = search.git.later_versions(path).into_iter().map(|bytes| ContentId::of_bytes(&bytes));
    let stashed_again = stashes.iter().filter(|other| other.item.path == path).map(|other| other.item.content);
    let mut places = [search.content(path)]
        .into_iter()
        .chain(moves::before_edits(since, path))
        .chain(stashed_again)
        .chain(committed);
    let has_changed = || search.time_of(path) > since.at;
    let lives_on_in = blobs::lives_on_in(search, stashed);
    places.any(|content| lives_on_in(content).unwrap_or_else(has_changed))
}
