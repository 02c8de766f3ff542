//! A lasting copy of a binary that came from npm.
//!
//! There the `smtw` on `PATH` is a Node launcher, which is too slow for a hook, and the binary behind it lies in a
//! folder that an upgrade or a cleared `npx` cache takes away.

use crate::environment::Environment;
use anyhow::{Context, Result};
use smtw_base::files;
use std::fs;
use std::path::{Path, PathBuf};

/// From the home folder. Shared hook lines name it, so no variable can move it.
pub const FOLDER: &str = ".local/share/smtw/bin";
/// Beside the copy: the global install that it was made from, and that file's state at the time.
const SOURCE: &str = ".source";

pub fn path(env: &Environment) -> Option<PathBuf> {
    Some(env.in_home(FOLDER)?.join("smtw").with_extension(std::env::consts::EXE_EXTENSION))
}

fn this_binary() -> Option<PathBuf> {
    dunce::canonicalize(std::env::current_exe().ok()?).ok()
}

pub fn is_running(env: &Environment) -> bool {
    path(env).is_some_and(|copy| this_binary() == Some(files::resolve(&copy)))
}

pub fn is_in_a_package(program: &Path) -> bool {
    program.iter().any(|part| part == "node_modules")
}

/// Whether hooks that this binary registers should start the copy.
pub fn is_needed(env: &Environment) -> bool {
    this_binary().is_some_and(|this| is_in_a_package(&this)) || is_running(env)
}

/// Copies this binary if it came from npm, or if there is a copy that would hide it. Returns a copy that it wrote.
pub fn make(env: &Environment) -> Result<Option<PathBuf>> {
    let (Some(this), Some(copy)) = (this_binary(), path(env)) else { return Ok(None) };
    if is_running(env) || !is_in_a_package(&this) && !copy.exists() {
        return Ok(None);
    }
    replace(&this, &copy).with_context(|| format!("could not write {}", copy.display()))?;
    Ok(Some(copy))
}

/// Lets a running copy follow `npm update --global`. A failure leaves the copy as it was.
pub fn follow_upgrade(env: &Environment) {
    let Some(copy) = path(env) else { return };
    let Ok(noted) = fs::read_to_string(copy.with_file_name(SOURCE)) else { return };
    let source = Path::new(noted.lines().next().unwrap_or_default());
    if is_running(env) && describe(source).is_some_and(|now| now != noted) {
        let _ = replace(source, &copy);
    }
}

/// `None` unless it is a global install: an agent can write to a project's packages, and hooks run outside its sandbox.
fn describe(source: &Path) -> Option<String> {
    source.ancestors().find(|above| above.ends_with("lib/node_modules") || above.ends_with("npm/node_modules"))?;
    let file = fs::metadata(source).ok()?;
    Some(format!("{}\n{} {:?} {:?}\n", source.to_str()?, file.len(), file.modified().ok(), file.created().ok()))
}

fn replace(source: &Path, copy: &Path) -> std::io::Result<()> {
    let folder = copy.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let fresh = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    fs::copy(source, &fresh)?;
    if cfg!(windows) {
        // A running program can be renamed there, but not replaced.
        let _ = fs::rename(copy, copy.with_extension("old"));
    }
    fresh.persist(copy)?;
    fs::write(folder.join(SOURCE), describe(source).unwrap_or_default())
}
