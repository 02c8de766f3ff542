//! What every adapter turns a host's JSON into, and what it gets back.

use smtw_project::ledger::Identity;
use smtw_syntax::shell::Dialect;
use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Event {
    pub who: Identity,
    pub is_subagent: bool,
    /// The host's id for the turn, where it has one that a subagent shares or leaves out.
    pub turn: Option<String>,
    /// Where the agent is. Absolute.
    pub cwd: PathBuf,
    /// Where the session started, if the host says.
    pub started_in: Option<PathBuf>,
    /// The host's process.
    pub pid: Option<u32>,
    /// A person is present, and the host can put a question to them.
    pub can_ask: bool,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    SessionStart {
        /// It carries on from an earlier session, after `/clear` or a fork.
        cleared: bool,
        /// That session may have run in another process, and may itself go on.
        forked: bool,
    },
    /// Some hosts send our own block back as a prompt, or repeat one with the same turn id. Neither starts a turn.
    Prompt(String),
    /// Background calls have ended, or a machine has woken the agent. The turn id may be new, but the
    /// person has said nothing.
    Finished(Vec<FinishedCall>),
    BeforeTool(Call),
    AfterTool(Call, CallResult),
    Stop(Stop),
    SessionEnd,
    /// The host is about to reload this settings file.
    SettingsChanged(PathBuf),
    Ignored,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// The same before and after.
    pub id: String,
    pub tool: Tool,
}

#[derive(Clone, Debug)]
pub enum Tool {
    /// The host's own shell tool, or one of an MCP server, which may give no exit status.
    /// `cwd` is absolute. After the call, some hosts give the folder that it ended in.
    Shell {
        line: String,
        dialect: Dialect,
        cwd: PathBuf,
        background: bool,
    },
    Edit(Vec<FileEdit>),
    /// It reads, searches, plans or delegates.
    Harmless,
    /// It may write anything.
    Unknown {
        name: String,
        /// What it sends to a database.
        sql: Option<String>,
    },
}

#[derive(Clone, Debug)]
pub struct FileEdit {
    /// Absolute.
    pub path: PathBuf,
    pub change: Change,
}

#[derive(Clone, Debug)]
pub enum Change {
    Write(String),
    Replace(Vec<Replacement>),
    Delete,
    MoveTo(PathBuf),
    /// An edit whose result cannot be worked out.
    Other,
}

#[derive(Clone, Debug)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub all: bool,
}

impl Replacement {
    /// `None` if the text to replace is not there.
    pub fn apply(&self, text: &str) -> Option<String> {
        let count = if self.all && !self.old.is_empty() { usize::MAX } else { 1 };
        text.contains(&self.old).then(|| text.replacen(&self.old, &self.new, count))
    }
}

#[derive(Clone, Debug, Default)]
pub struct CallResult {
    /// `None` where the host cannot tell, or the command was cut short.
    pub exit: Option<i32>,
    pub output: String,
    /// The command goes on in the background.
    pub still_running: bool,
    /// The command ran to its end, but this tool tells no status. Running it again would tell none either.
    pub tells_no_status: bool,
}

#[derive(Clone, Debug)]
pub struct FinishedCall {
    pub id: String,
    pub result: CallResult,
}

#[derive(Clone, Debug, Default)]
pub struct Stop {
    pub message: String,
    /// The host joins all the turn's replies into `message`.
    pub message_accumulates: bool,
    /// Command lines still running in the background.
    pub running: Vec<String>,
    pub subagent_running: bool,
    pub wakeup_scheduled: bool,
    /// Calls that ended with no event of their own, as far as the adapter can recover them.
    pub finished: Vec<FinishedCall>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    /// Blocks a stop or denies a call. For the model.
    pub refusal: Option<String>,
    /// Put the refusal to the person as a question.
    pub ask: bool,
    /// For the person.
    pub notice: Option<String>,
    /// For the model, and never at a stop.
    pub advice: Option<String>,
}
