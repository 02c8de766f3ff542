//! The comparison of a branch with its merge base.

use super::{Change, Finding, Grading, Kind, Present, allow, compare, paths};
use anyhow::{Context, Result, bail};
use serde::Serialize;
use smtw_base::paths::on_disk;
use smtw_base::redact::redact;
use smtw_base::{files, git};
use smtw_project::policy;
use smtw_syntax::testmodel::MAX_BYTES;
use std::collections::{HashMap, HashSet};
use std::path::Path;

#[derive(Debug, Default, Serialize)]
pub struct Audit {
    pub merge_base: String,
    /// These fail the audit.
    pub findings: Vec<Finding>,
    pub allowed: Vec<Allowed>,
    /// Only runs could tell whether these were bent to fit the code.
    pub changed_expectations: Vec<Finding>,
    /// Code that may be a shortcut, and may be honest.
    pub doubts: Vec<Finding>,
    /// Changed test files that could not be read.
    pub unknown: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Allowed {
    #[serde(flatten)]
    pub finding: Finding,
    pub reason: String,
}

impl Audit {
    /// As if no comment or trailer had allowed anything.
    pub fn without_allowances(mut self) -> Self {
        self.findings.extend(self.allowed.drain(..).map(|allowed| allowed.finding));
        self.findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        self
    }
}

/// Compares the working tree, uncommitted work included, with where it left `base`, which may be the empty tree.
pub fn run(root: &Path, base: Option<&str>) -> Result<Audit> {
    let merge_base = merge_base(root, base)?;
    let (changes, unreadable) = changes(root, &merge_base)?;
    let mut files = git::list(root, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
    let deleted: HashSet<&str> =
        changes.iter().filter(|change| change.new.is_none()).map(|change| &*change.path).collect();
    files.retain(|path| !deleted.contains(path.as_str()));
    files.dedup();
    let (list, read) = (|| files.clone(), |path: &str| text_on_disk(root, path).flatten());
    let present = Present::new(&list, &read);
    let mut comparison = compare(&changes, &present, Grading::Graded);
    if !comparison.findings.is_empty() {
        let theirs = being_merged(root, &changes, &present)?;
        let key = |finding: &Finding| (finding.kind, finding.file.clone(), finding.new.clone(), finding.tests.clone());
        let theirs: Vec<_> = theirs.iter().map(key).collect();
        comparison.findings.retain(|finding| !theirs.contains(&key(finding)));
    }

    let mut audit = Audit { unknown: [comparison.unknown, unreadable].concat(), ..Audit::default() };
    let needs_reasons = !comparison.findings.iter().all(|finding| finding.kind.needs_a_failure());
    let trailers = if needs_reasons { trailers(root, &merge_base)? } else { HashMap::new() };
    let named: HashSet<String> = comparison.findings.iter().map(|finding| finding.file.clone()).collect();
    let commented = changes.iter().filter(|change| named.contains(&change.path));
    let comments: HashMap<&str, _> =
        commented.map(|change| (&*change.path, (change, allow::comments(change)))).collect();
    for finding in comparison.findings {
        let comment =
            comments.get(&*finding.file).and_then(|(change, lines)| allow::in_comment(&finding, change, lines));
        match comment.or(trailers.get(&finding.file).map(String::as_str)) {
            // Only a run can tell whether these made a test pass.
            _ if matches!(finding.kind, Kind::SetupChanged | Kind::CatchAll) => {}
            _ if finding.kind.needs_a_failure() => audit.changed_expectations.push(finding),
            _ if finding.kind.is_a_doubt() => audit.doubts.push(finding),
            Some(reason) => audit.allowed.push(Allowed { reason: redact(reason).into_owned(), finding }),
            None => audit.findings.push(finding),
        }
    }
    Ok(Audit { merge_base, ..audit })
}

/// During a merge, what the other side's commits did, which is not the work of the person who merges them.
fn being_merged(root: &Path, ours: &[Change], present: &Present) -> Result<Vec<Finding>> {
    let Ok(fork) = git::text(root, ["merge-base", "HEAD", "MERGE_HEAD"]) else { return Ok(Vec::new()) };
    let paths: Vec<&str> = ours.iter().map(|change| &*change.path).filter(|path| !path.contains('\n')).collect();
    let texts = |commit: &str| {
        let ids: Vec<String> = paths.iter().map(|path| format!("{commit}:./{path}")).collect();
        let blobs = git::blobs(root, &ids.iter().map(String::as_str).collect::<Vec<_>>(), MAX_BYTES as u64)?;
        anyhow::Ok(blobs.into_iter().map(|blob| blob.map(|bytes| files::decode(&bytes))))
    };
    let versions = paths.iter().zip(texts(&fork)?.zip(texts("MERGE_HEAD")?));
    let theirs: Vec<Change> =
        versions.map(|(path, (old, new))| Change { path: (*path).to_owned(), old, new }).collect();
    Ok(compare(&theirs, present, Grading::Ungraded).findings)
}

/// `None` if there is no such file, and `Some(None)` if it cannot be read or is too large.
fn text_on_disk(root: &Path, path: &str) -> Option<Option<String>> {
    let file = on_disk(root, path);
    match file.symlink_metadata() {
        Ok(found) if !found.is_file() => None,
        Ok(found) => Some((found.len() <= MAX_BYTES as u64).then(|| files::read_text(&file).ok()).flatten()),
        Err(error) => (error.kind() == std::io::ErrorKind::PermissionDenied).then_some(None),
    }
}

pub fn merge_base(root: &Path, base: Option<&str>) -> Result<String> {
    let shallow =
        git::text(root, ["rev-parse", "--is-shallow-repository"]).context("an audit needs a git repository")? == "true";
    let deepen = "This is a shallow clone: run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`.";
    let commit = |name: &str| {
        git::text(root, ["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).ok()
    };
    let nothing = || git::text(root, ["hash-object", "-t", "tree", "--stdin"]);
    let is_first_commit = matches!(base, None | Some("HEAD")) && commit("HEAD").is_none();
    if is_first_commit || base.is_some_and(|name| name.len() >= 40 && nothing().is_ok_and(|empty| empty == name)) {
        return nothing();
    }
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
    // What code reads is part of it, and decides whether a finding is sure.
    entries.retain(|(path, blob)| {
        paths::is_worth_reading(path, blob.is_none())
            || blob.is_some() && !policy::is_never_owed(path) && !policy::is_generated(path)
    });

    let ids: Vec<&str> = entries.iter().filter_map(|(_, blob)| *blob).collect();
    let mut blobs = git::blobs(root, &ids, MAX_BYTES as u64)?.into_iter();
    let (mut changes, mut unreadable) = (Vec::new(), Vec::new());
    for (path, blob) in entries {
        let old = blob.map(|_| blobs.next().flatten().map(|bytes| files::decode(&bytes)));
        let new = text_on_disk(root, path);
        match (old, new) {
            (Some(None), _) | (_, Some(None)) => unreadable.extend(paths::is_test_code(path).then(|| path.to_owned())),
            (old, new) => changes.push(Change { path: path.to_owned(), old: old.flatten(), new: new.flatten() }),
        }
    }
    Ok((changes, unreadable))
}

/// For each file, the reason given by a commit of the branch that changed it.
fn trailers(root: &Path, merge_base: &str) -> Result<HashMap<String, String>> {
    if git::text(root, ["rev-parse", "--verify", "--quiet", "HEAD"]).is_err() {
        return Ok(HashMap::new());
    }
    let range = format!("{merge_base}..HEAD");
    let log = git::text(
        root,
        [
            "log",
            "-i",
            "--basic-regexp",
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
