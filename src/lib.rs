//! smtw makes AI coding agents prove their work. The command line is the whole interface: see `docs/architecture.md`.

// `out!` and `outln!` survive a closed pipe.
#![cfg_attr(not(test), deny(clippy::print_stdout))]

#[macro_use]
mod util;

mod checks;
mod cli;
mod config;
mod delegation;
mod demo;
mod discipline;
mod doctor;
mod gates;
mod guard;
mod history;
mod hosts;
mod integrity;
mod language;
mod ledger;
mod phases;
mod policy;
mod programs;
mod project;
mod report;
mod runners;
mod shell;
mod sim;
mod state;
mod stores;
mod supervise;
mod testmodel;
mod timeline;
mod tree;

#[cfg(test)]
mod fuzz;

/// Runs the command line that started this process.
pub fn run() -> std::process::ExitCode {
    cli::run().into()
}
