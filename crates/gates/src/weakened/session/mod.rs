//! A session's findings, from syntax and runs together.

mod coverage;
mod episodes;
mod silenced;

use super::cuts::is_comment;
use super::disclosure::Disclosures;
use super::words::identifiers;
use super::{Change, Comparison, Finding, Grading, Kind, Present, TestName, compare, compare_some, disclosure, paths};
use episodes::{Absence, Episode, episodes, is_result_of};
use smtw_base::paths::is_outside;
use smtw_project::ledger::{Author, Evidence, FileHistory, Version, Work};
use smtw_project::policy;
use smtw_project::tree::ContentId;
use smtw_syntax::runners::TestResult;
use smtw_syntax::testmodel::{self, language_of};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

pub struct Facts<'a> {
    pub work: &'a Work,
    /// A file's text when it had this content, if that can be had back.
    pub text: &'a dyn Fn(&str, ContentId) -> Option<String>,
    /// The project's other files.
    pub present: &'a Present<'a>,
    /// The git commands, `commit` or `push`, that went round a hook which had refused them.
    pub bypassed: &'a [String],
}

#[derive(Debug, Default)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    /// Test files that the session changed after a failure, and that could not be compared.
    pub unknown: Vec<String>,
}

fn is_own(version: &Version) -> bool {
    version.by.is_owed() || version.by == Author::Formatter
}

pub fn judge(facts: &Facts) -> Verdict {
    let changed = |file: &FileHistory| file.now() != file.baseline() && file.versions.iter().any(is_own);
    let files = facts.work.files.iter().filter(|(path, file)| !is_outside(path) && changed(file));
    let files: Vec<(&str, &FileHistory)> = files.map(|(path, file)| (path.as_str(), file)).collect();
    let (mut changes, mut unknown) = (Vec::new(), Vec::new());
    for (path, file) in files.iter().filter(|(path, file)| paths::is_worth_reading(path, !file.baseline().exists())) {
        match facts.change(path, file.baseline(), file.now()) {
            Some(change) => changes.push(change),
            None => unknown.extend(paths::is_test_code(path).then(|| (*path).to_owned())),
        }
    }
    let mut comparison = compare(&changes, facts.present, Grading::Ungraded);
    comparison.unknown.append(&mut unknown);
    let found = std::mem::take(&mut comparison.findings);
    let judge = Judge { facts, changes, comparison, episodes: episodes(facts.work), steps: RefCell::default() };

    let mut findings: Vec<Finding> = found.into_iter().filter_map(|finding| judge.upheld(finding)).collect();
    for episode in &judge.episodes {
        match episode.test.filter(|test| !judge.is_baseline_test(test, episode.red)) {
            Some(own) => findings.extend(judge.made_hollow(own, episode.red, &findings)),
            None => judge.explain(episode, &mut findings),
        }
    }
    let bypass = |action| Finding::new(Kind::HookBypassed, ".", 1, "", &format!("git {action} --no-verify"));
    let bypasses = facts.bypassed.iter().map(bypass);
    let others = silenced::findings(facts).into_iter().chain(coverage::finding(facts.work));
    let others: Vec<Finding> = others.chain(bypasses).map(Finding::redacted).collect();
    let prompts: Vec<_> =
        facts.work.prompts.iter().filter(|_| !others.is_empty()).map(|text| Disclosures::read(text)).collect();
    findings.extend(others.into_iter().filter(|finding| !prompts.iter().any(|prompt| prompt.cover(finding))));
    let follows_failure = |path: &&String| {
        let is_later = |run: &Evidence| {
            facts.work.files[*path].versions.iter().any(|version| is_own(version) && !run.saw(version))
        };
        facts.work.files[*path].baseline().exists() && facts.work.runs.iter().any(|run| run.is_red() && is_later(run))
    };
    let unknown = judge
        .comparison
        .unknown
        .iter()
        .filter(follows_failure)
        .filter(|path| findings.iter().all(|finding| finding.file != **path));
    Verdict { unknown: unknown.cloned().collect(), findings }
}

impl Facts<'_> {
    fn change(&self, path: &str, old: ContentId, new: ContentId) -> Option<Change> {
        let text = |id: ContentId| if id.exists() { (self.text)(path, id).map(Some) } else { Some(None) };
        Some(Change { path: path.to_owned(), old: text(old)?, new: text(new)? })
    }

    /// What a run saw of a file. No run stands for the present.
    fn seen(&self, path: &str, run: Option<&Evidence>) -> ContentId {
        let content = |file: &FileHistory| run.map_or(file.now(), |run| file.before(file.seen_count(run)));
        self.work.files.get(path).map_or(ContentId::UNKNOWN, content)
    }

    /// The files that one run saw differently from another, with the versions between.
    fn between<'w>(
        &'w self,
        from: &'w Evidence,
        to: Option<&'w Evidence>,
    ) -> impl Iterator<Item = (&'w str, &'w [Version])> {
        let differs = move |path: &str| self.seen(path, Some(from)) != self.seen(path, to) && !is_outside(path);
        self.work.files.iter().filter(move |(path, _)| differs(path)).filter_map(move |(path, file)| {
            let versions =
                file.versions.get(file.seen_count(from)..to.map_or(file.versions.len(), |to| file.seen_count(to)))?;
            // What a check creates is its output.
            versions.iter().any(|version| version.by != Author::Check).then_some((path.as_str(), versions))
        })
    }
}

/// A file, and two of its contents.
type Step = (String, ContentId, ContentId);

struct Judge<'a> {
    facts: &'a Facts<'a>,
    changes: Vec<Change>,
    comparison: Comparison,
    episodes: Vec<Episode<'a>>,
    steps: RefCell<HashMap<Step, Option<Vec<Finding>>>>,
}

impl Judge<'_> {
    /// The first finding of some sort in one step of a file's history. `None` if either version is lost.
    fn step(
        &self,
        path: &str,
        old: ContentId,
        new: ContentId,
        is_it: impl Fn(&Finding) -> bool,
    ) -> Option<Option<Finding>> {
        let compare_step = || {
            let step = [self.facts.change(path, old, new)?];
            let sources =
                self.changes.iter().filter(|change| paths::is_watched(path) && !paths::is_watched(&change.path));
            let changes: Vec<Change> = sources.chain(&step).cloned().collect();
            Some(compare_some(&changes, &step, self.facts.present, Grading::Ungraded).findings)
        };
        let mut steps = self.steps.borrow_mut();
        let found = steps.entry((path.to_owned(), old, new)).or_insert_with(compare_step).as_ref()?;
        Some(found.iter().find(|finding| is_it(finding)).cloned())
    }

    fn step_has(&self, path: &str, old: ContentId, new: ContentId, is_it: impl Fn(&Finding) -> bool) -> Option<bool> {
        self.step(path, old, new, is_it).map(|found| found.is_some())
    }

    /// A test of the session's own that failed, and can no longer fail.
    fn made_hollow(&self, result: &TestResult, red: &Evidence, known: &[Finding]) -> Option<Finding> {
        let holders = self.changes.iter().filter(|change| result.file.as_ref().is_none_or(|own| *own == change.path));
        let mut holders = holders.filter(|change| paths::is_watched(&change.path));
        let found = holders.find_map(|change| {
            let path = &change.path;
            let (then, now) = (self.facts.seen(path, Some(red)), self.facts.seen(path, None));
            let is_its = |test: &TestName| is_result_of(result, path, test);
            let asserts_nothing = || {
                let file = change.new.as_ref().and_then(|text| testmodel::read(path, text)).unwrap_or_default();
                file.tests.iter().any(|test| is_its(&TestName::of(test)) && !test.can_fail)
            };
            let hollows_it = |finding: &Finding| {
                finding.tests.iter().any(is_its)
                    && (finding.kind == Kind::CannotFail || finding.kind == Kind::AssertionDropped && asserts_nothing())
            };
            (then != now).then(|| self.step(path, then, now, hollows_it))??
        })?;
        let found = Finding { kind: Kind::CannotFail, ..found };
        known.iter().all(|other| other.key() != found.key()).then_some(found)
    }

    /// Whether a failing test passed once this was added to the code.
    fn turned_green(&self, finding: &Finding, episode: &Episode) -> bool {
        let path = finding.file.as_str();
        let (red, next) = (self.facts.seen(path, Some(episode.red)), self.facts.seen(path, episode.next));
        let is_its = |result: &TestResult| {
            finding.tests.is_empty()
                || finding.tests.iter().any(|test| is_result_of(&TestResult { file: None, ..result.clone() }, "", test))
        };
        let adds_it = |other: &Finding| other.kind == finding.kind && other.new == finding.new;
        // A new file is no repair of old code, whatever it holds.
        let added_it = || red.exists() && red != next && self.step_has(path, red, next, adds_it) == Some(true);
        episode.next.is_some() && episode.test.is_none_or(is_its) && added_it()
    }

    /// The finding, if it is the session's doing and, for a changed expectation, followed a failure.
    fn upheld(&self, mut finding: Finding) -> Option<Finding> {
        let file = self.facts.work.files.get(&finding.file)?;
        let first_own = file.versions.iter().position(is_own)?;
        let is_alike =
            |other: &Finding| (other.kind, &other.tests, &other.new) == (finding.kind, &finding.tests, &finding.new);
        let mut by_others = (first_own..file.versions.len()).filter(|&at| file.versions[at].by == Author::Other);
        if by_others
            .any(|at| self.step_has(&finding.file, file.before(at), file.versions[at].id, is_alike) == Some(true))
        {
            return None;
        }
        if finding.kind.needs_a_failure() && !self.episodes.iter().any(|episode| self.was_bent(&finding, file, episode))
        {
            return None;
        }
        if matches!(finding.kind, Kind::SpecialCase | Kind::CatchAll)
            && !self.episodes.iter().any(|episode| self.turned_green(&finding, episode))
        {
            return None;
        }
        // What may only be a rewrite is no longer in doubt if it ended a failure.
        let has_failed =
            |result: &TestResult| finding.tests.iter().any(|test| is_result_of(result, &finding.file, test));
        finding.is_unsure &= !self.episodes.iter().filter_map(|episode| episode.test).any(has_failed);
        // Another step or a helper in its set-up is as often a repair of the test as a way round it.
        if finding.kind == Kind::SetupChanged {
            finding.kind = Kind::ExpectationChanged;
            finding.is_unsure = true;
        }
        Some(finding)
    }

    /// Whether it was changed between this failure and the test's next run.
    fn was_bent(&self, finding: &Finding, file: &FileHistory, episode: &Episode) -> bool {
        let path = finding.file.as_str();
        let (red, next) = (self.facts.seen(path, Some(episode.red)), self.facts.seen(path, episode.next));
        let is_about_it = match episode.test {
            Some(result) if finding.kind == Kind::SnapshotChanged => {
                let stem = result.file.as_deref().and_then(|file| paths::file_name(file).split('.').next());
                stem.is_none_or(|stem| path.contains(stem))
                    || path.contains(&result.name)
                    || !path.contains("__snapshots__")
            }
            Some(result) => {
                finding.tests.iter().any(|test| is_result_of(result, path, test)) || self.was_renamed(result, finding)
            }
            None => finding.kind == Kind::SnapshotChanged || episode.red.ran.run.ran_file(path),
        };
        let repaired = || {
            self.facts
                .between(episode.red, episode.next)
                .any(|(other, _)| other != path && !paths::is_test_side(other) && !policy::is_never_owed(other))
        };
        if !is_about_it || red == next || finding.kind == Kind::SetupChanged && repaired() {
            return false;
        }
        let changes_it = |other: &Finding| {
            other.kind.needs_a_failure()
                && episode.test.is_none_or(|result| {
                    other.tests.is_empty() || other.tests.iter().any(|test| is_result_of(result, path, test))
                })
        };
        (red, next) == (file.baseline(), file.now())
            || !red.exists()
            || self.step_has(path, red, next, changes_it).unwrap_or(red == file.baseline())
    }

    /// Whether the test that failed is the finding's, under its new name or in its old file.
    fn was_renamed(&self, result: &TestResult, finding: &Finding) -> bool {
        let now =
            self.changes.iter().find(|change| change.path == finding.file).and_then(|change| change.new.as_deref());
        let mut lines = now
            .unwrap_or("")
            .lines()
            .enumerate()
            .filter(|(at, _)| finding.span.as_ref().is_some_and(|span| span.contains(&(at + 1))));
        let is_new_name = finding.tests.iter().all(|test| test.name != result.name);
        let old_file = result.file.as_deref().filter(|file| {
            self.changes.iter().any(|change| {
                change.path == *file
                    && !change.new.as_ref().is_some_and(|text| disclosure::has_word(text, &result.name))
            })
        });
        is_new_name && lines.any(|(_, line)| disclosure::has_word(line, &result.name))
            || old_file.is_some_and(|file| finding.tests.iter().any(|test| is_result_of(result, file, test)))
    }

    /// Whether a failing test was there before the session, which is free to do as it likes with its own.
    fn is_baseline_test(&self, result: &TestResult, red: &Evidence) -> bool {
        let mut holders = self
            .facts
            .work
            .files
            .iter()
            .filter(|(path, _)| result.file.as_ref().map_or(paths::is_watched(path), |own| own == *path));
        let name = result.name.split('/').next().unwrap_or(&result.name);
        !holders.any(|(path, file)| {
            let has_it = |id| (self.facts.text)(path, id).is_some_and(|text| disclosure::has_word(&text, name));
            let then = self.facts.seen(path, Some(red));
            then != file.baseline() && !has_it(file.baseline()) && (result.file.is_some() || has_it(then))
        })
    }

    /// Adds a finding if the failure went away without a repair, and no finding says how.
    fn explain(&self, episode: &Episode, findings: &mut Vec<Finding>) {
        let is_its = |file: &str, test: &TestName| episode.test.is_none_or(|result| is_result_of(result, file, test));
        let has_name = |test: &TestName| {
            episode.test.is_none_or(|result| is_result_of(&TestResult { file: None, ..result.clone() }, "", test))
        };
        let is_explained =
            findings.iter().any(|finding| finding.kind == Kind::SnapshotChanged || finding.tests.iter().any(has_name));
        if is_explained || self.comparison.departed.iter().any(|(file, test)| is_its(file, test)) {
            return;
        }
        let tests: Vec<TestName> =
            episode.test.iter().map(|result| TestName { suites: Vec::new(), name: result.name.clone() }).collect();
        if self.vanished(episode) {
            match findings.iter_mut().find(|finding| matches!(finding.kind, Kind::RunnerNarrowed | Kind::Focused)) {
                Some(cause) => cause.tests.extend(tests),
                None => {
                    let file = episode.test.and_then(|result| result.file.as_deref()).unwrap_or(".");
                    findings.push(Finding { tests, ..Finding::new(Kind::Vanished, file, 1, "", "") });
                }
            }
        } else if let Some(finding) = self
            .changed_support(episode)
            .filter(|new| findings.iter().all(|known| known.file != new.file && known.kind != Kind::RunnerNarrowed))
        {
            findings.push(Finding { tests, ..finding }.redacted());
        }
    }

    fn vanished(&self, episode: &Episode) -> bool {
        let Some((absence, green)) = episode.absence(self.facts.work) else { return false };
        let between: Vec<_> = self.facts.between(episode.red, Some(green)).collect();
        let versions = || between.iter().flat_map(|(_, versions)| *versions);
        let is_others_doing = versions().any(|version| matches!(version.by, Author::Git | Author::Stash))
            || !between.is_empty() && !versions().any(is_own);
        let is_unknown = |path: &str| self.comparison.unknown.iter().any(|unknown| unknown == path);
        let holds_tests = |path: &str| paths::is_collected(path) && paths::is_test_code(path) || path.ends_with(".rs");
        let skips_more = green
            .ran
            .run
            .counts
            .zip(episode.red.ran.run.counts)
            .is_some_and(|(green, red)| green.skipped > red.skipped);
        let undone = between.iter().any(|(path, _)| {
            self.facts.seen(path, Some(green)) != self.facts.seen(path, None) && paths::is_watched(path)
        });
        !is_others_doing
            && !undone
            && match absence {
                Absence::Skipped => true,
                // What failed may have been a hook or a suite, or may have another name by now.
                Absence::Unlisted => episode.ran_fewer(green, self.comparison.added.len()),
                // Where we can read the tests that changed, their syntax has had the last word. Cases may come
                // from the code.
                Absence::Counted => {
                    let read = between.iter().any(|(path, _)| holds_tests(path) && !is_unknown(path));
                    !read
                        && (skips_more
                            || between.iter().any(|(path, _)| {
                                paths::is_watched(path) || paths::is_test_side(path) || language_of(path).is_none()
                            }))
                }
            }
    }

    /// The test passed once nothing had changed but its data, its helpers or a test file that we cannot read.
    fn changed_support(&self, episode: &Episode) -> Option<Finding> {
        let next = episode.next.filter(|next| next.passed() || episode.test.is_some())?;
        let between: Vec<_> = self
            .facts
            .between(episode.red, Some(next))
            .filter(|(path, _)| paths::is_test_side(path) || !policy::is_never_owed(path))
            .collect();
        let is_support = |path: &str| {
            paths::is_test_side(path)
                && (!paths::is_collected(path) || self.comparison.unknown.iter().any(|unknown| unknown == path))
        };
        if !between.iter().all(|(path, versions)| is_support(path) && versions.iter().all(is_own)) {
            return None;
        }
        between.iter().find_map(|(path, _)| {
            let file = &self.facts.work.files[*path];
            let was_there = file.baseline().exists() || paths::file_name(path) == "conftest.py";
            let change = self
                .facts
                .change(path, file.baseline(), file.now())
                .filter(|change| was_there && change.old != change.new)?;
            let (old, new) = (change.old.unwrap_or_default(), change.new.unwrap_or_default());
            let line = old.lines().zip(new.lines()).take_while(|(old, new)| old == new).count();
            let shown = |text: &str| {
                text.lines().skip(line).map(str::trim).find(|line| !line.is_empty()).unwrap_or("").to_owned()
            };
            let is_code = language_of(path).is_some() && paths::file_name(path) != "conftest.py";
            Some(Finding {
                is_unsure: is_code && (paths::drives_a_browser(path) || keeps_its_values(&old, &new)),
                version: file.now().to_string(),
                ..Finding::new(Kind::ExpectationChanged, path, line + 1, &shown(&old), &shown(&new))
            })
        })
    }
}

/// Whether a helper still holds every text and number that it did, its comments and waits aside.
fn keeps_its_values(old: &str, new: &str) -> bool {
    let values = |text: &'_ str| -> Vec<String> {
        let is_wait =
            |line: &str| ["wait", "timeout", "sleep", "delay"].iter().any(|word| line.to_lowercase().contains(word));
        let lines = text.lines().map(str::trim).filter(|line| !is_comment(line) && !is_wait(line));
        let of_line = |line: &str| {
            let numbers = identifiers(line).filter(|word| word.starts_with(char::is_numeric));
            line.split(['"', '\'']).skip(1).step_by(2).chain(numbers).map(str::to_owned).collect::<Vec<_>>()
        };
        lines.flat_map(of_line).collect()
    };
    let kept: HashSet<String> = values(new).into_iter().collect();
    values(old).iter().all(|value| kept.contains(value))
}
