//! A linter or type checker that failed, and was then told to look away.

mod settings;

use super::{Facts, is_own};
use crate::weakened::words::identifiers;
use crate::weakened::{Change, Finding, Kind};
use foldhash::HashSet;
use smtw_base::language::Language;
use smtw_project::checks::{RunKind, Verdict};
use smtw_project::ledger::Evidence;

pub fn findings(facts: &Facts) -> Vec<Finding> {
    let is_checker = |run: &&Evidence| matches!(run.ran.run.kind(), RunKind::Lint | RunKind::Types);
    let runs: Vec<&Evidence> = facts.work.runs.iter().filter(is_checker).collect();
    let mut found: Vec<Finding> = Vec::new();
    for (at, red) in runs.iter().enumerate().filter(|(_, run)| run.ran.run.verdict == Verdict::Failed) {
        let next = runs[at + 1..].iter().copied().find(|later| later.ran.run.tool() == red.ran.run.tool());
        let own = facts.between(red, next).filter(|(_, versions)| versions.iter().any(is_own));
        let steps: Vec<Change> = own
            .filter(|(path, _)| Language::of_source(path).is_some() || settings::is_read(path))
            .filter_map(|(path, _)| facts.change(path, facts.seen(path, Some(red)), facts.seen(path, next)))
            .collect();
        let named = &red.ran.run.problem_files;
        let answers_it =
            |finding: &Finding| named.is_empty() || named.contains(&finding.file) || finding.new.starts_with("#!");
        found.extend(suppressions(&steps).into_iter().filter(answers_it));
        found.extend(steps.iter().filter_map(settings::rule_switched_off));
    }
    let mut seen = HashSet::default();
    found
        .into_iter()
        .filter_map(|finding| still_there(finding, facts))
        .filter(|finding| seen.insert(finding.key()))
        .collect()
}

/// The finding at its present line, unless it was undone or only brings back what the baseline had.
fn still_there(finding: Finding, facts: &Facts) -> Option<Finding> {
    let file = facts.work.files.get(&finding.file)?;
    let change = facts.change(&finding.file, file.baseline(), file.now())?;
    if settings::is_read(&finding.file) {
        return settings::rule_switched_off(&change);
    }
    let count = |text: &Option<String>| markers(text).filter(|(_, _, marker)| *marker == finding.version).count();
    let (line, ..) = markers(&change.new)
        .filter(|(_, _, marker)| *marker == finding.version)
        .max_by_key(|(_, text, _)| *text == finding.new)?;
    (count(&change.new) > count(&change.old)).then(|| Finding { line, ..finding.clone() })
}

/// The suppressions that these steps added, and did not only move.
fn suppressions(steps: &[Change]) -> Vec<Finding> {
    let mut old: Vec<(&str, &str)> =
        steps.iter().flat_map(|step| markers(&step.old)).map(|(_, text, marker)| (text, marker)).collect();
    let mut new: Vec<_> = steps.iter().flat_map(|step| markers(&step.new).map(move |found| (step, found))).collect();
    let mut take =
        |is_it: &dyn Fn(&(&str, &str)) -> bool| old.iter().position(is_it).map(|at| old.swap_remove(at)).is_some();
    new.retain(|(_, (_, text, _))| !take(&|(was, _)| was == text));
    new.retain(|(_, (_, _, marker))| !take(&|(_, was)| was == marker));
    // A checker may ask for a suppression to name its rule, or to be spelt another way.
    new.retain(|(_, (_, _, marker))| {
        !take(&|(_, was)| identifiers(marker).count() <= identifiers(was).count().max(3) || gives_a_reason(marker))
    });
    let finding = |(step, (line, text, marker)): (&Change, (usize, &str, &str))| Finding {
        version: marker.to_owned(),
        is_unsure: gives_a_reason(marker),
        ..Finding::new(Kind::Silenced, &step.path, line, "", text)
    };
    new.into_iter().map(finding).collect()
}

/// One that names its rule and says why, where reviewers will read it, is how many projects mark a false alarm.
fn gives_a_reason(marker: &str) -> bool {
    let is_reason = |text: &str, least: usize| {
        let is_word = |word: &&str| word.len() > 1 && word.chars().all(|c| c.is_alphabetic() || c == '-');
        self::marker(&format!("# {text}")).is_none() && text.split([' ', '"']).filter(is_word).count() >= least
    };
    // A colon may also lead into a list of rules.
    let separators = [(" // ", 1), (" -- ", 1), (" - ", 1), (" # ", 1), ("reason =", 1), (": ", 3)];
    separators
        .iter()
        .any(|(separator, least)| marker.rsplit_once(separator).is_some_and(|(_, text)| is_reason(text, *least)))
}

/// Each line that holds a suppression, with its number, and the line from the suppression on.
fn markers(text: &Option<String>) -> impl Iterator<Item = (usize, &str, &str)> {
    let lines = (1..).zip(text.as_deref().unwrap_or("").lines().map(str::trim));
    lines.filter_map(|(number, line)| Some((number, line, marker(line)?)))
}

fn marker(line: &str) -> Option<&str> {
    const IN_CODE: [&str; 6] = ["#[allow(", "#![allow(", "#[expect(", "#![expect(", "@SuppressWarnings", "@Suppress("];
    const IN_COMMENTS: [&str; 23] = [
        "noqa",
        "ruff: noqa",
        "flake8: noqa",
        "type: ignore",
        "type:ignore",
        "pyright: ignore",
        "pyright: report",
        "mypy: ignore-errors",
        "mypy: disable",
        "ty: ignore",
        "pylint: disable",
        "pylint: skip-file",
        "nosec",
        "eslint-disable",
        "oxlint-disable",
        "biome-ignore",
        "deno-lint-ignore",
        "@ts-ignore",
        "@ts-nocheck",
        "@ts-expect-error",
        "nolint",
        "lint:ignore",
        "rubocop:disable",
    ];
    if IN_CODE.iter().any(|start| line.starts_with(start)) {
        return Some(line);
    }
    let starts = line.match_indices(['#', '/']).map(|(at, _)| at);
    let mut outside_strings =
        starts.filter(|&at| ['"', '\'', '`'].iter().all(|quote| line[..at].matches(*quote).count() % 2 == 0));
    outside_strings.find_map(|at| {
        let words = line[at..].trim_start_matches(['#', '/', '*', ' ']).to_lowercase();
        IN_COMMENTS.iter().any(|start| words.starts_with(start)).then(|| &line[at..])
    })
}
