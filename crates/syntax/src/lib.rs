//! Text in, structure out: command lines, runners' output, test files and prose.

#![cfg_attr(not(test), deny(clippy::print_stdout))]

#[macro_use]
extern crate smtw_base;

pub mod formats;
pub mod markdown;
pub mod programs;
pub mod prose;
pub mod runners;
pub mod shell;
pub mod testmodel;
