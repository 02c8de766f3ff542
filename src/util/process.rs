//! Running a child in its own process group, with a time limit.

use std::process::Command;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub timeout: Option<Duration>,
    /// Also copy the child's output to ours as it arrives.
    pub echo: bool,
    /// Keep standard error apart from standard output.
    pub split_stderr: bool,
    pub stdin: Option<Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled,
    TimedOut,
    /// The person pressed Ctrl-C. The caller should clean up and stop.
    Interrupted,
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub ending: Ending,
    pub output: String,
    /// Empty unless `split_stderr` was set.
    pub stderr: String,
    pub took: Duration,
}

/// A command that runs `line` in the platform's shell.
pub fn shell(line: &str) -> Command {
    todo!()
}

pub fn run(command: Command, options: &Options) -> std::io::Result<Finished> {
    todo!()
}
