//! Which files the work under judgement changed.

use crate::reporting::history::review::Reviewed;
use anyhow::Result;
use smtw_base::clock::{self, Micros};
use smtw_base::git;
use smtw_project::Project;
use smtw_project::ledger::{Turn, Work};
use smtw_project::state::{LEGACY, NATIVE};
use std::collections::BTreeSet;

/// Whether `--agent` means this session: by its agent, host, id or whole identity.
pub fn is_of(agent: &str, turn: &Turn) -> bool {
    let Some(who) = &turn.who else { return false };
    let host = match agent.to_lowercase().as_str() {
        "claude" | "claude-ultracode" => "claude_code".to_owned(),
        "agy" => "antigravity".to_owned(),
        other => other.to_owned(),
    };
    who.host == host || who.agent.eq_ignore_ascii_case(agent) || who.session == agent || who.to_string() == agent
}

/// What a session changed since that time, and has not put back.
pub fn by_session(work: &Work, since: Micros) -> impl Iterator<Item = &str> {
    let changed =
        work.changed().filter(move |(_, file)| file.versions.iter().any(|it| it.by.is_owed() && it.when >= since));
    changed.map(|(path, _)| path)
}

/// Uncommitted files that no session in `sessions` wrote. Deleted ones have no time, so they always count. With no
/// session at all, so does what was committed since a time that is given.
pub fn unrecorded(project: &Project, sessions: &[&Reviewed], since: Micros) -> Result<BTreeSet<String>> {
    let is_recent = |path: &str| {
        let modified = project.root.join(path).symlink_metadata().and_then(|file| file.modified());
        modified.map_or(true, |time| clock::micros(time) >= since)
    };
    let is_recorded = |path: &str| {
        let mut latest = sessions.iter().filter_map(|session| session.work.files.get(path)?.versions.last());
        latest.any(|version| version.by.is_own())
    };
    let is_ours = |path: &str| {
        let top = path.split('/').next().unwrap_or(path);
        top.starts_with(NATIVE) || top == LEGACY || smtw_hosts::is_settings_file(&project.root.join(path))
    };
    let mut paths = match git::uncommitted(&project.root) {
        Ok(paths) => paths,
        Err(error) if project.root.join(".git").exists() => return Err(error),
        Err(_) => Vec::new(),
    };
    if sessions.is_empty() && since > 0 {
        let since = format!("--since=@{} +0000", since / clock::SECOND);
        let log = ["log", "-z", "--format=", "--name-only", "--no-renames", "--relative", "--diff-filter=d", &since];
        // It fails before the first commit, and outside git.
        paths.extend(
            git::list(&project.root, log).into_iter().flatten().filter(|path| project.root.join(path).exists()),
        );
    }
    Ok(paths
        .into_iter()
        .filter(|path| !path.is_empty() && !is_ours(path) && is_recent(path) && !is_recorded(path))
        .collect())
}
