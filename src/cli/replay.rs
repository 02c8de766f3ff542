//! `smtw replay`.

use super::{Root, print_json};
use crate::replay;
use anyhow::{Context, Result, ensure};
use smtw_hosts::{Environment, transcripts};
use smtw_project::find_root;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Transcripts, or folders of them [default: this project's, from where the hosts keep them]
    #[arg(value_name = "PATH", conflicts_with = "all")]
    paths: Vec<PathBuf>,
    /// Read the sessions of every project
    #[arg(long)]
    all: bool,
    /// How many cases to show
    #[arg(long, default_value_t = 10, value_name = "N")]
    limit: usize,
    #[command(flatten)]
    root: Root,
    /// Print JSON, with every case
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let is_named = !args.paths.is_empty();
    let mut places = if is_named { args.paths } else { transcripts::folders(&Environment::current()) };
    places.retain(|place| is_named || place.exists());
    let start = &args.root.root;
    let start = dunce::canonicalize(start).with_context(|| format!("no folder {}", start.display()))?;
    let project = (!is_named && !args.all).then(|| find_root(&start).unwrap_or(start));

    let summary = replay::play(&replay::transcripts_in(&places)?, project.as_deref());
    let is_empty = summary.sessions == 0 && summary.errors.is_empty();
    ensure!(!(is_named && is_empty), "found no Claude Code or Codex transcript there");
    if args.json {
        print_json(&summary)?;
    } else if is_empty && args.all {
        outln!("Found no Claude Code or Codex session. If you keep transcripts elsewhere: smtw replay PATH");
    } else if is_empty {
        outln!("Found no Claude Code or Codex session of this project. For every project: smtw replay --all");
    } else {
        out!("{}", summary.text(args.limit));
    }
    Ok(if summary.errors.is_empty() { u8::from(!summary.findings.is_empty()) } else { 2 })
}
