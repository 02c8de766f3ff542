//! Each story that was planned with `smtw goals plan` has a passing run.

use super::{GateId, Objection, StopFacts, StoryState};
use smtw_base::lang::Lang;
use smtw_base::text::{few, one_line};

pub fn objections(facts: &StopFacts) -> Vec<Objection> {
    let stories = match facts.lookups.stories() {
        Ok(stories) => stories,
        Err(error) => return vec![Objection::notice(GateId::Stories, error)],
    };
    let began_them = stories.planned_in_this_turn && !facts.turn.request.asks_for_plan;
    let is_due = began_them || facts.message.is_claim() || !facts.changed_in_this_turn().is_empty();
    if stories.unproven.is_empty() || !is_due {
        return Vec::new();
    }
    let described = describe(&stories.unproven, facts.lang);
    let text = say!(
        facts.lang,
        "These stories are planned and not proven: {described}. Finish them, then run: smtw goals verify",
        "계획했지만 증명되지 않은 스토리가 있습니다: {described}. 마무리한 뒤 실행하세요: smtw goals verify"
    );
    let objection = Objection::block(GateId::Stories, text).step("stories", describe(&stories.unproven, Lang::En));
    let may_stop = facts.message.is_candid() || facts.turn.checks_forbidden;
    vec![if may_stop { objection.lowered() } else { objection }]
}

fn describe(stories: &[(String, StoryState)], lang: Lang) -> String {
    let described = stories.iter().map(|(name, state)| {
        let name = one_line(name, 40);
        match state {
            StoryState::Failed => say!(lang, "{name} (its command failed)", "{name}(명령 실패)"),
            StoryState::Stale => say!(lang, "{name} (files changed since it passed)", "{name}(통과 후 파일 변경됨)"),
            StoryState::NotRun => say!(lang, "{name} (never run)", "{name}(실행된 적 없음)"),
        }
    });
    few(described, 4)
}
