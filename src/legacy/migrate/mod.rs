//! Copying `.fable-lite` to `.smtw`. The source is only read, and one rename changes the authority.

mod locks;
mod manifest;
mod outcome;

pub use outcome::{Outcome, Status};

use crate::reporting::history::old_ledger;
use anyhow::{Context, Result};
use locks::Locks;
use manifest::Manifest;
use serde_json::json;
use smtw_base::{clock, files, text};
use smtw_project::Project;
use smtw_project::ledger::Turn;
use smtw_project::state::layout::{inspect, staging_folders};
use smtw_project::state::marker::{self, Marker};
use smtw_project::state::{LEGACY, Layout, NATIVE, STAGING_PREFIX};
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

const RECEIPT: &str = ".smtw-migration-receipt.json";

/// Each is announced before it starts, `Copy` once for every item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step {
    Lock,
    Manifest,
    Stage,
    Copy,
    Verify,
    Mark,
    Publish,
    Receipt,
}

/// What `run` would do. It changes no record and takes no lock.
pub fn check(root: &Path) -> Outcome {
    if let Some(outcome) = nothing_to_copy(root) {
        return outcome;
    }
    if smtw_project::state::layout(root) == Layout::Migrating {
        let detail = "a migration is running, or was interrupted. `smtw migrate` finishes it.";
        return Outcome::new(Status::Deferred, "migration_in_progress", detail);
    }
    live_work(root).unwrap_or_else(|| match Manifest::of(&root.join(LEGACY)) {
        Ok(source) => Outcome::new(Status::Ready, "ready", "").with(&source),
        Err(error) => failure(Step::Manifest, &error),
    })
}

pub fn run(root: &Path, lock_wait: Duration) -> Outcome {
    run_watched(root, lock_wait, &mut |_| {})
}

fn run_watched(root: &Path, lock_wait: Duration, watch: &mut dyn FnMut(Step)) -> Outcome {
    // A finished migration goes on, to tidy up after one that was killed at its last step.
    let early = nothing_to_copy(root);
    let tidy = root.join(RECEIPT).exists() && !root.join(smtw_project::state::MIGRATION_LOCK).exists();
    if let Some(outcome) = early.filter(|outcome| outcome.status != Status::AlreadyMigrated || tidy) {
        return outcome;
    }
    let mut last = Step::Lock;
    let result = migrate(root, lock_wait, &mut |step| {
        last = step;
        watch(step);
    });
    result.unwrap_or_else(|error| match nothing_to_copy(root) {
        Some(done) if done.published => Outcome { detail: format!("could not tidy up: {error:#}"), ..done },
        _ => failure(last, &error),
    })
}

fn migrate(root: &Path, lock_wait: Duration, step: &mut dyn FnMut(Step)) -> Result<Outcome> {
    step(Step::Lock);
    let _locks = match Locks::take(root, lock_wait).context("could not lock the project")? {
        Ok(locks) => locks,
        Err(code) => return Ok(Outcome::new(Status::Deferred, code, "another process holds the lock. Try again.")),
    };
    let outcome = match nothing_to_copy(root).or_else(|| live_work(root)) {
        Some(outcome) => outcome,
        None => {
            remove_orphans(root)?;
            let id = uuid::Uuid::new_v4().simple().to_string();
            let staging = root.join(format!("{STAGING_PREFIX}{}-{id}", std::process::id()));
            let outcome = copy_and_publish(root, &staging, id, step);
            // Unless it was published. If this fails too, the next migration removes it.
            let _ = fs::remove_dir_all(&staging);
            outcome?
        }
    };
    if outcome.published {
        step(Step::Receipt);
        remove_orphans(root)?;
        if outcome.status == Status::Migrated || !root.join(RECEIPT).exists() {
            write_receipt(root, &outcome)?;
        }
    }
    Ok(outcome)
}

fn nothing_to_copy(root: &Path) -> Option<Outcome> {
    if std::env::home_dir().is_some_and(|home| files::resolve(&home) == root) {
        let detail = "this is the home folder, which is never supervised. Run it in a project.";
        return Some(Outcome::new(Status::HomeRefused, "home_root", detail));
    }
    match inspect(root, usize::MAX) {
        Ok(Layout::Legacy | Layout::Migrating) => None,
        Ok(Layout::Migrated) => {
            let marker = Marker::read(&root.join(NATIVE)).ok().flatten().unwrap_or_default();
            Some(published(Status::AlreadyMigrated, marker))
        }
        Ok(_) => Some(Outcome::new(Status::NotNeeded, "no_legacy_state", "")),
        Err(why) => Some(Outcome::new(Status::Conflict, "layout_conflict", why)),
    }
}

/// Why the source may still be written to.
fn live_work(root: &Path) -> Option<Outcome> {
    let old = match old_ledger::read(&root.join(LEGACY)) {
        Ok(old) => old,
        Err(error) => {
            let detail = format!("{error:#}. If no agent is at work here, rename that file and try again.");
            return Some(Outcome::new(Status::Deferred, "ledger_unreadable", detail));
        }
    };
    let project = Project::at(root.to_owned(), root.join(LEGACY));
    let ours: Vec<Turn> = smtw_supervise::live_sessions(&project).into_iter().map(|(_, turn)| turn).collect();
    let has_open_call = old.open_invocations > 0 || ours.iter().any(|turn| !turn.open_calls.is_empty());
    let mut turns = old.turns;
    turns.extend(ours.iter().map(|turn| turn.who.clone().unwrap_or_default().to_string()));
    let active_turn = match &turns[..] {
        [] => return None,
        [only] => only.clone(),
        several => format!("{} active", several.len()),
    };
    let code = if has_open_call { "open_invocation" } else { "active_turn" };
    let detail = format!(
        "{} may still be at work. Try again once that session has ended, or has been idle for 24 hours. Supervision \
         goes on from {LEGACY} meanwhile.",
        text::few(&turns, 3)
    );
    Some(Outcome { active_turn, ..Outcome::new(Status::Deferred, code, detail) })
}

fn remove_orphans(root: &Path) -> Result<()> {
    for name in staging_folders(root, usize::MAX)? {
        let (path, pid) = (root.join(&name), name[STAGING_PREFIX.len()..].split('-').next().unwrap_or_default());
        if !locks::is_in_use(&path, pid) {
            fs::remove_dir_all(path).with_context(|| format!("could not remove {name}"))?;
        }
    }
    Ok(())
}

fn copy_and_publish(root: &Path, staging: &Path, id: String, step: &mut dyn FnMut(Step)) -> Result<Outcome> {
    let legacy = root.join(LEGACY);
    step(Step::Manifest);
    let source = Manifest::of(&legacy)?;
    let mut marker = Marker {
        schema_version: 1,
        phase: "copying".into(),
        migration_id: id,
        owner_pid: std::process::id(),
        root: ".".into(),
        source: LEGACY.into(),
        target: NATIVE.into(),
        source_digest: source.digest(),
        source_file_count: source.files(),
        source_total_bytes: source.bytes(),
        started_at: now(),
        completed_at: String::new(),
        tool_version: env!("CARGO_PKG_VERSION").into(),
    };

    step(Step::Stage);
    smtw_project::state::prepare(staging)?;
    write_synced(&staging.join(marker::FILE), &marker)?;
    for item in &source.0 {
        step(Step::Copy);
        let (from, to) = (legacy.join(&item.path), staging.join(&item.path));
        let copied = if item.is_folder { files::create_private_dir(&to) } else { copy_file(&from, &to) };
        copied.with_context(|| format!("could not copy {}", item.path.display()))?;
    }

    step(Step::Verify);
    let is_faithful = Manifest::of(staging)? == source;
    for item in source.0.iter().filter(|item| item.is_folder) {
        sync_folder(&staging.join(&item.path));
    }
    step(Step::Mark);
    (marker.phase, marker.completed_at) = (marker::PUBLISHED.into(), now());
    write_synced(&staging.join(marker::FILE), &marker)?;
    sync_folder(staging);

    step(Step::Publish);
    // Our own hooks take no lock of the whole folder, so this look comes as late as it can.
    if Manifest::of(&legacy)? != source {
        let detail = format!("{LEGACY} changed while it was being copied. Try again when no agent is at work.");
        return Ok(Outcome::new(Status::Deferred, "source_changed", detail));
    }
    anyhow::ensure!(is_faithful, "the copy differs from {LEGACY}");
    fs::rename(staging, root.join(NATIVE)).with_context(|| format!("could not rename the copy to {NATIVE}"))?;
    sync_folder(root);
    Ok(published(Status::Migrated, marker))
}

fn published(status: Status, marker: Marker) -> Outcome {
    Outcome {
        migration_id: marker.migration_id,
        source_digest: marker.source_digest,
        file_count: marker.source_file_count,
        total_bytes: marker.source_total_bytes,
        published: true,
        ..Outcome::new(status, "", "")
    }
}

fn failure(step: Step, error: &anyhow::Error) -> Outcome {
    let kind = error.chain().find_map(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind);
    Outcome {
        failed_stage: format!("{step:?}").to_lowercase(),
        error_type: format!("{:?}", kind.unwrap_or(io::ErrorKind::InvalidData)),
        ..Outcome::new(
            Status::Failed,
            "migration_failed",
            format!("{error:#}. {LEGACY} is unchanged and still in use."),
        )
    }
}

fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let (mut source, mut copy) = (File::open(from)?, files::private().write(true).create_new(true).open(to)?);
    io::copy(&mut source, &mut copy)?;
    // Pruning goes by age.
    copy.set_modified(source.metadata()?.modified()?)?;
    copy.sync_all()
}

fn write_synced(path: &Path, value: &impl serde::Serialize) -> io::Result<()> {
    let file = files::private().write(true).create(true).truncate(true).open(path)?;
    serde_json::to_writer_pretty(&file, value)?;
    file.sync_all()
}

/// Windows and some file systems cannot do this, and then only a power cut can tell.
fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}

fn write_receipt(root: &Path, outcome: &Outcome) -> io::Result<()> {
    let mut receipt = outcome.to_json(root, false);
    (receipt["root"], receipt["schema_version"], receipt["recorded_at"]) = (json!("."), json!(1), json!(now()));
    let draft = root.join(NATIVE).join("receipt.tmp");
    write_synced(&draft, &receipt)?;
    fs::rename(draft, root.join(RECEIPT))
}

fn now() -> String {
    crate::reporting::history::iso(clock::now())
}

#[cfg(test)]
mod tests;
