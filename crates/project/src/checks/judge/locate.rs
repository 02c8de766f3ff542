//! Finding the files of the tests that a runner names, or that a filter picks.

use crate::checks::packages;
use crate::checks::run::Cause;
use crate::checks::scope::Scope;
use crate::project::Project;
use smtw_base::paths::{self, is_outside, join};
use smtw_syntax::runners::{ALL, Filter, Language, Named, Outcome, Runner, TestResult, is_test_file};
use smtw_syntax::testmodel;

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

/// Past this many, a failing test is recorded without its file. Only a run that is as wide then clears it.
const MOST_SEARCHES: usize = 1_000;

pub struct Locator<'a> {
    project: &'a Project,
    scope: &'a Scope,
    dir: &'a str,
    sources: OnceCell<Vec<(String, String)>>,
}

impl<'a> Locator<'a> {
    pub fn new(project: &'a Project, scope: &'a Scope, dir: &'a str) -> Self {
        Self { project, scope, dir, sources: OnceCell::new() }
    }

    /// The files that may hold the run's tests, found as they are asked for.
    pub fn test_files(&self) -> impl Iterator<Item = String> {
        let inline = self.scope.language == Some(Language::Rust);
        let given =
            self.scope.paths.iter().map(|path| smtw_base::glob::fixed_part(path.split("::").next().unwrap_or(path)));
        let mut folders: Vec<&str> = given.collect();
        let is_loose = !self.scope.patterns.is_empty() || !self.scope.fragments.is_empty();
        if folders.is_empty() || is_loose || !folders.iter().all(|path| self.project.root.join(path).exists()) {
            folders = self.scope.packages.iter().map(String::as_str).collect();
        }
        let walks = folders.into_iter().filter(|folder| !is_outside(folder)).flat_map(|folder| {
            let mut walk = ignore::WalkBuilder::new(self.project.root.join(folder));
            let is_ours = |name: &str| !packages::holds_others_code(name) && name != "target";
            walk.require_git(false).filter_entry(move |entry| is_ours(&entry.file_name().to_string_lossy())).build()
        });
        let is_wanted = move |file: &String| {
            Language::of_source(file) == self.scope.language
                && (inline || is_test_file(file))
                && self.scope.includes_file(file)
        };
        let regular = walks.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        regular.map(|entry| self.project.relative(entry.path())).filter(is_wanted)
    }

    /// The same with their text.
    fn sources(&self) -> &[(String, String)] {
        self.sources.get_or_init(|| {
            let found: BTreeSet<String> = self.test_files().collect();
            let with_text = |file: String| packages::text(self.project, "", &file).map(|text| (file, text));
            found.into_iter().filter_map(with_text).collect()
        })
    }

    /// Whether every Go test that the run picked skips itself, or may. Without `-v`, the output does not tell.
    pub(super) fn skipping(&self) -> Option<Cause> {
        let is_picked = |name: &str| Filter::keep(&self.scope.filters, name, name, None);
        let is_short = self.scope.filters.contains(&Filter::Unsure("-short".into()));
        let mut found = None;
        for file in self.test_files() {
            let source = packages::text(self.project, "", &file).unwrap_or_default();
            let picked: Vec<_> = go_tests(&source).map(|(name, _)| name).filter(|name| is_picked(name)).collect();
            if picked.is_empty() {
                continue;
            }
            let parsed = source.contains(".Skip").then(|| testmodel::read(&file, &source))??;
            let lines: Vec<&str> = source.lines().collect();
            for name in picked {
                let marks = &parsed.tests.iter().find(|test| test.name == name)?.marks;
                let causes: Vec<_> = marks.iter().filter_map(|mark| go_skip(mark, &lines, is_short)).collect();
                let cause = causes.iter().find(|cause| **cause == Cause::AllSkipped).or(causes.first())?;
                found = found.filter(|found| *found == Cause::MaySkip).or(Some(*cause));
            }
        }
        found
    }

    /// Whether a Go package that has tests in every build is not among those that the output reports.
    pub fn lacks_a_package(&self, reported: &[String]) -> bool {
        let is_unreported = |file: &String| {
            let folder = paths::parent(file);
            let is_ours =
                self.scope.packages.iter().any(|home| home == packages::home(self.project, Language::Go, folder, true));
            is_ours && import_path(self.project, folder).is_some_and(|package| !reported.contains(&package))
        };
        let is_always_built =
            |file: String| packages::text(self.project, "", &file).is_some_and(|text| !text.contains("go:build"));
        !reported.is_empty() && self.test_files().filter(is_unreported).any(is_always_built)
    }

    /// A path as the runner printed it: from its own folder, or from its package.
    pub fn file(&self, printed: &str, package: Option<&str>) -> Option<String> {
        let mut bases: Vec<&str> = self.scope.packages.iter().map(String::as_str).collect();
        if let Some(name) = package.filter(|_| bases.len() > 1) {
            let is_it = |dir: &&str| {
                let manifest = packages::cargo_manifest(self.project, dir).unwrap_or_default();
                manifest["package"]["name"].as_str().is_some_and(|own| own.replace('-', "_") == name.replace('-', "_"))
            };
            bases = bases.iter().copied().find(is_it).map_or(bases, |dir| vec![dir]);
        }
        let in_packages = bases.iter().map(|base| join(base, printed));
        let mut places: Vec<String> = in_packages.filter(|path| self.project.root.join(path).is_file()).collect();
        if places.len() != 1 || self.scope.language != Some(Language::Rust) {
            let here = self.project.root.join(self.dir).join(printed);
            if here.is_file() {
                return Some(self.project.relative(&here));
            }
        }
        places.pop().filter(|_| places.is_empty()).map(|path| self.project.relative(&self.project.root.join(path)))
    }

    /// The only file that holds this name.
    fn search(&self, test: &Named) -> Option<String> {
        let needle = match self.scope.language? {
            Language::Go => format!("func {}(", test.name),
            Language::Rust => format!("fn {}(", test.name),
            _ => test.name.clone(),
        };
        let mut holders: Vec<&String> =
            self.sources().iter().filter(|(_, text)| text.contains(&needle)).map(|(file, _)| file).collect();
        if let Some(package) = test.package.as_ref().filter(|_| holders.len() > 1) {
            holders.retain(|file| package.ends_with(paths::parent(file)));
            holders.sort_by_key(|file| std::cmp::Reverse(paths::parent(file).len()));
            holders.truncate(1);
        }
        holders.pop().filter(|_| holders.is_empty()).cloned()
    }

    pub fn results(&self, tests: &[Named]) -> Vec<TestResult> {
        let (mut known, mut searches) = (HashMap::new(), 0..MOST_SEARCHES);
        let root = format!("{}{}", self.project.root.display(), std::path::MAIN_SEPARATOR);
        let result = |test: &Named| {
            let printed = || test.files.iter().find_map(|file| self.file(file, test.package.as_deref()));
            let file = known.entry((test.files.clone(), test.package.clone())).or_insert_with(printed).clone();
            let is_worth_a_search = file.is_none() && test.outcome == Outcome::Failed && searches.next().is_some();
            let file = if is_worth_a_search { self.search(test) } else { file };
            TestResult {
                id: test.id.replace(&root, ""),
                name: test.name.replace(&root, ""),
                file,
                outcome: test.outcome,
            }
        };
        tests.iter().map(result).collect()
    }

    /// The files with a test that the filters let through, and the tests in those that marks kept out.
    pub fn picked(&self) -> (Vec<String>, Vec<String>) {
        let filters = &self.scope.filters;
        let by_marks = filters.iter().any(|filter| matches!(filter, Filter::Marks(_)));
        let words = filters.iter().flat_map(|filter| filter.text().split(|c: char| !c.is_alphanumeric() && c != '_'));
        let words: Vec<String> =
            words.filter(|word| !matches!(*word, "" | "i" | "and" | "or" | "not")).map(str::to_lowercase).collect();
        let (mut picked, mut kept_out) = (Vec::new(), Vec::new());
        for (file, source) in self.sources() {
            if self.scope.language == Some(Language::Go) {
                picked.extend(
                    go_tests(source).any(|(name, _)| Filter::keep(filters, name, name, None)).then(|| file.clone()),
                );
                continue;
            }
            let lower = source.to_lowercase();
            let is_mentioned = words.iter().any(|word| lower.contains(word));
            // Where no word of a filter occurs, all the file's tests fare alike, and it need not be parsed.
            let Some(parsed) = is_mentioned.then(|| testmodel::read(file, source)).flatten() else {
                if is_mentioned || Filter::keep(filters, &self.id(file, &[]), "", Some("")) {
                    picked.push(file.clone());
                }
                continue;
            };
            let for_the_file: String = source.lines().filter(|line| line.starts_with("pytestmark")).collect();
            let mut dropped = Vec::new();
            for test in &parsed.tests {
                let titles: Vec<&str> = test.suites.iter().chain([&test.name]).map(String::as_str).collect();
                let marks = format!("{for_the_file}{}", test.text);
                if !Filter::keep(filters, &self.id(file, &titles), &test.name, Some(&marks)) {
                    dropped.push(format!("{file}::{}", titles.join("::")));
                }
            }
            if dropped.len() < parsed.tests.len() {
                picked.push(file.clone());
                kept_out.extend(dropped.into_iter().filter(|_| by_marks));
            }
        }
        (picked, kept_out)
    }

    fn runner(&self) -> Option<&'static Runner> {
        ALL.into_iter().find(|runner| Some(runner.name) == self.scope.runner.as_deref())
    }

    /// The id that the runner would give a test with these titles.
    fn id(&self, file: &str, titles: &[&str]) -> String {
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        let (prefix, separator) = match self.scope.language {
            Some(Language::Python) if self.runner().is_some_and(|runner| runner.dotted_ids) => {
                (stem.replace('/', "."), ".")
            }
            Some(Language::Python) => (file.into(), "::"),
            Some(Language::Rust) => {
                let module = stem.rsplit_once("src/").map_or("", |(_, module)| module.trim_end_matches("/mod"));
                (if matches!(module, "lib" | "main") { String::new() } else { module.replace('/', "::") }, "::")
            }
            Some(Language::Jvm | Language::Dotnet | Language::Php) if titles.is_empty() => {
                (paths::name(stem).into(), ".")
            }
            Some(Language::Jvm) => (String::new(), "."),
            _ => (String::new(), " > "),
        };
        let parts = [prefix.as_str()].into_iter().chain(titles.iter().copied()).filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join(separator)
    }
}

/// The name by which Go knows the package in a folder.
pub fn import_path(project: &Project, folder: &str) -> Option<String> {
    let home = packages::home(project, Language::Go, folder, true);
    let manifest = packages::text(project, home, "go.mod")?;
    let module = manifest.lines().find_map(|line| line.strip_prefix("module "))?.trim().trim_matches('"');
    Some(format!("{module}/{}", folder[home.len()..].trim_start_matches('/')).trim_end_matches('/').into())
}

/// What a mark says of this run. `None` if the test is not skipped here, as far as its condition shows.
fn go_skip(mark: &testmodel::Mark, lines: &[&str], is_short: bool) -> Option<Cause> {
    let condition = lines.get(..mark.line)?.iter().rev().find_map(|line| line.trim().strip_prefix("if "));
    match (mark.kind, condition.unwrap_or_default()) {
        (testmodel::MarkKind::Skip, _) => Some(Cause::AllSkipped),
        (testmodel::MarkKind::SkipIf, _) if !mark.text.contains("Skip") => None,
        (testmodel::MarkKind::SkipIf, "testing.Short() {") => is_short.then_some(Cause::AllSkipped),
        (testmodel::MarkKind::SkipIf, r#"runtime.GOOS == "windows" {"#) => cfg!(windows).then_some(Cause::AllSkipped),
        (testmodel::MarkKind::SkipIf, _) => Some(Cause::MaySkip),
        _ => None,
    }
}

/// The name and text of each test in a Go file. Their form is fixed, so this needs no parser.
fn go_tests(source: &str) -> impl Iterator<Item = (&str, &str)> {
    let functions = source.split("\nfunc ").skip(1).filter_map(|text| Some((text.split_once('(')?.0, text)));
    functions.filter(|(name, _)| {
        *name != "TestMain" && ["Test", "Example", "Fuzz"].iter().any(|start| name.starts_with(start))
    })
}
