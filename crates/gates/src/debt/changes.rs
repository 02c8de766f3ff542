//! What the session has changed, and which runs have seen it.

use super::DebtFacts;
use smtw_project::checks::{Sight, Verdict};
use smtw_project::ledger::{Author, Evidence, FileHistory, Merge, Work};
use smtw_project::tree::ContentId;
use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};

const MOST_BLAMED: usize = 3;

/// A file that the session has written, or merged.
pub(super) struct Changed<'a> {
    pub path: &'a str,
    pub history: &'a FileHistory,
    /// Its own merge that brought the content here, unless that is finished or written off.
    pub merge: Option<&'a Merge>,
    /// It differs from how the session found it, and from how it was last finished.
    is_open: bool,
    sight: OnceCell<Sight>,
}

impl Changed<'_> {
    /// The content from which the unfinished work set out.
    pub fn start(&self) -> ContentId {
        match self.history.finished.through.max(self.history.waived) {
            0 => self.history.baseline(),
            position => self.history.before(self.history.count_through(position)),
        }
    }
}

pub(super) struct Judge<'a, 'k> {
    pub work: &'a Work,
    pub knowledge: &'k dyn DebtFacts,
    files: Vec<Changed<'a>>,
    /// Every file that the session changed has its starting content again.
    is_all_put_back: bool,
    /// For each run, the files that the session has made differ from what it saw.
    stale: Vec<OnceCell<Vec<&'a str>>>,
    /// For each red run, the failures that are set aside, or `None` while one is open.
    pub dealt_with: Vec<OnceCell<Option<Vec<&'a str>>>>,
    /// Whether the first of two runs reaches every changed file that the second does.
    pub is_as_wide: RefCell<HashMap<(usize, usize), bool>>,
}

impl<'a, 'k> Judge<'a, 'k> {
    pub fn new(work: &'a Work, knowledge: &'k dyn DebtFacts) -> Self {
        let runs = work.runs.len();
        let mut judge = Self {
            work,
            knowledge,
            files: Vec::new(),
            is_all_put_back: work.changed().all(|(path, _)| knowledge.is_exempt(path)),
            stale: vec![OnceCell::new(); runs],
            dealt_with: vec![OnceCell::new(); runs],
            is_as_wide: RefCell::default(),
        };
        let undone = undone_merges(work);
        for (path, history) in &work.files {
            let is_still_there = |merge: &&Merge| {
                let is_edited_since = history.owed().any(|version| version.position > merge.position);
                !undone.contains(&merge.position) && (merge.content == history.now() || is_edited_since)
            };
            let closed = history.waived.max(history.finished.through);
            let merge = history.merged.as_ref().filter(|merge| merge.position > closed).filter(is_still_there);
            let is_own = history.owed().next().is_some() || history.merged.is_some();
            if is_own && !knowledge.is_exempt(path) {
                let mut file = Changed { path, history, merge, is_open: false, sight: OnceCell::new() };
                file.is_open = judge.is_unfinished(&file, false);
                judge.files.push(file);
            }
        }
        judge
    }

    pub fn open(&self) -> impl Iterator<Item = &Changed<'a>> {
        self.files.iter().filter(|file| file.is_open)
    }

    /// The files that were covered at an earlier stop and are as they were then, with their runs.
    pub fn finished(&self) -> Vec<(&'a str, &'a Evidence)> {
        let is_changed = |file: &&Changed| file.history.merged.is_some() || self.differs_from(file, 0, false);
        let is_as_it_was = |file: &&Changed| {
            let finished = file.history.finished.through;
            finished > 0
                && file.merge.is_none()
                && !self.differs_from(file, file.history.count_through(finished), false)
        };
        let runs = |file: &Changed<'a>| {
            let (path, work) = (file.path, self.work);
            file.history.finished.runs.iter().filter_map(move |&position| Some((path, work.run_at(position)?)))
        };
        self.files.iter().filter(is_as_it_was).filter(is_changed).flat_map(runs).collect()
    }

    pub fn sight<'s>(&self, file: &'s Changed) -> &'s Sight {
        file.sight.get_or_init(|| {
            let contents = (0..=file.history.versions.len()).rev().map(|count| file.history.before(count));
            let last = contents.into_iter().find(|content| content.exists());
            self.knowledge.sight(file.path, last.unwrap_or(ContentId::ABSENT))
        })
    }

    /// Whether more than comments and layout is left unfinished.
    pub fn has_changed_code(&self, file: &Changed) -> bool {
        self.is_unfinished(file, true)
    }

    fn is_unfinished(&self, file: &Changed, by_code: bool) -> bool {
        let differs_since = |position| self.differs_from(file, file.history.count_through(position), by_code);
        let finished = file.history.finished.through;
        // Taking back one part of finished work leaves a state that no run saw.
        let undoes_a_part = || {
            let is_by_hand = file.history.versions.last().is_some_and(|version| version.by.is_owed());
            finished > file.history.waived && is_by_hand && !self.is_all_put_back
        };
        file.merge.is_some()
            || (finished == 0 || differs_since(finished)) && (differs_since(file.history.waived) || undoes_a_part())
    }

    /// Whether the session's own writes leave the file different from the content before the version at index `first`.
    fn differs_from(&self, file: &Changed, first: usize, by_code: bool) -> bool {
        let (path, history) = (file.path, file.history);
        let differ =
            |old: ContentId, new: ContentId| old != new && !(by_code && self.knowledge.same_code(path, old, new));
        if history.before(first) == history.now() {
            return false;
        }
        // Its change is still its own when someone brings it back, and so is its stash or checkout that takes it away.
        let mut written = HashSet::new();
        let own = history.versions.iter().enumerate().map(|(index, version)| {
            let returns = written.contains(&version.id) && version.by != Author::Formatter;
            let withdraws = version.id == history.start && matches!(version.by, Author::Git | Author::Stash);
            written.extend(version.by.is_owed().then_some(version.id));
            (index, version.by.is_owed() || returns || withdraws)
        });
        let own: Vec<(usize, bool)> = own.collect();
        let mut series = own[first..].chunk_by(|a, b| a.1 == b.1).filter(|series| series[0].1);
        let is_still_there = |series: &[(usize, bool)]| {
            let (before, end) = (history.before(series[0].0), series[series.len() - 1].0);
            let after = history.versions[end].id;
            // A debt leaves with its content, when the person discards it or another branch replaces it.
            let is_replaced = own[end..].iter().any(|&(index, is_own)| {
                !is_own && matches!(history.versions[index].by, Author::Other | Author::Git | Author::Stash)
            });
            differ(before, after) && (!is_replaced || self.knowledge.survives(path, before, after, history.now()))
        };
        series.any(is_still_there) && differ(history.before(first), history.now())
    }

    /// Whether the session has made the file differ from what the run saw.
    pub fn has_moved_on(&self, file: &Changed, run: &Evidence, by_code: bool) -> bool {
        let history = file.history;
        let seen = history.seen_count(run);
        let raced =
            history.versions.get(seen).is_some_and(|next| next.by == Author::Other && next.position < run.position);
        let is_merged_since = file.merge.is_some_and(|merge| {
            (merge.position > run.position || merge.when > run.ran.as_of) && merge.content == history.now()
        });
        history.seen_by(run, file.path) == ContentId::UNKNOWN
            || raced
            || is_merged_since
            || self.differs_from(file, seen, by_code)
    }

    /// Whether a change to the file could change the run's result.
    pub fn sees(&self, run: &Evidence, file: &Changed) -> bool {
        let run = &run.ran.run;
        let is_a_test_left_out = || {
            run.is_narrowed()
                && run.verdict != Verdict::Unconfirmed
                && smtw_base::test_files::is_test_file(file.path)
                && !run.ran_file(file.path)
                && self.knowledge.has_own_test(file.path, &|test| test == file.path)
        };
        self.knowledge.sees(run, file.path, self.sight(file)) && !is_a_test_left_out()
    }

    fn makes_stale(&self, file: &Changed, run: &Evidence) -> bool {
        self.has_moved_on(file, run, false) && self.sees(run, file) && self.has_moved_on(file, run, true)
    }

    /// The files that the run could see, and that the session has changed since.
    pub fn stale(&self, index: usize) -> &[&'a str] {
        self.stale[index].get_or_init(|| {
            let run = &self.work.runs[index];
            self.files.iter().filter(|file| self.makes_stale(file, run)).map(|file| file.path).collect()
        })
    }

    /// Some of those, to name in a message. One that was put back is named only if nothing else is to blame.
    pub fn to_blame(&self, index: usize, file: &Changed<'a>) -> Vec<&'a str> {
        let stale = self.stale(index);
        let is_open =
            |path: &&str| self.files.binary_search_by_key(path, |it| it.path).is_ok_and(|at| self.files[at].is_open);
        let open: Vec<&str> = stale.iter().copied().filter(is_open).take(MOST_BLAMED).collect();
        let lists = [open, stale.iter().copied().take(MOST_BLAMED).collect(), vec![file.path]];
        lists.into_iter().find(|list| !list.is_empty()).unwrap_or_default()
    }

    pub fn is_fresh(&self, index: usize) -> bool {
        // Most runs of a long session are stale, and one file shows it.
        let run = &self.work.runs[index];
        let is_stale = || self.open().chain(&self.files).any(|file| self.makes_stale(file, run));
        match self.stale[index].get() {
            Some(stale) => stale.is_empty(),
            None if is_stale() => false,
            None => self.stale[index].get_or_init(Vec::new).is_empty(),
        }
    }

    /// It ran before any of the unfinished work.
    pub fn is_from_before(&self, run: &Evidence) -> bool {
        run.ran.stashed
            || self.open().all(|file| {
                let seen = file.history.seen_by(run, file.path);
                seen == file.start() || seen == file.history.baseline() || !self.sees(run, file)
            })
    }

    /// What others have changed since a pass, of the files that it could see.
    pub fn disturbed(&self, pass: &Evidence) -> Vec<String> {
        let by_others = |path: &str, file: &FileHistory| {
            let mut later = file.versions.iter().filter(|version| version.position > pass.position);
            let seen = file.seen_by(pass, path);
            later.any(|version| matches!(version.by, Author::Other | Author::Git))
                && seen != file.now()
                && !self.knowledge.same_code(path, seen, file.now())
        };
        let known = self.work.files.iter().filter(|(path, file)| by_others(path, file)).map(|(path, _)| path.clone());
        let others = self.knowledge.changed_since(pass.ran.as_of).into_iter();
        let is_seen = |path: &String| {
            !self.knowledge.is_exempt(path)
                && self.knowledge.sees(&pass.ran.run, path, &self.knowledge.sight(path, ContentId::ABSENT))
        };
        known.chain(others.filter(|path| !self.work.files.contains_key(path))).filter(is_seen).collect()
    }
}

/// The positions of the merges whose every change has been taken back.
fn undone_merges(work: &Work) -> HashSet<u64> {
    let mut is_undone: HashMap<u64, bool> = HashMap::new();
    for (history, merge) in work.files.values().filter_map(|history| Some((history, history.merged.as_ref()?))) {
        let brought = history.versions.iter().position(|it| it.when > merge.when && it.position < merge.position);
        if let Some(brought) = brought {
            *is_undone.entry(merge.position).or_insert(true) &= history.before(brought) == history.now();
        }
    }
    is_undone.into_iter().filter(|(_, is_undone)| *is_undone).map(|(position, _)| position).collect()
}
