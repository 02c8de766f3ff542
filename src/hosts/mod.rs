//! The only code that knows a host's JSON and settings files.

mod event;

pub use event::*;

use crate::ledger::Identity;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Host {
    ClaudeCode,
    CodexCli,
    GeminiCli,
    QwenCode,
    Antigravity,
}

impl Host {
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude_code",
            Self::CodexCli => "codex_cli",
            Self::GeminiCli => "gemini_cli",
            Self::QwenCode => "qwen_code",
            Self::Antigravity => "antigravity",
        }
    }
}

/// The session whose shell started this process, where the host's environment tells.
pub fn calling_session() -> Option<Identity> {
    todo!()
}

/// Whether any agent's shell started this process, even one that gives no session id.
pub fn called_by_agent() -> bool {
    todo!()
}

/// Whether a host reads hooks from this file, in a project or a home folder.
pub fn is_settings_file(path: &Path) -> bool {
    todo!()
}

/// Whether going from `old` to `new` text of a settings file removes, alters or switches off our hooks.
pub fn disturbs_our_hooks(path: &Path, old: &str, new: &str) -> bool {
    todo!()
}
