//! What the person is told of work that is not owed, and yet is not fully verified.

use super::{GateId, Objection, StopFacts};
use smtw_base::text::few;

pub fn notices(facts: &StopFacts) -> Vec<Objection> {
    [no_check, excused, disturbed].iter().filter_map(|notice| notice(facts)).collect()
}

fn no_check(facts: &StopFacts) -> Option<Objection> {
    let debt = facts.debt;
    let files = few(debt.uncheckable.iter().chain(&debt.remotes), 4);
    let text = say!(
        facts.lang,
        "Not verified, because no check covers {files}. A [[check]] in smtw's config would.",
        "{files}에 해당하는 검사가 없어 검증하지 못했습니다. smtw 설정에 [[check]]를 추가할 수 있습니다."
    );
    let notice = Objection::notice(GateId::Verification, text).step("row", "no check can see these files");
    (!files.is_empty()).then(|| notice.once_for("no check"))
}

fn excused(facts: &StopFacts) -> Option<Objection> {
    let tests = few(&facts.debt.excused, 4);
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
