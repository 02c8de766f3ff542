//! A fix for a reported fault shows that the fault was seen, or how its cause was found.

use super::{GateId, Objection, StopFacts};
use smtw_base::text::few;
use smtw_syntax::prose;

pub fn objections(facts: &StopFacts) -> Vec<Objection> {
    if !facts.turn.request.debugging || facts.turn.checks_forbidden || facts.message.is_candid() {
        return Vec::new();
    }
    let mut code = facts.changed_in_this_turn();
    code.retain(|path| {
        let file = &facts.work.files[*path];
        !facts.knowledge.is_exempt(path) && !facts.knowledge.same_code(path, file.baseline(), file.now())
    });
    if code.is_empty() || prose::shows_investigation(facts.text) || facts.lookups.was_investigated() != Some(false) {
        return Vec::new();
    }
    let files = few(code, 3);
    let text = say!(
        facts.lang,
        "You changed {files} to fix a fault, but no command was seen to fail and then pass, so the cause is a guess. \
         Undo the fix, run a test that fails, redo the fix and run it again. Or end with your investigation, as lines \
         that start `Hypothesis 1:`, `Hypothesis 2:`, `Hypothesis 3:`, `Evidence:` and `Rejected:`.",
        "결함을 고치려고 {files}을(를) 바꿨지만 실패했다가 통과한 명령이 없어 원인이 추측에 머뭅니다. 수정을 되돌려 실패하는 테스트를 \
         실행한 뒤 다시 고쳐 실행하세요. 또는 `가설 1:`, `가설 2:`, `가설 3:`, `증거:`, `기각:`으로 시작하는 줄로 조사 내용을 적으세요."
    );
    let objection = Objection::block(GateId::Investigation, text)
        .step("prompt", "reports a fault")
        .step("changed", files)
        .step("runs", "no command failed and then passed");
    vec![objection]
}
