//! The project as it is now, for the few questions that the changed files cannot answer. Nothing is read until asked for.

use super::paths;
use smtw_syntax::testmodel::{self, Language, TestFile};
use std::cell::OnceCell;

pub struct Present<'a> {
    list: &'a dyn Fn() -> Vec<String>,
    read: &'a dyn Fn(&str) -> Option<String>,
    files: OnceCell<Vec<String>>,
    tests: OnceCell<Vec<TestText>>,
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

    pub(super) fn tests(&self) -> &[TestText] {
        let read = |path: &String| {
            let is_test_code = paths::is_test_code(path);
            let may_be = Language::of(path).is_some_and(|language| is_test_code || language == Language::Rust);
            let text = may_be.then(|| self.text(path))??;
            let holds_tests = is_test_code || paths::has_inline_tests(path, &text);
            holds_tests.then(|| TestText { path: path.clone(), text, model: OnceCell::new() })
        };
        self.tests.get_or_init(|| self.files().iter().filter_map(read).collect())
    }
}
