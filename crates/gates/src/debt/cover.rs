//! The run that covers one file for one check, or why none does.

use super::Why;
use super::changes::{Changed, Judge};
use smtw_project::checks::{Check, Role, Strength, Verdict};
use smtw_project::ledger::Evidence;

pub(super) enum Cover<'a> {
    /// With the failing tests that were set aside.
    Passed(&'a Evidence, Vec<&'a str>),
    Unconfirmed(&'a Evidence),
    Missing(Why<'a>),
}

/// Runs with their indices, the latest first.
type Runs<'a> = Vec<(usize, &'a Evidence)>;

impl<'a> Judge<'a, '_> {
    /// `subject` is the file whose check and tests count: the changed one, or one that uses it.
    pub fn cover(&self, file: &Changed<'a>, subject: &str, check: &Check) -> Cover<'a> {
        let all = self.work.runs.iter().enumerate().rev();
        let runs: Runs = all.filter(|(_, run)| self.knowledge.serves(&run.ran.run, check, subject)).collect();
        self.best_of(file, subject, &runs, check.declared)
    }

    /// Where nothing was detected, what the session itself ran stands in. If that failed or is stale, it is owed.
    pub fn cover_without_a_check(&self, file: &Changed<'a>) -> (Option<Check>, Cover<'a>) {
        let role = self.sight(file).role;
        let all = self.work.runs.iter().enumerate().rev();
        let runs: Runs = all.filter(|(_, run)| run.ran.run.stands_in_for_a_check(file.path, role)).collect();
        let mut decisive = runs.iter().filter(|(_, run)| run.passed() || run.ran.run.verdict == Verdict::Failed);
        let Some(&(index, latest)) = decisive.next() else {
            return (None, self.best_of(file, file.path, &runs, false));
        };
        let run = &latest.ran.run;
        if run.strength == Strength::Script {
            let is_fresh = self.is_fresh(index);
            return match latest.passed() {
                true if is_fresh => (None, Cover::Passed(latest, Vec::new())),
                false if is_fresh && !self.is_part_of_a_check(latest) => {
                    (Some(run.as_check()), Cover::Missing(Why::NoPass(latest)))
                }
                _ => (None, self.best_of(file, file.path, &runs, false)),
            };
        }
        let cover = self.best_of(file, file.path, &runs, false);
        let is_left_red = matches!(cover, Cover::Missing(Why::NoPass(_) | Why::NotRerun(_)));
        let is_a_check = run.strength == Strength::Tests && (role == Role::Source || is_left_red);
        (is_a_check.then(|| run.as_check()), cover)
    }

    /// A script that lints or tests fails for what it finds, and the run of that check answers for it.
    fn is_part_of_a_check(&self, script: &Evidence) -> bool {
        let mut of_that_line =
            self.work.runs.iter().filter(|run| run.recorded == script.recorded).map(|run| &run.ran.run);
        of_that_line.any(|run| run.strength != Strength::Script && run.as_typed() == script.ran.run.as_typed())
    }

    fn best_of(&self, file: &Changed<'a>, subject: &str, runs: &Runs<'a>, is_declared: bool) -> Cover<'a> {
        let (mut nearest, mut unconfirmed) = (None, None);
        for &(index, run) in runs {
            // A run can be the check of a file in another language, which is out of its reach.
            let is_fresh =
                !(self.has_moved_on(file, run, false) && self.has_moved_on(file, run, true)) && self.is_fresh(index);
            if !is_fresh && nearest.is_some() {
                continue;
            }
            let why = if !is_fresh {
                Why::Stale(run, self.to_blame(index, file))
            } else if !is_declared && !self.knowledge.loads(&run.ran.run, subject) {
                if run.passed() { Why::NotLoaded(run) } else { Why::NoPass(run) }
            } else if run.ran.run.verdict == Verdict::Unconfirmed {
                // It may have run the failing tests again, unless nothing has changed since they failed.
                let mut reds = runs.iter().filter(|(_, red)| red.ran.run.verdict == Verdict::Failed);
                let is_red_here = reds.any(|&(red, _)| self.is_fresh(red) && self.excused_failures(red).is_none());
                unconfirmed = unconfirmed.or((!is_red_here).then_some(run));
                continue;
            } else {
                match self.judge_fresh(index, subject, runs) {
                    Ok(excused) => return Cover::Passed(run, excused),
                    Err(why) => why,
                }
            };
            nearest.get_or_insert(why);
        }
        let says_something = |why: &Why| !matches!(why, Why::Stale(run, _) if !run.passed() && !run.is_red());
        let why = match nearest.filter(says_something) {
            Some(Why::Stale(..)) | None if file.merge.is_some() => Why::Merged,
            why => why.unwrap_or(Why::NotRun),
        };
        unconfirmed.map_or(Cover::Missing(why), Cover::Unconfirmed)
    }

    /// Whether a run that saw this content counts, and which failures it takes to be excused.
    fn judge_fresh(&self, index: usize, subject: &str, runs: &Runs<'a>) -> Result<Vec<&'a str>, Why<'a>> {
        let run = &self.work.runs[index];
        if !run.passed() && !run.names_its_failures() && !self.is_excused_build(index) {
            return Err(Why::NoPass(run));
        }
        let mut excused = Vec::new();
        for &(red_index, red) in runs.iter().filter(|(_, other)| other.is_red()) {
            match self.excused_failures(red_index) {
                Some(tests) => excused.extend(tests),
                None if red.position < run.position && run.passed() => return Err(Why::NotRerun(red)),
                None => return Err(Why::NoPass(red)),
            }
        }
        // Two narrowed runs of this content add up, so the one that ran the file's own tests is found in its turn.
        let is_narrowed = run.ran.run.is_narrowed() && run.ran.run.strength == Strength::Tests;
        if !is_narrowed || self.knowledge.has_own_test(subject, &|test| run.ran.run.ran_file(test)) {
            return Ok(excused);
        }
        match self.knowledge.own_tests(subject) {
            tests if tests.is_empty() => Ok(excused),
            tests if run.passed() => Err(Why::MissedOwnTests(run, tests)),
            _ => Err(Why::NoPass(run)),
        }
    }
}
