//! What git shows of a session's work. `None` means that git could not be asked.

use smtw_base::clock::{Micros, SECOND};
use smtw_base::{git, paths};
use smtw_project::ledger::Work;
use std::path::Path;

/// Some of the session's changes are in a commit. If it made none: nothing is uncommitted, or `HEAD` is newer than it.
pub fn is_committed(root: &Path, work: &Work, began: Micros) -> Option<bool> {
    let uncommitted = git::uncommitted(root).ok()?;
    let mut changed = work.changed().peekable();
    let is_in = match changed.peek() {
        Some(_) => changed.any(|(path, _)| !uncommitted.iter().any(|other| other == path)),
        None => uncommitted.is_empty(),
    };
    let head_time = || git::text(root, ["log", "-1", "--format=%ct"]).ok()?.parse::<Micros>().ok();
    Some(is_in || head_time().is_some_and(|seconds| seconds * SECOND > began))
}

pub fn is_head_pushed(root: &Path) -> Option<bool> {
    git::text(root, ["rev-list", "-1", "HEAD", "--not", "--remotes"]).ok().map(|unpushed| unpushed.is_empty())
}

/// Whether a commit or a push may run the project's checks.
pub fn has_hooks(root: &Path, files: &[&str]) -> bool {
    let is_hook = words! {"pre-commit" "pre-push" ".pre-commit-config.yaml" "prek.toml" "lefthook.yml" ".lefthook.yml"};
    let Ok(folder) = git::text(root, ["rev-parse", "--git-path", "hooks"]) else { return true };
    files.iter().any(|path| is_hook(paths::name(path)))
        || ["pre-commit", "pre-push"].iter().any(|hook| root.join(&folder).join(hook).exists())
}
