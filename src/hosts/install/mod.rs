//! Switching supervision on in a project, and taking our hooks out again.

mod hooks;
mod project_files;

pub use hooks::{Registration, Scope, found_hosts, unregister};
pub use project_files::{add_config, add_ignore_lines};
