//! For a pull request: which runs saw the content of a branch, and what none did.

use super::timeline;
use anyhow::Result;
use smtw_base::markdown::{code, text};
use smtw_base::{git, paths};
use smtw_project::Project;
use smtw_supervise::{FileStanding, FileState};
use std::collections::{BTreeMap, BTreeSet};

pub struct Branch {
    merge_base: String,
    files: Vec<FileStanding>,
    /// What is judged is the working tree, which for these is not what a pull request would show.
    uncommitted: Vec<String>,
}

impl Branch {
    pub fn of(project: &Project, base: Option<&str>) -> Result<Self> {
        let merge_base = smtw_gates::weakened::audit::merge_base(&project.root, base)?;
        let changed = git::changed_since(&project.root, &merge_base)?.into_iter().map(|file| file.path);
        let uncommitted = git::uncommitted(&project.root)?;
        let paths: BTreeSet<String> = changed.chain(uncommitted.iter().cloned()).collect();
        let mut files = smtw_supervise::file_standings(project, &Vec::from_iter(paths))?;
        let is_gone = |file: &FileStanding| paths::on_disk(&project.root, &file.path).symlink_metadata().is_err();
        files.retain(|file| match file.state {
            FileState::NeverOwed => false,
            FileState::NoCheck => !is_gone(file),
            _ => true,
        });
        let uncommitted = uncommitted.into_iter().filter(|path| files.iter().any(|file| file.path == *path)).collect();
        Ok(Self { merge_base, files, uncommitted })
    }

    pub fn markdown(&self) -> String {
        let mut unseen = Vec::new();
        let mut by_run: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for FileStanding { path, state, .. } in &self.files {
            if let FileState::Covered { by, strength } = state {
                let run = format!("{} {}, {}", code(&by.command), timeline::outcome(by.verdict, by.counts), by.at);
                by_run.entry(run).or_default().push(format!("  - {}: {}", code(path), strength.describe()));
            } else {
                unseen.push(format!("- {}: {}", code(path), text(&state.describe().replace('`', "\""))));
            }
        }
        let since = code(self.merge_base.get(..10).unwrap_or(&self.merge_base));
        let mut parts = vec!["## What the checks saw".to_owned()];
        parts.push(match self.files.len() {
            0 => format!("No code has changed since {since}."),
            all => format!("Code files changed since {since}: {all}. Seen by a passing run: {}.", all - unseen.len()),
        });
        if !unseen.is_empty() {
            parts.push(format!("### No passing run saw\n\n{}", unseen.join("\n")));
        }
        if !by_run.is_empty() {
            let runs: Vec<String> =
                by_run.iter().map(|(run, files)| format!("- {run}\n{}", files.join("\n"))).collect();
            parts.push(format!("### Runs that saw this content\n\n{}", runs.join("\n")));
        }
        if !self.uncommitted.is_empty() {
            let files: Vec<String> = self.uncommitted.iter().map(|path| code(path)).collect();
            parts.push(format!("Judged with changes that are not committed: {}.", files.join(", ")));
        }
        parts.join("\n\n") + "\n"
    }
}
