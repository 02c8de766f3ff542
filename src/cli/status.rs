//! `smtw status`.

use super::print_json;
use crate::doctor::Status;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    common: super::doctor::Args,
    /// One line for a status bar; always exits 0
    #[arg(long, conflicts_with = "json")]
    short: bool,
}

pub fn run(args: Args) -> anyhow::Result<u8> {
    let status = Status::of(&args.common.start()?, args.common.host());
    if args.short {
        outln!("{}", status.short());
        return Ok(0);
    }
    if args.common.json {
        print_json(&status)?;
    } else {
        out!("{}", status.describe());
    }
    Ok(status.exit_code)
}
