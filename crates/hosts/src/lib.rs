//! The only code that knows a host's JSON and settings files.
//!
//! Each host is one file in `adapters`, behind the trait in `host`. Everything else here works for any host.

#![cfg_attr(not(test), deny(clippy::print_stdout))]

mod adapters;
mod caller;
mod environment;
mod event;
pub mod foreign;
pub mod hook;
pub mod hook_file;
mod host;
pub mod install;
mod json;
pub mod launch;
mod plugin;
mod reading;
pub mod settings;
mod skills;
mod survey;
pub mod traces;
pub mod transcripts;

pub use caller::{called_by_agent, calling_host, calling_session};
pub use environment::Environment;
pub use event::*;
pub use host::{Adapter, Host, Payload, Profile, Scope, Source, Survey, Tells, Wanted};
pub use plugin::plugin_files;
pub use settings::{disturbs_our_hooks, is_settings_file};
pub use survey::{installed_version, is_registered};
