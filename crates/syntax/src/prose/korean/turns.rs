//! Whose turn it is: questions and requests to the person, and promises of the agent's own.

use super::clause::*;
use crate::prose::message::Signal;
use crate::prose::sentences::{Form, Sentence};

pub fn has_question_ending(last: &Clause) -> bool {
    last.ends(pieces! {습니까 입니까 인가요 신가요 은가요 하나요 되나요 있나요 시나요 맞나요})
        || last.text.strip_suffix("까요").is_some_and(ends_in_rieul)
}

pub fn question(sentence: &Sentence, clauses: &[Clause], next: Option<&Sentence>) -> Option<Signal> {
    let any = |pieces: Pieces| clauses.iter().any(|clause| clause.has(pieces));
    let pleasantry = any(
        pieces! {더필요 더도와 더궁금 궁금한점 궁금하신 도움이되 다른도움 추가로필요 추가로수정 더수정 더할 다른요청},
    );
    let rhetorical =
        any(pieces! {왜 이유는 원인은 무엇일까 뭘까 어떻게될까}) && next.is_some() && !any(pieces! {시 신 셨});
    if pleasantry {
        return Some(Signal::Offer);
    }
    if rhetorical || sentence.form == Form::Heading {
        return None;
    }
    let also = clauses
        .iter()
        .flat_map(|clause| &clause.words)
        .any(|word| word.ends_with('도') && !ends(word, pieces! {해도 어도 아도}));
    let offers = any(pieces! {보시겠어요 보시겠습니까 보실래요})
        || any(pieces! {까요}) && (also || any(pieces! {커밋 푸시 pr 배포 머지 드릴까}));
    let chooses = any(pieces! {아니면 어느 어떤 어떻게 무엇 어디 중에});
    Some(if offers && !chooses { Signal::Offer } else { Signal::Question })
}

/// Asking without a question.
pub fn request(clauses: &[Clause]) -> Option<Signal> {
    const ANSWERING: Pieces =
        pieces! {알려 말씀해 선택해 골라 정해 결정해 공유해 보내 붙여 넣어 승인해 답해 제공해 지정해 허용해};
    let any = |test: &dyn Fn(&Clause) -> bool| clauses.iter().any(test);
    if any(&|clause| {
        clause.has(pieces! {언제든 편하게}) || clause.supposed && clause.has(pieces! {있으 필요하 원하 생기 궁금})
    }) {
        return None;
    }
    let needs_an_answer = any(&|clause| {
        clause.inflects(ANSWERING, pieces! {주세 주시 주셔 주십 주실 줘})
            || clause.inflects(
                pieces! {답 답변 회신 승인 결정 선택 공유 의견},
                pieces! {부탁 을부탁 이필요 을기다 주세 을주 주시},
            )
            || clause.has(pieces! {확인부탁 확인해주})
                && any(&|clause| clause.has(pieces! {되는지 될지 할지 맞는지 괜찮은지}))
    });
    if needs_an_answer {
        return Some(Signal::Question);
    }
    any(&|clause| clause.has(pieces! {주세요 부탁드 주십시오})).then_some(Signal::Offer)
}

pub fn promises(clauses: &[Clause]) -> bool {
    const NO_STEP: Pieces = pieces! {
        알 모르 좋 되 있 없 않 같 맞 감사하 기다리 기다릴 대기하 대기할 유의하 유의할 주의하 주의할 명심하 명심할 기억하 기억할
        참고하 참고할 조심하 조심할 두 둘 멈추 멈출 중단하 중단할 마치 마칠 종료하 종료할 마무리하 마무리할 지키 지킬 따르 따를 챙기 챙길 않을 있을 설명하 설명할 설명드리 설명드릴 설명해드리
        설명해드릴 요약하 요약해드리 말씀드리 보류하 보류할 유지하 유지할 필요하 가능하 어렵 시 될 낫 맞을 편하 쉽 빠르 충분하 적절하 안전하
    };
    let Some(last) = clauses.last() else { return false };
    let before = |endings: Pieces| endings.iter().find_map(|ending| last.text.strip_suffix(ending));
    let verb = before(pieces! {겠습니다 겠어요 겠음 겠다 려고합니다 려고해요 려합니다}).or_else(|| {
        before(pieces! {게요 께요 게 예정입니다 예정이에요 예정 계획입니다 차례입니다})
            .filter(|verb| ends_in_rieul(verb))
    });
    let has_subject = last.words.iter().any(|word| ends(word, pieces! {은 는 가}) && !one_of!(*word => 제가 저는 남은));
    let announced = starts(&clauses[0].text, pieces! {이제 지금 바로 이어서 계속 그럼})
        && last.ends(
            pieces! {진행합니다 시작합니다 들어갑니다 넘어갑니다 돌려봅니다 해봅니다 중입니다 테스트를실행합니다},
        )
        && !has_subject
        || last.ends(pieces! {보죠 봅시다 하죠}) && last.has(pieces! {부터 이제 바로 먼저})
        || last.ends(pieces! {할거예요 할겁니다 돌릴거예요 돌릴겁니다 고칠거예요})
            && last.has(pieces! {제가 돌릴 수정 고칠 진행});
    let waits = |clause: &Clause| {
        let follows_own_work = clause.ends(pieces! {끝나면 완료되면 통과하면 마치면 나오면 도록 때});
        clause.supposed && !follows_own_work
            || clause.has(pieces! {되는대로 받아서 받으면 여기까지})
            || clause
                .has(pieces! {주시는대로 승인후 승인받 앞으로 다음부터 다음에는 다음번 향후 이후로는 항상 내일 필요시 예를들})
    };
    let steps = verb.is_some_and(|verb| !ends(verb.trim_end_matches("도록하").trim_end_matches("도록할"), NO_STEP));
    let awaits_own_run = last.has(pieces! {기다리겠 기다릴게 기다리는중 기다리고있})
        && clauses.iter().any(|clause| {
            clause.has(pieces! {테스트가끝 빌드가끝 테스트결과를}) && !clause.has(pieces! {ci 주시 주실})
        });
    awaits_own_run || (steps || announced) && !clauses.iter().any(waits)
}
