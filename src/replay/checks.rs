//! Gives a scratch project the checks that the real one had. A transcript holds no manifest, and few tests.

use super::files::{Files, put};
use smtw_base::language::Language;
use smtw_base::{files, git, paths, test_files};
use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// The test files of each project that is still on this machine.
#[derive(Default)]
pub struct Projects(Mutex<HashMap<PathBuf, Arc<Vec<String>>>>);

impl Projects {
    /// Copies in what shows which checks a file has: the manifests and ignore rules above it, and the nearest test.
    /// Today's stand in for those of the time.
    pub fn lend(&self, project: &Path, edited: &Files, root: &Path) -> io::Result<()> {
        let tests = self.tests_of(project);
        let mut wanted = BTreeSet::new();
        for path in edited.paths() {
            let is_like = |test: &&String| Language::of(test) == Language::of(path);
            let nearest = |folder| tests.iter().filter(|test| paths::is_within(test, folder)).find(is_like);
            wanted.extend(paths::upward(paths::parent(path)).find_map(nearest).cloned());
        }
        let above = edited.paths().chain(wanted.iter().map(String::as_str)).map(paths::parent).flat_map(paths::upward);
        for folder in above.map(String::from).collect::<BTreeSet<_>>() {
            let is_wanted = |name: &String| name == ".gitignore" || Language::of_manifest(name).is_some();
            let names = files::names_in(&project.join(&folder)).into_iter().filter(is_wanted);
            wanted.extend(names.map(|name| paths::join(&folder, &name)));
        }
        wanted.retain(|path| !edited.holds(path));
        wanted.iter().try_for_each(|path| put(root, path, files::read_text(&project.join(path)).ok().as_deref()))
    }

    fn tests_of(&self, project: &Path) -> Arc<Vec<String>> {
        let list = || {
            let mut paths = git::list(project, ["ls-files", "-z"]).unwrap_or_default();
            paths.retain(|path| test_files::is_test_file(path));
            Arc::new(paths)
        };
        let mut known = self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        known.entry(project.into()).or_insert_with(list).clone()
    }
}

/// For a project that is gone. Where the session shows that an edited file had tests beside it, stand-ins say so.
pub fn stand_in(seen_tests: &BTreeSet<String>, edited: &Files, root: &Path) -> io::Result<()> {
    for path in edited.paths() {
        let language = Language::of_source(path);
        let (manifest, settings, test) = match language {
            Some(Language::Python) => ("pyproject.toml", "", "def test_it(): pass\n"),
            Some(Language::Go) => ("go.mod", "module project\n", "package it\n\nfunc TestIt() {}\n"),
            Some(Language::Rust) => ("Cargo.toml", "[package]\nname = \"project\"\n", "#[test]\nfn it() {}\n"),
            Some(Language::JavaScript) => ("package.json", r#"{"scripts": {"test": "run-tests"}}"#, ""),
            _ => continue,
        };
        let is_beside = |test: &&String| Language::of_source(test) == language && area(test) == area(path);
        let Some(seen) = seen_tests.iter().find(is_beside) else { continue };
        let manifest = paths::join(area(path), manifest);
        for (file, text) in [(seen, test), (&manifest, settings)].into_iter().filter(|(file, _)| !edited.holds(file)) {
            put(root, file, Some(text))?;
        }
    }
    Ok(())
}

/// The folder that is most likely the file's package.
fn area(path: &str) -> &str {
    let ends = || path.match_indices('/').map(|(end, _)| &path[..end]);
    match ends().next() {
        None | Some("src" | "lib" | "test" | "tests" | "__tests__") => "",
        _ if Language::of_source(path) == Some(Language::Go) => "",
        Some(top @ ("apps" | "packages" | "crates" | "services")) => ends().nth(1).unwrap_or(top),
        Some(top) => top,
    }
}

/// The test files that a command line or its output names.
pub fn tests_named(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '/' | '.' | '_' | '-'));
    words.filter(|word| word.contains('/') && word.contains('.') && test_files::is_test_file(word))
}
