//! A path, folder or glob that a person wrote.

use globset::{Glob, GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

/// Names files from the root, and everything under a folder that it names. `*` stays in a segment and `**` spans
/// them. A glob with no `/`, such as `*.sql`, applies at any depth.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PathPattern {
    text: String,
    /// `None` for a plain path.
    glob: Option<Glob>,
    /// Compiling costs a tenth of a tool hook's time, so it waits for a path that could match.
    matcher: OnceLock<GlobMatcher>,
}

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

impl PathPattern {
    pub fn new(written: &str) -> Result<Self, String> {
        let slashed = written.trim().replace('\\', "/");
        let text = slashed.trim_start_matches("./").trim_matches('/');
        if slashed.is_empty() || text.starts_with('!') || text.split('/').any(|segment| segment == "..") {
            return Err(format!("{written:?} is not a path or glob inside the project, such as \"src/auth/**\""));
        }
        let text = if matches!(text, "" | ".") { "**" } else { text };
        let glob = text.contains(WILDCARDS).then(|| {
            let anchored = if slashed.trim_end_matches('/').contains('/') { text.into() } else { format!("**/{text}") };
            GlobBuilder::new(&anchored).literal_separator(true).build()
        });
        let glob = glob.transpose().map_err(|error| format!("{written:?} is not a glob: {}", error.kind()))?;
        Ok(Self { text: text.into(), glob, matcher: OnceLock::new() })
    }

    pub fn matches(&self, path: &str) -> bool {
        // Route folders such as `app/[id]` look like globs, so the plain reading is always tried.
        if path.strip_prefix(&self.text).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')) {
            return true;
        }
        let Some(glob) = &self.glob else { return false };
        path.starts_with(glob.glob().split(WILDCARDS).next().unwrap_or_default()) && {
            let matcher = self.matcher.get_or_init(|| glob.compile_matcher());
            matcher.is_match(path) || path.match_indices('/').any(|(end, _)| matcher.is_match(&path[..end]))
        }
    }

    pub fn as_str(&self) -> &str {
        self.glob.as_ref().map_or(&self.text, Glob::glob)
    }
}

impl PartialEq for PathPattern {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl TryFrom<String> for PathPattern {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        Self::new(&written)
    }
}

impl From<PathPattern> for String {
    fn from(pattern: PathPattern) -> Self {
        match pattern.as_str() {
            anchored if pattern.glob.is_some() && !anchored.contains('/') => format!("/{anchored}"),
            text => text.into(),
        }
    }
}
