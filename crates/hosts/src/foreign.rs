//! The host's side of the hook contract, for any tool's hooks. `smtw sim` records and replays events with it.

use crate::environment::Environment;
use crate::event::Answer;
use crate::host::{HookOutput, Host, Payload, Scope, Wanted};
use crate::launch::{Launcher, Program};
use crate::settings;
use regex_lite::Regex;
use serde_json::{Map, Value, json};
use smtw_base::files;
use smtw_base::process::{Ending, Finished};
use smtw_base::text::quote;
use std::path::{Path, PathBuf};

/// What starts a program on each event that we know: settings, or for a host that takes plugins, a script as a string.
pub fn on_every_event(host: Host, program: &Path, arguments: &[&str]) -> Value {
    let launcher = |arguments: Vec<String>| Launcher { program: Program::At(program.into()), arguments };
    if let Wanted::Script(script) = host.wanted(&launcher(arguments.iter().map(|&word| word.into()).collect())) {
        return script.into();
    }
    let line = launcher(arguments.iter().map(|word| quote(word).into_owned()).collect()).posix(false);
    let groups = json!([{"hooks": [{"type": "command", "command": line}]}]);
    let hooks: Map<_, _> = host.profile().events.iter().map(|&event| (event.to_owned(), groups.clone())).collect();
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
    let env = Environment { home: Some(home.into()), ..Environment::default() };
    let own = Scope::ALL.into_iter().filter_map(|scope| host.file(scope, project, &env));
    let borrowed = host.profile().files.borrowed.iter().map(|file| project.join(file));
    let plugins = plugins.iter().map(|root| (root.join("hooks/hooks.json"), Some(root)));
    let mut found = Vec::new();
    for (file, plugin) in own.chain(borrowed).map(|file| (file, None)).chain(plugins) {
        let text = files::read_text(&file).unwrap_or_default();
        for entry in settings::entries(host, &text, &settings::parse(&file, &text)) {
            let env = host.profile().project_variables.iter().map(|&name| (name, project.to_owned()));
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
    let Ending::Exited(status) = hook.ending else { return Answer::default() };
    let reply = serde_json::from_str(&hook.output).unwrap_or_default();
    let heard =
        payload.host.hears(&payload.name, &HookOutput { status, stdout: &hook.output, stderr: &hook.stderr, reply });
    Answer { advice: heard.advice.filter(|_| payload.carries_advice()), ..heard }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adapters::{claude, codex, copilot, droid, gemini, opencode, pi, qwen};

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
            (claude::HOST, "PreToolUse"),
            (codex::HOST, "PreToolUse"),
            (gemini::HOST, "BeforeTool"),
            (gemini::HOST, "AfterAgent"),
            (qwen::HOST, "Stop"),
            (copilot::HOST, "PreToolUse"),
            (droid::HOST, "Stop"),
            (opencode::HOST, "stop"),
            (pi::HOST, "tool_call"),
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
            (claude::HOST, "Stop", finished(2, "", "no"), Some("no"), None),
            (claude::HOST, "Stop", finished(127, "", "not found"), None, None),
            (gemini::HOST, "AfterAgent", finished(127, "", "not found"), Some("not found"), None),
            (gemini::HOST, "BeforeTool", finished(0, deny, ""), None, None),
            (claude::HOST, "SessionStart", finished(0, "hello\n", ""), None, Some("hello")),
            (claude::HOST, "Stop", finished(0, "hello\n", ""), None, None),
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
            assert_eq!(selects(matcher, &payload(claude::HOST, "PreToolUse", tool)), selected, "{matcher} {tool}");
        }
    }
}
