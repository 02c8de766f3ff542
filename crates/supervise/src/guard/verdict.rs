//! The guard's answer, with each target and the row that fits it.

use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// The strictest first.
    pub findings: Vec<Finding>,
    /// The absolute paths of the files to copy for `smtw undo` before the call runs.
    pub save: Vec<PathBuf>,
    /// What was seen, why it is denied and what to do instead. `None` if every row allows the call.
    pub denial: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub row: Row,
    /// A path from the root, a branch or a command's first words.
    pub target: String,
    /// The part of the line that it concerns, as typed. Empty for an edit tool.
    pub command: Arc<str>,
}

/// From the mildest to the strictest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Row {
    Harmless,
    Absent,
    Committed,
    BuildOutput,
    Scratch,
    StaleLock,
    GitHook,
    UnknownFolder,
    Edited,
    CopyKept,
    SettledWork,
    OwnWork,
    /// With the kind of risk.
    Contract(&'static str),
    /// With the rule's reason, as are the other two rules.
    AllowRule(String),
    Approved,

    Outside,
    Ignored,
    Person,
    Wipe,
    AskRule(String),

    NoContract(&'static str),
    Unlisted,
    /// With git's complaint.
    QueryFailed(String),
    UnknownTarget,
    TooMuch,
    Unreadable(String),
    Secret,
    DenyRule(String),
    Peer(String),
    OpenCall(String),
    Hooks,
    Config,
    State,
    Repository,
    /// The project itself, the home folder, a system folder or a disk.
    Vital,
    PeopleOnly,
}

impl Verdict {
    /// The finding that denies the call.
    pub fn objection(&self) -> Option<&Finding> {
        self.findings.first().filter(|finding| !finding.row.allows())
    }
}

impl Row {
    /// A stable name, for records.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Harmless => "destroys_nothing",
            Self::Absent => "absent",
            Self::Committed => "committed",
            Self::BuildOutput => "build_output",
            Self::Scratch => "scratch",
            Self::StaleLock => "stale_lock",
            Self::GitHook => "git_hook",
            Self::UnknownFolder => "one_file_in_unknown_folder",
            Self::Edited => "edit",
            Self::CopyKept => "copy_kept",
            Self::SettledWork => "settled_work",
            Self::OwnWork => "own_work",
            Self::Contract(_) => "contract",
            Self::AllowRule(_) => "rule_allow",
            Self::Approved => "approved",
            Self::Outside => "outside_project",
            Self::Ignored => "ignored_file",
            Self::Person => "persons_work",
            Self::Wipe => "wipe",
            Self::AskRule(_) => "rule_ask",
            Self::NoContract(_) => "contract_missing",
            Self::Unlisted => "unreadable_folder",
            Self::QueryFailed(_) => "git_failed",
            Self::UnknownTarget => "parse_unable_target",
            Self::TooMuch => "too_much_to_check",
            Self::Unreadable(_) => "parse_unable_command",
            Self::Secret => "secret_into_git",
            Self::DenyRule(_) => "rule_deny",
            Self::Peer(_) => "peer_unsettled_revision",
            Self::OpenCall(_) => "peer_open_invocation_candidate",
            Self::Hooks => "hooks_protected",
            Self::Config => "config_protected",
            Self::State => "state_dir_protected",
            Self::Repository => "git_dir_protected",
            Self::Vital => "vital_folder",
            Self::PeopleOnly => "people_only",
        }
    }

    pub fn allows(&self) -> bool {
        *self <= Self::Approved
    }

    /// Only what is the person's to give is at stake, so a host that can ask them does.
    pub fn is_askable(&self) -> bool {
        matches!(self, Self::Outside | Self::Ignored | Self::Person | Self::Wipe | Self::AskRule(_))
    }

    /// Whether a rule that allows the command sets this row aside. A vital folder holds our own files.
    pub fn yields_to_a_rule(&self) -> bool {
        !self.allows() && !matches!(self, Self::Hooks | Self::Config | Self::State | Self::Vital | Self::PeopleOnly)
    }

    pub fn peer(&self) -> Option<&str> {
        if let Self::Peer(peer) | Self::OpenCall(peer) = self { Some(peer) } else { None }
    }
}
