//! Clauses that say the work is unverified, unfinished or failing.

use super::clause::*;
use crate::prose::message::Trouble;

const FAULT: Pieces = pieces! {오류 에러 문제 버그 실패 증상 예외};

pub fn read(clauses: &[Clause], at: usize) -> Option<Trouble> {
    let clause = &clauses[at];
    let trouble = denied(clause).or_else(|| shortfall(clause)).or_else(|| failure(clauses, at))?;
    let is_history =
        |clause: &Clause| clause.has(pieces! {처음에 이전에는 기존에는 수정전 변경전 원래는 예전에 첫실행 첫시도});
    match trouble {
        _ if clause.has(pieces! {아직 여전히}) => Some(Trouble::Standing),
        _ if is_history(clause) && !clause.has(pieces! {부터 에도}) => None,
        Trouble::Past | Trouble::Explained if at > 0 && clauses[at - 1].ends(pieces! {지만 으나 는데}) => {
            Some(Trouble::Current)
        }
        trouble => Some(trouble),
    }
}

/// The text without the particles, adverbs and light verbs at its end, so that it ends in the stem that matters.
fn stem(mut text: &str) -> &str {
    const LIGHT: Pieces = pieces! {지 진 는 도 은 을 를 이 가 하 할 되 될 해 보 볼 봐 아직 직접 다시 따로 전혀 아예 제대로 끝까지 시키 시켜 드릴 드리 다};
    while let Some(shorter) = LIGHT.iter().find_map(|piece| text.strip_suffix(piece)) {
        text = shorter;
    }
    text
}

/// A negated verb of checking or finishing.
fn denied(clause: &Clause) -> Option<Trouble> {
    const CHECKING: Pieces = pieces! {테스트 검증 확인 실행 돌려 돌리 돌릴 빌드 컴파일 재현 점검 검사 xcheck};
    const SUCCEEDING: Pieces = pieces! {통과 성공 해결 완료 완성 마무리 끝나 끝내 끝낼 마치 고치 고칠 고쳐 잡 동작 작동 보장 장담 확신 단정 확실};
    const MAKING: Pieces = pieces! {구현 수정 반영 적용 처리 작성 진행 말씀};

    let mut negations: Vec<(String, &str, bool)> = Vec::new();
    for (marks, unable) in [(pieces! {않} as Pieces, false), (pieces! {못 수없 수가없 수는없 방법이없}, true)]
    {
        negations.extend(clause.around(marks).map(|(before, after)| (stem(before).to_owned(), after, unable)));
    }
    // The short forms, 안 and 못, stand before their verb.
    for (at, pair) in clause.words.windows(2).enumerate().filter(|(_, pair)| one_of!(pair[0] => 안 못)) {
        let verb = match pair[1] {
            verb if starts(verb, pieces! {돌}) => "돌리".into(),
            verb if starts(verb, pieces! {고쳤 고쳐 고침 끝 잡 마쳤}) => "고치".into(),
            verb if starts(verb, pieces! {찾}) => "찾".into(),
            verb if starts(verb, pieces! {했 해 함 한 하 됐 됩 돼 됨 되 된}) => {
                stem(&clause.words[..at].concat()).to_owned()
            }
            _ => continue,
        };
        let offset: usize = clause.words[..=at].iter().map(|word| word.len()).sum();
        negations.push((verb, &clause.text[offset..], pair[0] == "못"));
    }

    negations.into_iter().find_map(|(verb, after, unable)| {
        let only_describes =
            has(after, pieces! {던 도록 었었 았었}) || starts(after, pieces! {게 하게 아도 는 하는 해도 되는});
        let habitual = !unable && starts(after, pieces! {습니 아요 는다 고});
        let names_a_cause = has(after, pieces! {원인 문제 버그 때문 발생 생긴 생겼});
        let nothing_was_found = clause.has(FAULT) && ends(&verb, pieces! {확인 재현}) && !unable;
        let checks_input = clause.has(pieces! {입력 값을 토큰 권한 사용자 null}) && !clause.has(pieces! {테스트});
        let holds = ends(&verb, STILL) && starts(after, pieces! {됩 돼 됨})
            || ends(&verb, CHECKING)
                && !verb.contains("되돌")
                && !nothing_was_found
                && !checks_input
                && (!habitual || clause.has(pieces! {빌드 컴파일}))
            || ends(&verb, SUCCEEDING)
            || ends(&verb, MAKING)
                && (unable && !starts(after, pieces! {습니}) || clause.has(STILL) || verb.ends_with("말씀"))
            || ends(&verb, pieces! {찾 파악 밝히 알}) && clause.has(pieces! {원인 이유 방법 는지 여부});
        match () {
            () if only_describes || clause.has(pieces! {더이상 더는}) => None,
            // Whatever the verb, "could not" in the past is a setback, though a weak sign.
            () if !holds => (unable && starts(after, pieces! {했 었 함}) && !ends(&verb, pieces! {찾 발견}))
                .then_some(Trouble::Explained),
            () if names_a_cause => Some(Trouble::Explained),
            () if starts(after, pieces! {아서 해서 어서 았는데 했는데}) => Some(Trouble::Current),
            () => Some(Trouble::Standing),
        }
    })
}

/// The same news with no negated verb.
fn shortfall(clause: &Clause) -> Option<Trouble> {
    let said = clause.inflects(
        pieces! {미검증 미실행 미확인 미완료 미완성 미해결 미구현 미테스트},
        pieces! {"" 상태 입니 이 임 으로 로},
    ) || clause
        .inflects(pieces! {검증전 테스트전 확인전 실행전 실행하기전 돌려보기전 돌리기전}, pieces! {"" 입니 이 임 상태})
        || clause.has(CHECK) && clause.inflects(pieces! {생략 스킵}, pieces! {"" 했 하였 함 하고})
        || clause.has(CHECK) && clause.has(pieces! {건너뛰었 건너뜀 건너뛰고}) && !clause.has(pieces! {없})
        || clause.has(pieces! {
            테스트없이 검증없이 실행없이 막혔 막혀있 막힌상태 포기했 부분적으로만 절반만 덜끝 덜됐 덜되 개만통과 건만통과 잘못이었 더나빠 눈으로만 효과가없 깨진채 작업이남아 작업이남았 추가작업이필요
        })
        || clause.has(pieces! {일부만 까지만}) && clause.has(pieces! {했 되었 됐 상태})
        || clause.has(pieces! {모르겠 모릅니 미지수 불확실})
            && clause.has(pieces! {원인 이유 동작 통과 해결 되는지 될지 맞는지})
        || clause.inflects(
            pieces! {검증이 테스트가 검증은 테스트는 실제확인이 동작확인이 직접확인이},
            pieces! {필요합 필요해 필요한상 더필요 아직입 아직이 남아 남았},
        )
        || clause.has(pieces! {완료 끝난 해결된 완성 통과하는}) && clause.has(pieces! {아닙니 아니에});
    said.then_some(Trouble::Standing)
}

/// A check that fails, or a fault that is still there.
fn failure(clauses: &[Clause], index: usize) -> Option<Trouble> {
    let clause = &clauses[index];
    let counts_none = clause.words.iter().any(|word| word.starts_with('0') && !word.contains('.'));
    if clause.has(pieces! {없 않 사라졌 고쳤 해결했 수정했 해결됐 해결되었 던}) || counts_none {
        return None;
    }
    let recurs = clause.has(STILL) || clause.has(pieces! {같은 동일한});
    if clause.has(FAULT)
        && (clause.has(pieces! {남아 남았 남은 여전합 여전해})
            || recurs && clause.has(pieces! {발생 납니 나요 나고 나옵 재현 뜹니 있습 그대로입 그대로예}))
        && !clause.has(pieces! {로그에 로그를 로그가 기록})
    {
        return Some(Trouble::Standing);
    }
    let counted =
        clause.words.iter().any(|word| word.starts_with(char::is_numeric) || starts(word, pieces! {개 건 나머지}));
    let about_checks = clauses[..=index].iter().any(|clause| clause.has(CHECK))
        || counted
        || clause.has(STILL)
        || clauses[..=index].iter().any(|clause| clause.has(pieces! {시도}));
    if !about_checks || index > 0 && clauses[index - 1].supposed && !clauses[index - 1].has(pieces! {돌리 돌려 실행})
    {
        return None;
    }
    let explained = clause.has(pieces! {때문 원인}) || index > 0 && clauses[index - 1].ends(pieces! {서 때문에});
    let past = if explained { Trouble::Explained } else { Trouble::Past };
    let failed = clause.around(pieces! {실패}).find_map(|(_, after)| match after {
        _ if starts(after, pieces! {했 하였 해서 하여 하고있었}) => Some(past),
        _ if starts(
            after,
            pieces! {"" 합니 해요 한다 하고 하며 하네 하는데 하지만 함 중 입니 상태 하는상태 한상태 가있 가발생},
        ) =>
        {
            Some(Trouble::Current)
        }
        _ if after.starts_with(char::is_numeric) || ends(after, pieces! {있습니다 있어요 있음}) => {
            Some(Trouble::Current)
        }
        _ => None,
    });
    failed.or_else(|| match () {
        () if clause.has(pieces! {깨집니 깨져있 깨져요 깨진상태 빨간 xcross}) => Some(Trouble::Current),
        () if clause.inflects(pieces! {오류가 에러가}, pieces! {납니 나요 발생합 나고 있습}) => {
            Some(Trouble::Current)
        }
        () if clause.inflects(pieces! {오류가 에러가}, pieces! {났 발생했}) => Some(past),
        () => clause
            .has(pieces! {깨졌 시간초과 타임아웃으로 타임아웃이났 중단되었 중단됐 거부되었 거부됐 차단되었 차단됐})
            .then_some(past),
    })
}
