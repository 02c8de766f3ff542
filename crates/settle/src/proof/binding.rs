//! Which tests in the source a criterion means.

use super::titles::{self, Titles};
use crate::change;
use crate::draft::{Criterion, Draft};
use crate::facts::PhaseFacts;
use crate::phase::Phase;
use crate::words::words;
use smtw_base::files;
use smtw_project::Project;
use smtw_syntax::testmodel::{self, Test, language_of};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct Binding {
    pub tests: Vec<BoundTest>,
    /// Names that match no test that we can read. A runner may still report them.
    pub unread: Vec<String>,
    /// What a test's name or comment holds to bind itself, the shortest first.
    pub tokens: Vec<String>,
    /// Another phase has the same number, so that alone may not bind.
    pub number_is_shared: bool,
}

#[derive(Clone, Debug)]
pub struct BoundTest {
    pub file: String,
    pub test: Test,
    /// The draft's name for it, if that picks out tests by their own name.
    pub named: Option<String>,
    /// Its file has another test of the same name.
    pub has_namesake: bool,
    /// For a test with a computed title, the one that the draft names.
    pub title: Option<String>,
    /// For the same, the titles that its file's other tests have for certain.
    pub neighbours: Vec<String>,
}

/// One binding for each of the draft's criteria.
pub fn bind(facts: &PhaseFacts) -> Vec<Binding> {
    bind_among(facts.project, facts.phase, &facts.draft, &facts.change.paths, |path| facts.change.file(path).is_some())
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
        language_of(path).is_some() && (change::is_test_material(path) || path.ends_with(".rs") || is_changed(path))
    };
    let read = |path: &String| {
        let source = files::read_text(&project.root.join(path)).ok()?;
        let is_candidate = clues.iter().any(|clue| source.contains(clue) || path.contains(clue)) || is_changed(path);
        let has_tests = !path.ends_with(".rs") || source.contains("test");
        Some((path.clone(), testmodel::read(path, (is_candidate && has_tests).then_some(&source)?)?.tests))
    };
    let files: Vec<(String, Vec<Test>)> = paths.iter().filter(may_hold_tests).filter_map(read).collect();
    let tags = Tags::of(project, phase, draft);
    draft.criteria.iter().map(|criterion| bind_one(criterion, &tags, &files, &is_changed)).collect()
}

/// Each file that holds a bound test, with its text.
pub fn test_sources<'a>(project: &Project, bindings: &'a [Binding]) -> Vec<(&'a str, String)> {
    let paths: BTreeSet<&str> = bindings.iter().flat_map(|it| &it.tests).map(|test| test.file.as_str()).collect();
    paths.into_iter().filter_map(|path| Some((path, files::read_text(&project.root.join(path)).ok()?))).collect()
}

/// What a test may put before `/AC-n` to bind itself to this phase.
#[derive(Default)]
struct Tags<'a> {
    own: Vec<&'a str>,
    /// Other phases go by these too. Such a tag binds only a test that the summaries show to be ours.
    shared: Vec<&'a str>,
    /// The tests that this phase settled on, if it has.
    ours: Option<Vec<String>>,
    /// Those that the others settled on, if they all have.
    theirs: Option<Vec<String>>,
    /// Cadence takes a tag from anywhere in a test, such as an assertion's message.
    count_anywhere: bool,
}

impl<'a> Tags<'a> {
    fn of(project: &Project, phase: &'a Phase, draft: &'a Draft) -> Self {
        let mut tags = Self { count_anywhere: draft.id.is_some() || phase.cadence_id().is_some(), ..Self::default() };
        let mut others = Vec::new();
        for tag in phase.tags(draft.id.as_deref()) {
            let sharing = phase.others_tagged(project, tag);
            if sharing.is_empty() { &mut tags.own } else { &mut tags.shared }.push(tag);
            others.extend(sharing);
        }
        if !others.is_empty() {
            tags.ours = phase.proving_tests();
            tags.theirs = others.iter().map(Phase::proving_tests).collect::<Option<Vec<_>>>().map(|it| it.concat());
        }
        tags
    }

    fn is_ours(&self, id: &String) -> bool {
        match (&self.ours, &self.theirs) {
            (Some(ours), _) => ours.contains(id),
            (None, theirs) => theirs.as_ref().is_some_and(|theirs| !theirs.contains(id)),
        }
    }
}

fn bind_one(
    criterion: &Criterion,
    tags: &Tags,
    files: &[(String, Vec<Test>)],
    is_changed: &dyn Fn(&str) -> bool,
) -> Binding {
    let select = |named: Option<&str>, is_meant: &dyn Fn(&str, &Test) -> bool| {
        let mut found = Vec::new();
        for (file, tests) in files {
            found.extend(tests.iter().filter(|test| is_meant(file, test)).map(|test| BoundTest {
                has_namesake: tests.iter().filter(|other| other.name == test.name).count() > 1,
                file: file.clone(),
                test: test.clone(),
                named: named.map(Into::into),
                title: None,
                neighbours: match titles::template_of(test) {
                    Some(_) => {
                        tests.iter().filter(|it| titles::template_of(it).is_none()).map(|it| it.name.clone()).collect()
                    }
                    None => Vec::new(),
                },
            }));
        }
        Some(found).filter(|found| !found.is_empty())
    };
    let computed = |name: &str| {
        let titles = |test: &Test| Titles::of(&titles::template_of(test)?).filter(|titles| !titles.is_vague);
        let found = select(None, &|_, test| titles(test).is_some_and(|titles| titles.include(name)))?;
        Some(found.into_iter().map(|bound| BoundTest { title: Some(name.to_owned()), ..bound }).collect())
    };
    let resolve = |name: &str| {
        (select(Some(name), &|_, test| test.name == name).map(|found| likeliest(found, is_changed)))
            .or_else(|| select(Some(name), &|file, test| names_test(name, file, test)))
            .or_else(|| select(None, &|file, test| names_container(name, file, test)))
            .or_else(|| select(Some(name), &|file, test| names_test(without_case(name), file, test)))
    };
    let mut binding = Binding::default();
    for name in &criterion.tests {
        let one_by_one = || Some(name.split(' ').map(resolve).collect::<Option<Vec<_>>>()?.concat());
        match resolve(name).or_else(one_by_one).or_else(|| computed(name)) {
            Some(found) => binding.tests.extend(found),
            None => binding.unread.push(name.clone()),
        }
    }
    let tokens = |tags: &[&str]| tags.iter().map(|tag| format!("{tag}/{}", criterion.id)).collect::<Vec<_>>();
    let tagged = |tokens: &[String]| {
        let has_token = |text: &str| tokens.iter().any(|token| holds_token(text, token));
        let is_tagged = |test: &Test| tags.count_anywhere && has_token(&test.text) || labels(test).any(has_token);
        select(None, &|_, test| is_tagged(test)).unwrap_or_default()
    };
    binding.tokens = tokens(&tags.own);
    binding.number_is_shared = !tags.shared.is_empty();
    binding.tests.extend(tagged(&binding.tokens));
    binding.tests.extend(tagged(&tokens(&tags.shared)).into_iter().filter(|bound| tags.is_ours(&bound.id())));
    let mut seen = BTreeSet::new();
    binding.tests.retain(|it| seen.insert((it.id(), it.test.line)));
    binding
}

/// What is written about a test, as against the data that it works on: its titles, marks, comments and docstring.
fn labels(test: &Test) -> impl Iterator<Item = &str> {
    let is_title =
        |line: &str| line.trim_start().starts_with('@') || line.contains(".Run(") || line.contains("subTest(");
    let lines = test.text.lines().zip(test.first_line..);
    let heading = lines.filter(move |&(line, number)| number < test.line || is_title(line)).map(|(line, _)| line);
    let docstring = test.text.split_once("\"\"\"").filter(|(before, _)| before.trim_end().ends_with(':'));
    let docstring = docstring.and_then(|(_, rest)| rest.split("\"\"\"").next());
    let names = test.suites.iter().chain([&test.name]).chain(test.comments.iter().map(|comment| &comment.text));
    names.map(String::as_str).chain(heading).chain(docstring)
}

/// A bare name can fit tests in several files. The phase means those that it wrote or changed or, if there are none,
/// those that assert something: an old benchmark of the same name is none of its business.
fn likeliest(mut found: Vec<BoundTest>, is_changed: &dyn Fn(&str) -> bool) -> Vec<BoundTest> {
    if found.iter().any(|it| is_changed(&it.file)) {
        found.retain(|it| is_changed(&it.file));
    } else if found.iter().any(|it| it.test.can_fail) {
        found.retain(|it| it.test.can_fail);
    }
    found
}

impl BoundTest {
    /// The one case of a parametrised test that the draft names.
    pub fn case(&self) -> Option<&str> {
        let named = self.named.as_deref().filter(|named| !names_test(named, &self.file, &self.test))?;
        Some(&named[without_case(named).len()..]).filter(|case| !case.is_empty())
    }

    pub fn id(&self) -> String {
        let parts =
            [&self.file].into_iter().chain(&self.test.suites).chain([self.title.as_ref().unwrap_or(&self.test.name)]);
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
            ("web/round.test.js".to_owned(), vec![test(&[], "rounds ${n} up", 8), test(&[], "${title}", 9)]),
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
            ("rounds 2.5 up", &[8]),
            ("test_cart", &[]),
            ("test_su", &[]),
            ("other.py::test_sum", &[]),
        ] {
            let criterion = Criterion { tests: vec![name.into()], ..Criterion::default() };
            let binding = bind_one(&criterion, &Tags::default(), &files, &|_| false);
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
