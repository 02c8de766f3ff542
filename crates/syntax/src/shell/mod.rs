//! What a command line will run, worked out without running it.
//!
//! Each dialect is parsed into one syntax tree, which `follow` walks along every route that the shell could take.

mod bash;
mod follow;
mod limits;
mod options;
mod parser;
mod readers;
mod step;
mod syntax;
#[cfg(test)]
mod tests;
mod windows;
mod world;
mod wrappers;

pub use bash::unescape;
pub use follow::{StepSet, is_shell, is_shell_script};
pub use options::{Options, listed};
pub use readers::only_reads;
pub use step::{Dialect, Line, Place, Redirect, Step, UNKNOWN, Unreadable, Word};
pub use world::{Entry, Presence, World, compile_pattern, matches_name};

use std::path::Path;

/// The steps of a line that starts in `cwd`, in the order in which they run.
pub fn read(line: &str, dialect: Dialect, cwd: &Path) -> Result<Vec<Step>, Unreadable> {
    limits::check_size(line)?;
    Line::new(line, dialect, cwd).read()
}

/// Whether these words are a shell or a wrapper, which reading them as a line would see through.
pub fn starts_another(argv: &[Word]) -> bool {
    let program = argv.first().map_or("", |first| step::program_name(first.text()));
    is_shell(program) || program == "xargs" || wrappers::unwrap(argv).is_some()
}
