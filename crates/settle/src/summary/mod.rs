//! `SUMMARY.json` and `SUMMARY.md`: what was proven, and how. They exist only once a phase has settled.

mod markdown;

use super::finding::{Finding, Weight};
use super::phase::Phase;
use super::progress::{self, HumanVerdict, Progress, Reapproval, Refusal, Stamp, Status};
use super::proof::{CommandRecord, Probe, Strength, Without};
use super::settle::{GateRecord, Hearing, Waiver};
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
    pub criteria: Vec<SettledCriterion>,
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
    pub fn of(hearing: &Hearing, progress: &Progress, fingerprint: String, milliseconds: u64) -> Self {
        let case = hearing.case;
        let findings =
            |weight| hearing.findings.iter().filter(|it| it.weight == weight).map(Finding::for_the_record).collect();
        let criteria = case.draft.criteria.iter().zip(&hearing.proofs).map(|(criterion, proof)| SettledCriterion {
            id: criterion.id.clone(),
            text: criterion.statement(),
            strength: if hearing.is_waived(&criterion.id) { Strength::Waived } else { proof.strength() },
            keeps: criterion.keeps,
            tests: proof
                .tests
                .iter()
                .map(|test| Evidence { name: test.subject.id(), without_change: test.without })
                .collect(),
            checks: proof
                .checks
                .iter()
                .map(|(line, without)| Evidence { name: redact(line).into(), without_change: *without })
                .collect(),
            verdict: progress.verdicts.get(&criterion.id).filter(|_| criterion.human).cloned(),
            verifier: hearing.endorsements.get(&criterion.id).cloned(),
        });
        let tasks = case.draft.tasks.iter().map(|task| SettledTask {
            id: task.id.clone(),
            text: task.text.clone(),
            status: progress.status(&task.id),
        });
        Self {
            schema_version: progress::VERSION,
            phase: case.phase.name.clone(),
            title: case.draft.title.clone(),
            waivers: hearing.terms.waivers.clone(),
            unproven: findings(Weight::Unproven),
            notes: findings(Weight::Note),
            reapprovals: progress.reapprovals.clone(),
            approved: progress.approved.clone(),
            settled: Stamp::now(case.project),
            base: case.change.base.clone(),
            fingerprint,
            profile: case.profile(),
            tier: case.tier,
            tier_reason: case.tier_reason.clone(),
            criteria: criteria.collect(),
            tasks: tasks.collect(),
            commands: hearing.runner.log.clone(),
            gates: hearing.gates(),
            mutation: hearing.probe.clone(),
            verifier: hearing.consulted.clone(),
            refusals: progress.refusals.clone(),
            milliseconds: milliseconds + progress.refusals.iter().map(|refusal| refusal.milliseconds).sum::<u64>(),
            tokens: hearing.tokens() + progress.refusals.iter().map(|refusal| refusal.tokens).sum::<u64>(),
        }
    }

    pub fn load(phase: &Phase) -> Result<Option<Self>> {
        progress::load(phase, &phase.summary_file("json"))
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
