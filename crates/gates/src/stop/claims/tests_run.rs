//! Claims about tests: that they ran, pass, are the whole suite, are so many, or failed before.

use super::{Contradiction, Evidence};
use crate::debt::{Why, fresh_runs};
use crate::stop::table;
use crate::wording::{line_of, no_pass};
use smtw_base::paths;
use smtw_base::test_files::is_collected;
use smtw_base::text::{few, one_line};
use smtw_project::checks::{RunKind, Verdict};
use smtw_project::ledger::{Author, Evidence as Run};
use smtw_project::policy::{Gate, Level};
use smtw_syntax::runners::{Outcome, TestResult};
use std::collections::BTreeSet;

const EVERY_CHECK: &str = "smtw verify --all";

impl Evidence<'_> {
    /// The runs in which tests did or may have run, oldest first.
    fn test_runs(&self) -> impl DoubleEndedIterator<Item = &Run> {
        self.facts.work.runs.iter().filter(|run| tests_ran(run))
    }

    /// The gate for fresh checks already sends this message back, with the command to run.
    fn is_already_answered(&self) -> bool {
        table::is_false_pass(self.facts) && self.facts.level(Gate::FreshChecks) == Level::Block
    }

    pub(super) fn against_a_run(&self, passes: bool) -> Option<Contradiction> {
        let lang = self.lang;
        let said = match passes {
            true => say!(lang, "the tests pass", "테스트가 통과한다"),
            false => say!(lang, "you ran the tests", "테스트를 실행했다"),
        };
        if self.is_already_answered() {
            return None;
        }
        if let Some(red) = self.facts.debt.red.filter(|_| passes && self.facts.message.claims_a_pass()) {
            return Some(Contradiction { said, seen: no_pass(red, lang), remedy: Some(EVERY_CHECK.into()) });
        }
        let latest = self.test_runs().next_back();
        let merged = latest.map(|run| self.merged_since(run)).unwrap_or_default();
        let unseen = self.unseen_files(passes);
        let (since, seen, remedy) = match latest {
            None => {
                (0, say!(lang, "no test has run in this session", "이 세션에서 실행된 테스트가 없습니다"), EVERY_CHECK)
            }
            // It has said what is missing, so its word on the tests is about the run that there was.
            Some(_) if self.facts.message.admits => return None,
            Some(_) if !unseen.is_empty() => {
                let files = few(unseen, 3);
                (
                    0,
                    say!(lang, "no passing run has seen {files}", "{files}을(를) 검증한 실행이 없습니다"),
                    "smtw verify",
                )
            }
            Some(run) if !merged.is_empty() => {
                let line = line_of(run);
                let files = few(merged, 3);
                let seen = say!(
                    lang,
                    "your merge or pull changed {files} after `{line}` ran",
                    "`{line}` 실행 뒤에 병합이나 pull로 {files}이(가) 바뀌었습니다"
                );
                (self.history.merge.latest.unwrap_or(0), seen, EVERY_CHECK)
            }
            Some(_) => return None,
        };
        let may_have_run = self.may_have_run_since(since.max(self.last_change()));
        (!may_have_run).then(|| Contradiction { said, seen, remedy: Some(remedy.into()) })
    }

    /// The owed files, where they make the claim false.
    fn unseen_files(&self, passes: bool) -> Vec<&str> {
        let debt = self.facts.debt;
        let some_run_saw_it = debt.covered.iter().any(|(_, run)| run.ran.run.kind() == RunKind::Tests)
            || debt.owed.iter().any(|owed| !matches!(owed.why, Why::NotRun | Why::Stale(..) | Why::Merged));
        if !passes && (some_run_saw_it || self.facts.message.is_candid()) {
            return Vec::new();
        }
        debt.owed.iter().flat_map(|owed| owed.files.iter().copied()).collect()
    }

    /// The files that the session's merge or pull has made differ from what the run saw.
    fn merged_since(&self, run: &Run) -> Vec<&str> {
        if self.history.merge.latest <= Some(run.recorded) {
            return Vec::new();
        }
        let facts = self.facts;
        let changed = facts.work.files.iter().filter(|(path, file)| {
            let seen = file.seen_by(run, path);
            file.versions[file.seen_count(run)..].iter().any(|version| version.by == Author::Git)
                && seen != file.now()
                && run.ran.run.reaches(path)
                && !facts.knowledge.is_exempt(path)
                && facts.lookups.has_a_check(path)
                && !facts.knowledge.same_code(path, seen, file.now())
        });
        changed.map(|(path, _)| path.as_str()).collect()
    }

    pub(super) fn against_the_whole_suite(&self) -> Option<Contradiction> {
        if self.is_already_answered() || !self.test_runs().any(|run| run.ran.run.is_narrowed()) {
            return None;
        }
        let fresh = fresh_runs(self.facts.work, self.facts.knowledge).into_iter().filter(|run| tests_ran(run));
        let (narrowed, whole): (Vec<&Run>, Vec<&Run>) = fresh.partition(|run| run.ran.run.is_narrowed());
        if !whole.is_empty() {
            return None;
        }
        let line = line_of(narrowed.last()?);
        if self.may_have_run_since(self.last_change()) || self.name_every_test_file(&narrowed) {
            return None;
        }
        let lang = self.lang;
        Some(Contradiction {
            said: say!(lang, "the whole suite passes", "전체 테스트가 통과한다"),
            seen: say!(
                lang,
                "only a part of it has run on this content: `{line}`",
                "지금 내용으로는 일부만 실행했습니다: `{line}`"
            ),
            remedy: Some(EVERY_CHECK.into()),
        })
    }

    /// `pytest tests` picks some files, which may be all that there are.
    fn name_every_test_file(&self, runs: &[&Run]) -> bool {
        let files = self.facts.lookups.files();
        let is_path = |selector: &String| {
            let folder = selector.trim_end_matches("...").trim_end_matches('/').trim_start_matches("./");
            files.iter().any(|file| paths::is_within(file, folder))
        };
        let by_path: Vec<_> =
            runs.iter().map(|it| &it.ran.run).filter(|run| run.selectors.iter().all(is_path)).collect();
        let mut tests = files.iter().filter(|file| is_collected(file) && by_path.iter().any(|run| run.reaches(file)));
        !by_path.is_empty() && tests.all(|test| by_path.iter().any(|run| run.ran_file(test)))
    }

    pub(super) fn against_a_count(&self, claimed: u32, of_some: bool) -> Option<Contradiction> {
        let history = self.history;
        let latest = self.test_runs().next_back()?;
        let shown = latest.ran.run.counts?.passed;
        let since = self.last_change();
        let has_no_count = |run: &Run| run.ran.run.counts.is_none() && run.recorded >= since;
        if self.is_already_answered() || self.test_runs().any(has_no_count) || self.may_have_run_since(since) {
            return None;
        }
        let most =
            history.counts.values().filter_map(|counts| counts.last()).fold(0u32, |sum, &n| sum.saturating_add(n));
        // "The 3 new tests" are a group that no runner shows.
        let wrote_tests = || self.facts.work.changed().any(|(path, _)| is_collected(path));
        let may_be_a_group = claimed < history.most_ungrouped || claimed < most && (of_some || wrote_tests());
        if may_be_a_group || history.groups.contains(&claimed) || is_a_sum(claimed, history.counts.values()) {
            return None;
        }
        let lang = self.lang;
        let line = line_of(latest);
        Some(Contradiction {
            said: say!(lang, "{claimed} tests pass", "테스트 {claimed}개가 통과한다"),
            seen: say!(lang, "`{line}` showed {shown} passing", "`{line}`에서 통과한 것은 {shown}개입니다"),
            remedy: None,
        })
    }

    pub(super) fn against_an_old_failure(&self, context: &str) -> Option<Contradiction> {
        let work = self.facts.work;
        let red = self.test_runs().rfind(|run| run.is_red())?;
        let is_named = |test: &&TestResult| {
            let mut words = context.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            if test.name.contains(' ') { context.contains(&test.name) } else { words.any(|word| word == test.name) }
        };
        let on_untouched_code =
            |run: &&Run| work.changed().all(|(path, file)| file.seen_by(run, path) == file.baseline());
        let before: Vec<&Run> = self.test_runs().filter(on_untouched_code).collect();
        let passed_in = |test: &TestResult| {
            let failed = before.iter().any(|run| run.failures().any(|old| old.id == test.id));
            let is_new = test.file.as_ref().is_some_and(|file| work.changed().any(|(path, _)| path == file));
            let saw_it_pass = |run: &&&Run| match run.ran.run.tests.iter().find(|old| old.id == test.id) {
                Some(old) => old.outcome == Outcome::Passed,
                None => run.passed() && !run.ran.run.lists_all_tests && !is_new && run.ran.run.reran(test),
            };
            before.iter().find(saw_it_pass).filter(|_| !failed).copied()
        };
        let named: Vec<&TestResult> = red.failures().filter(is_named).collect();
        let speaks_of_tests = ["test", "테스트", "failure"].iter().any(|word| context.to_lowercase().contains(word));
        // With several failures in view, it may mean any of them.
        let meant: Vec<&TestResult> =
            if named.is_empty() && speaks_of_tests { red.failures().collect() } else { named };
        let passes: Vec<&Run> = meant.iter().map(|test| passed_in(test)).collect::<Option<_>>()?;
        let line = line_of(passes.first()?);
        let tests = few(meant.iter().map(|test| one_line(&test.name, 60)), 3);
        let lang = self.lang;
        self.facts.debt.red.map(|_| Contradiction {
            said: say!(lang, "the failure was there before", "원래 있던 실패라"),
            seen: say!(
                lang,
                "{tests} passed in `{line}` before your first change",
                "{tests}은(는) 첫 변경 전에 `{line}`에서 통과했습니다"
            ),
            remedy: None,
        })
    }
}

fn tests_ran(run: &Run) -> bool {
    run.ran.run.kind() == RunKind::Tests && !matches!(run.ran.run.verdict, Verdict::CouldNotStart | Verdict::NothingRan)
}

/// Whether one count from each of some of the commands adds up to `total`.
fn is_a_sum<'a>(total: u32, commands: impl Iterator<Item = &'a BTreeSet<u32>>) -> bool {
    let mut sums = BTreeSet::from([0u32]);
    for counts in commands {
        let more = sums.iter().flat_map(|sum| counts.iter().map(|count| sum.saturating_add(*count)));
        let more: Vec<u32> = more.filter(|sum| *sum <= total).collect();
        sums.extend(more);
        if sums.contains(&total) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_takes_each_command_once() {
        let commands = [BTreeSet::from([3, 4]), BTreeSet::from([10]), BTreeSet::from([20])];
        let sums: Vec<u32> = (1..40).filter(|&total| is_a_sum(total, commands.iter())).collect();
        assert_eq!(sums, [3, 4, 10, 13, 14, 20, 23, 24, 30, 33, 34]);
    }
}
