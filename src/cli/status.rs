//! `smtw status`.

pub use super::doctor::Args;
use super::print_json;
use crate::doctor::Status;

pub fn run(args: Args) -> anyhow::Result<u8> {
    let status = Status::of(&args.start()?, args.host());
    if args.json {
        print_json(&status)?;
    } else {
        out!("{}", status.describe());
    }
    Ok(status.exit_code)
}
