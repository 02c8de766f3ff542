//! What following a line may ask about files, and the cheap answers that `read` gives.

use super::{Step, StepSet, limits};
use std::fs;
use std::path::Path;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub name: String,
    /// It is a folder, or a link to one.
    pub is_folder: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    File,
    Folder,
    Absent,
    /// An earlier step may have changed it.
    Doubtful,
    /// This world does not look, so a `cd` is taken to arrive.
    Unseen,
}

/// The files as a line finds them. Every question is about the moment that `reach` last named.
pub trait World {
    /// The steps that have surely succeeded by now.
    fn reach(&mut self, _succeeded: &StepSet) {}

    /// What a folder holds. `None` if that cannot be told.
    fn list(&mut self, folder: &Path) -> Option<Vec<Entry>>;

    fn presence(&mut self, _path: &Path) -> Presence {
        Presence::Unseen
    }

    /// The step with this index runs now. Returns whether it will succeed, where that is sure.
    /// `printed` is its output, where the line spells that out.
    fn run(&mut self, _index: usize, _step: &Step, _printed: Option<&str>) -> Option<bool> {
        None
    }

    /// What a step that only lists or filters will print.
    fn output(&mut self, _step: &Step) -> Option<String> {
        None
    }

    /// The paths that a `find` step hands to the `-exec` at this place in its arguments.
    fn found(&mut self, _find: &Step, _argument: usize) -> Option<Vec<String>> {
        None
    }

    /// The text of a file that is read as input.
    fn text(&mut self, _path: &Path) -> Option<String> {
        None
    }

    /// The text of a shell script, if its commands are to be followed.
    fn script(&mut self, _path: &Path) -> Option<String> {
        None
    }

    /// Whether this world wants every detail, or only a quick reading.
    fn is_thorough(&self) -> bool {
        false
    }

    /// How many turns of a loop are followed one by one.
    fn turns(&self) -> usize {
        if self.is_thorough() { limits::TURNS } else { 32 }
    }
}

/// Reads a few folders for wildcards, and nothing else.
#[derive(Default)]
pub struct Glance {
    seen: usize,
}

impl World for Glance {
    fn list(&mut self, folder: &Path) -> Option<Vec<Entry>> {
        const MOST_ENTRIES: usize = 1_000;
        const COST_OF_A_FOLDER: usize = 25;
        self.seen += COST_OF_A_FOLDER;
        let left = MOST_ENTRIES.checked_sub(self.seen)?;
        let entries: Vec<_> = Entry::all_in(folder).take(left + 1).collect();
        self.seen += entries.len();
        (entries.len() <= left).then_some(entries)
    }
}

impl Entry {
    pub fn all_in(folder: &Path) -> impl Iterator<Item = Self> + use<> {
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| Self {
            name: entry.file_name().to_string_lossy().into_owned(),
            is_folder: entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_symlink() && entry.path().is_dir()),
        })
    }
}

/// Whether text fits a shell pattern, in which `*` matches `/` too. `None` for a pattern that we cannot apply.
pub fn matches_name(pattern: &str, text: &str) -> Option<bool> {
    compile_pattern(pattern).map(|pattern| pattern.matches(text))
}

pub fn compile_pattern(pattern: &str) -> Option<glob::Pattern> {
    // The matcher backtracks, so a pattern of many stars is left unknown.
    if pattern.matches('*').count() > 8 || pattern.len() > 1024 || pattern.contains("[:") {
        return None;
    }
    let mut pattern = pattern.replace("[^", "[!");
    while pattern.contains("**") {
        pattern = pattern.replace("**", "*");
    }
    glob::Pattern::new(&pattern).or_else(|_| glob::Pattern::new(&pattern.replace('[', "[[]"))).ok()
}
