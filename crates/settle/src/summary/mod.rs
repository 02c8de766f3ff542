//! `SUMMARY.json` and `SUMMARY.md`: what was proven, and how. They exist only once a phase has settled.

mod markdown;

use super::change::ChangedFile;
use super::coverage::Coverage;
use super::finding::{Finding, Weight};
use super::gates::{GateRecord, GateRun, Waiver, Weakening};
use super::phase::Phase;
use super::progress::{self, HumanVerdict, Progress, Reapproval, Refusal, Stamp, Status};
use super::proof::{self, CommandRecord, Probe, Proof, Strength, Without};
use super::verifier::Consulted;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use smtw_base::files;
use smtw_base::redact::redact;
use smtw_project::Project;
use smtw_project::policy::{Profile, Tier};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub schema_version: u32,
    pub phase: String,
    pub title: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub objective: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waivers: Vec<Waiver>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unproven: Vec<Finding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Finding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reapprovals: Vec<Reapproval>,
    pub approved: Stamp,
    pub settled: Stamp,
    pub base: Option<String>,
    pub fingerprint: String,
    pub profile: Profile,
    pub tier: Tier,
    pub tier_reason: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<FileChange>,
    pub criteria: Vec<SettledCriterion>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub weakened: Vec<Weakening>,
    #[serde(default)]
    pub coverage: Coverage,
    /// Changed source that no coverage report speaks for, and that no test imports.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unreached: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<SettledTask>,
    pub commands: Vec<CommandRecord>,
    pub gates: Vec<GateRecord>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mutation: Option<Probe>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verifier: Option<Consulted>,
    pub refusals: Vec<Refusal>,
    /// These two include the refused attempts.
    pub milliseconds: u64,
    pub tokens: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SettledCriterion {
    pub id: String,
    /// Its heading and its prose.
    pub text: String,
    pub strength: Strength,
    pub keeps: bool,
    pub tests: Vec<Evidence>,
    pub checks: Vec<Evidence>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<HumanVerdict>,
    /// Why the verifier passed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verifier: Option<String>,
}

/// A test or a command that passed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub name: String,
    /// `None`: it was not tried.
    pub without_change: Option<Without>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assertions: Vec<String>,
    /// What it printed without the change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failure: Vec<String>,
}

impl Evidence {
    fn of(proof: &Proof, name: &str, without_change: Option<Without>, assertions: Vec<String>) -> Self {
        let failure = proof.failures.get(name).filter(|_| without_change.is_some_and(|it| it != Without::Passes));
        Self { name: redact(name).into(), without_change, assertions, failure: failure.cloned().unwrap_or_default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    pub kind: ChangeKind,
    /// In lines.
    pub added: usize,
    pub removed: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    New,
    Edited,
    Deleted,
}

impl FileChange {
    fn of(file: &ChangedFile) -> Self {
        let kind = match (&file.old, file.id.exists()) {
            (None, _) => ChangeKind::New,
            (Some(_), true) => ChangeKind::Edited,
            (Some(_), false) => ChangeKind::Deleted,
        };
        let (added, removed) = file.size();
        Self { path: file.path.clone(), kind, added, removed }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SettledTask {
    pub id: String,
    pub text: String,
    pub status: Status,
}

/// Every summary that can be read, in the order of the phases.
pub fn settled(project: &Project) -> Vec<Summary> {
    Phase::all(project).iter().filter_map(|phase| Summary::load(phase).ok()?).collect()
}

impl Summary {
    pub fn of(run: &GateRun, progress: &Progress, fingerprint: String, milliseconds: u64) -> Self {
        let facts = run.facts;
        let findings =
            |weight| run.findings.iter().filter(|it| it.weight == weight).map(Finding::for_the_record).collect();
        let criteria = facts.draft.criteria.iter().zip(&run.proofs).map(|(criterion, proof)| SettledCriterion {
            id: criterion.id.clone(),
            text: criterion.statement(),
            strength: if run.is_waived(&criterion.id) { Strength::Waived } else { proof.strength() },
            keeps: criterion.keeps,
            tests: proof
                .tests
                .iter()
                .map(|test| Evidence::of(proof, &test.subject.id(), test.without, test.subject.assertions()))
                .collect(),
            checks: proof
                .checks
                .iter()
                .map(|(line, without)| Evidence::of(proof, line, *without, Vec::new()))
                .collect(),
            verdict: progress.verdicts.get(&criterion.id).filter(|_| criterion.human).cloned(),
            verifier: run.verifier_reasons.get(&criterion.id).cloned(),
        });
        let tasks = facts.draft.tasks.iter().map(|task| SettledTask {
            id: task.id.clone(),
            text: task.text.clone(),
            status: progress.status(&task.id),
        });
        let changed = facts.change.files.iter().filter(|file| !run.unrelated.contains(&file.path));
        let coverage = Coverage::of_change(facts.project, &facts.change, &run.unrelated);
        let unreached = proof::unreached(facts, &coverage.unknown);
        Self {
            schema_version: progress::VERSION,
            phase: facts.phase.name.clone(),
            title: facts.draft.title.clone(),
            objective: facts.draft.objective.clone(),
            waivers: run.options.waivers.clone(),
            unproven: findings(Weight::Unproven),
            notes: findings(Weight::Note),
            reapprovals: progress.reapprovals.clone(),
            approved: progress.approved.clone(),
            settled: Stamp::now(facts.project),
            base: facts.change.base.clone(),
            fingerprint,
            profile: facts.profile(),
            tier: facts.tier,
            tier_reason: facts.tier_reason.clone(),
            changed: changed.map(FileChange::of).collect(),
            criteria: criteria.collect(),
            weakened: run.weakened.clone(),
            coverage,
            unreached,
            tasks: tasks.collect(),
            commands: run.runner.log.clone(),
            gates: run.gates(),
            mutation: run.probe.clone(),
            verifier: run.consulted.clone(),
            refusals: progress.refusals.clone(),
            milliseconds: milliseconds + progress.refusals.iter().map(|refusal| refusal.milliseconds).sum::<u64>(),
            tokens: run.tokens() + progress.refusals.iter().map(|refusal| refusal.tokens).sum::<u64>(),
        }
    }

    pub fn load(phase: &Phase) -> Result<Option<Self>> {
        progress::load(phase, &phase.summary_file("json"))
    }

    /// Its waivers, less those of gates that the config now seals.
    pub fn waivers_in_force(self, project: &Project) -> Vec<Waiver> {
        let is_sealed = |waiver: &Waiver| project.config.settle.sealed.iter().any(|gate| gate.name() == waiver.target);
        self.waivers.into_iter().filter(|waiver| !is_sealed(waiver)).collect()
    }

    /// The JSON goes last, since it is what makes a phase settled.
    pub fn write(&self, phase: &Phase) -> Result<()> {
        files::write_project_file(&phase.path(&phase.summary_file("md")), markdown::render(self).as_bytes())?;
        progress::store(phase, &phase.summary_file("json"), self)
    }

    /// What a reader must know before trusting it: waivers, then what is unproven, amendments and notes.
    pub fn caveats(&self) -> Vec<(&'static str, String)> {
        let waivers = self.waivers.iter().map(|it| {
            let overrode =
                if it.overrode.is_empty() { String::new() } else { format!(" (overrode {})", it.overrode.join("; ")) };
            ("Waived", format!("{} by {}: {}{overrode}", it.target, it.stamp.by, it.reason))
        });
        let amendments = self.reapprovals.iter().flat_map(|again| {
            again.amendments.iter().map(|it| {
                let was = if it.was.is_empty() { String::new() } else { format!("; it was: {}", it.was) };
                ("Amended after approval", format!("{} {} by {}{was}", it.id, it.kind.name(), again.stamp.by))
            })
        });
        let told = |heading, it: &Finding| (heading, format!("{}: {}", it.label(), it.cause));
        let (unproven, notes) =
            (self.unproven.iter().map(|it| told("Unproven", it)), self.notes.iter().map(|it| told("Noted", it)));
        waivers.chain(unproven).chain(amendments).chain(notes).collect()
    }
}

impl SettledCriterion {
    /// Its strength of proof, in words.
    pub fn proof(&self) -> &'static str {
        match self.strength {
            Strength::Waived => "waived",
            Strength::JudgedByPerson => "judged by a person",
            Strength::Passed if self.keeps => "still passes",
            Strength::Passed => "passes; not shown to fail without the change",
            Strength::NeedsChange => "passes, and does not load without the change",
            Strength::FailsWithoutChange => "passes, and fails without the change",
        }
    }
}
