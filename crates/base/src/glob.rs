//! Globs that people write. In all of them `*` stays in a segment and `**` spans them.

use crate::paths::{is_within, parent, upward};
use globset::{Glob, GlobBuilder, GlobMatcher, GlobSetBuilder};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::OnceLock;

pub use globset::{Error, GlobSet, escape};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// The folders of a pattern that come before its first wildcard. A plain path is its own.
pub fn fixed_part(pattern: &str) -> &str {
    pattern.find(WILDCARDS).map_or(pattern, |wildcard| parent(&pattern[..wildcard]))
}

pub fn parse(pattern: &str) -> Result<Glob, Error> {
    GlobBuilder::new(pattern).literal_separator(true).build()
}

/// Whether the pattern names this path, or a folder above it.
pub fn matches(pattern: &str, path: &str) -> bool {
    thread_local! {
        static COMPILED: RefCell<HashMap<String, Option<GlobMatcher>>> = RefCell::default();
    }
    let plain = pattern.trim_end_matches("/**");
    if is_within(path, plain) || fixed_part(plain) == plain || !is_within(path, fixed_part(plain)) {
        return is_within(path, plain);
    }
    COMPILED.with_borrow_mut(|compiled| {
        let matcher = compiled.entry(pattern.into()).or_insert_with(|| Some(parse(pattern).ok()?.compile_matcher()));
        let mut above = upward(parent(path)).filter(|folder| !folder.is_empty());
        matcher.as_ref().is_some_and(|matcher| matcher.is_match(path) || above.any(|folder| matcher.is_match(folder)))
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Exact,
    Ignored,
}

/// Many globs, each matched against whole paths.
pub fn set<S: AsRef<str>>(patterns: impl IntoIterator<Item = S>, case: Case) -> Result<GlobSet, Error> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let mut glob = GlobBuilder::new(pattern.as_ref());
        set.add(glob.literal_separator(true).case_insensitive(case == Case::Ignored).build()?);
    }
    set.build()
}

/// A pattern in the config. It names files from the root, and everything under a folder that it names. A glob with no
/// `/`, such as `*.sql`, applies at any depth.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PathPattern {
    text: String,
    /// `None` for a plain path.
    glob: Option<Glob>,
    /// Compiling costs a tenth of a tool hook's time, so it waits for a path that could match.
    matcher: OnceLock<GlobMatcher>,
}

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
            parse(&anchored)
        });
        let glob = glob.transpose().map_err(|error| format!("{written:?} is not a glob: {}", error.kind()))?;
        Ok(Self { text: text.into(), glob, matcher: OnceLock::new() })
    }

    pub fn matches(&self, path: &str) -> bool {
        // Route folders such as `app/[id]` look like globs, so the plain reading is always tried.
        if is_within(path, &self.text) {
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
