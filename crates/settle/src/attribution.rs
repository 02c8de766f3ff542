//! Whether some work was done for a phase, so that a session busy with something else is left alone.

use super::draft::Draft;
use super::phase::Phase;
use super::progress::Progress;
use super::proof;
use super::words::words;
use super::{change, gates};
use smtw_project::Project;
use smtw_syntax::testmodel;

pub struct Edit<'a> {
    pub path: &'a str,
    pub old: String,
    pub new: String,
}

/// The prompt names the approved phase, or an edit is to a file that the draft or its tests point to.
pub fn belongs_to<'a>(
    project: &Project,
    phase: &Phase,
    edits: impl Iterator<Item = Edit<'a>>,
    prompts: &[String],
) -> bool {
    let Ok(Some(Progress { draft, .. })) = Progress::load(phase) else { return false };
    let mentions = [
        phase.name.to_lowercase(),
        format!("phase {}", phase.number()),
        format!("{} phase", draft.title.to_lowercase()),
        "open phase".into(),
    ];
    if prompts.iter().any(|prompt| mentions.iter().any(|mention| prompt.to_lowercase().contains(mention))) {
        return true;
    }
    let bindings = proof::bind_among(project, phase, &draft, &change::list_files(project).0, |_| false);
    let sources = proof::test_sources(project, &bindings);
    edits.into_iter().any(|edit| {
        let is_tested =
            sources.iter().any(|(test, source)| *test == edit.path || testmodel::imports(test, source, edit.path));
        is_tested
            || gates::is_declared(&draft, edit.path)
            || is_checked(&draft, edit.path)
            || brings_a_name(&draft, &edit)
    })
}

/// A command of the draft names the file, or its module.
fn is_checked(draft: &Draft, path: &str) -> bool {
    let stem = smtw_base::paths::name(path).split('.').find(|part| !part.is_empty()).unwrap_or(path);
    draft.commands().any(|command| command.contains(path) || words(command).contains(&stem))
}

/// It adds `discount` where a criterion waits for `test_discount`.
fn brings_a_name(draft: &Draft, edit: &Edit) -> bool {
    let names =
        draft.criteria.iter().flat_map(|it| &it.tests).filter_map(|name| words(name).pop()?.strip_prefix("test_"));
    let (old, new) = (words(&edit.old), words(&edit.new));
    names.into_iter().any(|name| new.contains(&name) && !old.contains(&name))
}
