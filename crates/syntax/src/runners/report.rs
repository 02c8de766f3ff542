//! What a runner's output says, and small tools for reading it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed,
    /// Also ignored, expected to fail, or marked to do.
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestResult {
    /// As the runner names it, such as `tests/test_calc.py::test_add[2]` or `tests::adds`.
    pub id: String,
    /// The test's own name, without file, suites or parameters.
    pub name: String,
    /// From the project's root, where the runner tells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub passed: u32,
    pub failed: u32,
    pub skipped: u32,
}

impl Counts {
    pub fn plus(self, other: Self) -> Self {
        Self {
            passed: self.passed.saturating_add(other.passed),
            failed: self.failed.saturating_add(other.failed),
            skipped: self.skipped.saturating_add(other.skipped),
        }
    }
}

/// A test as the output names it, before its file has been looked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Named {
    pub id: String,
    pub name: String,
    pub outcome: Outcome,
    /// Where it may be, from its package or the runner's folder. The likeliest comes first.
    pub files: Vec<String>,
    pub package: Option<String>,
}

/// What went wrong apart from a test. When there are several, the last in this list speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    /// It said that it found nothing to run.
    NoTests,
    Threshold,
    /// The code did not compile or load, or the process crashed.
    Broken,
    /// It did not accept its arguments.
    Refused,
    Interrupted,
}

/// Where a sign of failure would stand in the output, which decides whether `head` or `tail` could cut it off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    End,
    Anywhere,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The closing summary was seen.
    pub closed: bool,
    pub counts: Option<Counts>,
    /// The counts are those of the parts that were shown, so a filter may have dropped some.
    pub in_parts: bool,
    pub tests: Vec<Named>,
    /// Tests that hold other tests: they are counted, but not listed.
    pub groups: u32,
    /// Test files that it says it ran.
    pub files: Vec<String>,
    pub trouble: Option<Trouble>,
    /// The packages or tasks that it says it tested, for a runner that may print no counts.
    pub packages: Vec<String>,
    /// The number of passing tests in each part that has its own count, and the number of files.
    pub parts: Vec<u32>,
    /// It says that a filter left tests out.
    pub deselected: bool,
    /// What it lists are assertions, so a test that is not named may still have run.
    pub names_assertions: bool,
    /// Lines that a failure would print, if the summary would not show it. One must be able to get through.
    pub failure_signs: &'static [(Side, &'static str)],
}

impl Report {
    pub(super) fn close(&mut self, passed: u32, failed: u32, skipped: u32) {
        self.closed = true;
        self.parts.extend((passed > 0).then_some(passed));
        self.count(passed, failed, skipped);
    }

    pub(super) fn count(&mut self, passed: u32, failed: u32, skipped: u32) {
        self.counts = Some(self.counts.unwrap_or_default().plus(Counts { passed, failed, skipped }));
    }

    /// Takes the counts from the tests that were named.
    pub(super) fn count_named(&mut self) {
        self.count(self.named(Outcome::Passed), self.named(Outcome::Failed), self.named(Outcome::Skipped));
    }

    pub fn named(&self, outcome: Outcome) -> u32 {
        self.tests.iter().filter(|test| test.outcome == outcome).count() as u32
    }

    pub(super) fn test(&mut self, id: &str, name: &str, file: Option<&str>, outcome: Outcome) {
        let files = file.into_iter().map(String::from).collect();
        self.tests.push(Named { id: id.into(), name: name.into(), outcome, files, package: None });
    }

    /// A test that is named by its titles, outermost first, as in JavaScript.
    pub(super) fn titled(&mut self, file: Option<&str>, titles: &[&str], outcome: Outcome) {
        let parts: Vec<&str> = file.into_iter().chain(titles.iter().copied()).collect();
        self.test(&parts.join(" > "), parts.last().unwrap_or(&""), file, outcome);
    }

    /// Runners list a failure again at the end. The later word on a test stands.
    pub(super) fn without_repeats(mut self) -> Self {
        let failed: std::collections::HashSet<String> =
            self.tests.iter().filter(|test| test.outcome == Outcome::Failed).map(|test| test.id.clone()).collect();
        let mut seen = std::collections::HashSet::new();
        self.tests.reverse();
        self.tests.retain(|test| !failed.contains(&test.id) || seen.insert((test.id.clone(), test.package.clone())));
        self.tests.reverse();
        self
    }

    pub(super) fn note(&mut self, trouble: Trouble) {
        self.trouble = self.trouble.max(Some(trouble));
    }

    /// Notes the trouble if the line starts with one of these.
    pub(super) fn watch(&mut self, line: &str, trouble: Trouble, starts: &[&str]) {
        if starts.iter().any(|start| line.starts_with(start)) {
            self.note(trouble);
        }
    }

    /// Whether it shows a failure of any kind.
    pub fn is_red(&self) -> bool {
        self.trouble.is_some_and(|trouble| trouble != Trouble::NoTests)
            || self.counts.is_some_and(|counts| counts.failed > 0)
    }

    /// Whether the runner left any trace.
    pub fn is_blank(&self) -> bool {
        !self.closed
            && self.counts.is_none()
            && self.tests.is_empty()
            && self.files.is_empty()
            && self.trouble.is_none()
    }
}

fn tokens(line: &str) -> Vec<&str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '.')
        .map(|word| word.trim_end_matches('.'))
        .filter(|word| !word.is_empty())
        .collect()
}

fn sum(line: &str, labels: &str, number_at: usize) -> u32 {
    let tokens = tokens(line);
    let pairs = tokens.windows(2).filter(|pair| labels.split(' ').any(|label| label == pair[1 - number_at]));
    pairs.filter_map(|pair| pair[number_at].parse().ok()).fold(0, u32::saturating_add)
}

/// The sum of the numbers that stand before any of these labels, as in `2 passed`.
pub fn tally(line: &str, labels: &str) -> u32 {
    sum(line, labels, 0)
}

/// The sum of the numbers that stand after any of these labels, as in `Failures: 2`.
pub fn labelled(line: &str, labels: &str) -> u32 {
    sum(line, labels, 1)
}

/// The number that starts a line, and the rest of the line.
pub fn numbered(line: &str) -> Option<(u32, &str)> {
    let (number, rest) = line.trim_start().split_once(' ')?;
    Some((number.parse().ok()?, rest.trim_start()))
}

/// A title without the `(12 ms)`, `[0.1ms]` or `12ms` that follows it.
pub fn untimed(title: &str) -> &str {
    let title = title.trim();
    let start = match title.chars().last() {
        Some(')') => title.rfind(" ("),
        Some(']') => title.rfind(" ["),
        _ => title.rfind(' '),
    };
    let is_time = |start: &usize| {
        let time = title[*start..].trim_matches([' ', '(', ')', '[', ']']);
        let unit = time.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        unit.len() < time.len() && matches!(unit.trim(), "ms" | "s" | "m" | "µs")
    };
    start.filter(is_time).map_or(title, |start| title[..start].trim_end())
}

/// The suites that enclose a line of an indented listing.
#[derive(Default)]
pub struct Outline<'a>(Vec<(usize, &'a str)>);

impl<'a> Outline<'a> {
    /// Moves to a line, and gives its titles: those of its suites, then its own.
    pub fn visit(&mut self, line: &str, title: &'a str) -> Vec<&'a str> {
        const DEEPEST: usize = 32;
        let indent = line.len() - line.trim_start().len();
        self.0.retain(|(outer, _)| *outer < indent);
        self.0.truncate(DEEPEST);
        self.0.push((indent, title));
        self.0.iter().map(|(_, title)| *title).collect()
    }
}
