//! Bringing the last scan up to date.

use super::path_list::PathList;
use super::probe::{FILES_PER_THREAD, Probe, probe};
use super::rules::{self, Rules};
use super::seed::Seed;
use super::snapshot::Tree;
use super::stat::{self, Kind};
use super::walk::{Unread, Walk, Walked};
use super::{ContentId, committed, index};
use crate::project::Project;
use anyhow::{Context, Result};
use smtw_base::clock::{self, Micros};
use smtw_base::paths;
use smtw_base::{files, parallel};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Reading a small file costs about this many stats.
const STATS_PER_READ: usize = 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub path: String,
    pub before: ContentId,
    pub after: ContentId,
    pub at: Micros,
    /// The file has no time of its own, because it was deleted or its folder moved. It changed at `at` or earlier.
    pub at_latest: bool,
}

pub struct Scan {
    pub tree: Tree,
    /// Since the last scan. After a cold one, the files touched since `since`, against git's index.
    pub differences: Vec<Difference>,
    /// There was no usable cache.
    pub cold: bool,
    /// Files that there was no time to read. The next scan goes on with them.
    pub unread: usize,
    /// The files that had to be read, because neither the cache nor git knew their content.
    pub read: Vec<String>,
    modified: bool,
    cache: PathBuf,
}

impl Scan {
    /// Call it once the differences are on record: the next scan will not report them again.
    pub fn save(&self) -> std::io::Result<()> {
        if self.modified { files::write_cache(&self.cache, &self.tree.encode()) } else { Ok(()) }
    }
}

pub fn scan(project: &Project, since: Micros, deadline: Instant) -> Result<Scan> {
    let (root, began) = (project.root.as_path(), clock::file_now());
    let cache = project.state.join("cache/tree");
    let cached = std::fs::read(&cache).ok().and_then(|bytes| Tree::decode(&bytes));
    let cold = cached.is_none();
    let mut tree = cached.unwrap_or_default();

    let git_dir = index::git_dir(root);
    let index_entries = git_dir.as_deref().map_or(0, index::entry_count);
    let head_stamp = git_dir.as_deref().map_or(0, committed::head_stamp);
    let mut settings = std::mem::take(&mut tree.settings);
    let reconfigured = settings.refresh(root, git_dir.as_deref());
    let rules = Rules::new(root, &project.state, git_dir, &settings)?;
    let open_root = stat::Folder::open(root).context("the project's folder is gone")?;
    let probes = probe(&open_root, &tree.folders);

    let rules_stamp = rules.stamp();
    let mut afresh = rules_stamp != tree.rules_stamp;
    let recount = afresh || index_entries != tree.index_entries || probes.contains(&Probe::NewRules);
    let mut scan = Scan {
        tree: Tree::default(),
        differences: Vec::new(),
        cold,
        unread: 0,
        read: Vec::new(),
        modified: true,
        cache,
    };
    let head_moved = head_stamp != tree.head_stamp;
    if !recount && !head_moved && probes.iter().all(|&probe| probe == Probe::Same) {
        return Ok(Scan { tree: Tree { settings, ..tree }, modified: reconfigured, ..scan });
    }

    let (walked, seed) = std::thread::scope(|threads| {
        let read_seed = || Seed::read(root, index_entries as usize, &settings);
        let seed = (cold && index_entries > 0).then(|| threads.spawn(read_seed));
        if recount {
            let tracked =
                if index_entries > 0 { index::tracked_ignored(root, rules::SKIPPED) } else { PathList::default() };
            afresh |= tracked != tree.tracked_ignored;
            tree.tracked_ignored = tracked;
        }
        let old = std::mem::take(&mut tree.folders).into_iter().zip(probes.iter().map(|&probe| probe == Probe::Same));
        let walked = Walk { root, rules, tracked_ignored: &tree.tracked_ignored, began, deadline }.run(old, afresh);
        (walked, seed.and_then(|thread| thread.join().ok()).unwrap_or_default())
    });
    let Walked { mut folders, unread, mut left } = walked?;

    let path_of = |unread: &Unread| folders[unread.folder].path_of(&folders[unread.folder].files[unread.file]);
    let found = parallel::map(&unread, unread.len() * STATS_PER_READ / FILES_PER_THREAD, |unread| {
        let (path, stat) = (path_of(unread), &unread.stat);
        let indexed = seed.get(path);
        let id = match indexed.filter(|&entry| seed.vouches(entry, stat, began)) {
            Some(entry) => Some(entry.id),
            None => (Instant::now() < deadline).then(|| ContentId::of_file(&paths::on_disk(root, path))),
        };
        (id, indexed.map(|entry| entry.id))
    });
    for (unread, (id, indexed)) in unread.iter().zip(found) {
        let folder = &mut folders[unread.folder];
        let file = &mut folder.files[unread.file];
        file.id = id.unwrap_or(ContentId::UNKNOWN);
        file.committed &= file.id == unread.before;
        if id.is_none() {
            (file.stamp, scan.unread) = (stat::UNTRUSTED, scan.unread + 1);
        }
        let (file, at) = (*file, unread.stat.changed.max(unread.arrived.unwrap_or(0)));
        let path = folder.path_of(&file);
        if unread.before != file.id && indexed != Some(file.id) {
            scan.read.push(path.to_owned());
        }
        if if cold { unread.stat.changed >= since } else { unread.before != file.id } {
            let indexed = indexed.filter(|&id| id != file.id);
            let before = if cold { indexed.unwrap_or(ContentId::UNKNOWN) } else { unread.before };
            let at_latest = at > unread.stat.changed && unread.stat.changed < since;
            let at = if at_latest { at } else { unread.stat.changed };
            scan.differences.push(Difference { path: path.to_owned(), before, after: file.id, at, at_latest });
        }
    }
    left.extend(seed.unclean());
    scan.differences.extend(left.into_iter().filter_map(|(path, before)| Difference::deletion(root, path, before)));

    folders.sort_by(|a, b| a.path.cmp(&b.path));
    scan.tree =
        Tree { rules_stamp, settings, head_stamp, index_entries, tracked_ignored: tree.tracked_ignored, folders };
    if head_moved || head_stamp != 0 && scan.read.len() > committed::FEW {
        committed::mark(root, &mut scan.tree);
    }
    Ok(scan)
}

impl Difference {
    /// `None` if the file may still be there: it has only become ignored, or its folder is closed to us.
    pub fn deletion(root: &Path, path: String, before: ContentId) -> Option<Self> {
        let full = paths::on_disk(root, &path);
        let is_closed = || full.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::PermissionDenied);
        if stat::of_path(&full).map_or_else(is_closed, |stat| stat.kind == Kind::File) {
            return None;
        }
        let at = full.ancestors().find_map(stat::changed_at)?;
        Some(Self { path, before, after: ContentId::ABSENT, at, at_latest: true })
    }
}
