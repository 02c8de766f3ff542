//! Asking git, without taking its locks or starting programs that a repository configures.

use anyhow::{Context, Result, bail};
use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

pub fn command(dir: &Path) -> Command {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotepath=off"]);
    command.current_dir(dir).stdin(Stdio::null());
    command
}

/// The standard output of a git command that succeeded.
pub fn bytes<S: AsRef<OsStr>>(dir: &Path, args: impl IntoIterator<Item = S>) -> Result<Vec<u8>> {
    let output = command(dir).args(args).output().context("could not start git")?;
    if !output.status.success() {
        bail!("git: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(output.stdout)
}

/// The same as text, without its final newline.
pub fn text<S: AsRef<OsStr>>(dir: &Path, args: impl IntoIterator<Item = S>) -> Result<String> {
    Ok(String::from_utf8_lossy(&bytes(dir, args)?).trim_end_matches('\n').to_owned())
}

/// The entries of output that was asked for with `-z`.
pub fn list<S: AsRef<OsStr>>(dir: &Path, args: impl IntoIterator<Item = S>) -> Result<Vec<String>> {
    let output = bytes(dir, args)?;
    let entries = output.split(|&byte| byte == 0).filter(|entry| !entry.is_empty());
    Ok(entries.map(|entry| String::from_utf8_lossy(entry).into_owned()).collect())
}

/// The files under `dir` that differ from the last commit, new ones included. Before the first commit, that is all.
pub fn uncommitted(dir: &Path) -> Result<Vec<String>> {
    let edited = list(dir, ["diff", "--name-only", "--no-renames", "-z", "--relative", "HEAD", "--"]);
    let mut paths = edited.or_else(|_| list(dir, ["ls-files", "-z"]))?;
    paths.extend(list(dir, ["ls-files", "-z", "--others", "--exclude-standard"])?);
    Ok(paths)
}
