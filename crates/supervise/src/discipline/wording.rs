//! What the discipline gates say: what was seen, why it does not count, and the next command.

use super::contract::{Coverage, Subject};
use super::design::Violation;
use super::goals::{Freshness, Story};
use smtw_base::lang::Lang;
use smtw_base::text::{few, one_line, quote};
use std::path::Path;

pub fn contract_missing(subjects: &[Subject], rejected: Option<String>, root: Option<&Path>, lang: Lang) -> String {
    let seen = match &subjects[0] {
        Subject::Command(risk) => {
            let (command, kind) = (one_line(&smtw_base::redact::redact(&risk.command), 100), risk.kind);
            say!(lang, "`{command}` is high-risk ({kind})", "`{command}`은(는) 고위험 작업({kind})이며")
        }
        Subject::Edit { path, .. } => {
            let path = one_line(path, 100);
            say!(lang, "{path} is a risk path", "{path}은(는) 위험 경로이며")
        }
    };
    let covers = Coverage::of(subjects);
    let actions = covers.actions.iter().map(|action| format!(" --action {}", quote(action)));
    let root = root.map(|root| format!(" --root {}", quote(&root.to_string_lossy())));
    let flags: String =
        actions.chain(covers.paths.iter().map(|path| format!(" --path {}", quote(path)))).take(4).chain(root).collect();
    let rejected = rejected.map(|why| format!(" ({})", one_line(&why, 200))).unwrap_or_default();
    say!(
        lang,
        "{seen}, and no contract of this session covers it{rejected}. Look at what it will affect, run this by itself, then retry:\n\
         smtw contract set{flags} --goal '<the request in your words>' --acceptance '<how you will know it worked>' \
         --evidence '<a command you ran or a file you read, and what it showed>'",
        "{seen} 이 세션에는 이를 다루는 계약(contract)이 없습니다{rejected}. 영향 범위를 확인하고 아래 명령을 단독으로 실행한 뒤 다시 시도하세요:\n\
         smtw contract set{flags} --goal '<요청을 자신의 말로>' --acceptance '<성공 판단 기준>' --evidence '<실행한 명령이나 읽은 파일과 그 결과>'"
    )
}

pub fn goals_missing(lang: Lang) -> String {
    say!(
        lang,
        "The prompt asks for separate changes, and no goals are planned. Before editing, record a story for each:\n\
         smtw goals plan --goal '<the whole request>' --story '<one change>' --verify-cmd '<a command that proves it>'\n\
         When they are done, run: smtw goals verify",
        "프롬프트가 여러 변경을 요청하는데 계획된 목표(goals)가 없습니다. 수정하기 전에 변경마다 스토리를 기록하세요:\n\
         smtw goals plan --goal '<전체 요청>' --story '<변경 하나>' --verify-cmd '<이를 증명하는 명령>'\n\
         끝나면 실행하세요: smtw goals verify"
    )
}

pub fn intent_missing(lang: Lang) -> String {
    say!(
        lang,
        "The prompt says neither what to change nor where, and no intent is recorded. Before editing, ask the person, or record your reading:\n\
         smtw intent set --goal '<what you will do>' --scope '<paths>' --assumed",
        "프롬프트에 무엇을 어디서 바꿀지가 없고 기록된 의도(intent)도 없습니다. 수정하기 전에 사용자에게 묻거나 해석을 기록하세요:\n\
         smtw intent set --goal '<할 일>' --scope '<경로>' --assumed"
    )
}

pub fn investigation_advice(lang: Lang) -> String {
    say!(
        lang,
        "Run a command that shows this fault before you change code, and run it again after the fix.",
        "코드를 바꾸기 전에 이 결함을 보여 주는 명령을 실행하고, 고친 뒤에 다시 실행하세요."
    )
}

pub fn investigation_missing(files: &[&str], lang: Lang) -> String {
    let files = few(files, 3);
    say!(
        lang,
        "You changed {files} to fix a fault, but no command was seen to fail and then pass, so the cause is a guess. \
         Undo the fix, run a test that fails, redo the fix and run it again. Or end with your investigation, as lines that start \
         `Hypothesis 1:`, `Hypothesis 2:`, `Hypothesis 3:`, `Evidence:` and `Rejected:`.",
        "결함을 고치려고 {files}을(를) 바꿨지만 실패했다가 통과한 명령이 없어 원인이 추측에 머뭅니다. 수정을 되돌려 실패하는 테스트를 실행한 뒤 \
         다시 고쳐 실행하세요. 또는 `가설 1:`, `가설 2:`, `가설 3:`, `증거:`, `기각:`으로 시작하는 줄로 조사 내용을 적으세요."
    )
}

pub fn stories_unproven(stories: &[(&Story, Freshness)], lang: Lang) -> String {
    let described = stories.iter().map(|(story, freshness)| {
        let name = one_line(&story.name, 40);
        match freshness {
            Freshness::Failed => say!(lang, "{name} (its command failed)", "{name}(명령 실패)"),
            Freshness::Stale => say!(lang, "{name} (files changed since it passed)", "{name}(통과 후 파일 변경됨)"),
            _ => say!(lang, "{name} (never run)", "{name}(실행된 적 없음)"),
        }
    });
    let described = few(described, 4);
    say!(
        lang,
        "These stories are planned and not proven: {described}. Finish them, then run: smtw goals verify",
        "계획했지만 증명되지 않은 스토리가 있습니다: {described}. 마무리한 뒤 실행하세요: smtw goals verify"
    )
}

pub fn design_advice(lang: Lang) -> String {
    say!(
        lang,
        "The design lint is on: use the project's tokens, not raw colours, pixel spacing or Tailwind arbitrary values.",
        "디자인 린트가 켜져 있습니다. 색상 값, 픽셀 간격, Tailwind 임의 값 대신 프로젝트의 토큰을 쓰세요."
    )
}

pub fn design_violated(violations: &[Violation], lang: Lang) -> String {
    let places = few(violations.iter().map(|found| format!("{}:{} {}", found.file, found.line, found.rule_id)), 4);
    say!(
        lang,
        "Changed lines use raw values where the design gate wants tokens: {places}. Replace them, then run: smtw check --design",
        "변경된 줄이 디자인 토큰 대신 값을 직접 씁니다: {places}. 토큰으로 바꾼 뒤 실행하세요: smtw check --design"
    )
}

pub fn drift(strays: &[&String], named: &[String], lang: Lang) -> String {
    let strays = few(strays, 3);
    let named = if named.is_empty() { String::new() } else { format!(" ({})", few(named, 3)) };
    say!(
        lang,
        "{strays} is outside the scope of the request{named}. If the change is needed, tell the person why; if not, undo it.",
        "{strays}은(는) 요청 범위{named} 밖입니다. 필요한 변경이면 사용자에게 이유를 알리고, 아니면 되돌리세요."
    )
}
