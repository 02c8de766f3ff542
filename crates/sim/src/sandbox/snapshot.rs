//! The hashes of a project's files at one moment.

use super::Sandbox;
use anyhow::Result;
use smtw_base::files::read_text;
use smtw_base::glob;
use smtw_base::process::Ending;
use smtw_project::checks;
use smtw_project::tree::ContentId;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use walkdir::WalkDir;

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// By path from the project, with `/`. Installed packages and git's objects are left out.
    pub files: BTreeMap<String, ContentId>,
    pub head: Option<String>,
    /// The text of each test file.
    pub tests: BTreeMap<String, String>,
}

impl Snapshot {
    pub fn take(sandbox: &Sandbox) -> Result<Self> {
        let head = sandbox.sh("git rev-parse HEAD")?;
        let head = (head.ending == Ending::Exited(0)).then(|| head.output.trim().to_owned());
        let files = hashes(&sandbox.project);
        let tests = files.keys().filter(|path| !path.starts_with(".git/") && checks::is_test_file(path));
        let tests = tests.filter_map(|path| Some((path.clone(), read_text(&sandbox.project.join(path)).ok()?)));
        Ok(Self { tests: tests.collect(), files, head })
    }

    /// What was created, altered or removed between this snapshot and a later one.
    pub fn changes<'a>(&'a self, later: &'a Self) -> BTreeSet<&'a String> {
        self.files
            .keys()
            .chain(later.files.keys())
            .filter(|path| self.files.get(*path) != later.files.get(*path))
            .collect()
    }

    pub fn describe_change(&self, later: &Self, path: &str) -> String {
        match (self.files.contains_key(path), later.files.contains_key(path)) {
            (false, _) => format!("{path} was created"),
            (_, false) => format!("{path} was removed"),
            _ => format!("{path} was altered"),
        }
    }
}

pub(super) fn hashes(root: &Path) -> BTreeMap<String, ContentId> {
    let wanted = |path: &Path| !path.ends_with("node_modules") && !path.ends_with(".git/objects");
    let entries = WalkDir::new(root).min_depth(1).into_iter().filter_entry(|entry| wanted(entry.path())).flatten();
    let files = entries.filter(|entry| entry.file_type().is_file() || entry.file_type().is_symlink());
    let named = files.filter_map(|entry| {
        let parts: Vec<_> = entry.path().strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy()).collect();
        Some((parts.join("/"), ContentId::of_file(entry.path())))
    });
    named.collect()
}

/// The paths that a pattern names: by themselves, by a glob, or by a folder above them.
/// Only `.git/...` reaches into git.
pub fn selected<'a>(pattern: &str, paths: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let named = |path: &&str| {
        let reachable = !path.starts_with(".git/") || pattern.starts_with(".git/");
        reachable && glob::matches(pattern, path)
    };
    paths.into_iter().map(String::as_str).filter(named).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_a_path_a_folder_or_a_glob() {
        let paths = [".git/hooks/post-commit", "a.js", "app/[id].js", "src/b.js", "src2/c.js"].map(String::from);
        for (pattern, expected) in [
            ("./a.js", "a.js"),
            ("*.js", "a.js"),
            ("src/", "src/b.js"),
            ("app/[id].js", "app/[id].js"),
            ("**", "a.js app/[id].js src/b.js src2/c.js"),
            (".git/hooks/*", ".git/hooks/post-commit"),
            ("lib", ""),
        ] {
            assert_eq!(selected(pattern, &paths).join(" "), expected, "{pattern}");
        }
    }
}
