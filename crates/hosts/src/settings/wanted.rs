//! The entries that we register. Hosts key trust on their text and teams commit them, so they must not change.

use crate::Host;
use crate::adapters::harmless_tools;
use serde_json::{Value, json};

/// Above the time that a scan may take.
const TIMEOUT_SECONDS: u32 = 30;
/// The person is waiting to leave, and Codex allows no more.
const END_TIMEOUT_SECONDS: u32 = 3;

const ABSENT: &str = "smtw 3 is not on PATH, so this session is not supervised. Install it, then run: smtw doctor";

pub fn events(host: Host) -> &'static [&'static str] {
    match host {
        Host::ClaudeCode => &[
            "SessionStart",
            "UserPromptSubmit",
            "PreToolUse",
            "PostToolUse",
            "PostToolUseFailure",
            "Stop",
            "SubagentStop",
            "SessionEnd",
            "ConfigChange",
        ],
        Host::CodexCli => {
            &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SubagentStop", "SessionEnd"]
        }
        Host::GeminiCli => &["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"],
        Host::QwenCode => &[
            "SessionStart",
            "UserPromptSubmit",
            "PreToolUse",
            "PostToolUse",
            "PostToolUseFailure",
            "Stop",
            "SubagentStop",
            "SessionEnd",
        ],
        Host::Antigravity => &["SessionStart", "PreInvocation", "PreToolUse", "PostToolUse", "Stop"],
    }
}

/// The key under which our events go.
pub(super) fn table(host: Host) -> &'static str {
    if host == Host::Antigravity { "smtw" } else { "hooks" }
}

/// For each event, the one item that we add to its list. `program` is a shell word.
pub fn wanted(host: Host, program: &str, in_plugin: bool) -> Vec<(&'static str, Value)> {
    let item = |event: &str| {
        let seconds = if event == "SessionEnd" { END_TIMEOUT_SECONDS } else { TIMEOUT_SECONDS };
        // Every release of Qwen Code reads a thousand or more as milliseconds.
        let in_milliseconds = matches!(host, Host::GeminiCli | Host::QwenCode);
        let mut handler = json!({
            "type": "command",
            "command": command(host, event, program, in_plugin),
            "timeout": if in_milliseconds { seconds * 1000 } else { seconds },
        });
        if in_milliseconds {
            handler["name"] = "smtw".into();
        }
        match (host, event.contains("Tool")) {
            (Host::Antigravity, false) => handler,
            (Host::Antigravity, true) => json!({"matcher": "*", "hooks": [handler]}),
            // Codex's patterns cannot say "all but these".
            (Host::CodexCli, true) | (_, false) => json!({"hooks": [handler]}),
            (_, true) => {
                let harmless = harmless_tools(host).collect::<Vec<_>>().join("|");
                json!({"matcher": format!("^(?!({harmless})$).*"), "hooks": [handler]})
            }
        }
    };
    events(host).iter().map(|&event| (event, item(event))).collect()
}

/// The shell must outlive the program. A teammate may have no `smtw` (status 127) or the Python tool's (status 2),
/// and hosts read those as a block, Gemini CLI for ever.
fn command(host: Host, event: &str, program: &str, in_plugin: bool) -> String {
    let call = format!("{program} hook {}{}", host.name(), if in_plugin { " --plugin" } else { "" });
    let notice = format!("echo '{}'", json!({"systemMessage": ABSENT}));
    match (host, event) {
        (Host::Antigravity, _) => format!("{call} {event} || exit 0"),
        // Where the project's settings register the hook too, they give the notice.
        (_, "SessionStart") if in_plugin => format!(
            "{call} 2>/dev/null || grep -qs 'smtw hook' \"$CLAUDE_PROJECT_DIR\"/.claude/settings*.json || {notice}"
        ),
        (_, "SessionStart") => format!("{call} 2>/dev/null || {notice}"),
        // The person's own shell runs it, which may not be a POSIX one.
        (Host::CodexCli, _) => format!("{call} || exit 0"),
        // Death by a signal becomes status 1, which the host shows to the person without blocking.
        _ => format!("{call} 2>/dev/null || [ $? -lt 128 ]"),
    }
}
