//! Telling a hook that broke from one that did its job. Hosts see only some of it.

use super::{Outcome, Run};
use regex_lite::Regex;
use serde_json::Value;
use smtw_base::text::one_line;
use std::sync::LazyLock;

/// What shells and interpreters say when they cannot start a program or run its text.
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i): (command )?not found$|can't open file|cannot open|no such file|permission denied|syntax error|illegal option|bad substitution|parameter not set|unbound variable|cannot find module|^\s*File .*, line \d+|: error: (unrecognized|argument|the following)";
    Regex::new(pattern).expect("the pattern is valid")
});
const REPLY_KEYS: [&str; 4] = ["decision", "hookSpecificOutput", "systemMessage", "continue"];
const SHOWN: usize = 300;

impl Run {
    /// What went wrong, with its command, its status and its standard error.
    pub(super) fn fault(&self, event: &str) -> Option<String> {
        let status = self.status.map(|status| format!("exited {status}"));
        let (what, detail) = match self.outcome {
            Outcome::TimedOut => ("timed out".into(), &self.stderr),
            Outcome::Failed if self.status == Some(0) => ("gave an answer that the host rejected".into(), &self.stderr),
            Outcome::Failed => (status.unwrap_or("failed".into()), &self.stderr),
            _ if self.crashed() => (format!("crashed, and {}", status?), &self.stderr),
            _ if self.answer_was_lost(event) => ("gave an answer that is not one JSON object".into(), &self.stdout),
            _ => return None,
        };
        let handler =
            if self.handler.is_empty() { String::new() } else { format!(" `{}`", one_line(&self.handler, 160)) };
        let detail = if detail.trim().is_empty() { String::new() } else { format!(": {}", telling_part(detail)) };
        Some(format!("the {event} hook{handler} {what}{detail}"))
    }

    /// Python exits 2 for a missing script, which a host takes for a refusal, and a script without `set -e` exits 0.
    /// A hook may also pass on another program's errors, so the complaint must be about the hook's own file.
    fn crashed(&self) -> bool {
        let words = self.handler.split(|c: char| c.is_whitespace() || "\"';|&".contains(c));
        let own: Vec<_> = words.filter_map(|word| word.rsplit('/').next()).filter(|name| name.contains('.')).collect();
        let program = self.handler.split_whitespace().next().and_then(|word| word.trim_matches('"').rsplit('/').next());
        let is_about_it = |line: &str| {
            let speaker = line.split(':').next().and_then(|speaker| speaker.rsplit('/').next());
            matches!(speaker, Some("sh" | "bash"))
                || speaker == program
                || own.iter().any(|name| name.len() > 2 && line.contains(name))
        };
        let said_nothing = self.status == Some(2) || self.stdout.trim().is_empty();
        let mut opening = self.stderr.trim().lines().take(2);
        said_nothing && opening.any(|line| COMPLAINT.is_match(line) && is_about_it(line))
    }

    /// Hosts take anything but one JSON object for plain text, and say nothing.
    fn answer_was_lost(&self, event: &str) -> bool {
        let output = self.stdout.trim();
        let is_reply = |text: &str| {
            serde_json::from_str::<Value>(text).is_ok_and(|reply| REPLY_KEYS.iter().any(|key| reply.get(key).is_some()))
        };
        let may_be_context = ["SessionStart", "UserPromptSubmit"].contains(&event);
        let is_broken =
            output.starts_with('{') && (!may_be_context || REPLY_KEYS.iter().any(|key| output.contains(key)));
        let follows_text = output.match_indices("\n{").any(|(at, _)| is_reply(&output[at..]));
        self.status == Some(0) && serde_json::from_str::<Value>(output).is_err() && (is_broken || follows_text)
    }
}

/// A traceback names its cause last, and most other errors first.
fn telling_part(text: &str) -> String {
    let text = strip_ansi_escapes::strip_str(text);
    let text = text.split("\n\nThe hook's output was").next().unwrap_or_default().trim();
    if text.len() <= 2 * SHOWN {
        return one_line(text, 4 * SHOWN);
    }
    format!("{} {}", one_line(text, SHOWN), one_line(&text[text.ceil_char_boundary(text.len() - SHOWN)..], 2 * SHOWN))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_is_told_from_a_refusal_and_from_another_programs_errors() {
        let own_traceback = "Traceback (most recent call last):\n  File \"/p/guard.py\", line 1, in <module>\nKeyError";
        for (handler, status, stdout, stderr, says) in [
            ("python3 /p/guard.py", 2, "", "python3: can't open file '/p/guard.py': [Errno 2]", "crashed"),
            ("sh guard.sh", 2, "", "sh: 0: cannot open guard.sh: No such file", "crashed"),
            ("\"/p/guard\" stop", 2, "", "/p/guard: 3: Syntax error: \"fi\" unexpected", "crashed"),
            ("/p/guard.sh", 0, "", "/p/guard.sh: 2: jq: not found", "crashed, and exited 0"),
            ("python3 /p/guard.py || true", 0, "", own_traceback, "KeyError"),
            ("/p/guard.sh", 1, "", "", "exited 1"),
            ("/p/guard.sh", 0, "checking\n{\"decision\": \"block\"}", "", "not one JSON object"),
            ("/p/guard.sh", 0, "{\"decision\": \"block\", \"reason\": \"a \"b\"\"}", "", "not one JSON object"),
            ("/p/guard.sh", 0, "{ok", "", "not one JSON object"),
            ("/p/guard.sh", 2, "", "Permission denied: .env is protected", ""),
            ("/p/lint.sh", 2, "", "deploy.sh: line 3: syntax error near `fi'", ""),
            ("/p/tests.sh", 2, "", "Traceback (most recent call last):\n  File \"app.py\", line 1\nKeyError", ""),
            ("/p/guard.sh", 0, "{}", "/p/guard.sh: 2: optional: not found", ""),
            ("/p/start.sh", 0, "Reply with\n{\"decision\": \"block\"}\nto block.", "", ""),
        ] {
            let fault = Run::exited(handler, Some(status), stdout, stderr).fault("Stop");
            assert_eq!(fault.is_some(), !says.is_empty(), "{stdout}{stderr}: {fault:?}");
            assert!(fault.unwrap_or_default().contains(says), "{stdout}{stderr}");
        }
    }
}
