//! Switching supervision on in a project or for a person, and taking our hooks out again.

mod hooks;
mod original;
mod project_files;
mod skills;

pub use hooks::{Registration, Removal, found_hosts, unregister};
pub use project_files::{add_config, add_ignore_lines, exclude, share, start_observing};
pub use skills::{add_skills, remove_skills};
