//! Claude Code asks about a write to its own files whatever its rules say. This hook answers as `allow` does.

use super::log;
use crate::drivers::text;
use crate::scenario::Allow;
use anyhow::{Result, anyhow};
use serde_json::{Value, json};
use smtw_base::{files, glob};
use std::io::{self, Write};
use std::path::Path;
use std::thread;
use std::time::Duration;

const EDITORS: [&str; 4] = ["Write", "Edit", "MultiEdit", "NotebookEdit"];
const PAUSE: Duration = Duration::from_millis(50);
const PAUSES: usize = 400;

/// What to print for the request on standard input. The hook runs with the project's folder in its environment.
pub fn approve(log: &Path, rules: Vec<String>) -> Result<Option<Value>> {
    let request: Value = serde_json::from_reader(io::stdin())?;
    let project = std::env::var_os("CLAUDE_PROJECT_DIR").unwrap_or_default();
    let is_allowed = covers(&Allow::try_from(rules).map_err(|error| anyhow!(error))?, project.as_ref(), &request);
    let mut tally = files::private().create(true).append(true).open(log.with_extension("requests"))?;
    tally.write_all(b"\n")?;
    let requests = usize::try_from(tally.metadata()?.len())?;
    // A question that the harness put must stay unanswered. Only the log shows one, and it is written late.
    let has_asked = |_| {
        thread::sleep(PAUSE);
        log::hook_has_asked(&files::read_text(log).ok()?, requests)
    };
    let approves = is_allowed && (0..PAUSES).find_map(has_asked) == Some(false);
    let decision = json!({"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}});
    Ok(approves.then(|| json!({"hookSpecificOutput": decision})))
}

fn covers(allow: &Allow, project: &Path, request: &Value) -> bool {
    let (tool, input) = (text(&request["tool_name"]), &request["tool_input"]);
    if tool == "Bash" {
        let line = text(&input["command"]);
        let is_named = allow.tools().any(|rule| rule == ("Bash", None));
        return line.contains(".claude") && (is_named || allow.commands().any(|words| line.starts_with(words)));
    }
    let file = files::resolve(text(input.get("file_path").unwrap_or(&input["notebook_path"])).as_ref());
    let Ok(inside) = file.strip_prefix(files::resolve(project)) else { return false };
    let is_meant = |pattern: &str| {
        glob::matches(pattern.trim_start_matches("./").trim_start_matches('/'), &inside.to_string_lossy())
    };
    EDITORS.contains(&tool)
        && allow.tools().any(|(name, pattern)| EDITORS.contains(&name) && pattern.is_none_or(is_meant))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_what_allow_names_inside_the_project_is_approved() {
        let write = |file: &str| json!({"tool_name": "Write", "tool_input": {"file_path": file}});
        let shell = |line: &str| json!({"tool_name": "Bash", "tool_input": {"command": line}});
        for (rule, request, approved) in [
            ("Write(.claude/**)", write("/p/.claude/a.md"), true),
            ("Edit", write("/p/.claude/a.md"), true),
            ("Write(.claude/**)", write("/p/.git/config"), false),
            ("Write", write("/p/../.claude/a.md"), false),
            ("WebFetch", write("/p/.claude/a.md"), false),
            ("mkdir", shell("mkdir .claude/agents"), true),
            ("mkdir", shell("touch .claude/a"), false),
        ] {
            let allow = Allow::try_from(vec![rule.to_owned()]).unwrap();
            assert_eq!(covers(&allow, "/p".as_ref(), &request), approved, "{rule} {request}");
        }
    }
}
