//! Edit tools. Editing is the agent's job, so only protected state and outright deletions are judged.

use super::overlay::{Made, Node, small_text};
use super::protected::{Outcome, may_be_protected};
use super::rehearsal::Rehearsal;
use super::{Owners, Ruling};
use smtw_base::files;
use smtw_base::lang::Lang;
use smtw_hosts::{Change, FileEdit, Replacement};
use smtw_project::Project;
use smtw_syntax::shell::{Dialect, Line};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub fn judge_edit(project: &Project, edits: &[FileEdit], owners: &dyn Owners, lang: Lang) -> Ruling {
    let (mut save, mut rehearsal) = (Vec::new(), None);
    for edit in edits {
        let (declared, real) = (files::normalize(&edit.path), files::resolve(&edit.path));
        let is_rewritten =
            || edits.iter().any(|other| other.path == edit.path && matches!(other.change, Change::Write(_)));
        if matches!(edit.change, Change::Write(_)) && real.is_file() {
            save.push(real.clone());
        }
        let destroys = matches!(edit.change, Change::Delete | Change::MoveTo(_)) && !is_rewritten();
        let mut protected = [&real, &declared].into_iter().filter(|path| may_be_protected(project, path)).peekable();
        if !destroys
            && (protected.peek().is_none() || is_contract(project, &real) || matches!(edit.change, Change::Delete))
        {
            continue;
        }
        let start = || Rehearsal::new(project, &Line::new("", Dialect::Posix, &project.root), owners);
        let rehearsal = rehearsal.get_or_insert_with(start);
        let path = rehearsal.files.resolve(&edit.path, false);
        match &edit.change {
            Change::Delete => _ = rehearsal.remove(&path, false),
            Change::MoveTo(to) => {
                let to = rehearsal.files.resolve(to, false);
                if to != path && rehearsal.protect(&path, &Outcome::Gone) {
                    rehearsal.overwrite(&to, rehearsal.files.at(&path));
                }
            }
            change => {
                let made = Made {
                    text: result(&real, change),
                    sources: vec![real.clone(), declared.clone()],
                    ..Made::default()
                };
                let new = [Node::Made(Rc::new(made))];
                protected.all(|path| rehearsal.protect(path, &Outcome::Replaced(&new)));
            }
        }
    }
    match rehearsal {
        Some(mut rehearsal) => {
            rehearsal.save.extend(save);
            rehearsal.rule(lang)
        }
        None => Ruling::Allow { save },
    }
}

/// The Python tool had agents write their contracts into its state folder.
fn is_contract(project: &Project, path: &Path) -> bool {
    let folders = [
        project.state.clone(),
        project.root.join(smtw_project::state::NATIVE),
        project.root.join(smtw_project::state::LEGACY),
    ];
    let holds = |folder: &PathBuf| {
        path == folder.join("contract.json")
            || path.parent() == Some(&folder.join("contracts"))
                && path.extension().is_some_and(|extension| extension == "json")
    };
    folders.iter().any(holds)
}

/// The file's text after the edit.
fn result(path: &Path, change: &Change) -> Option<String> {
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
