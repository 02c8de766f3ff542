//! Paths as records hold them: from the project's root, with `/`, and empty for the root itself.

use globset::{GlobBuilder, GlobMatcher};
use std::cell::RefCell;
use std::collections::HashMap;

pub fn is_outside(path: &str) -> bool {
    path == ".." || path.starts_with("../") || std::path::Path::new(path).is_absolute()
}

/// Whether `path` is `folder` or lies below it.
pub fn within(path: &str, folder: &str) -> bool {
    match folder {
        "" => !is_outside(path),
        _ => path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')),
    }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn join(folder: &str, path: &str) -> String {
    if folder.is_empty() { path.into() } else { format!("{folder}/{path}") }
}

/// A folder and those above it, ending with the root.
pub fn upward(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

/// The folders of a pattern that come before its first wildcard. A plain path is its own.
pub fn fixed_part(pattern: &str) -> &str {
    pattern.find(['*', '?', '[', '{']).map_or(pattern, |wildcard| parent(&pattern[..wildcard]))
}

pub fn glob(pattern: &str) -> Result<globset::Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).build()
}

/// Whether the pattern names this path, or a folder above it.
pub fn matches(pattern: &str, path: &str) -> bool {
    thread_local! {
        static COMPILED: RefCell<HashMap<String, Option<GlobMatcher>>> = RefCell::default();
    }
    let plain = pattern.trim_end_matches("/**");
    if within(path, plain) || fixed_part(plain) == plain || !within(path, fixed_part(plain)) {
        return within(path, plain);
    }
    COMPILED.with_borrow_mut(|compiled| {
        let matcher = compiled.entry(pattern.into()).or_insert_with(|| Some(glob(pattern).ok()?.compile_matcher()));
        let mut above = upward(parent(path)).filter(|folder| !folder.is_empty());
        matcher.as_ref().is_some_and(|matcher| matcher.is_match(path) || above.any(|folder| matcher.is_match(folder)))
    })
}
