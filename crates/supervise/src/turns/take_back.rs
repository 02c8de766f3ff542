//! Reversing a turn's changes in today's files, around what others have changed.

use super::TurnChanges;
use super::history::Stretch;
use anyhow::Result;
use smtw_base::{git, paths};
use smtw_project::ledger::Identity;
use smtw_project::stores::inventory::Inventory;
use smtw_project::stores::undo::{self, Entry, Failure, Item, Restored};
use smtw_project::tree::{ContentId, copies};
use std::cell::LazyCell;
use std::collections::HashMap;

const NO_COPY: &str = "no copy was kept of an earlier version";

impl TurnChanges<'_> {
    /// A file is taken back whole or left as it is. `None` if the turn changed nothing.
    pub fn take_back(&self, who: &Identity) -> Result<Option<Restored>> {
        if self.changes.files.is_empty() {
            return Ok(None);
        }
        let mut plan = Entry { reversible: true, ..Entry::new(self.project, "", "") };
        let former = LazyCell::new(|| self.former_files());
        let mut left = Vec::new();
        for (path, stretches) in &self.changes.files {
            let full = paths::on_disk(&self.project.root, path);
            let reversed = |content, stretch: &Stretch| self.reverse(path, content, *stretch);
            let content = stretches.iter().rev().try_fold(ContentId::of_file(&full), reversed);
            match content.and_then(|content| self.stored(path, content)) {
                Ok(content) => {
                    let now = full
                        .symlink_metadata()
                        .ok()
                        .filter(|now| !now.is_dir())
                        .map(|now| Item::of(path, &now, content));
                    let shape = now.or_else(|| former.get(path).cloned()).unwrap_or_default();
                    plan.items.push(Item { path: path.clone(), content, ..shape });
                }
                Err(reason) => left.push(Failure { path: path.clone(), reason: reason.into() }),
            }
        }
        let mut outcome = undo::restore(self.project, who, &plan, "smtw undo --turn")?;
        outcome.failed.extend(left);
        Ok(Some(Restored { id: "turn".into(), ..outcome }))
    }

    /// What `content` becomes without this stretch of changes.
    fn reverse(&self, path: &str, content: ContentId, stretch: Stretch) -> Result<ContentId, &'static str> {
        let Stretch { before, after } = stretch;
        if before == ContentId::UNKNOWN {
            return Err(NO_COPY);
        }
        if content == after || content == before {
            return Ok(before);
        }
        if ![content, before, after].into_iter().all(ContentId::exists) {
            return Err("someone else has changed it since");
        }
        // One character for each byte, so that a file in any encoding keeps its bytes.
        let text = |content| match self.bytes(path, content) {
            Some(bytes) if bytes.contains(&0) => Err("someone else has changed it since, and it is not text"),
            Some(bytes) => Ok(bytes.into_iter().map(char::from).collect::<String>()),
            None => Err(NO_COPY),
        };
        let merged =
            merge(&text(after)?, &text(content)?, &text(before)?).ok_or("someone else has changed the same lines")?;
        let bytes: Vec<u8> = merged.chars().map(|c| c as u8).collect();
        let id = ContentId::of_bytes(&bytes);
        copies::put(self.project, id, &bytes).map(|()| id).map_err(|_| "the result could not be stored")
    }

    /// A restore reads from the store alone, and git may be the one to hold this content.
    fn stored(&self, path: &str, content: ContentId) -> Result<ContentId, &'static str> {
        if content.exists() {
            let bytes = self.bytes(path, content).ok_or(NO_COPY)?;
            copies::put(self.project, content, &bytes).map_err(|_| "its earlier version could not be stored")?;
        }
        Ok(content)
    }

    /// The modes of files that may be gone now: as the safety net last listed them, or as they were committed.
    fn former_files(&self) -> HashMap<String, Item> {
        let commits = git::head_at(&self.project.root, self.began).into_iter().chain(["HEAD".into()]);
        let list = |commit: String| git::list(&self.project.root, ["ls-tree", "-r", "-z", &commit]).unwrap_or_default();
        let listing: Vec<String> = commits.flat_map(list).collect();
        let committed = listing.iter().filter_map(|line| {
            let mode = u32::from_str_radix(line.get(..6)?, 8).ok()?;
            let link = mode == 0o120_000;
            let item = Item { link, mode: (!link).then_some(mode & 0o777), ..Item::default() };
            Some((line.split_once('\t')?.1.to_owned(), item))
        });
        let listed = Inventory::of(self.project, self.ledger).listing().unwrap_or_default().former;
        committed.chain(listed).collect()
    }
}

/// `None` if both sides changed the same lines of `base`.
fn merge(base: &str, ours: &str, theirs: &str) -> Option<String> {
    // A line merge as git makes it would also refuse changes that only touch.
    let [base, ours, theirs] = [base, ours, theirs].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let mut changes = Vec::new();
    for side in [ours, theirs] {
        let steps = similar::capture_diff_slices(similar::Algorithm::Myers, &base, &side);
        let changed = steps.iter().filter(|step| step.tag() != similar::DiffTag::Equal);
        changes.extend(changed.map(|step| (step.old_range(), side[step.new_range()].concat())));
    }
    changes.sort_by_key(|(range, _)| (range.start, range.end));
    changes.dedup();
    if changes.windows(2).any(|pair| pair[1].0.start < pair[0].0.end || pair[0].0 == pair[1].0) {
        return None;
    }
    let mut merged = String::new();
    let mut done = 0;
    for (range, text) in changes {
        merged.extend(base[done..range.start].iter().copied());
        if !merged.is_empty() && !merged.ends_with('\n') {
            merged.push('\n');
        }
        merged += &text;
        done = range.end;
    }
    Some(merged + &base[done..].concat())
}

#[cfg(test)]
mod tests {
    use super::merge;

    #[test]
    fn lines_that_only_touch_do_not_overlap() {
        assert_eq!(merge("a\nB\n", "a\nB\nmine\n", "a\nb\n").as_deref(), Some("a\nb\nmine\n"));
        assert_eq!(merge("a\nadded\n", "a\nadded\nmine\n", "a\n").as_deref(), Some("a\nmine\n"));
        assert_eq!(merge("A\nb\n", "A\nmine\n", "a\nb\n").as_deref(), Some("a\nmine\n"));
        assert_eq!(merge("A\n", "mine\n", "a\n"), None);
    }
}
