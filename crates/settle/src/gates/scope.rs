//! Whether the change stayed within what the draft declared.

use super::boundary::{covers, forbids};
use crate::change::ChangedFile;
use crate::draft::Draft;
use crate::facts::PhaseFacts;
use crate::finding::{Finding, Gate, Weight};
use crate::progress::Progress;
use crate::proof::{self, Binding};
use smtw_base::text::{few, one_line};
use smtw_project::checks;
use smtw_project::policy;
use smtw_syntax::testmodel;

pub fn judge(facts: &PhaseFacts, progress: &Progress) -> Vec<Finding> {
    let lang = facts.lang;
    let weight = if facts.is_strict() || facts.draft.enforces_scope { Weight::Unmet } else { Weight::Note };
    let changed =
        || facts.change.files.iter().filter(|file| !was_already_changed(progress, file)).map(|file| file.path.as_str());
    let undeclared = || changed().filter(|path| !is_declared(&facts.draft, path));
    let approve = facts.command("draft approve");
    let next = say!(
        lang,
        "undo that, or add it to a task's `files:` and run `{approve}`",
        "되돌리거나, 작업의 `files:`에 추가하고 `{approve}`를 실행하세요"
    );
    let mut causes = Vec::new();

    let is_incidental = |path: &&str| checks::is_test_file(path) || policy::is_lockfile(path);
    let outside = few(undeclared().filter(|path| !is_incidental(path)), 8);
    if !outside.is_empty() && facts.draft.tasks.iter().any(|task| !task.files.is_empty()) {
        causes.push(say!(
            lang,
            "changed outside the tasks' `files:`: {outside}",
            "작업의 `files:` 밖에서 바뀐 파일: {outside}"
        ));
    }
    for boundary in &facts.draft.boundaries {
        let crossed = few(changed().filter(|path| forbids(boundary, &facts.draft, path)), 8);
        let boundary = one_line(boundary, 120);
        if !crossed.is_empty() {
            causes.push(say!(
                lang,
                "{crossed} changed, against the boundary: {boundary}",
                "{crossed} 변경은 경계를 넘습니다: {boundary}"
            ));
        }
    }
    causes.into_iter().map(|cause| Finding::new(Gate::Scope, weight, cause).next(&next)).collect()
}

/// Uncommitted work from before the phase that has nothing to do with it. It is not mutated, sent or committed.
pub fn unrelated(facts: &PhaseFacts, progress: &Progress, bindings: &[Binding]) -> Vec<String> {
    let old: Vec<&ChangedFile> = facts.change.files.iter().filter(|file| was_already_changed(progress, file)).collect();
    // If nothing has changed since approval, the work came first and the draft after it.
    if old.is_empty() || old.len() == facts.change.files.len() {
        return Vec::new();
    }
    let tests = proof::test_sources(facts.project, bindings);
    let is_tested =
        |path: &str| tests.iter().any(|(test, source)| *test == path || testmodel::imports(test, source, path));
    old.into_iter()
        .map(|file| file.path.clone())
        .filter(|path| !is_tested(path) && !is_declared(&facts.draft, path))
        .collect()
}

/// It was uncommitted at approval, and has not been touched since.
pub fn was_already_changed(progress: &Progress, file: &ChangedFile) -> bool {
    progress.already_changed.get(&file.path) == Some(&file.id)
}

pub fn is_declared(draft: &Draft, path: &str) -> bool {
    draft.tasks.iter().flat_map(|task| &task.files).any(|pattern| covers(pattern, path))
}
