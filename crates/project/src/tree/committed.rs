//! Which files the last commit holds as they are. Git is asked only when `HEAD` has moved or much has changed; in
//! between, a file that changes counts as uncommitted.

use super::{ContentId, Tree, index, lfs, stat};
use foldhash::HashSet;
use smtw_base::{git, paths};
use std::path::Path;

/// Taking this many files for uncommitted costs less than asking git about them.
pub const FEW: usize = 32;

/// Changes when `HEAD` names another commit.
pub fn head_stamp(git_dir: &Path) -> u64 {
    let head = std::fs::read_to_string(git_dir.join("HEAD")).unwrap_or_default();
    let common = git::common_dir(git_dir);
    let branch = head.strip_prefix("ref: ").and_then(|name| stat::of_path(&common.join(name.trim())));
    let elsewhere = || {
        let places = [common.join("packed-refs"), common.join("reftable/tables.list"), git_dir.join("reftable")];
        stat::mix(places.iter().filter_map(|place| stat::of_path(place)).map(|stat| stat.stamp))
    };
    stat::mix(head.bytes().map(u64::from).chain([branch.map_or_else(elsewhere, |stat| stat.stamp)]))
}

/// Where git cannot tell, as before the first commit, nothing counts as committed.
pub fn mark(root: &Path, tree: &mut Tree) {
    tree.folders.iter_mut().flat_map(|folder| &mut folder.files).for_each(|file| file.committed = false);
    mark_checkout(root, "", tree);
}

/// `checkout` is the root, or a submodule.
fn mark_checkout(root: &Path, checkout: &str, tree: &mut Tree) {
    let dir = paths::on_disk(root, checkout);
    let listing = index::listing(&dir, &["ls-tree", "-r", "-z", "HEAD"]).unwrap_or_default();
    let mut differing = Vec::new();
    // `<mode> <type> <id>\t<name>`
    for (fields, name) in listing.split_terminator('\0').filter_map(|line| line.split_once('\t')) {
        let path = paths::join(checkout, name);
        if fields.starts_with("160000") {
            // A repository with a `.git` folder of its own can be deleted along with its commits.
            if paths::on_disk(root, &path).join(".git").is_file() {
                mark_checkout(root, &path, tree);
            }
        } else if let Some(file) = tree.file_mut(&path) {
            file.committed = fields.rsplit(' ').next().and_then(|id| id.parse::<ContentId>().ok()) == Some(file.id);
            differing.extend((!file.committed).then_some(name));
        }
    }
    // A few large files are not cheap to copy.
    if differing.is_empty() || differing.len() <= FEW && lfs::store(&dir).is_none() {
        return;
    }
    // Converted line endings, a filter or SHA-256 give a clean file another id, so git's own view has to decide.
    let compare = ["diff-index", "-z", "--name-only", "--relative", "--ignore-submodules", "HEAD"];
    let dirty = index::listing(&dir, &tree.settings.without_filters(&compare));
    let Some((dirty, tags)) = dirty.zip(index::listing(&dir, &["ls-files", "-z", "-v"])) else { return };
    let not_looked_at =
        tags.split_terminator('\0').filter(|line| !line.starts_with('H')).filter_map(|line| line.get(2..));
    let dirty: HashSet<&str> = dirty.split_terminator('\0').chain(not_looked_at).collect();
    for name in differing.into_iter().filter(|name| !dirty.contains(name)) {
        tree.file_mut(&paths::join(checkout, name)).into_iter().for_each(|file| file.committed = true);
    }
}
