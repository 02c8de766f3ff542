//! The config, the environment and the state folder.

use super::Findings;
use super::records::RecordsReport;
use crate::legacy::migrate::{self, Status};
use serde::Serialize;
use sha2::{Digest, Sha256};
use smtw_base::{files, git};
use smtw_project::config::{self, Found, Source};
use smtw_project::state::{self, Layout};
use smtw_project::stores::quarantine;
use smtw_project::{Project, config_folder, find_root};
use std::path::Path;

#[derive(Serialize)]
pub struct ProjectReport {
    pub activation_status: &'static str,
    pub config_source: &'static str,
    config_digest: Option<String>,
    runtime_env_source: &'static str,
    env_conflict: bool,
    env_conflict_keys: Vec<String>,
    pub state_layout: Layout,
    pub authoritative_state_dir: String,
    migration_readiness: Status,
    pub quarantine_count: usize,
    quarantine_bytes: u64,
    #[serde(flatten)]
    pub records: RecordsReport,
    /// With the default config if there is no valid one.
    #[serde(skip)]
    pub opened: Project,
}

impl ProjectReport {
    pub fn of(root: &Path, findings: &mut Findings) -> Self {
        let loaded = config::in_force(&config_folder(root));
        let is_home = std::env::home_dir().is_some_and(|home| files::resolve(&home) == root);
        let inactive = match &loaded {
            _ if is_home => Some("The home folder is never supervised. Run this inside a project.".into()),
            Ok(None) => Some("This project has no config, so the hooks do nothing. Run `smtw init`.".into()),
            Ok(Some(found)) if found.source == Source::User && find_root(root).is_none() => {
                Some("Your own config covers git repositories, and this folder is not in one. Run `smtw init`.".into())
            }
            Ok(Some(found)) if !found.config.supervision => {
                Some(format!("{} says `supervision = false`, so the hooks do nothing.", found.source.file()))
            }
            _ => None,
        };
        let activation_status =
            if loaded.is_err() { "unsafe" } else { inactive.as_ref().map_or("active", |_| "inactive") };
        findings.actions.extend(inactive);
        let (source, found) = match loaded {
            Ok(found) => (found.as_ref().map(|found| found.source), found),
            Err(error) => {
                let error = format!("{error:#}");
                let source =
                    Source::ALL.into_iter().chain([Source::User]).find(|source| error.starts_with(source.file()));
                findings.errors.push(error);
                (source, None)
            }
        };

        findings.errors.extend(state::environment_conflict());
        let conflicting = state::conflicting_variables();
        let folder = state::folder(root).map_err(|error| findings.errors.push(format!("{error:#}")));
        let folder = folder.unwrap_or_else(|()| root.join(state::NATIVE));
        if activation_status == "active" {
            check_machine(root, &folder, findings);
        }
        let migration = migrate::check(root);
        match migration.status {
            Status::Ready => findings.actions.push(format!("State is still in {}. Run `smtw migrate`.", state::LEGACY)),
            Status::Deferred => findings.actions.push(format!("`smtw migrate` has to wait: {}", migration.detail)),
            _ => {}
        }
        let (quarantine_count, quarantine_bytes) = quarantine::usage(&folder);
        let config = found.as_ref().map(|found| found.config.clone()).unwrap_or_default();
        findings.warnings.extend(found.iter().flat_map(unknown_keys));
        if source == Some(Source::Dedicated) && Source::Pyproject.is_in(&config_folder(root)) {
            let hidden = "[tool.smtw] in pyproject.toml is not read, because .smtw.toml exists. Keep one of them.";
            findings.warnings.push(hidden.into());
        }
        let opened = Project { config, ..Project::at(root.into(), folder.clone()) };
        Self {
            records: RecordsReport::of(&opened, findings),
            opened,
            activation_status,
            config_source: source.map_or("absent", Source::name),
            config_digest: found.map(digest),
            runtime_env_source: environment_source(),
            env_conflict: !conflicting.is_empty(),
            env_conflict_keys: conflicting.iter().map(|name| name.trim_start_matches("SMTW_").into()).collect(),
            state_layout: state::layout(root),
            authoritative_state_dir: folder.to_string_lossy().into(),
            migration_readiness: migration.status,
            quarantine_count,
            quarantine_bytes,
        }
    }
}

fn check_machine(root: &Path, state: &Path, findings: &mut Findings) {
    let folder = if state.is_dir() { state } else { root };
    if let Err(error) = tempfile::tempfile_in(folder).and_then(|mut file| std::io::Write::write_all(&mut file, b"\n")) {
        findings.errors.push(format!(
            "Nothing can be recorded in {}: {}. Make it writable.",
            folder.display(),
            error.kind()
        ));
    }
    if git::text(root, ["--version"]).is_err() {
        findings.warnings.push("git is not on PATH, so committed work cannot be told from uncommitted.".into());
    } else if git::text(root, ["rev-parse", "--git-dir"])
        .is_err_and(|error| error.to_string().contains("safe.directory"))
    {
        findings.actions.push(format!(
            "git refuses to read this repository, which another user owns, so nothing counts as committed. If you \
             trust it, run: git config --global --add safe.directory {}",
            smtw_base::text::quote(&root.to_string_lossy())
        ));
    }
}

/// Hooks accept them, so a misspelt key does nothing without a word.
fn unknown_keys(found: &Found) -> Vec<String> {
    let known = serde_json::to_value(&found.config).unwrap_or_default();
    let unknown = found.raw.as_object().into_iter().flatten().filter(|(key, _)| known.get(key).is_none());
    unknown.map(|(key, _)| format!("{} has the key `{key}`, which smtw does not read.", found.source.file())).collect()
}

fn digest(mut found: Found) -> String {
    found.raw.sort_all_objects();
    hex::encode(Sha256::digest(found.raw.to_string()))
}

/// Whether our variables are set by their new names or their old.
fn environment_source() -> &'static str {
    let names: Vec<String> = std::env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned()).collect();
    let is_set = |name: String| names.contains(&name);
    let mut sources = names.iter().filter_map(|name| match name.strip_prefix("FABLE_LITE_") {
        Some(rest) => (!is_set(format!("SMTW_{rest}"))).then_some("legacy"),
        None => name.starts_with("SMTW_").then_some("canonical"),
    });
    match sources.next() {
        Some(first) if sources.all(|source| source == first) => first,
        Some(_) => "mixed",
        None => "absent",
    }
}
