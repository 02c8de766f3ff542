//! Which folders have changed since the last scan, at the price of one stat per file.

use super::snapshot::{File, Folder};
use super::stat;
use smtw_base::parallel;

/// Below this many files, starting a thread costs more than it saves. A larger folder is shared out in pieces.
pub const FILES_PER_THREAD: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Probe {
    Same,
    Changed,
    NewRules,
}

/// One answer for each folder.
pub fn probe(root: &stat::Folder, folders: &[Folder]) -> Vec<Probe> {
    let mut pieces = Vec::with_capacity(folders.len());
    for (number, folder) in folders.iter().enumerate() {
        pieces.extend((0..folder.files.len().max(1)).step_by(FILES_PER_THREAD).map(|start| (number, start)));
    }
    let weight: usize = folders.iter().map(|folder| folder.files.len()).sum();
    let found =
        parallel::map(&pieces, weight / FILES_PER_THREAD, |&(number, start)| piece(root, &folders[number], start));
    let mut probes = vec![Probe::Same; folders.len()];
    for ((number, _), probe) in pieces.into_iter().zip(found) {
        probes[number] = probe.max(probes[number]);
    }
    probes
}

fn piece(root: &stat::Folder, folder: &Folder, start: usize) -> Probe {
    let Some(open) = root.child(&folder.path) else { return Probe::Changed };
    let stamp = |stat: Option<stat::Stat>| stat.map(|stat| stat.stamp);
    let same_names = stamp(open.itself()) == Some(folder.stamp);
    let is_same = |file: &File| stamp(open.stat(folder.name_of(file))) == Some(file.stamp);
    if (folder.ignore_stamp.is_some() || !same_names) && stamp(open.stat(".gitignore")) != folder.ignore_stamp {
        Probe::NewRules
    } else if same_names && folder.files[start..].iter().take(FILES_PER_THREAD).all(is_same) {
        Probe::Same
    } else {
        Probe::Changed
    }
}
