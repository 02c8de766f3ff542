//! Which project, and which of its worktrees, an event belongs to.

use anyhow::Result;
use smtw_base::{files, git};
use smtw_hosts::{Event, Kind, Tool};
use smtw_project::ledger::{Ledger, Record, Turn, Work};
use smtw_project::state;
use smtw_project::{config_folder, find_root};
use smtw_syntax::prose::Request;
use smtw_syntax::shell;
use std::path::{Path, PathBuf};

/// The project that the session started in, unless the agent now stands in a linked worktree.
pub fn home_of(event: &Event) -> Option<PathBuf> {
    let here = root_of(&event.cwd);
    let root = match event.started_in.as_deref().filter(|&start| start != event.cwd) {
        Some(start) if here.as_deref().and_then(main_checkout).is_none() => root_of(start)
            .filter(|root| here.is_none() || smtw_project::config::is_present(&config_folder(root)))
            .or(here),
        _ => here,
    };
    root.filter(|root| std::env::home_dir().is_none_or(|home| files::resolve(&home) != *root))
}

fn root_of(dir: &Path) -> Option<PathBuf> {
    let dir = files::resolve(dir);
    // A session outlives the removal of its config, and outside git only its state shows where it was.
    find_root(&dir).or_else(|| dir.ancestors().find(|dir| dir.join(state::NATIVE).is_dir()).map(Path::to_owned))
}

/// The checkout that a linked git worktree, or a Jujutsu workspace, belongs to.
pub fn main_checkout(root: &Path) -> Option<PathBuf> {
    if git::is_linked_worktree(root) {
        return files::resolve(&git::shared_dir(root)?).parent().map(Path::to_owned);
    }
    let store = files::read_text(&root.join(".jj/repo")).ok()?;
    files::resolve(&root.join(".jj").join(store.trim())).ancestors().nth(2).map(Path::to_owned)
}

fn repository_of(root: &Path) -> PathBuf {
    main_checkout(root).unwrap_or_else(|| root.to_owned())
}

/// Another worktree of the same repository, if a call does all its work there.
pub fn worktree_of_call(event: &Event, home: &Path) -> Option<PathBuf> {
    let (Kind::BeforeTool(call) | Kind::AfterTool(call, _)) = &event.kind else { return None };
    let repository = repository_of(home);
    if repository == home && !home.join(".git/worktrees").exists() && !home.join(".jj").exists() {
        return None;
    }
    let place = match &call.tool {
        Tool::Edit(edits) => edits.first()?.path.clone(),
        Tool::Shell { line, dialect, cwd, .. } => shell::read(line, *dialect, cwd).ok()?.pop()?.cwd?,
        Tool::Harmless | Tool::Unknown { .. } => return None,
    };
    find_root(&files::resolve(&place)).filter(|root| root != home && repository_of(root) == repository)
}

/// An agent that now stands in a worktree still answers for where it started, and for this place once it leaves.
pub fn note_move(event: &Event, home: &Path) -> Result<()> {
    let is_call = matches!(event.kind, Kind::BeforeTool(_) | Kind::AfterTool(..));
    let start = event.started_in.as_deref().filter(|&start| is_call && start != home && start != event.cwd);
    let Some(start) = start.and_then(root_of).filter(|start| start != home) else { return Ok(()) };
    if repository_of(&start) == repository_of(home) {
        note_visit(event, &start, home)?;
        let has_a_record = Ledger::of(&state::folder(&start)?, &event.who.host, &event.who.session).path().exists();
        if has_a_record && !event.is_subagent {
            note_visit(event, home, &start)?;
        }
    }
    Ok(())
}

/// Lets the session's stop find the worktree again.
pub fn note_visit(event: &Event, home: &Path, worktree: &Path) -> Result<()> {
    let ledger = Ledger::of(&state::folder(home)?, &event.who.host, &event.who.session);
    let place = pathdiff::diff_paths(worktree, home).unwrap_or_default().to_string_lossy().into_owned();
    let turn = ledger.fold::<Turn>()?.state;
    if turn.who.is_none() || turn.worktrees.contains(&place) {
        return Ok(());
    }
    ledger.append(&event.who.agent, [Record::Visited { worktree: place }])?;
    // What the person asked for in this turn holds there too.
    let there = Ledger::of(&state::folder(worktree)?, &event.who.host, &event.who.session);
    if let Some(text) = ledger.fold::<Work>()?.state.prompts.pop().filter(|_| !there.path().exists()) {
        let request = Request { forbids_checks: turn.checks_forbidden, lang: Some(turn.lang), ..turn.request };
        there.append("", [Record::Prompt { turn: turn.id, text, request }])?;
    }
    Ok(())
}
