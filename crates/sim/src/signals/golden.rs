//! Comparing files or a command's output with a stored copy, once what differs from run to run is taken out.

use super::Scene;
use crate::report::Reading;
use crate::sandbox::{Sandbox, Snapshot, how_it_went, selected};
use crate::scenario::Golden;
use anyhow::{Context, Result};
use regex_lite::{NoExpand, Regex};
use smtw_base::files;
use smtw_base::process::Ending;
use std::collections::{BTreeMap, BTreeSet};

/// In this order, since a time holds a date, and an id looks like hashes.
const VOLATILE: [(&str, &str); 4] = [
    (r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z| ?[+-]\d\d:?\d\d)?", "[time]"),
    (r"\b\d{4}-\d\d-\d\d\b", "[date]"),
    (r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "[id]"),
    // Only whole ones: a short hash cannot be told from a number.
    (r"\b([0-9a-f]{64}|[0-9a-f]{40})\b", "[hash]"),
];

pub fn compare(scene: &Scene, golden: &Golden) -> Result<Reading> {
    let actual = match capture(scene.sandbox, golden)? {
        Ok(text) => normalise(scene.sandbox, &text, &golden.replace)?,
        Err(reading) => return Ok(reading),
    };
    let name = scene.sandbox.fill(&golden.file);
    let file = scene.scenario.beside(&name);
    let stored = files::read_text(&file).map(|text| text.replace("\r\n", "\n"));
    if stored.as_ref().is_ok_and(|stored| *stored == actual) {
        return Ok(Reading::pass(format!("the same as {name}")));
    }
    if scene.update_golden {
        files::write_project_file(&file, actual.as_bytes())
            .with_context(|| format!("cannot write {}", file.display()))?;
        return Ok(Reading::manual(format!("wrote {name}; review it")));
    }
    Ok(match stored {
        Err(error) => Reading::fail(format!("cannot read {name} ({error}); write it with --update-golden")),
        Ok(stored) => {
            let diff =
                similar::TextDiff::from_lines(&stored, &actual).unified_diff().header(&name, "this run").to_string();
            Reading::fail(format!("it differs from {name}; accept that with --update-golden"))
                .attach(format!("{name}.diff"), diff)
        }
    })
}

fn capture(sandbox: &Sandbox, golden: &Golden) -> Result<Result<String, Reading>> {
    if let Some(line) = &golden.run {
        let finished = sandbox.sh(line)?;
        if finished.ending != Ending::Exited(0) {
            return Ok(Err(Reading::fail(format!("`{line}` {}", how_it_went(&finished)))));
        }
        return Ok(Ok(strip_ansi_escapes::strip_str(&finished.output)));
    }
    let now = Snapshot::take(sandbox)?;
    let paths: BTreeSet<&str> = golden.paths.iter().flat_map(|pattern| selected(pattern, now.files.keys())).collect();
    if paths.is_empty() {
        return Ok(Err(Reading::fail(format!("no file matches {}", golden.paths.join(", ")))));
    }
    let part = |path: &str| match files::read_text(&sandbox.project.join(path)) {
        Ok(text) => Ok(format!("==> {path} <==\n{text}\n")),
        Err(error) => Err(Reading::manual(format!("{path} cannot be read as text: {error}"))),
    };
    Ok(paths.into_iter().map(part).collect())
}

fn normalise(sandbox: &Sandbox, text: &str, more: &BTreeMap<String, String>) -> Result<String> {
    let mut text = text.replace("\r\n", "\n");
    let places = [
        (sandbox.fill("{{project}}"), "[project]"),
        (sandbox.root.display().to_string(), "[sandbox]"),
        (sandbox.fill("{{here}}"), "[here]"),
    ];
    for (place, name) in places.iter().filter(|(place, _)| place.len() > 1) {
        text = text.replace(place, name);
    }
    for (pattern, name) in more.iter().map(|(pattern, name)| (pattern.as_str(), name.as_str())).chain(VOLATILE) {
        text = Regex::new(pattern)?.replace_all(&text, NoExpand(name)).into_owned();
    }
    Ok(text)
}
