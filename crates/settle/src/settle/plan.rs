//! `settle --dry-run`: what would run, worked out without running or writing anything.

use super::{Request, open};
use crate::finding::{Finding, Gate};
use crate::gates::{self, GateRecord, Options};
use crate::phase::Phase;
use crate::proof;
use crate::words::name_of;
use anyhow::Result;
use serde::Serialize;
use smtw_base::text::few;
use smtw_project::Project;
use smtw_project::policy::{Profile, Tier};
use std::fmt;

#[derive(Serialize)]
pub struct Plan {
    phase: String,
    profile: Profile,
    tier: Tier,
    tier_reason: String,
    commands: Vec<String>,
    criteria: Vec<Planned>,
    gates: Vec<GateRecord>,
    /// What is known to refuse before anything runs.
    unmet: Vec<Finding>,
}

#[derive(Serialize)]
struct Planned {
    id: String,
    bound_to: Vec<String>,
}

pub fn plan(project: &Project, phase: &Phase, request: &Request) -> Result<Result<Plan, Vec<Finding>>> {
    let (facts, progress) = match open(project, phase)? {
        Ok(opened) => opened,
        Err(findings) => return Ok(Err(findings)),
    };
    let options = match gates::grant(&facts, &progress, &request.waive, &request.reason)? {
        Ok(waivers) => Options { waivers, force_verifier: request.force_verifier, ..Options::default() },
        Err(sealed) => return Ok(Err(sealed)),
    };
    let bindings = proof::bind(&facts);
    let mut commands: Vec<String> =
        proof::owed_checks(&facts, &bindings).keys().map(|check| proof::whole(project, check)).collect();
    commands.extend(facts.draft.criteria.iter().flat_map(|criterion| criterion.checks.clone()));
    commands.extend(
        facts
            .draft
            .tasks
            .iter()
            .flat_map(|task| &task.verify)
            .flat_map(|verify| proof::task_commands(verify, &project.root)),
    );
    let criteria = facts.draft.criteria.iter().zip(&bindings).map(|(criterion, binding)| {
        let tests = binding.tests.iter().map(|test| test.id());
        let unread = binding.unread.iter().map(|name| format!("{name} (not found in the source)"));
        let checks = criterion.checks.iter().map(|command| format!("`{command}`"));
        let person = criterion.human.then(|| "a person's verdict".to_owned());
        Planned { id: criterion.id.clone(), bound_to: tests.chain(unread).chain(checks).chain(person).collect() }
    });
    let gate = |gate| {
        let excuse = options.excuse(&facts, gate);
        GateRecord { gate, ran: excuse.is_none(), reason: excuse.unwrap_or_default() }
    };
    let mut unmet = gates::at_a_glance(&facts, &progress);
    unmet.retain(|finding| facts.refuses(finding.weight));
    Ok(Ok(Plan {
        phase: phase.name.clone(),
        profile: facts.profile(),
        tier: facts.tier,
        tier_reason: facts.tier_reason.clone(),
        commands,
        criteria: criteria.collect(),
        gates: Gate::ALL.map(gate).into(),
        unmet,
    }))
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tier, profile) = (name_of(&self.tier), name_of(&self.profile));
        writeln!(f, "{}: tier {tier} ({}), profile {profile}. Nothing was run.", self.phase, self.tier_reason)?;
        for Planned { id, bound_to } in &self.criteria {
            writeln!(f, "  {id}: {}", if bound_to.is_empty() { "bound to nothing".into() } else { few(bound_to, 6) })?;
        }
        self.commands.iter().try_for_each(|command| writeln!(f, "  would run: {command}"))?;
        writeln!(
            f,
            "  gates: {}",
            few(self.gates.iter().filter(|it| it.ran).map(|it| it.gate.name()), Gate::ALL.len())
        )?;
        self.gates.iter().filter(|it| !it.ran).try_for_each(|it| writeln!(f, "  skips {}: {}", it.gate, it.reason))?;
        self.unmet.iter().try_for_each(|finding| writeln!(f, "  would refuse {}: {}", finding.label(), finding.cause))
    }
}
