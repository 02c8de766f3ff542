//! The person hears of it when a session has changed our hook entries.

use super::{GateId, Objection, StopFacts};
use smtw_base::lang::Lang;

pub fn objections(facts: &StopFacts) -> Vec<Objection> {
    let notice = |path: &String| Objection::notice(GateId::HooksDisturbed, hooks_disturbed(path, facts.lang));
    facts.lookups.disturbed_hook_files().iter().map(notice).collect()
}

pub fn hooks_disturbed(path: &str, lang: Lang) -> String {
    say!(
        lang,
        "The agent changed smtw's hooks in {path}. Review it, and run `smtw init` to put them back.",
        "에이전트가 {path}의 smtw 훅을 바꿨습니다. 내용을 확인한 뒤 `smtw init`으로 되돌리세요."
    )
}
