//! The checks that a changed file owes.

mod features;
mod index;
mod kinds;
mod links;
mod relevance;
mod serves;
mod sight;
#[cfg(test)]
mod tests;

pub use kinds::{is_build_output, is_code};
pub use sight::{Role, Sight};

use super::declared::{self, When};
use super::detect::{self, Folder};
use crate::project::Project;
use index::Index;
use serde::{Deserialize, Serialize};
use smtw_base::paths::is_within;
use smtw_syntax::runners::Language;
use smtw_syntax::testmodel;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

/// Something that a change can owe: declared, or detected from the project's files.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub run: String,
    /// Where to run it, from the root. Empty for the root.
    pub dir: String,
    pub declared: bool,
    #[serde(default)]
    pub(super) kind: Kind,
}

/// What a detected check is, and for which language. A Makefile's is for any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Suite(Option<Language>),
    /// A type check or a build.
    Build(Option<Language>),
    Lint(Option<Language>),
    /// A script that the session ran. It may deploy, so we never suggest or run it.
    Script,
}

impl Default for Kind {
    fn default() -> Self {
        Self::Suite(None)
    }
}

type Memo<K, V> = RefCell<HashMap<K, V>>;

/// The checks of one project, detected on demand.
pub struct Catalogue<'a> {
    project: &'a Project,
    files: &'a [&'a str],
    index: OnceCell<Index<'a>>,
    links: links::Links<'a>,
    /// The last text of files that are gone.
    deleted: Memo<String, String>,
    seen: Memo<String, (Role, Option<Check>)>,
    suites: Memo<(String, Option<Language>), Option<Check>>,
    builds: Memo<(String, Language), Option<Check>>,
    for_sources: Memo<(String, Language), Option<Check>>,
    languages: Memo<(String, bool), Option<Language>>,
    inputs: Memo<Check, Vec<String>>,
    conditions: Memo<String, features::Conditions>,
}

impl<'a> Catalogue<'a> {
    /// `files`: every file of the project, from the root, in no particular order.
    pub fn new(project: &'a Project, files: &'a [&'a str]) -> Self {
        Self {
            project,
            files,
            index: OnceCell::new(),
            links: links::Links::default(),
            deleted: Memo::default(),
            seen: Memo::default(),
            suites: Memo::default(),
            builds: Memo::default(),
            for_sources: Memo::default(),
            languages: Memo::default(),
            inputs: Memo::default(),
            conditions: Memo::default(),
        }
    }

    fn index(&self) -> &Index<'a> {
        self.index.get_or_init(|| Index::of(self.files))
    }

    /// Gives the last text of a deleted file, which tells a script from a module.
    pub fn remember(&self, path: &str, text: String) {
        self.deleted.borrow_mut().insert(path.into(), text);
    }

    /// What a file is, and what a change to it owes. A declared check sees all its paths, and replaces detection.
    pub fn sight(&self, path: &str) -> Sight {
        let declared = self.declared(path, When::Stop);
        if declared.is_empty() {
            let (role, check) = self.detected(path);
            return Sight { role, checks: Vec::from_iter(check) };
        }
        Sight { role: Role::Source, checks: declared }
    }

    /// Every check that a change to this file owes. Empty if none can see it.
    pub fn owed_by(&self, path: &str) -> Vec<Check> {
        self.sight(path).checks
    }

    /// The same, with the checks that say `when = "settle"`.
    pub fn owed_at_settle_by(&self, path: &str) -> Vec<Check> {
        [self.owed_by(path), self.declared(path, When::Settle)].concat()
    }

    /// What settling owes for one change: each check as it has to be run, with the file that it is run for.
    /// A text is `None` where the file is absent, or is not text.
    pub fn owed_at_settle_for(&self, path: &str, old: Option<&str>, new: Option<&str>) -> Vec<(Check, String)> {
        let texts = old.zip(new);
        if crate::policy::is_never_owed(path) || texts.is_some_and(|(old, new)| testmodel::same_code(path, old, new)) {
            return Vec::new();
        }
        if let Some(old) = old.filter(|_| new.is_none()) {
            self.remember(path, old.into());
        }
        let checks = match texts {
            Some((old, new)) if self.is_same_to_its_checks(path, old, new) => self.declared(path, When::Settle),
            _ => self.owed_at_settle_by(path),
        };
        let shared = old.filter(|_| self.may_be_shared(path));
        let users = shared.map_or_else(Vec::new, |old| self.users_of_removed(path, old, new.unwrap_or_default()));
        let of_users = users.iter().flat_map(|user| self.owed_by(user).into_iter().map(|check| (check, user.as_str())));
        let owed = checks.into_iter().map(|check| (check, path)).chain(of_users);
        owed.map(|(check, file)| (self.loading(&check, &[file]), file.to_owned())).collect()
    }

    /// The texts differ only in comments and layout, or in what no check of the file reads.
    pub fn is_same_to_its_checks(&self, path: &str, old: &str, new: &str) -> bool {
        let is_irrelevant = || {
            // Most files are source, for which the answer does not depend on the check.
            let check = (Language::of_source(path).is_none()).then(|| self.detected(path).1).flatten();
            relevance::is_same_to(check.as_ref(), path, old, new)
        };
        !relevance::plainly_differ(path, old, new) && testmodel::same_code(path, old, new)
            || self.declared(path, When::Stop).is_empty() && is_irrelevant()
    }

    fn declared(&self, path: &str, when: When) -> Vec<Check> {
        let all = self.project.config.checks.iter();
        let touched = all.filter(|check| check.when == when && declared::covers(&check.paths, path));
        let check = |check: &declared::Declared| Check {
            name: check.name.clone(),
            run: check.run.clone(),
            dir: String::new(),
            declared: true,
            kind: Kind::default(),
        };
        touched.map(check).collect()
    }

    fn folder<'s>(&'s self, dir: &'s str, language: Language) -> Option<Folder<'s>> {
        let index = self.index();
        let home = index.packages.get_key_value(dir).map_or("", |(dir, _)| dir);
        let is_nested = |(home, its): &(&str, Language)| *its == language && *home != dir && is_within(home, dir);
        let nested = index.tests.iter().filter(|(key, _)| is_nested(key));
        (index.home(dir, language) == dir).then(|| Folder {
            project: self.project,
            dir,
            language,
            tests: index.tests.get(&(home, language)).map_or(&[][..], Vec::as_slice),
            nested_tests: nested.flat_map(|(_, files)| files.iter().copied()).collect(),
            is_scripted: index.scripted.contains(dir),
            is_end_to_end: Box::new(|file| self.is_end_to_end(file)),
        })
    }

    fn suite(&self, dir: &str, language: Option<Language>) -> Option<Check> {
        let detect = || match language {
            Some(language) => detect::suite(&self.folder(dir, language)?),
            None => self.index().scripted.contains(dir).then(|| detect::scripted(self.project, dir))?,
        };
        let is_candidate = dir.is_empty() || language.is_none_or(|language| self.index().has(dir, language));
        is_candidate.then(|| self.suites.borrow_mut().entry((dir.into(), language)).or_insert_with(detect).clone())?
    }

    fn build(&self, dir: &str, language: Language) -> Option<Check> {
        let detect = || detect::build(&self.folder(dir, language).filter(|_| self.index().has(dir, language))?);
        self.builds.borrow_mut().entry((dir.into(), language)).or_insert_with(detect).clone()
    }
}
