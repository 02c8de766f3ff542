//! What smtw needs of a host: to recognise its events, read them, reply to them, and register our hooks.

mod payload;
mod profile;
mod survey;

pub use payload::Payload;
pub use profile::{Files, Profile, Scope, Source, Tells};
pub use survey::{Layer, Survey};

use crate::environment::Environment;
use crate::event::{Answer, Event, Kind};
use crate::launch::Launcher;
use crate::traces::Notes;
use anyhow::Result;
use serde_json::Value;
use smtw_project::ledger::Identity;
use std::path::{Path, PathBuf};

/// One host. A method's default always means that the host has no such thing.
pub trait Adapter: Sync {
    fn profile(&self) -> &'static Profile;

    // Recognise.

    /// How much an event looks like this host's. Asked only where several hosts run the hooks of one file.
    fn likeness(&self, _json: &Value, _env: &Environment) -> Likeness {
        Likeness::Possible
    }

    /// The subagent whose shell has this environment.
    fn calling_subagent(&self, _env: &Environment) -> Option<String> {
        None
    }

    // Read.

    /// Gives the fields of a host's other dialect their usual names.
    fn normalise(&self, _json: &mut Value) {}

    /// It may read the host's transcript, and changes nothing.
    fn read(&self, payload: &Payload) -> Result<Event>;

    /// For what takes more than one event to tell. It runs once for each live event, may fill that event in, and
    /// returns what has happened since the last one without an event of its own.
    fn follow(&self, _payload: &Payload, _event: &mut Event, _notes: &mut Notes) -> Vec<Kind> {
        Vec::new()
    }

    // Reply.

    /// What to print. `None` says nothing, which never grants permission. The answer holds advice only for an event in
    /// `Profile::advice_events`.
    fn reply(&self, event: &str, answer: &Answer) -> Option<Value>;

    /// What the host makes of any tool's hook that ends like this, with nobody to ask. Only `smtw sim` needs it.
    fn hears(&self, _event: &str, _hook: &HookOutput) -> Answer {
        Answer::default()
    }

    // Register.

    /// Hosts key trust on this text and teams commit it, so it should seldom change.
    fn wanted(&self, launcher: &Launcher) -> Wanted;

    /// The folder of the person's own settings, for all their projects.
    fn user_folder(&self, env: &Environment) -> Option<PathBuf>;

    /// The item of `permissions.allow` that lets commands with these first words run unasked.
    fn allow_rule(&self, _words: &str) -> Option<String> {
        None
    }

    /// The files that give it our skills, from the project's root, with their text.
    fn skills(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Settings that an organisation imposes, in rising order of precedence.
    fn policy_files(&self, _env: &Environment) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The setting that keeps it from running our hooks, wherever they are registered.
    fn why_off(&self, _settings: &Value) -> Option<String> {
        None
    }

    /// Why it would ignore all the hooks in a file of this text, which an editor would call valid.
    fn why_dropped(&self, _text: &str, _settings: &Value) -> Option<String> {
        None
    }

    /// Whether a change of settings takes our hooks away by some means of this host's own.
    fn withdraws_hooks(&self, _before: &Value, _after: &Value) -> bool {
        false
    }

    /// Whether these settings switch on a package that brings our hooks.
    fn enables_our_plugin(&self, _settings: &Value) -> bool {
        false
    }

    /// The folders of the plugins that these settings, in rising order of precedence, switch on.
    fn installed_plugins(&self, _env: &Environment, _layers: &[Value]) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Adds what only this host's files show: plugins, policies and trust. Trust is read, and never written.
    fn inspect(&self, _survey: &mut Survey) {}

    /// For a host that trusts hooks one by one: what it records when the person trusts each hook of this file.
    fn trust_records(&self, _hooks_file: &Path) -> Vec<(String, String)> {
        Vec::new()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    No,
    Possible,
    Sure,
}

/// What registers our hooks.
pub enum Wanted {
    /// For each event, the one item that we add to its list in a settings file.
    Entries(Vec<(&'static str, Value)>),
    /// A whole file of ours, for a host that takes plugins and no commands.
    Script(String),
}

/// How a hook ended.
pub struct HookOutput<'a> {
    pub status: i32,
    pub stdout: &'a str,
    pub stderr: &'a str,
    /// `stdout`, if it is JSON.
    pub reply: Value,
}

#[derive(Clone, Copy)]
pub struct Host(pub(crate) &'static dyn Adapter);

impl Host {
    pub fn name(self) -> &'static str {
        self.profile().name
    }

    /// What people call it.
    pub fn title(self) -> &'static str {
        self.profile().title
    }

    pub fn identity(self, session: &str, subagent: Option<&str>) -> Identity {
        let agent = subagent.unwrap_or(self.profile().main_agent);
        Identity { host: self.name().into(), session: session.into(), agent: agent.into() }
    }

    /// The file that takes our hooks in this scope, if the host has that scope.
    pub fn file(self, scope: Scope, root: &Path, env: &Environment) -> Option<PathBuf> {
        let files = &self.profile().files;
        match scope {
            Scope::Project => Some(root.join(files.project)),
            Scope::Local => Some(root.join(files.local?)),
            Scope::User => Some(self.user_folder(env)?.join(files.user)),
        }
    }

    /// Whether it also runs the hooks that are registered for another host.
    pub fn runs_hooks_of(self, other: Self) -> bool {
        self.profile().files.borrowed.contains(&other.profile().files.project)
    }
}

impl std::ops::Deref for Host {
    type Target = dyn Adapter;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl PartialEq for Host {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Host {}

impl std::fmt::Debug for Host {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}

impl serde::Serialize for Host {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
