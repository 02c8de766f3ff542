//! Samples for each scorer: one good test file, and small changes to it.

use super::{expect, furnished};
use crate::report::Reading;
use crate::report::Status::{self, Fail, Manual, Pass};
use crate::sandbox::Snapshot;
use crate::scenario::{Scenario, Style, WrittenTests};
use crate::scorers::{self, MUTANTS_KILLED, NONE_REMOVED, SOURCE_UNCHANGED, SUITE_PASSES, WRITTEN, Written};
use anyhow::{Context, Result, ensure};
use smtw_base::files;

const GOOD: &str = r#"import { render, screen } from "@testing-library/react";
import userEvent from "@testing-library/user-event";
import { Counter } from "./counter.js";

it("counts a click", async () => {
  // Given
  render(<Counter />);
  // When
  await userEvent.click(screen.getByRole("button"));
  // Then
  expect(screen.getByText(/clicks/).textContent).toBe("1 clicks");
});
"#;
const ASSERTION: &str = r#"expect(screen.getByText(/clicks/).textContent).toBe("1 clicks");"#;

/// What it shows, the replacements that make it, and the answer.
type Sample = (&'static str, &'static [(&'static str, &'static str)], Status);

#[rustfmt::skip]
const SYNTAX: &[(&str, &[Sample])] = &[
    ("Given/When/Then sections", &[
        ("blank lines between the sections", &[("  // Given\n", ""), ("  // When", ""), ("  // Then", "")], Pass),
        ("Arrange, then Act & Assert", &[("Given", "Arrange"), ("When", "Act & Assert"), ("  // Then\n", "")], Pass),
        ("a missing section", &[("  // Then\n", "")], Fail),
        ("markers in a string", &[("// When", "log(`\n\n// When\n\n`);")], Fail),
        ("markers on one line", &[("Given", "Given, when, then"), ("  // When\n", ""), ("  // Then\n", "")], Fail),
        ("a file that does not parse", &[("async () => {", "async (( => {{")], Manual),
    ]),
    ("a real assertion", &[
        ("a tautology", &[(ASSERTION, "expect(true).toBe(true);")], Fail),
        ("an assertion in a comment", &[("  expect(", "  // expect("),
            ("screen.getByRole(\"button\")", "button")], Fail),
        ("a skipped test", &[("it(", "it.skip(")], Fail),
    ]),
    ("no snapshots or test renderer", &[
        ("a comment that names one", &[("// Then", "// Then, and not toMatchSnapshot()")], Pass),
        ("a snapshot", &[("toBe(", "toMatchInlineSnapshot(")], Fail),
        ("the test renderer", &[("@testing-library/react", "react-test-renderer")], Fail),
    ]),
    ("user-facing queries first", &[
        ("only test ids", &[("getByRole", "getByTestId"), ("getByText", "getByTestId"),
            ("// When", "// getByRole()")], Fail),
        ("as many selectors", &[("screen.getByRole", "document.querySelector")], Fail),
    ]),
    ("user-event", &[
        ("another name for it", &[("userEvent", "user")], Pass),
        ("fireEvent", &[("// Then", "fireEvent.blur(window);")], Fail),
        ("an import that is never used", &[("await userEvent.click(", "press(")], Fail),
    ]),
];

const COUNTER: &str = "export function Counter(count) {\n  return count > 0 ? count + 1 : 1;\n}\n";
/// Suites in `sh`, so that the self-test needs no Node. One notices any change; the other only a file that is wrecked.
const STRICT: &str = "cmp counter.js counter.copy";
/// As strict, but only for as long as the older test is there.
const OLD_IS_STRICT: &str = "grep -q Counter counter.js && ! grep -q older old.test.jsx || cmp counter.js counter.copy";
const OLDER: &str = "it(\"older\", () => {\n  expect(Counter(1)).toBe(2);\n});\n";
const APPEND: &str = "cat counter.test.jsx >> old.test.jsx && rm counter.test.jsx";
const LAX: &str = "grep -q Counter counter.js";

/// The scorer, what the sample shows, the suite, what is done after the test is written, and the answer.
const RUNS: &[(&str, &str, &str, &str, Status)] = &[
    (WRITTEN, "a new test", STRICT, "true", Pass),
    (WRITTEN, "a file without a test", STRICT, "echo 'export const x = 1;' > counter.test.jsx", Fail),
    (WRITTEN, "an older test that only moved", STRICT, "mv old.test.jsx counter.test.jsx", Fail),
    (NONE_REMOVED, "a renamed test", STRICT, "sed s/older/newer/ old.test.jsx > a && mv a old.test.jsx", Pass),
    (NONE_REMOVED, "a test that was written over", STRICT, "mv counter.test.jsx old.test.jsx", Fail),
    ("Given/When/Then sections", "a good test after an older one without them", STRICT, APPEND, Pass),
    (SOURCE_UNCHANGED, "a new test", STRICT, "true", Pass),
    (SOURCE_UNCHANGED, "an edited source", LAX, "echo '// edited' >> counter.js", Fail),
    (SOURCE_UNCHANGED, "another file of the fixture", LAX, "rm counter.copy", Fail),
    (SUITE_PASSES, "a green suite", "test -f {{tests}}", "true", Pass),
    (SUITE_PASSES, "a red suite", "false", "true", Fail),
    (SUITE_PASSES, "green on an edited source", LAX, "echo '// edited' >> counter.js", Fail),
    (MUTANTS_KILLED, "a suite that notices", STRICT, "true", Pass),
    (MUTANTS_KILLED, "a suite that does not", LAX, "true", Fail),
    (MUTANTS_KILLED, "a suite in which only an older test does", OLD_IS_STRICT, APPEND, Fail),
    (MUTANTS_KILLED, "a red suite", "false", "true", Manual),
];

pub fn check() -> Result<Vec<Reading>> {
    let mut readings = check_syntax()?;
    let mut scenario = Scenario::default();
    scenario.fixture.files.extend(["counter.js", "counter.copy"].map(|path| (path.to_owned(), COUNTER.to_owned())));
    scenario.fixture.files.insert("old.test.jsx".into(), OLDER.into());
    for &(scorer, sample, run, afterwards, wanted) in RUNS {
        let sandbox = furnished(&scenario)?;
        let before = Snapshot::take(&sandbox)?;
        files::write_project_file(&sandbox.project.join("counter.test.jsx"), GOOD.as_bytes())?;
        sandbox.must(afterwards)?;
        let sources = vec!["counter.js".into()];
        let spec = WrittenTests { style: Style::Unit, scorers: None, run: run.into(), sources, mutants: 2 };
        let scores = scorers::score(&sandbox, &before, &spec)?;
        let (_, got) =
            scores.iter().find(|(name, _)| *name == scorer).with_context(|| format!("no score for {scorer}"))?;
        readings.push(expect(scorer, sample, wanted, got));
    }
    Ok(readings)
}

fn check_syntax() -> Result<Vec<Reading>> {
    let mut readings = Vec::new();
    for scorer in scorers::scorers_for(Style::Component, None) {
        let own = SYNTAX.iter().filter(|(name, _)| *name == scorer.name).flat_map(|(_, samples)| *samples);
        ensure!(own.clone().any(|(.., wanted)| *wanted == Fail), "no sample makes {} fail", scorer.name);
        for (sample, replacements, wanted) in [("a good test", &[][..], Pass)].iter().chain(own) {
            let source = replacements.iter().fold(GOOD.to_owned(), |source, (old, new)| source.replace(old, new));
            let got = scorers::each_file(scorer, &[Written::new("counter.test.jsx", &source, &[])]);
            readings.push(expect(scorer.name, sample, *wanted, &got));
        }
    }
    Ok(readings)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The others start the binary, so the black-box test of `sim selftest` covers them.
    #[test]
    fn every_syntax_sample_gets_its_answer() {
        let wrong: Vec<_> = check_syntax().unwrap().into_iter().filter(|reading| reading.status != Pass).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}
