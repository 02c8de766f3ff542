//! `smtw check`.

use super::{Root, print_json};
use crate::delegation::{self, Card, Finding, Judgement, Terms};
use anyhow::{Context, Result};
use serde_json::json;
use smtw_base::text::{few, one_line};
use smtw_base::{clock, files};
use smtw_project::Project;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    root: Root,
    /// Judge only this agent, host or session [default: the card's owner, or all]
    #[arg(long)]
    agent: Option<String>,
    /// Judge only work since this file was last written [default: the card]
    #[arg(long, value_name = "FILE")]
    since_file: Option<PathBuf>,
    /// Also hold the work to this task card
    #[arg(long, value_name = "FILE")]
    card: Option<PathBuf>,
    /// Fail if no hook recorded a session
    #[arg(long)]
    require_hooks: bool,
    /// Run the card's command now, or the checks of changes that no hook recorded
    #[arg(long)]
    run: bool,
    /// Lint changed styles and markup instead, and print JSON
    #[arg(long)]
    design: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let project = args.root.open()?;
    if args.design {
        let linted = smtw_supervise::discipline::check_design(&project, args.agent.as_deref())?;
        super::print_json(&linted)?;
        return Ok(u8::from(!linted.passed));
    }
    let (agent, judgement) = match terms(&project, &args) {
        Ok(terms) => (terms.agent.clone(), delegation::judge(&project, &terms)?),
        Err(error) => {
            let finding = Finding { code: "unreadable", session: None, message: format!("{error:#}") };
            (args.agent, Judgement { findings: vec![finding], ..Judgement::default() })
        }
    };
    let is_green = judgement.findings.is_empty();
    let (verdict, root) = (if is_green { "GREEN" } else { "RED" }, project.root.to_string_lossy());
    if args.json {
        let mut all = json!(judgement);
        (all["verdict"], all["root"], all["agent"]) = (json!(verdict), json!(root), json!(agent));
        print_json(&all)?;
    } else {
        // Scripts written for the Python tool match this line.
        outln!("fable-lite check: {verdict}");
        outln!("root: {}", one_line(&root, 1000));
        outln!("agent: {}", one_line(agent.as_deref().unwrap_or("all"), 200));
        outln!("changed: {}", if judgement.changed.is_empty() { "none".into() } else { few(&judgement.changed, 100) });
        print_list("findings", &judgement.findings);
        print_list("notes", &judgement.notes);
    }
    Ok(u8::from(!is_green))
}

fn print_list(heading: &str, findings: &[Finding]) {
    if !findings.is_empty() {
        outln!("{heading}:");
    }
    for Finding { code, session, message } in findings {
        let session = session.as_ref().map(|session| format!(" ({session})")).unwrap_or_default();
        outln!("- {}", one_line(&format!("{code}{session}: {message}"), 3000));
    }
}

fn terms(project: &Project, args: &Args) -> Result<Terms> {
    // A relative path is from here, or else from the root.
    let locate = |path: &PathBuf| if path.exists() { path.clone() } else { project.root.join(path) };
    let card = args.card.as_ref().map(|path| Card::read(&locate(path))).transpose()?;
    let mut terms = Terms { require_hooks: args.require_hooks, run: args.run, ..Terms::default() };
    if let Some(card) = &card {
        (terms.since, terms.agent) = (card.written, Some(card.owner.clone()).filter(|owner| !owner.is_empty()));
        terms.paperwork.push(project.relative(&card.file));
        // A deliverable that is among the allowed paths may be code, and is judged as work.
        let is_paperwork = |path: &String| !card.allowed.holds(path) || *path == card.sentinel;
        terms
            .paperwork
            .extend(card.deliverables().map(|path| project.relative(&project.root.join(path))).filter(is_paperwork));
    }
    if let Some(marker) = args.since_file.as_ref().map(locate) {
        let modified = marker.metadata().and_then(|file| file.modified());
        terms.since = clock::micros(modified.with_context(|| format!("{} cannot be read", marker.display()))?);
        terms.paperwork.push(project.relative(&files::resolve(&std::path::absolute(marker)?)));
    }
    let agent = args.agent.as_deref().map(str::trim).filter(|agent| !agent.is_empty()).map(str::to_owned);
    Ok(Terms { agent: agent.or(terms.agent), card, ..terms })
}
