//! What the discipline gates say: what was seen, why it does not count, and the next command.

use super::contract::{Check, Subject};
use smtw_base::lang::Lang;
use smtw_base::text::{few, one_line, quote};
use smtw_project::Project;

pub fn contract_missing(project: &Project, check: &Check, lang: Lang) -> String {
    let seen = match &check.missing[0] {
        subject @ Subject::Command(risk) => {
            let command = one_line(&smtw_base::redact::redact(&risk.command), 100);
            let kind = if risk.reason.is_empty() { subject.kind().into() } else { one_line(&risk.reason, 200) };
            say!(lang, "`{command}` is high-risk ({kind})", "`{command}`은(는) 고위험 작업({kind})이며")
        }
        Subject::Edit { path, .. } => {
            let path = one_line(path, 100);
            say!(lang, "{path} is a risk path", "{path}은(는) 위험 경로이며")
        }
    };
    // Without these options a contract is for all that has been denied, so they are given whole or not at all.
    let options: Option<std::collections::BTreeSet<_>> =
        check.missing.iter().map(|it| it.as_option(&project.root)).collect();
    let options = options.filter(|options| options.len() <= 3).into_iter().flatten();
    // A linked worktree has a state folder of its own, and the agent's shell may stand elsewhere.
    let root =
        smtw_base::git::is_linked_worktree(&project.root).then(|| ("--root", project.root.display().to_string()));
    let flags: String = options.chain(root).map(|(name, value)| format!(" {name} {}", quote(&value))).collect();
    let rejected = check.rejected.as_ref().map(|why| format!(" ({})", one_line(why, 200))).unwrap_or_default();
    say!(
        lang,
        "{seen}, and no contract of this session covers it{rejected}. Look at what it will affect, \
         run this by itself, then retry:\n\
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
         smtw goals plan --goal '<the whole request>' --story '<one change>' \
         --verify-cmd '<a command that proves it>'\n\
         When they are done, run: smtw goals verify",
        "프롬프트가 여러 변경을 요청하는데 계획된 목표(goals)가 없습니다. 수정하기 전에 변경마다 스토리를 기록하세요:\n\
         smtw goals plan --goal '<전체 요청>' --story '<변경 하나>' --verify-cmd '<이를 증명하는 명령>'\n\
         끝나면 실행하세요: smtw goals verify"
    )
}

pub fn intent_missing(lang: Lang) -> String {
    say!(
        lang,
        "The prompt says neither what to change nor where, and no intent is recorded. Before editing, \
         ask the person, or record your reading:\n\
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

pub fn design_advice(lang: Lang) -> String {
    say!(
        lang,
        "The design lint is on: use the project's tokens, not raw colours, pixel spacing or Tailwind arbitrary values.",
        "디자인 린트가 켜져 있습니다. 색상 값, 픽셀 간격, Tailwind 임의 값 대신 프로젝트의 토큰을 쓰세요."
    )
}

pub fn drift(strays: &[&String], named: &[String], lang: Lang) -> String {
    let strays = few(strays, 3);
    let named = if named.is_empty() { String::new() } else { format!(" ({})", few(named, 3)) };
    say!(
        lang,
        "{strays} is outside the scope of the request{named}. If the change is needed, tell the person why; \
         if not, undo it.",
        "{strays}은(는) 요청 범위{named} 밖입니다. 필요한 변경이면 사용자에게 이유를 알리고, 아니면 되돌리세요."
    )
}
