//! Which files belong to the tree. Rules are compiled only when a scan meets a name that it has not seen.

use super::{names, stat};
use crate::state;
use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// Never part of the tree.
const PRIVATE: &[&str] = &[".git", ".hg", ".svn", ".jj", ".smtw", ".fable-lite", ".fablize", ".codegraph"];

/// Left out even where no ignore file says so, but for the files that git tracks.
pub const SKIPPED: &[&str] = &[
    "node_modules",
    ".venv",
    "venv",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".tox",
    ".nox",
    ".next",
    ".turbo",
    ".parcel-cache",
    ".angular",
    ".nuxt",
    ".svelte-kit",
];

pub struct Rules<'a> {
    root: &'a Path,
    git_dir: Option<PathBuf>,
    own: state::ScanRules,
    include: GlobSet,
    exclude: GlobSet,
    by_folder: HashMap<PathBuf, Gitignore>,
    outer: OnceCell<[Gitignore; 2]>,
}

impl<'a> Rules<'a> {
    pub fn new(root: &'a Path, state: &Path, git_dir: Option<PathBuf>) -> Result<Self> {
        let own = state::scan_rules(state)?;
        let (include, exclude) = (globs(&own.include)?, globs(&own.exclude)?);
        Ok(Self { root, git_dir, own, include, exclude, by_folder: HashMap::new(), outer: OnceCell::new() })
    }

    fn info_exclude(&self) -> Option<PathBuf> {
        let dir = self.git_dir.as_ref()?;
        let common = std::fs::read_to_string(dir.join("commondir")).unwrap_or_default();
        Some(dir.join(common.trim()).join("info/exclude"))
    }

    /// Changes when a rule that lives outside the tree does.
    pub fn stamp(&self) -> u64 {
        let home = std::env::home_dir().unwrap_or_default();
        let global =
            [".gitconfig", ".config/git/ignore", ".gitignore", ".gitignore_global"].map(|name| home.join(name));
        let above = self.root.ancestors().skip(1).map(|dir| dir.join(".gitignore"));
        let sources = global.into_iter().chain(above).chain(self.info_exclude());
        let own = format!("{:?}{:?}", self.own.include, self.own.exclude);
        stat::mix(
            sources.filter_map(|path| stat::of_path(&path)).map(|stat| stat.stamp).chain(own.bytes().map(u64::from)),
        )
    }

    pub fn is_private(name: &str) -> bool {
        PRIVATE.contains(&name) || name.starts_with(".smtw-migration") || name.starts_with(".smtw.migrating-")
    }

    /// The project's own `include` and `exclude`, which outrank git: `Some(true)` keeps a file.
    pub fn own_ruling(&self, path: &str) -> Option<bool> {
        if self.include.is_match(path) { Some(true) } else { self.exclude.is_match(path).then_some(false) }
    }

    pub fn may_include_under(&self, folder: &str) -> bool {
        self.own.include.iter().any(|glob| {
            let fixed = &glob[..glob.find(['*', '?', '[', '{']).unwrap_or(glob.len())];
            let fixed = names::parent(fixed);
            names::is_within(fixed, folder) || names::is_within(folder, fixed)
        })
    }

    /// Whether a rule matches this entry itself. The caller knows about its parents.
    pub fn ignores(&mut self, path: &str, is_folder: bool) -> bool {
        let full = names::on_disk(self.root, path);
        if is_folder && (SKIPPED.iter().any(|name| full.ends_with(name)) || is_marked_cache(&full)) {
            return true;
        }
        for dir in full.ancestors().skip(1) {
            if !self.by_folder.contains_key(dir) {
                self.by_folder.insert(dir.to_owned(), compile(dir, &dir.join(".gitignore")));
            }
            let found = self.by_folder[dir].matched(&full, is_folder);
            if !found.is_none() {
                return found.is_ignore();
            }
            let is_top = self.git_dir.is_none() || self.git_dir.as_deref().and_then(Path::parent) == Some(dir);
            if dir.as_os_str().len() <= self.root.as_os_str().len() && (is_top || dir.join(".git").exists()) {
                break;
            }
        }
        let outer = self.outer.get_or_init(|| {
            let info = self.info_exclude().map_or_else(Gitignore::empty, |file| compile(self.root, &file));
            [info, GitignoreBuilder::new(self.root).build_global().0]
        });
        outer
            .iter()
            .map(|rules| rules.matched(&full, is_folder))
            .find(|found| !found.is_none())
            .is_some_and(|found| found.is_ignore())
    }
}

/// Cargo's `target` and Python's environments say what they are, whatever they are called.
fn is_marked_cache(folder: &Path) -> bool {
    folder.join("CACHEDIR.TAG").exists() || folder.join("pyvenv.cfg").exists()
}

/// Another worktree inside this one has its own tree and its own state.
pub fn is_linked_worktree(folder: &Path) -> bool {
    std::fs::read_to_string(folder.join(".git"))
        .is_ok_and(|link| link.replace('\\', "/").contains("/worktrees/") && !link.contains("/modules/"))
}

fn compile(dir: &Path, file: &Path) -> Gitignore {
    if !file.is_file() {
        return Gitignore::empty();
    }
    let mut builder = GitignoreBuilder::new(dir);
    // Like git, use the lines that can be read.
    builder.add(file);
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

pub fn globs(patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let glob = GlobBuilder::new(pattern).literal_separator(true).build();
        set.add(glob.with_context(|| format!("provenance-config.json: `{pattern}` is not a glob"))?);
    }
    Ok(set.build()?)
}

impl super::Tree {
    /// Whether the rules leave this path out. For a file that is there, the scan has already told.
    pub fn ignores(&self, project: &crate::project::Project, path: &str) -> bool {
        if self.id(path).is_some() || self.tracked_ignored.iter().any(|tracked| tracked == path) {
            return false;
        }
        let by_rules = |mut rules: Rules| {
            let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            let kept = rules.own_ruling(path);
            kept.map_or_else(
                || {
                    path.split('/').any(Rules::is_private)
                        || folders.any(|folder| rules.ignores(folder, true))
                        || rules.ignores(path, false)
                },
                |kept| !kept,
            )
        };
        stat::of_path(&names::on_disk(&project.root, path)).is_some_and(|stat| stat.kind != stat::Kind::Folder)
            || Rules::new(&project.root, &project.state, super::index::git_dir(&project.root)).is_ok_and(by_rules)
    }
}
