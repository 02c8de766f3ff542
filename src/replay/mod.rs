//! What the Stop gates would have said of past sessions. Each is acted out in a scratch project: its edits are made
//! there, and its commands are only shown to the hooks, with their recorded results.

mod checks;
mod files;
mod finding;
mod session;
mod summary;

pub use summary::Summary;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use smtw_base::parallel;
use smtw_hosts::transcripts::{self, Transcript};
use std::path::{Path, PathBuf};

/// The files that are named, and the sessions in the folders that are.
pub fn transcripts_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
            let entry = entry.with_context(|| format!("could not read {}", path.display()))?;
            if entry.path().is_file() && (entry.depth() == 0 || transcripts::may_be_session(entry.path())) {
                found.push(entry.into_path());
            }
        }
    }
    found.sort();
    found.dedup();
    Ok(found)
}

/// Plays the sessions in these files. With `project`, only those that ran inside it.
pub fn play(files: &[PathBuf], project: Option<&Path>) -> Summary {
    let style = ProgressStyle::with_template("Reading transcript {pos} of {len}");
    let progress = ProgressBar::new(files.len() as u64).with_style(style.unwrap_or(ProgressStyle::default_bar()));
    let projects = checks::Projects::default();
    let is_wanted = |transcript: &Transcript| {
        project.is_none_or(|root| smtw_base::files::resolve(transcript.folder.as_ref()).starts_with(root))
    };
    let each = parallel::map(files, files.len(), |file| {
        let played = Transcript::open(file).map_err(Into::into).and_then(|transcript| match transcript {
            Some(transcript) if is_wanted(&transcript) => session::play(&transcript, &projects),
            None if project.is_none() => Ok(Summary { other_files: 1, ..Summary::default() }),
            _ => Ok(Summary::default()),
        });
        progress.inc(1);
        played.unwrap_or_else(|error| Summary::of_error(file, &error))
    });
    progress.finish_and_clear();
    Summary::of_all(each)
}
