//! `provenance-config.json`: the person's additions to, and exceptions from, the files that are watched.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use smtw_base::files;
use std::io::ErrorKind;
use std::path::Path;

const FILE: &str = "provenance-config.json";
const LAST_VALID: &str = "cache/last-valid-scan-rules.json";

/// Globs from the project's root, each of them valid. `include` beats `exclude`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScanRules {
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub generated: Vec<String>,
}

/// The rules that a scan goes by. While the file is invalid those are the last valid ones, or else none.
pub fn scan_rules(state: &Path) -> ScanRules {
    let cache = state.join(LAST_VALID);
    let last_valid = || serde_json::from_str::<ScanRules>(&files::read_text(&cache).ok()?).ok();
    let Ok(rules) = written_scan_rules(state) else { return last_valid().unwrap_or_default() };
    if last_valid().unwrap_or_default() != rules {
        // Without the copy, an invalid file falls back on the defaults.
        let _ = serde_json::to_vec(&rules).map(|bytes| files::write_cache(&cache, &bytes));
    }
    rules
}

pub fn written_scan_rules(state: &Path) -> Result<ScanRules> {
    match files::read_text(&state.join(FILE)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(ScanRules::default()),
        text => text.map_err(Into::into).and_then(|text| parse(&text)).with_context(|| {
            let folder = state.file_name().unwrap_or_default().display();
            format!(r#"{folder}/{FILE} must look like {{"version": 1, "exclude": ["data/**"]}}"#)
        }),
    }
}

fn parse(text: &str) -> Result<ScanRules> {
    #[derive(Deserialize)]
    struct File {
        version: u32,
        #[serde(flatten)]
        rules: ScanRules,
    }
    let File { version, mut rules } = serde_json::from_str(text)?;
    ensure!(version == 1, "version {version} is not one that this smtw reads");
    for glob in rules.include.iter_mut().chain(&mut rules.exclude).chain(&mut rules.generated) {
        let mut clean = glob.trim().replace('\\', "/").trim_start_matches("./").to_owned();
        let leaves_root = clean.starts_with('/') || clean.split('/').any(|part| part == "..");
        ensure!(!clean.is_empty() && !leaves_root, "`{glob}` is not a pattern under the project's root");
        if clean.ends_with('/') {
            clean.push_str("**");
        }
        globset::Glob::new(&clean)?;
        *glob = clean;
    }
    Ok(rules)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_are_read_as_people_type_them() {
        let rules = parse(r#"{"version": 1, "include": [" ./out\\*.py"], "exclude": ["data/"], "note": 1}"#).unwrap();
        assert_eq!(rules.include, ["out/*.py"]);
        assert_eq!(rules.exclude, ["data/**"]);
        assert!(rules.generated.is_empty());
    }

    #[test]
    fn a_bad_file_is_an_error_that_names_the_fault() {
        for (text, fault) in [
            ("{}", "version"),
            (r#"{"version": 2}"#, "version 2"),
            (r#"{"version": 1, "exclude": "data"}"#, "sequence"),
            (r#"{"version": 1, "exclude": ["../x"]}"#, "../x"),
            (r#"{"version": 1, "include": ["a["]}"#, "a["),
        ] {
            let error = parse(text).unwrap_err().to_string();
            assert!(error.contains(fault), "{text}: {error}");
        }
    }
}
