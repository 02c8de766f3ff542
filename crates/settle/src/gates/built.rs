//! The gate `change`: a phase with nothing built does not settle.

use super::scope;
use crate::change::ChangedFile;
use crate::facts::PhaseFacts;
use crate::finding::{Finding, Gate};
use crate::progress::Progress;
use crate::proof;
use smtw_base::language::Language;
use smtw_project::policy;
use smtw_syntax::testmodel;

pub fn judge(facts: &PhaseFacts, progress: &Progress) -> Option<Finding> {
    facts.change.base.as_ref()?;
    let lang = facts.lang;
    let cause = if facts.change.files.is_empty() {
        say!(lang, "nothing has changed since the base commit", "기준 커밋 이후 바뀐 것이 없습니다")
    } else if is_built(facts, progress) {
        return None;
    } else {
        say!(lang, "no code that its tests could run has changed", "테스트가 실행할 수 있는 코드는 바뀌지 않았습니다")
    };
    let approve = facts.command("draft approve --base COMMIT");
    Some(Finding::unmet(Gate::Change, cause).next(say!(
        lang,
        "build it or, if it was committed before approval, run `{approve}`",
        "구현하거나, 승인 전에 커밋했다면 `{approve}`를 실행하세요"
    )))
}

fn is_built(facts: &PhaseFacts, progress: &Progress) -> bool {
    // A person or a command can judge prose and pictures too.
    let judges_anything = facts.draft.criteria.iter().any(|it| it.human || !it.keeps && !it.checks.is_empty());
    let mut work: Vec<&ChangedFile> = facts.change.files.iter().collect();
    work.retain(|file| judges_anything || scope::is_declared(&facts.draft, &file.path) || is_code(file));
    if judges_anything || work.iter().any(|file| !scope::was_already_changed(progress, file)) {
        return !work.is_empty();
    }
    // The work may have come before the draft, or be something else that lay uncommitted.
    let unreached = proof::unreached(facts, work.iter().map(|file| &file.path));
    let claims_new = facts.draft.criteria.iter().any(|it| !it.keeps);
    work.iter().any(|file| {
        scope::is_declared(&facts.draft, &file.path)
            || claims_new
            || !unreached.contains(&file.path) && Language::of(&file.path).is_some()
    })
}

/// Not prose, a comment, our own config, or what running the tests leaves behind.
fn is_code(file: &ChangedFile) -> bool {
    let path = file.path.as_str();
    let is_left_behind = file.old.is_none()
        && (policy::is_generated(path)
            || policy::is_lockfile(path)
            || path.starts_with('.') && Language::of(path).is_none());
    let only_comments = |(old, new): &(String, String)| testmodel::same_code(path, old, new);
    !policy::is_never_owed(path)
        && !is_left_behind
        && path != ".smtw.toml"
        && !file.texts.as_ref().is_some_and(only_comments)
}
