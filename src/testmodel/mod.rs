//! The one model of a source or test file, on tree-sitter.

#[derive(Clone, Debug, Default)]
pub struct TestFile {
    pub tests: Vec<Test>,
}

#[derive(Clone, Debug, Default)]
pub struct Test {
    pub name: String,
    /// Classes, modules or `describe` blocks, outermost first.
    pub suites: Vec<String>,
    /// One-based.
    pub line: usize,
    /// Its source, with its marks and the comments just above it.
    pub text: String,
    /// The mark that skips it or lets it fail, on it or on a suite.
    pub skipped: Option<String>,
    /// It reaches an assertion that can fail, directly or through a helper.
    pub can_fail: bool,
}

/// A small wrong version of a source file.
#[derive(Clone, Debug)]
pub struct Mutant {
    pub line: usize,
    /// The whole file, mutated.
    pub source: String,
}

/// `None`: another language, or a file that does not parse.
pub fn read(path: &str, source: &str) -> Option<TestFile> {
    todo!()
}

/// Whether two versions of a file differ only in comments and layout. Directives and doc tests are code.
pub fn same_code(path: &str, old: &str, new: &str) -> bool {
    todo!()
}

/// Whether the test file imports the file at `path`. Both paths are from the root.
pub fn imports(test_path: &str, test_source: &str, path: &str) -> bool {
    todo!()
}

/// Mutants of the given one-based lines, outside inline tests, the most telling first.
pub fn mutants(path: &str, source: &str, lines: &[usize]) -> Vec<Mutant> {
    todo!()
}

/// The old version of a source file with the inline tests of the new one in place of its own, if the new has any.
pub fn graft_inline_tests(path: &str, old: &str, new: &str) -> Option<String> {
    todo!()
}
