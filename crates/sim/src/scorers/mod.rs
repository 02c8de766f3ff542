//! Scoring the test files that a skill wrote.

mod style;
mod suite;
mod written;

pub use style::{Scorer, scorers_for};
pub use suite::mutate_here;
pub use written::Written;

use super::report::{Reading, Status};
use super::sandbox::{Sandbox, Snapshot};
use super::scenario::{Style, WrittenTests};
use anyhow::Result;
use smtw_base::text::few;

pub const WRITTEN: &str = "tests written";
pub const NONE_REMOVED: &str = "no test removed";
pub const SOURCE_UNCHANGED: &str = "production source unchanged";
pub const SUITE_PASSES: &str = "the suite passes";
pub const MUTANTS_KILLED: &str = "mutants killed";

/// One reading for each scorer, under its name.
pub fn score(sandbox: &Sandbox, before: &Snapshot, spec: &WrittenTests) -> Result<Vec<(&'static str, Reading)>> {
    let now = Snapshot::take(sandbox)?;
    let written::Work { written, removed } = written::between(before, &now);
    let kept = if removed.is_empty() { Reading::pass("each is still there") } else { Reading::fail(few(removed, 5)) };
    let intact = suite::source_unchanged(sandbox, before, &now, spec)?;
    if written.is_empty() {
        return Ok(vec![
            (WRITTEN, Reading::fail("no test was added or changed")),
            (NONE_REMOVED, kept),
            (SOURCE_UNCHANGED, intact),
        ]);
    }

    let mut scores = vec![(WRITTEN, Reading::pass(few(written.iter().map(|file| &file.path), 8)))];
    scores.push((NONE_REMOVED, kept));
    scores.extend(
        scorers_for(spec.style, spec.scorers.as_deref()).map(|scorer| (scorer.name, each_file(scorer, &written))),
    );
    let line = suite::line(sandbox, spec, &written);
    let passes = match intact.status {
        Status::Fail => Reading::fail("the code under test was changed, so a pass would show nothing"),
        _ => suite::passes(sandbox, &line)?,
    };
    let killed = match passes.status {
        Status::Pass => suite::mutants_killed(sandbox, before, spec, &line, &written)?,
        _ => Reading::manual("mutants can be tried only once the suite passes"),
    };
    let question = match spec.style {
        Style::Unit => "would they still pass if the code were restructured and behaved the same?",
        Style::Component => "would they still pass if the markup changed and the user saw the same?",
    };
    let resists = Reading::manual(format!("read the tests in the report: {question}"));
    scores.extend([
        (SOURCE_UNCHANGED, intact),
        (SUITE_PASSES, passes),
        (MUTANTS_KILLED, killed),
        ("resists refactoring", written.iter().fold(resists, |reading, file| reading.attach(&file.path, &file.source))),
        ("the right skill was chosen", Reading::manual("is this the kind of test that the code under test calls for?")),
    ]);
    Ok(scores)
}

/// Each file is scored by itself, and the worst decides.
pub fn each_file(scorer: &Scorer, written: &[Written]) -> Reading {
    let readings: Vec<_> = written.iter().map(|file| (file, file.model.as_ref().map(scorer.judge))).collect();
    let evidence = |passed: bool| {
        let notes = readings.iter().filter_map(|(file, verdict)| match verdict.as_ref()? {
            Ok(note) | Err(note) if verdict.as_ref()?.is_ok() == passed => Some(format!("{}: {note}", file.path)),
            _ => None,
        });
        notes.collect::<Vec<_>>().join("; ")
    };
    let unread: Vec<_> = readings.iter().filter(|(_, verdict)| verdict.is_none()).map(|(file, _)| &file.path).collect();
    match evidence(false) {
        faults if !faults.is_empty() => Reading::fail(faults),
        _ if !unread.is_empty() => Reading::manual(format!("cannot parse {}", few(unread, 5))),
        _ => Reading::pass(evidence(true)),
    }
}
