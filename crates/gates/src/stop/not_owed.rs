//! What the person is told of work that is not owed, and yet is not fully verified.

use super::{GateId, Objection, StopFacts};
use crate::wording::{line_of, no_pass};
use smtw_base::text::few;

pub fn notices(facts: &StopFacts) -> Vec<Objection> {
    [no_check, unconfirmed, unparsed, excused, red_linter, disturbed]
        .iter()
        .filter_map(|notice| notice(facts))
        .collect()
}

fn no_check(facts: &StopFacts) -> Option<Objection> {
    let debt = facts.debt;
    let files = few(debt.unchecked_code.iter().chain(&debt.remotes), 4);
    let text = say!(
        facts.lang,
        "Not verified, because no check can see {files}. A [[check]] in smtw's config could.",
        "{files}에 해당하는 검사가 없어 검증하지 못했습니다. smtw 설정에 [[check]]를 추가할 수 있습니다."
    );
    let notice = Objection::notice(GateId::Verification, text).step("row", "no check can see these files");
    (!files.is_empty()).then(|| notice.once_for("no check"))
}

fn unconfirmed(facts: &StopFacts) -> Option<Objection> {
    let (_, run) = facts.debt.unconfirmed.iter().max_by_key(|(_, run)| run.position)?;
    let files = few(facts.debt.unconfirmed.iter().map(|(path, _)| path), 4);
    let line = line_of(run);
    let text = say!(
        facts.lang,
        "Unconfirmed: {files}. `{line}` ran, and its result could not be read. \
         Declare it as a [[check]] to have it count.",
        "확인하지 못했습니다: {files}. `{line}`의 결과를 읽을 수 없습니다. [[check]]로 선언하면 인정됩니다."
    );
    let notice = Objection::notice(GateId::Verification, text).step("row", "a check ran whose result cannot be read");
    Some(notice.once_for(format!("unconfirmed by {line}")))
}

fn unparsed(facts: &StopFacts) -> Option<Objection> {
    let files = few(&facts.debt.unparsed, 4);
    let text = say!(
        facts.lang,
        "The pass does not cover {files}, which seems to have a syntax error: nothing can have loaded it.",
        "{files}에 문법 오류가 있는 것으로 보여, 통과한 검사가 이를 불러왔을 수 없습니다."
    );
    let notice = Objection::notice(GateId::Verification, text).step("row", "a new file does not parse");
    (!files.is_empty()).then_some(notice)
}

fn red_linter(facts: &StopFacts) -> Option<Objection> {
    let run = facts.debt.red_linters.last()?;
    let seen = no_pass(run, facts.lang);
    let text = say!(facts.lang, "A linter was left red: {seen}.", "린터가 실패한 채로 남아 있습니다: {seen}.");
    Some(Objection::notice(GateId::Verification, text).step("row", "a linter was left red"))
}

fn excused(facts: &StopFacts) -> Option<Objection> {
    let builds = facts.debt.excused_runs.iter().map(|run| format!("`{}`", line_of(run)));
    let tests = few(facts.debt.excused.iter().map(|&test| test.to_owned()).chain(builds), 4);
    let text = say!(
        facts.lang,
        "Still failing, from before this change or as already reported: {tests}.",
        "이번 변경 전부터 실패했거나 이미 보고된 테스트가 여전히 실패합니다: {tests}."
    );
    let notice = Objection::notice(GateId::Verification, text).step("row", "a fresh run whose failures are excused");
    (!tests.is_empty()).then_some(notice)
}

fn disturbed(facts: &StopFacts) -> Option<Objection> {
    let debt = facts.debt;
    let pass = debt.covered.iter().map(|(_, run)| run.position).max()?;
    let others = few(&debt.disturbed, 4);
    let text = say!(
        facts.lang,
        "The pass does not cover what was changed or merged after it: {others}.",
        "검사가 통과한 뒤에 바뀌거나 병합된 파일은 검증되지 않았습니다: {others}."
    );
    let notice = Objection::notice(GateId::Verification, text).step("row", "other files changed after the pass");
    // The person goes on editing, so the list grows from turn to turn. The news is the same.
    (!others.is_empty() && debt.owed.is_empty()).then(|| notice.once_for(format!("changed after run {pass}")))
}
