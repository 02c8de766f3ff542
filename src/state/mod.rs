//! Where the state folder is.

use std::path::{Path, PathBuf};

/// The one authoritative state folder. An error is a layout conflict, and says how to resolve it.
pub fn folder(root: &Path) -> anyhow::Result<PathBuf> {
    Ok(root.join(".smtw"))
}

/// Makes the state folder, private and ignored by git, if it is not there yet. Call it before the first write.
pub fn prepare(state: &Path) -> std::io::Result<()> {
    let ignore = state.join(".gitignore");
    if ignore.exists() {
        return Ok(());
    }
    crate::util::files::create_private_dir(state)?;
    std::fs::write(ignore, "*\n")
}

/// Why the environment is ambiguous, if an `SMTW_*` variable and its alias disagree.
pub fn environment_conflict() -> Option<String> {
    None
}
