//! Uncommitted work that went during the session's calls is told once, to the agent and to the person.

use super::{GateId, Objection, StopFacts};
use smtw_base::lang::Lang;
use smtw_base::paths;
use smtw_base::text::few;
use smtw_project::ledger::Record;
use smtw_project::stores::inventory::{How, Loss};

/// The note with the time of the latest loss that has been told.
pub const LOSSES_TOLD: &str = "lost_work.told";

pub fn objections(facts: &StopFacts) -> Vec<Objection> {
    let losses = facts.lookups.losses();
    let mut objections = Vec::new();
    for group in groups(losses) {
        let first = group[0];
        let notice = Objection::notice(GateId::LostWork, seen(&group, facts.lang) + &remedy(&group, facts.lang));
        let steps = |objection: Objection| {
            objection.step("copy", format!("{} held {:?} at the latest prompt or stop", first.path, first.content))
        };
        if !matches!(first.how, How::Replaced | How::Unstaged) && !is_known(&group, facts.text) {
            let text = seen(&group, facts.lang) + &demand(&group, facts.lang);
            let row = "it went during a call, no edit explains it, and the message does not mention it";
            objections.push(steps(Objection::block(GateId::LostWork, text)).step("row", row));
        }
        let latest = losses.iter().map(|loss| loss.at).max().unwrap_or_default();
        let told = Record::Note { topic: LOSSES_TOLD.into(), value: latest.into(), for_turn: false };
        objections.push(steps(notice).once_for(format!("{}{}", first.at, first.path)).recording(told));
    }
    objections
}

/// For a session's start: what an earlier session lost and never got to tell.
pub fn lost_earlier(losses: &[Loss], lang: Lang) -> Option<String> {
    let lines = groups(losses).into_iter().map(|group| seen(&group, lang) + &remedy(&group, lang));
    let text = lines.collect::<Vec<_>>().join("\n");
    (!text.is_empty()).then(|| say!(lang, "In an earlier session: {text}", "이전 세션에서: {text}"))
}

/// Those that went the same way and come back the same way.
fn groups(losses: &[Loss]) -> Vec<Vec<&Loss>> {
    let mut groups: Vec<Vec<&Loss>> = Vec::new();
    for loss in losses {
        match groups.iter_mut().find(|group| group[0].how == loss.how && group[0].entry == loss.entry) {
            Some(group) => group.push(loss),
            None => groups.push(vec![loss]),
        }
    }
    groups
}

/// The agent need not be told what its own message shows it to know.
fn is_known(group: &[&Loss], message: &str) -> bool {
    let is_named = |loss: &&Loss| loss.was_deleted && message.contains(paths::name(&loss.path));
    match group[0].how {
        How::Stashed | How::StashedByPeer => message.to_lowercase().contains("stash") || message.contains("스태시"),
        How::Destroyed | How::DestroyedByPeer | How::Replaced | How::Unstaged => {
            message.contains("smtw undo") || group.iter().all(is_named)
        }
    }
}

fn seen(group: &[&Loss], lang: Lang) -> String {
    let files = few(group.iter().map(|loss| &loss.path), 5);
    let call = match &group[0].command {
        Some(command) => format!("`{command}`"),
        None => say!(lang, "the agent's calls", "에이전트의 호출"),
    };
    match group[0].how {
        How::Destroyed => say!(
            lang,
            "Uncommitted work in {files} was lost during {call}. This session did not write it.",
            "{call} 중에 {files}의 커밋되지 않은 작업이 사라졌습니다. 이 세션이 작성한 내용이 아닙니다."
        ),
        How::Replaced => say!(
            lang,
            "Uncommitted content of {files} was removed or replaced during {call}.",
            "{call} 중에 {files}의 커밋되지 않은 내용이 지워지거나 바뀌었습니다."
        ),
        How::Unstaged => say!(
            lang,
            "The staged version of {files}, which differed from the file, was dropped during {call}.",
            "파일과 내용이 달랐던 {files}의 스테이징된 버전이 {call} 중에 사라졌습니다."
        ),
        How::Stashed => say!(
            lang,
            "Uncommitted work in {files} went into a stash during {call}, and is still there.",
            "{call} 중에 {files}의 커밋되지 않은 작업이 stash에 들어가 아직 그대로 있습니다."
        ),
        How::DestroyedByPeer => say!(
            lang,
            "This session's uncommitted changes to {files} were lost during another agent's command.",
            "다른 에이전트의 명령 중에 이 세션의 커밋되지 않은 {files} 변경이 사라졌습니다."
        ),
        How::StashedByPeer => say!(
            lang,
            "Another agent put this session's changes to {files} in a stash, and did not bring them back.",
            "다른 에이전트가 이 세션의 {files} 변경을 stash에 넣고 되돌리지 않았습니다."
        ),
    }
}

fn remedy(group: &[&Loss], lang: Lang) -> String {
    match (group[0].how, &group[0].entry) {
        (How::Stashed | How::StashedByPeer, _) => say!(
            lang,
            " `git stash list` shows it, and `git stash pop` brings it back.",
            " `git stash list`로 확인하고 `git stash pop`으로 되돌릴 수 있습니다."
        ),
        (_, Some(id)) => say!(lang, " `smtw undo {id}` brings it back.", " `smtw undo {id}`로 되돌릴 수 있습니다."),
        (_, None) => say!(lang, " There is no copy of it.", " 사본은 없습니다."),
    }
}

fn demand(group: &[&Loss], lang: Lang) -> String {
    let next = match (group[0].how, &group[0].entry) {
        (How::Destroyed | How::DestroyedByPeer, None) => say!(lang, " Tell the person.", " 사용자에게 알리세요."),
        _ => say!(
            lang,
            " Do that unless it was meant, and tell the person either way.",
            " 의도한 일이 아니라면 되돌리고, 어느 쪽이든 사용자에게 알리세요."
        ),
    };
    remedy(group, lang) + &next
}
