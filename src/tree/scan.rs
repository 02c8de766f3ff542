//! Bringing the last scan up to date, at the price of one stat per file.

use super::rules::{self, Rules};
use super::snapshot::{Folder, Tree};
use super::stat::{self, Kind};
use super::walk::{Unread, Walk, Walked};
use super::{ContentId, index, names};
use crate::project::Project;
use crate::util::clock::{self, Micros};
use crate::util::files;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

/// A larger file is known by its stamp, and never read.
const LARGEST_READ: u64 = 256 << 20;
/// Below this many files, starting a thread costs more than it saves.
const FILES_PER_THREAD: usize = 400;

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
    let rules = Rules::new(root, &project.state, git_dir)?;
    let open_root = stat::Folder::open(root).context("the project's folder is gone")?;
    let weight = tree.folders.iter().map(|folder| folder.files.len()).sum();
    let probes = in_parallel(&tree.folders, weight, |folder| probe(&open_root, folder));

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
    if !recount && probes.iter().all(|&probe| probe == Probe::Same) {
        return Ok(Scan { tree, modified: false, ..scan });
    }

    let (walked, seed) = std::thread::scope(|threads| {
        let seed = (cold && index_entries > 0).then(|| threads.spawn(|| Seed::read(root)));
        if recount {
            let tracked = if index_entries > 0 { index::tracked_ignored(root, rules::SKIPPED) } else { Vec::new() };
            afresh |= tracked != tree.tracked_ignored;
            tree.tracked_ignored = tracked;
        }
        let old = std::mem::take(&mut tree.folders).into_iter().zip(probes.iter().map(|&probe| probe == Probe::Same));
        let walked = Walk { root, rules, tracked_ignored: &tree.tracked_ignored, began, deadline }.run(old, afresh);
        (walked, seed.and_then(|thread| thread.join().ok()).unwrap_or_default())
    });
    let Walked { mut folders, unread, mut left } = walked?;

    let path_of = |unread: &Unread| folders[unread.folder].path_of(&folders[unread.folder].files[unread.file]);
    let ids = in_parallel(&unread, unread.len() * 20, |unread| match seed.id(path_of(unread), &unread.stat, began) {
        Some(id) => Some(id),
        None if unread.stat.size > LARGEST_READ => Some(ContentId::of_bytes(&unread.stat.stamp.to_le_bytes())),
        None => (Instant::now() < deadline).then(|| ContentId::of_file(&names::on_disk(root, path_of(unread)))),
    });
    for (unread, id) in unread.iter().zip(ids) {
        let folder = &mut folders[unread.folder];
        let file = &mut folder.files[unread.file];
        file.id = id.unwrap_or(ContentId::UNKNOWN);
        if id.is_none() {
            (file.stamp, scan.unread) = (stat::UNTRUSTED, scan.unread + 1);
        }
        let (file, at) = (*file, unread.stat.changed.max(unread.arrived.unwrap_or(0)));
        let path = folder.path_of(&file);
        if unread.before != file.id && seed.index.get(path).is_none_or(|entry| entry.id != file.id) {
            scan.read.push(path.to_owned());
        }
        if if cold { unread.stat.changed >= since } else { unread.before != file.id } {
            let indexed = seed.index.get(path).map(|entry| entry.id).filter(|&id| id != file.id);
            let before = if cold { indexed.unwrap_or(ContentId::UNKNOWN) } else { unread.before };
            let at_latest = at > unread.stat.changed && unread.stat.changed < since;
            let at = if at_latest { at } else { unread.stat.changed };
            scan.differences.push(Difference { path: path.to_owned(), before, after: file.id, at, at_latest });
        }
    }
    left.extend(seed.index.into_iter().filter(|(_, entry)| !entry.clean).map(|(path, entry)| (path, entry.id)));
    scan.differences.extend(left.into_iter().filter_map(|(path, before)| Difference::deletion(root, path, before)));

    folders.sort_by(|a, b| a.path.cmp(&b.path));
    scan.tree = Tree { rules_stamp, index_entries, tracked_ignored: tree.tracked_ignored, folders };
    Ok(scan)
}

impl Difference {
    /// `None` if the file is still there: it has only become ignored.
    pub fn deletion(root: &Path, path: String, before: ContentId) -> Option<Self> {
        let full = names::on_disk(root, &path);
        if stat::of_path(&full).is_some_and(|stat| stat.kind == Kind::File) {
            return None;
        }
        let at = full.ancestors().find_map(stat::changed_at)?;
        Some(Self { path, before, after: ContentId::ABSENT, at, at_latest: true })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Probe {
    Same,
    Changed,
    NewRules,
}

fn probe(root: &stat::Folder, folder: &Folder) -> Probe {
    let Some(open) = root.child(&folder.path) else { return Probe::Changed };
    let stamp = |stat: Option<stat::Stat>| stat.map(|stat| stat.stamp);
    let same_names = stamp(open.itself()) == Some(folder.stamp);
    if (folder.ignore_stamp.is_some() || !same_names) && stamp(open.stat(".gitignore")) != folder.ignore_stamp {
        Probe::NewRules
    } else if same_names && folder.files.iter().all(|file| stamp(open.stat(folder.name_of(file))) == Some(file.stamp)) {
        Probe::Same
    } else {
        Probe::Changed
    }
}

/// The hashes that git already holds, which spare a first scan from reading clean files.
#[derive(Default)]
struct Seed {
    index: std::collections::HashMap<String, index::Indexed>,
    sizes: Option<std::collections::HashMap<ContentId, u64>>,
}

impl Seed {
    fn read(root: &Path) -> Self {
        let index = index::read(root);
        Self { sizes: index::converted_sizes(root, &index), index }
    }

    fn id(&self, path: &str, stat: &stat::Stat, began: Micros) -> Option<ContentId> {
        let entry = self.index.get(path).filter(|entry| entry.clean && stat.stamp_to_keep(began) != stat::UNTRUSTED)?;
        self.sizes.as_ref().is_none_or(|sizes| sizes.get(&entry.id) == Some(&stat.size)).then_some(entry.id)
    }
}

/// Maps in order, on as many threads as `weight` files are worth.
fn in_parallel<T: Sync, R: Send>(items: &[T], weight: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if weight < 2 * FILES_PER_THREAD {
        return items.iter().map(work).collect();
    }
    let count = std::thread::available_parallelism().map_or(1, usize::from).min(weight / FILES_PER_THREAD).min(8);
    let batches: Vec<&[T]> = items.chunks(items.len().div_ceil(count * 64)).collect();
    let next = AtomicUsize::new(0);
    let take_batches = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        numbers.map_while(|n| Some((n, batches.get(n)?.iter().map(&work).collect()))).collect::<Vec<(usize, Vec<R>)>>()
    };
    let mut done = std::thread::scope(|threads| {
        let helpers: Vec<_> = (1..count).map(|_| threads.spawn(take_batches)).collect();
        let mut done = take_batches();
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_by_key(|(number, _)| *number);
    done.into_iter().flat_map(|(_, results)| results).collect()
}
