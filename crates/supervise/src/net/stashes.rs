//! Uncommitted work that only git's stashes hold. A script or a rewrite of history can drop those too.

use super::losses::{Finding, Search, Since, Verdict};
use smtw_base::clock::{self, Micros};
use smtw_base::{git, paths};
use smtw_project::Project;
use smtw_project::stores::inventory::How;
use smtw_project::stores::undo::Item;
use smtw_project::tree::{self, ContentId, copies};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

/// What the stashes' files may come to.
const BUDGET: u64 = 128 << 20;
/// How many are read into memory at once.
const BATCH: usize = 16;
const LINK: u32 = 0o120_000;

fn list_file(project: &Project) -> Option<PathBuf> {
    let top = project.root.ancestors().find(|folder| folder.join(".git").exists())?;
    Some(git::common_dir(&git::own_dir(top)).join("logs/refs/stash"))
}

/// When a stash last came or went. 0 if there is none.
pub fn stamp(project: &Project) -> Micros {
    list_file(project).and_then(|file| tree::changed_at(&file)).unwrap_or(0)
}

/// Copies each file that a stash changes or adds. Gives those, and the names of any that are too large.
pub fn keep(project: &Project) -> anyhow::Result<(Vec<Item>, Vec<String>)> {
    let stashes = git::text(&project.root, ["rev-list", "--walk-reflogs", "--parents", "refs/stash", "--"]);
    let stashes = stashes.unwrap_or_default();
    // Untracked files are in a stash's third parent.
    let commits: Vec<&str> = stashes.lines().flat_map(|line| line.split(' ').step_by(3)).collect();
    if commits.is_empty() {
        return Ok(Default::default());
    }
    let changes = "log --no-walk --first-parent -m --root --raw -z --format= --no-abbrev --no-renames --relative";
    let listing = git::list(&project.root, changes.split(' ').chain(commits).chain(["--diff-filter=AMT", "--"]))?;
    // `:oldmode newmode oldid newid status`, then the path.
    let files = listing.as_chunks().0.iter().filter_map(|[header, path]| {
        let mut fields = header.split(' ');
        Some((path, u32::from_str_radix(fields.nth(1)?, 8).ok()?, fields.nth(1)?))
    });
    let files: Vec<_> = files.filter(|(_, mode, _)| *mode <= LINK).collect();
    let (mut kept, mut too_large, mut total) = (Vec::new(), Vec::new(), 0);
    for batch in files.chunks(BATCH) {
        let ids: Vec<&str> = batch.iter().map(|(.., id)| *id).collect();
        let largest = copies::LARGEST.min(BUDGET.saturating_sub(total));
        for (&(path, mode, _), bytes) in batch.iter().zip(git::blobs(&project.root, &ids, largest)?) {
            let Some(bytes) = bytes else {
                too_large.push(format!("{path} (in a stash)"));
                continue;
            };
            let (content, link) = (ContentId::of_bytes(&bytes), mode == LINK);
            copies::put(project, content, &bytes)?;
            total += bytes.len() as u64;
            let mode = (!link).then_some(mode & 0o777);
            kept.push(Item { path: path.clone(), link, mode, bytes: bytes.len() as u64, content });
        }
    }
    Ok((kept, too_large))
}

/// What the stashes no longer hold, after a program that the guard could not read. An entry holds one version of a
/// file, so there is a list for each.
pub fn findings(since: &Since, search: &Search, before: &[Item], now: &[Item]) -> Vec<Vec<Finding>> {
    let Some(latest) = since.calls.latest_unknown_program(0..=clock::now()) else { return Vec::new() };
    let when = list_file(since.project).and_then(|file| file.ancestors().find_map(tree::changed_at)).unwrap_or(0);
    let during = since.calls.windows.iter().rfind(|window| window.writes.anything && window.holds(when));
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
