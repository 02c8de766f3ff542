//! `smtw migrate`.

use super::{Root, print_json};
use crate::legacy::migrate::{self, Status};
use anyhow::{Context, Result};
use smtw_base::text::printable;
use smtw_project::find_root;
use smtw_project::state::{self, LEGACY, NATIVE};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    root: Root,
    /// Say what would happen, without writing or locking anything
    #[arg(long)]
    check: bool,
    /// How long to wait for another process's lock
    #[arg(long, default_value = "15", value_name = "SECONDS", value_parser = seconds)]
    lock_wait_seconds: Duration,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.trim().parse()?)?)
}

pub fn run(args: Args) -> Result<u8> {
    // No `Project`: a conflict is an answer here, and the config plays no part.
    let given = &args.root.root;
    let start = dunce::canonicalize(given).with_context(|| format!("no folder {}", given.display()))?;
    let root = if start.join(LEGACY).exists() { start } else { find_root(&start).unwrap_or(start) };
    let outcome = if args.check { migrate::check(&root) } else { migrate::run(&root, args.lock_wait_seconds) };
    if args.json {
        print_json(&outcome.to_json(&root, args.check))?;
        return Ok(outcome.status.exit_code());
    }
    let size = format!("{} files ({} bytes)", outcome.file_count, outcome.total_bytes);
    let summary = match outcome.status {
        Status::Ready => format!("`smtw migrate` would copy {size} from {LEGACY} to {NATIVE}."),
        Status::Migrated => format!("{size} copied to {NATIVE} and verified. {LEGACY} is kept as it was."),
        Status::AlreadyMigrated => format!("the state is in {NATIVE}. {}", outcome.detail),
        Status::NotNeeded => format!("there is no {LEGACY} here."),
        _ => outcome.detail.clone(),
    };
    outln!("{}: {}", outcome.result(), printable(summary.trim_end()));
    let layout = state::layout(&root);
    outln!("Layout {layout}, authority {}.", layout.authority().unwrap_or("none"));
    if outcome.status == Status::Migrated && uses_legacy_config(&root) {
        outln!("{LEGACY}/config.json is still the config. Write a .smtw.toml before you delete that folder.");
    }
    Ok(outcome.status.exit_code())
}

fn uses_legacy_config(root: &std::path::Path) -> bool {
    matches!(smtw_project::config::load(root), Ok(Some(found)) if found.source == smtw_project::config::Source::Legacy)
}
