//! Uncommitted work that only git's index holds: a version that was staged, and has since left the file.

use super::blobs::{self, Kept};
use super::losses::{Finding, Search, Since, Verdict};
use smtw_base::clock::Micros;
use smtw_base::git;
use smtw_project::Project;
use smtw_project::stores::inventory::{How, InGit, Listing};
use smtw_project::stores::undo::Item;
use smtw_project::tree::{ContentId, Objects, Tree};

/// Copies each such version. `None` if nothing at all is staged.
pub fn keep(project: &Project, tree: &Tree) -> anyhow::Result<Option<Kept>> {
    let staged = git::changes(&project.root, "diff", ["--cached"].into_iter().chain(blobs::LISTING))?;
    let objects = Objects::new(&project.root);
    let has_left_the_file = |file: &git::Changed| {
        let now = tree.id(&file.path).unwrap_or(ContentId::ABSENT);
        now.to_string() != file.new_id && !objects.is_staged(&file.path, now)
    };
    (!staged.is_empty())
        .then(|| blobs::keep(project, staged.into_iter().filter(has_left_the_file).collect()))
        .transpose()
}

/// What was unstaged after a program that the guard could not read. `changed` is the index's time.
pub fn findings(since: &Since, search: &Search, before: &Listing, changed: Micros) -> Vec<Finding> {
    let Some(call) = since.calls.latest_unchecked_program(changed).filter(|window| window.writes.anything) else {
        return Vec::new();
    };
    let is_gone = |held: &&InGit| {
        let (Item { path, content, .. }, objects) = (&held.item, &search.git.objects);
        let listed = before.files.iter().find(|file| file.item.path == *path).map(|file| file.item.content);
        let files = listed.into_iter().chain([search.content(path)]);
        // Staging or committing a newer version replaces this one, as an edit would.
        objects.bytes(&format!(":./{path}")) == objects.bytes(&held.base)
            && !search.git.is_committed(path, *content)
            && !search.git.is_stashed(path, *content)
            && !search.was_saved(path, *content)
            // A part of a change is often staged, and then the file or its own copy has all of it.
            && files.map(blobs::lives_on_in(search, held)).all(|lives_on| lives_on == Some(false))
    };
    let finding = |InGit { item, .. }: &InGit| {
        let verdict = if search.is_own(&item.path, item.content) { Verdict::Own } else { Verdict::Lost(How::Unstaged) };
        Finding { item: item.clone(), has_copy: true, verdict, call: Some(call.id.clone()) }
    };
    before.staged.iter().flatten().filter(is_gone).map(finding).collect()
}
