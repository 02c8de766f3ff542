//! A copy of someone's file is theirs only while it stands in for the original. Beside the original, it is a backup.

use super::OwnerFacts;
use smtw_project::ledger::{FileHistory, Version, Work};
use smtw_project::tree::ContentId;
use std::collections::HashMap;

/// The contents that a session's latest changes replaced and did not move elsewhere: each one's file, and since when it had held it.
pub struct Removed(HashMap<ContentId, (String, u64)>);

impl Removed {
    pub fn by(work: &Work) -> Self {
        let mut removed = HashMap::new();
        for (path, file) in &work.files {
            let Some(last) = file.versions.len().checked_sub(1).filter(|&at| file.versions[at].by.is_owed()) else {
                continue;
            };
            let since = last.checked_sub(1).map_or(0, |at| file.versions[at].position);
            let first = removed.entry(file.before(last)).or_insert_with(|| (path.clone(), since));
            if since < first.1 {
                *first = (path.clone(), since);
            }
        }
        let versions = work.files.values().flat_map(|file| &file.versions);
        let gone = [ContentId::ABSENT, ContentId::UNKNOWN, ContentId::of_bytes(b"")];
        for content in versions.filter(|version| version.from.is_some()).map(|version| version.id).chain(gone) {
            removed.remove(&content);
        }
        Self(removed)
    }

    /// The file that this version was copied from, if that has since been deleted or discarded.
    pub(super) fn original_of(&self, version: &Version, work: &Work, knowledge: &dyn OwnerFacts) -> Option<&str> {
        let (path, _) = self.0.get(&version.id).filter(|(_, since)| *since < version.position)?;
        let now = work.files[path].now();
        let is_gone = || knowledge.is_committed(path, now) && !knowledge.still_holds(path, version.id, version.when);
        (!now.exists() || is_gone()).then_some(path)
    }
}

/// Whether content that seemed to move here was only copied, since the file that it came from was edited and has it still.
pub fn is_a_backup(version: &Version, work: &Work, knowledge: &dyn OwnerFacts) -> bool {
    // A file that was moved away and then written anew is the session's own, so nothing else would guard the content.
    let was_only_edited = |file: &FileHistory| {
        let held_until = (0..file.versions.len()).rfind(|&at| file.before(at) == version.id);
        held_until.is_some_and(|at| file.versions[at..].iter().all(|it| it.id.exists() && it.from.is_none()))
    };
    let origin = version.from.as_ref().filter(|&from| work.files.get(from).is_some_and(was_only_edited));
    origin.is_some_and(|from| knowledge.still_holds(from, version.id, version.when))
}
