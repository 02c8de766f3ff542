//! Which files belong to the tree. Rules are compiled only when a scan meets a name that it has not seen.

use super::settings::Settings;
use super::stat;
use crate::state;
use anyhow::{Context, Result};
use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use smtw_base::glob::{self, Case, GlobSet};
use smtw_base::{git, paths};
use std::path::{Path, PathBuf};
use std::rc::Rc;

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
    settings: &'a Settings,
    own: state::ScanRules,
    include: GlobSet,
    exclude: GlobSet,
    by_folder: HashMap<String, Chain>,
}

/// The ignore files that hold in a folder, strongest first. Empty ones are left out.
type Chain = Rc<[Rc<Gitignore>]>;

impl<'a> Rules<'a> {
    pub fn new(root: &'a Path, state: &Path, git_dir: Option<PathBuf>, settings: &'a Settings) -> Result<Self> {
        let own = state::scan_rules(state);
        let (include, exclude) = (globs(&own.include)?, globs(&own.exclude)?);
        Ok(Self { root, git_dir, settings, own, include, exclude, by_folder: HashMap::default() })
    }

    fn info_exclude(&self) -> Option<PathBuf> {
        Some(smtw_base::git::common_dir(self.git_dir.as_ref()?).join("info/exclude"))
    }

    /// Changes when a rule that lives outside the tree does.
    pub fn stamp(&self) -> u64 {
        let above = self.root.ancestors().skip(1).map(|dir| dir.join(".gitignore"));
        let sources = above.chain(self.info_exclude()).chain([self.settings.personal_ignore_file(self.top())]);
        let own = format!("{:?}{:?}{}", self.own.include, self.own.exclude, self.settings.ignore_case);
        let stamps = sources.filter_map(|path| stat::of_target(&path)).map(|stat| stat.stamp);
        stat::mix(stamps.chain(own.bytes().map(u64::from)))
    }

    /// The top of the checkout, which may lie above the root.
    fn top(&self) -> &Path {
        git::top_of(self.root).unwrap_or(self.root)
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
            let fixed = paths::parent(fixed);
            paths::is_within(fixed, folder) || paths::is_within(folder, fixed)
        })
    }

    /// Whether a rule matches this entry itself. The caller knows about its parents.
    pub fn ignores(&mut self, path: &str, is_folder: bool) -> bool {
        let chain = self.chain(paths::parent(path));
        if chain.is_empty() && !is_folder {
            return false;
        }
        let full = paths::on_disk(self.root, path);
        let name = paths::name(path);
        let mut rulings = chain.iter().map(|rules| rules.matched(&full, is_folder));
        rulings.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore())
            || is_folder && (SKIPPED.contains(&name) || is_marked_cache(&full))
    }

    fn chain(&mut self, folder: &str) -> Chain {
        if let Some(chain) = self.by_folder.get(folder) {
            return chain.clone();
        }
        let chain = if folder.is_empty() {
            self.chain_at_root()
        } else {
            let (dir, above) = (paths::on_disk(self.root, folder), self.chain(paths::parent(folder)));
            let own = self.compile(&dir, &dir.join(".gitignore"));
            if own.is_empty() { above } else { [Rc::new(own)].into_iter().chain(above.iter().cloned()).collect() }
        };
        self.by_folder.insert(folder.to_owned(), chain.clone());
        chain
    }

    /// The root's own file, those above it in the same checkout, and those that git keeps outside the tree.
    fn chain_at_root(&self) -> Chain {
        let top = self.top();
        let folders = self.root.ancestors().take_while(|dir| dir.starts_with(top));
        let in_tree = folders.map(|dir| self.compile(dir, &dir.join(".gitignore")));
        let outside = self.info_exclude().into_iter().chain([self.settings.personal_ignore_file(top)]);
        let all = in_tree.chain(outside.map(|file| self.compile(top, &file)));
        all.filter(|rules| !rules.is_empty()).map(Rc::new).collect()
    }

    /// The rules of `file`, anchored at `dir`.
    fn compile(&self, dir: &Path, file: &Path) -> Gitignore {
        let Some(bytes) = file.is_file().then(|| std::fs::read(file).ok()).flatten() else { return Gitignore::empty() };
        let mut builder = GitignoreBuilder::new(dir);
        let _ = builder.case_insensitive(self.settings.ignore_case);
        for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
            // Like git, use the lines that can be read.
            let _ = builder.add_line(None, &with_literal_braces(line));
        }
        builder.build().unwrap_or_else(|_| Gitignore::empty())
    }
}

/// The library reads `{a,b}` as a choice, and git does not.
fn with_literal_braces(pattern: &str) -> String {
    let mut literal = String::with_capacity(pattern.len());
    let mut is_escaped = false;
    for c in pattern.chars() {
        if matches!(c, '{' | '}') && !is_escaped {
            literal.push('\\');
        }
        is_escaped = c == '\\' && !is_escaped;
        literal.push(c);
    }
    literal
}

/// Cargo's `target` and Python's environments say what they are, whatever they are called.
fn is_marked_cache(folder: &Path) -> bool {
    folder.join("CACHEDIR.TAG").exists() || folder.join("pyvenv.cfg").exists()
}

fn globs(patterns: &[String]) -> Result<GlobSet> {
    glob::set(patterns, Case::Exact).context("provenance-config.json has a pattern that is not a glob")
}

impl super::Tree {
    /// Whether the rules leave this path out. For a file that is there, the scan has already told.
    pub fn ignores(&self, project: &crate::project::Project, path: &str) -> bool {
        if self.id(path).is_some() || self.tracked_ignored.contains(path) {
            return false;
        }
        let git_dir = || super::index::git_dir(&project.root);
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
        stat::of_path(&paths::on_disk(&project.root, path)).is_some_and(|stat| stat.kind != stat::Kind::Folder)
            || Rules::new(&project.root, &project.state, git_dir(), &self.settings).is_ok_and(by_rules)
    }
}
