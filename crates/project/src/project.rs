//! A supervised folder: its root, its config and where its state lives.

use crate::config::{self, Config};
use crate::state;
use anyhow::{Context, Result};
use smtw_base::paths;
use smtw_base::{files, git};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Project {
    /// Absolute, with links resolved.
    pub root: PathBuf,
    /// The authoritative state folder. It may not exist yet.
    pub state: PathBuf,
    /// Where copies of its files are kept, outside the checkout. It may not exist yet.
    pub store: PathBuf,
    pub config: Config,
}

impl Project {
    /// With the default config, and its copies among the user's own.
    pub fn at(root: PathBuf, state: PathBuf) -> Self {
        Self { store: state::store_folder(&root), root, state, config: Config::default() }
    }

    /// A throwaway project, which writes nothing outside its root.
    pub fn scratch(root: PathBuf) -> Self {
        let state = root.join(state::NATIVE);
        Self { store: state.join("stores/scratch"), root, state, config: Config::default() }
    }

    /// For commands: an invalid config or a state conflict is an error, and an absent config gives the defaults.
    pub fn open(start: &Path) -> Result<Self> {
        let start = dunce::canonicalize(start).with_context(|| format!("no folder {}", start.display()))?;
        let root = find_root(&start).unwrap_or(start);
        let config = config::in_force(&config_folder(&root))?.map(|found| found.config).unwrap_or_default();
        let state = state::folder(&root)?;
        state::written_scan_rules(&state)?;
        Ok(Self { config, ..Self::at(root, state) })
    }

    /// How records name an absolute path: from the root, with `/`, and starting `../` if it lies outside.
    pub fn relative(&self, path: &Path) -> String {
        let relative = pathdiff::diff_paths(files::normalize(path), &self.root).unwrap_or_else(|| path.to_owned());
        let text = paths::of_bytes(relative.as_os_str().as_encoded_bytes());
        if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() }
    }
}

/// The nearest folder, from `start` upward, that holds a config or is the top of a git worktree.
/// A submodule without a config belongs to the project around it.
pub fn find_root(start: &Path) -> Option<PathBuf> {
    let is_top =
        |dir: &Path| dir.join(".git").metadata().is_ok_and(|found| found.is_dir() || git::is_linked_worktree(dir));
    start.ancestors().find(|dir| config::is_present(dir) || is_top(dir)).map(Path::to_owned)
}

/// Where a root's config is. A linked worktree without one, because it was never committed, uses the main worktree's.
pub fn config_folder(root: &Path) -> PathBuf {
    let main = git::shared_dir(root).filter(|_| !config::is_present(root));
    main.as_deref().and_then(Path::parent).unwrap_or(root).to_owned()
}
