//! Switching supervision on in a project, and taking our hooks out again.

mod hooks;
mod project_files;
mod skills;

pub use hooks::{Registration, Scope, found_hosts, unregister};
pub use project_files::{add_config, add_ignore_lines};
pub use skills::{add_skills, remove_skills};
