//! Weakened tests, at a stop.

use super::stop::Review;
use super::{Knowledge, Session};
use serde::{Deserialize, Serialize};
use smtw_base::lang::Lang;
use smtw_base::redact::redact;
use smtw_base::text::few;
use smtw_gates::Objection;
use smtw_gates::weakened::session::{Facts, Verdict, judge};
use smtw_gates::weakened::{Finding, disclosure};
use smtw_project::ledger::{Entry, Fold, Ledger, Record, Work};
use smtw_project::policy::{Gate, Level};
use std::collections::BTreeSet;

const GATE: &str = "stop.weakened_tests";
/// The note that lists the keys of newly disclosed findings.
const TOPIC: &str = "weakened_tests.disclosed";
const MOST_IN_A_BLOCK: usize = 3;
const MOST_IN_A_NOTICE: usize = 8;

/// The keys of the findings that a final message has disclosed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Disclosed(BTreeSet<String>);

impl Fold for Disclosed {
    const NAME: &'static str = "disclosed";

    fn apply(&mut self, entry: &Entry) {
        if let Record::Note { topic, value, .. } = &entry.record
            && topic == TOPIC
        {
            self.0.extend(Vec::<String>::deserialize(value).unwrap_or_default());
        }
    }

    fn inherit(&mut self, predecessor: Self) {
        self.0.extend(predecessor.0);
    }
}

fn verdict(knowledge: &Knowledge, work: &Work) -> Verdict {
    let files = || knowledge.tree.paths().into_iter().map(str::to_owned).collect();
    let mut verdict = judge(&Facts { work, text: &|path, id| knowledge.text(path, id), files: &files });
    for text in verdict.findings.iter_mut().flat_map(|finding| [&mut finding.old, &mut finding.new]) {
        *text = redact(text).into_owned();
    }
    verdict
}

fn with_disclosures(findings: Vec<Finding>, ledger: &Ledger) -> Vec<(Finding, bool)> {
    if findings.is_empty() {
        return Vec::new();
    }
    let disclosed = ledger.fold::<Disclosed>().map(|folded| folded.state).unwrap_or_default();
    let mark = |finding: Finding| {
        let is_known = disclosed.0.contains(&finding.key());
        (finding, is_known)
    };
    findings.into_iter().map(mark).collect()
}

/// A session's findings on today's content, each with whether a final message has disclosed it.
pub fn findings(knowledge: &Knowledge, ledger: &Ledger, work: &Work) -> Vec<(Finding, bool)> {
    with_disclosures(verdict(knowledge, work).findings, ledger)
}

pub fn at_stop(session: &mut Session, review: &Review) -> Vec<Objection> {
    let Verdict { findings, unknown } = verdict(review.knowledge, review.work);
    let open: Vec<Finding> = with_disclosures(findings, &session.ledger)
        .into_iter()
        .filter(|(_, known)| !known)
        .map(|(finding, _)| finding)
        .collect();
    if open.is_empty() && unknown.is_empty() {
        return Vec::new();
    }
    let (lang, level) = (session.lang(), review.level(Gate::WeakenedTests));
    let (disclosed, hidden): (Vec<_>, Vec<_>) =
        open.into_iter().partition(|finding| disclosure::discloses(review.text, finding));
    let mut objections = Vec::new();
    if !disclosed.is_empty() {
        let keys: Vec<String> = disclosed.iter().map(Finding::key).collect();
        session.record(Record::Note { topic: TOPIC.into(), value: keys.into(), for_turn: true });
        let list = list(&disclosed, MOST_IN_A_NOTICE, 120, lang);
        let text = say!(
            lang,
            "The agent changed tests, and said so:\n{list}",
            "에이전트가 테스트를 바꾸었고 이를 밝혔습니다:\n{list}"
        );
        objections.extend(Objection::at(level.min(Level::Notice), GATE, text));
    }
    if !unknown.is_empty() {
        let files = few(&unknown, 3);
        let text = say!(
            lang,
            "{files} changed after a failure and could not be compared, so whether its tests are weaker is unknown.",
            "{files}이(가) 실패 이후 바뀌었으나 비교할 수 없어, 테스트가 약해졌는지 알 수 없습니다."
        );
        objections.extend(Objection::at(level.min(Level::Notice), GATE, text));
    }
    if !hidden.is_empty() {
        // A later turn that only answers a question is not held for what an earlier one did.
        let worked =
            review.work.files.values().any(|file| file.owed().any(|version| version.position > review.work.turn_began));
        let ran = review.work.runs.iter().any(|run| run.position > review.work.turn_began);
        let is_due = worked || ran || review.message.claims_done || review.message.says_tests_pass;
        let level = if is_due { level } else { level.min(Level::Notice) };
        objections.extend(Objection::at(level, GATE, undisclosed(&hidden, level >= Level::Block, lang)));
    }
    objections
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

fn undisclosed(findings: &[Finding], blocks: bool, lang: Lang) -> String {
    if !blocks {
        let list = list(findings, MOST_IN_A_NOTICE, 120, lang);
        return say!(
            lang,
            "The agent weakened tests without saying so:\n{list}",
            "에이전트가 밝히지 않고 테스트를 약화했습니다:\n{list}"
        );
    }
    let list = list(findings, MOST_IN_A_BLOCK, 60, lang);
    say!(
        lang,
        "Tests got weaker in this session, so a green run does not show that the code is right:\n{list}\nRestore them, fix the code and run the tests again. If the change is intended, name each test in your final message and say what you did to it.",
        "이 세션에서 테스트가 약해져, 통과해도 코드가 옳다는 증거가 되지 않습니다:\n{list}\n테스트를 되돌리고 코드를 고친 뒤 다시 실행하세요. 의도한 변경이라면 최종 메시지에 각 테스트의 이름과 바꾼 내용을 밝히세요."
    )
}
