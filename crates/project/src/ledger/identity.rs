//! Who did something.

use serde::{Deserialize, Serialize};
use std::fmt;

/// Written `host:session-id:agent`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Identity {
    pub host: String,
    pub session: String,
    /// A subagent's id, or the host's name for its main agent.
    pub agent: String,
}

impl Identity {
    /// As part of a file's name, the way the Python tool wrote it.
    pub fn file_key(&self) -> String {
        let (identity, is_plain) = (self.to_string(), |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c));
        identity.split(|c| !is_plain(c)).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-")
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.host, self.session, self.agent)
    }
}
