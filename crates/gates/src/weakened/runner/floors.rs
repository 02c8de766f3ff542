//! The least coverage that a run must reach, wherever it is set.

use super::pipelines::is_pipeline;
use crate::weakened::paths::file_name;
use crate::weakened::{Change, Finding, Kind};

pub fn may_hold_one(path: &str) -> bool {
    let name = file_name(path);
    let starts = [
        ".coveragerc",
        ".nycrc",
        "nyc.config",
        ".c8rc",
        "codecov.y",
        ".codecov.y",
        "tarpaulin",
        ".tarpaulin",
        ".testcoverage",
        "karma.conf",
        "noxfile",
    ];
    super::reader(path).is_some() || is_pipeline(path) || starts.iter().any(|start| name.starts_with(start))
}

struct Floor<'a> {
    change: &'a Change,
    key: &'a str,
    value: f64,
    line: usize,
    text: &'a str,
}

fn read<'a>(change: &'a Change, text: Option<&'a str>) -> Vec<Floor<'a>> {
    let Some(text) = text else { return Vec::new() };
    let about = format!("{} {text}", change.path).to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| about.contains(word));
    let has_thresholds = has(&["threshold", "check-coverage", "checkcoverage", "nycrc", "c8rc"]);
    let has_minimum = has(&["jacoco", "kover"]);
    let has_target = has(&["codecov.y", "testcoverage"]);
    let mut floors = Vec::new();
    for (at, line) in text.lines().map(str::trim).enumerate().filter(|(_, line)| !line.starts_with(['#', ';', '/'])) {
        let words: Vec<&str> =
            line.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)).filter(|word| !word.is_empty()).collect();
        for pair in words.windows(2) {
            let name = pair[0].trim_start_matches('-');
            let key = match name.rsplit('-').next().unwrap_or(name) {
                _ if name.contains("fail-under") || name.contains("fail_under") => "total",
                part @ ("lines" | "branches" | "functions" | "statements") if has_thresholds || name != part => part,
                "minimum" | "minBound" if has_minimum => "total",
                "target" | "total" if has_target => "total",
                _ => continue,
            };
            // Jest reads a negative number as the most lines that may go uncovered, which orders the same way.
            let value = pair[1].split(".to").next().and_then(|number| number.parse().ok());
            floors.extend(value.map(|value| Floor { change, key, value, line: at + 1, text: line }));
        }
    }
    floors
}

pub fn findings(changes: &[Change]) -> Vec<Finding> {
    let holders = || changes.iter().filter(|change| may_hold_one(&change.path));
    let mut old: Vec<Floor> = holders().flat_map(|change| read(change, change.old.as_deref())).collect();
    let mut new: Vec<Floor> = holders().flat_map(|change| read(change, change.new.as_deref())).collect();
    let is_same = |was: &Floor, is: &Floor| was.key == is.key && was.value == is.value;
    old.retain(|was| new.iter().position(|is| is_same(was, is)).map(|at| new.remove(at)).is_none());
    // Another tool may have taken the job over, and a package may go with all its settings.
    let is_replaced = !new.is_empty();
    let mut findings = Vec::new();
    for was in old.iter().filter(|was| was.value != 0.0) {
        let heirs = || new.iter().enumerate().filter(|(_, is)| is.key == was.key);
        let heir =
            heirs().find(|(_, is)| is.change.path == was.change.path).or_else(|| heirs().next()).map(|(at, _)| at);
        let is_lone_file =
            was.change.new.is_none() && super::reader(&was.change.path).is_none() && !is_pipeline(&was.change.path);
        findings.extend(match heir.map(|at| new.remove(at)) {
            Some(is) => (is.value < was.value)
                .then(|| Finding::new(Kind::CoverageLowered, &is.change.path, is.line, was.text, is.text)),
            None if is_replaced || was.change.new.is_none() && !is_lone_file => None,
            None => Some(Finding::new(Kind::CoverageLowered, &was.change.path, was.line, was.text, "")),
        });
    }
    findings
}
