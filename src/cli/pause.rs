//! `smtw pause` and `smtw resume`.

use super::{Root, require_person};
use anyhow::{Context, Result};
use smtw_base::clock;
use smtw_supervise::pause;

#[derive(clap::Args)]
pub struct Args {
    /// For how long
    #[arg(default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..=7 * 24 * 60))]
    minutes: u32,
    #[command(flatten)]
    root: Root,
}

pub fn pause(args: Args) -> Result<u8> {
    require_person("pause")?;
    let end = pause::begin(&args.root.open()?, args.minutes).context("could not record the pause")?;
    outln!("No stop is sent back until {}. The guard stays on. To end it sooner: smtw resume", clock::local(end));
    Ok(0)
}

pub fn resume(root: Root) -> Result<u8> {
    let was_paused = pause::end(&root.open()?).context("could not end the pause")?;
    outln!("{}", if was_paused { "The pause is over. What was owed is still owed." } else { "There was no pause." });
    Ok(0)
}
