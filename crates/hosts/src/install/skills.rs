//! Our skills, as files in a project.

use super::hooks::remove_with_empty_folders;
use crate::host::Host;
use crate::skills;
use anyhow::{Context, Result};
use smtw_base::files;
use std::io::ErrorKind;
use std::path::Path;

/// Writes each file that is absent or still ours. Returns those that the host now has from us.
pub fn add_skills(root: &Path, host: Host) -> Result<Vec<String>> {
    let mut ours = Vec::new();
    for (file, text) in host.skills() {
        let path = root.join(&file);
        match files::read_text(&path) {
            Ok(old) if old.replace("\r\n", "\n") == text => {}
            Ok(old) if !old.contains(skills::MARK) => continue,
            Err(error) if error.kind() != ErrorKind::NotFound => continue,
            _ => {
                files::write_project_file(&path, text.as_bytes()).with_context(|| format!("could not write {file}"))?
            }
        }
        ours.push(file);
    }
    Ok(ours)
}

/// Removes the files that are still ours, except those that a host in `staying` reads too.
pub fn remove_skills(root: &Path, host: Host, staying: &[Host]) -> Result<Vec<String>> {
    let shared: Vec<_> = staying.iter().flat_map(|&host| host.skills()).map(|(file, _)| file).collect();
    let mut removed = Vec::new();
    for (file, _) in host.skills() {
        let path = root.join(&file);
        if !shared.contains(&file) && files::read_text(&path).is_ok_and(|text| text.contains(skills::MARK)) {
            remove_with_empty_folders(root, &path).with_context(|| format!("could not remove {file}"))?;
            removed.push(file);
        }
    }
    Ok(removed)
}
