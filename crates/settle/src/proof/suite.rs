//! The checks that a phase owes, run once each.

use super::binding::Binding;
use super::results::Subject;
use super::runner::{Executed, Runner};
use crate::case::Case;
use crate::change;
use anyhow::Result;
use smtw_project::Project;
use smtw_project::checks::{self, Catalogue, Check, Selection, Verdict};
use smtw_project::policy;
use smtw_syntax::runners::Outcome;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub struct CheckRun {
    pub check: Check,
    pub executed: Rc<Executed>,
    /// It is no owed check: it ran some bound tests, because the owed ones do not name theirs.
    pub is_extra: bool,
}

pub struct Suite(pub Vec<CheckRun>);

/// What the changed files owe, and what runs the bound tests, each with those files.
pub fn owed_checks(case: &Case, bindings: &[Binding]) -> BTreeMap<Check, Vec<String>> {
    let paths: Vec<&str> = case.change.paths.iter().map(String::as_str).collect();
    let catalogue = Catalogue::new(case.project, &paths);
    let mut owing: BTreeSet<&str> = match case.change.base {
        Some(_) => case.change.files.iter().map(|file| file.path.as_str()).collect(),
        None => paths.iter().copied().filter(|path| !change::is_record(path)).collect(),
    };
    owing.retain(|path| !policy::is_never_owed(path));
    owing.extend(bindings.iter().flat_map(|binding| &binding.tests).map(|test| test.file.as_str()));
    // A test that we cannot find may be in any suite.
    let is_at_large = bindings.iter().any(|binding| !binding.unread.is_empty());
    if is_at_large && owing.iter().all(|path| catalogue.owed_at_settle_by(path).is_empty()) {
        owing.extend(paths.iter().filter(|path| checks::is_test_file(path)));
    }
    let mut owed = BTreeMap::<Check, Vec<String>>::new();
    for path in owing {
        catalogue
            .owed_at_settle_by(path)
            .into_iter()
            .for_each(|check| owed.entry(check).or_default().push(path.to_owned()));
    }
    owed
}

pub fn whole(project: &Project, check: &Check) -> String {
    check.command(project, &Selection { per_test: true, ..Selection::default() })
}

impl Suite {
    pub fn run(case: &Case, bindings: &[Binding], runner: &mut Runner) -> Result<Self> {
        let mut suite = Self(Vec::new());
        for (check, owed_by) in owed_checks(case, bindings) {
            let executed = runner.run_check(&check, &owed_by, &whole(case.project, &check))?;
            suite.0.push(CheckRun { check, executed, is_extra: false });
        }
        suite.run_unnamed(case, bindings, runner)?;
        Ok(suite)
    }

    /// A check such as `./ci.sh` may not say which tests it ran. Those are then run directly, by their own runner.
    fn run_unnamed(&mut self, case: &Case, bindings: &[Binding], runner: &mut Runner) -> Result<()> {
        let mut undeclared = case.project.clone();
        undeclared.config.checks.clear();
        let paths: Vec<&str> = case.change.paths.iter().map(String::as_str).collect();
        let (declared, detected) = (Catalogue::new(case.project, &paths), Catalogue::new(&undeclared, &paths));
        let is_silent = |check: &Check| {
            !self.0.iter().any(|it| {
                it.check == *check
                    && it.executed.runs.iter().any(|run| run.lists_all_tests || run.verdict != Verdict::Passed)
            })
        };
        let mut selections = BTreeMap::<Check, BTreeSet<String>>::new();
        for bound in bindings.iter().flat_map(|binding| &binding.tests) {
            if self.find(&Subject::Read(bound.clone().into())).is_none()
                && declared.owed_at_settle_by(&bound.file).iter().all(is_silent)
            {
                for check in detected.owed_by(&bound.file) {
                    selections.entry(check).or_default().insert(bound.file.clone());
                }
            }
        }
        for (check, files) in selections {
            let selection = Selection { files: files.into_iter().collect(), names: Vec::new(), per_test: true };
            let executed = runner.run(&check.command(&undeclared, &selection))?;
            self.0.push(CheckRun { check, executed, is_extra: true });
        }
        Ok(())
    }

    /// The run that reported a test, preferring one in which it did not pass.
    pub fn find(&self, subject: &Subject) -> Option<&CheckRun> {
        let serves = |it: &&CheckRun| match subject {
            Subject::Read(bound) => it.check.dir.is_empty() || bound.file.starts_with(&format!("{}/", it.check.dir)),
            Subject::Reported(_) => true,
        };
        let reporting = self.0.iter().filter(serves).filter(|it| !subject.results(&it.executed.runs).is_empty());
        reporting
            .min_by_key(|it| !subject.results(&it.executed.runs).iter().any(|result| result.outcome == Outcome::Failed))
    }
}
