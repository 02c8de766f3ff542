//! Whether a file that is gone was moved. A `mv` that names it is not enough: that may have found it gone already, and
//! another program may have destroyed it where it arrived.

use super::losses::{Search, Since};
use smtw_base::paths;
use smtw_project::ledger::{FileHistory, Version, Window};
use smtw_project::tree::{self, ContentId};

/// Whether this call moved the content away from `path`, and nothing but edits has happened to it since.
pub fn took_away(since: &Since, search: &Search, call: &Window, path: &str, content: ContentId) -> bool {
    let on_disk = |place: &str| paths::on_disk(&since.project.root, place);
    let was_edited =
        |place: &String| since.tree.id(place).is_some() && before_edits(since, place).any(|it| it == content);
    // No record follows a file that is ignored, or outside the project.
    let lies_unwatched = |place: &str| {
        let file = on_disk(place);
        let has_arrived = || tree::changed_at(&file) >= Some(call.from) || ContentId::of_file(&file) == content;
        since.tree.id(place).is_none() && file.is_file() && has_arrived()
    };
    // A destination is the file's new name, or that of a folder above it, or a folder that either went into.
    let holds_it = |to: &String| {
        let mut tails = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]).chain([path]);
        if on_disk(to).is_dir() { tails.any(|tail| lies_unwatched(&paths::join(to, tail))) } else { lies_unwatched(to) }
    };
    let was_kept = |(place, file): (&String, &FileHistory)| {
        file.versions.iter().any(|version| version.id == content)
            && (search.was_saved(place, content) || search.git.is_committed(place, content))
    };
    search.has_moved(path, content)
        || since.work.files.keys().any(was_edited)
        || call.paths.iter().any(holds_it)
        || since.work.files.iter().any(was_kept)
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
