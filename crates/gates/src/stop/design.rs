//! Where the design lint is on, changed lines use the project's tokens.

use super::{GateId, Objection, StopFacts};
use smtw_base::text::few;

pub const DESIGN_SETTINGS: &str = "design/gate.config";

pub fn objections(facts: &StopFacts) -> Vec<Objection> {
    let lang = facts.lang;
    let changed = facts.changed_in_this_turn();
    let mut objections = Vec::new();
    if changed.contains(&DESIGN_SETTINGS) {
        let text = say!(lang, "The agent changed {DESIGN_SETTINGS}.", "에이전트가 {DESIGN_SETTINGS}을(를) 바꿨습니다.");
        objections.push(Objection::notice(GateId::Design, text));
    }
    match facts.lookups.design_violations(&changed) {
        Ok(violations) if violations.is_empty() => {}
        Ok(violations) => {
            let places = few(&violations, 4);
            let text = say!(
                lang,
                "Changed lines use raw values where the design gate wants tokens: {places}. Replace them, then run: \
                 smtw check --design",
                "변경된 줄이 디자인 토큰 대신 값을 직접 씁니다: {places}. 토큰으로 바꾼 뒤 실행하세요: smtw check --design"
            );
            objections.push(Objection::block(GateId::Design, text).step("lint", few(&violations, 12)));
        }
        Err(error) => {
            let text = say!(lang, "The design lint did not run: {error}", "디자인 린트를 실행하지 못했습니다: {error}");
            objections.push(Objection::notice(GateId::Design, text));
        }
    }
    objections
}
