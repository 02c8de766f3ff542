//! Which project, and which of its worktrees, an event belongs to.

use anyhow::Result;
use smtw_base::{files, git};
use smtw_hosts::{Event, Kind, Tool};
use smtw_project::ledger::{Ledger, Record, Turn};
use smtw_project::state;
use smtw_project::{config_folder, find_root};
use smtw_syntax::shell;
use std::path::{Path, PathBuf};

/// The project that the session started in, unless the agent now stands in a linked worktree.
pub fn home_of(event: &Event) -> Option<PathBuf> {
    let root_of = |dir: &Path| {
        let dir = files::resolve(dir);
        // A session outlives the removal of its config, and outside git only its state shows where it was.
        find_root(&dir).or_else(|| dir.ancestors().find(|dir| dir.join(state::NATIVE).is_dir()).map(Path::to_owned))
    };
    let here = root_of(&event.cwd);
    let root = match event.started_in.as_deref().filter(|&start| start != event.cwd) {
        Some(start) if !here.as_deref().is_some_and(git::is_linked_worktree) => root_of(start)
            .filter(|root| here.is_none() || smtw_project::config::is_present(&config_folder(root)))
            .or(here),
        _ => here,
    };
    root.filter(|root| std::env::home_dir().is_none_or(|home| files::resolve(&home) != *root))
}

/// Another worktree of the same repository, if a call does all its work there.
pub fn worktree_of_call(event: &Event, home: &Path) -> Option<PathBuf> {
    let (Kind::BeforeTool(call) | Kind::AfterTool(call, _)) = &event.kind else { return None };
    let common = Some(common_git_dir(home)).filter(|common| common.join("worktrees").exists())?;
    let place = match &call.tool {
        Tool::Edit(edits) => edits.first()?.path.clone(),
        Tool::Shell { line, dialect, cwd, .. } => shell::read(line, *dialect, cwd).ok()?.pop()?.cwd?,
        Tool::Harmless | Tool::Unknown { .. } => return None,
    };
    find_root(&files::resolve(&place)).filter(|root| root != home && common_git_dir(root) == common)
}

fn common_git_dir(root: &Path) -> PathBuf {
    git::shared_dir(root).map_or_else(|| root.join(".git"), |shared| files::resolve(&shared))
}

/// Lets the session's stop find the worktree again.
pub fn note_visit(event: &Event, home: &Path, worktree: &Path) -> Result<()> {
    let ledger = Ledger::of(&state::folder(home)?, &event.who.host, &event.who.session);
    let worktree = pathdiff::diff_paths(worktree, home).unwrap_or_default().to_string_lossy().into_owned();
    let turn = ledger.fold::<Turn>()?.state;
    if turn.who.is_some() && !turn.worktrees.contains(&worktree) {
        ledger.append(&event.who.agent, [Record::Visited { worktree }])?;
    }
    Ok(())
}
