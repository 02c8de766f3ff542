//! The checks that a phase owes, run once each.

use super::binding::Binding;
use super::results::Subject;
use super::runner::{Executed, Runner};
use crate::change;
use crate::facts::PhaseFacts;
use anyhow::Result;
use smtw_project::Project;
use smtw_project::checks::{self, Catalogue, Check, Selection, Verdict};
use smtw_syntax::runners::Outcome;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub struct CheckRun {
    pub check: Check,
    /// The changed files that owe it.
    pub owed_by: Vec<String>,
    pub executed: Rc<Executed>,
    /// It is no owed check: it ran some bound tests, because the owed ones do not name theirs.
    pub is_extra: bool,
}

pub struct Suite(pub Vec<CheckRun>);

/// What the changed files owe, and what runs the bound tests, each with those files.
pub fn owed_checks(facts: &PhaseFacts, bindings: &[Binding]) -> BTreeMap<Check, Vec<String>> {
    let paths: Vec<&str> = facts.change.paths.iter().map(String::as_str).collect();
    let catalogue = Catalogue::new(facts.project, &paths);
    let mut owed = BTreeMap::<Check, Vec<String>>::new();
    let mut add = |path: &str, old: Option<&str>, new: Option<&str>| {
        let checks = catalogue.owed_at_settle_for(path, old, new);
        let is_owed = !checks.is_empty();
        checks.into_iter().for_each(|(check, file)| owed.entry(check).or_default().push(file));
        is_owed
    };
    let mut has_check = false;
    for file in &facts.change.files {
        let old = file.texts.as_ref().filter(|_| file.old.is_some()).map(|(old, _)| old.as_str());
        let new = file.texts.as_ref().filter(|_| file.id.exists()).map(|(_, new)| new.as_str());
        has_check |= add(&file.path, old, new);
    }
    // The bound tests have to run, changed or not. Without a base, anything may have changed.
    let mut others: BTreeSet<&str> = bindings.iter().flat_map(|it| &it.tests).map(|test| test.file.as_str()).collect();
    others.extend(paths.iter().filter(|path| facts.change.base.is_none() && !change::is_record(path)));
    // A test that we cannot find may be in any suite.
    if !has_check && bindings.iter().any(|binding| !binding.unread.is_empty()) {
        others.extend(paths.iter().filter(|path| checks::is_test_file(path)));
    }
    for path in others {
        add(path, None, None);
    }
    owed
}

pub fn whole(project: &Project, check: &Check) -> String {
    check.command(project, &Selection { per_test: true, ..Selection::default() })
}

impl Suite {
    pub fn run(facts: &PhaseFacts, bindings: &[Binding], runner: &mut Runner) -> Result<Self> {
        let mut suite = Self(Vec::new());
        for (check, owed_by) in owed_checks(facts, bindings) {
            let executed = runner.run_check(&check, &owed_by, &whole(facts.project, &check))?;
            suite.0.push(CheckRun { check, owed_by, executed, is_extra: false });
        }
        suite.run_unnamed(facts, bindings, runner)?;
        Ok(suite)
    }

    /// A check such as `./ci.sh` may not say which tests it ran. Those are then run directly, by their own runner.
    fn run_unnamed(&mut self, facts: &PhaseFacts, bindings: &[Binding], runner: &mut Runner) -> Result<()> {
        let mut undeclared = facts.project.clone();
        undeclared.config.checks.clear();
        let paths: Vec<&str> = facts.change.paths.iter().map(String::as_str).collect();
        let (declared, detected) = (Catalogue::new(facts.project, &paths), Catalogue::new(&undeclared, &paths));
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
            self.0.push(CheckRun { check, owed_by: Vec::new(), executed, is_extra: true });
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
