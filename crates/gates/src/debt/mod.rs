//! Which of a session's changes no pass covers.

mod builds;
mod changes;
mod cover;
mod failures;
mod lines;

pub use lines::changed_lines;

use changes::{Changed, Judge};
use cover::Cover;
use smtw_base::clock::Micros;
use smtw_project::checks::{self, Check, Role, Run, Sight, Strength, Verdict};
use smtw_project::ledger::{Evidence, Record, Work};
use smtw_project::tree::ContentId;
use std::collections::{BTreeMap, BTreeSet};

/// Facts about the project that are too dear to gather in advance.
pub trait DebtFacts {
    /// No check is ever owed for it: prose, ignored files, files outside the project.
    fn is_exempt(&self, path: &str) -> bool;
    /// What the file is to the checks. If it is gone, `last` is the content that it had.
    fn sight(&self, path: &str, last: ContentId) -> Sight;
    /// Whether the run is one of this check, for this file.
    fn serves(&self, run: &Run, check: &Check, path: &str) -> bool;
    /// Whether a change to the file could change the run's result.
    fn sees(&self, run: &Run, path: &str, sight: &Sight) -> bool;
    /// Whether the run's features or build tags let it compile the file.
    fn loads(&self, run: &Run, path: &str) -> bool;
    /// The test files that are named after it or import it.
    fn own_tests(&self, path: &str) -> Vec<String>;
    fn has_own_test(&self, path: &str, wanted: &dyn Fn(&str) -> bool) -> bool;
    /// The two contents differ only in comments and layout, or in what the file's checks do not read.
    fn same_code(&self, path: &str, old: ContentId, new: ContentId) -> bool;
    /// Whether something of the edit from `before` to `after` is still in `now`. If that is unknown, it is.
    fn survives(&self, path: &str, before: ContentId, after: ContentId, now: ContentId) -> bool;
    /// A file of each other package that uses an export which `old` has and `new` lacks.
    fn users_of_removed(&self, path: &str, old: ContentId, new: ContentId) -> Vec<String>;
    /// Whether a change to `changed` can alter what a compiler says of `file`.
    fn can_affect(&self, changed: &str, file: &str) -> bool;
    fn has_syntax_error(&self, path: &str, content: ContentId) -> bool;
    fn exists(&self, path: &str) -> bool;
    /// Files that anyone has changed since then, but for those that tools keep up to date.
    fn changed_since(&self, time: Micros) -> Vec<String>;
}

#[derive(Clone, Debug, Default)]
pub struct Debt<'a> {
    pub owed: Vec<Owed<'a>>,
    /// Changed files that no check can see.
    pub uncheckable: Vec<&'a str>,
    /// Those of them that are code of some kind, which the person is told of.
    pub unchecked_code: Vec<&'a str>,
    /// Hosts that were changed over `ssh`, with no pass there since. They have no check either.
    pub remotes: Vec<&'a str>,
    /// Files whose only evidence is a command that may be a check, and whose result could not be read.
    pub unconfirmed: Vec<(&'a str, &'a Evidence)>,
    /// New files that do not parse, so that the run which passed cannot have loaded them.
    pub unparsed: Vec<&'a str>,
    /// Each covered file, with the run that covers it.
    pub covered: Vec<(&'a str, &'a Evidence)>,
    /// Failing tests that were set aside in order to count a run.
    pub excused: BTreeSet<&'a str>,
    /// Red type checks and builds that were set aside: the change is not their cause, or a message admitted them.
    pub excused_runs: Vec<&'a Evidence>,
    /// Linters that the session left red on its change.
    pub red_linters: Vec<&'a Evidence>,
    /// The latest run of tests, if it is red and nothing has cleared it.
    pub red: Option<&'a Evidence>,
    /// Files that someone else changed or merged after the latest covering pass.
    pub disturbed: Vec<String>,
    /// What this judgement adds to the work that is finished.
    finished: Option<Record>,
}

/// One check, and the files that owe it.
#[derive(Clone, Debug)]
pub struct Owed<'a> {
    pub check: Check,
    pub files: Vec<&'a str>,
    pub why: Why<'a>,
    /// The files whose tests would clear it: those that owe it, or those that use an export which they removed.
    pub subjects: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Why<'a> {
    NotRun,
    /// The run was no pass.
    NoPass(&'a Evidence),
    /// These files have changed since the latest run.
    Stale(&'a Evidence, Vec<&'a str>),
    /// A narrowed run passed, without running again what failed in this earlier one.
    NotRerun(&'a Evidence),
    /// A narrowed run passed, without any of these tests of the file's own.
    MissedOwnTests(&'a Evidence, Vec<String>),
    /// The run passed without the feature or build tag that the file is behind.
    NotLoaded(&'a Evidence),
    /// This file of another package uses an export that the change removed.
    UsedBy(String),
    /// The session merged two lines of its work, and no run has seen them together.
    Merged,
}

impl Debt<'_> {
    /// Nothing is owed, and there is no code that nothing has checked.
    pub fn is_clear(&self) -> bool {
        self.owed.is_empty() && self.paths().is_empty()
    }

    /// Every file of code that is unverified, and `host:` for every such host.
    pub fn paths(&self) -> BTreeSet<String> {
        let owed = self.owed.iter().flat_map(|owed| &owed.files);
        let unconfirmed = self.unconfirmed.iter().map(|(path, _)| path);
        let files = owed.chain(&self.unchecked_code).chain(&self.unparsed).chain(unconfirmed);
        files.map(|&path| path.to_owned()).chain(self.remotes.iter().map(|host| format!("{host}:"))).collect()
    }

    /// What a stop puts on record, so that the files which are covered now are not owed again until they change.
    pub fn to_remember(&self) -> Option<Record> {
        self.finished.clone()
    }
}

/// `agent`: count only what this subagent changed.
pub fn assess<'a>(work: &'a Work, agent: Option<&str>, knowledge: &dyn DebtFacts) -> Debt<'a> {
    let judge = Judge::new(work, knowledge);
    let mut debt = Debt::default();
    let is_counted = |file: &&Changed| agent.is_none_or(|agent| file.history.owed().any(|it| it.agent == agent));
    let open: Vec<&Changed> = judge.open().filter(is_counted).collect();
    let mut tally = Tally::default();
    for file in &open {
        judge.settle(file, &mut debt, &mut tally);
    }
    judge.add_red_builds(&open, &mut debt, &mut tally);
    debt.owed = tally.owed.into_values().collect();

    // A file with two checks, or with a red build beside its pass, is covered only when all are met.
    let owed: BTreeSet<&str> = debt.owed.iter().flat_map(|owed| &owed.files).copied().collect();
    debt.covered.retain(|(path, _)| !owed.contains(path));
    debt.unconfirmed.retain(|(path, _)| !owed.contains(path));
    let latest_pass = debt.covered.iter().map(|(_, run)| *run).max_by_key(|run| run.position);
    debt.disturbed = latest_pass.map_or_else(Vec::new, |run| judge.disturbed(run));
    debt.red = judge.latest_red(agent);
    if agent.is_none() {
        debt.remotes = unchecked_hosts(work);
        debt.finished = finished(work, &debt);
        for (path, run) in judge.finished() {
            if run.ran.run.verdict == Verdict::Unconfirmed { &mut debt.unconfirmed } else { &mut debt.covered }
                .push((path, run));
        }
    }
    debt
}

/// The runs that saw this content: the session has changed nothing since that they could see.
pub fn fresh_runs<'a>(work: &'a Work, knowledge: &dyn DebtFacts) -> Vec<&'a Evidence> {
    let judge = Judge::new(work, knowledge);
    let indexed = work.runs.iter().enumerate();
    indexed.filter(|(index, _)| judge.is_fresh(*index)).map(|(_, run)| run).collect()
}

/// Whether the run is one of this check that loaded the file, and left in some of its own tests if it has any.
pub fn takes_in(knowledge: &dyn DebtFacts, run: &Run, check: &Check, path: &str) -> bool {
    let has_its_tests =
        || knowledge.has_own_test(path, &|test| run.ran_file(test)) || !knowledge.has_own_test(path, &|_| true);
    knowledge.serves(run, check, path) && knowledge.loads(run, path) && (!run.is_narrowed() || has_its_tests())
}

#[derive(Default)]
struct Tally<'a> {
    owed: BTreeMap<Check, Owed<'a>>,
}

impl<'a> Tally<'a> {
    fn owe(&mut self, check: Check, path: &'a str, subject: &str, why: Why<'a>) {
        let new = || Owed { check: check.clone(), files: Vec::new(), why, subjects: Vec::new() };
        let owed = self.owed.entry(check.clone()).or_insert_with(new);
        if owed.files.last() != Some(&path) {
            owed.files.push(path);
        }
        owed.subjects.push(subject.to_owned());
    }
}

impl<'a> Judge<'a, '_> {
    /// Puts one changed file where it belongs.
    fn settle(&self, file: &Changed<'a>, debt: &mut Debt<'a>, tally: &mut Tally<'a>) {
        let (path, sight) = (file.path, self.sight(file));
        let mut covers: Vec<(String, Option<Check>, Cover)> = Vec::new();
        for check in &sight.checks {
            covers.push((path.into(), Some(check.clone()), self.cover(file, path, check)));
        }
        if sight.checks.is_empty() {
            let (check, cover) = self.cover_without_a_check(file);
            covers.push((path.into(), check, cover));
        }
        let is_shared = sight.role == Role::Source && sight.checks.iter().all(|check| !check.declared);
        let users = is_shared.then(|| self.knowledge.users_of_removed(path, file.start(), file.history.now()));
        for user in users.unwrap_or_default() {
            for check in self.knowledge.sight(&user, ContentId::ABSENT).checks {
                let cover = match self.cover(file, &user, &check) {
                    Cover::Missing(Why::NotRun | Why::MissedOwnTests(..)) => Cover::Missing(Why::UsedBy(user.clone())),
                    cover => cover,
                };
                covers.push((user.clone(), Some(check), cover));
            }
        }
        // Telling code from comments takes a parse, so it waits until it would change the answer.
        let is_covered = covers.iter().all(|(.., cover)| matches!(cover, Cover::Passed(..)));
        if !is_covered && !self.has_changed_code(file) {
            return;
        }
        for (subject, check, cover) in covers {
            match (cover, check) {
                (Cover::Passed(run, _), _) if subject == path && self.is_unloadable(file, run) => {
                    debt.unparsed.push(path)
                }
                (Cover::Passed(run, excused), _) => {
                    debt.covered.push((path, run));
                    debt.excused.extend(excused);
                }
                (Cover::Unconfirmed(run), _) => debt.unconfirmed.push((path, run)),
                (Cover::Missing(why), Some(check)) => tally.owe(check, path, &subject, why),
                (Cover::Missing(_), None) => {
                    debt.uncheckable.push(path);
                    debt.unchecked_code.extend((checks::is_code(path) || sight.role == Role::Script).then_some(path));
                }
            }
        }
    }

    /// It is new and does not parse, so nothing imported it. A test of its own that ran shows that our parser is wrong.
    fn is_unloadable(&self, file: &Changed, run: &Evidence) -> bool {
        let run = &run.ran.run;
        !file.start().exists()
            && matches!(run.strength, Strength::Tests | Strength::TestScript)
            && self.knowledge.has_syntax_error(file.path, file.history.now())
            && !self.knowledge.has_own_test(file.path, &|test| run.ran_file(test))
    }
}

fn unchecked_hosts(work: &Work) -> Vec<&str> {
    let passed_since = |host: &str, position: u64| {
        let mut later = work.runs.iter().filter(|run| run.position > position);
        later.any(|run| run.passed() && run.ran.run.remote.as_deref() == Some(host))
    };
    work.remotes.iter().filter(|(host, at)| !passed_since(host, **at)).map(|(host, _)| host.as_str()).collect()
}

fn finished(work: &Work, debt: &Debt) -> Option<Record> {
    let mut runs: BTreeMap<u64, Vec<String>> = BTreeMap::new();
    for (path, run) in debt.covered.iter().chain(&debt.unconfirmed) {
        runs.entry(run.position).or_default().push((*path).to_owned());
    }
    let all = debt.owed.is_empty();
    let closes_failures = all && work.runs.iter().any(|run| run.position > work.all_finished && !run.passed());
    (!runs.is_empty() || closes_failures).then(|| Record::Covered {
        through: work.position,
        runs: runs.into_iter().collect(),
        all,
    })
}
