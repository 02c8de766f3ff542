//! Whether a file that is gone was moved. A `mv` that names it is not enough: that may have found it gone already, and
//! another program may have destroyed it where it arrived.

use super::losses::Since;
use smtw_base::paths;
use smtw_project::ledger::{Author, Version, Window};
use smtw_project::tree::{self, ContentId};

/// Whether this call moved the content away from `path`, and nothing but edits has happened to it since.
pub fn took_away(since: &Since, call: &Window, path: &str, content: ContentId) -> bool {
    // A destination is the file's new name, or that of a folder above it, or a folder that either went into.
    let tails = || path.match_indices('/').map(|(slash, _)| &path[slash + 1..]).chain([path]);
    let places = call.paths.iter().flat_map(|to| tails().map(|tail| paths::join(to, tail)).chain([to.clone()]));
    let lies_there = |place: String| match since.tree.id(&place) {
        Some(now) => now == content || was_only_edited(since, &place, content),
        // No record follows a file that is ignored, or outside the project.
        None => {
            let file = paths::on_disk(&since.project.root, &place);
            file.is_file() && (tree::changed_at(&file) >= Some(call.from) || ContentId::of_file(&file) == content)
        }
    };
    since.calls.moves_files(call) && places.filter(|place| place != path).any(lies_there)
}

fn was_only_edited(since: &Since, path: &str, content: ContentId) -> bool {
    let is_an_edit = |version: &&Version| {
        let mut unknown = since.calls.windows.iter().filter(|window| window.writes.anything);
        version.by == Author::Named && !unknown.any(|window| window.holds(version.when))
    };
    since.work.files.get(path).is_some_and(|file| {
        let edits = file.versions.iter().rev().take_while(is_an_edit).count();
        (file.versions.len() - edits..file.versions.len()).any(|edit| file.before(edit) == content)
    })
}
