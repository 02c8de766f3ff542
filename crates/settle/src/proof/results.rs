//! Finding a test of the source among the results that a runner reported.

use super::binding::{BoundTest, words};
use smtw_project::checks::Run;
use smtw_syntax::runners::TestResult;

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
        results.retain(|result| fits(&test.name, &result.name) || is_case_of(&test.name, &result.id));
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

/// Go's `TestSum/zero`, and the `sums::case_1` of Rust's macros.
fn is_case_of(name: &str, id: &str) -> bool {
    let is_part = |(at, _): (usize, &str)| !id[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
    let go = name.starts_with("Test") && id.match_indices(&format!("{name}/")).any(is_part);
    go || id.match_indices(&format!("{name}::case")).any(is_part)
}

pub fn is_template(name: &str) -> bool {
    name.contains(['%', '$'])
}

/// Whether a title with placeholders (`adds %i`, `adds $n`, `adds ${n}`) can have become this one.
fn fits(template: &str, title: &str) -> bool {
    let Ok(placeholder) = regex_lite::Regex::new(r"%[a-z#$]|\$\{[^}]*\}|\$[\w.#]+") else { return false };
    let fixed: Vec<String> =
        placeholder.split(template).map(|part| regex_lite::escape(&part.replace("%%", "%"))).collect();
    is_template(template)
        && regex_lite::Regex::new(&format!("^{}$", fixed.join(".*"))).is_ok_and(|pattern| pattern.is_match(title))
}

#[cfg(test)]
mod tests {
    use super::*;
    use smtw_syntax::runners::Outcome;
    use smtw_syntax::testmodel::Test;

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
            let bound = BoundTest { file: file.into(), test, named: None, has_namesake: true };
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
