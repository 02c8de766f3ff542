//! Whose bytes are these, as far as the ledgers know?

use super::{ProjectFacts, scan_and_attribute};
use crate::guard::git::query;
use crate::guard::{FromLedgers, Owner, Question, Sessions, places};
use crate::lines::Lines;
use smtw_base::{clock, git, paths};
use smtw_gates::ownership::{self, Holder, Removed};
use smtw_project::Project;
use smtw_project::ledger::{Changes, Ledger, Turn, Work};
use smtw_project::tree::{ContentId, Objects, Tree, copies};
use smtw_project::{state, tree};
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

pub struct Ledgers<'a> {
    project: &'a Project,
    caller: Option<&'a Ledger>,
    /// For the project, and for each submodule or repository in it.
    objects: RefCell<HashMap<PathBuf, Objects>>,
    known: OnceCell<Known>,
    open_calls: FromLedgers<'a>,
}

struct Known {
    tree: Option<Tree>,
    sessions: Vec<Peer>,
}

struct Peer {
    ledger: Ledger,
    turn: Turn,
    /// Without its runs.
    work: Work,
    removed: Removed,
    unverified: OnceCell<Option<BTreeSet<String>>>,
}

impl<'a> Ledgers<'a> {
    pub fn new(project: &'a Project, caller: Option<&'a Ledger>) -> Self {
        let open_calls = FromLedgers::new(project, caller);
        Self { project, caller, objects: RefCell::default(), known: OnceCell::new(), open_calls }
    }

    /// A linked worktree keeps its own ledgers, so those answer for its files.
    pub fn answer(&self, questions: BTreeSet<Question>) -> BTreeMap<Question, Owner> {
        let mut by_worktree: BTreeMap<Option<PathBuf>, Vec<Question>> = BTreeMap::new();
        let mut worktrees = HashMap::new();
        for question in questions {
            let folder = question.path.parent().unwrap_or(&question.path).to_owned();
            let worktree = worktrees.entry(folder).or_insert_with_key(|folder| self.other_worktree(folder));
            by_worktree.entry(worktree.clone()).or_default().push(question);
        }
        let mut owners = BTreeMap::new();
        for (worktree, questions) in by_worktree {
            let there = worktree.map(|top| Project::at(top.clone(), top.join(state::NATIVE)));
            let there = there.map(|there| Project { config: self.project.config.clone(), ..there });
            let caller = there.as_ref().zip(self.caller).map(|(there, own)| Ledger::named(&there.state, &own.name));
            let caller = caller.filter(|ledger| ledger.path().exists());
            let ledgers = there.as_ref().map(|there| Ledgers::new(there, caller.as_ref()));
            for question in questions {
                let owner = match ledgers.as_ref().map(|ledgers| ledgers.owner(&question)) {
                    None | Some(Owner::Person) => self.owner(&question),
                    Some(owner) => owner,
                };
                owners.insert(question, owner);
            }
        }
        self.note_copies(&mut owners);
        owners
    }

    /// The calling session may have copied the person's file in an earlier call, as the first half of a move.
    fn note_copies(&self, owners: &mut BTreeMap<Question, Owner>) {
        let Some(Known { tree: Some(tree), sessions }) = self.known.get() else { return };
        let Some(mine) = sessions.iter().find(|peer| Some(&peer.ledger) == self.caller) else { return };
        let stays = |path: &str| {
            let question = Question { path: paths::on_disk(&self.project.root, path), content: None };
            let is_output = |above| places::is_generated(Path::new(above));
            !owners.contains_key(&question) && !paths::upward(path).any(is_output)
        };
        let written = mine.work.files.iter().filter_map(|(path, file)| Some((path, file.versions.last()?)));
        let copies = written.filter(|(path, it)| it.by.is_owed() && tree.id(path) == Some(it.id) && stays(path));
        let copied: HashSet<ContentId> = copies.map(|(_, version)| version.id).collect();
        for (question, owner) in
            owners.iter_mut().filter(|(it, owner)| it.content.is_none() && **owner == Owner::Person)
        {
            let content = tree.id(&self.project.relative(&question.path));
            let is_telling = |id: &ContentId| ![ContentId::UNKNOWN, ContentId::of_bytes(b"")].contains(id);
            if content.filter(is_telling).is_some_and(|content| copied.contains(&content)) {
                *owner = Owner::Copied;
            }
        }
    }

    fn other_worktree(&self, folder: &Path) -> Option<PathBuf> {
        let top = git::top_of(folder).filter(|top| *top != self.project.root)?;
        (git::is_linked_worktree(top) && top.join(state::NATIVE).is_dir()).then(|| top.to_owned())
    }

    fn owner(&self, Question { path: file, content }: &Question) -> Owner {
        // A file that no ledger names need not be read, however large it is.
        let path = self.project.relative(file);
        let is_named = self.known().sessions.iter().any(|peer| peer.work.files.contains_key(&path));
        let on_disk = || if is_named { ContentId::of_file(file) } else { ContentId::UNKNOWN };
        self.of(file, content.unwrap_or_else(on_disk))
    }

    /// What cannot be read gives nobody a claim, so those bytes are guarded as the person's.
    fn known(&self) -> &Known {
        self.known.get_or_init(|| {
            let tree = scan_and_attribute(self.project, self.caller.as_slice()).ok();
            let read = |ledger: Ledger| {
                let Changes(work) = ledger.fold().ok()?.state;
                let matters = !work.succeeded && (!work.files.is_empty() || Some(&ledger) == self.caller);
                let turn = matters.then(|| ledger.fold::<Turn>().ok())??.state;
                Some(Peer { ledger, turn, removed: Removed::by(&work), work, unverified: OnceCell::new() })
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

    /// Who owns `content`, which is or was in this file: in the tree, in git's index or in a stash.
    pub fn of(&self, file: &Path, content: ContentId) -> Owner {
        let path = self.project.relative(file);
        let involved: Vec<Holder> = (self.known().sessions.iter())
            .map(|peer| Holder {
                identity: peer.turn.who.as_ref().map_or_else(|| peer.ledger.name.clone(), ToString::to_string),
                is_caller: Some(&peer.ledger) == self.caller,
                work: &peer.work,
                removed: &peer.removed,
            })
            .collect();
        let by_birth = || if self.was_made_by_caller(file, &path) { Owner::Mine } else { Owner::Person };
        ownership::owner(&involved, self, &path, content).unwrap_or_else(by_birth)
    }

    pub fn held_by_open_call(&self, file: &Path) -> Option<String> {
        self.open_calls.held_by_open_call(file)
    }

    /// Asks the repository that holds the file, given its top and the file's name in it.
    fn ask_git<R>(&self, path: &str, ask: impl FnOnce(&Objects, &Path, &str) -> R) -> R {
        let (root, file) = (&self.project.root, paths::on_disk(&self.project.root, path));
        let top = git::top_of(&file).filter(|top| top.starts_with(root) && !paths::is_outside(path)).unwrap_or(root);
        let name = path.strip_prefix(&format!("{}/", self.project.relative(top))).unwrap_or(path);
        ask(self.objects.borrow_mut().entry(top.to_owned()).or_insert_with(|| Objects::new(top)), top, name)
    }
}

impl ownership::OwnerFacts for Ledgers<'_> {
    fn is_committed(&self, path: &str, content: ContentId) -> bool {
        let file = paths::on_disk(&self.project.root, path);
        self.ask_git(path, |objects, top, name| {
            let is_converted = || {
                file.ancestors().take_while(|dir| dir.starts_with(top)).any(|dir| dir.join(".gitattributes").exists())
                    && !objects.is_at_head(name, ContentId::ABSENT)
                    && query::as_checked_out(top, name).is_ok_and(|bytes| ContentId::of_bytes(&bytes) == content)
            };
            objects.is_committed(name, content) || is_converted()
        })
    }

    fn is_stashed(&self, path: &str, content: ContentId) -> bool {
        self.ask_git(path, |objects, _, name| objects.is_in_newest_stash(name, content))
    }

    fn still_holds(&self, path: &str, content: ContentId, when: clock::Micros) -> bool {
        let Ok(Some(now)) = copies::read_live(&paths::on_disk(&self.project.root, path)) else { return false };
        self.ask_git(path, |objects, top, name| {
            let held = copies::read(self.project, objects, path, content).and_then(|bytes| Lines::of_text(&bytes));
            // If it is committed now, their lines either went into a later commit or were discarded.
            let commit = objects.is_at_head(name, ContentId::of_bytes(&now)).then(|| git::head_at(top, when)).flatten();
            let base = objects.bytes(&format!("{}:./{name}", commit.as_deref().unwrap_or("HEAD"))).unwrap_or_default();
            // A change that added no line is there as long as the file is not as it was committed.
            let lives_on = |held: Lines| held.live_on_in(&Lines::of(&now), &Lines::of(&base));
            held.is_some_and(|held| lives_on(held).unwrap_or(now != base))
        })
    }

    fn is_verified_and_ended(&self, holder: usize, path: &str) -> bool {
        let Known { tree: Some(tree), sessions } = self.known() else { return false };
        let peer = &sessions[holder];
        let unverified = || {
            // Writing a debt off does not verify the work.
            let mut work = peer.ledger.fold::<Work>().ok()?.state;
            work.files.values_mut().for_each(|file| file.waived = 0);
            Some(ProjectFacts::new(self.project, tree, &tree.paths()).debt(&work).paths())
        };
        peer.turn.has_ended()
            && peer.unverified.get_or_init(unverified).as_ref().is_some_and(|paths| !paths.contains(path))
    }
}
