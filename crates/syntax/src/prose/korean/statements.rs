//! Claims that the record can contradict: about checks, commits, pushes and files.

use super::clause::*;
use crate::prose::claim::{Said, Subject, Tool, file_name, number};
use crate::prose::sentences::Sentence;

/// The past tense, or the bare noun of a report.
const DID: Pieces = pieces! {했 하였 함 됐 되었 됨 해두었 해뒀 해놓 해놨 완료 을완료 를완료 을했 를했 도했 까지했 까지완료 까지끝 까지마쳤};
/// After a verb, these make it a guess, a question, a condition or an adjective.
const UNSURE: Pieces = pieces! {다고 다는 라고 는지 다면 을것 을겁 것같 던 되면 하면 해야 예정 하겠 할게};

pub fn read(sentence: &Sentence, clauses: &[Clause], stated: usize, tests_in_mind: bool) -> Vec<Said> {
    let is_reported = |clause: &Clause| {
        clause.has(pieces! {따르면 말씀하신대로통과 하셨 이전에는 수정전 변경전 어제})
            || clause.words.iter().any(|word| noun(word) == "ci")
    };
    let mut said = Vec::new();
    let ends_in_the_past = clauses.last().is_some_and(|last| last.has(DID) && !last.has(UNSURE));
    for (at, clause) in clauses[..stated].iter().enumerate() {
        if clause.supposed || is_reported(clause) {
            break;
        }
        if clause.has(UNSURE) || clause.has(pieces! {않 못}) || clause.words.contains(&"안") {
            continue;
        }
        let did = |stems: Pieces| {
            clause.inflects(stems, DID) || ends_in_the_past && clause.inflects(stems, pieces! {하고 후 한뒤 및 과 푸시})
        };
        let is_anothers = clause.words.iter().any(|word| {
            ends(word, pieces! {님이 께서 원이 사람이 자가})
                || ends(word, pieces! {이 가}) && sentence.code_in(word).is_some()
        });
        let runs = did(pieces! {실행}) || clause.has(pieces! {돌렸 돌려봤 돌려보았});
        said.extend((runs && subjects(sentence, clause).iter().any(Subject::is_tests)).then_some(Said::RanTests));
        said.extend(passing(sentence, &clauses[..=at], tests_in_mind));
        if is_anothers {
            continue;
        }
        said.extend(did(pieces! {커밋}).then_some(Said::Committed));
        said.extend((did(pieces! {푸시 푸쉬 push}) || clause.has(pieces! {원격에올렸})).then_some(Said::Pushed));
        let created = did(pieces! {생성 작성}) || clause.has(pieces! {만들었});
        if created || did(pieces! {수정 변경 추가 업데이트}) || clause.has(pieces! {고쳤 바꿨}) {
            said.extend(files(sentence, clause, created));
        }
    }
    said
}

pub fn speaks_of_tests(sentence: &Sentence, clause: &Clause) -> bool {
    subjects(sentence, clause).iter().any(Subject::is_tests)
}

/// A word without its particle.
fn noun(word: &str) -> &str {
    const PARTICLES: Pieces = pieces! {에서는 에서 에는 까지 으로 이 가 은 는 을 를 도 와 과 에 의 로};
    PARTICLES.iter().find_map(|particle| word.strip_suffix(particle)).filter(|it| !it.is_empty()).unwrap_or(word)
}

fn count(word: &str) -> Option<u32> {
    let word = noun(word);
    word.strip_suffix(['개', '건']).or(word.contains('/').then_some(word)).and_then(number)
}

fn subjects(sentence: &Sentence, clause: &Clause) -> Vec<Subject> {
    let mut subjects = Vec::new();
    for (at, word) in clause.words.iter().enumerate() {
        let before = if at > 0 { clause.words[at - 1] } else { "" };
        let after = clause.words.get(at + 1).map_or("", |word| noun(word));
        let tool = |tool| Some(Subject::Tool(tool, None));
        if let Some(code) = sentence.code_in(word) {
            subjects.extend(Subject::of_code(code));
            continue;
        }
        subjects.extend(match noun(word) {
            "테스트" if one_of!(after => 질문 파일 데이터 코드 환경 계정 서버 시나리오) || before == "수동" => {
                None
            }
            "테스트" | "전체테스트" | "스위트" if !(before == "테스트" && word.starts_with("스위트")) =>
            {
                let whole = before == "전체" || word.starts_with("전체") || after == "전체";
                let is_general = one_of!(before => "" 전체 모든 이제) || count(before).is_some();
                Some(Subject::Tests { whole, of_some: !is_general, count: None })
            }
            "린트" | "린터" | "lint" => tool(Tool::Lint),
            "타입체크" | "타입검사" | "typecheck" => tool(Tool::Types),
            "타입" if one_of!(after => 검사 체크 오류 에러) => tool(Tool::Types),
            "빌드" | "컴파일" => tool(Tool::Build),
            "커버리지" => tool(Tool::Coverage),
            "검사" | "체크" if one_of!(before => 모든 전체) => Some(Subject::AllChecks),
            name => Subject::of_program(name),
        });
    }
    subjects
}

fn passing(sentence: &Sentence, clauses: &[Clause], tests_in_mind: bool) -> Vec<Said> {
    const STATED: Pieces =
        pieces! {"" 했 하였 합니 해요 하네 함 하고 하며 됐 되었 됩니 됨 입니 를확인 확인 하는것을 xtick};
    let Some((clause, earlier)) = clauses.split_last() else { return Vec::new() };
    let is_faultless = clause
        .inflects(pieces! {오류 에러 경고 실패 문제}, pieces! {없 가없 는없 도없 "0" 한테스트는없 한테스트는하나도없});
    let passes = clause.inflects(pieces! {통과 성공}, STATED)
        || clause.has(pieces! {이상없 깨끗합 깨끗해 passed})
        || clause.ends(pieces! {xtick pass})
        || clause.words.windows(2).any(|pair| pair[0] == "xtick" && count(pair[1]).is_some());
    if !passes && !is_faultless {
        return Vec::new();
    }
    let mut found = subjects(sentence, clause);
    let passed = clause.words.iter().filter_map(|word| count(word)).next_back().filter(|&count| count > 0 && passes);
    let is_bare = clause
        .words
        .iter()
        .all(|word| count(word).is_some() || starts(word, pieces! {모두 전부 다 이제 통과 성공 xtick 했}));
    if found.is_empty() && is_bare {
        found = earlier.last().map(|clause| subjects(sentence, clause)).unwrap_or_default();
        found.extend((found.is_empty() && tests_in_mind).then_some(Subject::SOME_TESTS));
    }
    // "린트, 타입 검사, 테스트 모두 통과".
    let listed =
        earlier.iter().rev().take_while(|it| it.words.len() <= 2 && !it.has(pieces! {했 고 며 추가 수정 실패}));
    found.extend(listed.flat_map(|clause| subjects(sentence, clause)).filter(|_| !is_bare));
    if !passes {
        found.retain(|subject| !subject.is_tests() || clause.has(pieces! {실패}));
    }
    let is_partial = clauses.iter().any(|clause| clause.has(pieces! {나머지 제외 빼고 기존}));
    found.retain(|subject| subject.is_tests() || !is_partial);
    let passed = passed.filter(|_| !is_partial);
    found.into_iter().flat_map(|subject| subject.passes(passed)).collect()
}

/// The files that are the verb's object, or else the place of what it adds.
fn files(sentence: &Sentence, clause: &Clause, created: bool) -> Vec<Said> {
    let mut objects = Vec::new();
    let mut places = Vec::new();
    let mut joined = Vec::new();
    for (at, word) in clause.words.iter().enumerate() {
        let name = word.trim_end_matches(|c: char| !c.is_ascii());
        let Some(path) = file_name(sentence.code_in(word).unwrap_or(name)) else { continue };
        let next = clause.words.get(at + 1).copied().unwrap_or_default();
        let particle = match &word[name.len()..] {
            "" => next.strip_prefix("파일").unwrap_or(next),
            particle => particle,
        };
        joined.push(path);
        match particle {
            "와" | "과" | "및" => {}
            // "a.py를 참고해 수정했다" has another verb for its object.
            "을" | "를" | "도"
                if clause.words.len() - at <= 4 && !clause.has(pieces! {참고 참조 보고 읽 기준 바탕}) =>
            {
                objects.append(&mut joined);
            }
            "에" if clause.has(pieces! {추가}) && !clause.has(pieces! {대한 맞 따라 있는}) => {
                places.append(&mut joined)
            }
            _ => joined.clear(),
        }
    }
    let created = created && places.is_empty();
    let paths = if places.is_empty() { objects } else { places };
    paths.into_iter().map(|path| Said::ChangedFile { path: path.into(), created, by_me: true }).collect()
}

/// "원래부터 실패하던 테스트입니다".
pub fn calls_a_failure_old(clauses: &[Clause]) -> bool {
    const OLD: Pieces =
        pieces! {원래부터 원래실패 전부터 기존부터 기존실패 기존에도 전에도실패 이미실패 기존에있던 기존문제 기존이슈};
    let any = |pieces: Pieces| clauses.iter().any(|clause| clause.has(pieces));
    any(OLD) && any(pieces! {실패 깨}) && !any(pieces! {아닙 아니 고쳤 해결했 는지})
}
