//! `smtw doctor`.

use super::{Root, print_json};
use crate::doctor;
use crate::hosts::Host;
use anyhow::Context;
use clap::builder::PossibleValuesParser;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    root: Root,
    /// Examine this host alone, and ask its program for its version
    #[arg(long, default_value = "auto", value_parser = host_names())]
    host: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// `auto` and `unknown` both stand for every host that the project uses.
pub fn host_names() -> PossibleValuesParser {
    PossibleValuesParser::new(["auto"].into_iter().chain(Host::ALL.map(Host::name)).chain(["unknown"]))
}

pub fn run(args: Args) -> anyhow::Result<u8> {
    let start = &args.root.root;
    let start = dunce::canonicalize(start).with_context(|| format!("no folder {}", start.display()))?;
    let diagnosis = doctor::examine(&start, Host::named(&args.host));
    if args.json {
        print_json(&diagnosis)?;
    } else {
        print!("{}", doctor::describe(&diagnosis));
    }
    Ok(diagnosis.exit_code)
}
