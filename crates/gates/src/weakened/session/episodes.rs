//! What the runs of a session say of each test that failed.

use crate::weakened::TestName;
use smtw_project::checks::Strength;
use smtw_project::ledger::{Evidence, Work};
use smtw_syntax::runners::{Outcome, TestResult};
use smtw_syntax::testmodel::language_of;

/// The last of a series of failures, and the run that ended the series.
#[derive(Clone, Copy)]
pub struct Episode<'a> {
    /// `None` if the runner did not say which tests failed.
    pub test: Option<&'a TestResult>,
    pub red: &'a Evidence,
    /// `None` if it has not run since.
    pub next: Option<&'a Evidence>,
}

pub fn episodes(work: &Work) -> Vec<Episode<'_>> {
    let mut episodes = Vec::new();
    for (at, red) in work.runs.iter().enumerate().filter(|(_, run)| run.is_red()) {
        let run = &red.ran.run;
        // Code that does not build fails no test in particular.
        let some_failed = run.counts.map_or(run.strength == Strength::TestScript, |counts| counts.failed > 0);
        let unnamed = (red.failures().next().is_none() && some_failed).then_some(None);
        let mut seen = std::collections::HashSet::new();
        for test in red
            .failures()
            .filter(|test| !is_a_file(test) && seen.insert((&test.file, &test.name)))
            .map(Some)
            .chain(unnamed)
        {
            let next = work.runs[at + 1..].iter().find(|later| repeats(later, red, test));
            let fails_again = |later: &Evidence| {
                later.is_red() && test.is_none_or(|test| later.failures().any(|again| is_same(again, test)))
            };
            if !next.is_some_and(fails_again) {
                episodes.push(Episode { test, red, next });
            }
        }
    }
    episodes
}

/// Runners report a file that does not load as if it were a failing test.
fn is_a_file(result: &TestResult) -> bool {
    result.file.as_ref() == Some(&result.id) || language_of(&result.name).is_some() && !result.name.contains(' ')
}

fn is_same(a: &TestResult, b: &TestResult) -> bool {
    a.name == b.name && (a.file == b.file || a.file.is_none() || b.file.is_none())
}

fn same_command(a: &Evidence, b: &Evidence) -> bool {
    (&a.ran.run.command, &a.ran.run.dir) == (&b.ran.run.command, &b.ran.run.dir)
}

/// Whether a later run has a word to say on the failure.
fn repeats(later: &Evidence, red: &Evidence, test: Option<&TestResult>) -> bool {
    let run = &later.ran.run;
    let is_informative = later.passed()
        || later.is_red() && run.counts.is_some_and(|counts| counts.passed + counts.failed > 0)
        || later.failures().next().is_some();
    let is_suite = matches!(run.strength, Strength::Tests | Strength::TestScript);
    is_informative
        && is_suite
        && (same_command(later, red)
            || test.map_or(run.selectors.is_empty() && run.dir == red.ran.run.dir, |test| run.reran(test)))
}

/// Whether the runner's name for a result is that of a test in this file, or of one of its cases.
pub fn is_result_of(result: &TestResult, file: &str, test: &TestName) -> bool {
    let name = test.name.as_str();
    // `adds %i and %i`, `adds ${a}`, `adds $a`
    let fixed = name.split(['%', '$']).next().filter(|fixed| fixed.len() < name.len());
    let is_named = result.name == name
        || result.id.split(['/', ':', '[']).any(|part| part == name)
        || fixed.is_some_and(|fixed| result.name.starts_with(fixed));
    is_named && result.file.as_ref().is_none_or(|own| own == file)
}

/// How a failing test is missing from a green run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Absence {
    /// The run lists it as skipped.
    Skipped,
    /// The run lists every test but it.
    Unlisted,
    /// The same command ran fewer tests.
    Counted,
}

impl<'a> Episode<'a> {
    /// The latest green run that should have had the test, if the test ran in none since it failed.
    pub fn absence(&self, work: &'a Work) -> Option<(Absence, &'a Evidence)> {
        let later =
            work.runs.iter().filter(|later| later.position > self.red.position && repeats(later, self.red, self.test));
        let mut last = None;
        for run in later {
            let absence = self.absence_from(run);
            // A run that only counts, and is not comparable, says nothing either way.
            if absence.is_none() && (same_command(run, self.red) || run.ran.run.lists_all_tests || run.is_red()) {
                return None;
            }
            last = absence.filter(|_| run.passed()).map(|absence| (absence, run)).or(last);
        }
        last
    }

    fn absence_from(&self, later: &Evidence) -> Option<Absence> {
        let run = &later.ran.run;
        if let Some(test) = self.test {
            let mut results = run.tests.iter().filter(|result| is_same(result, test)).peekable();
            if results.peek().is_none() && run.lists_all_tests {
                return Some(Absence::Unlisted);
            }
            if results.peek().is_some() {
                let is_skipped = |result: &TestResult| result.outcome == Outcome::Skipped;
                return (run.tests.iter().any(|result| result.id == test.id && is_skipped(result))
                    || results.all(is_skipped))
                .then_some(Absence::Skipped);
            }
        }
        self.ran_fewer(later, 0).then_some(Absence::Counted)
    }

    /// Whether it ran fewer tests than the red run did, given that some were added.
    pub fn ran_fewer(&self, later: &Evidence, added: usize) -> bool {
        let executed = |run: &Evidence| run.ran.run.counts.map(|counts| counts.passed + counts.failed);
        let is_whole = |run: &Evidence| run.ran.run.selectors.is_empty();
        let comparable = same_command(later, self.red)
            || is_whole(later) && self.test.is_some() && later.ran.run.dir == self.red.ran.run.dir;
        comparable
            && executed(later)
                .zip(executed(self.red))
                .is_some_and(|(later, red)| (later as usize) < red as usize + added)
    }
}
