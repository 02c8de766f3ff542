//! Which tests in the source a criterion means.

use crate::case::Case;
use crate::change;
use crate::draft::{Criterion, Draft};
use crate::phase::Phase;
use smtw_base::files;
use smtw_project::Project;
use smtw_syntax::testmodel::{self, Language, Test};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct Binding {
    pub tests: Vec<BoundTest>,
    /// Names that match no test that we can read. A runner may still report them.
    pub unread: Vec<String>,
    /// What a test's name or comment holds to bind itself, the shortest first.
    pub tokens: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct BoundTest {
    pub file: String,
    pub test: Test,
    /// The draft's name for it, if that picks out tests by their own name.
    pub named: Option<String>,
    /// Its file has another test of the same name.
    pub has_namesake: bool,
}

/// One binding for each of the draft's criteria.
pub fn bind(case: &Case) -> Vec<Binding> {
    bind_among(case.project, case.phase, &case.draft, &case.change.paths, |path| case.change.file(path).is_some())
}

/// A changed file is read whatever its name, so that a test which no runner collects can be pointed out.
pub fn bind_among(
    project: &Project,
    phase: &Phase,
    draft: &Draft,
    paths: &[String],
    is_changed: impl Fn(&str) -> bool,
) -> Vec<Binding> {
    let names = || draft.criteria.iter().flat_map(|criterion| &criterion.tests);
    // Parsing is dear, so a file is parsed only if it holds one of these.
    let mut clues: Vec<&str> =
        names().flat_map(|name| words(without_case(name))).filter(|word| word.len() > 1).collect();
    clues.retain(|word| !["test", "tests", "py", "rs", "js", "ts", "src"].contains(word));
    clues.push("/AC-");
    let may_hold_tests = |path: &&String| {
        Language::of(path).is_some() && (change::is_test_material(path) || path.ends_with(".rs") || is_changed(path))
    };
    let read = |path: &String| {
        let source = files::read_text(&project.root.join(path)).ok()?;
        let is_candidate = clues.iter().any(|clue| source.contains(clue) || path.contains(clue)) || is_changed(path);
        let has_tests = !path.ends_with(".rs") || source.contains("test");
        Some((path.clone(), testmodel::read(path, (is_candidate && has_tests).then_some(&source)?)?.tests))
    };
    let files: Vec<(String, Vec<Test>)> = paths.iter().filter(may_hold_tests).filter_map(read).collect();
    draft.criteria.iter().map(|criterion| bind_one(criterion, tokens(phase, draft, criterion), &files)).collect()
}

/// Each file that holds a bound test, with its text.
pub fn test_sources<'a>(project: &Project, bindings: &'a [Binding]) -> Vec<(&'a str, String)> {
    let paths: BTreeSet<&str> = bindings.iter().flat_map(|it| &it.tests).map(|test| test.file.as_str()).collect();
    paths.into_iter().filter_map(|path| Some((path, files::read_text(&project.root.join(path)).ok()?))).collect()
}

fn tokens(phase: &Phase, draft: &Draft, criterion: &Criterion) -> Vec<String> {
    // A Cadence folder can hold several drafts, each with its own AC-1.
    let number = Some(phase.number()).filter(|number| !number.is_empty() && !phase.name.contains('/'));
    let prefixes = [draft.id.as_deref(), phase.cadence_id(), number, Some(&phase.name)];
    prefixes.into_iter().flatten().map(|prefix| format!("{prefix}/{}", criterion.id)).collect()
}

fn bind_one(criterion: &Criterion, tokens: Vec<String>, files: &[(String, Vec<Test>)]) -> Binding {
    let select = |named: Option<&str>, is_meant: &dyn Fn(&str, &Test) -> bool| {
        let mut found = Vec::new();
        for (file, tests) in files {
            found.extend(tests.iter().filter(|test| is_meant(file, test)).map(|test| BoundTest {
                has_namesake: tests.iter().filter(|other| other.name == test.name).count() > 1,
                file: file.clone(),
                test: test.clone(),
                named: named.map(Into::into),
            }));
        }
        Some(found).filter(|found| !found.is_empty())
    };
    let resolve = |name: &str| {
        (select(Some(name), &|_, test| test.name == name))
            .or_else(|| select(Some(name), &|file, test| names_test(name, file, test)))
            .or_else(|| select(None, &|file, test| names_container(name, file, test)))
            .or_else(|| select(Some(name), &|file, test| names_test(without_case(name), file, test)))
    };
    let mut binding = Binding::default();
    for name in &criterion.tests {
        let one_by_one = || Some(name.split(' ').map(resolve).collect::<Option<Vec<_>>>()?.concat());
        match resolve(name).or_else(one_by_one) {
            Some(found) => binding.tests.extend(found),
            None => binding.unread.push(name.clone()),
        }
    }
    let has_token = |test: &Test| {
        test.suites.iter().chain([&test.text]).any(|text| tokens.iter().any(|token| holds_token(text, token)))
    };
    binding.tests.extend(select(None, &|_, test| has_token(test)).unwrap_or_default());
    let mut seen = BTreeSet::new();
    binding.tests.retain(|it| seen.insert((it.file.clone(), it.test.line, it.case().map(str::to_owned))));
    Binding { tokens, ..binding }
}

impl BoundTest {
    /// The one case of a parametrised test that the draft names.
    pub fn case(&self) -> Option<&str> {
        let named = self.named.as_deref().filter(|named| !names_test(named, &self.file, &self.test))?;
        Some(&named[without_case(named).len()..]).filter(|case| !case.is_empty())
    }

    pub fn id(&self) -> String {
        let parts = [&self.file].into_iter().chain(&self.test.suites).chain([&self.test.name]);
        parts.map(String::as_str).collect::<Vec<_>>().join("::") + self.case().unwrap_or_default()
    }
}

/// `01/AC-1` is in neither `101/AC-1`, `02-01/AC-1` nor `01/AC-10`.
pub fn holds_token(text: &str, token: &str) -> bool {
    text.match_indices(token).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + token.len()..]);
        let in_longer_id = before.strip_suffix(['-', '.']).unwrap_or(before).ends_with(|c: char| c.is_ascii_digit());
        !in_longer_id
            && !before.ends_with(|c: char| c.is_ascii_alphabetic())
            && !after.starts_with(|c: char| c.is_ascii_digit())
    })
}

/// Runners and people join the parts of an id in many ways, so only the words are compared.
pub fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect()
}

/// Without pytest's `[case]` or Go's `/subtest`.
fn without_case(name: &str) -> &str {
    let cut = if name.starts_with("Test") && name.contains('/') { '/' } else { '[' };
    name.split_once(cut).map_or(name, |(test, _)| test)
}

/// The ways to spell the path to a file's tests, part by part: as a file, and as a module.
fn spellings(file: &str) -> [Vec<&str>; 2] {
    let module = file.rsplit_once('.').map_or(file, |(stem, _)| stem).split('/');
    let is_implied = |part: &&str| file.ends_with(".rs") && ["mod", "lib", "main", "src"].contains(part);
    [file.split('/').collect(), module.filter(|part| !is_implied(part)).collect()]
}

/// Whether the name is the last few of these parts.
fn is_tail(name: &str, parts: &[&str]) -> bool {
    let name = words(name);
    !name.is_empty()
        && (0..parts.len()).any(|from| parts[from..].iter().flat_map(|part| words(part)).eq(name.iter().copied()))
}

fn names_test(name: &str, file: &str, test: &Test) -> bool {
    let (suites, own): (Vec<&str>, _) = (test.suites.iter().map(String::as_str).collect(), [test.name.as_str()]);
    let name = name.strip_prefix("crate::").unwrap_or(name);
    spellings(file)
        .iter()
        .any(|path| is_tail(name, &[&path[..], &suites, &own].concat()) || is_tail(name, &[&path[..], &own].concat()))
}

/// Whether the name is that of the test's file, or of a class, module or `describe` around it.
fn names_container(name: &str, file: &str, test: &Test) -> bool {
    let suites: Vec<&str> = test.suites.iter().map(String::as_str).collect();
    let [as_file, as_module] = spellings(file);
    // A bare `test_mul` is a test's name, even if there is a `test_mul.py`.
    is_tail(name, &as_file)
        || (1..=suites.len())
            .any(|depth| [&as_file, &as_module].iter().any(|path| is_tail(name, &[path, &suites[..depth]].concat())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_ids_files_and_suites_bind() {
        let test = |suites: &[&str], name: &str, line| Test {
            name: name.into(),
            suites: suites.iter().map(|it| (*it).into()).collect(),
            line,
            ..Test::default()
        };
        let files = [
            (
                "tests/test_cart.py".to_owned(),
                vec![test(&[], "test_sum", 1), test(&["TestTax"], "test_sum", 2), test(&["TestTax"], "test_zero", 3)],
            ),
            ("src/cart/mod.rs".to_owned(), vec![test(&["tests"], "adds", 4)]),
            ("web/cart.test.js".to_owned(), vec![test(&["cart"], "adds 1 + 2", 5), test(&["cart"], "adds 1 - 2", 6)]),
            ("cart_test.go".to_owned(), vec![test(&[], "TestSum", 7)]),
        ];
        for (name, lines) in [
            ("test_sum", &[1, 2][..]),
            ("tests/test_cart.py::TestTax::test_sum", &[2]),
            ("tests.test_cart.TestTax.test_zero", &[3]),
            ("./tests/test_cart.py::test_zero[a/b]", &[3]),
            ("TestTax", &[2, 3]),
            ("test_cart.py", &[1, 2, 3]),
            ("test_zero adds", &[3, 4]),
            ("cart::tests::adds", &[4]),
            ("adds 1 + 2", &[5]),
            ("TestSum/two_items", &[7]),
            ("test_cart", &[]),
            ("test_su", &[]),
            ("other.py::test_sum", &[]),
        ] {
            let binding = bind_one(&Criterion { tests: vec![name.into()], ..Criterion::default() }, Vec::new(), &files);
            assert_eq!(binding.tests.iter().map(|it| it.test.line).collect::<Vec<_>>(), lines, "{name}");
            assert_eq!(binding.unread.is_empty(), !lines.is_empty(), "{name}");
        }
    }

    #[test]
    fn a_token_is_a_whole_word() {
        for (text, holds) in [
            ("# 01/AC-1", true),
            ("(01/AC-1): sums", true),
            ("101/AC-1", false),
            ("02-01/AC-1", false),
            ("01/AC-10", false),
        ] {
            assert_eq!(holds_token(text, "01/AC-1"), holds, "{text}");
        }
    }
}
