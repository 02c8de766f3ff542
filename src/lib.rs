//! smtw makes AI coding agents prove their work. The command line is the whole interface: see `docs/architecture.md`.

// `out!` and `outln!` survive a closed pipe.
#![cfg_attr(not(test), deny(clippy::print_stdout))]

#[macro_use]
extern crate smtw_base;

mod cli;
mod delegation;
mod demo;
mod doctor;
mod legacy;
mod replay;
mod reporting;
mod why;

#[cfg(test)]
mod fuzz;

/// Runs the command line that started this process.
pub fn run() -> std::process::ExitCode {
    cli::run().into()
}
