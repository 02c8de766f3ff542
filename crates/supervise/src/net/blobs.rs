//! Copies of contents that git holds outside any commit, where its next clean-up may take them.

use super::lines::{Gone, Lines};
use super::losses::Search;
use smtw_base::git;
use smtw_project::Project;
use smtw_project::stores::inventory::InGit;
use smtw_project::stores::undo::Item;
use smtw_project::tree::{ContentId, copies};

/// Makes a git command that shows changes list them for [`keep`].
pub const LISTING: [&str; 7] = ["--raw", "-z", "--no-abbrev", "--no-renames", "--relative", "--diff-filter=AMT", "--"];
/// What one listing's files may come to.
const BUDGET: u64 = 128 << 20;
const LINK: u32 = 0o120_000;

#[derive(Default)]
pub struct Kept {
    items: Vec<InGit>,
    too_large: Vec<String>,
}

impl Kept {
    /// Adds the others to `without_copy`, with the `place` where git has them.
    pub fn into_items(self, place: &str, without_copy: &mut Vec<String>) -> Vec<InGit> {
        without_copy.extend(self.too_large.iter().map(|path| format!("{path} ({place})")));
        self.items
    }
}

/// Copies the new version of each listed file that `is_wanted`, given its path and git's id for it.
pub fn keep(project: &Project, listing: &[String], is_wanted: impl Fn(&str, &str) -> bool) -> anyhow::Result<Kept> {
    // `:oldmode newmode oldid newid status`, then the path.
    let files = listing.as_chunks().0.iter().filter_map(|[header, path]| {
        let mut fields = header.split(' ');
        Some((path, u32::from_str_radix(fields.nth(1)?, 8).ok()?, fields.next()?, fields.next()?))
    });
    let files: Vec<_> = files.filter(|&(path, mode, _, id)| mode <= LINK && is_wanted(path, id)).collect();
    let (mut kept, mut total) = (Kept::default(), 0);
    if files.is_empty() {
        return Ok(kept);
    }
    let mut reader = git::CatFile::contents(&project.root)?;
    for (path, mode, base, id) in files {
        let Some(bytes) = reader.bytes(id, copies::LARGEST.min(BUDGET - total))? else {
            kept.too_large.push(path.clone());
            continue;
        };
        let (content, link) = (ContentId::of_bytes(&bytes), mode == LINK);
        copies::put(project, content, &bytes)?;
        total += bytes.len() as u64;
        let mode = (!link).then_some(mode & 0o777);
        let item = Item { path: path.clone(), link, mode, bytes: bytes.len() as u64, content };
        kept.items.push(InGit { item, base: base.into() });
    }
    Ok(kept)
}

/// Whether a content of the file has what this version added. `None` if it added no lines, and so nothing would show.
pub fn lives_on_in(search: &Search, InGit { item, base }: &InGit, content: ContentId) -> Option<bool> {
    let text = |content| search.bytes(&item.path, content).filter(|bytes| !bytes.contains(&0)).map(|it| Lines::of(&it));
    let Some(held) = text(item.content).filter(|_| content != item.content) else {
        return Some(content == item.content);
    };
    let (base, file) =
        (Lines::of(&search.git.objects.bytes(base).unwrap_or_default()), text(content).unwrap_or_default());
    let added = held.without(&base);
    let gone = added.gone(&added.within(&held.without(&file)), &file.without(&held).within(&file.without(&base)));
    (added.count() > 0).then_some(gone == Gone::Nothing)
}
