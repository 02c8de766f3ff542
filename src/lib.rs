//! smtw makes AI coding agents prove their work. The command line is the whole interface: see `docs/architecture.md`.
#![allow(dead_code, unused_variables)]

#[macro_use]
mod util;

mod checks;

mod cli;

mod config;

mod discipline;

mod delegation;

mod demo;

mod doctor;
#[cfg(test)]
mod fuzz;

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

/// Runs the command line that started this process.
pub fn run() -> std::process::ExitCode {
    cli::run().into()
}
