//! Clauses that say the work is done or the tests pass.

use super::clause::*;
use crate::prose::message::Signal;

/// The past tense, or the bare noun of a report.
const DID: Pieces = pieces! {"" 했 하였 함 됐 되었 됨 해두었 해뒀 해놓 해놨 해드렸 을완료 완료};

pub fn read(clauses: &[Clause], at: usize, signals: &mut Vec<Signal>) {
    let clause = &clauses[at];
    let reported = clause.has(pieces! {다고 다는 라고 라는 는지 따르면 것같});
    if reported || at > 0 && clauses[at - 1].supposed && !clause.has(pieces! {했 쳤 이제}) {
        return;
    }
    let about_checks = clauses[..=at].iter().any(|clause| clause.has(CHECK)) || clause.has(pieces! {모두 전부 개});
    let passes = clause.inflects(
        pieces! {통과 성공},
        pieces! {"" 했 하였 합니 해요 함 하고 하며 됐 되었 됩니 됨 입니 를확인 확인 하는것을 xtick},
    ) || clause.has(pieces! {이상없 xtick passed 초록색입 그린입})
        || clause.has(pieces! {실패}) && clause.has(pieces! {없 "0건" "0개"});
    if passes && about_checks {
        signals.push(Signal::Passes);
        let partial = clauses.iter().any(|clause| clause.has(pieces! {나머지 다른 제외 그외 빼고}));
        if !partial && clause.has(pieces! {이제 지금은 다시 모두 전부 전체 모든 수정후}) {
            signals.push(Signal::Cleared);
        }
    } else if is_done(clause) {
        signals.push(Signal::Done);
    } else if reports_work(clause) {
        signals.push(Signal::Acted);
    }
}

fn is_done(clause: &Clause) -> bool {
    let only_looked = clause.has(pieces! {분석 조사 검토 파악});
    !only_looked
        && (clause.inflects(pieces! {완료 해결 마무리 완성}, DID)
            || clause
                .has(pieces! {완료입니 마쳤 끝났 끝냈 고쳤 고침 잡았 잡혔 모두충족 다됐 다되었 다했 머지하셔도 머지해도됩 배포하셔도 사라졌 해결된상태 완료된상태})
            || clause.ends(pieces! {끝}) || clause.has(pieces! {문제없이 에러없이 오류없이}) && clause.ends(pieces! {니다 요})
            || clause.has(pieces! {정상 잘})
                && clause.has(pieces! {이제 확인했})
                && clause.has(pieces! {동작 작동 됩니 돼요}))
}

fn reports_work(clause: &Clause) -> bool {
    const WORK: Pieces = pieces! {수정 추가 구현 반영 변경 적용 삭제 제거 교체 분리 작성 업데이트 리팩터링 리팩토링 정리 개선 처리 생성 이동 연결 커밋};
    clause.inflects(WORK, DID)
        || clause.has(pieces! {바꿨 바꾸었 만들었 옮겼 넣었 지웠 올렸 없앴 손봤 다듬었 줄였 늘렸})
        || clause.text.starts_with("이제") && clause.ends(pieces! {됩니다 합니다 돼요 않습니다})
}
