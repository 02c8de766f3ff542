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

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.host, self.session, self.agent)
    }
}
