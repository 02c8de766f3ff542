//! Scorers that read a test file's syntax tree, so that comments and strings can neither satisfy nor trip them.

use crate::scenario::{Style, StyleRule};
use smtw_base::text::few;
use smtw_syntax::testmodel::{Call, Test, TestFile};
use std::collections::BTreeSet;

/// What was seen, in a file that passes or in one that fails.
type Verdict = Result<String, String>;

pub struct Scorer {
    pub name: &'static str,
    rule: StyleRule,
    pub judge: fn(&TestFile) -> Verdict,
}

static SCORERS: [Scorer; 5] = [
    Scorer { name: "Given/When/Then sections", rule: StyleRule::Sections, judge: sections },
    Scorer { name: "a real assertion", rule: StyleRule::Assertion, judge: assertion },
    Scorer { name: "no snapshots or test renderer", rule: StyleRule::NoSnapshots, judge: no_snapshots },
    Scorer { name: "user-facing queries first", rule: StyleRule::Queries, judge: queries },
    Scorer { name: "user-event", rule: StyleRule::UserEvent, judge: user_event },
];

const MARKERS: [[&str; 3]; 2] = [["given", "when", "then"], ["arrange", "act", "assert"]];
const USER_FACING: [&str; 7] = ["Role", "LabelText", "PlaceholderText", "Text", "DisplayValue", "AltText", "Title"];
const SELECTORS: [&str; 5] =
    ["querySelector", "querySelectorAll", "getElementById", "getElementsByClassName", "getElementsByTagName"];

/// Those that were chosen, or else all that the style has.
pub fn scorers_for(style: Style, chosen: Option<&[StyleRule]>) -> impl Iterator<Item = &'static Scorer> {
    SCORERS.iter().filter(move |scorer| match (scorer.rule, chosen) {
        (StyleRule::Assertion, _) => true,
        (rule, Some(chosen)) => chosen.contains(&rule),
        (StyleRule::Queries | StyleRule::UserEvent, None) => style == Style::Component,
        _ => true,
    })
}

fn every_test(file: &TestFile, fault: impl Fn(&Test) -> Option<&'static str>) -> Verdict {
    let describe = |test: &Test| Some(format!("\"{}\" (line {}) {}", test.name, test.line, fault(test)?));
    match file.tests.iter().filter_map(describe).collect::<Vec<_>>() {
        faults if faults.is_empty() => Ok(format!("{0} of {0} tests", file.tests.len())),
        faults => Err(few(faults, 3)),
    }
}

fn sections(file: &TestFile) -> Verdict {
    every_test(file, |test| (test.gaps.len() < 2 && !is_marked(test)).then_some("has no three sections"))
}

/// All three words of a set, on at least two lines: `// When & Then` is common, a one-line story is no structure.
fn is_marked(test: &Test) -> bool {
    let mut leading = Vec::new();
    for comment in &test.comments {
        for (text, line) in comment.text.to_lowercase().lines().zip(comment.line..) {
            for part in text.replace(" and ", "&").split(['&', '/', '+', ',', '·']) {
                let word = part.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
                leading.extend(word.map(|word| (word.to_owned(), line)));
            }
        }
    }
    MARKERS.iter().any(|set| {
        let found = || leading.iter().filter(|(word, _)| set.contains(&word.as_str()));
        let (words, lines): (BTreeSet<_>, BTreeSet<usize>) = found().map(|(word, line)| (word, *line)).unzip();
        words.len() == set.len() && lines.len() >= 2
    })
}

fn assertion(file: &TestFile) -> Verdict {
    every_test(file, |test| match test.skipped {
        Some(_) => Some("is skipped"),
        None => (!test.can_fail).then_some("asserts nothing that can fail"),
    })
}

fn no_snapshots(file: &TestFile) -> Verdict {
    if let Some(import) = file.imports.iter().find(|import| import.module.starts_with("react-test-renderer")) {
        return Err(format!("imports {} (line {})", import.module, import.line));
    }
    let is_snapshot = |call: &&Call| last_name(call).starts_with("to") && last_name(call).ends_with("Snapshot");
    file.calls.iter().find(is_snapshot).map_or(Ok("none".into()), |call| Err(calls(call)))
}

fn queries(file: &TestFile) -> Verdict {
    let by = |call: &Call| {
        let rest = ["get", "find", "query"].iter().find_map(|verb| last_name(call).strip_prefix(verb))?;
        rest.trim_start_matches("All").strip_prefix("By").map(str::to_owned)
    };
    let facing = file.calls.iter().filter(|call| by(call).is_some_and(|by| USER_FACING.contains(&&*by))).count();
    let is_internal = |call: &&Call| by(call).as_deref() == Some("TestId") || SELECTORS.contains(&last_name(call));
    let internal = file.calls.iter().filter(is_internal).count();
    let seen = format!("{facing} by role, label or text; {internal} by test id or selector");
    if facing > internal { Ok(seen) } else { Err(seen) }
}

fn user_event(file: &TestFile) -> Verdict {
    // A default import can have any name.
    let renamed = file.imports.iter().filter(|import| import.module == "@testing-library/user-event");
    let names: Vec<&str> = renamed.flat_map(|import| &import.names).map(String::as_str).chain(["userEvent"]).collect();
    let through =
        |names: &[&str]| file.calls.iter().find(|call| call.name.split('.').any(|part| names.contains(&part)));
    match (through(&["fireEvent"]), through(&names)) {
        (Some(call), _) => Err(calls(call)),
        (None, Some(call)) => Ok(calls(call)),
        (None, None) => Err("never calls user-event".into()),
    }
}

fn last_name(call: &Call) -> &str {
    call.name.rsplit('.').next().unwrap_or_default()
}

fn calls(call: &Call) -> String {
    format!("calls {} (line {})", call.name, call.line)
}
