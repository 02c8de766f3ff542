//! Moves the paths of a recorded project to a folder on this machine.

use crate::event::{Change, FileEdit, Tool};
use smtw_base::files;
use std::path::{Path, PathBuf};

pub struct Relocation {
    /// The ways in which the session may have written its root.
    spellings: Vec<String>,
    is_windows: bool,
    to: String,
}

impl Relocation {
    pub fn new(recorded_root: &str, to: &Path) -> Self {
        let root = recorded_root.trim_end_matches(['/', '\\']);
        let slashed = root.replace('\\', "/");
        let drive = slashed.split_once(":/").filter(|(drive, _)| drive.len() == 1);
        let mut spellings = vec![root.to_owned(), slashed.clone()];
        // As Git Bash writes it.
        spellings.extend(drive.map(|(drive, rest)| format!("/{}/{rest}", drive.to_lowercase())));
        let in_home = ["/home/", "/Users/"].iter().find_map(|homes| slashed.strip_prefix(homes)?.split_once('/'));
        spellings.extend(in_home.map(|(_, rest)| format!("~/{rest}")));
        spellings.dedup();
        spellings.retain(|spelling| !spelling.is_empty());
        Self { spellings, is_windows: drive.is_some(), to: to.to_string_lossy().replace('\\', "/") }
    }

    pub fn is_windows(&self) -> bool {
        self.is_windows
    }

    pub fn text(&self, text: &str) -> String {
        let continues_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
        self.spellings.iter().fold(text.to_owned(), |text, spelling| {
            let mut moved = String::with_capacity(text.len());
            let mut done = 0;
            for (at, _) in text.match_indices(spelling) {
                let end = at + spelling.len();
                if !text[..at].ends_with(continues_name) && !text[end..].starts_with(continues_name) {
                    moved.extend([&text[done..at], &self.to]);
                    done = end;
                }
            }
            moved + &text[done..]
        })
    }

    /// An absolute path. One that was on another drive ends up outside the new root.
    pub fn path(&self, cwd: &Path, recorded: &str) -> PathBuf {
        let mut path = self.text(recorded);
        if self.is_windows {
            path = path.replace('\\', "/");
            if !path.starts_with(&self.to) && path.get(1..3) == Some(":/") {
                path.insert(0, '/');
            }
        }
        files::normalize(&cwd.join(path))
    }

    /// The folder of a record, or the root if it names none.
    pub fn folder(&self, recorded: Option<&str>) -> PathBuf {
        self.path(Path::new(&self.to), recorded.unwrap_or("."))
    }

    /// `tool` is as an adapter reads it from an empty folder.
    pub fn tool(&self, tool: Tool, cwd: &Path) -> Tool {
        let place = |path: &Path| self.path(cwd, &path.to_string_lossy());
        let edit = |FileEdit { path, change }| FileEdit {
            path: place(&path),
            change: if let Change::MoveTo(target) = &change { Change::MoveTo(place(target)) } else { change },
        };
        match tool {
            Tool::Shell { line, dialect, cwd, background } => {
                Tool::Shell { line: self.text(&line), dialect, cwd: place(&cwd), background }
            }
            Tool::Edit(edits) => Tool::Edit(edits.into_iter().map(edit).collect()),
            other => other,
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_the_root_itself_moves() {
        let moved = Relocation::new("/home/a/app", Path::new("/s"));
        assert_eq!(moved.text("cd /home/a/app/x; ls ~/app /home/a/app-2"), "cd /s/x; ls /s /home/a/app-2");
        let windows = Relocation::new(r"C:\work\app", Path::new("/s"));
        assert_eq!(windows.folder(Some(r"C:\work\app\src")), Path::new("/s/src"));
        assert_eq!(windows.folder(Some(r"D:\other")), Path::new("/D:/other"));
        assert_eq!(windows.text("cd /c/work/app"), "cd /s");
    }
}
