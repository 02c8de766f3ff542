//! The gate `approval`: the draft is still the one that was approved.

use crate::draft::Amended;
use crate::facts::PhaseFacts;
use crate::finding::{Finding, Gate, Weight};
use crate::progress::{self, Progress};
use smtw_base::text::one_line;

pub fn judge(facts: &PhaseFacts, progress: &Progress) -> Vec<Finding> {
    let lang = facts.lang;
    let mut findings: Vec<Finding> = Vec::new();
    for amendment in facts.draft.amendments_since(&progress.draft) {
        let (was, approve) = (one_line(&amendment.was, 120), facts.command("draft approve"));
        let cause = match amendment.kind {
            Amended::Added => say!(lang, "it was added after approval", "승인 뒤에 추가되었습니다"),
            Amended::Changed => {
                say!(lang, "it was changed after approval, from: {was}", "승인 뒤에 바뀌었습니다. 원래 내용: {was}")
            }
            Amended::Removed => say!(
                lang,
                "it was approved and is no longer in the draft: {was}",
                "승인되었지만 초안에서 사라졌습니다: {was}"
            ),
        };
        let next = say!(
            lang,
            "put the draft back or, if the person agrees, run `{approve}`, which goes on record",
            "초안을 되돌리거나, 사용자가 동의하면 `{approve}`를 실행하세요 (기록에 남습니다)"
        );
        findings.push(Finding::unmet(Gate::Approval, cause).about(&amendment.id).next(next));
    }
    if progress.config != progress::config_id(facts.project) {
        let cause = say!(
            lang,
            "the config's checks or policy changed after approval",
            "승인 뒤에 설정의 검사나 정책이 바뀌었습니다"
        );
        findings.push(Finding::new(Gate::Approval, Weight::Note, cause));
    }
    findings
}
