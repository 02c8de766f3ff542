//! Answering the guard's questions from the ledgers.

use super::{Knowledge, survey};
use crate::guard::{Owner, Owners};
use smtw_base::clock::{self, SECOND};
use smtw_base::paths;
use smtw_gates::ownership::{self, Holder};
use smtw_project::Project;
use smtw_project::ledger::roster::List;
use smtw_project::ledger::{Ledger, Turn, Work};
use smtw_project::tree;
use smtw_project::tree::ContentId;
use smtw_project::tree::Objects;
use smtw_project::tree::Tree;
use smtw_project::tree::copies;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;

/// A call that has had no answer for this long was most likely refused, and no longer holds its files.
const HOLD: clock::Micros = 30 * 60 * SECOND;

pub struct Ledgers<'a> {
    project: &'a Project,
    caller: Option<&'a Ledger>,
    objects: Objects,
    known: OnceCell<Known>,
    peers: OnceCell<Vec<Turn>>,
}

struct Known {
    tree: Option<Tree>,
    sessions: Vec<Peer>,
}

struct Peer {
    ledger: Ledger,
    turn: Turn,
    work: Work,
    unverified: OnceCell<BTreeSet<String>>,
}

impl<'a> Ledgers<'a> {
    pub fn new(project: &'a Project, caller: Option<&'a Ledger>) -> Self {
        Self { project, caller, objects: Objects::new(&project.root), known: OnceCell::new(), peers: OnceCell::new() }
    }

    /// What cannot be read gives nobody a claim, so those bytes are guarded as the person's.
    fn known(&self) -> &Known {
        self.known.get_or_init(|| {
            let tree = survey(self.project, self.caller.as_slice()).ok();
            let read = |ledger: Ledger| {
                let work = ledger.fold::<Work>().ok()?.state;
                let matters = !work.succeeded && (!work.files.is_empty() || Some(&ledger) == self.caller);
                let turn = matters.then(|| ledger.fold::<Turn>().ok())??.state;
                Some(Peer { ledger, turn, work, unverified: OnceCell::new() })
            };
            Known { tree, sessions: Ledger::all(&self.project.state).into_iter().filter_map(read).collect() }
        })
    }

    /// The scan does not see ignored files or those outside the project, so their birth time has to tell.
    fn was_made_by_caller(&self, file: &Path, path: &str) -> bool {
        let known = self.known();
        let Some(mine) = known.sessions.iter().find(|peer| Some(&peer.ledger) == self.caller) else { return false };
        let born = file.symlink_metadata().and_then(|file| file.created()).ok().map(clock::micros);
        let during_a_call = |time| mine.work.could_have_made(path, time);
        known.tree.as_ref().is_some_and(|tree| tree.id(path).is_none())
            && mine
                .work
                .files
                .get(path)
                .is_none_or(|file| !file.start.exists() && file.versions.iter().all(|version| version.from.is_none()))
            && born.is_some_and(during_a_call)
            && tree::changed_at(file).is_some_and(during_a_call)
    }
}

impl Owners for Ledgers<'_> {
    fn of(&self, file: &Path, content: ContentId) -> Owner {
        let path = self.project.relative(file);
        let involved: Vec<Holder> = (self.known().sessions.iter())
            .map(|peer| Holder {
                identity: peer.turn.who.as_ref().map_or_else(|| peer.ledger.name.clone(), ToString::to_string),
                is_caller: Some(&peer.ledger) == self.caller,
                work: &peer.work,
            })
            .collect();
        let by_birth = || if self.was_made_by_caller(file, &path) { Owner::Mine } else { Owner::Person };
        ownership::owner(&involved, self, &path, content).unwrap_or_else(by_birth)
    }

    fn held_by_open_call(&self, file: &Path) -> Option<String> {
        let peers = self.peers.get_or_init(|| {
            let others =
                List::Pending.ledgers(&self.project.state).into_iter().filter(|ledger| Some(ledger) != self.caller);
            others
                .filter_map(|ledger| Some(ledger.fold::<Turn>().ok()?.state))
                .filter(|turn| !turn.has_ended())
                .collect()
        });
        let path = self.project.relative(file);
        let holds = |turn: &&Turn| {
            let recent = turn.open_calls.iter().filter(|open| clock::now() - open.opened < HOLD);
            recent.flat_map(|open| &open.call.named).any(|(named, ..)| paths::is_within(named, &path))
        };
        peers.iter().find(holds)?.who.as_ref().map(ToString::to_string)
    }

    fn before_my_changes(&self, file: &Path) -> Option<Vec<u8>> {
        let path = self.project.relative(file);
        let start = self
            .caller?
            .fold::<Work>()
            .ok()?
            .state
            .files
            .get(&path)
            .filter(|file| file.owed().next().is_some())?
            .baseline();
        Some(copies::read(self.project, &self.objects, &path, start).unwrap_or_default())
    }
}

impl ownership::Knowledge for Ledgers<'_> {
    fn is_committed(&self, path: &str, content: ContentId) -> bool {
        self.objects.is_committed(path, content)
    }

    fn is_verified_and_ended(&self, holder: usize, path: &str) -> bool {
        let Known { tree: Some(tree), sessions } = self.known() else { return false };
        let peer = &sessions[holder];
        let unverified = || {
            // Writing a debt off does not verify the work.
            let mut work = peer.work.clone();
            work.files.values_mut().for_each(|file| file.waived = 0);
            Knowledge::new(self.project, tree, &tree.paths()).debt(&work).paths()
        };
        peer.turn.has_ended() && !peer.unverified.get_or_init(unverified).contains(path)
    }
}
