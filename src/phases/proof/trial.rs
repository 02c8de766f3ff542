//! The trials in a scratch copy: the bound tests without the change, and against mutants of it.

use super::criteria::{Proof, TestProof, Without};
use super::fairness;
use super::mutation::{Judges, Mutants, Probe, Target};
use super::results::{Subject, is_template};
use super::scratch::ScratchCopy;
use crate::checks::{self, Check, Run, Selection, Verdict};
use crate::phases::case::Case;
use crate::phases::change::{self, ChangedFile};
use crate::runners::Outcome;
use crate::util::files;
use crate::util::process::{Ending, Finished};
use crate::{policy, testmodel};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// A new project's tests cannot even start without these.
const MANIFESTS: [&str; 9] = [
    "Cargo.toml",
    "package.json",
    "pyproject.toml",
    "pytest.ini",
    "go.mod",
    "pom.xml",
    "tsconfig.json",
    "vitest.config",
    "jest.config",
];

/// What a trial showed, or why it was not fair.
type Shown = Result<Without, String>;

pub struct Trials<'a> {
    case: &'a Case<'a>,
    copy: Option<ScratchCopy<'a>>,
    /// For each command tried in the untouched copy, why it did not pass there.
    controls: BTreeMap<String, Option<String>>,
    slowest: Duration,
}

impl<'a> Trials<'a> {
    pub fn new(case: &'a Case<'a>) -> Self {
        Self { case, copy: None, controls: BTreeMap::new(), slowest: Duration::ZERO }
    }

    /// The copy, as the real tree is.
    fn fresh(&mut self) -> Result<&mut ScratchCopy<'a>> {
        let copy = match self.copy.take() {
            Some(copy) => copy,
            None => ScratchCopy::new(self.case.project, &self.case.change.paths)?,
        };
        let copy = self.copy.insert(copy);
        copy.reset()?;
        Ok(copy)
    }

    fn control(&mut self, command: &str) -> Result<Option<String>> {
        if !self.controls.contains_key(command) {
            let (timeout, mut slowest) = (self.timeout(), self.slowest);
            let unfair = fairness::control(self.fresh()?, command, timeout, &mut slowest)?;
            self.slowest = slowest;
            self.controls.insert(command.to_owned(), unfair);
        }
        Ok(self.controls[command].clone())
    }

    fn timeout(&self) -> Duration {
        self.case.project.config.settle.timeout()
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
            let is_plain = |test: &&TestProof| matches!(&test.subject, Subject::Read(it) if test.names == [it.test.name.clone()] && !is_template(&it.test.name));
            let names: BTreeSet<String> =
                tests().flat_map(|test| test.names.clone()).filter(|_| tests().all(is_plain)).collect();
            let selection = Selection {
                files: files.into_iter().flatten().collect(),
                names: names.into_iter().collect(),
                per_test: true,
            };
            check.command(self.case.project, &selection)
        };
        checks.into_iter().map(|check| (check.clone(), command(check))).collect()
    }

    /// Fills in what each proof's tests and commands do without the change. Gives, for each, why a trial was unfair.
    pub fn without_change(&mut self, proofs: &mut [&mut Proof]) -> Result<Vec<Option<String>>> {
        if self.case.change.base.is_none() {
            return Ok(vec![Some("there is no base commit to go back to".into()); proofs.len()]);
        }
        let tests: Vec<&TestProof> = proofs.iter().flat_map(|proof| &proof.tests).collect();
        let mut shown: BTreeMap<String, Shown> = BTreeMap::new();
        for (check, command) in self.commands(&tests) {
            let group: Vec<&TestProof> = tests.iter().copied().filter(|test| test.check == check).collect();
            let outcomes = match self.control(&command)? {
                Some(unfair) => vec![Err(unfair); group.len()],
                None => self.try_tests(&group)?,
            };
            shown.extend(group.iter().map(|test| test.subject.id()).zip(outcomes));
        }

        let mut doubts = Vec::new();
        for proof in proofs {
            let mut outcomes: Vec<Shown> = proof.tests.iter().map(|test| shown[&test.subject.id()].clone()).collect();
            for (command, _) in &proof.checks {
                outcomes.push(self.try_command(command)?);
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
            doubts.push(outcomes.into_iter().find_map(Result::err));
        }
        Ok(doubts)
    }

    /// Tries tests of one check together, and apart wherever one that does not load may have stopped the rest.
    fn try_tests(&mut self, group: &[&TestProof]) -> Result<Vec<Shown>> {
        let mut outcomes = self.try_together(group, false)?;
        let files: BTreeSet<&Option<String>> = group.iter().map(|test| &test.file).collect();
        let mut retry = |trials: &mut Self, is_chosen: &dyn Fn(&TestProof) -> bool, old_tests: bool| -> Result<()> {
            let unloaded =
                (0..group.len()).filter(|&at| outcomes[at] == Ok(Without::DoesNotLoad) && is_chosen(group[at]));
            let (places, tests): (Vec<usize>, Vec<&TestProof>) = unloaded.map(|at| (at, group[at])).unzip();
            if !tests.is_empty() {
                places
                    .into_iter()
                    .zip(trials.try_together(&tests, old_tests)?)
                    .for_each(|(at, outcome)| outcomes[at] = outcome);
            }
            Ok(())
        };
        for file in files.iter().filter(|_| files.len() > 1) {
            retry(self, &|test| test.file == **file, false)?;
        }
        // An old test shows nothing by sharing a file with a new one that does not compile.
        let case = self.case;
        retry(self, &|test| is_unchanged(case, test), true)?;
        Ok(outcomes)
    }

    fn try_together(&mut self, tests: &[&TestProof], old_tests: bool) -> Result<Vec<Shown>> {
        let (case, patience) = (self.case, self.patience());
        let command = self.commands(tests).into_values().collect::<String>();
        let on_trial: Vec<&str> = tests.iter().filter_map(|test| test.file.as_deref()).collect();
        let copy = self.fresh()?;
        for file in &case.change.files {
            let is_setup = file.old.is_none() && is_manifest(&file.path);
            if old_tests && !is_setup {
                copy.take_back(file)?
            } else if !is_setup {
                take_back_code(case, copy, file, &on_trial)?
            }
        }
        let (runs, finished) = copy.execute(&command, patience)?;
        Ok(tests.iter().map(|test| read_trial(case, test, &runs, &finished)).collect())
    }

    fn try_command(&mut self, command: &str) -> Result<Shown> {
        if let Some(unfair) = self.control(command)? {
            return Ok(Err(unfair));
        }
        let (case, patience) = (self.case, self.patience());
        let inline: Vec<&str> = case
            .change
            .files
            .iter()
            .map(|file| file.path.as_str())
            .filter(|path| path.ends_with(".rs") && command.contains("test"))
            .collect();
        let copy = self.fresh()?;
        case.change.files.iter().try_for_each(|file| take_back_code(case, copy, file, &inline))?;
        let (runs, finished) = copy.execute(command, patience)?;
        Ok(match fairness::passed(&runs, &finished) {
            true if command.contains(&*case.project.root.to_string_lossy()) => {
                Err("its command names the real tree by an absolute path".into())
            }
            true => Ok(Without::Passes),
            false => Ok(Without::Fails),
        })
    }

    /// Tests that pass without the change may simply not be reading the copy.
    fn leak(&mut self, tests: &[&TestProof]) -> Result<Option<String>> {
        let (project, change, patience) = (self.case.project, &self.case.change, self.patience());
        let files: Vec<&str> = tests.iter().filter_map(|test| test.file.as_deref()).collect();
        let is_code = |path: &&String| !change::is_test_material(path) && !files.contains(&path.as_str());
        let mut imported =
            fairness::imported(project, &files, change.files.iter().map(|file| &file.path).filter(is_code));
        if imported.is_empty() {
            let sources: String =
                files.iter().filter_map(|file| files::read_text(&project.root.join(file)).ok()).collect();
            let is_mentioned = |path: &&String| {
                path.rsplit(['/', '.'])
                    .skip(1)
                    .find(|part| !["__init__", "index"].contains(part))
                    .is_none_or(|part| sources.contains(part))
            };
            imported = fairness::imported(project, &files, change.paths.iter().filter(is_code).filter(is_mentioned));
        }
        let commands: Vec<String> = self.commands(tests).into_values().collect();
        fairness::leak(self.fresh()?, &imported, &commands, patience)
    }

    /// `None`: the changed lines offer nothing to mutate.
    pub fn mutate(&mut self, proofs: &[&Proof]) -> Result<Option<Probe>> {
        let (case, tests) = (self.case, proofs.iter().flat_map(|proof| &proof.tests).collect::<Vec<_>>());
        let unfair = |why: String| Ok(Some(Probe { unfair: Some(why), ..Probe::default() }));
        if case.change.base.is_none() {
            return unfair("there is no base commit to tell the changed lines by".into());
        }
        let files: Vec<&str> = tests.iter().filter_map(|test| test.file.as_deref()).collect();
        let is_code = |path: &str| {
            !change::is_test_material(path)
                && !policy::is_never_owed(path)
                && (path.ends_with(".rs") || !files.contains(&path))
        };
        let code = case.change.files.iter().filter(|file| is_code(&file.path));
        let targets: Vec<Target> =
            code.map(|file| Target { path: file.path.clone(), lines: Some(file.new_lines()) }).collect();
        let mutants = Mutants::of(case.project, &targets, case.project.config.settle.mutation_budget());
        if mutants.is_empty() {
            return Ok(None);
        }
        let mut commands: Vec<String> = self.commands(&tests).into_values().collect();
        commands.extend(proofs.iter().flat_map(|proof| &proof.checks).map(|(command, _)| command.clone()));
        for command in &commands {
            if let Some(why) = self.control(command)? {
                return unfair(why);
            }
        }
        let judges = Judges { commands: &commands, tests: &files, control: self.slowest };
        mutants.try_in(self.fresh()?, case.project, &judges).map(Some)
    }
}

fn is_manifest(path: &str) -> bool {
    change::is_lockfile(path)
        || path.rsplit('/').next().is_some_and(|name| MANIFESTS.iter().any(|manifest| name.starts_with(manifest)))
}

/// Takes back a file's part of the change, but leaves the tests as they are now.
fn take_back_code(case: &Case, copy: &mut ScratchCopy, file: &ChangedFile, on_trial: &[&str]) -> Result<()> {
    let (path, is_on_trial) = (file.path.as_str(), on_trial.contains(&file.path.as_str()));
    let has_inline_tests =
        path.ends_with(".rs") || file.texts.as_ref().is_some_and(|(_, new)| new.contains("import.meta.vitest"));
    if change::is_test_material(path) || is_on_trial && !has_inline_tests {
        return Ok(());
    }
    copy.take_back(file)?;
    match (&file.old, &file.texts) {
        (Some(_), Some((old, new))) if has_inline_tests => {
            // A file with no test of its own may still declare the test module, or hold its helpers.
            let is_needed = is_on_trial || testmodel::read(path, new).is_some_and(|read| read.tests.is_empty());
            let grafted = testmodel::graft_inline_tests(path, old, new).filter(|_| is_needed);
            grafted.map_or(Ok(()), |grafted| copy.write(path, grafted.as_bytes()))
        }
        // Python would go on to find a missing module through an editable install.
        (None, _)
            if path.ends_with(".py")
                && !fairness::imported(case.project, on_trial, [&file.path].into_iter()).is_empty() =>
        {
            copy.write(path, b"raise ModuleNotFoundError('this module is not in the base commit')\n")
        }
        _ => Ok(()),
    }
}

/// Whether the base commit has this very test, comments aside.
fn is_unchanged(case: &Case, proof: &TestProof) -> bool {
    let Subject::Read(bound) = &proof.subject else { return false };
    let Some(file) = case.change.file(&bound.file) else { return false };
    let code = |text: &str| -> Vec<String> {
        text.lines()
            .map(str::trim)
            .filter(|line| !line.starts_with("//") && !line.starts_with("# "))
            .map(Into::into)
            .collect()
    };
    let old = file.texts.as_ref().and_then(|(old, _)| testmodel::read(&file.path, old));
    old.is_some_and(|old| {
        old.tests.iter().any(|test| test.suites == bound.test.suites && code(&test.text) == code(&bound.test.text))
    })
}

/// The same tests passed in the same copy with the change, so whatever stops them now is its absence.
fn read_trial(case: &Case, test: &TestProof, runs: &[Run], finished: &Finished) -> Shown {
    let results = test.subject.results(runs);
    let has = |outcome| results.iter().any(|result| result.outcome == outcome);
    let is_new_module = test
        .file
        .as_deref()
        .and_then(|file| case.change.file(file))
        .is_some_and(|file| file.old.is_none() && file.path.ends_with(".rs"));
    let only_inline = test.file.as_deref().is_some_and(|file| !checks::is_test_file(file) || file.contains("src/"));
    let is_red = runs.iter().any(|run| matches!(run.verdict, Verdict::Failed | Verdict::CouldNotStart));
    match finished.ending {
        _ if has(Outcome::Failed) => Ok(Without::Fails),
        _ if has(Outcome::Passed) => Ok(Without::Passes),
        _ if has(Outcome::Skipped) => Err("its test is skipped without the change".into()),
        Ending::TimedOut => Ok(Without::Fails),
        Ending::Exited(127) => {
            Err(format!("its runner does not start without the change ({})", fairness::telling_line(&finished.output)))
        }
        _ if is_red || is_new_module && only_inline => Ok(Without::DoesNotLoad),
        _ => Err(format!("its test did not run without the change ({})", fairness::telling_line(&finished.output))),
    }
}
