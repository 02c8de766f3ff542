//! Which files import or name which. Each index reads its files once, and only when a question needs it.

use super::Catalogue;
use super::index::is_others_code;
use crate::checks::packages;
use smtw_base::parallel;
use smtw_base::paths::{self, is_within, parent};
use smtw_base::test_files::is_test_file;
use smtw_syntax::runners::Language;
use smtw_syntax::testmodel::{self, Import};
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

/// Reading this many files repays a thread.
const FILES_PER_THREAD: usize = 200;

#[derive(Default)]
pub(super) struct Links<'a> {
    /// By language, and by whether they are test files: most questions need only those.
    imports: RefCell<HashMap<(Language, bool), Rc<Imports<'a>>>>,
    /// By a file's name: each source file that names it, and the path as it is written there.
    names: OnceCell<HashMap<String, Vec<(&'a str, String)>>>,
    package_names: RefCell<HashMap<(String, Language), Option<String>>>,
    holds_tests: RefCell<HashMap<String, bool>>,
    package_tests: RefCell<HashMap<(String, Language), Vec<&'a str>>>,
    importers: RefCell<HashMap<String, Vec<&'a str>>>,
    affected: RefCell<HashMap<String, Rc<HashSet<&'a str>>>>,
}

#[derive(Default)]
struct Imports<'a> {
    files: Vec<(&'a str, Vec<Import>)>,
    /// The file and the import, by index, under each of the import's keys.
    by_key: HashMap<String, Vec<(usize, usize)>>,
    /// Files that see each other with no import, as those of one Go or Java package do.
    by_package: HashMap<&'a str, Vec<&'a str>>,
}

fn implicit_package(path: &str) -> Option<&str> {
    match paths::extension(path) {
        "go" => Some(parent(path)),
        "java" => parent(path).rsplit("java/").next(),
        _ => None,
    }
}

impl<'a> Catalogue<'a> {
    fn read_all<R: Send>(
        &self,
        wanted: impl Fn(&str) -> bool,
        read: impl Fn(&str, &str) -> R + Sync,
    ) -> Vec<(&'a str, R)> {
        let files: Vec<&'a str> =
            self.files.iter().copied().filter(|file| wanted(file) && !is_others_code(file)).collect();
        let project = self.project;
        let read = |&file: &&'a str| Some((file, read(file, &packages::text(project, "", file)?)));
        parallel::map(&files, files.len() / FILES_PER_THREAD, read).into_iter().flatten().collect()
    }

    fn imports(&self, language: Language, tests: bool) -> Rc<Imports<'a>> {
        let build = || {
            let wanted = |file: &str| Language::of_source(file) == Some(language) && is_test_file(file) == tests;
            // The script of a component is read as the TypeScript that it is.
            let skim = |file: &str, text: &str| testmodel::skim(&as_module(file), text);
            let mut imports = Imports { files: self.read_all(wanted, skim), ..Imports::default() };
            for (number, &(file, ref found)) in imports.files.iter().enumerate() {
                for (index, import) in found.iter().enumerate() {
                    for key in import.keys(&as_module(file)) {
                        imports.by_key.entry(key).or_default().push((number, index));
                    }
                }
                if let Some(package) = implicit_package(file) {
                    imports.by_package.entry(package).or_default().push(file);
                }
            }
            Rc::new(imports)
        };
        self.links.imports.borrow_mut().entry((language, tests)).or_insert_with(build).clone()
    }

    /// What other packages write to import the one in `home`.
    fn package_name(&self, home: &str, language: Language) -> Option<String> {
        let read = || match language {
            Language::JavaScript => {
                packages::json(self.project, home, "package.json")?["name"].as_str().map(Into::into)
            }
            Language::Rust => {
                Some(packages::cargo_manifest(self.project, home)?["package"]["name"].as_str()?.replace('-', "_"))
            }
            Language::Go => {
                let manifest = packages::text(self.project, home, "go.mod")?;
                manifest.lines().find_map(|line| line.strip_prefix("module ")).map(|name| name.trim().into())
            }
            _ => None,
        };
        self.links.package_names.borrow_mut().entry((home.into(), language)).or_insert_with(read).clone()
    }

    /// The test files, or else the other files, that import this very file. In Go that is its package.
    fn direct_importers(&self, path: &str, tests: bool) -> Vec<&'a str> {
        let Some(language) = Language::of_source(path) else { return Vec::new() };
        let imports = self.imports(language, tests);
        let keys = if language == Language::Go {
            let home = self.index().home(parent(path), language);
            let below = parent(path)[home.len()..].trim_start_matches('/');
            let module = self.package_name(home, language).filter(|_| !is_test_file(path));
            Vec::from_iter(module.map(|module| paths::join(&module, below).trim_end_matches('/').to_owned()))
        } else {
            testmodel::import_keys(path)
        };
        let candidates = keys.iter().filter_map(|key| imports.by_key.get(key)).flatten();
        let loading = candidates.filter_map(|&(number, index)| {
            let (file, found) = &imports.files[number];
            (language == Language::Go || found[index].loads(&as_module(file), path)).then_some(*file)
        });
        let stem = paths::name(path).split('.').next().unwrap_or(path);
        let neighbours = implicit_package(path).and_then(|package| imports.by_package.get(package));
        let uses_it = |file: &&str| {
            language == Language::Go || packages::text(self.project, "", file).is_some_and(|text| text.contains(stem))
        };
        let found: BTreeSet<&str> = loading.chain(neighbours.into_iter().flatten().copied().filter(uses_it)).collect();
        found.into_iter().filter(|file| *file != path).collect()
    }

    /// The files that import, by its name, the package that holds this file.
    fn package_importers(&self, path: &str, tests: bool) -> Vec<&'a str> {
        let Some(language) = Language::of_source(path).filter(|_| !is_test_file(path)) else { return Vec::new() };
        let home_of = |file| self.index().home(parent(file), language);
        let home = home_of(path);
        let name = match language {
            Language::Python => {
                let inside = path[home.len()..].trim_start_matches('/').trim_start_matches("src/");
                inside.split(['/', '.']).next().filter(|_| !home.is_empty()).map(String::from)
            }
            Language::JavaScript | Language::Rust => self.package_name(home, language),
            _ => None,
        };
        let Some(name) = name else { return Vec::new() };
        let imports = self.imports(language, tests);
        let importers = imports.by_key.get(&name).into_iter().flatten().map(|&(number, _)| imports.files[number].0);
        importers.filter(|file| language != Language::Python || home_of(file) != home).collect()
    }

    pub(super) fn importers(&self, path: &str) -> Vec<&'a str> {
        let find = || [true, false].into_iter().flat_map(|tests| self.direct_importers(path, tests)).collect();
        self.links.importers.borrow_mut().entry(path.into()).or_insert_with(find).clone()
    }

    /// The source files that hold this file's path in a string.
    pub(super) fn namers(&self, path: &str) -> Vec<&'a str> {
        let names = self.links.names.get_or_init(|| {
            let read = |_: &str, text: &str| testmodel::named_files(text).into_iter().map(String::from).collect();
            let files: Vec<(&str, BTreeSet<String>)> = self.read_all(|file| Language::of_source(file).is_some(), read);
            let mut names: HashMap<String, Vec<_>> = HashMap::new();
            for (file, written) in files.into_iter().flat_map(|(file, all)| all.into_iter().map(move |one| (file, one)))
            {
                names.entry(paths::name(&written).into()).or_default().push((file, written));
            }
            names
        });
        let fits = |(file, written): &&(&str, String)| {
            // What comes before a placeholder or a `..` says nothing of where the file is.
            let is_plain = |part: &&str| !matches!(*part, "" | "." | "..") && !part.contains(['{', '$', '%', '@']);
            let folders: Vec<&str> = parent(written).rsplit('/').take_while(is_plain).collect();
            let home = Language::of_source(file).map_or("", |language| self.index().home(parent(file), language));
            let leads_there = |base: &&str| self.project.relative(&self.project.root.join(base).join(written)) == path;
            let agrees = folders.iter().copied().eq(parent(path).rsplit('/').take(folders.len()));
            // The rest of the path is put together at run time, so it is most likely a file of the same package.
            let is_near = is_within(path, home) && !paths::is_under(&path[home.len()..], &["docs", "examples"]);
            let is_any_file = folders.is_empty() && written.contains('*');
            *file != path && agrees && !is_any_file && (is_near || [parent(file), home, ""].iter().any(leads_there))
        };
        let keys = [paths::name(path).to_owned(), format!("*.{}", paths::extension(path))];
        keys.iter().filter_map(|key| names.get(key)).flatten().filter(fits).map(|(file, _)| *file).collect()
    }

    /// Whether a run could be asked to include it. A helper, or a file whose tests are all skipped, has nothing to run.
    pub fn holds_tests(&self, file: &str) -> bool {
        let read = || {
            crate::checks::detect::holds_tests(self.project, file)
                && packages::text(self.project, "", file)
                    .and_then(|source| testmodel::read(file, &source))
                    .is_none_or(|parsed| parsed.tests.iter().any(|test| test.skipped.is_none()))
        };
        *self.links.holds_tests.borrow_mut().entry(file.into()).or_insert_with(read)
    }

    /// The test files that are named after this file; itself, if it is one.
    pub fn tests_named_after(&self, path: &str) -> Vec<String> {
        let Some(language) = Language::of_source(path) else { return Vec::new() };
        let mut named = if is_test_file(path) { Vec::new() } else { self.index().named_after(path, language) };
        named.extend((is_test_file(path) || language == Language::Rust).then_some(path));
        named.sort_unstable();
        named.into_iter().filter(|file| self.is_own_test(file, path)).map(String::from).collect()
    }

    fn is_own_test(&self, test: &str, path: &str) -> bool {
        (test == path || !self.is_end_to_end(test)) && self.holds_tests(test)
    }

    /// Whether one of the file's own tests, those named after it or importing it, is `wanted`.
    pub fn has_own_test(&self, path: &str, wanted: &dyn Fn(&str) -> bool) -> bool {
        self.tests_named_after(path).iter().any(|test| wanted(test))
            || self.direct_importers(path, true).iter().any(|test| wanted(test) && self.is_own_test(test, path))
    }

    /// All of them, those that are named after it first.
    pub fn own_tests(&self, path: &str) -> Vec<String> {
        let mut tests = self.tests_named_after(path);
        let importing = self.direct_importers(path, true).into_iter().filter(|test| self.is_own_test(test, path));
        let others: Vec<&str> = importing.filter(|test| !tests.iter().any(|named| named == test)).collect();
        tests.extend(others.into_iter().map(String::from));
        tests
    }

    /// Every file that loads this one, directly or through others.
    pub fn dependents(&self, path: &str) -> Rc<HashSet<&'a str>> {
        // The files of a Go package have the same dependents, and each other.
        let is_shared = paths::extension(path) == "go" && !is_test_file(path);
        let key = if is_shared { parent(path) } else { path };
        if let Some(known) = self.links.affected.borrow().get(key) {
            return known.clone();
        }
        let mut queue = if Language::of_source(path).is_some() { Vec::new() } else { self.namers(path) };
        let mut found: HashSet<&str> = queue.iter().copied().collect();
        let mut visited_packages = HashSet::new();
        let mut current = Some(path);
        while let Some(file) = current {
            let mut next = Vec::new();
            let home = Language::of_source(file).map(|language| self.index().home(parent(file), language));
            let is_go = paths::extension(file) == "go";
            if !is_go || !is_test_file(file) && visited_packages.insert(Some(parent(file))) {
                next = self.importers(file);
            }
            if !is_go && !is_test_file(file) && visited_packages.insert(home) {
                next.extend([true, false].into_iter().flat_map(|tests| self.package_importers(file, tests)));
            }
            queue.extend(next.into_iter().filter(|importer| found.insert(importer)));
            current = queue.pop();
        }
        let found = Rc::new(found);
        self.links.affected.borrow_mut().insert(key.into(), found.clone());
        found
    }

    /// Whether a test that is `wanted` loads the file through other files.
    pub fn is_reached_by(&self, path: &str, wanted: &dyn Fn(&str) -> bool) -> bool {
        let may_hold_tests = |file: &str| is_test_file(file) || paths::extension(file) == "rs";
        self.dependents(path).iter().any(|file| may_hold_tests(file) && wanted(file) && self.holds_tests(file))
    }

    /// Whether a change to `changed` can alter what a compiler says of `file`. Where imports are unknown, it can.
    pub fn can_affect(&self, changed: &str, file: &str) -> bool {
        let has_imports = |path: &str| testmodel::language_of(&as_module(path)).is_some();
        let is_global = changed.ends_with(".d.ts") || changed.ends_with(".rs") && !is_test_file(changed);
        let is_same_go_package = paths::extension(changed) == "go" && parent(changed) == parent(file);
        let is_unknown = Language::of(changed).is_some() && !(has_imports(changed) && has_imports(file));
        changed == file || is_global || is_same_go_package || is_unknown || self.dependents(changed).contains(file)
    }

    /// The test files that lie in a package, or import something of it from outside.
    pub fn tests_of_package(&self, home: &str, language: Language) -> Vec<&'a str> {
        let find = || {
            let is_member = |file: &&str| {
                Language::of_source(file) == Some(language) && self.index().home(parent(file), language) == home
            };
            let mut tests = BTreeSet::new();
            for (number, file) in
                self.files.iter().copied().filter(|file| is_within(file, home)).filter(is_member).enumerate()
            {
                tests.extend(is_test_file(file).then_some(file));
                tests.extend(self.direct_importers(file, true));
                if number == 0 {
                    tests.extend(self.package_importers(file, true));
                }
            }
            tests.into_iter().collect()
        };
        self.links.package_tests.borrow_mut().entry((home.into(), language)).or_insert_with(find).clone()
    }

    /// Whether other packages could import from this file at all. It reads nothing.
    pub fn may_be_shared(&self, path: &str) -> bool {
        Language::of_source(path).filter(|_| !is_test_file(path)).is_some_and(|language| {
            let mut packages = self.index().packages.values().filter(|languages| languages.contains(&language));
            language == Language::Go || packages.nth(1).is_some()
        })
    }

    /// A file of each other package that still uses a name which this change took out of the file's exports.
    pub fn users_of_removed(&self, path: &str, old: &str, new: &str) -> Vec<String> {
        let Some(language) = Language::of_source(path) else { return Vec::new() };
        let mut removed = &testmodel::exports(path, old) - &testmodel::exports(path, new);
        if removed.is_empty() {
            return Vec::new();
        }
        let package = |file: &'_ str| match language {
            Language::Go => parent(file).to_owned(),
            _ => self.index().home(parent(file), language).to_owned(),
        };
        let own = package(path);
        // A name that moved to a file beside it is still in its Go package.
        let siblings = self.imports(language, false).by_package.get(parent(path)).cloned().unwrap_or_default();
        for sibling in siblings.into_iter().filter(|file| language == Language::Go && *file != path) {
            let text = packages::text(self.project, "", sibling).unwrap_or_default();
            let kept = testmodel::exports(sibling, &text);
            removed.retain(|name| !kept.contains(name));
        }
        let by_name = [true, false].into_iter().flat_map(|tests| self.package_importers(path, tests));
        // Rust can spell a path out, with no `use`.
        let prefix = self.package_name(&own, language).filter(|_| language == Language::Rust).map(|name| name + "::");
        let spelt_out = prefix.map_or_else(Vec::new, |prefix| {
            self.read_all(|file| paths::extension(file) == "rs", |_, text| text.contains(&prefix))
        });
        let by_name = by_name.chain(spelt_out.into_iter().filter(|(_, does)| *does).map(|(file, _)| file));
        let mut packages = HashSet::from([own]);
        let mut users = Vec::new();
        for file in self.importers(path).into_iter().chain(by_name) {
            let uses =
                || packages::text(self.project, "", file).is_some_and(|it| testmodel::mentions_any(&it, &removed));
            if !packages.contains(&package(file)) && uses() {
                packages.insert(package(file));
                users.push(file.to_owned());
            }
        }
        users
    }
}

fn as_module(file: &str) -> std::borrow::Cow<'_, str> {
    if matches!(paths::extension(file), "vue" | "svelte" | "astro") { format!("{file}.ts").into() } else { file.into() }
}
