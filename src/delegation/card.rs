//! A task card: the terms on which work is handed to another agent.

use anyhow::{Context, Result, bail};
use serde_json::Value;
use smtw_base::clock::{self, Micros};
use smtw_base::files;
use smtw_base::glob::{self, Case, GlobSet};
use std::path::{Path, PathBuf};

/// A field that is missing or unusable is empty, and named in `faults`.
#[derive(Clone, Debug, Default)]
pub struct Card {
    pub slug: String,
    pub owner: String,
    pub verify: String,
    pub done_artifact: String,
    pub sentinel: String,
    pub allowed: Paths,
    pub forbidden: Paths,
    pub faults: Vec<String>,
    pub file: PathBuf,
    pub written: Micros,
}

/// Globs that ignore case. `*` stays within a segment, `**` spans them, and a folder stands for all under it.
#[derive(Clone, Debug, Default)]
pub struct Paths {
    pub patterns: Vec<String>,
    set: GlobSet,
}

impl Paths {
    fn new(patterns: Vec<String>) -> Result<Self, glob::Error> {
        let mut globs = Vec::new();
        for pattern in &patterns {
            let pattern = pattern.replace('\\', "/");
            let pattern = pattern.trim_start_matches("./").trim_matches('/');
            // Brackets are also part of real names, such as `app/[id]/page.tsx`.
            globs.extend([pattern.replace('[', "[[]"), pattern.to_owned()]);
            if !pattern.contains(['*', '?']) {
                globs.push(if pattern == "." { "**".into() } else { format!("{}/**", glob::escape(pattern)) });
            }
        }
        Ok(Self { set: glob::set(globs, Case::Ignored)?, patterns })
    }

    pub fn holds(&self, path: &str) -> bool {
        self.set.is_match(path)
    }
}

impl Card {
    pub fn read(file: &Path) -> Result<Self> {
        let read = || -> Result<Self> {
            let card = Self::parse(&files::read_text(file)?)?;
            Ok(Self { file: dunce::canonicalize(file)?, written: clock::micros(file.metadata()?.modified()?), ..card })
        };
        read().with_context(|| format!("the task card {} cannot be read", file.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        let Value::Object(fields) = serde_json::from_str(text)? else { bail!("it is not a JSON object") };
        let mut faults = Vec::new();
        let mut text = |name: &str, needed: bool| match fields.get(name) {
            Some(Value::String(text)) if !text.trim().is_empty() => text.trim().to_owned(),
            None | Some(Value::Null | Value::String(_)) if !needed => String::new(),
            _ => {
                faults.push(format!("`{name}` is missing, or is not text"));
                String::new()
            }
        };
        let [slug, owner, verify, done_artifact] =
            ["slug", "owner", "verify", "done_artifact"].map(|it| text(it, true));
        let sentinel = text("sentinel", false);
        let [allowed, forbidden] = [("allowed_paths", true), ("forbidden_paths", false)].map(|(name, needed)| {
            paths(fields.get(name).unwrap_or(&Value::Null), needed).unwrap_or_else(|why| {
                faults.push(format!("`{name}` {why}"));
                Paths::default()
            })
        });
        Ok(Self { slug, owner, verify, done_artifact, sentinel, allowed, forbidden, faults, ..Self::default() })
    }

    /// The files that must exist when the work is done.
    pub fn deliverables(&self) -> impl Iterator<Item = &str> {
        let sentinel = Some(self.sentinel.as_str()).filter(|sentinel| *sentinel != self.done_artifact);
        [self.done_artifact.as_str()].into_iter().chain(sentinel).filter(|path| !path.is_empty())
    }
}

fn paths(value: &Value, needed: bool) -> Result<Paths, String> {
    let listed: Option<Vec<String>> = serde_json::from_value(value.clone()).map_err(|_| "is not a list of text")?;
    let patterns: Vec<String> =
        listed.iter().flatten().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()).collect();
    if needed && patterns.is_empty() {
        return Err("is missing or empty".into());
    }
    Paths::new(patterns).map_err(|error| format!("is invalid: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_by_segment_and_ignore_case() {
        for (pattern, path, expected) in [
            ("src/*.py", "SRC/App.py", true),
            ("src/*.py", "src/deep/app.py", false),
            ("src/*", "src/deep/app.py", false),
            ("src/**", "src/deep/app.py", true),
            ("**/*.py", "app.py", true),
            ("*.py", "src/app.py", false),
            (".\\src\\app.py", "src/app.py", true),
            ("src/", "src/deep/app.py", true),
            ("src", "src2/app.py", false),
            (".", "src/app.py", true),
            ("app/[id]/*.tsx", "app/[id]/page.tsx", true),
        ] {
            assert_eq!(Paths::new(vec![pattern.into()]).unwrap().holds(path), expected, "{pattern} {path}");
        }
    }

    #[test]
    fn every_faulty_field_is_named() {
        let card = Card::parse(r#"{"slug": "a", "owner": " ", "verify": 1, "forbidden_paths": "b"}"#).unwrap();
        let named: Vec<_> = card.faults.iter().map(|fault| fault.split('`').nth(1).unwrap()).collect();
        assert_eq!(named, ["owner", "verify", "done_artifact", "allowed_paths", "forbidden_paths"]);
        assert!(Card::parse("[]").is_err());
    }
}
