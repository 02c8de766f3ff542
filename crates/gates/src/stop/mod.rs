//! The gates that answer a stop, and the one list of them.
//!
//! A gate is a file in this folder with `pub fn objections(facts: &StopFacts) -> Vec<Objection>`, and a line in the
//! list below. [`judge`] asks each in turn, and lowers its blocks to the level of its row in the policy table.

mod facts;
mod not_owed;
mod objection;
mod table;
mod verdict;

pub use claims::{GitAction, GitOutcome, History, SUBAGENT_RUNNING};
pub use design::DESIGN_SETTINGS;
pub use facts::{Lookups, OpenPhase, PhaseStep, StopFacts, Stories, StoryState};
pub use hooks_disturbed::hooks_disturbed;
pub use lost_record::{RECORD_LOST, RecordState};
pub use lost_work::{LOSSES_TOLD, lost_earlier};
pub use objection::Objection;
pub use verdict::{CAP, Outcome, Verdict, gave_way, judge};
pub use verification::VOUCHED_AT;
pub use weakened_tests::DISCLOSED;

use serde::{Deserialize, Serialize};
use smtw_project::policy::Gate;

type StopGate = fn(&StopFacts) -> Vec<Objection>;

macro_rules! gates {
    (
        at_stop { $($id:ident = $code:literal, $row:expr, mod $file:ident;)+ }
        elsewhere { $($other:ident = $other_code:literal, $other_row:expr;)+ }
    ) => {
        $(mod $file;)+

        const STOP_GATES: &[(GateId, StopGate)] = &[$((GateId::$id, $file::objections)),+];

        /// Names a gate. Its code is stored in ledgers and printed in JSON, so it never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum GateId {
            $(#[serde(rename = $code)] $id,)+
            $(#[serde(rename = $other_code)] $other,)+
        }

        impl GateId {
            pub const ALL: &[Self] = &[$(Self::$id,)+ $(Self::$other,)+];

            pub fn code(self) -> &'static str {
                match self {
                    $(Self::$id => $code,)+
                    $(Self::$other => $other_code,)+
                }
            }

            /// The row of `[policy.gates]` that can lower it.
            pub fn policy_row(self) -> Option<Gate> {
                match self {
                    $(Self::$id => $row,)+
                    $(Self::$other => $other_row,)+
                }
            }
        }
    };
}

gates! {
    // In the order in which a block lists them.
    at_stop {
        LostWork = "stop.lost_work", None, mod lost_work;
        LostRecord = "stop.lost_record", None, mod lost_record;
        Verification = "stop.verification_missing", Some(Gate::FreshChecks), mod verification;
        Claims = "stop.false_claim", Some(Gate::Claims), mod claims;
        TickedTasks = "stop.ticked_tasks", Some(Gate::Claims), mod ticked_tasks;
        Promise = "stop.promise", Some(Gate::Promise), mod promise;
        WeakenedTests = "stop.weakened_tests", Some(Gate::WeakenedTests), mod weakened_tests;
        Investigation = "stop.investigation_markers", Some(Gate::Investigation), mod investigation;
        Stories = "stop.stories_unproven", Some(Gate::Stories), mod stories;
        Design = "stop.design", Some(Gate::Design), mod design;
        Phase = "stop.phase_unsettled", None, mod phase;
        HooksDisturbed = "stop.hooks_disturbed", None, mod hooks_disturbed;
    }
    // These answer a call or a change of settings, and share the record of blocks.
    elsewhere {
        StaleMutation = "pretool.stale_mutation", None;
        Contract = "pretool.contract_missing", Some(Gate::RiskPaths);
        Goals = "pretool.goals_missing", Some(Gate::Goals);
        Intent = "pretool.intent_missing", Some(Gate::Intent);
        Push = "pretool.unverified_push", Some(Gate::Push);
        SettingsChanged = "settings.hooks_disturbed", None;
    }
}

impl GateId {
    /// `None` for a code that another release recorded.
    pub fn from_code(code: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|gate| gate.code() == code)
    }
}
