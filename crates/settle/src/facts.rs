//! The facts that a phase is judged on: its draft, its change, and the policy that they earn.

use super::change::Change;
use super::draft::Draft;
use super::finding::{Gate, Weight};
use super::phase::Phase;
use anyhow::Result;
use smtw_base::lang::Lang;
use smtw_project::Project;
use smtw_project::config::Config;
use smtw_project::policy::{self, Level, Profile, Tier};

pub struct PhaseFacts<'a> {
    pub project: &'a Project,
    pub phase: &'a Phase,
    pub draft: Draft,
    pub change: Change,
    pub tier: Tier,
    pub tier_reason: String,
    pub lang: Lang,
    /// The project's, with the draft's profile if that is stricter.
    config: Config,
}

pub fn profile(project: &Project, draft: &Draft) -> Profile {
    let rank =
        |profile: &Profile| [Profile::Light, Profile::Standard, Profile::Strict].iter().position(|it| it == profile);
    draft.profile.into_iter().chain([project.config.profile]).max_by_key(rank).unwrap_or_default()
}

impl<'a> PhaseFacts<'a> {
    pub fn new(project: &'a Project, phase: &'a Phase, draft: Draft, base: Option<&str>) -> Result<Self> {
        let change = Change::since(project, base)?;
        let config = Config { profile: profile(project, &draft), ..project.config.clone() };
        let earned = match base {
            Some(_) => policy::tier(&config, &change.touched()),
            None => (Tier::Standard, "the size of the change is unknown".into()),
        };
        let (tier, tier_reason) = match draft.tier {
            Some(raised) if raised > earned.0 => (raised, "the draft says so".into()),
            _ => earned,
        };
        Ok(Self { project, phase, draft, change, tier, tier_reason, lang: config.language.unwrap_or_default(), config })
    }

    pub fn profile(&self) -> Profile {
        self.config.profile
    }

    pub fn is_strict(&self) -> bool {
        self.config.profile == Profile::Strict
    }

    pub fn level(&self, gate: Gate) -> Level {
        let row = match gate {
            Gate::FailsWithoutChange => policy::Gate::FailsWithoutChange,
            Gate::Mutation => policy::Gate::Mutation,
            Gate::Verifier => policy::Gate::Verifier,
            _ => return Level::Block,
        };
        policy::level(&self.config, row, self.tier)
    }

    pub fn refuses(&self, weight: Weight) -> bool {
        weight == Weight::Unmet || weight == Weight::Unproven && self.is_strict()
    }

    pub fn command(&self, words: &str) -> String {
        self.phase.command(self.project, words)
    }
}
