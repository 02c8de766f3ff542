//! `smtw why`.

use super::waive::from_root;
use super::{Root, print_json};
use crate::why;
use anyhow::{Result, ensure};
use serde_json::json;
use smtw_base::paths;
use smtw_base::redact::redact;
use smtw_base::text::{one_line, printable};
use smtw_project::Project;
use smtw_supervise::{Decision, FileState};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// Show this file's check, and what covers it
    #[arg(group = "question")]
    file: Option<PathBuf>,
    /// Show the guard's answer for this line, running nothing
    #[arg(long, value_name = "LINE", group = "question")]
    command: Option<String>,
    /// Record the latest block as wrong, and show how to stop it for good
    #[arg(long, group = "question")]
    wrong: bool,
    #[command(flatten)]
    root: Root,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let project = args.root.open()?;
    match (&args.file, &args.command) {
        (Some(file), _) => of_file(&project, file, args.json),
        (_, Some(line)) => of_command(&project, line, args.json),
        _ => of_latest(&project, args.wrong, args.json),
    }
}

fn of_latest(project: &Project, is_wrong: bool, json: bool) -> Result<u8> {
    let Some(refusal) = why::latest(project)? else {
        outln!("{}", if json { "null" } else { "No block or denial is on record here." });
        return Ok(1);
    };
    match (is_wrong.then(|| why::dispute(project, &refusal)).transpose()?, json) {
        (Some(dispute), true) => print_json(&dispute)?,
        (Some(dispute), false) => outln!("{}", dispute.text(&refusal)),
        (None, true) => print_json(&refusal)?,
        (None, false) => outln!("{}", refusal.text()),
    }
    Ok(0)
}

fn of_file(project: &Project, file: &Path, json: bool) -> Result<u8> {
    let path = from_root(project, file)?;
    let on_disk = paths::on_disk(&project.root, &path);
    ensure!(!paths::is_outside(&path), "{} is outside the project", file.display());
    ensure!(!on_disk.is_dir(), "{} is a folder. Name a file, or run `smtw status`", file.display());
    let standing = smtw_supervise::file_standings(project, &[path])?.remove(0);
    let is_owed = matches!(standing.state, FileState::Owed { .. });
    ensure!(is_owed || on_disk.symlink_metadata().is_ok(), "there is no file {}", file.display());
    if json {
        print_json(&standing)?;
    } else {
        let mut lines = vec![standing.path.clone()];
        lines.extend(standing.checks.iter().map(|line| format!("  check    {}", redact(line))));
        lines.push(format!("  state    {}", standing.state.describe()));
        match &standing.state {
            FileState::Owed { command: Some(line), .. } => lines.push(format!("  run      {}", redact(line))),
            FileState::Covered { by, .. } => lines.push(format!("  passed   {}", by.at)),
            _ => {}
        }
        outln!("{}", printable(&lines.join("\n")));
    }
    Ok(u8::from(is_owed))
}

fn of_command(project: &Project, line: &str, json: bool) -> Result<u8> {
    let cwd = &super::working_folder(project)?;
    let session = smtw_supervise::session_of_command(project)?;
    let answer = smtw_supervise::guard_answer(project, session.as_ref(), line, cwd);
    let lang = project.config.language.unwrap_or_default();
    let is_allowed = answer.decision == Decision::Allow;
    let verdict = |allows| if allows { "allowed" } else { "denied" };
    let rows = answer.findings.iter().map(|finding| (redact(&finding.target), &finding.row));
    if json {
        let steps = rows.map(|(target, row)| {
            json!({"target": target, "code": row.code(), "allows": row.allows(), "reason": redact(&row.reason(lang))})
        });
        print_json(
            &json!({"allowed": is_allowed, "message": redact(&answer.message), "steps": Vec::from_iter(steps)}),
        )?;
    } else {
        outln!("An agent that ran this would be {}.", verdict(is_allowed));
        for (target, row) in rows {
            let reason = [&*target, &redact(&row.reason(lang))].join(": ");
            outln!("  {:<8} {}", verdict(row.allows()), one_line(reason.trim_start_matches(": "), 600));
        }
    }
    Ok(u8::from(!is_allowed))
}
