//! Which of a session's changes no pass covers.

use smtw_base::clock::Micros;
use smtw_base::paths;
use smtw_project::checks::{Check, Strength, Verdict};
use smtw_project::ledger::{Author, Evidence, FileHistory, Work};
use smtw_project::tree::ContentId;
use smtw_syntax::runners::{Outcome, TestResult};
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

/// Facts about the project that are too dear to gather in advance.
pub trait Knowledge {
    /// No check is ever owed for it: prose, ignored files, files outside the project.
    fn is_exempt(&self, path: &str) -> bool;
    fn checks(&self, path: &str) -> Vec<Check>;
    /// The test files that are named after it or import it.
    fn own_tests(&self, path: &str) -> Vec<String>;
    /// The two contents differ only in comments and layout.
    fn same_code(&self, path: &str, old: ContentId, new: ContentId) -> bool;
    fn exists(&self, path: &str) -> bool;
    /// Files that anyone has changed since then, but for those that tools keep up to date.
    fn changed_since(&self, time: Micros) -> Vec<String>;
}

#[derive(Clone, Debug, Default)]
pub struct Debt<'a> {
    pub owed: Vec<Owed<'a>>,
    /// Changed files that no pass covers, and for which no check exists.
    pub uncheckable: Vec<&'a str>,
    /// Hosts that were changed over `ssh`, with no pass there since.
    pub remotes: Vec<&'a str>,
    /// Each covered file, with the run that covers it.
    pub covered: Vec<(&'a str, &'a Evidence)>,
    /// Failures that were set aside in order to count a run.
    pub excused: BTreeSet<&'a str>,
    /// The latest run of tests, if it is red and nothing has cleared it.
    pub red: Option<&'a Evidence>,
    /// Files that someone else changed or merged after the latest covering pass.
    pub disturbed: Vec<String>,
}

/// One check, and the files that owe it.
#[derive(Clone, Debug)]
pub struct Owed<'a> {
    pub check: Check,
    pub files: Vec<&'a str>,
    pub why: Why<'a>,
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
}

impl Debt<'_> {
    pub fn is_clear(&self) -> bool {
        self.owed.is_empty() && self.uncheckable.is_empty() && self.remotes.is_empty()
    }

    /// Every unverified file, and `host:` for every unverified host.
    pub fn paths(&self) -> BTreeSet<String> {
        let files = self.owed.iter().flat_map(|owed| &owed.files).chain(&self.uncheckable);
        files.map(|&path| path.to_owned()).chain(self.remotes.iter().map(|host| format!("{host}:"))).collect()
    }
}

/// `agent`: count only what this subagent changed.
pub fn assess<'a>(work: &'a Work, agent: Option<&str>, knowledge: &dyn Knowledge) -> Debt<'a> {
    let files = work.files.iter().map(|(path, file)| (path.as_str(), file));
    let touched = files.filter(|(path, file)| file.owed().next().is_some() && !knowledge.is_exempt(path)).collect();
    let judge = Judge { work, knowledge, touched, stale: vec![OnceCell::new(); work.runs.len()] };
    let mut debt = Debt::default();
    let mut owed: BTreeMap<Check, Owed> = BTreeMap::new();

    for &(path, file) in &judge.touched {
        if agent.is_some_and(|agent| file.owed().all(|version| version.agent != agent))
            || !judge.differs(path, file, false)
        {
            continue;
        }
        let checks = knowledge.checks(path);
        let mut coverage: Vec<_> = checks.iter().map(|check| judge.cover(path, Some(check))).collect();
        if checks.is_empty() {
            coverage.push(judge.cover(path, None));
        }
        // Telling code from comments takes a parse, so it waits until it would change the answer.
        if coverage.iter().any(Result::is_err) && !judge.differs(path, file, true) {
            continue;
        }
        for (index, cover) in coverage.into_iter().enumerate() {
            match (cover, checks.get(index)) {
                (Ok((run, excused)), _) => {
                    debt.covered.push((path, run));
                    debt.excused.extend(excused);
                }
                (Err(_), None) => debt.uncheckable.push(path),
                (Err(why), Some(check)) => {
                    let entry = owed.entry(check.clone()).or_insert_with(|| Owed {
                        check: check.clone(),
                        files: Vec::new(),
                        why: why.clone(),
                    });
                    entry.files.push(path);
                }
            }
        }
    }
    debt.owed = owed.into_values().collect();
    if agent.is_none() {
        let passed_since = |host: &str, position: u64| {
            work.runs
                .iter()
                .any(|run| run.passed() && run.position > position && run.ran.run.remote.as_deref() == Some(host))
        };
        debt.remotes =
            work.remotes.iter().filter(|(host, at)| !passed_since(host, **at)).map(|(host, _)| host.as_str()).collect();
    }
    debt.red = judge.latest_red(agent);
    debt.disturbed = debt
        .covered
        .iter()
        .map(|(_, run)| *run)
        .max_by_key(|run| run.position)
        .map_or_else(Vec::new, |run| judge.disturbed(run));
    debt
}

struct Judge<'a, 'k> {
    work: &'a Work,
    knowledge: &'k dyn Knowledge,
    touched: Vec<(&'a str, &'a FileHistory)>,
    /// For each run, the files that the session has made differ from what it saw.
    stale: Vec<OnceCell<Vec<&'a str>>>,
}

impl<'a> Judge<'a, '_> {
    /// Whether the session's own writes leave the file different from how it found it.
    fn differs(&self, path: &str, file: &FileHistory, by_code: bool) -> bool {
        let unwaived = file.versions.iter().take_while(|version| version.position <= file.waived).count();
        self.differs_from(path, file, unwaived, by_code)
    }

    /// The same, from the content before the version at index `first`.
    fn differs_from(&self, path: &str, file: &FileHistory, first: usize, by_code: bool) -> bool {
        let differ =
            |old: ContentId, new: ContentId| old != new && !(by_code && self.knowledge.same_code(path, old, new));
        // Its change is still its own when someone brings it back, and so is its stash or checkout that takes it away.
        let is_own = |index: usize| {
            let version = &file.versions[index];
            let returns = file.versions[..index].iter().any(|old| old.by.is_owed() && old.id == version.id);
            let withdraws = version.id == file.start && matches!(version.by, Author::Git | Author::Stash);
            version.by.is_owed() || returns && version.by != Author::Formatter || withdraws
        };
        let indices: Vec<usize> = (first..file.versions.len()).collect();
        let mut series = indices.chunk_by(|&a, &b| is_own(a) == is_own(b)).filter(|series| is_own(series[0]));
        differ(file.before(first), file.now())
            && series.any(|series| differ(file.before(series[0]), file.versions[series[series.len() - 1]].id))
    }

    fn stale(&self, index: usize) -> &[&'a str] {
        self.stale[index].get_or_init(|| {
            let run = &self.work.runs[index];
            let in_reach = self.touched.iter().map(|(path, _)| *path).filter(|path| run.ran.run.reaches(path));
            in_reach.filter(|path| self.has_moved_on(path, run)).collect()
        })
    }

    /// Whether the session has made the file differ from what the run saw.
    fn has_moved_on(&self, path: &str, run: &Evidence) -> bool {
        let file = &self.work.files[path];
        let seen = file.seen_count(run);
        let raced =
            file.versions.get(seen).is_some_and(|next| next.by == Author::Other && next.position < run.position);
        file.seen_by(run, path) == ContentId::UNKNOWN || raced || self.differs_from(path, file, seen, true)
    }

    /// The run that covers a file for a check, with the failures that were set aside. Without a check, any pass will do.
    fn cover(&self, path: &'a str, check: Option<&Check>) -> Result<(&'a Evidence, Vec<&'a str>), Why<'a>> {
        let serves = |run: &Evidence| {
            run.ran.run.remote.is_none()
                && check.map_or_else(|| run.ran.run.reaches(path), |check| run.ran.run.serves(check, path))
        };
        let runs: Vec<(usize, &Evidence)> =
            self.work.runs.iter().enumerate().rev().filter(|(_, run)| serves(run)).collect();
        let mut nearest = None;
        for &(index, run) in &runs {
            // A run can be the nearest check of a file in another language, which is out of its reach.
            let mut stale = self.stale(index).to_vec();
            stale.extend((stale.is_empty() && self.has_moved_on(path, run)).then_some(path));
            let why = if !stale.is_empty() {
                Why::Stale(run, stale)
            } else if !run.passed() && !self.names_its_failures(run) {
                Why::NoPass(run)
            } else {
                let mut excused = Vec::new();
                let mut reds = runs.iter().filter(|(_, other)| other.is_red());
                match (reds.find(|&&(red, _)| !self.is_dealt_with(red, &mut excused)), self.missed_own_tests(path, run))
                {
                    (None, None) => return Ok((run, excused)),
                    (None, Some(tests)) if run.passed() => Why::MissedOwnTests(run, tests),
                    (None, Some(_)) => Why::NoPass(run),
                    (Some(&(_, red)), _) if red.position < run.position && run.passed() => Why::NotRerun(red),
                    (Some(&(_, red)), _) => Why::NoPass(red),
                }
            };
            nearest.get_or_insert(why);
        }
        Err(nearest
            .filter(|why| !matches!(why, Why::Stale(run, _) if !run.passed() && !run.is_red()))
            .unwrap_or(Why::NotRun))
    }

    fn names_its_failures(&self, run: &Evidence) -> bool {
        let named = run.failures().count();
        run.is_red()
            && named > 0
            && run.ran.run.counts.is_some_and(|counts| counts.failed as usize <= named && counts.passed > 0)
    }

    fn missed_own_tests(&self, path: &str, run: &Evidence) -> Option<Vec<String>> {
        let run = &run.ran.run;
        if run.selectors.is_empty() || run.strength != Strength::Tests {
            return None;
        }
        let tests = self.knowledge.own_tests(path);
        (!tests.is_empty() && !tests.iter().any(|test| run.ran_file(test))).then_some(tests)
    }

    /// Whether every failure of a red run has been cleared, or is excused.
    fn is_dealt_with(&self, index: usize, excused: &mut Vec<&'a str>) -> bool {
        let red = &self.work.runs[index];
        let counted = red.ran.run.counts.map_or(1, |counts| counts.failed.max(1) as usize);
        if red.failures().count() < counted && !self.is_cleared(index, None) {
            return false;
        }
        let open: Vec<&TestResult> = red.failures().filter(|test| !self.is_cleared(index, Some(test))).collect();
        excused.extend(open.iter().map(|test| test.id.as_str()));
        open.iter().all(|test| self.is_excused(test))
    }

    /// A failure is cleared by a run that ran it again, later or on the content that has since been put back.
    /// `None` stands for failures that the output did not name.
    fn is_cleared(&self, index: usize, test: Option<&TestResult>) -> bool {
        let red = &self.work.runs[index];
        if test
            .and_then(|test| test.file.as_deref())
            .is_some_and(|file| self.work.files.contains_key(file) && !self.knowledge.exists(file))
        {
            return true;
        }
        let clears = |run: &Evidence| {
            let (this, that) = (&run.ran.run, &red.ran.run);
            let same_suite = this.strength == that.strength
                && self.touched.iter().all(|(path, _)| this.reaches(path) || !that.reaches(path));
            let as_wide = same_suite
                && paths::is_within(&that.dir, &this.dir)
                && (this.selectors.is_empty() || this.selectors == that.selectors);
            match test {
                // Whichever tests it picks, a pass has built the code again.
                None if that.did_not_build() && same_suite && run.passed() => true,
                None => as_wide && (run.passed() || self.names_its_failures(run)),
                Some(test) => match this.tests.iter().find(|again| again.id == test.id && this.reran(test)) {
                    Some(again) if again.outcome != Outcome::Skipped => again.outcome == Outcome::Passed,
                    _ if as_wide && this.dir == that.dir && this.selectors == that.selectors && run.passed() => true,
                    _ => this.reran(test) && (run.passed() || as_wide && self.names_its_failures(run)),
                },
            }
        };
        let applies = |other: usize| {
            other > index || other < index && self.stale(other).is_empty() && !self.stale(index).is_empty()
        };
        self.work.runs.iter().enumerate().any(|(other, run)| other != index && clears(run) && applies(other))
    }

    /// An earlier message admitted it, or it failed before the first change and has nothing to do with the work.
    fn is_excused(&self, test: &TestResult) -> bool {
        let on_untouched_code =
            |run: &Evidence| self.touched.iter().all(|(path, file)| file.seen_by(run, path) == file.baseline());
        let failed_before =
            || self.work.runs.iter().any(|run| run.failures().any(|old| old.id == test.id) && on_untouched_code(run));
        let is_own = |path: &str| match &test.file {
            Some(file) => file == path || self.knowledge.own_tests(path).contains(file),
            None => {
                let module = std::path::Path::new(path).file_stem().and_then(|stem| stem.to_str()).unwrap_or(path);
                let segments = || test.id.split(|c: char| !c.is_alphanumeric() && c != '_');
                segments().any(|segment| segment.trim_start_matches("test_") == module)
                    || matches!(module, "lib" | "main") && test.id.starts_with("tests::")
            }
        };
        let named = |prompt: &String| {
            prompt.contains(&test.name) || test.file.as_ref().is_some_and(|file| prompt.contains(file))
        };
        self.work.admitted.contains(&test.id)
            || failed_before()
                && !self.work.prompts.iter().any(named)
                && !self.touched.iter().any(|(path, _)| is_own(path))
    }

    fn latest_red(&self, agent: Option<&str>) -> Option<&'a Evidence> {
        let is_decisive = |run: &Evidence| {
            let is_suite = matches!(run.ran.run.strength, Strength::Tests | Strength::TestScript);
            is_suite
                && matches!(run.ran.run.verdict, Verdict::Passed | Verdict::Failed)
                && agent.is_none_or(|agent| run.agent == agent)
        };
        let index = self.work.runs.iter().rposition(is_decisive)?;
        let run = &self.work.runs[index];
        let mut excused = Vec::new();
        (run.is_red() && !(self.is_dealt_with(index, &mut excused) && excused.is_empty())).then_some(run)
    }

    fn disturbed(&self, pass: &Evidence) -> Vec<String> {
        let by_others = |path: &str, file: &FileHistory| {
            let foreign = file
                .versions
                .iter()
                .any(|version| version.position > pass.position && matches!(version.by, Author::Other | Author::Git));
            let seen = file.seen_by(pass, path);
            foreign
                && seen != file.now()
                && !self.knowledge.is_exempt(path)
                && !self.knowledge.same_code(path, seen, file.now())
        };
        let known = self.work.files.iter().filter(|(path, file)| by_others(path, file)).map(|(path, _)| path);
        let others = self.knowledge.changed_since(pass.ran.as_of).into_iter();
        known
            .cloned()
            .chain(others.filter(|path| !self.work.files.contains_key(path) && !self.knowledge.is_exempt(path)))
            .collect()
    }
}
