//! The `[[check]]` tables.

use serde::{Deserialize, Serialize};
use smtw_base::{glob, paths};

/// A `[[check]]` in the config.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Declared {
    #[serde(deserialize_with = "not_blank")]
    pub name: String,
    #[serde(deserialize_with = "not_blank")]
    pub run: String,
    #[serde(default, deserialize_with = "globs")]
    pub paths: Vec<String>,
    #[serde(default)]
    pub when: When,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum When {
    /// Before the agent may stop, and at settle.
    #[default]
    Stop,
    Settle,
}

fn not_blank<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?.trim().to_owned();
    if text.is_empty() {
        Err(serde::de::Error::custom("a check's `name` and `run` must not be empty"))
    } else {
        Ok(text)
    }
}

fn globs<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let check = |typed: String| {
        let (negation, glob) = typed.trim().strip_prefix('!').map_or(("", typed.trim()), |glob| ("!", glob));
        let glob = glob.replace('\\', "/");
        let glob = glob.trim_start_matches("./").trim_matches('/');
        let why = match glob::parse(glob) {
            Err(error) => error.kind().to_string(),
            Ok(_) if paths::is_outside(glob) => "it leaves the project".into(),
            Ok(_) => return Ok(format!("{negation}{}", if matches!(glob, "" | ".") { "**" } else { glob })),
        };
        Err(serde::de::Error::custom(format!("`{typed}` in `paths` is not a valid glob: {why}")))
    };
    Vec::<String>::deserialize(deserializer)?.into_iter().map(check).collect()
}
