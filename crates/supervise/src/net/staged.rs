//! Uncommitted work that only git's index holds: a version that was staged, and has since left the file.

use super::blobs::{self, Kept};
use super::lines::{Gone, Lines};
use super::losses::{Finding, Search, Since, Verdict};
use smtw_base::clock::Micros;
use smtw_base::git;
use smtw_project::Project;
use smtw_project::stores::inventory::{How, Listing};
use smtw_project::stores::undo::Item;
use smtw_project::tree::{ContentId, Objects, Tree};

/// Copies each such version. `None` if nothing at all is staged.
pub fn keep(project: &Project, tree: &Tree) -> anyhow::Result<Option<Kept>> {
    let listing = git::list(&project.root, ["diff", "--cached", "--no-ext-diff"].into_iter().chain(blobs::LISTING))?;
    let objects = Objects::new(&project.root);
    let has_left_the_file = |path: &str, id: &str| {
        let now = tree.id(path).unwrap_or(ContentId::ABSENT);
        now.to_string() != id && !objects.is_staged(path, now)
    };
    (!listing.is_empty()).then(|| blobs::keep(project, &listing, has_left_the_file)).transpose()
}

/// What was unstaged after a program that the guard could not read. `changed` is the index's time.
pub fn findings(since: &Since, search: &Search, before: &Listing, changed: Micros) -> Vec<Finding> {
    let Some(call) = since.calls.latest_unchecked_program(changed).filter(|window| window.writes.anything) else {
        return Vec::new();
    };
    let is_gone = |item: &&Item| {
        let (path, committed) = (item.path.as_str(), search.git.base_version(&item.path));
        // Staging or committing a newer version replaces this one, as an edit would.
        search.git.objects.bytes(&format!(":./{path}")) == committed
            && !search.git.is_committed(path, item.content)
            && !search.git.is_stashed(path, item.content)
            && !search.was_saved(path, item.content)
            && !lives_on(search, before, item, &committed.unwrap_or_default())
    };
    let finding = |item: &Item| {
        let verdict = if search.is_own(&item.path, item.content) { Verdict::Own } else { Verdict::Lost(How::Unstaged) };
        Finding { item: item.clone(), has_copy: true, verdict, call: Some(call.id.clone()) }
    };
    before.staged.iter().flatten().filter(is_gone).map(finding).collect()
}

/// Whether its new lines are in the file, or in the file's own copy, as they are when a part of a change is staged.
fn lives_on(search: &Search, before: &Listing, item: &Item, committed: &[u8]) -> bool {
    let text = |content| search.bytes(&item.path, content).filter(|bytes| !bytes.contains(&0)).map(|it| Lines::of(&it));
    let listed = before.files.iter().find(|file| file.item.path == item.path).map(|file| file.item.content);
    let holds_it = |content: ContentId| {
        let has_its_lines = |(staged, file): (Lines, Lines)| {
            let new = staged.without(&Lines::of(committed));
            new.gone(&new.within(&staged.without(&file)), &file.without(&staged)) == Gone::Nothing
        };
        content == item.content || text(item.content).zip(text(content)).is_some_and(has_its_lines)
    };
    listed.into_iter().chain([search.content(&item.path)]).any(holds_it)
}
