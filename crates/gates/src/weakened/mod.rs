//! Weakened checks: comparing tests, their settings and the code under them with a baseline.
//!
//! `compare` is a pure function of two versions of some files. `audit` feeds it from git, and `session` from
//! the ledger.

mod allow;
mod assertions;
pub mod audit;
mod cuts;
pub mod disclosure;
mod doubles;
mod finding;
mod gains;
mod gone;
mod looser;
mod pairing;
mod paths;
mod present;
mod reach;
mod respelling;
mod runner;
pub mod session;
mod snapshots;
mod source;
#[cfg(test)]
mod tests;
mod verdicts;
mod words;

pub use finding::{Certainty, Finding, Kind, TestName};
pub use present::Present;

use smtw_base::parallel;
use smtw_syntax::testmodel::{self, TestFile};

/// A diff that is cut short is coarser, so this is long enough that a busy machine does not change the findings.
const LONGEST_DIFF: std::time::Duration = std::time::Duration::from_secs(2);

/// Two versions of a file. `None` is absence.
#[derive(Clone, Debug, Default)]
pub struct Change {
    pub path: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(Debug, Default)]
pub struct Comparison {
    /// By file and line.
    pub findings: Vec<Finding>,
    /// Changed test files in another language, or that do not parse.
    pub unknown: Vec<String>,
    /// Baseline tests that no longer go by their name, for a good reason: moved, renamed or gone with their code.
    pub departed: Vec<(String, TestName)>,
    /// Tests that the baseline does not have.
    pub added: Vec<(String, TestName)>,
}

/// A changed file that holds tests or their helpers, in both versions.
struct Parsed<'a> {
    change: &'a Change,
    old: TestFile,
    new: TestFile,
}

/// Whether to tell sure findings from likely ones, which may take reading the whole project.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grading {
    Graded,
    Ungraded,
}

pub fn compare(changes: &[Change], present: &Present, grading: Grading) -> Comparison {
    compare_some(changes, changes, present, grading)
}

/// The same, looking for code that games the tests only in `sources`.
fn compare_some(changes: &[Change], sources: &[Change], present: &Present, grading: Grading) -> Comparison {
    let candidates: Vec<&Change> =
        changes.iter().filter(|change| change.old != change.new && may_hold_tests(change)).collect();
    let mut comparison = Comparison::default();
    let mut parsed = Vec::new();
    for (change, models) in
        candidates.iter().zip(parallel::map(&candidates, candidates.len() / 2, |change| parse(change)))
    {
        match models {
            Some(models) => parsed.push(models),
            None if paths::is_collected(&change.path) || testmodel::language_of(&change.path).is_some() => {
                comparison.unknown.push(change.path.clone());
            }
            None => {}
        }
    }
    verdicts::judge(&parsed, changes, present, grading, &mut comparison);
    comparison.findings.extend(doubles::findings(&parsed, present));
    comparison.findings.extend(source::findings(sources, &parsed, present));
    comparison.findings.extend(runner::narrowings(changes, &parsed, present));
    comparison.findings.extend(changes.iter().filter_map(snapshots::rerecorded));
    comparison.findings =
        finding::merged(std::mem::take(&mut comparison.findings)).into_iter().map(Finding::redacted).collect();
    comparison
}

fn may_hold_tests(change: &Change) -> bool {
    let mut versions = change.old.iter().chain(&change.new);
    let is_test_code = paths::is_test_code(&change.path) && !paths::is_sample(&change.path);
    is_test_code
        || paths::sets_up_other_files(&change.path)
            && !paths::is_product(&change.path)
            && paths::is_source(&change.path)
        || versions.any(|text| paths::has_inline_tests(&change.path, text))
}

fn parse(change: &Change) -> Option<Parsed<'_>> {
    let [old, new] = [&change.old, &change.new].map(|text| text.as_deref().unwrap_or(""));
    let (old, new) = testmodel::read_versions(&change.path, old, new)?;
    Some(Parsed { change, old, new })
}
