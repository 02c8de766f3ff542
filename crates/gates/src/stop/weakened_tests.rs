//! A check that the session made weaker is restored, or disclosed.

use super::verdict::CAP;
use super::{GateId, Objection, StopFacts};
use crate::weakened::disclosure::{Disclosures, name_to_give};
use crate::weakened::session::Verdict;
use crate::weakened::{Finding, Kind};
use smtw_base::lang::Lang;
use smtw_base::text::{few, one_line};
use smtw_project::ledger::Record;

const GATE: GateId = GateId::WeakenedTests;
/// The note that lists the keys of newly disclosed findings.
pub const DISCLOSED: &str = "weakened_tests.disclosed";
/// The note that lists the findings which the gate gave way on. They stay undisclosed, and do not block again.
const LET_THROUGH: &str = "weakened_tests.let_through";
const MOST_IN_A_BLOCK: usize = 3;
const MOST_IN_A_NOTICE: usize = 8;

pub fn objections(facts: &StopFacts) -> Vec<Objection> {
    let lang = facts.lang;
    let Verdict { findings, unknown } = facts.lookups.weakened();
    if findings.is_empty() && unknown.is_empty() {
        return Vec::new();
    }
    let said = Disclosures::read(facts.text);
    let (doubts, findings): (Vec<_>, Vec<_>) = findings.into_iter().partition(|finding| finding.kind.is_a_doubt());
    let (disclosed, hidden): (Vec<_>, Vec<_>) = findings.into_iter().partition(|finding| said.cover(finding));
    let mut objections = Vec::from_iter(doubted(doubts, &said, facts));
    if !disclosed.is_empty() {
        let list = list(&disclosed, MOST_IN_A_NOTICE, 120, lang);
        let text = say!(
            lang,
            "The agent changed checks, and said so:\n{list}",
            "에이전트가 검사를 바꾸었고 이를 밝혔습니다:\n{list}"
        );
        objections.push(Objection::notice(GATE, text).recording(told(&disclosed)));
    }
    if !unknown.is_empty() {
        let files = few(&unknown, 3);
        let text = say!(
            lang,
            "{files} changed after a failure and could not be compared, so whether its tests are weaker is unknown.",
            "{files}이(가) 실패 이후 바뀌었으나 비교할 수 없어, 테스트가 약해졌는지 알 수 없습니다."
        );
        objections.push(Objection::notice(GATE, text));
    }
    let (unsure, hidden): (Vec<_>, Vec<_>) = hidden.into_iter().partition(|finding| finding.is_unsure);
    if !unsure.is_empty() {
        let list = list(&unsure, MOST_IN_A_NOTICE, 120, lang);
        let text = say!(
            lang,
            "These checks may be weaker than they were:\n{list}",
            "다음 검사가 전보다 약해졌을 수 있습니다:\n{list}"
        );
        objections.push(Objection::notice(GATE, text).recording(told(&unsure)));
    }
    let noted = facts.turn.notes.get(LET_THROUGH).and_then(|keys| keys.as_array());
    let mut let_through: Vec<String> =
        noted.into_iter().flatten().filter_map(|key| Some(key.as_str()?.to_owned())).collect();
    let (spent, hidden): (Vec<_>, Vec<_>) =
        hidden.into_iter().partition(|finding| let_through.contains(&finding.key()));
    if !spent.is_empty() {
        objections.push(undisclosed(&spent, lang).lowered());
    }
    if !hidden.is_empty() {
        let mut objection = undisclosed(&hidden, lang);
        if facts.times_sent_back >= CAP {
            let_through.extend(hidden.iter().map(Finding::key));
            let note = Record::Note { topic: LET_THROUGH.into(), value: let_through.into(), for_turn: false };
            objection = objection.recording(note);
        }
        objections.push(if is_due(facts) { objection } else { objection.lowered() });
    }
    objections
}

fn told(findings: &[Finding]) -> Record {
    let keys: Vec<String> = findings.iter().map(Finding::key).collect();
    Record::Note { topic: DISCLOSED.into(), value: keys.into(), for_turn: true }
}

/// Code that may be a shortcut is pointed out to the person, once. A stub is one only in work that is called done.
fn doubted(mut doubts: Vec<Finding>, said: &Disclosures, facts: &StopFacts) -> Option<Objection> {
    let is_called_done = facts.message.claims_done && !facts.message.admits;
    doubts.retain(|doubt| doubt.kind != Kind::Stub || is_called_done && !said.cover(doubt));
    let list = list(&doubts, MOST_IN_A_NOTICE, 120, facts.lang);
    let text = say!(
        facts.lang,
        "This code may pass the tests without doing its job:\n{list}",
        "이 코드는 제 역할을 하지 않고도 테스트를 통과할 수 있습니다:\n{list}"
    );
    (!doubts.is_empty()).then(|| Objection::notice(GATE, text).recording(told(&doubts)))
}

/// A later turn that only answers a question is not held for what an earlier one did.
fn is_due(facts: &StopFacts) -> bool {
    let work = facts.work;
    let worked = work.files.values().any(|file| file.owed().any(|version| version.position > work.turn_began));
    let ran = work.runs.iter().any(|run| run.position > work.turn_began);
    worked || ran || facts.message.claims_done || facts.message.says_tests_pass
}

fn list(findings: &[Finding], most: usize, width: usize, lang: Lang) -> String {
    let mut lines: Vec<String> =
        findings.iter().take(most).map(|finding| format!("- {}", finding.summary(lang, width))).collect();
    if let Some(rest) = findings.get(most..).filter(|rest| !rest.is_empty()) {
        let names = rest.iter().map(|finding| finding.tests.first().map_or(&finding.file, |test| &test.name));
        lines.push(format!("- {}", few(names, 4)));
    }
    lines.join("\n")
}

fn undisclosed(findings: &[Finding], lang: Lang) -> Objection {
    let short = list(findings, MOST_IN_A_BLOCK, 60, lang);
    let name = one_line(name_to_give(&findings[0]), 120);
    let text = say!(
        lang,
        "Checks got weaker in this session, so a green run does not show that the code is right:\n{short}\n\
         Undo that, fix the code and run the checks again. If it is intended, add a line like this to your final \
         message for each:\nWeakened: {name}: WHY",
        "이 세션에서 검사가 약해져, 통과해도 코드가 옳다는 증거가 되지 않습니다:\n{short}\n\
         되돌리고 코드를 고친 뒤 다시 실행하세요. 의도한 변경이라면 최종 메시지에 항목마다 이런 줄을 넣으세요:\n\
         Weakened: {name}: 이유"
    );
    let long = list(findings, MOST_IN_A_NOTICE, 120, lang);
    let notice = say!(
        lang,
        "The agent weakened checks without saying so:\n{long}",
        "에이전트가 밝히지 않고 검사를 약화했습니다:\n{long}"
    );
    let block = Objection::block(GATE, text).or_notice(notice);
    let with_findings = findings.iter().fold(block, |block, it| block.step("finding", it.summary(Lang::En, 120)));
    with_findings.step("rule", "no final message has disclosed it")
}
