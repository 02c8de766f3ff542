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

/// The entries of output that was asked for with `-z`, with any bytes that are not UTF-8 kept.
pub fn list<S: AsRef<OsStr>>(dir: &Path, args: impl IntoIterator<Item = S>) -> Result<Vec<String>> {
    let output = git::bytes(dir, args)?;
    let entries = output.split(|&byte| byte == 0).filter(|entry| !entry.is_empty());
    Ok(entries.map(|entry| paths::of_bytes(entry).into_owned()).collect())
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
}

/// The files that a commit adds or changes, against another or against nothing.
pub fn changed_blobs(top: &Path, base: Option<&str>, commit: &str) -> Result<Vec<Blob>> {
    let objects = Objects::new(top);
    let blob = |details: &str, at: usize, path: &str| {
        let name = details.split(' ').nth(at)?.to_owned();
        Some(Blob { path: paths::on_disk(top, path), id: content_id(&name, &objects), name })
    };
    let blobs: Option<Vec<Blob>> = match base {
        Some(base) => {
            let args = ["diff-tree", "-r", "-z", "--no-commit-id", "--no-renames", "--diff-filter=d", base, commit];
            list(top, args)?.chunks(2).map(|pair| blob(&pair[0], 3, pair.get(1)?)).collect()
        }
        None => {
            let entry = |entry: &String| entry.split_once('\t').and_then(|(details, path)| blob(details, 2, path));
            list(top, ["ls-tree", "-r", "-z", "--full-tree", commit])?.iter().map(entry).collect()
        }
    };
    blobs.context("git's list of files could not be read")
}
