//! What a rehearsal finds: bytes that would be lost, and reasons to deny.

use smtw_project::tree::ContentId;
use std::path::PathBuf;
use std::sync::Arc;

pub struct Loss {
    pub bytes: Bytes,
    pub how: How,
    /// The path that the command was given, which holds these bytes.
    pub operand: PathBuf,
    pub command: Arc<str>,
}

pub enum Bytes {
    /// A file, or a folder with all that it holds, where it is now.
    Disk(PathBuf),
    /// A version of a file that only git's index, a stash or a branch holds.
    Blob { path: PathBuf, id: ContentId, held_in: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum How {
    Removed,
    Replaced,
    /// Put back to what git holds.
    Discarded,
    /// Gone with a stash or a branch.
    Dropped,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: Kind,
    pub target: String,
    pub command: Arc<str>,
}

/// From the mildest to the strictest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Outside,
    Ignored,
    Person,
    UnknownTarget,
    TooMuch,
    Unreadable(String),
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

impl Kind {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Outside => "outside_project",
            Self::Ignored => "ignored_file",
            Self::Person => "persons_work",
            Self::UnknownTarget => "parse_unable_target",
            Self::TooMuch => "too_much_to_check",
            Self::Unreadable(_) => "parse_unable_command",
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

    pub fn is_the_persons_to_give(&self) -> bool {
        *self <= Self::Person
    }
}
