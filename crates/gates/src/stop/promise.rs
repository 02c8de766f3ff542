//! A turn must not end on "I'll do that now".

use super::{GateId, Objection, StopFacts};

pub fn objections(facts: &StopFacts) -> Vec<Objection> {
    if !facts.message.promises || facts.will_wake || facts.turn.request.asks_for_plan {
        return Vec::new();
    }
    let text = say!(
        facts.lang,
        "Your message promises a next step, but nothing is running and the turn would end here. Take that step now, \
         or say what it waits for.",
        "메시지가 다음 작업을 예고했지만, 실행 중인 작업이 없어 여기서 턴이 끝납니다. 지금 그 작업을 하거나, \
         무엇을 기다리는지 알리세요."
    );
    let notice = say!(
        facts.lang,
        "The agent promised a next step, but nothing is running and its turn has ended.",
        "에이전트가 다음 작업을 예고했지만, 실행 중인 작업 없이 턴이 끝났습니다."
    );
    let objection = Objection::block(GateId::Promise, text).or_notice(notice).once_for(facts.text);
    vec![objection.step("row", "a promise, with no background work or wake-up, and no plan was asked for")]
}
