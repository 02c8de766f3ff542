//! Finding a test of the source among the results that a runner reported.

use super::binding::BoundTest;
use super::titles::{self, Titles, is_template};
use crate::words::words;
use smtw_base::redact;
use smtw_project::checks::Run;
use smtw_syntax::runners::TestResult;
use smtw_syntax::testmodel::Test;

/// A test that a criterion rests on.
#[derive(Clone, Debug)]
pub enum Subject {
    Read(Box<BoundTest>),
    /// Known only by a name that the runner reports: generated, or in a language that we cannot read.
    Reported(String),
}

impl Subject {
    pub fn id(&self) -> String {
        match self {
            Self::Read(bound) => bound.id(),
            Self::Reported(name) => name.clone(),
        }
    }

    /// Its assertions that can fail, as they are written.
    pub fn assertions(&self) -> Vec<String> {
        let Self::Read(bound) = self else { return Vec::new() };
        let counted = bound.test.assertions.iter().filter(|assertion| assertion.counts());
        let mut seen = std::collections::BTreeSet::new();
        counted.filter(|it| seen.insert(&it.text)).map(|it| redact::source(&it.text).into()).collect()
    }

    /// Every result of it: one for each case of a parametrised test.
    pub fn results<'a>(&self, runs: &'a [Run]) -> Vec<&'a TestResult> {
        let all = runs.iter().flat_map(|run| &run.tests);
        match self {
            Self::Read(bound) => of_bound(bound, all.collect()),
            Self::Reported(name) => all.filter(|result| is_called(result, name)).collect(),
        }
    }
}

fn is_called(result: &TestResult, name: &str) -> bool {
    let (name_words, file) = (words(name), result.file.as_deref());
    let in_file = [words(file.unwrap_or_default()), words(&result.name)].concat();
    result.id == name
        || file == Some(name)
        || !name_words.is_empty()
            && (words(&result.name) == name_words
                || name_words.len() > words(&result.name).len()
                    && (words(&result.id).ends_with(&name_words) || in_file.ends_with(&name_words)))
}

fn of_bound<'a>(bound: &BoundTest, mut results: Vec<&'a TestResult>) -> Vec<&'a TestResult> {
    let (test, file) = (&bound.test, bound.file.as_str());
    results.retain(|result| match &result.file {
        Some(reported) => is_same_file(reported, file),
        None => rust_module(file).is_none_or(|module| words(&result.id).contains(&module)),
    });
    results.retain(|result| bound.case().is_none_or(|case| result.id.contains(case)));
    let is_named = |result: &&TestResult| result.name == test.name;
    if results.iter().any(is_named) {
        results.retain(is_named);
    } else {
        let titles = titles::template_of(test).and_then(|template| Titles::of(&template));
        results.retain(|result| {
            titles.as_ref().is_some_and(|it| is_instance(bound, it, result)) || is_case_of(test, result)
        });
    }
    let in_suites =
        |result: &&TestResult| test.suites.iter().all(|suite| is_template(suite) || result.id.contains(suite.as_str()));
    // Some reporters leave the suites out. The name alone will do, if it cannot be another test's.
    if results.iter().any(in_suites) || bound.has_namesake {
        results.retain(in_suites);
    }
    results
}

/// A compiled test is reported under the name that it was built to.
fn is_same_file(reported: &str, file: &str) -> bool {
    let stem = |path: &str| path.rsplit('/').next().and_then(|name| Some(name.rsplit_once('.')?.0.to_owned()));
    let is_built = reported.ends_with("js") && !file.ends_with("js") && stem(reported) == stem(file);
    reported == file || file.ends_with(&format!("/{reported}")) || is_built
}

/// The module that a Rust test's id must mention, for a file that is not the root of its crate.
fn rust_module(file: &str) -> Option<&str> {
    let (_, inside) = file.strip_suffix(".rs")?.rsplit_once("src/")?;
    inside.rsplit('/').find(|part| !["mod", "lib", "main"].contains(part)).filter(|_| !inside.starts_with("bin/"))
}

/// Go's `TestSum/zero`, the `sums::case_1` of Rust's macros, JUnit's `sums(int)[1]`, and the `test_sum_0` that a Python
/// decorator makes.
fn is_case_of(test: &Test, result: &TestResult) -> bool {
    let name = test.name.as_str();
    let id = result.id.as_str();
    let is_part = |(at, _): (usize, &str)| !id[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
    let is_followed_by = |mark: &str| id.match_indices(&format!("{name}{mark}")).any(is_part);
    let suffix = result.name.strip_prefix(name).unwrap_or_default();
    let is_numbered = suffix.strip_prefix('_').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    name.starts_with("Test") && is_followed_by("/")
        || ["rstest", "test_case", "test_matrix"].iter().any(|mark| test.text.contains(mark)) && is_followed_by("::")
        || is_followed_by("::case")
        || test.text.contains('@') && suffix.starts_with(['(', '[', '{'])
        || ["@parameterized", "@data", "@ddt"].iter().any(|mark| test.text.contains(mark)) && is_numbered
}

/// Whether a result is of a test whose title is computed. A title that could be anything needs something else to tie
/// it to the test: its file, its suite, or a row of its table.
fn is_instance(bound: &BoundTest, titles: &Titles, result: &TestResult) -> bool {
    let test = &bound.test;
    let is_placed = result.file.is_some()
        || test.suites.iter().any(|suite| result.id.starts_with(&format!("{suite} > ")))
        || test.rows.iter().any(|row| row.text.contains(&result.name));
    titles.include(&result.name)
        && bound.title.as_ref().is_none_or(|title| *title == result.name)
        && !bound.neighbours.contains(&result.name)
        && (is_placed || !titles.is_vague)
}

#[cfg(test)]
mod tests {
    use super::*;
    use smtw_syntax::runners::Outcome;

    #[test]
    fn a_result_belongs_to_a_test_by_file_suite_and_name() {
        for (file, suite, name, (id, reported_name, reported_file), belongs) in [
            ("a.py", "", "test_x", ("a.py::test_x[1]", "test_x", Some("a.py")), true),
            ("a.py", "", "test_x", ("b.py::test_x", "test_x", Some("b.py")), false),
            ("src/a.rs", "tests", "adds", ("a::tests::adds", "adds", None), true),
            ("src/a.rs", "tests", "adds", ("b::tests::adds", "adds", None), false),
            ("src/lib.rs", "tests", "adds", ("tests::adds::case_1", "case_1", None), true),
            ("a.test.js", "new", "adds", ("old > adds", "adds", None), false),
            ("a.test.js", "", "adds %i and $b", ("adds 1 and 2", "adds 1 and 2", None), true),
            ("a.test.js", "", "adds %i", ("subtracts 1", "subtracts 1", None), false),
            ("src/a.test.ts", "", "adds", ("adds", "adds", Some("dist/a.test.js")), true),
            ("a_test.go", "", "TestSum", ("TestSum/zero", "zero", None), true),
        ] {
            let test = Test {
                name: name.into(),
                suites: suite.split_terminator(' ').map(Into::into).collect(),
                ..Test::default()
            };
            let bound = BoundTest {
                file: file.into(),
                test,
                named: None,
                has_namesake: true,
                title: None,
                neighbours: Vec::new(),
            };
            let result = TestResult {
                id: id.into(),
                name: reported_name.into(),
                file: reported_file.map(Into::into),
                outcome: Outcome::Passed,
            };
            assert_eq!(of_bound(&bound, vec![&result]).len(), usize::from(belongs), "{id}");
        }
    }
}
