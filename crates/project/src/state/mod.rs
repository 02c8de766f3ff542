//! Where the state folder is, and the settings that live in it or in the environment.

mod environment;
pub mod layout;
pub mod marker;
mod scan_rules;
mod store;

pub use environment::{conflicting_variables, env, environment_conflict};
pub use layout::{Layout, folder, layout};
pub use scan_rules::{ScanRules, scan_rules, written_scan_rules};
pub use store::{main_checkout, store_folder};

use std::path::Path;

pub const NATIVE: &str = ".smtw";
/// Where the Python tool first kept its state.
pub const LEGACY: &str = ".fable-lite";
/// Followed by `<pid>-<id>`: the copy that a migration is making.
pub const STAGING_PREFIX: &str = ".smtw.migrating-";
pub const MIGRATION_LOCK: &str = ".smtw-migration.lock";

/// Makes the state folder or the store, private and ignored by git, if it is not there yet. Call it before the first write.
pub fn prepare(state: &Path) -> std::io::Result<()> {
    let ignore = state.join(".gitignore");
    if ignore.exists() {
        return Ok(());
    }
    smtw_base::files::create_private_dir(state)?;
    // The legacy folder also holds a config, which a team may want to commit.
    std::fs::write(ignore, if state.ends_with(LEGACY) { "*\n!/config.json\n" } else { "*\n" })
}
