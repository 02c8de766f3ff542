//! What a command line will run, worked out without running it.

use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Posix,
    PowerShell,
    Cmd,
}

/// One simple command, with wrappers and nested shells seen through.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// The program and its arguments, expanded.
    pub argv: Vec<Word>,
    /// The wrappers that were taken off the front, such as `["uv", "run"]`.
    pub wrappers: Vec<String>,
    /// Variables set for this command, by a prefix, `env` or an earlier `export`.
    pub env: Vec<(String, String)>,
    /// Absolute. `None` after a `cd` to somewhere unknown.
    pub cwd: Option<PathBuf>,
    /// If the whole line exits 0, then this step ran and exited 0.
    pub status_reaches: bool,
    /// Nothing that could fail runs after it, so the line's non-zero status is this step's if the step ran at all.
    pub ends_line: bool,
    /// The later commands of its pipeline, which may filter its output.
    pub piped_to: Vec<Vec<String>>,
    /// The file that its standard output goes to, instead of the host.
    pub stdout_to: Option<PathBuf>,
    /// Started with `&`, and never waited for.
    pub background: bool,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Word {
    Known(String),
    /// Its value cannot be worked out. Holds the source text.
    Unknown(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Place {
    #[default]
    Here,
    /// `launcher` is the whole `docker` or `podman` command up to the program.
    Container {
        launcher: Vec<String>,
    },
    Remote {
        host: String,
    },
}

/// A line that cannot be parsed, or is past a limit.
#[derive(Clone, Debug)]
pub struct Unreadable(pub String);

impl Word {
    pub fn text(&self) -> &str {
        match self {
            Self::Known(text) | Self::Unknown(text) => text,
        }
    }
}

/// The steps of a line that starts in `cwd`, in the order in which they run.
pub fn read(line: &str, dialect: Dialect, cwd: &Path) -> Result<Vec<Step>, Unreadable> {
    todo!()
}
