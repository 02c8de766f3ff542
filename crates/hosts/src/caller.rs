//! Which agent's shell started this process.

use super::{Host, variable};
use smtw_project::ledger::Identity;

/// The variables that a host sets in its agent's shell. The first is the most particular to one session.
/// Where agents are nested and nothing tells which is inside, the earlier host wins.
const MARKS: [(Host, &[&str]); 5] = [
    (Host::CodexCli, &["CODEX_THREAD_ID", "CODEX_SESSION_ID"]),
    (Host::QwenCode, &["QWEN_CODE_SESSION_ID", "QWEN_CODE"]),
    (Host::Antigravity, &["ANTIGRAVITY_CONVERSATION_ID"]),
    (Host::GeminiCli, &["GEMINI_CLI"]),
    (Host::ClaudeCode, &["CLAUDE_CODE_SESSION_ID", "CLAUDE_SESSION_ID", "CLAUDECODE"]),
];

/// Whether any agent's shell started this process, even one that gives no session id.
pub fn called_by_agent() -> bool {
    !marks().is_empty()
}

/// One agent may start another, which then inherits its variables. The inner one is the caller.
pub fn calling_host() -> Option<Host> {
    let marks = marks();
    let inner = if marks.len() > 1 { first_to_vanish(&marks) } else { None };
    inner.or(marks.first().map(|(host, _)| *host))
}

/// The session whose shell started this process, where the host's environment tells.
pub fn calling_session() -> Option<Identity> {
    let host = calling_host()?;
    let (session, subagent) = match host {
        Host::ClaudeCode => (variable("CLAUDE_CODE_SESSION_ID").or_else(|| variable("CLAUDE_SESSION_ID"))?, None),
        Host::CodexCli => {
            let thread = variable("CODEX_THREAD_ID");
            let session = variable("CODEX_SESSION_ID").or(thread.clone())?;
            let subagent = thread.filter(|thread| *thread != session);
            (session, subagent)
        }
        Host::GeminiCli => return None,
        Host::QwenCode => (variable("QWEN_CODE_SESSION_ID")?, variable("QWEN_CODE_AGENT_ID")),
        Host::Antigravity => (variable("ANTIGRAVITY_CONVERSATION_ID")?, None),
    };
    Some(host.identity(&session, subagent.as_deref()))
}

/// Each host that has marked our environment, with its `NAME=value`.
fn marks() -> Vec<(Host, String)> {
    let entry = |name: &&str| variable(name).map(|value| format!("{name}={value}"));
    MARKS.iter().filter_map(|(host, names)| Some((*host, names.iter().find_map(entry)?))).collect()
}

/// Going up through our ancestors, the first mark to be missing was set by the nearest host. Needs `/proc`.
fn first_to_vanish(marks: &[(Host, String)]) -> Option<Host> {
    let mut process = "self".to_owned();
    loop {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        process = status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().to_owned();
        let environment = std::fs::read(format!("/proc/{process}/environ")).ok()?;
        let holds = |mark: &str| environment.split(|&byte| byte == 0).any(|entry| entry == mark.as_bytes());
        if let Some((host, _)) = marks.iter().find(|(_, mark)| !holds(mark)) {
            return Some(*host);
        }
    }
}
