//! Whether the failures of a red run of tests are cleared, excused or still open.

use super::changes::Judge;
use smtw_base::paths;
use smtw_project::checks::{Strength, Verdict};
use smtw_project::ledger::Evidence;
use smtw_syntax::runners::{Outcome, TestResult};

impl<'a> Judge<'a, '_> {
    /// The failures of a red run that are excused, the others being cleared. `None` if one is neither.
    pub fn excused_failures(&self, index: usize) -> Option<&[&'a str]> {
        let judge = || {
            let red = &self.work.runs[index];
            // A new session would know nothing of it, so it holds only the work that it bears on.
            let is_history = red.position <= self.work.all_finished;
            let counted = red.ran.run.counts.map_or(1, |counts| counts.failed.max(1) as usize);
            if red.failures().count() < counted && !is_history && !self.is_cleared(index, None) {
                return None;
            }
            let open: Vec<&TestResult> = red.failures().filter(|test| !self.is_cleared(index, Some(test))).collect();
            let is_excused = |test: &&TestResult| self.is_excused(test) || is_history && !self.is_the_task(test);
            let listed = open.iter().filter(|_| !is_history || self.is_fresh(index)).map(|test| test.id.as_str());
            open.iter().all(is_excused).then(|| listed.collect())
        };
        self.dealt_with[index].get_or_init(judge).as_deref()
    }

    /// A failure is cleared by a run that ran it again, later or on the content that has since been put back.
    /// `None` stands for failures that the output did not name.
    fn is_cleared(&self, index: usize, test: Option<&TestResult>) -> bool {
        let is_deleted = |file: &str| self.work.files.contains_key(file) && !self.knowledge.exists(file);
        if test.and_then(|test| test.file.as_deref()).is_some_and(is_deleted) {
            return true;
        }
        let clears = |other: usize| {
            let run = &self.work.runs[other];
            let (this, that) = (&run.ran.run, &self.work.runs[index].ran.run);
            let same_suite = || this.strength == that.strength && self.reaches_as_much(other, index);
            let as_wide = || {
                (this.selectors.is_empty() || this.selectors == that.selectors)
                    && paths::is_within(&that.dir, &this.dir)
                    && same_suite()
            };
            match test {
                // Whichever tests it picks, a pass has built the code again.
                None if that.did_not_build() && run.passed() && same_suite() => true,
                // What an unreadable task failed on is unknown, so the whole suite on later content has to do.
                None if that.strength == Strength::TestScript && this.strength == Strength::Tests => {
                    run.passed() && other > index && !this.is_narrowed() && !self.is_fresh(index)
                }
                None => (run.passed() || run.names_its_failures()) && as_wide(),
                Some(test) => {
                    match this.tests.iter().find(|again| again.id == test.id && this.reran_from(that, test)) {
                        Some(again) if again.outcome != Outcome::Skipped => again.outcome == Outcome::Passed,
                        _ if run.passed() && this.dir == that.dir && this.selectors == that.selectors && as_wide() => {
                            true
                        }
                        _ => this.reran_from(that, test) && (run.passed() || run.names_its_failures() && as_wide()),
                    }
                }
            }
        };
        let is_put_back = |earlier: &usize| self.is_fresh(*earlier) && !self.is_fresh(index);
        (index + 1..self.work.runs.len()).any(clears) || (0..index).filter(|&it| clears(it)).any(|it| is_put_back(&it))
    }

    fn reaches_as_much(&self, wider: usize, other: usize) -> bool {
        let (this, that) = (&self.work.runs[wider].ran.run, &self.work.runs[other].ran.run);
        let compare = || self.open().all(|file| this.reaches(file.path) || !that.reaches(file.path));
        this.is_of_the_same_suite(that) && *self.is_as_wide.borrow_mut().entry((wider, other)).or_insert_with(compare)
    }

    /// An earlier message admitted it, or it failed before the first change and has nothing to do with the work.
    fn is_excused(&self, test: &TestResult) -> bool {
        let failed_in = |run: &&Evidence| run.failures().any(|old| old.id == test.id);
        let failed_before = || self.work.runs.iter().filter(failed_in).any(|run| self.is_from_before(run));
        self.work.admitted.contains(&test.id) || failed_before() && !self.is_the_task(test)
    }

    /// A prompt names it, or it is a changed file's own test.
    fn is_the_task(&self, test: &TestResult) -> bool {
        let is_own = |path: &str| match &test.file {
            // Every test of a Go package sees all its files, so only the name tells whose it is.
            Some(file) if path.ends_with(".go") => {
                file == path || file.strip_suffix("_test.go") == path.strip_suffix(".go")
            }
            Some(file) => file == path || self.knowledge.has_own_test(path, &|own| own == file),
            None => {
                let module = paths::name(path).split('.').next().unwrap_or(path);
                let mut segments = test.id.split(|c: char| !c.is_alphanumeric() && c != '_');
                segments.any(|segment| segment.trim_start_matches("test_") == module)
                    || matches!(module, "lib" | "main") && test.id.starts_with("tests::")
            }
        };
        let names_it = |prompt: &String| {
            prompt.contains(&test.name) || test.file.as_ref().is_some_and(|file| prompt.contains(file))
        };
        self.work.prompts.iter().any(names_it) || self.open().any(|file| is_own(file.path))
    }

    pub fn latest_red(&self, agent: Option<&str>) -> Option<&'a Evidence> {
        let is_decisive = |run: &Evidence| {
            matches!(run.ran.run.strength, Strength::Tests | Strength::TestScript)
                && matches!(run.ran.run.verdict, Verdict::Passed | Verdict::Failed)
                && agent.is_none_or(|agent| run.agent == agent)
        };
        let latest = self.work.runs.iter().rfind(|run| is_decisive(run))?;
        let is_open = |&(index, red): &(usize, &Evidence)| {
            let has_unnamed = red.failures().next().is_none();
            has_unnamed && !self.is_cleared(index, None)
                || red.failures().any(|test| !self.is_cleared(index, Some(test)))
        };
        // One line can chain several runners, and is judged by all of them.
        let of_that_line = self.work.runs.iter().enumerate().filter(|(_, run)| run.recorded == latest.recorded);
        of_that_line.filter(|(_, run)| run.is_red()).rfind(is_open).map(|(_, red)| red)
    }
}
