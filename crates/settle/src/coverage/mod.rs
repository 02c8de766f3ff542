//! Did the new code run? The changed lines that no test executed, by a coverage report of this very content.
//!
//! This informs, and never blocks.

mod formats;
mod locate;
mod measure;
mod recipes;
mod reports;

pub use measure::{Attempt, Measurement, measure};

use crate::change::{self, Change};
use formats::Lines;
use reports::Report;
use serde::{Deserialize, Serialize};
use smtw_base::language::Language;
use smtw_base::text::few;
use smtw_base::{files, git};
use smtw_project::Project;
use smtw_syntax::testmodel;
use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::fmt;

/// What is known of each changed source file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coverage {
    pub untested: Vec<Untested>,
    /// Every changed line of these was executed.
    pub executed: Vec<String>,
    /// No report of this content speaks for these.
    pub unknown: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Untested {
    pub file: String,
    /// The changed lines that no test executed, counted from one.
    pub lines: Vec<usize>,
    /// The functions that hold them.
    pub functions: Vec<String>,
    /// The report lacks the whole file: no test loaded it, or the tool's settings leave it out.
    pub not_loaded: bool,
}

/// Code that tests could execute, and that is not itself a test.
pub fn is_measurable(path: &str) -> bool {
    Language::of_source(path).is_some() && !change::is_test_material(path) && !smtw_project::policy::is_generated(path)
}

impl Coverage {
    /// `old_text` gives what a changed file held before the change. It is asked only where there is a report.
    pub fn of<'p>(
        project: &Project,
        changed: impl IntoIterator<Item = &'p str>,
        old_text: impl Fn(&str) -> String,
    ) -> Self {
        let is_wanted = |path: &&str| is_measurable(path) && project.root.join(path).is_file();
        let changed: Vec<&str> = changed.into_iter().filter(is_wanted).collect();
        let reports = if changed.is_empty() { Vec::new() } else { reports::current(project, &changed) };
        let mut coverage = Self::default();
        for path in changed {
            match untested(project, &reports, path, &old_text) {
                None => coverage.unknown.push(path.to_owned()),
                Some(untested) if untested.lines.is_empty() => coverage.executed.push(untested.file),
                Some(untested) => coverage.untested.push(untested),
            }
        }
        coverage
    }

    /// Of the work that is not committed yet. Outside git there is none.
    pub fn of_uncommitted(project: &Project) -> Self {
        let changed = git::uncommitted(&project.root).unwrap_or_default();
        let change = LazyCell::new(|| Change::since(project, crate::base::head(project).as_deref()).ok());
        Self::of(project, changed.iter().map(String::as_str), |path| {
            change.as_ref().map(|it| it.old_text(path)).unwrap_or_default()
        })
    }

    pub fn of_change(project: &Project, change: &Change, left_out: &[String]) -> Self {
        let changed = change.files.iter().filter(|file| !left_out.contains(&file.path)).map(|file| file.path.as_str());
        Self::of(project, changed, |path| change.old_text(path))
    }

    /// Whether a report speaks for any of the files.
    pub fn is_measured(&self) -> bool {
        !self.untested.is_empty() || !self.executed.is_empty()
    }

    /// Takes in what `other` knows of the files that this does not speak of.
    pub fn add_other_files(&mut self, other: Self) {
        let own = self.untested.iter().map(|it| &it.file).chain(&self.executed).chain(&self.unknown);
        let own: BTreeSet<String> = own.cloned().collect();
        self.untested.extend(other.untested.into_iter().filter(|it| !own.contains(&it.file)));
        self.executed.extend(other.executed.into_iter().filter(|path| !own.contains(path)));
        self.unknown.extend(other.unknown.into_iter().filter(|path| !own.contains(path)));
    }

    /// What is known of one file, in a few words. `None` if it is not changed source.
    pub fn of_file(&self, path: &str) -> Option<String> {
        let has = |paths: &[String]| paths.iter().any(|it| it == path);
        match self.untested.iter().find(|it| it.file == path) {
            Some(untested) => Some(format!("no test executed {untested}")),
            None if has(&self.executed) => Some("the tests executed every changed line".into()),
            None => has(&self.unknown).then(|| "whether its changed lines ran is not known".into()),
        }
    }

    /// Lines for a person to read.
    pub fn describe(&self) -> Vec<String> {
        let mut lines: Vec<String> = self.untested.iter().map(|it| format!("no test executed {it}")).collect();
        if !self.executed.is_empty() && lines.is_empty() {
            let files = if self.unknown.is_empty() { String::new() } else { format!(" of {}", few(&self.executed, 5)) };
            lines.push(format!("the tests executed every changed line{files}"));
        }
        if !self.unknown.is_empty() {
            let files = few(&self.unknown, 5);
            lines.push(format!("whether the changed lines of {files} ran is not known (no coverage report)"));
        }
        lines
    }
}

/// `None` if no report can tell.
fn untested(project: &Project, reports: &[Report], path: &str, old_text: impl Fn(&str) -> String) -> Option<Untested> {
    let mut counted: Option<Lines> = None;
    for lines in reports.iter().filter_map(|report| report.files.get(path)) {
        counted.get_or_insert_default().merge(lines);
    }
    if counted.is_none() && !reports.iter().any(|report| report.could_have_loaded(path)) {
        return None;
    }
    let new = files::read_text(&project.root.join(path)).ok()?.replace("\r\n", "\n");
    let mut lines = change::new_lines(&old_text(path).replace("\r\n", "\n"), &new);
    let code = testmodel::code_lines(path, &new);
    let of = |line: &usize| code.as_ref().and_then(|code| code.get(line));
    lines.retain(|line| code.is_none() || of(line).is_some());
    match &counted {
        Some(Lines { hit, missed }) => lines.retain(|line| {
            missed.contains(line) || !hit.contains(line) && of(line).is_some_and(|it| missed.contains(&it.statement))
        }),
        // Compiled code that declares no function is in no report, and has nothing to execute.
        None if !matches!(Language::of_source(path), Some(Language::Python | Language::JavaScript)) => {
            code.as_ref()?;
            lines.retain(|line| of(line).is_some_and(|it| it.function.is_some()));
        }
        None => {}
    }
    let mut functions: Vec<String> = lines.iter().filter_map(|line| of(line)?.function.clone()).collect();
    functions.dedup();
    Some(Untested { file: path.to_owned(), lines, functions, not_loaded: counted.is_none() })
}

impl Untested {
    /// `shop/cart.py:3-5, 9`.
    pub fn place(&self) -> String {
        let ranges = self.lines.chunk_by(|line, next| line + 1 == *next).map(|range| match range {
            [first, .., last] => format!("{first}-{last}"),
            _ => range[0].to_string(),
        });
        format!("{}:{}", self.file, few(ranges, 20))
    }

    /// What follows its place: ` (in total, rebate)`.
    pub fn remark(&self) -> String {
        let functions = (!self.functions.is_empty()).then(|| format!("in {}", few(&self.functions, 8)));
        let absent = self.not_loaded.then(|| "the file was not loaded, or is not measured".to_owned());
        let parts: Vec<String> = functions.into_iter().chain(absent).collect();
        if parts.is_empty() { String::new() } else { format!(" ({})", parts.join("; ")) }
    }
}

impl fmt::Display for Untested {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.place(), self.remark())
    }
}
