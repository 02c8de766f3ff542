//! `[[rule]]`: the person's own answer for a command.

use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// The command's first words.
    #[serde(deserialize_with = "words")]
    pub command: String,
    pub answer: RuleAnswer,
    #[serde(default)]
    pub reason: String,
}

/// From the mildest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleAnswer {
    Allow,
    Contract,
    Ask,
    Deny,
}

/// A rule that could never fit would leave its command unguarded without a sign.
fn words<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let command = String::deserialize(deserializer)?;
    let is_syntax = |word: &str| matches!(word, "&&" | "||" | "|" | ";" | "*");
    if command.trim().is_empty() || command.split_whitespace().any(is_syntax) {
        return Err(serde::de::Error::custom(
            "a rule's `command` is the first words of one command, as in \"make reset\"",
        ));
    }
    Ok(command.trim().into())
}
