//! The files from which hosts read hooks, and our entries in them.

mod document;
mod entries;
mod switches;
#[cfg(test)]
mod tests;
mod wanted;

pub use document::{parse, with_our_hooks, without_our_hooks};
pub use entries::{Entry, entries};
pub use switches::{disturbs_our_hooks, why_dropped, why_off};
pub use wanted::{events, wanted};

use super::{Host, variable};
use std::path::{Path, PathBuf};

pub const PLUGIN_ID: &str = "show-me-the-work@show-me-the-work";
/// Claude Code's settings for one person, which stay out of git.
pub const LOCAL_FILE: &str = ".claude/settings.local.json";
const CODEX_CONFIG: &str = ".codex/config.toml";

/// The file that a team shares, from the project's root.
pub fn shared_file(host: Host) -> &'static str {
    match host {
        Host::ClaudeCode => ".claude/settings.json",
        Host::CodexCli => ".codex/hooks.json",
        Host::GeminiCli => ".gemini/settings.json",
        Host::QwenCode => ".qwen/settings.json",
        Host::Antigravity => ".agents/hooks.json",
    }
}

/// Every file in a project that can hold hooks. A later one overrides an earlier.
pub fn project_files(host: Host) -> impl Iterator<Item = &'static str> {
    [shared_file(host)].into_iter().chain((host == Host::ClaudeCode).then_some(LOCAL_FILE))
}

/// The folder of the person's own settings, for all their projects.
pub fn user_folder(host: Host) -> Option<PathBuf> {
    let home = |name: &str| Some(std::env::home_dir()?.join(name));
    let chosen = |name: &str| variable(name).map(PathBuf::from);
    match host {
        Host::ClaudeCode => chosen("CLAUDE_CONFIG_DIR").or_else(|| home(".claude")),
        Host::CodexCli => chosen("CODEX_HOME").or_else(|| home(".codex")),
        Host::GeminiCli => chosen("GEMINI_CLI_HOME").map(|home| home.join(".gemini")).or_else(|| home(".gemini")),
        Host::QwenCode => chosen("QWEN_HOME").or_else(|| home(".qwen")),
        Host::Antigravity => home(".gemini/config"),
    }
}

pub fn user_file(host: Host) -> Option<PathBuf> {
    Some(user_folder(host)?.join(Path::new(shared_file(host)).file_name()?))
}

/// Whether a host reads hooks from this file, in a project or a home folder.
pub fn is_settings_file(path: &Path) -> bool {
    host_of(path).is_some()
}

fn host_of(path: &Path) -> Option<Host> {
    let name = path.file_name()?.to_str()?;
    if !["settings.json", "settings.local.json", "hooks.json", "config.toml"].contains(&name) {
        return None;
    }
    Host::ALL.into_iter().find(|&host| {
        let files = || project_files(host).chain((host == Host::CodexCli).then_some(CODEX_CONFIG));
        let is_users = || user_folder(host).as_deref() == path.parent() && files().any(|file| file.ends_with(name));
        files().any(|file| path.ends_with(file)) || is_users()
    })
}
