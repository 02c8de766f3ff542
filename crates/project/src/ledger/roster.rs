//! Which sessions still matter, kept as empty files so that old sessions cost a hook nothing. It is a cache.

use super::{Ledger, Turn};
use smtw_base::clock::{self, DAY, Micros};
use smtw_base::files;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// Ledgers older than this are pruned.
pub const KEPT_FOR: Micros = 30 * DAY;
/// Past this many bytes of ledgers and their caches, the oldest go sooner.
const MOST_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy)]
pub enum List {
    /// Sessions with calls whose changes no scan has attributed yet.
    Pending,
    /// Sessions that have changed files, and were not clear of debt when last judged.
    Owing,
}

impl List {
    fn folder(self, state: &Path) -> PathBuf {
        state.join(match self {
            Self::Pending => "cache/pending",
            Self::Owing => "cache/owing",
        })
    }

    pub fn ledgers(self, state: &Path) -> Vec<Ledger> {
        rebuild_if_lost(state);
        let mut names = files::names_in(&self.folder(state));
        names.sort();
        names.iter().map(|name| Ledger::named(state, name)).collect()
    }

    pub fn add(self, ledger: &Ledger) {
        let marker = self.folder(&ledger.state).join(&ledger.name);
        if !marker.exists() {
            rebuild_if_lost(&ledger.state);
            let _ = files::create_private_dir(&self.folder(&ledger.state));
            let _ = files::marker(&marker);
        }
    }

    /// Whether it was listed.
    pub fn remove(self, ledger: &Ledger) -> bool {
        std::fs::remove_file(self.folder(&ledger.state).join(&ledger.name)).is_ok()
    }
}

/// Lists every session. Scans and session starts then strike off those that do not belong.
fn rebuild_if_lost(state: &Path) {
    if List::Pending.folder(state).exists() || !state.join("sessions").exists() {
        return;
    }
    if files::create_private_dir(&List::Pending.folder(state)).is_err() {
        return;
    }
    for ledger in Ledger::all(state) {
        [List::Pending, List::Owing].into_iter().for_each(|list| list.add(&ledger));
    }
}

fn age(path: &Path) -> Micros {
    path.metadata().and_then(|file| file.modified()).map_or(Micros::MAX, |time| clock::now() - clock::micros(time))
}

/// The sessions that are too old to keep, or that no longer fit. `None` if it has already looked today.
pub fn due_for_pruning(state: &Path) -> Option<Vec<Ledger>> {
    let stamp = state.join("cache/pruned");
    if (0..DAY).contains(&age(&stamp)) || files::write_cache(&stamp, b"").is_err() {
        return None;
    }
    // Others write into an old ledger, so its file's time does not tell when the session was last active.
    let dated = |ledger: Ledger| {
        let turn = ledger.fold::<Turn>().map(|folded| folded.state).unwrap_or_default();
        let idle = if turn.last_event == 0 { age(&ledger.path()) } else { clock::now() - turn.last_event };
        (idle, ledger, turn.continues)
    };
    let mut sessions: Vec<_> = Ledger::all(state).into_iter().map(dated).collect();
    sessions.sort_by_key(|(idle, ..)| *idle);
    let mut carried_on = HashSet::new();
    let mut bytes = 0;
    let mut due = Vec::new();
    for (idle, ledger, continues) in sessions {
        let caches = files::names_in(&ledger.cache_folder()).into_iter().map(|name| ledger.cache_folder().join(name));
        bytes += caches.chain([ledger.path()]).filter_map(|file| Some(file.metadata().ok()?.len())).sum::<u64>();
        if (idle > KEPT_FOR || idle > DAY && bytes > MOST_BYTES) && !carried_on.contains(&ledger.name) {
            due.push(ledger);
        } else {
            carried_on.extend(continues);
        }
    }
    Some(due)
}

/// Removes these ledgers with their caches.
pub fn prune(state: &Path, due: &[Ledger]) {
    for ledger in due {
        let _ = std::fs::remove_file(ledger.path());
        let _ = std::fs::remove_dir_all(ledger.cache_folder());
        [List::Pending, List::Owing].into_iter().for_each(|list| _ = list.remove(ledger));
    }
    let cache = state.join("cache");
    let abandoned =
        files::names_in(&cache).into_iter().filter(|name| name.ends_with(".tmp")).map(|name| cache.join(name));
    for file in abandoned.filter(|file| age(file) > 7 * DAY) {
        let _ = std::fs::remove_file(file);
    }
}
