//! Asking git, with no lock, no network, and output that no personal setting changes.

mod cat_file;

pub use cat_file::CatFile;

use crate::clock::{Micros, SECOND};
use crate::paths;
use anyhow::{Context, Result, bail};
use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Personal settings that would change what git prints, or start a program.
const PLAIN_OUTPUT: [&str; 10] = [
    "color.ui=never",
    "core.fsmonitor=false",
    "core.quotepath=off",
    "diff.relative=false",
    "grep.extendedRegexp=false",
    "grep.patternType=basic",
    "log.follow=false",
    "log.showSignature=false",
    "status.branch=false",
    "status.showStash=false",
];

/// For queries. A command that runs the person's git hooks must not hand them these settings.
pub fn command(dir: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("--no-optional-locks").args(PLAIN_OUTPUT.iter().flat_map(|setting| ["-c", setting]));
    // In a partial clone, asking about a missing object would otherwise fetch it.
    command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_TERMINAL_PROMPT", "0"), ("LANGUAGE", "en")]);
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
    Ok(entries(&bytes(dir, args)?, String::from_utf8_lossy))
}

/// The same, with any bytes that are not UTF-8 kept as [`paths`] keeps them.
pub fn exact_list<S: AsRef<OsStr>>(dir: &Path, args: impl IntoIterator<Item = S>) -> Result<Vec<String>> {
    Ok(entries(&bytes(dir, args)?, paths::of_bytes))
}

fn entries(output: &[u8], read: fn(&[u8]) -> Cow<'_, str>) -> Vec<String> {
    output.split(|&byte| byte == 0).filter(|entry| !entry.is_empty()).map(|entry| read(entry).into_owned()).collect()
}

/// The files under `dir` that differ from the last commit, new ones included. Before the first commit, that is all.
pub fn uncommitted(dir: &Path) -> Result<Vec<String>> {
    let edited = list(dir, ["diff", "--name-only", "--no-renames", "-z", "--relative", "HEAD", "--"]);
    let mut paths = edited.or_else(|_| list(dir, ["ls-files", "-z"]))?;
    paths.extend(untracked(dir)?);
    Ok(paths)
}

/// The files under `dir` that git neither tracks nor ignores.
pub fn untracked(dir: &Path) -> Result<Vec<String>> {
    list(dir, ["ls-files", "-z", "--others", "--exclude-standard"])
}

/// One file's difference between two trees.
pub struct Changed {
    pub path: String,
    /// Its mode and blob id in the first, if it was there.
    pub old: Option<(u32, String)>,
    pub new_mode: u32,
    /// Zeros if it is gone, or is a file that git has not stored.
    pub new_id: String,
}

/// What a `diff`, `diff-tree` or `log` shows, given its subcommand and then its other arguments.
pub fn changes<'a>(dir: &Path, subcommand: &'a str, args: impl IntoIterator<Item = &'a str>) -> Result<Vec<Changed>> {
    let raw = [subcommand, "--raw", "-z", "--no-abbrev", "--no-renames", "--no-ext-diff"];
    let listing = exact_list(dir, raw.into_iter().chain(args))?;
    let read = |[header, path]: &[String; 2]| {
        // `:oldmode newmode oldid newid status`
        let mut fields = header.trim_start().strip_prefix(':')?.split(' ');
        let mut mode = || u32::from_str_radix(fields.next()?, 8).ok();
        let (old_mode, new_mode) = (mode()?, mode()?);
        let old = (old_mode != 0).then_some((old_mode, fields.next()?.into()));
        Some(Changed { path: path.clone(), old, new_mode, new_id: fields.next()?.into() })
    };
    listing.as_chunks().0.iter().map(read).collect::<Option<_>>().context("git's list of changes could not be read")
}

/// How the tracked files under `dir` differ from a commit, whether or not that is staged or committed.
pub fn changed_since(dir: &Path, commit: &str) -> Result<Vec<Changed>> {
    changes(dir, "diff", ["--relative", commit, "--"])
}

/// The commit that was checked out at a time, from the reflog.
pub fn head_at(dir: &Path, time: Micros) -> Option<String> {
    text(dir, ["rev-parse", "--verify", "--quiet", &format!("HEAD@{{{}}}", time / SECOND - 1)]).ok()
}

/// The bytes of each blob, from one process. `None` for one that git lacks, or that is over `largest` bytes.
pub fn blobs(dir: &Path, ids: &[&str], largest: u64) -> Result<Vec<Option<Vec<u8>>>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let mut client = CatFile::contents(dir).context("could not start git")?;
    ids.iter().map(|id| Ok(client.bytes(id, largest)?)).collect()
}

/// The top of the checkout that holds this path.
pub fn top_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// Where the `.git` of a linked worktree or a submodule points. `None` if it is a folder, or absent.
pub fn linked_dir(top: &Path) -> Option<PathBuf> {
    let link = Some(top.join(".git")).filter(|link| link.is_file())?;
    Some(top.join(std::fs::read_to_string(link).ok()?.strip_prefix("gitdir:")?.trim()))
}

/// The folder with the index and `HEAD` of the checkout at `top`.
pub fn own_dir(top: &Path) -> PathBuf {
    linked_dir(top).unwrap_or_else(|| top.join(".git"))
}

/// The folder with the refs and `info/exclude`, given a checkout's own folder.
pub fn common_dir(own: &Path) -> PathBuf {
    let link = std::fs::read_to_string(own.join("commondir")).unwrap_or_default();
    super::files::normalize(&own.join(link.trim()))
}

/// A file that changes whenever a stash comes or goes, given a checkout's own folder. Without it there is no stash.
pub fn stash_list(own: &Path) -> PathBuf {
    let common = common_dir(own);
    Some(common.join("reftable/tables.list"))
        .filter(|all| all.exists())
        .unwrap_or_else(|| common.join("logs/refs/stash"))
}

/// The folder that a linked worktree shares with the repository's other worktrees. `None` for any other folder.
pub fn shared_dir(top: &Path) -> Option<PathBuf> {
    let own = super::files::normalize(&linked_dir(top)?);
    Some(common_dir(&own)).filter(|common| *common != own)
}

pub fn is_linked_worktree(top: &Path) -> bool {
    shared_dir(top).is_some()
}
