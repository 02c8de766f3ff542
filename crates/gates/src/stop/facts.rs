//! Everything that a gate may want to know at a stop.

use super::History;
use super::RecordState;
use crate::debt::{Debt, DebtFacts, Owed};
use crate::weakened;
use smtw_base::clock::Micros;
use smtw_base::lang::Lang;
use smtw_project::config::Config;
use smtw_project::ledger::{FileHistory, Turn, Work};
use smtw_project::policy::{self, Gate, Level, Tier};
use smtw_project::stores::inventory::Loss;
use smtw_project::tree::ContentId;
use smtw_syntax::prose::Message;

pub struct StopFacts<'a> {
    pub config: &'a Config,
    pub lang: Lang,
    pub turn: &'a Turn,
    pub work: &'a Work,
    /// For a subagent, of its own changes alone.
    pub debt: &'a Debt<'a>,
    /// The final message.
    pub text: &'a str,
    pub message: &'a Message,
    pub is_subagent: bool,
    /// How often this agent has been sent back in this turn.
    pub times_sent_back: u32,
    /// Tests or a subagent are still running.
    pub awaits_results: bool,
    /// Background work or a scheduled wake-up will give the agent another turn.
    pub will_wake: bool,
    pub knowledge: &'a dyn DebtFacts,
    pub lookups: &'a dyn Lookups,
}

/// Facts that cost too much to gather before a gate asks. Looking one up changes nothing.
pub trait Lookups {
    fn tier(&self) -> Tier;
    /// The narrowest line that would clear this debt. `None` for a script, which we never suggest.
    fn command(&self, owed: &Owed) -> Option<String>;
    /// The weakened checks that no earlier message has disclosed.
    fn weakened(&self) -> weakened::session::Verdict;
    /// Whether the fault was seen and then seen gone, or explained earlier. `None` if the ledger cannot be read.
    fn was_investigated(&self) -> Option<bool>;
    fn stories(&self) -> Result<Stories, String>;
    /// What the design lint finds in these files, each as `file:line rule`.
    fn design_violations(&self, paths: &[&str]) -> Result<Vec<String>, String>;
    /// The unsettled phases that the session has worked on.
    fn open_phases(&self) -> Vec<OpenPhase>;
    /// The host's settings files in which the session has changed our hooks.
    fn disturbed_hook_files(&self) -> Vec<String>;
    /// What the safety net has found, and nobody has been told.
    fn losses(&self) -> &[Loss];
    fn record_state(&self) -> RecordState;

    /// Every watched file.
    fn files(&self) -> Vec<&str>;
    /// Also true of a file that is ignored.
    fn is_on_disk(&self, path: &str) -> bool;
    fn text(&self, path: &str, id: ContentId) -> Option<String>;
    fn has_a_check(&self, path: &str) -> bool;
    /// Whether a manifest or a task file holds this word.
    fn tasks_name(&self, word: &str) -> bool;

    /// `None` if this ledger may not hold all that the session did.
    fn history(&self) -> Option<History>;
    /// Whether git shows the work of a session that began then in a commit. `None` if git cannot tell.
    fn is_committed(&self, began: Micros) -> Option<bool>;
    fn is_head_pushed(&self) -> Option<bool>;
    fn has_git_hooks(&self) -> bool;
}

#[derive(Clone, Debug, Default)]
pub struct Stories {
    pub planned_in_this_turn: bool,
    pub unproven: Vec<(String, StoryState)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoryState {
    NotRun,
    Failed,
    Stale,
}

#[derive(Clone, Debug)]
pub struct OpenPhase {
    pub name: String,
    pub step: PhaseStep,
    pub next_command: String,
    pub settle_command: String,
    pub open_tasks: Vec<String>,
    /// The final message calls one task done, while others are open.
    pub is_partly_reported: bool,
}

/// What an open phase needs next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PhaseStep {
    Approve,
    Build,
    Settle,
    Person,
}

impl<'a> StopFacts<'a> {
    /// The tier takes a diff of the changed files, so it is worked out only for a row that depends on it.
    pub fn level(&self, row: Gate) -> Level {
        let [quick_fix, standard, complex] = Tier::ALL.map(|tier| policy::level(self.config, row, tier));
        if quick_fix == standard && standard == complex {
            return standard;
        }
        policy::level(self.config, row, self.lookups.tier())
    }

    /// The files that the session has changed since the person last spoke, and not put back.
    pub fn changed_in_this_turn(&self) -> Vec<&'a str> {
        let began = self.work.turn_began;
        let is_recent = |file: &FileHistory| file.owed().next_back().is_some_and(|version| version.position > began);
        self.work.changed().filter(|(_, file)| is_recent(file)).map(|(path, _)| path).collect()
    }
}
