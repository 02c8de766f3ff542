//! A record with holes must not read as a pass.

use super::{GateId, Objection, StopFacts};

/// The note with the time at which the session's ledger was found to be gone, or to lack an event.
pub const RECORD_LOST: &str = "record_lost";

/// What is wrong with a session's ledger.
#[derive(Clone, Copy, Debug, Default)]
pub struct RecordState {
    pub damaged_lines: u32,
    /// This stop is the first event in it.
    pub is_empty: bool,
}

pub fn objections(facts: &StopFacts) -> Vec<Objection> {
    let RecordState { damaged_lines, is_empty } = facts.lookups.record_state();
    let lost_at = facts.turn.notes.get(RECORD_LOST).and_then(|time| time.as_i64());
    let text = if damaged_lines > 0 {
        say!(
            facts.lang,
            "This session's ledger is damaged ({damaged_lines} unreadable lines), so its earlier changes may be \
             unverified. `smtw verify --all` runs the checks.",
            "이 세션의 기록이 손상되어(읽을 수 없는 줄 {damaged_lines}개) 이전 변경이 검증되지 않았을 수 있습니다. \
             `smtw verify --all`로 검사할 수 있습니다."
        )
    } else if lost_at.is_some() {
        say!(
            facts.lang,
            "Part of this session's record was deleted or could not be written, so its earlier changes may be \
             unverified. `smtw verify --all` runs the checks.",
            "이 세션의 기록 일부가 삭제되었거나 저장되지 않아 이전 변경이 검증되지 않았을 수 있습니다. \
             `smtw verify --all`로 검사할 수 있습니다."
        )
    } else if is_empty {
        say!(
            facts.lang,
            "Nothing of this session is on record, so whether its work is verified is unknown. `smtw doctor` checks \
             the hooks.",
            "이 세션의 기록이 없어 검증 여부를 알 수 없습니다. `smtw doctor`로 훅을 점검하세요."
        )
    } else {
        return Vec::new();
    };
    vec![Objection::notice(GateId::LostRecord, text).once_for(format!("record {damaged_lines} {lost_at:?}"))]
}
