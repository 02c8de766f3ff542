//! What the agent may do without being asked: commands by their first words, and tools by the host's names.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Allow(Vec<String>);

impl TryFrom<Vec<String>> for Allow {
    type Error = String;

    fn try_from(entries: Vec<String>) -> Result<Self, String> {
        match entries.iter().find(|entry| !is_command(entry) && tool(entry).is_none()) {
            None => Ok(Self(entries)),
            Some(entry) => Err(format!(
                "`allow` takes a command's first words, such as \"git status\", or a tool, such as \"WebFetch\" or \
                 \"Write(.claude/**)\"; not {entry:?}"
            )),
        }
    }
}

impl Allow {
    pub fn entries(&self) -> &[String] {
        &self.0
    }

    /// A word such as `Rscript` may be either, and counts as both.
    pub fn commands(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str).filter(|entry| is_command(entry))
    }

    /// As they were written.
    pub fn tool_rules(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str).filter(|entry| tool(entry).is_some())
    }

    /// Each name, and what is in brackets after it.
    pub fn tools(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.0.iter().filter_map(|entry| tool(entry))
    }
}

fn is_command(entry: &str) -> bool {
    !entry.trim().is_empty() && !entry.contains(['*', '(', ')', ',', '\n'])
}

fn tool(entry: &str) -> Option<(&str, Option<&str>)> {
    let (name, pattern) = match entry.strip_suffix(')').and_then(|rule| rule.split_once('(')) {
        Some((name, pattern)) => (name, Some(pattern)),
        None => (entry, None),
    };
    let stem = name.strip_suffix("__*").unwrap_or(name);
    let is_word =
        stem.starts_with(char::is_alphabetic) && stem.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let is_unlike_a_program = name.starts_with(char::is_uppercase) || name.contains('_') || pattern.is_some();
    (is_word && is_unlike_a_program).then_some((name, pattern))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_and_tools_are_told_apart() {
        let entries = ["git status", "bash", "./run_tests.sh", "WebFetch", "Write(.claude/**)", "mcp__a-b__*"];
        let allow = Allow::try_from(entries.map(String::from).to_vec()).unwrap();
        assert_eq!(allow.commands().collect::<Vec<_>>(), entries[..4]);
        assert_eq!(allow.tool_rules().collect::<Vec<_>>(), entries[3..]);
        assert_eq!(allow.tools().nth(1), Some(("Write", Some(".claude/**"))));
    }
}
