//! Copies of contents that git holds outside any commit, where its next clean-up may take them.

use super::losses::Search;
use crate::lines::Lines;
use smtw_base::git::{self, Changed};
use smtw_project::Project;
use smtw_project::stores::inventory::InGit;
use smtw_project::stores::undo::Item;
use smtw_project::tree::{ContentId, copies};
use std::cell::LazyCell;

/// The last arguments of a git command whose changes are for [`keep`].
pub const LISTING: [&str; 3] = ["--relative", "--diff-filter=AMT", "--"];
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

/// Copies the new version of each file.
pub fn keep(project: &Project, mut files: Vec<Changed>) -> anyhow::Result<Kept> {
    files.retain(|file| file.new_mode <= LINK);
    let (mut kept, mut total) = (Kept::default(), 0);
    if files.is_empty() {
        return Ok(kept);
    }
    let mut reader = git::CatFile::contents(&project.root)?;
    for Changed { path, old, new_mode: mode, new_id } in files {
        let Some(bytes) = reader.bytes(&new_id, copies::LARGEST.min(BUDGET - total))? else {
            kept.too_large.push(path);
            continue;
        };
        let (content, link) = (ContentId::of_bytes(&bytes), mode == LINK);
        copies::put(project, content, &bytes)?;
        total += bytes.len() as u64;
        let mode = (!link).then_some(mode & 0o777);
        let item = Item { path, link, mode, bytes: bytes.len() as u64, content };
        kept.items.push(InGit { item, base: old.map(|(_, id)| id).unwrap_or_else(|| "0".repeat(new_id.len())) });
    }
    Ok(kept)
}

/// Tells whether a content of the file has what this version added. `None` if it added no lines.
pub fn lives_on_in<'a>(search: &'a Search, InGit { item, base }: &'a InGit) -> impl Fn(ContentId) -> Option<bool> {
    let text = |content| Lines::of_text(&search.bytes(&item.path, content)?);
    let base = || Lines::of(&search.git.objects.bytes(base).unwrap_or_default());
    let lines = LazyCell::new(move || Some((text(item.content)?, base())));
    move |content| {
        if content == item.content {
            return Some(true);
        }
        let Some((held, base)) = &*lines else { return Some(false) };
        held.live_on_in(&text(content).unwrap_or_default(), base)
    }
}
