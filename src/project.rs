//! A supervised folder: its root, its config and where its state lives.

use crate::config::{self, Config};
use crate::state;
use crate::util::files;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Project {
    /// Absolute, with links resolved.
    pub root: PathBuf,
    /// The authoritative state folder. It may not exist yet.
    pub state: PathBuf,
    pub config: Config,
}

impl Project {
    /// For commands: an invalid config or a state conflict is an error, and an absent config gives the defaults.
    pub fn open(start: &Path) -> Result<Self> {
        let start = dunce::canonicalize(start).with_context(|| format!("no folder {}", start.display()))?;
        let root = find_root(&start).unwrap_or(start);
        let config = config::load(&root)?.map(|found| found.config).unwrap_or_default();
        Ok(Self { state: state::folder(&root)?, root, config })
    }

    /// How records name an absolute path: from the root, with `/`, and starting `../` if it lies outside.
    pub fn relative(&self, path: &Path) -> String {
        let relative = pathdiff::diff_paths(files::normalize(path), &self.root).unwrap_or_else(|| path.to_owned());
        let text = relative.to_string_lossy();
        if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() }
    }
}

/// The nearest folder, from `start` upward, that holds a config or is the top of a git worktree.
pub fn find_root(start: &Path) -> Option<PathBuf> {
    start.ancestors().find(|dir| config::is_present(dir) || dir.join(".git").exists()).map(Path::to_owned)
}
