//! Edit tools. Editing is the agent's job, so only protected state and outright deletions are judged.

use super::Sessions;
use super::dry_run::DryRun;
use super::overlay::{Made, Node, small_text};
use super::protected::{Outcome, may_be_protected};
use smtw_base::files;
use smtw_hosts::{Change, FileEdit, Replacement};
use smtw_project::Project;
use smtw_syntax::shell::{Dialect, Line};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// The files to copy first, and a dry run of the edits that need one.
pub fn play<'a>(
    project: &'a Project,
    edits: &[FileEdit],
    sessions: &'a dyn Sessions,
) -> (Vec<PathBuf>, Option<DryRun<'a>>) {
    let (mut save, mut dry_run) = (Vec::new(), None);
    for edit in edits {
        let (declared, real) = (files::normalize(&edit.path), files::resolve(&edit.path));
        let is_rewritten =
            || edits.iter().any(|other| other.path == edit.path && matches!(other.change, Change::Write(_)));
        if matches!(edit.change, Change::Write(_)) && real.is_file() {
            save.push(real.clone());
        }
        let destroys = matches!(edit.change, Change::Delete | Change::MoveTo(_)) && !is_rewritten();
        let mut protected = [&real, &declared].into_iter().filter(|path| may_be_protected(project, path)).peekable();
        if !destroys && (protected.peek().is_none() || matches!(edit.change, Change::Delete)) {
            continue;
        }
        let start = || DryRun::new(project, &Line::new("", Dialect::Posix, &project.root), sessions);
        let dry_run = dry_run.get_or_insert_with(start);
        let path = dry_run.files.resolve(&edit.path, false);
        match &edit.change {
            Change::Delete => _ = dry_run.remove(&path, false),
            Change::MoveTo(to) => {
                let to = dry_run.files.resolve(to, false);
                if to != path && dry_run.protect(&path, &Outcome::Gone) {
                    dry_run.overwrite(&to, dry_run.files.at(&path));
                }
            }
            change => {
                let made = Made {
                    text: text_after(&real, change),
                    sources: vec![real.clone(), declared.clone()],
                    ..Made::default()
                };
                let new = [Node::Made(Rc::new(made))];
                protected.all(|path| dry_run.protect(path, &Outcome::Replaced(&new)));
            }
        }
    }
    (save, dry_run)
}

/// The file's text after the edit.
pub fn text_after(path: &Path, change: &Change) -> Option<String> {
    match change {
        Change::Write(text) => Some(text.trim_start_matches('\u{feff}').into()),
        Change::Replace(replacements) => {
            let start = small_text(path).unwrap_or_default().replace("\r\n", "\n");
            replacements.iter().try_fold(start, |text, replacement| {
                Replacement { old: replacement.old.replace("\r\n", "\n"), ..replacement.clone() }.apply(&text)
            })
        }
        _ => None,
    }
}
