//! A copy of someone's file is theirs only while it stands in for the original. Beside the original, it is a backup.

use super::OwnerFacts;
use smtw_project::ledger::{FileHistory, Version, Work};
use smtw_project::tree::ContentId;
use std::collections::HashMap;

/// The contents that a session replaced and did not move elsewhere, each with the first file to have held it.
pub struct Removed(HashMap<ContentId, Original>);

struct Original {
    path: String,
    /// The position from which it held the content.
    since: u64,
    /// What took the content's place.
    then: ContentId,
}

impl Removed {
    pub fn by(work: &Work) -> Self {
        let mut removed = HashMap::<ContentId, Original>::new();
        for (path, file) in &work.files {
            for (at, version) in file.versions.iter().enumerate().filter(|(_, version)| version.by.is_owed()) {
                let since = at.checked_sub(1).map_or(0, |previous| file.versions[previous].position);
                if removed.get(&file.before(at)).is_none_or(|first| since < first.since) {
                    removed.insert(file.before(at), Original { path: path.clone(), since, then: version.id });
                }
            }
        }
        let versions = work.files.values().flat_map(|file| &file.versions);
        let moved = versions.filter(|version| version.from.is_some()).map(|version| version.id);
        for content in moved.chain([ContentId::ABSENT, ContentId::UNKNOWN, ContentId::of_bytes(b"")]) {
            removed.remove(&content);
        }
        Self(removed)
    }

    /// The file that this version was copied from, if that has since been deleted or discarded.
    pub(super) fn original_of(&self, copy: &Version, knowledge: &dyn OwnerFacts) -> Option<&str> {
        let Original { path, then, .. } = self.0.get(&copy.id).filter(|original| original.since < copy.position)?;
        let was_discarded = || knowledge.is_committed(path, *then) && !knowledge.still_holds(path, copy.id, copy.when);
        (!then.exists() || was_discarded()).then_some(path)
    }
}

/// Whether content that seemed to move here was only copied: the file that it came from was edited, and has it still.
pub fn is_a_backup(version: &Version, work: &Work, knowledge: &dyn OwnerFacts) -> bool {
    // A file that was moved away and then written anew is the session's own, so nothing else would guard the content.
    let was_only_edited = |file: &FileHistory| {
        let held_until = (0..file.versions.len()).rfind(|&at| file.before(at) == version.id);
        held_until.is_some_and(|at| file.versions[at..].iter().all(|it| it.id.exists() && it.from.is_none()))
    };
    let origin = version.from.as_ref().filter(|&from| work.files.get(from).is_some_and(was_only_edited));
    origin.is_some_and(|from| knowledge.still_holds(from, version.id, version.when))
}
