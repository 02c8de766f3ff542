//! Which packages a run was of, and which of their tests it picked.

use super::packages::{self, Package};
use crate::project::Project;
use serde::{Deserialize, Serialize};
use smtw_base::glob;
use smtw_base::paths::{is_outside, is_within};
use smtw_syntax::runners::{Filter, Finds, Language, Request, Runner, TestResult};

use std::cell::RefCell;

/// Every path is from the project's root.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runner: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Language>,
    pub packages: Vec<String>,
    /// It also runs the tests of packages nested in those.
    pub nested: bool,
    /// The packages of the same workspace that they depend on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uses: Vec<String>,
    /// The folder whose `test` script or target led here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launched_in: Option<String>,
    /// Files, folders and globs, each perhaps with `::` and a test.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// Regular expressions that match anywhere in a test file's path.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub patterns: Vec<String>,
    /// Folders among `paths` that the runner also matches deeper down, as `src/` matches `web/src/`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fragments: Vec<String>,
    /// The packages whose tests it ran, where its output lists every test file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub picked_up: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub filters: Vec<Filter>,
    /// The files that hold a test which the filters let through.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<Vec<String>>,
    /// In a container, the only folders that it saw as they stand.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mounts: Vec<String>,
}

/// The members of the JavaScript workspace, read once for all the runs of a line.
#[derive(Default)]
pub struct Workspace(RefCell<Vec<Package>>);

impl Workspace {
    /// The members that the package in `home` depends on.
    fn used_by(&self, project: &Project, home: &str) -> Vec<String> {
        let mut members = self.0.borrow_mut();
        if home.is_empty() {
            return Vec::new();
        } else if !members.iter().any(|member| member.dir == home) {
            *members = packages::npm_workspace(project, home).map_or(Vec::new(), |(_, members)| members);
        }
        packages::closure(&[home.into()], |dir| packages::npm_dependencies(&members, dir)).split_off(1)
    }
}

/// The file or folder of a selector, and what it picks within that.
fn split(selector: &str) -> (&str, Option<&str>) {
    selector.split_once("::").map_or((selector, None), |(path, test)| (path, Some(test)))
}

fn names_file(path: &str, file: &str) -> bool {
    // A Python module or a cargo target is given without its extension.
    glob::matches(path, file) || file.rsplit_once('.').is_some_and(|(stem, _)| stem == path)
}

fn names_test(selector: &str, test: &TestResult) -> bool {
    let (path, picked) = split(selector);
    let id = test.id.replace("::", ".");
    let is_picked = |picked: &str| {
        let picked = picked.replace("::", ".");
        id.split_once(&format!(".{picked}")).is_some_and(|(_, rest)| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    test.file.as_deref().is_some_and(|file| names_file(path, file)) && picked.is_none_or(is_picked)
}

impl Scope {
    /// A whole run of the package that holds `dir`.
    pub fn whole(project: &Project, workspace: &Workspace, language: Option<Language>, dir: &str) -> Self {
        let home = language.map_or(dir, |language| packages::home(project, language, dir, true)).to_owned();
        let uses = if language == Some(Language::JavaScript) { workspace.used_by(project, &home) } else { Vec::new() };
        Self { language, packages: vec![home], uses, ..Self::default() }
    }

    /// The scope of a request that was made in `dir`, and the selectors that make it less than whole.
    pub fn of(
        project: &Project,
        workspace: &Workspace,
        runner: &Runner,
        request: &Request,
        dir: &str,
    ) -> (Self, Vec<String>) {
        let from = |dir: &str, path: &str| project.relative(&project.root.join(dir).join(path));
        let resolve = |selector: &String| {
            // `spec/a_spec.rb:12` picks a test that we cannot name.
            let by_line = selector.rsplit_once(':').filter(|(_, line)| line.parse::<u32>().is_ok());
            let (path, test) = by_line.map_or(split(selector), |(path, line)| (path, Some(line)));
            test.map_or_else(|| from(dir, path), |test| format!("{}::{test}", from(dir, path)))
        };
        let exists = |selector: &String| project.root.join(glob::fixed_part(split(selector).0)).exists();
        let mut paths = Vec::new();
        let mut patterns = Vec::new();
        let mut fragments = Vec::new();
        for selector in request.paths.iter().filter(|_| !request.paths_from_package) {
            let path = resolve(selector);
            if request.paths_are_patterns
                && !(exists(&path) && selector.contains(['/', '.']) && !selector.contains('*'))
            {
                patterns.push(selector.trim_start_matches("./").to_owned());
            } else if exists(&path) || selector.contains(['/', '.', '$']) || !runner.has_plugins {
                // Any other word is the value of some plugin's flag.
                let is_anchored = selector.starts_with(['.', '/']) || !project.root.join(&path).is_dir();
                fragments.extend((request.paths_are_patterns && !is_anchored).then(|| selector.clone()));
                paths.push(path);
            }
        }

        let is_loose = runner.finds == Finds::BelowHere;
        let home_of = |path: &str| match runner.tests_language() {
            Some(language) => packages::home(project, language, path, !is_loose).to_owned(),
            None => if is_loose { "" } else { dir }.to_owned(),
        };
        let mut homes: Vec<String> = paths.iter().map(|path| home_of(glob::fixed_part(split(path).0))).collect();
        homes.retain(|home| !is_outside(home) && runner.language != Language::Dotnet);
        homes.sort();
        homes.dedup();
        let mut scope = Self {
            runner: Some(runner.name.into()),
            language: runner.tests_language(),
            fragments,
            packages: if homes.is_empty() { vec![home_of(dir)] } else { homes },
            nested: runner.finds != Finds::InPackage,
            left_out: request.left_out.iter().map(resolve).collect(),
            filters: request.filters.clone(),
            ..Self::default()
        };
        let home = scope.packages[0].clone();
        let mut selectors: Vec<String> = scope.left_out.iter().map(|path| format!("not {path}")).collect();
        if is_loose && paths.is_empty() && patterns.is_empty() && dir != home {
            paths.push(dir.into());
        }
        let usual = if runner.reads_testpaths { packages::pytest_paths(project, &home) } else { Vec::new() };
        let is_given = |folder: &String| paths.iter().any(|path| is_within(folder, path));
        let is_whole = scope.packages.iter().all(is_given) || !usual.is_empty() && usual.iter().all(is_given);
        match runner.language {
            Language::Rust => {
                selectors.extend(request.packages.iter().map(|name| format!("-p {name}")));
                selectors.extend(request.packages_left_out.iter().map(|name| format!("not {name}")));
                (scope.packages, scope.uses, scope.left_out) = packages::cargo_selection(project, &home, request);
                paths = scope
                    .packages
                    .iter()
                    .flat_map(|package| request.paths.iter().map(|path| from(package, path)))
                    .collect();
            }
            Language::JavaScript if !runner.any_language => scope.uses = workspace.used_by(project, &home),
            _ => {}
        }
        if !is_whole {
            selectors.extend(paths.iter().chain(&patterns).cloned());
        }
        selectors.extend(scope.filters.iter().map(|filter| filter.text().to_owned()));
        let only_home = paths.iter().all(|path| *path == home);
        scope.paths =
            if only_home && (paths.is_empty() || scope.packages.len() == 1) { Vec::new() } else { paths.clone() };
        if paths.is_empty() {
            scope.paths = usual;
        }
        scope.patterns = patterns;
        (scope, selectors)
    }

    /// Whether this is a run of the check in `dir`, as far as the changed file at `path` goes.
    pub fn is_run_of(&self, dir: &str, path: &str) -> bool {
        let overlaps = |selector: &String| {
            let folder = glob::fixed_part(split(selector).0);
            is_within(folder, dir) || is_within(dir, folder)
        };
        // What the output lists decides for a package below the run's own.
        let is_below = !self.packages.iter().any(|package| is_within(package, dir));
        if let Some(picked_up) = self.picked_up.as_ref().filter(|_| is_below) {
            return picked_up.iter().any(|package| is_within(package, dir));
        }
        let looks_there = self.paths.is_empty()
            || !self.patterns.is_empty()
            || self.paths.iter().any(overlaps)
            || self.matches_a_pattern(path);
        let encloses = |package: &String| package == dir || self.nested && is_within(dir, package);
        let is_left_out = self.left_out.iter().any(|folder| is_within(dir, folder));
        let is_part = self.packages.iter().any(|package| is_within(package, dir))
            && self.packages.iter().chain(&self.uses).any(|folder| is_within(path, folder));
        looks_there && !is_left_out && (self.packages.iter().any(encloses) || is_part)
            || self.launched_in.as_deref() == Some(dir)
                && self.language.is_none_or(|own| Language::of(path).is_none_or(|its| its == own))
    }

    pub fn holds(&self, file: &str) -> bool {
        self.packages.iter().any(|package| is_within(file, package))
            && Language::of_source(file).zip(self.language).is_none_or(|(its, own)| its == own)
    }

    fn matches_a_pattern(&self, file: &str) -> bool {
        let matches = |pattern: &String| {
            regex_lite::Regex::new(&format!("(?i){pattern}")).is_ok_and(|regex| regex.is_match(file))
        };
        self.patterns.iter().any(matches) || self.fragments.iter().any(|fragment| file.contains(fragment))
    }

    /// Whether the paths that it was given take in this file.
    pub fn includes_file(&self, file: &str) -> bool {
        let everything = self.paths.is_empty() && self.patterns.is_empty();
        let picked =
            everything || self.paths.iter().any(|path| names_file(split(path).0, file)) || self.matches_a_pattern(file);
        picked && !self.left_out.iter().any(|path| !path.contains("::") && names_file(path, file))
    }

    pub fn includes_test(&self, test: &TestResult) -> bool {
        let everything = self.paths.is_empty() && self.patterns.is_empty();
        let in_place = match test.file.as_deref() {
            None => everything,
            Some(file) => {
                let picked =
                    everything || self.paths.iter().any(|path| names_test(path, test)) || self.matches_a_pattern(file);
                picked && self.holds(file) && !self.left_out.iter().any(|path| names_test(path, test))
            }
        };
        let by_marks = self.filters.iter().any(|filter| matches!(filter, Filter::Marks(_)));
        let in_a_file_that_ran =
            self.files.as_ref().zip(test.file.as_ref()).is_some_and(|(files, file)| files.contains(file));
        // A file that failed to load has been dealt with once any test in it has run.
        let is_file = test.file.as_ref().is_some_and(|file| file.ends_with(&test.id));
        match is_file && !self.filters.is_empty() {
            true => in_a_file_that_ran,
            false => {
                in_place && (in_a_file_that_ran || !by_marks) && Filter::keep(&self.filters, &test.id, &test.name, None)
            }
        }
    }
}
