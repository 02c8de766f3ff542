//! The plain facts about a host.

use crate::hook_file::Layout;
use smtw_syntax::shell::Dialect;

pub struct Profile {
    /// As `--host` takes it, and as records keep it.
    pub name: &'static str,
    pub title: &'static str,
    /// The name of a session's main agent in an identity.
    pub main_agent: &'static str,
    /// The program whose presence on `PATH` shows that the person uses this host.
    pub program: Option<&'static str>,
    /// The release that the adapter was run against. `None` if it follows the host's documentation alone.
    pub tested_version: Option<&'static str>,
    pub tells: Tells,
    /// The events that we register for.
    pub events: &'static [&'static str],
    /// Those whose reply can carry advice to the model. Never a stop, where context would prolong the turn.
    pub advice_events: &'static [&'static str],
    /// Advice for any other event is kept for the next of those.
    pub defers_advice: bool,
    /// Built-in tools that read, search, plan or delegate, with spaces between them.
    pub harmless_tools: &'static str,
    /// The variables that mark its agent's shell, the most particular to one session first.
    pub shell_marks: &'static [&'static str],
    /// Those of them that hold the session's id.
    pub session_variables: &'static [&'static str],
    /// The variables in which it names the project to a hook.
    pub project_variables: &'static [&'static str],
    /// The shell that runs a hook line on Windows.
    pub windows_hook_shell: Dialect,
    pub files: Files,
}

impl Profile {
    pub fn is_harmless(&self, tool: &str) -> bool {
        self.harmless_tools.split(' ').any(|harmless| harmless == tool)
    }

    /// A matcher for every tool but the harmless ones, which then start no hook.
    pub fn matcher(&self) -> String {
        format!("^(?!({})$).*", self.harmless_tools.replace(' ', "|"))
    }
}

/// What a host can tell us, and do for us. `docs/hosts.md` has one row of these for each.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Tells {
    pub final_message: Source,
    pub exit_status: Source,
    /// Without one, a call's end is paired with its start by their input.
    pub call_id: bool,
    /// In a headless run too.
    pub session_end: bool,
    /// Otherwise notices go to standard error.
    pub shows_notices: bool,
    /// It shows whether the person is present, and can put a question to them.
    pub can_ask: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Event,
    Transcript,
    Unknown,
}

/// Where a host looks for hooks. Paths are from the project's root, unless they are said not to be.
pub struct Files {
    /// The one that a team shares.
    pub project: &'static str,
    /// One person's, for this project.
    pub local: Option<&'static str>,
    /// From the host's user folder.
    pub user: &'static str,
    /// Others that can switch hooks off. Each has a namesake in the user folder.
    pub switches: &'static [&'static str],
    /// The project files of other hosts, whose hooks this one runs too.
    pub borrowed: &'static [&'static str],
    /// What shows that a project is worked on with this host.
    pub sign: &'static str,
    /// `project` is found when the host is started in a subfolder.
    pub found_from_below: bool,
    pub layout: Layout,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Scope {
    /// The settings that the team shares
    #[default]
    Project,
    /// Your own settings for this project, kept out of git
    Local,
    /// Your own settings for every repository
    User,
}

impl Scope {
    /// In rising order of precedence.
    pub const ALL: [Self; 3] = [Self::User, Self::Project, Self::Local];

    /// What tells the hook that it was registered in this scope.
    pub fn flag(self) -> Option<&'static str> {
        match self {
            Self::Project => None,
            Self::Local => Some("--local"),
            Self::User => Some("--user"),
        }
    }
}
