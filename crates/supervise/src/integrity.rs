//! A session's weakened checks, and which of them it has disclosed.

use super::ProjectFacts;
use serde::{Deserialize, Serialize};
use smtw_base::{files, paths};
use smtw_gates::stop::DISCLOSED;
use smtw_gates::weakened::session::{Facts, Verdict, judge};
use smtw_gates::weakened::{Finding, Present};
use smtw_project::ledger::{Entry, Fold, Ledger, Record, Work};
use std::collections::{BTreeMap, BTreeSet};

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

const GIT_HOOK: &str = "git_hook";

/// What became of one commit or push at the project's git hooks.
#[derive(Serialize, Deserialize)]
pub struct HookOutcome {
    /// `commit` or `push`.
    pub action: String,
    pub result: HookResult,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HookResult {
    Refused,
    Passed,
    Bypassed,
}

impl From<HookOutcome> for Record {
    fn from(outcome: HookOutcome) -> Self {
        Self::Note { topic: GIT_HOOK.into(), value: serde_json::json!(outcome), for_turn: true }
    }
}

/// The actions whose hooks have refused and not passed since, each with whether it then went round them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Refusals(BTreeMap<String, bool>);

impl Fold for Refusals {
    const NAME: &'static str = "git-hooks";

    fn apply(&mut self, entry: &Entry) {
        if let Record::Note { topic, value, .. } = &entry.record
            && topic == GIT_HOOK
            && let Ok(HookOutcome { action, result }) = HookOutcome::deserialize(value)
        {
            match result {
                HookResult::Refused => _ = self.0.entry(action).or_insert(false),
                HookResult::Passed => _ = self.0.remove(&action),
                HookResult::Bypassed => _ = self.0.entry(action).and_modify(|bypassed| *bypassed = true),
            }
        }
    }

    fn inherit(&mut self, predecessor: Self) {
        *self = predecessor;
    }
}

fn verdict(knowledge: &ProjectFacts, ledger: &Ledger, work: &Work) -> Verdict {
    let list = || knowledge.tree.paths().into_iter().map(str::to_owned).collect();
    let read = |path: &str| files::read_text(&paths::on_disk(&knowledge.project.root, path)).ok();
    let refusals = ledger.fold::<Refusals>().map(|folded| folded.state.0).unwrap_or_default();
    let bypassed: Vec<String> =
        refusals.into_iter().filter_map(|(action, bypassed)| bypassed.then_some(action)).collect();
    judge(&Facts {
        work,
        bypassed: &bypassed,
        text: &|path, id| knowledge.text(path, id),
        present: &Present::new(&list, &read),
    })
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
pub fn findings(knowledge: &ProjectFacts, ledger: &Ledger, work: &Work) -> Vec<(Finding, bool)> {
    let mut findings = verdict(knowledge, ledger, work).findings;
    findings.retain(|finding| !finding.kind.is_a_doubt());
    with_disclosures(findings, ledger)
}

/// The findings that no earlier message has disclosed.
pub fn undisclosed(knowledge: &ProjectFacts, ledger: &Ledger, work: &Work) -> Verdict {
    let Verdict { findings, unknown } = verdict(knowledge, ledger, work);
    let open = with_disclosures(findings, ledger).into_iter().filter(|(_, is_known)| !is_known);
    Verdict { findings: open.map(|(finding, _)| finding).collect(), unknown }
}
