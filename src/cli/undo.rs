//! `smtw undo`.

use super::{Root, diff, print_json};
use anyhow::Result;
use serde_json::json;
use smtw_base::clock;
use smtw_base::text::{few, one_line};
use smtw_project::Project;
use smtw_project::ledger::Identity;
use smtw_project::stores::undo::{self, Entry, Restored};
use smtw_supervise::turns::TurnChanges;

#[derive(clap::Args)]
pub struct Args {
    /// The entry to restore (the latest, without it), or `list`
    id: Option<String>,
    /// List the entries, newest first, and restore nothing
    #[arg(long, conflicts_with = "id")]
    list: bool,
    /// Take back what the latest turn changed, sparing others' lines; ID then names a session
    #[arg(long, conflicts_with = "list")]
    turn: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    root: Root,
}

pub fn run(args: Args) -> Result<u8> {
    let project = args.root.open()?;
    let who = smtw_hosts::calling_session().unwrap_or_else(|| Identity {
        host: "terminal".into(),
        session: "-".into(),
        agent: "person".into(),
    });
    if args.turn {
        return take_turn_back(&project, &who, &args);
    }
    smtw_supervise::catch_up(&project)?;
    if args.list || args.id.as_deref() == Some("list") {
        let entries = undo::list(&project)?;
        if args.json {
            print_json(&entries.iter().map(describe).collect::<Vec<_>>())?;
        } else {
            print_list(&entries);
        }
        return Ok(0);
    }
    let Some(entry) = undo::find(&project, args.id.as_deref())? else {
        match &args.id {
            _ if args.json => print_json(&json!({"error": "not_found", "id": args.id}))?,
            Some(id) => outln!("No entry `{}`. `smtw undo list` shows what is saved.", one_line(id, 80)),
            None if undo::list(&project)?.is_empty() => print_list(&[]),
            None => outln!("Nothing that an agent destroyed here is saved. `smtw undo list` shows the other entries."),
        }
        return Ok(1);
    };
    let outcome = undo::restore(&project, &who, &entry, &format!("smtw undo {}", entry.id))?;
    if args.json {
        print_json(&outcome)?;
    } else {
        outln!("Entry {}, saved before: {}", entry.id, one_line(&entry.command, 100));
        print_outcome(&outcome, "Not restored");
    }
    Ok(u8::from(!outcome.failed.is_empty()))
}

fn take_turn_back(project: &Project, who: &Identity, args: &Args) -> Result<u8> {
    let chosen = diff::choose(project, args.id.as_deref())?;
    let changes = chosen.as_ref().map(|(ledger, span)| TurnChanges::of(project, ledger, *span)).transpose()?;
    let outcome = changes.as_ref().map(|changes| changes.take_back(who)).transpose()?.flatten();
    match &outcome {
        Some(outcome) if args.json => print_json(outcome)?,
        Some(outcome) => print_outcome(outcome, "Left as it is"),
        None if args.json => print_json(&json!({"error": "not_found", "id": args.id}))?,
        None => outln!("The latest turn changed no file."),
    }
    changes.iter().filter(|_| !args.json).for_each(diff::print_what_is_left_out);
    Ok(u8::from(outcome.is_none_or(|outcome| !outcome.failed.is_empty())))
}

fn describe(entry: &Entry) -> serde_json::Value {
    let files = entry.items.iter().map(|item| json!({"path": item.path, "bytes": item.bytes, "link": item.link}));
    json!({
        "id": entry.id,
        "saved_at": clock::timestamp(entry.at).to_string(),
        "identity": entry.identity,
        "command": entry.command,
        "files": files.collect::<Vec<_>>(),
        "too_large": entry.too_large,
        "worktree": Some(&entry.checkout).filter(|checkout| !checkout.is_empty()),
        "damage": entry.damage,
    })
}

fn print_list(entries: &[Entry]) {
    if entries.is_empty() {
        outln!("Nothing is saved. A copy is made when an agent is allowed to destroy or replace uncommitted work.");
    }
    for entry in entries {
        let when = clock::timestamp(entry.at).to_zoned_datetime(jiff::tz::TimeZone::system());
        outln!("{}  {}  {}", entry.id, when.strftime("%F %T"), one_line(&entry.command, 100));
        if !entry.items.is_empty() {
            outln!("          {}", few(entry.items.iter().map(|item| &item.path), 5));
        }
        if !entry.checkout.is_empty() {
            outln!("          in the worktree {}", one_line(&entry.checkout, 200));
        }
        if !entry.too_large.is_empty() {
            outln!("          too large to save: {}", few(&entry.too_large, 5));
        }
        if let Some(damage) = &entry.damage {
            outln!("          damaged: {}", one_line(damage, 200));
        }
    }
}

fn print_outcome(outcome: &Restored, failed: &str) {
    if !outcome.restored.is_empty() {
        outln!("Restored {}", few(&outcome.restored, 20));
    }
    if !outcome.removed.is_empty() {
        outln!("Removed {}", few(&outcome.removed, 20));
    }
    if !outcome.unchanged.is_empty() {
        outln!("Already as saved: {}. `smtw undo list` shows older entries.", few(&outcome.unchanged, 20));
    }
    for failure in &outcome.failed {
        outln!("{failed}: {} ({})", one_line(&failure.path, 200), one_line(&failure.reason, 300));
    }
    if let Some(id) = outcome.replaced_saved_as.as_ref().filter(|_| outcome.restored.len() + outcome.removed.len() > 0)
    {
        outln!("What this replaced is saved too: `smtw undo {id}` brings it back.");
    }
}
