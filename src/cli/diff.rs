//! `smtw diff`.

use super::{Root, print_json};
use anyhow::{Result, ensure};
use serde_json::json;
use smtw_base::text::{few, one_line, printable};
use smtw_project::Project;
use smtw_project::ledger::Ledger;
use smtw_supervise::turns::{self, Span, TurnChanges};

#[derive(clap::Args)]
pub struct Args {
    /// Part of a session's id [default: the calling session, or else the latest]
    id: Option<String>,
    /// Show the whole session instead of its latest turn
    #[arg(long)]
    session: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    root: Root,
}

pub fn run(args: Args) -> Result<u8> {
    let project = args.root.open()?;
    let Some((ledger, span)) = choose(&project, args.id.as_deref())? else {
        if args.json {
            print_json(&json!({"session": null, "files": [], "changed_by_git": []}))?;
        } else {
            outln!("No session is on record yet.");
        }
        return Ok(0);
    };
    let changes = TurnChanges::of(&project, &ledger, if args.session { Span::Session } else { span })?;
    let files = changes.diffs();
    if args.json {
        print_json(&json!({"session": ledger.name, "files": files, "changed_by_git": changes.changed_by_git()}))?;
        return Ok(0);
    }
    for file in &files {
        match &file.diff {
            Some(diff) => smtw_base::output::print(diff.split("\r\n").map(printable).collect::<Vec<_>>().join("\r\n")),
            None => {
                let why = file.not_shown.unwrap_or_default();
                outln!("{} was {} (not shown: {why})", one_line(&file.path, 1000), file.status);
            }
        }
    }
    if files.is_empty() {
        outln!("The {} changed no file.", if args.session { "session" } else { "latest turn" });
    }
    print_what_is_left_out(&changes);
    Ok(0)
}

/// The session that `id` names, or the calling one, or the latest, and which of its turns is meant.
pub fn choose(project: &Project, id: Option<&str>) -> Result<Option<(Ledger, Span)>> {
    if let Some(id) = id {
        // An identity is `host:session:agent`.
        let id = id.split(':').nth(1).unwrap_or(id);
        let mut ledgers = Ledger::all(&project.state);
        ledgers.retain(|ledger| ledger.name.contains(id));
        ensure!(ledgers.len() == 1, "{} sessions match `{id}`; `smtw log --list` shows them all", ledgers.len());
        return Ok(ledgers.pop().map(|ledger| (ledger, Span::LatestTurn)));
    }
    let calling = smtw_supervise::session_of_command(project)?.map(|session| (session.ledger, Span::ThisTurnOrLast));
    Ok(calling.or_else(|| turns::latest_session(project).map(|ledger| (ledger, Span::LatestTurn))))
}

pub fn print_what_is_left_out(changes: &TurnChanges) {
    if !changes.changed_by_git().is_empty() {
        outln!("Left out, because a checkout, pull or merge changed them: {}", few(changes.changed_by_git(), 5));
    }
    for worktree in changes.other_worktrees() {
        outln!(
            "The session also worked in {}. Add `--root` with that folder for its changes.",
            one_line(&worktree, 200)
        );
    }
}
