//! `smtw doctor`.

use super::{Root, print_json};
use crate::doctor;
use anyhow::Context;
use clap::builder::PossibleValuesParser;
use smtw_hosts::Host;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    root: Root,
    /// Examine this host alone
    #[arg(long, default_value = "auto", value_parser = host_names())]
    host: String,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

impl Args {
    pub(super) fn start(&self) -> anyhow::Result<PathBuf> {
        dunce::canonicalize(&self.root.root).with_context(|| format!("no folder {}", self.root.root.display()))
    }

    pub(super) fn host(&self) -> Option<Host> {
        Host::named(&self.host)
    }
}

/// `auto` and `unknown` both stand for every host that the project uses.
fn host_names() -> PossibleValuesParser {
    PossibleValuesParser::new(["auto"].into_iter().chain(Host::ALL.map(Host::name)).chain(["unknown"]))
}

pub fn run(args: Args) -> anyhow::Result<u8> {
    let diagnosis = doctor::examine(&args.start()?, args.host());
    if args.json {
        print_json(&diagnosis)?;
    } else {
        out!("{}", doctor::describe(&diagnosis));
    }
    Ok(diagnosis.exit_code)
}
