//! `smtw brief`.

use super::{Root, print_json};
use crate::delegation::{Brief, Card, Target};
use anyhow::{Result, bail, ensure};
use smtw_base::text::printable;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A task card (JSON), in place of the next three flags
    #[arg(long, value_name = "FILE")]
    card: Option<PathBuf>,
    /// The paths that may be changed
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    paths: Vec<String>,
    /// The command that must pass
    #[arg(long, value_name = "COMMAND")]
    verify_cmd: Option<String>,
    /// The file to create when the work is done
    #[arg(long, value_name = "FILE")]
    sentinel: Option<String>,
    /// Who gets the task [default: the card's owner, or codex]
    #[arg(long, value_enum, ignore_case = true)]
    target: Option<Target>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    root: Root,
}

pub fn run(args: Args) -> Result<u8> {
    let mut brief = match terms(&args) {
        Ok(brief) => brief,
        Err(error) => {
            eprintln!("smtw: {}", printable(&format!("{error:#}")));
            return Ok(1);
        }
    };
    brief.target = args.target.unwrap_or(brief.target);
    let text = brief.text(args.root.open()?.config.language.unwrap_or_default());
    if args.json {
        let mut all = serde_json::to_value(&brief)?;
        all["text"] = text.into();
        print_json(&all)?;
    } else {
        outln!("{text}");
    }
    Ok(0)
}

fn terms(args: &Args) -> Result<Brief> {
    if let Some(file) = &args.card {
        let card = Card::read(file)?;
        ensure!(card.faults.is_empty(), "in the task card {}, {}", file.display(), card.faults.join("; "));
        return Ok(card.into());
    }
    let filled = |text: &String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
    let allowed_paths: Vec<String> = args.paths.iter().filter_map(filled).collect();
    match (args.verify_cmd.as_ref().and_then(filled), args.sentinel.as_ref().and_then(filled)) {
        (Some(verify), Some(sentinel)) if !allowed_paths.is_empty() => {
            Ok(Brief { allowed_paths, verify, sentinel, ..Brief::default() })
        }
        _ => bail!("give --card, or all of --paths, --verify-cmd and --sentinel"),
    }
}
