//! The comparison of a branch with its merge base.

use super::{Change, Finding, Kind, allow, compare, paths};
use anyhow::{Context, Result, bail};
use serde::Serialize;
use smtw_base::{files, git};
use smtw_syntax::testmodel::MAX_BYTES;
use std::collections::HashMap;
use std::path::Path;

#[derive(Debug, Default, Serialize)]
pub struct Audit {
    pub merge_base: String,
    /// These fail the audit.
    pub findings: Vec<Finding>,
    pub allowed: Vec<Allowed>,
    /// Only runs could tell whether these were bent to fit the code.
    pub changed_expectations: Vec<Finding>,
    /// Changed test files that could not be read.
    pub unknown: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Allowed {
    #[serde(flatten)]
    pub finding: Finding,
    pub reason: String,
}

/// Compares the working tree, uncommitted work included, with where it left `base`.
pub fn run(root: &Path, base: Option<&str>) -> Result<Audit> {
    let merge_base = merge_base(root, base)?;
    let (changes, unreadable) = changes(root, &merge_base)?;
    let comparison = compare(&changes, &|| {
        git::list(root, ["ls-files", "-z"])
            .unwrap_or_default()
            .into_iter()
            .filter(|path| root.join(path).exists())
            .collect()
    });
    let mut audit = Audit { unknown: [comparison.unknown, unreadable].concat(), ..Audit::default() };
    let (listed, found): (Vec<_>, Vec<_>) =
        comparison.findings.into_iter().partition(|finding| finding.kind.needs_a_failure());
    audit.changed_expectations = listed.into_iter().filter(|finding| finding.kind != Kind::SetupChanged).collect();
    let trailers = if found.is_empty() { HashMap::new() } else { trailers(root, &merge_base)? };
    for finding in found {
        let comment = changes
            .iter()
            .find(|change| change.path == finding.file)
            .and_then(|change| allow::in_comment(&finding, change));
        match comment.or(trailers.get(&finding.file).map(String::as_str)) {
            Some(reason) => audit.allowed.push(Allowed { reason: reason.to_owned(), finding }),
            None => audit.findings.push(finding),
        }
    }
    Ok(Audit { merge_base, ..audit })
}

fn merge_base(root: &Path, base: Option<&str>) -> Result<String> {
    let shallow =
        git::text(root, ["rev-parse", "--is-shallow-repository"]).context("an audit needs a git repository")? == "true";
    let deepen = "This is a shallow clone: run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`.";
    let commit = |name: &str| {
        git::text(root, ["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).ok()
    };
    // CI often has the remote's branch and no local one.
    let names = base.map_or_else(
        || ["origin/HEAD", "main", "master", "origin/main", "origin/master"].map(String::from).to_vec(),
        |name| vec![name.to_owned(), format!("origin/{name}")],
    );
    let Some(found) = names.iter().find_map(|name| commit(name)) else {
        match base {
            Some(name) if shallow => bail!("no commit is named `{name}`. {deepen}"),
            Some(name) => bail!("no commit is named `{name}`. Fetch it, or give another --base."),
            None => bail!("there is no main or master branch to compare with. Name one with --base."),
        }
    };
    match git::text(root, ["merge-base", &found, "HEAD"]) {
        Ok(merge_base) => Ok(merge_base),
        Err(_) if shallow => bail!("the merge base with `{}` is not in this clone. {deepen}", names[0]),
        Err(_) => bail!("`{}` and HEAD have no commit in common. Give another --base.", names[0]),
    }
}

/// The changed files that the comparison can use, and the test files among them that are not text or are too large.
fn changes(root: &Path, merge_base: &str) -> Result<(Vec<Change>, Vec<String>)> {
    let (changed, untracked) = (git::changed_since(root, merge_base)?, git::untracked(root)?);
    let mut entries: Vec<(&str, Option<&str>)> = Vec::new();
    for file in &changed {
        // Links and submodules have other modes.
        let regular = file.old.as_ref().filter(|(mode, _)| mode >> 9 == 0o100);
        entries.push((&file.path, regular.map(|(_, blob)| blob.as_str())));
    }
    entries.extend(untracked.iter().map(|path| (path.as_str(), None)));
    entries.sort_by_key(|(path, _)| *path);
    entries.dedup_by_key(|(path, _)| *path);
    entries.retain(|(path, blob)| paths::is_worth_reading(path, blob.is_none()));

    let ids: Vec<&str> = entries.iter().filter_map(|(_, blob)| *blob).collect();
    let mut blobs = git::blobs(root, &ids, MAX_BYTES as u64)?.into_iter();
    let (mut changes, mut unreadable) = (Vec::new(), Vec::new());
    for (path, blob) in entries {
        let size = root.join(path).symlink_metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
        let old = blob.map(|_| blobs.next().flatten().map(|bytes| files::decode(&bytes)));
        let new =
            size.map(|size| (size <= MAX_BYTES as u64).then(|| files::read_text(&root.join(path)).ok()).flatten());
        match (old, new) {
            (Some(None), _) | (_, Some(None)) => unreadable.extend(paths::is_test_code(path).then(|| path.to_owned())),
            (old, new) => changes.push(Change { path: path.to_owned(), old: old.flatten(), new: new.flatten() }),
        }
    }
    Ok((changes, unreadable))
}

/// For each file, the reason given by a commit of the branch that changed it.
fn trailers(root: &Path, merge_base: &str) -> Result<HashMap<String, String>> {
    let range = format!("{merge_base}..HEAD");
    let log = git::text(
        root,
        [
            "log",
            "-i",
            "--grep=^smtw:",
            "--no-renames",
            "--no-show-signature",
            "--relative",
            "--name-only",
            "-z",
            "--format=%x01%B%x02",
            &range,
            "--",
        ],
    )?;
    let mut reasons = HashMap::new();
    for (message, paths) in log.split('\u{1}').filter_map(|commit| commit.split_once('\u{2}')) {
        if let Some(reason) = message.lines().find_map(allow::reason) {
            reasons.extend(paths.split('\0').map(|path| (path.trim_start_matches('\n').to_owned(), reason.to_owned())));
        }
    }
    Ok(reasons)
}
