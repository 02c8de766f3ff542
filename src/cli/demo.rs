//! `smtw demo`.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<u8> {
    crate::demo::play().map(|all_right| u8::from(!all_right))
}
