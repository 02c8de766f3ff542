//! The files of a scratch project: as the session found them, and as each of its edits left them.

use smtw_base::{files, paths};
use smtw_hosts::transcripts::Before;
use smtw_hosts::{Change, FileEdit};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::{fs, io};

#[derive(Default)]
pub struct Files {
    /// Each file as the session found it. Where no record gave it whole, the passages that edits quoted.
    start: BTreeMap<String, Option<String>>,
    now: HashMap<String, Option<String>>,
    /// Those whose text is not known exactly.
    pub inexact: BTreeSet<String>,
}

/// A path that a transcript names, from the root, if it is a file of the project. Nothing else is ever written.
pub fn inside(root: &Path, path: &Path) -> Option<String> {
    let path = files::normalize(path).strip_prefix(root).ok()?.to_str()?.replace('\\', "/");
    let is_ours = path.split('/').any(|part| matches!(part, "" | ".." | ".git") || part.starts_with(".smtw"));
    (!is_ours).then_some(path)
}

impl Files {
    /// Follows an edit, and gives the file's text after it.
    pub fn edit(&mut self, path: &str, edit: &FileEdit, before: &Before) -> Option<&str> {
        let recorded = match before {
            Before::Text(text) => Some(Some(text.clone())),
            Before::Absent => Some(None),
            Before::Unknown => None,
        };
        let is_drifting = recorded.as_ref().zip(self.now.get(path)).is_some_and(|(recorded, known)| recorded != known);
        if is_drifting || recorded.is_none() && !self.now.contains_key(path) {
            self.inexact.insert(path.into());
        }
        let guess = || (!matches!(edit.change, Change::Write(_))).then(String::new);
        let start = self.start.entry(path.into()).or_insert_with(|| recorded.clone().unwrap_or_else(guess));
        let now = self.now.entry(path.into()).or_insert_with(|| start.clone());
        if let Some(recorded) = recorded {
            *now = recorded;
        }
        match &edit.change {
            Change::Write(text) => *now = Some(text.clone()),
            Change::Delete | Change::MoveTo(_) => *now = None,
            Change::Other => _ = self.inexact.insert(path.into()),
            Change::Replace(replacements) => {
                let text = now.get_or_insert_default();
                for replacement in replacements {
                    if !text.contains(&replacement.old) {
                        self.inexact.insert(path.into());
                        for text in start.iter_mut().chain([&mut *text]) {
                            text.extend([replacement.old.as_str(), "\n"]);
                        }
                    }
                    *text = replacement.apply(text).unwrap_or_default();
                }
            }
        }
        now.as_deref()
    }

    /// Writes each file as the session found it, and makes ready to follow its edits again.
    pub fn rewind(&mut self, root: &Path) -> io::Result<()> {
        self.now = self.start.clone().into_iter().collect();
        self.start.iter().try_for_each(|(path, text)| put(root, path, text.as_deref()))
    }

    pub fn holds(&self, path: &str) -> bool {
        self.start.contains_key(path)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.start.keys().map(String::as_str)
    }
}

pub fn put(root: &Path, path: &str, text: Option<&str>) -> io::Result<()> {
    let file = root.join(path);
    match text {
        Some(text) => fs::create_dir_all(root.join(paths::parent(path))).and_then(|()| fs::write(file, text)),
        None if file.is_file() => fs::remove_file(file),
        None => Ok(()),
    }
}
