//! Uncommitted work that only git's stashes hold. A script or a rewrite of history can drop those too.

use super::blobs::{self, Kept};
use super::losses::{Finding, Search, Since, Verdict};
use smtw_base::clock::{self, Micros};
use smtw_base::{git, paths};
use smtw_project::Project;
use smtw_project::stores::inventory::How;
use smtw_project::stores::undo::Item;
use smtw_project::tree;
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
    let changes = "log --no-walk --first-parent -m --root --format=".split(' ');
    blobs::keep(project, &git::list(&project.root, changes.chain(commits).chain(blobs::LISTING))?, |_, _| true)
}

/// What the stashes no longer hold, after a program that the guard could not read. An entry holds one version of a
/// file, so there is a list for each. `changed` is when a stash last came or went.
pub fn findings(since: &Since, search: &Search, before: &[Item], now: &[Item], changed: Micros) -> Vec<Vec<Finding>> {
    let Some(latest) = since.calls.latest_unknown_program(0..=clock::now()) else { return Vec::new() };
    let during = since.calls.windows.iter().rfind(|window| window.writes.anything && window.holds(changed));
    let held: HashSet<_> = now.iter().map(|item| (&item.path, item.content)).collect();
    let is_gone = |item: &&Item| {
        !held.contains(&(&item.path, item.content))
            && search.content(&item.path) != item.content
            && !search.git.is_committed(&item.path, item.content)
    };
    let finding = |item: &Item| {
        // A stash that was applied over other changes leaves the file with new content.
        let may_be_applied = tree::changed_at(&paths::on_disk(&since.project.root, &item.path)) > Some(since.at);
        let is_lost = during.is_some() && !may_be_applied;
        let verdict = if is_lost { Verdict::Lost(How::Destroyed) } else { Verdict::Unattributed };
        Finding { item: item.clone(), has_copy: true, verdict, call: Some(during.unwrap_or(latest).id.clone()) }
    };
    let (mut lists, mut versions) = (Vec::<Vec<Finding>>::new(), HashMap::<&str, usize>::new());
    for item in before.iter().filter(is_gone) {
        let version = *versions.entry(&item.path).and_modify(|count| *count += 1).or_default();
        lists.resize_with(lists.len().max(version + 1), Vec::new);
        lists[version].push(finding(item));
    }
    // The newest stash's is saved last, so that a plain `undo` brings it back.
    lists.reverse();
    lists
}
