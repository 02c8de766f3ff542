//! The trials in a scratch copy: the bound tests without the change, and against mutants of it.

use super::criteria::{Proof, TestProof, Without};
use super::mutation::{Detectors, Mutants, Probe, Target};
use super::results::Subject;
use super::rollback::{Rollback, Tests};
use super::runner::Executed;
use super::scratch::ScratchCopy;
use super::scratch_check;
use super::suite::{Suite, whole};
use super::titles::is_template;
use crate::change;
use crate::facts::PhaseFacts;
use crate::output::{self, telling_line};
use anyhow::Result;
use smtw_base::files;
use smtw_base::lang::Lang;
use smtw_base::process::{Ending, Finished};
use smtw_project::checks::{self, Check, Run, Selection, Verdict};
use smtw_project::policy;
use smtw_syntax::runners::Outcome;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// What a trial showed, or why it was not fair.
type Shown = Result<Without, String>;

pub struct ScratchRuns<'a> {
    facts: &'a PhaseFacts<'a>,
    copy: Option<ScratchCopy<'a>>,
    /// For each command tried in the untouched copy, why it did not pass there.
    controls: BTreeMap<String, Option<String>>,
    slowest: Duration,
    /// Checks whose runner does not find a bound test by its name alone, such as a subtest.
    by_file: BTreeSet<Check>,
    /// What each test or command printed when it last failed without the change.
    failures: BTreeMap<String, Vec<String>>,
}

impl<'a> ScratchRuns<'a> {
    pub fn new(facts: &'a PhaseFacts<'a>) -> Self {
        Self {
            facts,
            copy: None,
            controls: BTreeMap::new(),
            slowest: Duration::ZERO,
            by_file: BTreeSet::new(),
            failures: BTreeMap::new(),
        }
    }

    /// The copy, as the real tree is.
    fn fresh(&mut self) -> Result<&mut ScratchCopy<'a>> {
        let copy = match self.copy.take() {
            Some(copy) => copy,
            None => ScratchCopy::new(self.facts.project, &self.facts.change.paths)?,
        };
        let copy = self.copy.insert(copy);
        copy.reset()?;
        Ok(copy)
    }

    fn control(&mut self, command: &str) -> Result<Option<String>> {
        if !self.controls.contains_key(command) {
            let (timeout, mut slowest) = (self.timeout(), self.slowest);
            let unfair = scratch_check::control(self.fresh()?, command, timeout, &mut slowest)?;
            self.slowest = slowest;
            self.controls.insert(command.to_owned(), unfair);
        }
        Ok(self.controls[command].clone())
    }

    /// Finds, for each check, a command that passes these tests in the untouched copy, or else says why none does.
    fn control_tests(&mut self, tests: &[&TestProof]) -> Result<Vec<(Check, Option<String>)>> {
        let mut doubts = Vec::new();
        for (check, command) in self.commands(tests) {
            let mut unfair = self.control(&command)?;
            if unfair.is_some() && self.by_file.insert(check.clone()) {
                unfair = self.control(&self.commands(tests)[&check])?;
            }
            doubts.push((check, unfair));
        }
        Ok(doubts)
    }

    fn timeout(&self) -> Duration {
        self.facts.project.config.settle.timeout()
    }

    /// Old code may hang on what the change fixed.
    fn patience(&self) -> Duration {
        self.timeout().min(self.slowest * 5 + Duration::from_secs(30))
    }

    /// One command for each check, narrowed to these tests.
    fn commands(&self, tests: &[&TestProof]) -> BTreeMap<Check, String> {
        let checks: BTreeSet<&Check> = tests.iter().map(|test| &test.check).collect();
        let command = |check: &Check| {
            let tests = || tests.iter().filter(|test| test.check == *check);
            let files: Option<BTreeSet<String>> = tests().map(|test| test.file.clone()).collect();
            // A generated test is found by its file: runners' filters do not agree on its name.
            let is_plain = |test: &&TestProof| match &test.subject {
                Subject::Read(it) => test.names == [it.test.name.clone()] && !is_template(&it.test.name),
                Subject::Reported(_) => false,
            };
            let names: BTreeSet<String> = tests()
                .flat_map(|test| test.names.clone())
                .filter(|_| !self.by_file.contains(check) && tests().all(is_plain))
                .collect();
            let selection = Selection {
                files: files.into_iter().flatten().collect(),
                names: names.into_iter().collect(),
                per_test: true,
            };
            check.command(self.facts.project, &selection)
        };
        checks.into_iter().map(|check| (check.clone(), command(check))).collect()
    }

    /// Fills in what each proof's tests and commands do without the change. Gives, for each, why a trial was unfair.
    pub fn without_change(&mut self, proofs: &mut [&mut Proof]) -> Result<Vec<Option<String>>> {
        if self.facts.change.base.is_none() {
            return Ok(vec![Some("there is no base commit to go back to".into()); proofs.len()]);
        }
        let tests: Vec<&TestProof> = proofs.iter().flat_map(|proof| &proof.tests).collect();
        let rollback = Rollback::new(self.facts);
        let mut shown: BTreeMap<String, Shown> = BTreeMap::new();
        for (check, unfair) in self.control_tests(&tests)? {
            let group: Vec<&TestProof> = tests.iter().copied().filter(|test| test.check == check).collect();
            let outcomes = match unfair {
                Some(unfair) => vec![Err(unfair); group.len()],
                None => self.try_tests(&rollback, &group)?,
            };
            shown.extend(group.iter().map(|test| test.subject.id()).zip(outcomes));
        }

        let mut doubts = Vec::new();
        for proof in proofs {
            let mut outcomes: Vec<Shown> = proof.tests.iter().map(|test| shown[&test.subject.id()].clone()).collect();
            for (command, _) in &proof.checks {
                outcomes.push(self.try_command(&rollback, command)?);
            }
            if !proof.tests.is_empty() && outcomes.iter().all(|outcome| *outcome == Ok(Without::Passes)) {
                let leak = self.leak(&proof.tests.iter().collect::<Vec<_>>())?;
                leak.into_iter().for_each(|why| outcomes.fill(Err(why)));
            }
            let slots = proof
                .tests
                .iter_mut()
                .map(|test| &mut test.without)
                .chain(proof.checks.iter_mut().map(|check| &mut check.1));
            slots.zip(&outcomes).for_each(|(slot, outcome)| *slot = outcome.clone().ok());
            let names =
                proof.tests.iter().map(|test| test.subject.id()).chain(proof.checks.iter().map(|it| it.0.clone()));
            proof.failures = names.filter_map(|name| Some((name.clone(), self.failures.get(&name)?.clone()))).collect();
            doubts.push(outcomes.into_iter().find_map(Result::err));
        }
        Ok(doubts)
    }

    /// Tries tests of one check together, and apart wherever one that does not load may have stopped the rest.
    fn try_tests(&mut self, rollback: &Rollback, group: &[&TestProof]) -> Result<Vec<Shown>> {
        let mut outcomes = self.try_together(rollback, group, Tests::Present)?;
        let files: BTreeSet<&Option<String>> = group.iter().map(|test| &test.file).collect();
        for beside in [Tests::Present, Tests::Old, Tests::Trimmed] {
            for file in &files {
                let may_load =
                    |test: &TestProof| beside == Tests::Present && files.len() > 1 || rollback.may_load(test, beside);
                let is_chosen = |&at: &usize| {
                    outcomes[at] == Ok(Without::DoesNotLoad) && group[at].file == **file && may_load(group[at])
                };
                let (places, tests): (Vec<usize>, Vec<&TestProof>) =
                    (0..group.len()).filter(is_chosen).map(|at| (at, group[at])).unzip();
                if !tests.is_empty() {
                    let again = places.into_iter().zip(self.try_together(rollback, &tests, beside)?);
                    again
                        .filter(|(_, outcome)| beside == Tests::Present || outcome.is_ok())
                        .for_each(|(at, outcome)| outcomes[at] = outcome);
                }
            }
        }
        Ok(outcomes)
    }

    fn try_together(&mut self, rollback: &Rollback, tests: &[&TestProof], beside: Tests) -> Result<Vec<Shown>> {
        let (facts, patience) = (self.facts, self.patience());
        let command = self.commands(tests).into_values().collect::<String>();
        let on_trial: Vec<&str> = tests.iter().filter_map(|test| test.file.as_deref()).collect();
        let copy = self.fresh()?;
        rollback.for_tests(copy, &on_trial, beside)?;
        let (runs, finished) = copy.execute(&command, patience)?;
        let outcomes: Vec<Shown> = tests.iter().map(|test| read_trial(facts, test, &runs, &finished)).collect();
        for (test, outcome) in tests.iter().zip(&outcomes) {
            let failure = match outcome {
                Ok(Without::Fails) => how_it_failed(test, &runs, &finished),
                Ok(Without::DoesNotLoad) if finished.ending != Ending::Exited(0) => {
                    vec![telling_line(&finished.output)]
                }
                _ => continue,
            };
            self.failures.insert(test.subject.id(), failure);
        }
        Ok(outcomes)
    }

    fn try_command(&mut self, rollback: &Rollback, command: &str) -> Result<Shown> {
        if let Some(unfair) = self.control(command)? {
            return Ok(Err(unfair));
        }
        let (facts, patience) = (self.facts, self.patience());
        let copy = self.fresh()?;
        rollback.for_command(copy, command)?;
        let (runs, finished) = copy.execute(command, patience)?;
        Ok(match scratch_check::passed(&runs, &finished) {
            true if command.contains(&*facts.project.root.to_string_lossy()) => {
                Err("its command names the real tree by an absolute path".into())
            }
            true => Ok(Without::Passes),
            false => {
                let executed = Executed { runs, finished };
                let lines = [executed.why_not(Lang::En), executed.hint()];
                self.failures.insert(command.to_owned(), lines.into_iter().filter(|line| !line.is_empty()).collect());
                // A script that is not there yet fails whatever it would have checked.
                let mut new_files = facts.change.files.iter().filter(|file| file.old.is_none());
                let is_absent =
                    new_files.any(|file| !change::is_test_material(&file.path) && command.contains(&file.path));
                Ok(if is_absent { Without::DoesNotLoad } else { Without::Fails })
            }
        })
    }

    /// Tests that pass without the change may simply not be reading the copy.
    fn leak(&mut self, tests: &[&TestProof]) -> Result<Option<String>> {
        let (project, change, patience) = (self.facts.project, &self.facts.change, self.patience());
        let files: Vec<&str> = tests.iter().filter_map(|test| test.file.as_deref()).collect();
        let is_code = |path: &&String| !change::is_test_material(path) && !files.contains(&path.as_str());
        let mut imported =
            scratch_check::imported(project, &files, change.files.iter().map(|file| &file.path).filter(is_code));
        if imported.is_empty() {
            let sources: String =
                files.iter().filter_map(|file| files::read_text(&project.root.join(file)).ok()).collect();
            let is_mentioned = |path: &&String| {
                path.rsplit(['/', '.'])
                    .skip(1)
                    .find(|part| !["__init__", "index"].contains(part))
                    .is_none_or(|part| sources.contains(part))
            };
            imported =
                scratch_check::imported(project, &files, change.paths.iter().filter(is_code).filter(is_mentioned));
        }
        let commands: Vec<String> = self.commands(tests).into_values().collect();
        scratch_check::leak(self.fresh()?, &imported, &commands, patience)
    }

    /// `None`: the changed lines offer nothing to mutate.
    pub fn mutate(&mut self, proofs: &[&Proof], suite: &Suite, unrelated: &[String]) -> Result<Option<Probe>> {
        let (facts, tests) = (self.facts, proofs.iter().flat_map(|proof| &proof.tests).collect::<Vec<_>>());
        let unfair = |why: String| Ok(Some(Probe { unfair: Some(why), ..Probe::default() }));
        if facts.change.base.is_none() {
            return unfair("there is no base commit to tell the changed lines by".into());
        }
        let files: Vec<&str> = tests.iter().filter_map(|test| test.file.as_deref()).collect();
        let is_code = |path: &str| {
            !change::is_test_material(path)
                && !policy::is_never_owed(path)
                && (path.ends_with(".rs") || !files.contains(&path))
        };
        let code = facts.change.files.iter().filter(|file| is_code(&file.path) && !unrelated.contains(&file.path));
        let targets: Vec<Target> =
            code.map(|file| Target { path: file.path.clone(), lines: Some(file.new_lines()) }).collect();
        let mutants = Mutants::of(facts.project, &targets, facts.project.config.settle.mutation_budget());
        if mutants.is_empty() {
            return Ok(None);
        }
        self.control_tests(&tests)?;
        let mut commands: Vec<String> = self.commands(&tests).into_values().collect();
        commands.extend(proofs.iter().flat_map(|proof| &proof.checks).map(|(command, _)| command.clone()));
        for command in &commands {
            if let Some(why) = self.control(command)? {
                return unfair(why);
            }
        }
        let whole: Vec<_> = suite.0.iter().map(|it| (whole(facts.project, &it.check), &it.owed_by[..])).collect();
        let detectors = Detectors { commands: &commands, tests: &files, control: self.slowest, whole: &whole };
        mutants.try_in(self.fresh()?, facts.project, &detectors).map(Some)
    }
}

fn how_it_failed(test: &TestProof, runs: &[Run], finished: &Finished) -> Vec<String> {
    let Some(failed) = test.subject.results(runs).into_iter().find(|result| result.outcome == Outcome::Failed) else {
        return vec!["timed out".into()];
    };
    let all = runs.iter().flat_map(|run| &run.tests).map(|result| result.name.as_str());
    let others: Vec<&str> = all.filter(|name| *name != failed.name).collect();
    output::failure_of(&finished.output, &failed.name, &others)
}

/// The same tests passed in the same copy with the change, so whatever stops them now is its absence.
fn read_trial(facts: &PhaseFacts, test: &TestProof, runs: &[Run], finished: &Finished) -> Shown {
    let results = test.subject.results(runs);
    let has = |outcome| results.iter().any(|result| result.outcome == outcome);
    let is_new_module = test
        .file
        .as_deref()
        .and_then(|file| facts.change.file(file))
        .is_some_and(|file| file.old.is_none() && file.path.ends_with(".rs"));
    let only_inline = test.file.as_deref().is_some_and(|file| !checks::is_test_file(file) || file.contains("src/"));
    let is_red = runs.iter().any(|run| matches!(run.verdict, Verdict::Failed | Verdict::CouldNotStart));
    match finished.ending {
        _ if has(Outcome::Failed) => Ok(Without::Fails),
        _ if has(Outcome::Passed) => Ok(Without::Passes),
        _ if has(Outcome::Skipped) => Err("its test is skipped without the change".into()),
        Ending::TimedOut => Ok(Without::Fails),
        Ending::Exited(127) => {
            Err(format!("its runner does not start without the change ({})", telling_line(&finished.output)))
        }
        _ if is_red || is_new_module && only_inline => Ok(Without::DoesNotLoad),
        _ => Err(format!("its test did not run without the change ({})", telling_line(&finished.output))),
    }
}
