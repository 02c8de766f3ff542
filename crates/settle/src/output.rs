//! Picking the few lines of a command's output that say what went wrong.

use crate::words::words;
use smtw_base::redact::redact;
use smtw_base::text::one_line;
use smtw_syntax::runners::plain;

const MOST_LINES: usize = 4;
/// How far below a test's name its failure is looked for.
const REACH: usize = 200;

/// The line of some output that most likely names what went wrong.
pub fn telling_line(output: &str) -> String {
    let output = plain(output);
    let lines = || output.lines().map(str::trim).filter(|line| !line.is_empty());
    let causes =
        ["No such file", "No module", "cannot import", "Cannot find", "ENOENT", "not found", "Error:", "error"];
    let line =
        causes.iter().find_map(|cause| lines().find(|line| line.contains(cause))).or_else(|| lines().next_back());
    one_line(&redact(line.unwrap_or("no output")), 160)
}

/// What the runner printed of one test's failure. `others` are the names of the run's other tests.
pub fn failure_of(output: &str, name: &str, others: &[&str]) -> Vec<String> {
    let output = plain(output);
    let lines: Vec<&str> = output.lines().collect();
    let names = |line: &str, name: &str| {
        let name = words(name);
        line.contains(name.first().unwrap_or(&"\n")) && words(line).windows(name.len()).any(|part| part == name)
    };
    let section = |at: usize| {
        let is_another = |line: &str| is_heading(line) && !names(line, name) && others.iter().any(|it| names(line, it));
        failure_lines(lines[at + 1..].iter().copied().take(REACH).take_while(|line| !is_another(line)))
    };
    // A runner may name a test as it goes, and again above its failure.
    let headings = (0..lines.len()).rev().filter(|&at| is_heading(lines[at]) && names(lines[at], name));
    headings.map(section).find(|found| !found.is_empty()).unwrap_or_default()
}

/// A line on which a runner starts or reports a test.
fn is_heading(line: &str) -> bool {
    let starts = ["_", "---", "===", "●", "✖", "✕", "×", "✔", "not ok", "ok ", "(fail)", "FAIL:", "FAIL ", "ERROR:"];
    let line = line.trim();
    let is_tap_title = line.starts_with("# ");
    let is_numbered = line.split_once(") ").is_some_and(|(number, _)| number.parse::<u32>().is_ok());
    starts.iter().any(|start| line.starts_with(start))
        || is_numbered
        || is_tap_title
        || line.contains("<<<")
        || line.ends_with(" FAILED")
}

fn failure_lines<'a>(section: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut found: Vec<&str> = Vec::new();
    let mut is_announced = false;
    for line in section.map(str::trim).filter(|line| !line.is_empty()) {
        // pytest lists every failure again at the end, and cargo does too.
        if line.contains("short test summary") || line == "failures:" && !found.is_empty() {
            break;
        }
        let announces = line.contains(" panicked at ") || line == "error: |-";
        if !announces && (is_announced || states_a_failure(line)) {
            found.push(line.strip_prefix("E ").map_or(line, str::trim_start));
        }
        is_announced = announces;
    }
    found.dedup();
    found.into_iter().take(MOST_LINES).map(|line| one_line(&redact(line), 200)).collect()
}

fn states_a_failure(line: &str) -> bool {
    let labels = ["left", "right", "expected", "received", "actual", "error", "got", "want"];
    let (label, rest) = line.split_once(": ").unwrap_or_default();
    let kind = label.split(" [").next().unwrap_or(label);
    let is_exception = !kind.contains(' ') && (kind.ends_with("Error") || kind.ends_with("Exception"));
    let is_go_log = label.contains("_test.go:") && !rest.is_empty();
    line.starts_with("E  ") || is_exception || is_go_log || labels.contains(&label.to_lowercase().as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_taken_from_its_own_test() {
        for (output, shown) in [
            (
                "a.py::other FAILED\na.py::sums FAILED\n____ other ____\nE   assert 0\n____ sums \
                 ____\n>   assert f() == 2\n\
                 E   assert 1 == 2\n=== short test summary info ===\nFAILED a.py::sums - assert 1 == 2\n",
                "assert 1 == 2",
            ),
            (
                "test sums ... FAILED\n---- sums stdout ----\nthread 'sums' panicked at a.rs:3:5:\n\
                 assertion failed\n  left: 1\n \
                 right: 2\n---- other stdout ----\n  left: 8\n",
                "assertion failed|left: 1|right: 2",
            ),
            (
                "=== RUN   other\n    a_test.go:4: no\n--- FAIL: other\n=== RUN   sums\n    \
                 a_test.go:9: got 1\n--- FAIL: sums\n",
                "a_test.go:9: got 1",
            ),
            (
                "  ● cart › sums\n\n    Expected: 2\n    Received: 1\n  ● other\n    Expected: 5\n",
                "Expected: 2|Received: 1",
            ),
            (
                "not ok 1 - sums\n  error: |-\n    1 == 2\n  expected: 2\nnot ok 2 - other\n  actual: 7\n",
                "1 == 2|expected: 2",
            ),
            ("# sums\nnot ok 1 should be equal\n    actual:   '12'\n# other\n    actual: 7\n", "actual:   '12'"),
            ("not ok 1 - sums_more\n  actual: 7\n", ""),
        ] {
            assert_eq!(failure_of(output, "sums", &["other"]).join("|"), shown, "{output}");
        }
    }
}
