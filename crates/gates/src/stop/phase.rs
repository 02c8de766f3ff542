//! Work for a phase is not done until the phase has settled.

use super::{GateId, Objection, OpenPhase, PhaseStep, StopFacts};
use smtw_base::lang::Lang;
use smtw_base::text::{few, one_line};

const MOST_NAMED: usize = 2;

pub fn objections(facts: &StopFacts) -> Vec<Objection> {
    if !facts.message.claims_done || facts.message.admits {
        return Vec::new();
    }
    let phases = facts.lookups.open_phases();
    let held = phases.iter().filter(|phase| !phase.is_partly_reported);
    held.take(MOST_NAMED).map(|phase| unsettled(phase, facts.lang)).collect()
}

fn unsettled(phase: &OpenPhase, lang: Lang) -> Objection {
    let OpenPhase { next_command: next, settle_command: settle, .. } = phase;
    let name = one_line(&phase.name, 80);
    let tasks = few(&phase.open_tasks, 5);
    let steps = match phase.step {
        PhaseStep::Person => {
            let text = say!(
                lang,
                "Phase {name} is not settled, and waits for you: `{next}`.",
                "{name} 단계는 확정되지 않았고 사용자를 기다립니다: `{next}`."
            );
            return Objection::notice(GateId::Phase, text);
        }
        PhaseStep::Settle => say!(lang, "Run `{settle}`", "`{settle}`을 실행하세요"),
        PhaseStep::Approve => say!(lang, "Run `{next}` and `{settle}`", "`{next}`와 `{settle}`을 실행하세요"),
        PhaseStep::Build => say!(
            lang,
            "Finish {tasks} (`{next}`) and run `{settle}`",
            "{tasks} 작업을 마치고(`{next}`) `{settle}`을 실행하세요"
        ),
    };
    let text = say!(
        lang,
        "You call the work done, but phase {name} has not settled, so its criteria are not proven. {steps}, or say \
         what is still open.",
        "완료라고 했지만 {name} 단계가 확정되지 않아 기준이 증명되지 않았습니다. {steps}. 아니면 남은 일을 밝히세요."
    );
    Objection::block(GateId::Phase, text).step("phase", format!("this session worked on {name}, which has not settled"))
}
