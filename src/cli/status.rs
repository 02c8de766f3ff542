//! `smtw status`.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(args: Args) -> anyhow::Result<u8> {
    todo!()
}
