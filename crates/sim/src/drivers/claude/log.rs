//! Claude Code's debug log. Only it names a hook that said nothing, or one that was not loaded.

use regex_lite::Regex;
use smtw_base::files;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Status(i32),
    TimedOut,
    Background,
}

pub struct Logged {
    /// The event, and after a colon the tool or source.
    pub label: String,
    pub command: String,
    pub end: End,
    /// It ran outside the conversation, so the host's output leaves it out.
    pub is_outside: bool,
}

/// A message of several lines is written as a JSON string.
fn messages(log: &str) -> impl Iterator<Item = String> {
    let messages = log.lines().filter_map(|line| Some(line.split_once("] ")?.1));
    messages.map(|message| serde_json::from_str(message).unwrap_or_else(|_| message.to_owned()))
}

pub fn runs(log: &str) -> Vec<Logged> {
    let pattern = r"(?s)^(Hooks: )?([A-Z]\w+(?::\S*)?) \[(.*)\](?: \([^()]*\))? (?:(?:finished|completed) with status (-?\d+)|(timed out|cancelled)|moved to the background)";
    let pattern = Regex::new(pattern).expect("the pattern is valid");
    let read = |message: String| {
        let found = pattern.captures(&message)?;
        let end = match found.get(4) {
            Some(status) => End::Status(status.as_str().parse().ok()?),
            None if found.get(5).is_some() => End::TimedOut,
            None => End::Background,
        };
        Some(Logged { label: found[2].into(), command: found[3].into(), end, is_outside: found.get(1).is_none() })
    };
    messages(log).filter_map(read).collect()
}

pub fn not_loaded(log: &str) -> Vec<String> {
    let read = |message: String| {
        if let Some((_, rest)) = message.strip_prefix("Invalid setting skipped").and_then(|rest| rest.split_once("): "))
        {
            let (file, problem) = rest.split_once(".json: ")?;
            // A flaw elsewhere in the file drops all of it, unless the host says that it passed over one entry.
            let has_hooks =
                files::read_text(format!("{file}.json").as_ref()).is_ok_and(|text| text.contains("\"hooks\""));
            let drops_hooks = has_hooks && !problem.contains("ignored") && !problem.contains("skipped");
            let problem = problem.split(". Valid events").next()?;
            (problem.starts_with("hooks") || drops_hooks).then(|| format!("{file}.json: {problem}"))
        } else {
            let is_of_hook =
                message.starts_with("Plugin ") && message.contains(": hooks") && message.contains("entry ignored");
            (is_of_hook || message.starts_with("Invalid regex pattern in hook matcher")).then_some(message)
        }
    };
    messages(log).filter_map(read).collect()
}

/// Whether a hook brought about the request for permission that has this number. `None` until the log has it.
pub fn hook_has_asked(log: &str, request: usize) -> Option<bool> {
    let mut asked = false;
    let mut requests = messages(log).filter_map(|message| {
        let is_new_turn = message.starts_with("[API REQUEST]") && !message.contains("source=hook");
        asked = asked && !is_new_turn || message.ends_with("permissionBehavior=ask");
        message.starts_with("executePermissionRequestHooks called").then_some(asked)
    });
    requests.nth(request.checked_sub(1)?)
}
