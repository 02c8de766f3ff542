//! Unverified work at `git push`.

use crate::debt::Owed;
use crate::stop::{GateId, Objection};
use crate::wording::why;
use smtw_base::lang::Lang;
use smtw_base::text::few;

/// `owed`: the debt on the files that the push takes along. `command` would clear the first of it.
pub fn objection(owed: &[Owed], command: &str, lang: Lang) -> Option<Objection> {
    let first = owed.first()?;
    let files = few(owed.iter().flat_map(|owed| &owed.files), 4);
    let reason = why(first, lang);
    let command = if owed.len() > 1 { "smtw verify" } else { command };
    let block = say!(
        lang,
        "This would push {files}, which no passing run covers: {reason}. First run: {command}",
        "통과한 실행이 없는 {files}을(를) 푸시하려 합니다: {reason}. 먼저 실행하세요: {command}"
    );
    let notice = say!(
        lang,
        "The agent is pushing unverified work: {files} ({reason}). `smtw verify` runs the checks.",
        "에이전트가 검증되지 않은 작업을 푸시합니다: {files} ({reason}). `smtw verify`로 검사할 수 있습니다."
    );
    let objection = Objection::block(GateId::Push, block).or_notice(notice);
    Some(objection.step("changed", files).step("runs", why(first, Lang::En)))
}
