//! What a Korean sentence of a prompt asks for.

use super::clause::*;
use crate::prose::prompt::Wish;
use crate::prose::sentences::Sentence;

/// Verbs of change that take 하다.
const CHANGE: Pieces =
    pieces! {추가 구현 수정 변경 삭제 제거 작성 교체 분리 개선 정리 리팩터링 리팩토링 업데이트 적용 최적화 생성 처리};
const NATIVE_CHANGE: Pieces =
    pieces! {고쳐 고치고 바꿔 바꾸고 만들어 만들고 옮겨 옮기고 지워 지우고 넣어 넣고 올려 올리고 다듬어 손봐};

pub fn wishes(sentence: &Sentence) -> Vec<Wish> {
    let clauses = clauses(&sentence.text);
    let mut wishes = Vec::new();
    for (at, clause) in clauses.iter().enumerate().filter(|(_, clause)| !clause.supposed) {
        // "캐시가 있으면 검사를 건너뛰어" describes the feature.
        let is_conditional =
            at > 0 && clauses[at - 1].supposed && !clauses[at - 1].has(pieces! {끝나 끝내 하고나 고치});
        wishes.extend(about_checks(clause).filter(|wish| !is_conditional || *wish == Wish::Checks));
        wishes.extend(
            clause.has(pieces! {때문에 때문이 원인은}).then_some(Wish::CauseGiven).filter(|_| !sentence.is_question()),
        );
        wishes.extend(change(clause));
        let plans =
            clause.has(pieces! {계획 플랜 방안}) && clause.has(pieces! {세워 짜 알려 작성 제안 보여 계획만 먼저 정리});
        // "…면 안 돼" forbids something, where "안 돼" alone reports a fault.
        let forbids = at > 0 && clauses[at - 1].supposed && clause.text.starts_with('안');
        let flags = [
            (
                Wish::Plan,
                plans && !clause.has(pieces! {대로})
                    || clause.has(pieces! {다음단계가 다음단계는 어떻게할 어떻게진행할 어떻게고칠}),
            ),
            (Wish::Ui, clause.has(pieces! {화면 페이지 버튼 레이아웃 스타일 디자인 색상 테마 css})),
            (Wish::NoQuestions, clause.has(pieces! {그냥해 묻지말 묻지마 물어보지})),
            (Wish::Debugging, is_debugging(clause) && !forbids),
        ];
        wishes.extend(flags.into_iter().filter_map(|(wish, holds)| holds.then_some(wish)));
    }
    wishes
}

fn about_checks(clause: &Clause) -> Option<Wish> {
    if !clause.has(CHECK) && !clause.has(pieces! {아무것도}) {
        return None;
    }
    let forbids = clause.inflects(
        pieces! {돌리지 실행하지 테스트하지 테스트는하지 검증하지 검증은하지 빌드하지 빌드는하지},
        pieces! {마 말 않아도},
    ) || clause.has(
        pieces! {안돌려도 안해도 돌릴필요없 실행할필요없 돌릴필요는없 테스트없이 실행금지 내가돌릴 제가돌릴 내가할},
    ) || clause.inflects(pieces! {생략 스킵 건너뛰 건너뛰어}, pieces! {"" 해 하고 고 줘 세요 하세});
    // "관리자는 권한 검사를 생략해" has another topic than the agent's checks.
    let has_another_topic = clause.words.iter().any(|word| {
        ends(word, pieces! {는 은})
            && !has(word, CHECK)
            && !starts(word, pieces! {이번 지금 오늘 일단 필요 너 저는 나는})
    });
    if forbids {
        return (!has_another_topic && !clause.has(pieces! {전체 통합 느린 e2e})).then_some(Wish::NoChecks);
    }
    clause.has(pieces! {돌려 돌리고 실행해 실행하고 테스트해 검증해}).then_some(Wish::Checks)
}

fn change(clause: &Clause) -> Option<Wish> {
    const EMPTY: Pieces = pieces! {이거 그거 저거 이것 그것 여기 저기 좀 더 잘 알아서 적당히 대충 좋게 낫게 예쁘게 깔끔하게 다 전부 코드 줘 주세요 해 한번};
    let is_verb = |word: &str| {
        starts(word, NATIVE_CHANGE)
            || CHANGE
                .iter()
                .any(|verb| word.strip_prefix(verb).is_some_and(|rest| starts(rest, pieces! {"" 해 하고 하자 하세 한})))
    };
    let leaves_it_open = clause.has(pieces! {알아서 적당히 어떻게좀});
    if !clause.words.iter().any(|word| is_verb(word)) && !leaves_it_open || clause.has(pieces! {지마 지말}) {
        return None;
    }
    Some(match () {
        () if clause.words.iter().all(|word| is_verb(word) || starts(word, EMPTY) || *word == "어떻게") => {
            Wish::VagueChange
        }
        () if clause.has(pieces! {테스트 문서 readme 주석 호출부 계획}) => Wish::FollowUp,
        () => Wish::Change,
    })
}

fn is_debugging(clause: &Clause) -> bool {
    let cosmetic = clause.has(pieces! {오타 맞춤법 주석 메시지 문구 에러처리 오류처리 예외처리});
    let fault = clause.has(pieces! {버그 에러 오류 실패 크래시 예외});
    !cosmetic
        && (clause.has(pieces! {디버깅 디버그해 안돼 안됩 안되는 안됨 깨져 깨졌 깨집 죽어 죽습 멈춰요 동작하지않 작동하지않 이상하게나 잘못나 틀리게 틀려 틀립})
            || fault && clause.has(pieces! {고쳐 고치 수정 해결 잡아 원인 왜 발생 나요 납니 나는 났 떠 실패해 실패합 있어}))
}
