//! The gates of `settle`, and one run through them, in order of cost. `audit` and `settle --again` make that run too.

mod approval;
mod boundary;
mod built;
mod deep_gates;
mod reported;
mod scope;
mod waiver;
mod weakened;

pub use reported::{human_verdicts, unfinished_dependencies, verify_task};
pub use scope::is_declared;
pub use waiver::{Waiver, grant};
pub use weakened::Weakening;

use crate::facts::PhaseFacts;
use crate::finding::{Finding, Gate, Weight};
use crate::progress::Progress;
use crate::proof::{self, Binding, Probe, Proof, Runner, ScratchRuns, Suite};
use crate::verifier::Consulted;
use crate::words::name_of;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use smtw_base::text::few;
use smtw_project::policy::Level;
use smtw_syntax::runners::Outcome;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub waivers: Vec<Waiver>,
    pub force_verifier: bool,
    /// Gates that are not to run, whatever the policy says.
    pub omit: Vec<Gate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GateRecord {
    pub gate: Gate,
    pub ran: bool,
    /// Why it did not run.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
}

pub struct GateRun<'a> {
    pub facts: &'a PhaseFacts<'a>,
    pub options: Options,
    pub runner: Runner<'a>,
    /// These two go with the draft's criteria, in order.
    pub bindings: Vec<Binding>,
    pub proofs: Vec<Proof>,
    /// Changed files that are no part of the phase.
    pub unrelated: Vec<String>,
    pub findings: Vec<Finding>,
    pub skipped: Vec<(Gate, String)>,
    pub weakened: Vec<Weakening>,
    pub probe: Option<Probe>,
    pub consulted: Option<Consulted>,
    /// Why the verifier passed each criterion.
    pub verifier_reasons: BTreeMap<String, String>,
}

/// The findings of the gates that run nothing.
pub fn at_a_glance(facts: &PhaseFacts, progress: &Progress) -> Vec<Finding> {
    let built = built::judge(facts, progress).into_iter().collect();
    [approval::judge(facts, progress), built, reported::tasks(facts, progress), scope::judge(facts, progress)].concat()
}

impl Options {
    pub fn waives(&self, target: &str) -> bool {
        self.waivers.iter().any(|waiver| waiver.target == target)
    }

    /// Why one of the optional gates does not run.
    pub fn excuse(&self, facts: &PhaseFacts, gate: Gate) -> Option<String> {
        let is_forced = gate == Gate::Verifier && self.force_verifier;
        match facts.level(gate) {
            _ if self.omit.contains(&gate) => Some("left out".into()),
            Level::Off if !is_forced => Some(format!(
                "off for a {} change under the {} profile",
                name_of(&facts.tier),
                name_of(&facts.profile())
            )),
            _ if self.waives(gate.name())
                && matches!(gate, Gate::FailsWithoutChange | Gate::Mutation | Gate::Verifier) =>
            {
                Some("waived".into())
            }
            level
                if gate == Gate::Verifier
                    && facts.project.config.verifier.is_none()
                    && level != Level::Required
                    && !is_forced =>
            {
                Some("none is configured".into())
            }
            _ => None,
        }
    }
}

impl<'a> GateRun<'a> {
    pub fn new(facts: &'a PhaseFacts<'a>, progress: &Progress, options: Options, runner: Runner<'a>) -> Self {
        let bindings = proof::bind(facts);
        Self {
            facts,
            options,
            runner,
            unrelated: scope::unrelated(facts, progress, &bindings),
            bindings,
            proofs: Vec::new(),
            findings: Vec::new(),
            skipped: Vec::new(),
            weakened: Vec::new(),
            probe: None,
            consulted: None,
            verifier_reasons: BTreeMap::new(),
        }
    }

    /// Takes in a gate's findings, less those that are waived, and as notes where the policy does not let it refuse.
    pub fn enter(&mut self, gate: Gate, findings: impl IntoIterator<Item = Finding>) {
        let is_advice =
            self.facts.level(gate) < Level::Block && !(gate == Gate::Verifier && self.options.force_verifier);
        let is_sealed = self.facts.project.config.settle.sealed.contains(&gate);
        for mut finding in findings {
            if is_advice {
                finding.weight = Weight::Note;
            }
            let covers_subjects = !finding.about.is_empty() && finding.about.iter().all(|id| self.options.waives(id));
            let covers = |waiver: &&mut Waiver| {
                waiver.target == gate.name() || covers_subjects && finding.about.contains(&waiver.target)
            };
            match self.options.waivers.iter_mut().find(covers).filter(|_| finding.weight != Weight::Note) {
                Some(_) if is_sealed => {
                    finding.cause += &say!(
                        self.facts.lang,
                        " (the gate `{gate}` is sealed against waivers)",
                        " (`{gate}` 게이트는 봉인되어 면제할 수 없습니다)"
                    );
                    self.findings.push(finding);
                }
                Some(waiver) => waiver.overrode.push(format!("{}: {}", finding.label(), finding.cause)),
                None => self.findings.push(finding),
            }
        }
    }

    pub fn refusing(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| self.facts.refuses(finding.weight))
    }

    pub fn tokens(&self) -> u64 {
        self.consulted.as_ref().map_or(0, |it| it.usage.input_tokens + it.usage.output_tokens)
    }

    pub fn gates(&self) -> Vec<GateRecord> {
        let reason = |gate| self.skipped.iter().find(|(skipped, _)| *skipped == gate).map(|(_, reason)| reason.clone());
        Gate::ALL
            .map(|gate| GateRecord { gate, ran: reason(gate).is_none(), reason: reason(gate).unwrap_or_default() })
            .into()
    }

    /// Whether a criterion rests on a waiver instead of a proof.
    pub fn is_waived(&self, id: &str) -> bool {
        let excused = |waiver: &Waiver| {
            waiver.target == Gate::Criteria.name()
                && waiver.overrode.iter().any(|cause| cause.starts_with(&format!("{id}:")))
        };
        self.options.waives(id) || self.options.waivers.iter().any(excused)
    }

    pub fn prove(&mut self, is_done: impl Fn(&str) -> bool) -> Result<()> {
        let facts = self.facts;
        let suite = Suite::run(facts, &self.bindings, &mut self.runner)?;
        for (criterion, binding) in facts.draft.criteria.iter().zip(self.bindings.clone()) {
            let (proof, findings) = proof::judge(facts, criterion, &binding, &suite, &mut self.runner)?;
            self.proofs.push(proof);
            self.enter(Gate::Criteria, findings);
        }
        self.red_checks(&suite);
        for task in facts.draft.tasks.iter().filter(|task| is_done(&task.id)) {
            let findings = verify_task(facts.project, task, &mut self.runner)?;
            self.enter(Gate::Tasks, findings);
        }

        let mut scratch = ScratchRuns::new(facts);
        if self.runs(Gate::FailsWithoutChange) {
            self.without_change(&mut scratch)?;
        }
        // The dear gates wait until the rest are met.
        if self.refusing().next().is_none() && self.runs(Gate::Mutation) {
            self.mutation(&mut scratch, &suite)?;
        }
        drop(scratch);
        if self.refusing().next().is_none() && self.runs(Gate::Verifier) {
            self.verifier();
        }
        Ok(())
    }

    fn runs(&mut self, gate: Gate) -> bool {
        let excuse = self.options.excuse(self.facts, gate);
        self.skipped.extend(excuse.clone().map(|excuse| (gate, excuse)));
        excuse.is_none()
    }

    /// The criteria, by index, that have passing tests or commands for a gate to go on with.
    fn standing(&self, gate: Gate) -> Vec<usize> {
        let is_sealed = self.facts.project.config.settle.sealed.contains(&gate);
        let stands = |index: &usize| {
            let id = &self.facts.draft.criteria[*index].id;
            let is_unmet = self
                .findings
                .iter()
                .any(|it| it.weight == Weight::Unmet && it.gate == Gate::Criteria && it.about.contains(id));
            self.proofs[*index].without().next().is_some() && !is_unmet && (is_sealed || !self.is_waived(id))
        };
        (0..self.proofs.len()).filter(stands).collect()
    }

    fn red_checks(&mut self, suite: &Suite) {
        let lang = self.facts.lang;
        if suite.0.is_empty() {
            self.skipped.push((Gate::Checks, "the change owes none".into()));
        }
        for it in suite.0.iter().filter(|it| !it.is_extra && !it.executed.passed()) {
            let results = it.executed.runs.iter().flat_map(|run| &run.tests);
            let failing: Vec<&String> =
                results.filter(|result| result.outcome == Outcome::Failed).map(|result| &result.id).collect();
            let (command, why) = (it.check.command(self.facts.project, &Default::default()), it.executed.why_not(lang));
            let mut finding = Finding::unmet(
                Gate::Checks,
                say!(lang, "`{command}` is not green: {why}", "`{command}`가 통과하지 않았습니다: {why}"),
            );
            // If every failure is a criterion's own, then waiving those criteria answers for the check.
            let owner = |id: &&String| {
                Some(
                    self.facts.draft.criteria[self.proofs.iter().position(|proof| proof.failing.contains(id))?]
                        .id
                        .clone(),
                )
            };
            finding.about = failing.iter().map(owner).collect::<Option<Vec<_>>>().unwrap_or_default();
            finding.about.dedup();
            let detail = if failing.is_empty() {
                it.executed.hint()
            } else if why.contains(failing[0]) {
                String::new()
            } else {
                few(&failing, 5)
            };
            self.enter(Gate::Checks, [finding.next(say!(lang, "make it pass", "통과시키세요")).detail(&detail)]);
        }
    }
}
