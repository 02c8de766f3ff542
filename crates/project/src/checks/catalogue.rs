//! The checks that a changed file owes.

use super::declared::{self, When};
use super::detect::{self, Folder};
use super::packages;
use crate::project::Project;
use serde::{Deserialize, Serialize};
use smtw_base::paths::{self, parent, upward};
use smtw_syntax::runners::{Language, is_test_file};
use smtw_syntax::testmodel;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};

/// Something that a change can owe: declared, or detected from the project's files.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Suite(Option<Language>),
    Build(Option<Language>),
}

impl Default for Kind {
    fn default() -> Self {
        Self::Suite(None)
    }
}

/// What one pass over the project's files finds.
#[derive(Default)]
struct Index<'a> {
    /// The folders with a manifest, and the languages of their manifests.
    packages: HashMap<&'a str, BTreeSet<Language>>,
    /// The folders with a Makefile or a justfile.
    scripted: BTreeSet<&'a str>,
    /// By package. For Rust, every source file: any may hold tests.
    tests: HashMap<(&'a str, Language), Vec<&'a str>>,
}

/// The check for a folder and a language, if there is one.
type ByFolder = HashMap<(String, Option<Language>), Option<Check>>;

/// The checks of one project, detected on demand.
pub struct Catalogue<'a> {
    project: &'a Project,
    files: &'a [&'a str],
    index: OnceCell<Index<'a>>,
    suites: RefCell<ByFolder>,
    nearest: RefCell<ByFolder>,
}

impl<'a> Index<'a> {
    fn of(files: &[&'a str]) -> Self {
        let (mut index, mut tests) = (Self::default(), Vec::new());
        for &file in files {
            let (name, source) = (paths::name(file), Language::of_source(file));
            let may_be_manifest = source.is_none()
                || matches!(name, "setup.py" | "manage.py" | "mix.exs" | "Package.swift")
                || name.ends_with(".kts");
            if let Some(language) = may_be_manifest.then(|| Language::of_manifest(name)).flatten() {
                let is_crate = language == Language::Rust && !file.split('/').any(packages::holds_others_code);
                if is_crate || !packages::is_incidental(parent(file)) {
                    index.packages.entry(parent(file)).or_default().insert(language);
                }
            } else if matches!(name, "Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile" | ".justfile") {
                index.scripted.insert(parent(file));
            } else if let Some(language) = source.filter(|&language| language == Language::Rust || is_test_file(file)) {
                tests.push((file, language));
            }
        }
        for (file, language) in tests.into_iter().filter(|(file, _)| !file.split('/').any(packages::holds_others_code))
        {
            index.tests.entry((index.home(parent(file), language), language)).or_default().push(file);
        }
        index
    }

    fn has(&self, dir: &str, language: Language) -> bool {
        self.packages.get(dir).is_some_and(|languages| languages.contains(&language))
    }

    /// The package that a folder belongs to. The modules of some builds can only be run from the top.
    fn home<'p>(&self, dir: &'p str, language: Language) -> &'p str {
        let mut homes = upward(dir).filter(|dir| self.has(dir, language));
        let from_the_top = matches!(language, Language::Jvm | Language::C | Language::Dotnet);
        if from_the_top { homes.last() } else { homes.next() }.unwrap_or("")
    }
}

impl<'a> Catalogue<'a> {
    /// `files`: every file of the project, from the root, in no particular order.
    pub fn new(project: &'a Project, files: &'a [&'a str]) -> Self {
        Self { project, files, index: OnceCell::new(), suites: RefCell::default(), nearest: RefCell::default() }
    }

    fn index(&self) -> &Index<'a> {
        self.index.get_or_init(|| Index::of(self.files))
    }

    /// Every check that a change to this file owes. Empty if none exists.
    pub fn owed_by(&self, path: &str) -> Vec<Check> {
        let declared = self.declared(path, When::Stop);
        if declared.is_empty() { self.detected(path).into_iter().collect() } else { declared }
    }

    /// The same, with the checks that say `when = "settle"`.
    pub fn owed_at_settle_by(&self, path: &str) -> Vec<Check> {
        [self.owed_by(path), self.declared(path, When::Settle)].concat()
    }

    fn declared(&self, path: &str, when: When) -> Vec<Check> {
        let touched = self
            .project
            .config
            .checks
            .iter()
            .filter(|check| check.when == when && declared::covers(&check.paths, path));
        let check = |check: &declared::Declared| Check {
            name: check.name.clone(),
            run: check.run.clone(),
            dir: String::new(),
            declared: true,
            kind: Kind::default(),
        };
        touched.map(check).collect()
    }

    fn detected(&self, path: &str) -> Option<Check> {
        let key = (parent(path).to_owned(), Language::of(path));
        let search = || self.search(parent(path), Language::of(path)).filter(|_| !paths::is_outside(path));
        self.nearest.borrow_mut().entry(key).or_insert_with(search).clone()
    }

    /// The nearest suite in the file's language. Failing that, the nearest suite of any, or build of its own.
    fn search(&self, dir: &str, language: Option<Language>) -> Option<Check> {
        let own = language.and_then(|language| upward(dir).find_map(|dir| self.suite(dir, Some(language))));
        own.or_else(|| {
            upward(dir).find_map(|dir| {
                let index = self.index();
                let mut languages = index.packages.get(dir).cloned().unwrap_or_default();
                languages.extend(index.tests.keys().filter(|(home, _)| *home == dir).map(|(_, language)| *language));
                let suite = languages
                    .iter()
                    .map(|&language| Some(language))
                    .chain([None])
                    .find_map(|language| self.suite(dir, language));
                let mut buildable = languages
                    .iter()
                    .filter(|&&own| index.has(dir, own) && language.is_none_or(|language| language == own));
                let is_made = index.scripted.contains(dir) && language == Some(Language::C);
                suite
                    .or_else(|| buildable.find_map(|&language| detect::build(&self.folder(dir, language)?)))
                    .or_else(|| is_made.then(|| detect::compiling_makefile(self.project, dir))?)
            })
        })
    }

    fn folder<'s>(&'s self, dir: &'s str, language: Language) -> Option<Folder<'s>> {
        let index = self.index();
        let tests_in = |dir| index.tests.get(&(dir, language)).map_or(&[][..], Vec::as_slice);
        let nested = index
            .tests
            .iter()
            .filter(|((home, its), _)| *its == language && *home != dir && paths::is_within(home, dir));
        (index.home(dir, language) == dir).then(|| Folder {
            project: self.project,
            dir,
            language,
            tests: tests_in(index.packages.get_key_value(dir).map_or("", |(dir, _)| dir)),
            nested_tests: nested.flat_map(|(_, files)| files.iter().copied()).collect(),
            is_scripted: index.scripted.contains(dir),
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

    /// The test files that are named after this file; itself, if it is one.
    pub fn tests_named_after(&self, path: &str) -> Vec<String> {
        let Some(language) = Language::of_source(path) else { return Vec::new() };
        // A helper, or a file whose tests are all skipped, is nothing that a run could be asked to include.
        let holds_tests = |file: &str| {
            let parsed = packages::text(self.project, "", file).and_then(|source| testmodel::read(file, &source));
            parsed.map_or_else(
                || detect::holds_tests(self.project, file),
                |parsed| parsed.tests.iter().any(|test| test.skipped.is_none()),
            )
        };
        if is_test_file(path) {
            return Vec::from_iter(holds_tests(path).then(|| path.into()));
        }
        let index = self.index();
        let candidates =
            index.tests.get(&(index.home(parent(path), language), language)).into_iter().flatten().copied();
        let own = subject(path);
        // Go tests see only the package in their own folder.
        let is_near = |file: &str| language != Language::Go || parent(file) == parent(path);
        let named =
            candidates.filter(|file| *file == path || is_test_file(file) && is_near(file) && subject(file) == own);
        let mut found: Vec<String> = named.filter(|file| holds_tests(file)).map(String::from).collect();
        found.sort();
        found
    }
}

/// The name that a file and its tests share: `calc`, for `calc.py`, `CalcTest.java` and `calc/index.spec.ts`.
fn subject(path: &str) -> String {
    let stem = paths::name(path).split('.').next().unwrap_or(path);
    let stem = ["test_", "test-"].iter().find_map(|prefix| stem.strip_prefix(prefix)).unwrap_or(stem);
    let endings = ["_test", "_tests", "-test", "_spec", "-spec", "Test", "Tests", "Spec"];
    let stem = endings.iter().find_map(|ending| stem.strip_suffix(ending)).unwrap_or(stem);
    let mut folders =
        parent(path).rsplit('/').filter(|folder| !matches!(*folder, "__tests__" | "test" | "tests" | "src" | "lib"));
    let is_generic = matches!(stem, "index" | "mod" | "__init__" | "tests");
    let name = if is_generic { folders.next().filter(|folder| !folder.is_empty()).unwrap_or(stem) } else { stem };
    name.to_lowercase().replace(['-', '_'], "")
}
