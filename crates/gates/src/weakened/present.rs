//! The project as it is now, for the few questions that the changed files cannot answer. Nothing is read until
//! asked for.

use super::paths;
use smtw_syntax::testmodel::{self, Language, TestFile, language_of};
use std::cell::OnceCell;

pub struct Present<'a> {
    list: &'a dyn Fn() -> Vec<String>,
    read: &'a dyn Fn(&str) -> Option<String>,
    files: OnceCell<Vec<String>>,
    /// The files that may hold tests, each read when it is first wanted.
    tests: OnceCell<Vec<(usize, OnceCell<Option<TestText>>)>>,
}

/// A file with tests or their helpers.
pub struct TestText {
    pub path: String,
    pub text: String,
    model: OnceCell<TestFile>,
}

impl TestText {
    pub fn model(&self) -> &TestFile {
        self.model.get_or_init(|| testmodel::read(&self.path, &self.text).unwrap_or_default())
    }
}

impl<'a> Present<'a> {
    pub fn new(list: &'a dyn Fn() -> Vec<String>, read: &'a dyn Fn(&str) -> Option<String>) -> Self {
        Self { list, read, files: OnceCell::new(), tests: OnceCell::new() }
    }

    pub(super) fn files(&self) -> &[String] {
        self.files.get_or_init(self.list)
    }

    pub(super) fn text(&self, path: &str) -> Option<String> {
        (self.read)(path)
    }

    /// The test files that could be about the same code as this file: in its language, and for Go in its package.
    pub(super) fn tests_beside(&self, path: &str) -> impl Iterator<Item = &TestText> {
        let files = self.files();
        let may_hold_tests = |at: &usize| paths::is_test_code(&files[*at]) || files[*at].ends_with(".rs");
        let slots = self
            .tests
            .get_or_init(|| (0..files.len()).filter(may_hold_tests).map(|at| (at, OnceCell::new())).collect());
        let read = |path: &String| {
            let text =
                self.text(path).filter(|text| paths::is_test_code(path) || paths::has_inline_tests(path, text))?;
            Some(TestText { path: path.clone(), text, model: OnceCell::new() })
        };
        let wanted = family(path);
        let near = slots.iter().filter(move |(at, _)| family(&files[*at]) == wanted);
        near.filter_map(move |(at, slot)| slot.get_or_init(|| read(&files[*at])).as_ref())
    }
}

/// Equal for the files that `tests_beside` answers alike.
pub fn family(path: &str) -> (Option<u8>, &str) {
    let language = language_of(path);
    (language.map(|language| language as u8), if language == Some(Language::Go) { paths::parent(path) } else { "" })
}
