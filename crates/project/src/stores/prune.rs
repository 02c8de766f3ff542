//! Keeping the store within its limits. Each kind of copy has an allowance of its own, so that what an agent makes
//! never pushes out the person's work.

use super::inventory::{self, Inventory};
use super::undo::{Entry, entry};
use crate::project::Project;
use crate::tree::{ContentId, copies};
use foldhash::HashSet;
use smtw_base::clock::{self, DAY, Micros, SECOND};
use smtw_base::files;
use std::fs;
use std::path::Path;

const MIB: u64 = 1 << 20;
/// As long as a ledger, which may ask for any of them.
const KEPT_FOR: Micros = 30 * DAY;
const STAMP: &str = "pruned";
/// A file takes at least this much of the disk.
const BLOCK: u64 = 4 << 10;
/// Sources are small, and a baseline among them is worth more than a large file that nothing lists.
const SMALL: u64 = 256 << 10;

pub(super) struct Allowances {
    /// Entries with anything that may be the person's.
    pub entries: u64,
    /// Entries with the agent's output alone.
    pub agent_output: u64,
    /// Earlier versions, which only baselines and `undo --turn` ask for.
    pub versions: u64,
}

const ALLOWANCES: Allowances = Allowances { entries: 1024 * MIB, agent_output: 64 * MIB, versions: 64 * MIB };

/// At most once an hour. It also removes the stores of projects that have been out of use for as long as copies last.
pub fn prune_if_due(project: &Project) {
    if !project.store.exists() || age(&project.store.join(STAMP)).is_some_and(|age| (0..3600 * SECOND).contains(&age)) {
        return;
    }
    prune(project);
    let Some(stores) = project.store.parent() else { return };
    for other in files::names_in(stores).iter().map(|name| stores.join(name)) {
        let parts = [STAMP, "contents", "undo", "inventories"].map(|part| age(&other.join(part)));
        if parts[0].is_some() && parts.iter().flatten().all(|&age| age > KEPT_FOR + DAY) {
            let _ = fs::remove_dir_all(other);
        }
    }
}

pub fn prune(project: &Project) {
    prune_to(project, &ALLOWANCES);
}

/// Another hook may be pruning too, so a removal that fails is left for next time.
pub(super) fn prune_to(project: &Project, allowances: &Allowances) {
    let _ = files::write_cache(&project.store.join(STAMP), b"");
    for folder in [inventory::folder(project), entry::folder(project), project.store.join("damaged")] {
        let old = files::names_in(&folder).into_iter().map(|name| folder.join(name));
        old.filter(|file| age(file) > Some(KEPT_FOR)).for_each(|file| _ = fs::remove_file(file));
    }
    let listings: Option<Vec<_>> = Inventory::all(project).iter().map(Inventory::listing).collect();
    let Ok(names) = entry::names(project) else { return };
    // What cannot be read may list any copy.
    let mut is_sure = listings.is_some();
    let listed = listings.iter().flatten().flat_map(|listing| &listing.files);
    let mut needed: HashSet<ContentId> = listed.map(|file| file.item.content).collect();
    for listing in listings.iter().flatten() {
        needed.extend(listing.stashed.iter().chain(listing.staged.iter().flatten()).map(|held| held.item.content));
    }

    let mut entries: Vec<(&String, Entry)> = names.iter().map(|name| (name, Entry::read(project, name))).collect();
    entries.sort_by_key(|(_, entry)| entry.agent_output);
    let mut left = [allowances.entries, allowances.agent_output];
    let mut evicted = HashSet::default();
    for (name, entry) in entries {
        is_sure &= entry.version != 0;
        let contents = entry.items.iter().filter(|item| !needed.contains(&item.content));
        let size: u64 = contents.map(|item| item.bytes.max(BLOCK)).sum();
        let left = &mut left[usize::from(entry.agent_output)];
        let contents = entry.items.iter().map(|item| item.content);
        if size <= *left || Some(name) == names.first() {
            *left = left.saturating_sub(size);
            needed.extend(contents);
        } else {
            let _ = fs::remove_file(entry::folder(project).join(name));
            evicted.extend(contents);
        }
    }

    let folder = copies::folder(project);
    let mut versions = Vec::new();
    for name in files::names_in(&folder) {
        let id = name.parse::<ContentId>().unwrap_or_default();
        let file = folder.join(name);
        if let Some(metadata) = (!needed.contains(&id)).then(|| file.metadata().ok()).flatten() {
            let is_large = metadata.len() > SMALL;
            let age = age_of(&metadata).unwrap_or_default();
            versions.push((is_large, age, metadata.len().max(BLOCK), is_large && evicted.contains(&id), file));
        }
    }
    versions.sort_unstable();
    let mut total = 0;
    for (_, age, size, is_evicted, file) in versions {
        total += if is_evicted { 0 } else { size };
        // A copy is made a moment before the entry or inventory that lists it.
        let is_surplus = is_evicted || total > allowances.versions && age > 60 * SECOND;
        if is_surplus && is_sure || age > KEPT_FOR {
            let _ = fs::remove_file(file);
        }
    }
}

fn age(path: &Path) -> Option<Micros> {
    age_of(&path.metadata().ok()?)
}

fn age_of(metadata: &fs::Metadata) -> Option<Micros> {
    Some(clock::now() - clock::micros(metadata.modified().ok()?))
}
