//! Where a project's copies lie: outside the checkout, so that no image, archive or `git clean` takes them along.

use sha2::{Digest, Sha256};
use smtw_base::{files, git};
use std::path::{Path, PathBuf};

/// The folder for this project's copies, which all its worktrees share. It may not exist yet.
pub fn store_folder(root: &Path) -> PathBuf {
    let main = main_checkout(root);
    let name = main.file_name().unwrap_or_default().to_string_lossy();
    let label: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_')).take(32).collect();
    let hash = Sha256::digest(main.as_os_str().as_encoded_bytes());
    stores_folder(&main).join(format!("{label}-{}", hex::encode(&hash[..8])))
}

/// The root itself, unless it is a linked worktree.
pub fn main_checkout(root: &Path) -> PathBuf {
    let Some(shared) = git::shared_dir(root).map(|shared| files::resolve(&shared)) else { return root.to_owned() };
    shared.parent().filter(|_| shared.ends_with(".git")).unwrap_or(&shared).to_owned()
}

fn stores_folder(main: &Path) -> PathBuf {
    let variable = if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_STATE_HOME" };
    let chosen = std::env::var_os(variable).map(PathBuf::from);
    let usual = std::env::home_dir().map(|home| home.join(".local").join("state"));
    // Some containers and CI jobs put the home folder inside the checkout.
    let outside = chosen.into_iter().chain(usual).find(|folder| folder.is_absolute() && !folder.starts_with(main));
    outside.map_or_else(|| std::env::temp_dir().join(format!("smtw-{}", user())), |folder| folder.join("smtw"))
}

#[cfg(unix)]
fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// Each user has a temp folder of their own.
#[cfg(not(unix))]
fn user() -> &'static str {
    "copies"
}
