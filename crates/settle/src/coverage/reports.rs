//! The coverage reports of the project as it is now: those that we made, and those that its own tools left.

use super::formats::{self, Lines};
use super::locate::locate;
use crate::change;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use smtw_base::clock::{self, Micros};
use smtw_base::language::Language;
use smtw_base::{files, git, paths};
use smtw_project::Project;
use smtw_project::tree::{self, ContentId};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// Where the usual tools write, from the folder that they run in.
const USUAL_PLACES: [&str; 14] = [
    "lcov.info",
    "coverage.lcov",
    "coverage.info",
    "coverage/lcov.info",
    "target/lcov.info",
    "coverage.xml",
    "cobertura.xml",
    "coverage/cobertura-coverage.xml",
    "coverage/coverage.xml",
    "coverage.out",
    "cover.out",
    "c.out",
    "coverage.txt",
    "cover.prof",
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// Where the tests ran, from the root.
    pub dir: String,
    /// What we ran to make it. Empty for a report that we found.
    pub command: String,
    pub files: BTreeMap<String, Lines>,
    /// A file that has not changed since then is what the tests saw.
    as_of: Micros,
    /// The sources and tests as the run saw them. Empty for a report that we found.
    saw: BTreeMap<String, ContentId>,
}

impl Report {
    /// For a run of ours that began at `as_of`.
    pub fn made(project: &Project, dir: &str, command: &str, as_of: Micros, text: &str) -> Option<Self> {
        let (paths, _) = change::list_files(project);
        let mut report = Self::read(project, &paths, dir, as_of, text).filter(|report| !report.files.is_empty())?;
        let untouched = report.inputs(&paths).filter(|path| !report.is_newer(project, path));
        report.saw = untouched.map(|path| (path.clone(), ContentId::of_file(&project.root.join(path)))).collect();
        report.command = command.to_owned();
        Some(report)
    }

    fn read(project: &Project, paths: &[String], dir: &str, as_of: Micros, text: &str) -> Option<Self> {
        let files = locate(project, paths, dir, formats::parse(text)?);
        Some(Self { dir: dir.to_owned(), command: String::new(), files, as_of, saw: BTreeMap::new() })
    }

    /// It is a run of ours that would have measured the file, had a test loaded it.
    pub fn could_have_loaded(&self, path: &str) -> bool {
        self.saw.contains_key(path)
    }

    /// The files that could change which lines run.
    fn inputs<'p>(&self, paths: &'p [String]) -> impl Iterator<Item = &'p String> {
        let languages: BTreeSet<Language> = self.files.keys().filter_map(|path| Language::of_source(path)).collect();
        paths.iter().filter(move |path| {
            self.files.contains_key(*path)
                || paths::is_within(path, &self.dir)
                    && Language::of_source(path).is_some_and(|it| languages.contains(&it))
        })
    }

    fn is_newer(&self, project: &Project, path: &str) -> bool {
        tree::changed_at(&project.root.join(path)).is_none_or(|changed| changed > self.as_of)
    }

    fn is_of_this_content(&self, project: &Project, paths: &[String]) -> bool {
        let is_same = |path: &String| {
            !self.is_newer(project, path) || self.saw.get(path) == Some(&ContentId::of_file(&project.root.join(path)))
        };
        self.saw.keys().all(|path| paths.binary_search(path).is_ok()) && self.inputs(paths).all(is_same)
    }
}

fn cache_file(project: &Project) -> PathBuf {
    project.state.join("cache/coverage.json")
}

fn stored(project: &Project) -> Vec<Report> {
    let bytes = std::fs::read(cache_file(project)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

/// Keeps it in place of the last one from the same command.
pub fn store(project: &Project, report: Report) -> Result<()> {
    let (paths, _) = change::list_files(project);
    let mut reports = stored(project);
    reports.retain(|old| (&old.dir, &old.command) != (&report.dir, &report.command));
    reports.retain(|old| old.is_of_this_content(project, &paths));
    reports.push(report);
    smtw_project::state::prepare(&project.state)?;
    Ok(files::write_private(&cache_file(project), &serde_json::to_vec(&reports)?)?)
}

/// The reports that still hold, looking for the project's own in the folders above these files.
pub fn current(project: &Project, changed: &[&str]) -> Vec<Report> {
    let above = changed.iter().flat_map(|path| path.match_indices('/').map(|(at, _)| &path[..at]));
    let dirs: BTreeSet<&str> = above.chain([""]).collect();
    let places = dirs.into_iter().flat_map(|dir| USUAL_PLACES.map(|place| (dir, project.root.join(dir).join(place))));
    let found: Vec<(&str, PathBuf)> = places.filter(|(_, file)| file.is_file()).collect();
    let mut reports = stored(project);
    if reports.is_empty() && found.is_empty() {
        return reports;
    }

    let (paths, untracked) = change::list_files(project);
    let read = |(dir, file): (&str, PathBuf)| {
        // A committed report has the time of its checkout, whatever code it was made from.
        let path = project.relative(&file);
        let is_tracked = paths.binary_search(&path).is_ok() && !untracked.contains(&path);
        if is_tracked && git::bytes(&project.root, ["diff", "--quiet", "HEAD", "--", &path]).is_ok() {
            return None;
        }
        let written = clock::micros(file.metadata().ok()?.modified().ok()?);
        Report::read(project, &paths, dir, written, &files::read_text(&file).ok()?)
    };
    reports.extend(found.into_iter().filter_map(read));
    reports.retain(|report| report.is_of_this_content(project, &paths));
    reports
}
