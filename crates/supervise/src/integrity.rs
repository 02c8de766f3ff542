//! A session's weakened checks, and which of them it has disclosed.

use super::Knowledge;
use serde::{Deserialize, Serialize};
use smtw_base::{files, paths};
use smtw_gates::stop::DISCLOSED;
use smtw_gates::weakened::session::{Facts, Verdict, judge};
use smtw_gates::weakened::{Finding, Present};
use smtw_project::ledger::{Entry, Fold, Ledger, Record, Work};
use std::collections::BTreeSet;

/// The keys of the findings that a final message has disclosed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Disclosed(BTreeSet<String>);

impl Fold for Disclosed {
    const NAME: &'static str = "disclosed";

    fn apply(&mut self, entry: &Entry) {
        if let Record::Note { topic, value, .. } = &entry.record
            && topic == DISCLOSED
        {
            self.0.extend(Vec::<String>::deserialize(value).unwrap_or_default());
        }
    }

    fn inherit(&mut self, predecessor: Self) {
        self.0.extend(predecessor.0);
    }
}

fn verdict(knowledge: &Knowledge, work: &Work) -> Verdict {
    let list = || knowledge.tree.paths().into_iter().map(str::to_owned).collect();
    let read = |path: &str| files::read_text(&paths::on_disk(&knowledge.project.root, path)).ok();
    judge(&Facts { work, text: &|path, id| knowledge.text(path, id), present: &Present::new(&list, &read) })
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
    let mut findings = verdict(knowledge, work).findings;
    findings.retain(|finding| !finding.kind.is_a_doubt());
    with_disclosures(findings, ledger)
}

/// The findings that no earlier message has disclosed.
pub fn undisclosed(knowledge: &Knowledge, ledger: &Ledger, work: &Work) -> Verdict {
    let Verdict { findings, unknown } = verdict(knowledge, work);
    let open = with_disclosures(findings, ledger).into_iter().filter(|(_, is_known)| !is_known);
    Verdict { findings: open.map(|(finding, _)| finding).collect(), unknown }
}
