//! Facts about one checkout: its config, files, checks and records.

#![cfg_attr(not(test), deny(clippy::print_stdout))]

#[macro_use]
extern crate smtw_base;

pub mod checks;
pub mod config;
pub mod ledger;
pub mod policy;
mod project;
pub mod state;
pub mod stores;
pub mod tree;

pub use project::{Project, config_folder, find_root};
