//! The two things that a dry run needs to know about sessions. Neither costs a scan.

use smtw_base::clock::{self, SECOND};
use smtw_base::paths;
use smtw_project::Project;
use smtw_project::ledger::roster::List;
use smtw_project::ledger::{Ledger, Turn, Work};
use smtw_project::tree::{Objects, copies};
use std::cell::OnceCell;
use std::path::Path;

/// A call that has had no answer for this long was most likely refused, and no longer holds its files.
const HOLD: clock::Micros = 30 * 60 * SECOND;

pub trait Sessions {
    /// The peer whose open call names this absolute path, or something under it.
    fn held_by_open_call(&self, path: &Path) -> Option<String>;

    /// The content that a file had before the calling session first changed it, if it has changed it.
    fn before_my_changes(&self, path: &Path) -> Option<Vec<u8>>;
}

pub struct FromLedgers<'a> {
    project: &'a Project,
    caller: Option<&'a Ledger>,
    peers: OnceCell<Vec<Turn>>,
    work: OnceCell<Option<Work>>,
}

impl<'a> FromLedgers<'a> {
    pub fn new(project: &'a Project, caller: Option<&'a Ledger>) -> Self {
        Self { project, caller, peers: OnceCell::new(), work: OnceCell::new() }
    }
}

impl Sessions for FromLedgers<'_> {
    fn held_by_open_call(&self, file: &Path) -> Option<String> {
        let peers = self.peers.get_or_init(|| {
            let pending = List::Pending.ledgers(&self.project.state);
            let others = pending.into_iter().filter(|ledger| Some(ledger) != self.caller);
            let turns = others.filter_map(|ledger| Some(ledger.fold::<Turn>().ok()?.state));
            turns.filter(|turn| !turn.has_ended()).collect()
        });
        let path = peers.first().map(|_| self.project.relative(file))?;
        let holds = |turn: &&Turn| {
            let recent = turn.open_calls.iter().filter(|open| clock::now() - open.opened < HOLD);
            recent.flat_map(|open| &open.call.named).any(|(named, ..)| paths::is_within(named, &path))
        };
        peers.iter().find(holds)?.who.as_ref().map(ToString::to_string)
    }

    fn before_my_changes(&self, file: &Path) -> Option<Vec<u8>> {
        let path = self.project.relative(file);
        let work = self.work.get_or_init(|| Some(self.caller?.fold::<Work>().ok()?.state)).as_ref()?;
        let start = work.files.get(&path).filter(|file| file.owed().next().is_some())?.baseline();
        Some(copies::read(self.project, &Objects::new(&self.project.root), &path, start).unwrap_or_default())
    }
}
