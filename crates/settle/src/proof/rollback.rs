//! Taking the change out of a scratch copy, and leaving the tests in.

use super::criteria::TestProof;
use super::results::Subject;
use super::scratch::ScratchCopy;
use super::scratch_check;
use crate::change::{self, ChangedFile};
use crate::facts::PhaseFacts;
use crate::words::words;
use anyhow::Result;
use smtw_base::paths;
use smtw_project::policy;
use smtw_syntax::testmodel::{self, Test};
use std::collections::BTreeSet;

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

/// Which tests to put beside the old code. A test shows nothing by sharing a file or a build with one that does not
/// compile, so the last two give it a chance to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tests {
    Present,
    Old,
    /// The present ones, less those that use a new name. Python can import such a name, and gets nothing.
    Trimmed,
}

pub struct Rollback<'a> {
    facts: &'a PhaseFacts<'a>,
    /// What the changed files define now, and did not before.
    new_names: BTreeSet<String>,
}

impl<'a> Rollback<'a> {
    pub fn new(facts: &'a PhaseFacts<'a>) -> Self {
        let code = facts.change.files.iter().filter(|file| !change::is_test_material(&file.path));
        Self { facts, new_names: code.flat_map(new_names).collect() }
    }

    /// Whether it is worth trying a test that did not load beside these tests.
    pub fn may_load(&self, proof: &TestProof, tests: Tests) -> bool {
        let Subject::Read(bound) = &proof.subject else { return false };
        match tests {
            Tests::Present => false,
            Tests::Old => self.facts.change.file(&bound.file).is_none_or(|file| had_test(file, &bound.test)),
            Tests::Trimmed => !self.uses_new_name(&bound.test),
        }
    }

    fn uses_new_name(&self, test: &Test) -> bool {
        test.body.names().chain(test.setup.names()).any(|name| self.new_names.contains(name))
    }

    /// For a trial of the tests in these files.
    pub fn for_tests(&self, copy: &mut ScratchCopy, on_trial: &[&str], tests: Tests) -> Result<()> {
        let is_setup = |file: &&ChangedFile| file.old.is_none() && is_manifest(&file.path);
        self.facts.change.files.iter().filter(|file| !is_setup(file)).try_for_each(|file| match tests {
            Tests::Old => copy.take_back(file),
            _ => self.take_back(copy, file, on_trial, tests == Tests::Trimmed),
        })
    }

    /// For a trial of a `check:`, which may run any of the inline tests.
    pub fn for_command(&self, copy: &mut ScratchCopy, command: &str) -> Result<()> {
        let files = &self.facts.change.files;
        let runs_tests = words(command).iter().any(|word| word.ends_with("test"));
        let inline: Vec<&str> =
            files.iter().filter(|it| runs_tests && has_inline_tests(it)).map(|it| it.path.as_str()).collect();
        files.iter().try_for_each(|file| self.take_back(copy, file, &inline, false))
    }

    fn take_back(&self, copy: &mut ScratchCopy, file: &ChangedFile, on_trial: &[&str], trims: bool) -> Result<()> {
        let (path, is_on_trial) = (file.path.as_str(), on_trial.contains(&file.path.as_str()));
        let is_tests = change::is_test_material(path) || is_on_trial && !has_inline_tests(file);
        let Some((old, new)) = &file.texts else { return if is_tests { Ok(()) } else { copy.take_back(file) } };
        let tests = || testmodel::read(path, new).unwrap_or_default().tests;
        if is_tests {
            return match trims {
                true if is_on_trial => copy.write(path, self.trimmed(path, new).as_bytes()),
                true if !tests().is_empty() => copy.take_back(file),
                _ => Ok(()),
            };
        }
        copy.take_back(file)?;
        let is_imported =
            || !scratch_check::imported(self.facts.project, on_trial, [&file.path].into_iter()).is_empty();
        let replacement = if has_inline_tests(file) {
            // A file with no test of its own may still declare the test module, or hold its helpers.
            let is_needed = file.old.is_some() && (is_on_trial || tests().is_empty());
            let new = if trims { &self.trimmed(path, new) } else { new };
            is_needed.then(|| testmodel::graft_inline_tests(path, old, new)).flatten()
        } else if !path.ends_with(".py") || !is_imported() {
            None
        } else if trims {
            Some(new_names(file).iter().fold(old.clone(), |source, name| format!("{source}\n{name} = None\n")))
        } else {
            // Python would go on to find a missing module through an editable install.
            file.old.is_none().then(|| "raise ModuleNotFoundError('this module is not in the base commit')\n".into())
        };
        replacement.map_or(Ok(()), |source| copy.write(path, source.as_bytes()))
    }

    fn trimmed(&self, path: &str, source: &str) -> String {
        let tests = testmodel::read(path, source).unwrap_or_default().tests;
        let spans = tests.iter().filter(|test| self.uses_new_name(test));
        let cut: BTreeSet<usize> =
            spans.flat_map(|test| test.first_line..test.first_line + test.text.lines().count()).collect();
        source
            .split_inclusive('\n')
            .zip(1..)
            .filter(|(_, number)| !cut.contains(number))
            .map(|(line, _)| line)
            .collect()
    }
}

fn new_names(file: &ChangedFile) -> BTreeSet<String> {
    let names = |source: &String| -> BTreeSet<String> {
        let definitions = testmodel::definitions(&file.path, source).unwrap_or_default();
        let names = definitions.into_iter().filter(|it| !it.is_parameter).map(|it| it.name);
        names.filter(|name| testmodel::is_name(name)).collect()
    };
    file.texts.as_ref().map(|(old, new)| &names(new) - &names(old)).unwrap_or_default()
}

fn has_inline_tests(file: &ChangedFile) -> bool {
    file.path.ends_with(".rs") || file.texts.as_ref().is_some_and(|(_, new)| new.contains("import.meta.vitest"))
}

fn is_manifest(path: &str) -> bool {
    let name = paths::name(path);
    policy::is_lockfile(path) || MANIFESTS.iter().any(|manifest| name.starts_with(manifest))
}

/// Whether the base commit has this very test, comments aside.
fn had_test(file: &ChangedFile, test: &Test) -> bool {
    let old = file.texts.as_ref().and_then(|(old, _)| testmodel::read(&file.path, old)).unwrap_or_default();
    old.tests.iter().any(|it| {
        (&it.name, &it.suites) == (&test.name, &test.suites)
            && it.body.same(&test.body)
            && it.rows.len() == test.rows.len()
    })
}
