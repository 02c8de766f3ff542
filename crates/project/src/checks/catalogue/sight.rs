//! Which check, if any, can see a file.

use super::index::is_task_file;
use super::{Catalogue, Check, Kind, kinds};
use crate::checks::{detect, packages};
use smtw_base::paths::{self, is_within, parent, upward};
use smtw_base::test_files::is_test_file;
use smtw_syntax::runners::Language;
use smtw_syntax::testmodel;

/// What a file is to the checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Code that a check compiles or could import, or a test.
    Source,
    /// A manifest, a lockfile, or a check's own configuration.
    Settings,
    /// Test data, a template, or any other file that code names.
    Data,
    /// A test that needs the whole system running. No block asks for those.
    EndToEnd,
    /// A program that nothing imports, or a notebook. Only running it says anything about it.
    Script,
    /// No detected check can see it.
    Unseen,
}

/// A file's role, and the checks that a change to it owes.
#[derive(Clone, Debug, PartialEq)]
pub struct Sight {
    pub role: Role,
    pub checks: Vec<Check>,
}

type Seen = (Role, Option<Check>);

const UNSEEN: Seen = (Role::Unseen, None);

fn seen_as(role: Role, check: Option<Check>) -> Seen {
    if check.is_some() { (role, check) } else { UNSEEN }
}

impl Catalogue<'_> {
    /// The role of a file and its detected check. A file that is gone is judged by what `remember` was told.
    pub(super) fn detected(&self, path: &str) -> Seen {
        if let Some(known) = self.seen.borrow().get(path) {
            return known.clone();
        }
        // Files may name each other in a circle.
        self.seen.borrow_mut().insert(path.into(), UNSEEN);
        let seen = self.look(path);
        self.seen.borrow_mut().insert(path.into(), seen.clone());
        seen
    }

    pub(super) fn text(&self, path: &str) -> Option<String> {
        packages::text(self.project, "", path).or_else(|| self.deleted.borrow().get(path).cloned())
    }

    fn look(&self, path: &str) -> Seen {
        let folder = parent(path);
        let test_folder = kinds::test_folder(path);
        if paths::is_outside(path) {
            return UNSEEN;
        }
        if let Some((data, true)) = test_folder.filter(|_| kinds::hidden_folder(path).is_none()) {
            // `fixtures/users.ts` is a helper that tests import, and not a sample.
            let own = kinds::source_language(path).and_then(|language| self.for_source(folder, language));
            let as_data = || self.suite_around(parent(data)).map(|suite| (Role::Data, Some(suite)));
            return match own {
                _ if kinds::is_placed_as_end_to_end(path) => (Role::EndToEnd, None),
                Some(check) if check.is_suite() => (Role::Source, Some(check)),
                build => as_data().unwrap_or_else(|| seen_as(Role::Source, build)),
            };
        }
        if kinds::is_deployment(path) {
            return UNSEEN;
        }
        if let Some((language, only_builds)) = kinds::settings_of_a_check(path) {
            let check = self.for_source(folder, language);
            return seen_as(Role::Settings, check.filter(|check| !only_builds || !check.is_suite()));
        }
        if kinds::is_tool_settings(path) || kinds::is_style(path) {
            return UNSEEN;
        }
        let is_manifest = Language::of_manifest(path).is_some();
        match (kinds::source_language(path), Language::of(path)) {
            (Some(language), _) if !is_manifest => self.look_at_source(path, language),
            _ if kinds::hidden_folder(path).is_some() => UNSEEN,
            (_, Some(language)) => seen_as(Role::Settings, self.for_source(folder, language)),
            _ if is_task_file(paths::name(path)) => seen_as(Role::Settings, self.started_by_task_file(path)),
            _ => self.look_at_other(path),
        }
    }

    fn look_at_source(&self, path: &str, language: Language) -> Seen {
        let check = self.for_source(parent(path), language);
        if let Some(hidden) = kinds::hidden_folder(path) {
            let is_used = self.importers(path).iter().any(|importer| !is_within(importer, hidden));
            return if is_used { (Role::Source, check) } else { UNSEEN };
        }
        if self.is_end_to_end(path) {
            return (Role::EndToEnd, None);
        }
        if self.is_for_another_system(path) {
            return (Role::Script, None);
        }
        if self.is_tagged_end_to_end(path) {
            return (Role::Source, self.build(self.index().home(parent(path), language), language));
        }
        if is_test_file(path) && self.holds_any_test(path) {
            return (Role::Source, check);
        }
        let is_output = kinds::is_build_output(path) && language == Language::JavaScript;
        let is_tool_config = paths::name(path).contains(".config.") && self.index().has(parent(path), language);
        let is_script = !is_output && !is_tool_config && self.looks_like_a_script(path, language);
        if !(is_output || is_tool_config || is_script) || self.is_loaded_by_a_check(path, check.as_ref()) {
            return (Role::Source, check);
        }
        // An application's entry point is imported by nothing, and its build still takes it in.
        let home = self.index().home(parent(path), language);
        let top = path[home.len()..].trim_start_matches('/').split('/').next().unwrap_or_default();
        let is_entry = is_script && language == Language::JavaScript && one_of!(top => src app);
        match is_entry.then(|| self.build(home, language)).flatten() {
            Some(build) => (Role::Source, Some(build)),
            None if is_script => (Role::Script, None),
            None => UNSEEN,
        }
    }

    /// `test_login.py` may be a script that someone runs by hand.
    fn holds_any_test(&self, path: &str) -> bool {
        let is_doubtful = kinds::is_among_scripts(path) || self.text(path).is_some_and(|text| text.starts_with("#!"));
        let holds = if is_doubtful { self.holds_tests(path) } else { detect::holds_tests(self.project, path) };
        holds || !self.project.root.join(path).exists()
    }

    fn looks_like_a_script(&self, path: &str, language: Language) -> bool {
        if is_compiled(language) || matches!(paths::extension(path), "vue" | "svelte" | "astro") {
            return false;
        }
        let text = self.text(path).unwrap_or_default();
        let among_scripts = parent(path).split('/').any(words! {scripts script bin tools});
        let acts = || match language {
            // A framework loads the modules of a package by convention, whatever they do.
            Language::Python if self.project.root.join(parent(path)).join("__init__.py").exists() => false,
            Language::Python | Language::JavaScript => {
                kinds::test_folder(path).is_none() && testmodel::acts_when_loaded(path, &text)
            }
            Language::PowerShell => paths::extension(path) == "ps1",
            _ => among_scripts,
        };
        let home = self.index().home(parent(path), language);
        let is_filed_as_one = kinds::is_among_scripts(&path[home.len()..]);
        testmodel::starts_itself(&text) || is_filed_as_one && self.importers(path).is_empty() || acts()
    }

    /// It has tests of its own, or something that a check can see imports it or names it.
    fn is_loaded_by_a_check(&self, path: &str, check: Option<&Check>) -> bool {
        let is_seen = |user: &&str| matches!(self.detected(user).0, Role::Source | Role::Settings);
        !is_test_file(path) && !self.tests_named_after(path).is_empty()
            || check.is_some_and(|check| self.is_given_to(check, path))
            || self.importers(path).iter().any(is_seen)
            || self.namers(path).iter().any(is_seen)
    }

    fn look_at_other(&self, path: &str) -> Seen {
        let folder = parent(path);
        let text = || self.text(path).unwrap_or_default();
        let is_script = kinds::is_shell(path)
            || paths::extension(path) == "ipynb"
            || !paths::name(path).contains('.') && testmodel::starts_itself(&text());
        if kinds::is_placed_as_end_to_end(path) && !is_script {
            return (Role::EndToEnd, None);
        }
        let around = self.suite_around(folder);
        if kinds::is_other_source(path) {
            // We cannot tell what a Makefile's `test` loads, so it may be any source.
            let check =
                around.filter(|check| check.language().is_none() && detect::may_load(self.project, check, None));
            return (
                if check.is_none() && testmodel::starts_itself(&text()) { Role::Script } else { Role::Source },
                check,
            );
        }
        let by_convention = || {
            let tests = kinds::test_folder(path).filter(|_| !is_script);
            let language = match (tests, kinds::template_folder(path)) {
                _ if kinds::is_jvm_resource(path) => Language::Jvm,
                (Some((tests, _)), _) => self.language_within(tests, true)?,
                (_, Some(templates)) => self.language_within(parent(templates), false)?,
                _ => return None,
            };
            self.for_source(folder, language).filter(|check| check.is_suite() || tests.is_none())
        };
        let by_name = || {
            let is_static = kinds::is_markup(path) && !kinds::has_template_marks(&text());
            let is_drawing = one_of!(paths::extension(path) => mmd mermaid puml plantuml drawio excalidraw dot d2);
            // Code that works on repositories names other tools' settings, and means other projects' copies.
            let is_settings = paths::name(path).starts_with('.');
            let namers = if is_static || is_drawing || is_settings { Vec::new() } else { self.namers(path) };
            namers.into_iter().find_map(|namer| self.detected(namer).1)
        };
        let is_given =
            |check: &Check| self.is_given_to(check, path) || is_script && self.is_tested_by_a_shell(check, path);
        match by_convention().or_else(|| around.filter(is_given)).or_else(by_name) {
            Some(check) => (Role::Data, Some(check)),
            None if is_script => (Role::Script, None),
            None => UNSEEN,
        }
    }

    /// The language of the first test, or the first source file, in a folder.
    fn language_within(&self, folder: &str, tests: bool) -> Option<Language> {
        let find = || {
            let inside = self.files.iter().filter(|file| is_within(file, folder) && is_test_file(file) == tests);
            let languages = inside.filter_map(|file| Some((kinds::source_language(file)?, file)));
            // A server's pages come with scripts for the browser, which render nothing.
            let mut checked = languages.filter(|(language, file)| self.for_source(parent(file), *language).is_some());
            let (first, _) = checked.next()?;
            let mut all = [first].into_iter().chain(checked.map(|(language, _)| language));
            Some(all.find(|&language| tests || language != Language::JavaScript).unwrap_or(first))
        };
        let key = (folder.to_owned(), tests);
        let known = self.languages.borrow().get(&key).copied();
        known.unwrap_or_else(|| *self.languages.borrow_mut().entry(key).or_insert_with(find))
    }

    /// The check that goes through this Makefile or justfile.
    fn started_by_task_file(&self, path: &str) -> Option<Check> {
        let tool = if paths::name(path).to_lowercase().contains("just") { "just" } else { "make" };
        let folder = parent(path);
        let checks = self.suite_around(folder).into_iter().chain(self.for_source(folder, Language::C));
        checks.into_iter().find(|check| check.dir == folder && check.run.split(' ').next() == Some(tool))
    }

    /// Shell tests name what they source or start without quotes, which no index of ours holds.
    fn is_tested_by_a_shell(&self, check: &Check, path: &str) -> bool {
        let is_a_test = |file: &&&str| {
            (kinds::is_shell(file) || paths::extension(file) == "bats")
                && (self.is_given_to(check, file) || check.language().is_none() && kinds::test_folder(file).is_some())
        };
        let mut tests = self.files.iter().filter(is_a_test).filter_map(|test| self.text(test));
        tests.any(|text| text.contains(paths::name(path)))
    }

    /// Whether the check's own command line names the file.
    fn is_given_to(&self, check: &Check, path: &str) -> bool {
        let mut inputs = self.inputs.borrow_mut();
        inputs.entry(check.clone()).or_insert_with(|| detect::inputs(self.project, check)).iter().any(|it| it == path)
    }

    pub(super) fn is_end_to_end(&self, path: &str) -> bool {
        let mentions =
            |words: &[&str]| self.text(path).is_some_and(|text| words.iter().any(|word| text.contains(word)));
        match kinds::source_language(path) {
            // A folder named `e2e` may also hold ordinary tests of a whole program.
            Some(Language::JavaScript) if kinds::is_placed_as_end_to_end(path) => {
                !mentions(&["vitest", "bun:test", "node:test"])
            }
            Some(Language::JavaScript) => is_test_file(path) && mentions(&["@playwright/test", "@wdio/"]),
            Some(Language::Python) => {
                kinds::is_placed_as_end_to_end(path)
                    && mentions(&["from playwright", "from selenium", "import selenium"])
            }
            _ => false,
        }
    }

    /// The check for source in a folder: its package's suite, or else that package's own build.
    pub(super) fn for_source(&self, dir: &str, language: Language) -> Option<Check> {
        let home = self.index().home(dir, language);
        let key = (if language == Language::C { dir } else { home }.to_owned(), language);
        if let Some(known) = self.for_sources.borrow().get(&key) {
            return known.clone();
        }
        let extends_another = || {
            // An extension module is tested in the language that loads it.
            let is_extension = language == Language::C || language == Language::Rust;
            let host = self.suite_around(home).filter(|_| is_extension);
            let loads_it = |check: &Check| {
                let is_beside = check.dir == home && check.language() != Some(Language::JavaScript);
                is_beside && check.language() != Some(language)
            };
            host.filter(loads_it)
        };
        let by_make = |dir| self.suite(dir, None).filter(|check| detect::may_load(self.project, check, Some(language)));
        let made = || {
            let mut folders = upward(dir).filter(|dir| language == Language::C && self.index().scripted.contains(dir));
            folders.find_map(|dir| self.suite(dir, None).or_else(|| detect::compiling_makefile(self.project, dir)))
        };
        let from_above = || {
            let above = upward(home).skip(1).find_map(|dir| self.suite(dir, Some(language)))?;
            let is_used = match language {
                Language::JavaScript if packages::npm_has_dependents(self.project, home) => true,
                Language::JavaScript | Language::Python => !self.tests_of_package(home, language).is_empty(),
                _ => !is_compiled(language),
            };
            is_used.then_some(above)
        };
        let check = (self.suite(home, Some(language)))
            .or_else(extends_another)
            .or_else(|| by_make(home))
            .or_else(|| self.build(home, language))
            .or_else(made)
            .or_else(from_above)
            .or_else(|| upward(dir).find_map(by_make));
        self.for_sources.borrow_mut().insert(key, check.clone());
        check
    }

    /// The nearest suite in any language.
    fn suite_around(&self, dir: &str) -> Option<Check> {
        let index = self.index();
        upward(dir).find_map(|dir| {
            let mut languages = index.packages.get(dir).cloned().unwrap_or_default();
            if dir.is_empty() {
                languages.extend(index.tests.keys().filter(|(home, _)| home.is_empty()).map(|(_, language)| *language));
            }
            languages.into_iter().map(Some).chain([None]).find_map(|language| self.suite(dir, language))
        })
    }
}

/// A check of such a language reads every source file of its package, whether or not anything uses it.
pub(in crate::checks) fn is_compiled(language: Language) -> bool {
    matches!(language, Language::Rust | Language::Go | Language::Jvm | Language::Dotnet | Language::C | Language::Swift)
}

impl Check {
    pub fn is_suite(&self) -> bool {
        matches!(self.kind, Kind::Suite(_))
    }

    pub fn language(&self) -> Option<Language> {
        match self.kind {
            Kind::Suite(language) | Kind::Build(language) | Kind::Lint(language) => language,
            Kind::Script => None,
        }
    }
}
