//! A session's own work that another session's call has stashed or destroyed. The other may never have listed it.

use super::losses::{Finding, Search, Since, Verdict};
use smtw_base::clock::{Micros, SECOND};
use smtw_project::ledger::{Author, Changes, FileHistory, Ledger, Window};
use smtw_project::stores::inventory::{How, Listing};
use smtw_project::stores::undo::Item;
use smtw_project::tree::{ContentId, copies};
use std::cell::LazyCell;
use std::collections::HashMap;

/// The session's own content that someone else has replaced since `position`, and when.
pub fn taken_from(file: &FileHistory, position: u64) -> Option<(ContentId, Micros)> {
    let [.., own, last] = &file.versions[..] else { return None };
    let was_taken = last.position > position && last.by == Author::Other && own.by.is_owed() && own.id.exists();
    was_taken.then_some((own.id, last.when))
}

pub fn findings(since: &Since, search: &Search, before: &Listing) -> Vec<Finding> {
    let windows = LazyCell::new(|| peers_windows(since));
    let listed =
        LazyCell::new(|| before.files.iter().map(|file| (&file.item.path, &file.item)).collect::<HashMap<_, _>>());
    let examine = |(path, file): (&String, &FileHistory)| {
        let (content, when) = taken_from(file, since.position)?;
        let is_absent = !file.now().exists();
        // A deleted file has only its folder's time, which may be later than the stash.
        let did_it =
            |it: &Window| it.holds(when) || is_absent && it.writes.stash && (since.at..when).contains(&it.from);
        let is_wiped = || is_absent || search.git.is_old_version(path, file.now());
        if !windows.iter().any(did_it) || !is_wiped() || search.has_moved(path, content) {
            return None;
        }
        let how = match search.git.is_stashed(path, content) {
            true => How::StashedByPeer,
            false if search.git.is_committed(path, content) => return None,
            false => How::DestroyedByPeer,
        };
        let size = copies::renew(since.project, content);
        let shape = listed.get(path).map(|&item| item.clone()).unwrap_or_default();
        let item = Item { path: path.clone(), content, bytes: size.unwrap_or(0), ..shape };
        Some(Finding { item, has_copy: size.is_some(), verdict: Verdict::Lost(how), call: None })
    };
    since.work.files.iter().filter_map(examine).collect()
}

/// The calls of other sessions that the guard could not see destroying anything.
fn peers_windows(since: &Since) -> Vec<Window> {
    let mut peers = Ledger::all(&since.project.state);
    peers.retain(|peer| peer != since.ledger && peer.written_at() >= Some(since.at - SECOND));
    let windows = peers.iter().filter_map(|peer| peer.fold::<Changes>().ok()).flat_map(|folded| folded.state.0.windows);
    windows.filter(|window| !window.detached && (window.writes.stash || window.writes.anything)).collect()
}
