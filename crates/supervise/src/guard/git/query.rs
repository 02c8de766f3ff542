//! The guard's questions to git. One that fails is an error, and never an empty answer.

use anyhow::{Context, Result, bail};
use smtw_base::{git, paths};
use smtw_project::tree::{ContentId, Objects};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// The output of a command that exits 1 for "no", in which case it is `None`.
pub fn found<S: AsRef<OsStr>>(dir: &Path, args: impl IntoIterator<Item = S>) -> Result<Option<String>> {
    let output = git::command(dir).args(args).output().context("could not start git")?;
    match output.status.code() {
        Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim_end().into())),
        Some(1) => Ok(None),
        _ => bail!("git: {}", String::from_utf8_lossy(&output.stderr).trim()),
    }
}

/// Options that keep git from starting the repository's content filters, which are programs.
pub fn without_filters(dir: &Path) -> Result<Vec<String>> {
    let names = found(dir, ["config", "--name-only", "--get-regexp", r"^filter\..*\.(clean|smudge|process)$"])?;
    let drivers = names.iter().flat_map(|names| names.lines()).filter_map(|name| Some(name.rsplit_once('.')?.0));
    let settings =
        |driver: &str| ["clean=", "smudge=", "process=", "required=false"].map(|it| format!("{driver}.{it}"));
    Ok(drivers.flat_map(settings).flat_map(|setting| ["-c".into(), setting]).collect())
}

/// The committed file as a checkout writes it, with its `$Id$`, line endings and encoding.
pub fn as_checked_out(top: &Path, name: &str) -> Result<Vec<u8>> {
    let ask = ["cat-file".into(), "--filters".into(), format!("HEAD:./{name}")];
    git::bytes(top, without_filters(top)?.into_iter().chain(ask))
}

pub fn ignores(top: &Path, path: &Path) -> Result<bool> {
    let args = ["check-ignore", "--no-index", "-q", "--"].map(Path::new);
    Ok(found(top, args.into_iter().chain([path]))?.is_some())
}

/// Whether no hook, signature, lock or missing name can stop a commit.
pub fn commits_unhindered(top: &Path) -> bool {
    let is_unset = |key| found(top, ["config", "--get-regexp", key]).is_ok_and(|value| value.is_none());
    let has_no_hook = |hooks: String| {
        ["pre-commit", "prepare-commit-msg", "commit-msg"].iter().all(|name| !top.join(&hooks).join(name).exists())
    };
    !git::own_dir(top).join("index.lock").exists()
        && git::text(top, ["rev-parse", "--git-path", "hooks"]).is_ok_and(has_no_hook)
        && is_unset(r"^(commit\.(gpgsign|cleanup)|hook\..*)$")
        && ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].iter().all(|name| git::text(top, ["var", name]).is_ok())
}

/// Whether a branch or a stash holds a commit that no remote has. If git cannot say, it may.
pub fn has_unpushed_work(top: &Path) -> bool {
    let args = ["rev-list", "-1", "--branches", "--glob=refs/stash*", "--not", "--remotes"];
    !git::text(top, args).is_ok_and(|commit| commit.is_empty())
}

/// A SHA-256 repository has other names than ours for the same content.
pub fn content_id(name: &str, objects: &Objects) -> ContentId {
    let id = name.parse().ok().or_else(|| Some(ContentId::of_bytes(&objects.bytes(name)?)));
    id.unwrap_or(ContentId::UNKNOWN)
}

/// A file's version in a commit.
pub struct Blob {
    pub path: PathBuf,
    /// As the repository names it.
    pub name: String,
    pub id: ContentId,
    /// The commit that it is compared with has no such file.
    pub is_new: bool,
}

/// The files that a commit adds or changes, against another or against nothing.
pub fn changed_blobs(top: &Path, base: Option<&str>, commit: &str) -> Result<Vec<Blob>> {
    let nothing = || git::text(top, ["hash-object", "-t", "tree", "--stdin"]);
    let base = base.map_or_else(nothing, |base| Ok(base.into()))?;
    let objects = Objects::new(top);
    let blob = |file: git::Changed| Blob {
        path: paths::on_disk(top, &file.path),
        id: content_id(&file.new_id, &objects),
        name: file.new_id,
        is_new: file.old.is_none(),
    };
    let args = ["-r", "--no-commit-id", "--diff-filter=d", &base, commit];
    Ok(git::changes(top, "diff-tree", args)?.into_iter().map(blob).collect())
}
