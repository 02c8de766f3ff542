//! The host's side of the hook contract, for any tool's hooks. `smtw sim` records and replays events with it.

use super::adapters::Payload;
use super::{Answer, Host, settings};
use regex_lite::Regex;
use serde_json::{Map, Value, json};
use smtw_base::files;
use smtw_base::process::{Ending, Finished};
use std::path::{Path, PathBuf};

/// Settings that run a shell line on each event that we know.
pub fn on_every_event(host: Host, line: &str) -> Value {
    let groups = json!([{"hooks": [{"type": "command", "command": line}]}]);
    let hooks: Map<_, _> = settings::events(host).iter().map(|&event| (event.to_owned(), groups.clone())).collect();
    json!({"hooks": hooks})
}

/// The skill or command that a tool event calls.
pub fn skill(payload: &Payload) -> Option<&str> {
    let calls_one = payload["tool_name"].as_str()?.eq_ignore_ascii_case("skill");
    payload["tool_input"]["skill"].as_str().filter(|_| calls_one)
}

/// A hook as the host would start it.
#[derive(Clone, Debug, PartialEq)]
pub struct Handler {
    pub line: String,
    pub env: Vec<(&'static str, PathBuf)>,
}

/// The hooks that the host would run for an event, from a home, a project and some plugin folders.
pub fn handlers(payload: &Payload, home: &Path, project: &Path, plugins: &[PathBuf]) -> Vec<Handler> {
    let host = payload.host;
    let variables: &[&str] = match host {
        Host::ClaudeCode => &["CLAUDE_PROJECT_DIR"],
        Host::GeminiCli => &["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"],
        Host::QwenCode => &["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "QWEN_PROJECT_DIR"],
        Host::CodexCli | Host::Antigravity => &[],
    };
    let in_project = settings::project_files(host).map(|file| project.join(file));
    let own = [home.join(settings::shared_file(host))].into_iter().chain(in_project).map(|file| (file, None));
    let plugins = plugins.iter().filter(|_| host == Host::ClaudeCode);
    let mut found = Vec::new();
    for (file, plugin) in own.chain(plugins.map(|root| (root.join("hooks/hooks.json"), Some(root)))) {
        let parsed = files::read_text(&file).ok().and_then(|text| settings::parse(&text).ok()).unwrap_or_default();
        for entry in settings::entries(host, &parsed) {
            let env = variables.iter().map(|&name| (name, project.to_owned()));
            let env = env.chain(plugin.map(|root| ("CLAUDE_PLUGIN_ROOT", root.clone()))).collect();
            let handler = Handler { line: entry.command(), env };
            let applies = entry.event == payload.name && entry.matcher.is_none_or(|matcher| selects(&matcher, payload));
            if applies && !handler.line.is_empty() && !found.contains(&handler) {
                found.push(handler);
            }
        }
    }
    found
}

/// A pattern that only JavaScript can read selects everything.
fn selects(matcher: &str, payload: &Payload) -> bool {
    let subjects = match payload["tool_name"].as_str().or(payload["source"].as_str()) {
        Some("apply_patch") => vec!["apply_patch", "Edit", "Write"],
        Some(subject) => vec![subject],
        None => return true,
    };
    if matcher.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '|') {
        return matcher.is_empty() || matcher.split('|').any(|name| subjects.contains(&name));
    }
    Regex::new(matcher).ok().is_none_or(|pattern| subjects.iter().any(|subject| pattern.is_match(subject)))
}

/// What the host makes of a hook's status and output.
pub fn answer(payload: &Payload, hook: &Finished) -> Answer {
    let (host, event) = (payload.host, payload.name.as_str());
    let Ending::Exited(status) = hook.ending else { return Answer::default() };
    let reply: Value = serde_json::from_str(&hook.output).unwrap_or_default();
    let (specific, stderr) = (&reply["hookSpecificOutput"], hook.stderr.trim());
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let context = specific["additionalContext"].as_str().map(str::to_owned);
    let refusal = match (host, specific["permissionDecision"].as_str(), reply["decision"].as_str()) {
        (Host::GeminiCli, ..) if status >= 2 && !stderr.is_empty() => Some(stderr.to_owned()),
        (Host::ClaudeCode | Host::CodexCli | Host::QwenCode, ..) if status == 2 => Some(stderr.to_owned()),
        (_, _, Some("block")) | (Host::GeminiCli, _, Some("deny")) => Some(text(&reply["reason"])),
        // With nobody to ask, these two refuse.
        (Host::ClaudeCode | Host::QwenCode, Some("deny" | "ask"), _) | (Host::CodexCli, Some("deny"), _) => {
            Some(text(&specific["permissionDecisionReason"]))
        }
        (Host::ClaudeCode, ..) if event == "Stop" => context.clone(),
        _ => None,
    };
    let takes_plain_text = matches!(
        (host, event),
        (Host::ClaudeCode, "SessionStart" | "UserPromptSubmit") | (Host::CodexCli, "SessionStart")
    );
    let plain = (takes_plain_text && status == 0 && !reply.is_object()).then(|| hook.output.trim().to_owned());
    let advice = context.filter(|_| payload.carries_advice()).or(plain).filter(|advice| !advice.is_empty());
    Answer { refusal, advice, ..Answer::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn payload(host: Host, event: &str, tool: &str) -> Payload {
        Payload::parse(host, Some(event), json!({"tool_name": tool}).to_string().as_bytes()).unwrap()
    }

    fn finished(status: i32, output: &str, stderr: &str) -> Finished {
        let ending = Ending::Exited(status);
        Finished { ending, output: output.into(), stderr: stderr.into(), took: Default::default() }
    }

    #[test]
    fn our_own_replies_read_back() {
        for (host, event) in [
            (Host::ClaudeCode, "PreToolUse"),
            (Host::CodexCli, "PreToolUse"),
            (Host::GeminiCli, "BeforeTool"),
            (Host::GeminiCli, "AfterAgent"),
            (Host::QwenCode, "Stop"),
        ] {
            let (payload, ours) =
                (payload(host, event, "x"), Answer { refusal: Some("no".into()), ..Answer::default() });
            assert_eq!(answer(&payload, &finished(0, &payload.reply(&ours).unwrap().to_string(), "")), ours);
        }
    }

    #[test]
    fn hosts_differ_in_what_refuses_and_what_reaches_the_model() {
        let deny = r#"{"hookSpecificOutput":{"permissionDecision":"deny","permissionDecisionReason":"no"}}"#;
        for (host, event, hook, refusal, advice) in [
            (Host::ClaudeCode, "Stop", finished(2, "", "no"), Some("no"), None),
            (Host::ClaudeCode, "Stop", finished(127, "", "not found"), None, None),
            (Host::GeminiCli, "AfterAgent", finished(127, "", "not found"), Some("not found"), None),
            (Host::GeminiCli, "BeforeTool", finished(0, deny, ""), None, None),
            (Host::ClaudeCode, "SessionStart", finished(0, "hello\n", ""), None, Some("hello")),
            (Host::ClaudeCode, "Stop", finished(0, "hello\n", ""), None, None),
        ] {
            let read = answer(&payload(host, event, "x"), &hook);
            assert_eq!((read.refusal.as_deref(), read.advice.as_deref()), (refusal, advice), "{host:?} {hook:?}");
        }
    }

    #[test]
    fn a_matcher_selects_tools() {
        for (matcher, tool, selected) in [
            ("Edit|Write", "Write", true),
            ("Edit", "NotebookEdit", false),
            ("Edit|Write", "apply_patch", true),
            ("mcp__.*", "Bash", false),
            ("*", "Bash", true),
            ("", "Bash", true),
        ] {
            assert_eq!(selects(matcher, &payload(Host::ClaudeCode, "PreToolUse", tool)), selected, "{matcher} {tool}");
        }
    }
}
