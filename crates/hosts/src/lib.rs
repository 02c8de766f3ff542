//! The only code that knows a host's JSON and settings files.

#![cfg_attr(not(test), deny(clippy::print_stdout))]

mod adapters;
mod caller;
mod event;
pub mod foreign;
pub mod install;
pub mod settings;
mod skills;
mod survey;
pub mod traces;

pub use adapters::Payload;
pub use caller::{called_by_agent, calling_host, calling_session};
pub use event::*;
pub use settings::{disturbs_our_hooks, is_settings_file};
pub use skills::plugin_files;
pub use survey::{Survey, codex_trust, installed_version};

use smtw_project::ledger::Identity;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[value(rename_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Host {
    ClaudeCode,
    CodexCli,
    GeminiCli,
    QwenCode,
    Antigravity,
}

impl Host {
    pub const ALL: [Self; 5] = [Self::ClaudeCode, Self::CodexCli, Self::GeminiCli, Self::QwenCode, Self::Antigravity];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|host| host.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude_code",
            Self::CodexCli => "codex_cli",
            Self::GeminiCli => "gemini_cli",
            Self::QwenCode => "qwen_code",
            Self::Antigravity => "antigravity",
        }
    }

    /// What people call it.
    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::CodexCli => "Codex CLI",
            Self::GeminiCli => "Gemini CLI",
            Self::QwenCode => "Qwen Code",
            Self::Antigravity => "Antigravity",
        }
    }

    /// The name of a session's main agent in an identity.
    pub fn main_agent(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude",
            Self::CodexCli => "codex",
            Self::GeminiCli => "gemini",
            Self::QwenCode => "qwen",
            Self::Antigravity => "antigravity",
        }
    }

    pub fn program(self) -> &'static str {
        if self == Self::Antigravity { "agy" } else { self.main_agent() }
    }

    /// The release that the adapter was run against.
    pub fn tested_version(self) -> Option<&'static str> {
        match self {
            Self::ClaudeCode => Some("2.1.358"),
            Self::CodexCli => Some("0.177.3"),
            Self::GeminiCli => Some("0.72.0"),
            Self::QwenCode => Some("0.24.4"),
            Self::Antigravity => None,
        }
    }

    fn identity(self, session: &str, subagent: Option<&str>) -> Identity {
        let agent = subagent.unwrap_or(self.main_agent());
        Identity { host: self.name().into(), session: session.into(), agent: agent.into() }
    }
}

/// The value of an environment variable that is set and not empty.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
