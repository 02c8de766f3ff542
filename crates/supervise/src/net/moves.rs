//! Whether a file that is gone was moved. A `mv` that names it is not enough: that may have found it gone already, and
//! another program may have destroyed it where it arrived.

use super::losses::{Search, Since};
use smtw_base::paths;
use smtw_project::ledger::{Version, Window};
use smtw_project::tree::{self, ContentId};

/// Whether this call moved the content away from `path`, and nothing but edits has happened to it since.
pub fn took_away(since: &Since, search: &Search, call: &Window, path: &str, content: ContentId) -> bool {
    // A destination is the file's new name, or that of a folder above it, or a folder that either went into.
    let tails = || path.match_indices('/').map(|(slash, _)| &path[slash + 1..]).chain([path]);
    let places = call.paths.iter().flat_map(|to| tails().map(|tail| paths::join(to, tail)).chain([to.clone()]));
    let was_edited =
        |place: &String| since.tree.id(place).is_some() && before_edits(since, place).any(|it| it == content);
    let lies_there = |place: String| match since.tree.id(&place) {
        Some(now) => now == content || was_edited(&place),
        // No record follows a file that is ignored, or outside the project.
        None => {
            let file = paths::on_disk(&since.project.root, &place);
            let has_arrived = || tree::changed_at(&file) >= Some(call.from) || ContentId::of_file(&file) == content;
            file.is_file() && has_arrived() || search.was_saved(&place, content)
        }
    };
    // It may also have been moved on from there.
    places.filter(|place| place != path).any(lies_there) || since.work.files.keys().any(was_edited)
}

/// The contents that a file has had since an unknown program last changed it, the present one aside.
pub fn before_edits<'a>(since: &'a Since, path: &str) -> impl Iterator<Item = ContentId> + use<'a> {
    let is_an_edit = |version: &&Version| {
        !since.calls.windows.iter().any(|window| window.writes.anything && window.holds(version.when))
    };
    since.work.files.get(path).into_iter().flat_map(move |file| {
        let edits = file.versions.iter().rev().take_while(is_an_edit).count();
        (file.versions.len() - edits..file.versions.len()).map(|edit| file.before(edit))
    })
}
