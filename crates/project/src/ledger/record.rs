//! The lines of a ledger. This is a stored format: add to it, and never change what a key means.

use crate::checks::Run;
use crate::tree::ContentId;
use serde::{Deserialize, Serialize};
use smtw_base::clock::Micros;
use smtw_syntax::prose::Request;

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub v: u32,
    pub at: Micros,
    pub agent: String,
    #[serde(flatten)]
    pub record: Record,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Record {
    /// The session began, or was resumed.
    Started {
        host: String,
        session: String,
        pid: Option<u32>,
    },
    /// It carries on the ownership and debt of the session with this ledger name.
    Continues {
        ledger: String,
    },
    /// Another session has taken over its ownership and debt.
    Succeeded,
    Ended,
    /// The config that the session is judged by from here on.
    Policy {
        config: serde_json::Value,
    },
    /// A config that an agent wrote, which this session does not honour.
    PolicyRefused {
        config: serde_json::Value,
    },
    /// The person spoke, which starts a turn.
    Prompt {
        turn: Option<String>,
        text: String,
        request: Request,
    },
    CallOpened(Call),
    /// The call goes on in the background.
    CallDetached {
        id: String,
    },
    CallClosed {
        id: String,
        exit: Option<i32>,
        /// It turned out to be a check that records snapshots anew.
        #[serde(default, skip_serializing_if = "is_false")]
        rewrites: bool,
    },
    /// The agent did something that changes no file.
    Looked,
    Changed(Change),
    /// Every call that ended before this time has had its changes attributed.
    Scanned {
        through: Micros,
    },
    Ran(Box<Ran>),
    RemoteChanged {
        host: String,
    },
    ImageBuilt,
    /// A gate sent the agent back or denied its call. `gate` is a stable code, such as `stop.verification_missing`.
    Blocked {
        gate: String,
        reason: String,
        /// How the gate came to its answer.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        steps: Vec<Step>,
    },
    /// The guard denied a command.
    Denied {
        code: String,
        command: String,
        target: String,
        peer: Option<String>,
        quarantine: Option<String>,
        asked: bool,
        /// The command, and each target with its row.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        steps: Vec<Step>,
    },
    /// A gate that had blocked twice in the turn let the agent through.
    GaveWay {
        gate: String,
        reason: String,
        /// How the gate came to its answer.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        steps: Vec<Step>,
    },
    /// In observe mode, the block or denial of this event was not made.
    Observed,
    /// `smtw why --wrong` was run for the block or denial at this time.
    Disputed {
        refused_at: Micros,
        codes: Vec<String>,
    },
    /// A gate that had blocked is now met.
    Recovered {
        gate: String,
    },
    /// The person was told. `facts` tells this notice from others.
    Noticed {
        facts: String,
        text: String,
    },
    Stopped {
        message: String,
        admits: bool,
        /// The hash of the refusal, which some hosts send back as a prompt.
        refusal: Option<ContentId>,
        /// The length of the message as the host gave it, for hosts that join a turn's replies.
        heard: usize,
    },
    /// What a stop found covered. Positions count the session's changes and runs.
    Covered {
        through: u64,
        /// Each run, by its position, with the files that it covers.
        runs: Vec<(u64, Vec<String>)>,
        /// Nothing else was owed.
        all: bool,
    },
    /// The session joined two lines of its own work. These are their files, as that left them.
    Merged {
        files: Vec<(String, ContentId)>,
        when: Micros,
    },
    /// The session, or a subagent, committed these contents in another worktree.
    CommittedElsewhere {
        contents: Vec<ContentId>,
    },
    /// A person wrote off the debt on these files.
    Waived {
        paths: Vec<String>,
        reason: String,
    },
    /// A person settled the work on these files, so that other sessions may discard it.
    Released {
        paths: Vec<String>,
    },
    /// The session also works in this linked worktree.
    Visited {
        worktree: String,
    },
    /// What one gate wants to remember. The latest value of each topic is in [`super::Turn::notes`].
    Note {
        topic: String,
        value: serde_json::Value,
        /// Forget it at the next prompt.
        #[serde(default, skip_serializing_if = "is_false")]
        for_turn: bool,
    },
    /// Written by a later release.
    #[serde(other)]
    Unknown,
}

/// One fact or rule on the way to a verdict, in English.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// A word such as `message`, `changed`, `check`, `runs`, `row` or `policy`.
    pub topic: String,
    pub detail: String,
}

impl Step {
    pub fn new(topic: &str, detail: impl Into<String>) -> Self {
        Self { topic: topic.into(), detail: detail.into() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    /// The command line, or the tool's name.
    pub what: String,
    /// The earliest ctime that its writes can have.
    pub from: Micros,
    /// Where a command line started.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub dir: String,
    #[serde(default, skip_serializing_if = "Writes::is_none")]
    pub writes: Writes,
    /// The files that it names, as they were before it: path, content and ctime.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub named: Vec<(String, ContentId, Micros)>,
    /// Folders that it names, and files too many to hash.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub under: Vec<String>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub checks: bool,
}

/// What a call may write besides the files that it names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Writes {
    #[serde(skip_serializing_if = "is_false")]
    pub anything: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub git: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub stash: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub formats: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub commits: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub creates: bool,
    /// It also rewrites its tracked output.
    #[serde(skip_serializing_if = "is_false")]
    pub builds: bool,
}

impl Writes {
    pub fn is_none(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub path: String,
    pub before: ContentId,
    pub after: ContentId,
    pub by: Author,
    pub when: Micros,
    /// For a named file, its ctime before the call: it dates a change that no scan has seen yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before_when: Option<Micros>,
    /// The content was moved here from that path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    /// A call of this session that named the file.
    Named,
    /// A call of this session that was running at the time.
    Window,
    /// This session's formatter, commit hooks or snapshot update.
    Formatter,
    /// This session's checkout, pull or merge.
    Git,
    /// This session's stash or pop, which may carry anyone's work.
    Stash,
    /// This session's check or server, which created the file.
    Check,
    /// The person, or a peer.
    Other,
}

impl Author {
    /// The session owes a check for it.
    pub fn is_owed(self) -> bool {
        matches!(self, Self::Named | Self::Window)
    }

    /// The bytes that it added are the session's to discard.
    pub fn is_own(self) -> bool {
        self.is_owed() || matches!(self, Self::Formatter | Self::Check | Self::Git)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ran {
    pub run: Run,
    /// It saw the changes made up to this time.
    pub as_of: Micros,
    /// Files whose content at the time is unknown, because its line wrote them both before and after it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blind_to: Vec<String>,
    /// Another session, or the person, ran it. A pass is of a state, whoever runs it.
    #[serde(default, skip_serializing_if = "is_false")]
    pub borrowed: bool,
    /// Its line stashed the session's changes first, so it shows how things stood without them.
    #[serde(default, skip_serializing_if = "is_false")]
    pub stashed: bool,
}

pub(super) fn is_false(flag: &bool) -> bool {
    !flag
}
