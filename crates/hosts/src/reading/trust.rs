//! The lists in which hosts keep the folders that the person trusts.

use crate::hook_file;
use serde_json::Value;
use smtw_base::files;
use std::path::Path;

/// What the nearest rule in a `trustedFolders.json` says.
pub fn folder_rule(rules_file: &Path, root: &Path) -> Option<bool> {
    let rules = hook_file::read(rules_file);
    let covers = |(folder, rule): &(&String, &Value)| {
        let folder = files::resolve(folder.as_ref());
        root.starts_with(folder.parent().filter(|_| **rule == "TRUST_PARENT").unwrap_or(&folder))
    };
    let (_, rule) = rules.as_object()?.iter().filter(covers).max_by_key(|(folder, _)| folder.len())?;
    Some(rule == "TRUST_FOLDER" || rule == "TRUST_PARENT")
}

/// Whether the project is this folder or lies in it.
pub fn covers(folder: &str, root: &Path) -> bool {
    root.starts_with(files::resolve(folder.as_ref()))
}

pub fn step(program: &str, later: &str) -> String {
    format!("This folder is not trusted. Start `{program}` here and trust it when asked{later}.")
}
