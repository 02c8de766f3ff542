//! What one pass over the names of the project's files finds: its packages and their tests.

use crate::checks::packages;
use smtw_base::paths::{self, parent, upward};
use smtw_base::test_files::is_test_file;
use smtw_syntax::runners::Language;
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

/// A package, a language, and the name that a file shares with its tests.
type Subject<'a> = (&'a str, Language, String);

#[derive(Default)]
pub(super) struct Index<'a> {
    /// The folders with a manifest, and the languages of their manifests.
    pub packages: HashMap<&'a str, BTreeSet<Language>>,
    /// The folders with a Makefile or a justfile.
    pub scripted: BTreeSet<&'a str>,
    /// By package. For Rust, every source file: any may hold tests.
    pub tests: HashMap<(&'a str, Language), Vec<&'a str>>,
    by_subject: OnceCell<HashMap<Subject<'a>, Vec<&'a str>>>,
}

impl<'a> Index<'a> {
    pub fn of(files: &[&'a str]) -> Self {
        let mut index = Self::default();
        let mut tests = Vec::new();
        for &file in files {
            let name = paths::name(file);
            let source = Language::of_source(file);
            let may_be_manifest = source.is_none()
                || matches!(name, "setup.py" | "manage.py" | "mix.exs" | "Package.swift")
                || name.ends_with(".kts");
            if let Some(language) = may_be_manifest.then(|| Language::of_manifest(name)).flatten() {
                let is_crate = language == Language::Rust && !is_others_code(file);
                if is_crate || !packages::is_incidental(parent(file)) {
                    index.packages.entry(parent(file)).or_default().insert(language);
                }
            } else if is_task_file(name) {
                index.scripted.insert(parent(file));
            } else if let Some(language) = source.filter(|&language| language == Language::Rust || is_test_file(file)) {
                tests.push((file, language));
            }
        }
        for (file, language) in tests.into_iter().filter(|(file, _)| !is_others_code(file)) {
            index.tests.entry((index.home(parent(file), language), language)).or_default().push(file);
        }
        index
    }

    pub fn has(&self, dir: &str, language: Language) -> bool {
        self.packages.get(dir).is_some_and(|languages| languages.contains(&language))
    }

    /// The package that a folder belongs to. The modules of some builds can only be run from the top.
    pub fn home<'p>(&self, dir: &'p str, language: Language) -> &'p str {
        let mut homes = upward(dir).filter(|dir| self.has(dir, language));
        let from_the_top = matches!(language, Language::Jvm | Language::C | Language::Dotnet);
        if from_the_top { homes.last() } else { homes.next() }.unwrap_or("")
    }

    /// The test files of its package that share this file's name.
    pub fn named_after(&self, path: &str, language: Language) -> Vec<&'a str> {
        let by_subject = self.by_subject.get_or_init(|| {
            let mut by_subject: HashMap<_, Vec<&str>> = HashMap::new();
            for (&(home, language), files) in &self.tests {
                for &file in files.iter().filter(|file| is_test_file(file)) {
                    by_subject.entry((home, language, subject(file, language))).or_default().push(file);
                }
            }
            by_subject
        });
        let home = self.packages.get_key_value(self.home(parent(path), language)).map_or("", |(home, _)| home);
        by_subject.get(&(home, language, subject(path, language))).cloned().unwrap_or_default()
    }
}

pub(super) fn is_task_file(name: &str) -> bool {
    matches!(name, "Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile" | ".justfile")
}

pub(super) fn is_others_code(file: &str) -> bool {
    file.split('/').any(packages::holds_others_code)
}

/// The name that a file and its tests share: `calc`, for `calc.py`, `CalcTest.java` and `calc/index.spec.ts`.
fn subject(path: &str, language: Language) -> String {
    let stem = paths::name(path).split('.').next().unwrap_or(path);
    let stem = ["test_", "test-"].iter().find_map(|prefix| stem.strip_prefix(prefix)).unwrap_or(stem);
    let endings = ["_test", "_tests", "-test", "_spec", "-spec", "Test", "Tests", "Spec"];
    let stem = endings.iter().find_map(|ending| stem.strip_suffix(ending)).unwrap_or(stem);
    let mut folders =
        parent(path).rsplit('/').filter(|folder| !matches!(*folder, "__tests__" | "test" | "tests" | "src" | "lib"));
    let is_generic = matches!(stem, "index" | "mod" | "__init__" | "tests");
    let name = if is_generic { folders.next().filter(|folder| !folder.is_empty()).unwrap_or(stem) } else { stem };
    let name = name.to_lowercase().replace(['-', '_'], "");
    // Go tests see only the package in their own folder.
    if language == Language::Go { paths::join(parent(path), &name) } else { name }
}
