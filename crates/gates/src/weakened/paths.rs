//! Which changed files the detector reads.

use super::runner;
use smtw_base::paths::is_under;
pub use smtw_base::paths::{is_within, name as file_name, parent, stem};
pub use smtw_base::test_files::{is_collected, is_snapshot, is_test_code, is_test_file, is_test_side};
use smtw_syntax::testmodel::{self, Language, language_of};

pub fn has_inline_tests(path: &str, text: &str) -> bool {
    match language_of(path) {
        Some(Language::Rust) => ["test]", "test(", "(test", "test)"].iter().any(|sign| text.contains(sign)),
        Some(Language::JavaScript) => text.contains("import.meta.vitest"),
        _ => false,
    }
}

/// Code that a test may be about.
pub fn is_source(path: &str) -> bool {
    !is_test_code(path) && language_of(path).is_some()
}

/// Code in any language that is meant to work without the tests: not their support, a tool's settings or other
/// people's code.
pub fn is_product(path: &str) -> bool {
    let speaks_of_tests = |part: &str| {
        let part = part.to_lowercase();
        ["test", "mock", "fake", "stub"]
            .iter()
            .any(|word| part.starts_with(word) || part.ends_with(word) && part != "latest")
    };
    smtw_base::language::Language::of_source(path).is_some()
        && !is_test_side(path)
        && !parent(path).split('/').chain([stem(path)]).any(speaks_of_tests)
        && ![".config", ".setup", "setupTests"].iter().any(|ending| stem(path).ends_with(ending))
        && !is_under(path, &["vendor", "node_modules", "third_party", "dist"])
}

/// A test that is itself the input of other tests, as a runner's or a linter's own suite has them.
pub fn is_sample(path: &str) -> bool {
    let mut folders = parent(path).split('/');
    is_under(path, &["testdata", "__fixtures__"])
        || folders.any(words!(test tests __tests__ spec)) && folders.any(words!(fixtures artifacts samples))
}

/// End-to-end tests and their page objects, whose selectors follow the page.
pub fn drives_a_browser(path: &str) -> bool {
    is_under(path, &["e2e", "cypress", "playwright", "pages", "page-objects", "page_objects"])
}

/// Whether runners load the file ahead of other files' tests.
pub fn sets_up_other_files(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    name == "conftest.py" || name.contains("setup") || name.ends_with("_test.go")
}

/// `test_cart.py` for `cart.py`, `cart.e2e.test.ts` for `cart.ts`, `CartTest.java` for `Cart.java`.
pub fn is_named_after(test: &str, source: &str) -> bool {
    let name = file_name(test).split('.').next().unwrap_or(test);
    let name = name.strip_prefix("test_").unwrap_or(name);
    let bare = ["_test", "_spec", "Tests", "Test"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);
    // Files of one name in two folders of code are strangers.
    let is_near = parent(test) == parent(source) || parent(test).split('/').any(words!(test tests __tests__ spec));
    bare == stem(source) && is_near
}

/// Whether a test file loads a source, or is its own.
pub fn may_test(test: &str, text: &str, source: &str) -> bool {
    test == source
        || is_named_after(test, source)
        || testmodel::imports(test, text, source)
        || source.ends_with("lib.rs")
}

/// Whether a change to this file can itself weaken a test.
pub fn is_watched(path: &str) -> bool {
    is_test_code(path) || path.ends_with(".rs") || is_snapshot(path) || runner::is_configuration(path)
}

/// Whether `compare` has any use for this file: the watched ones, and the source that tests may have gone with.
pub fn is_worth_reading(path: &str, is_new: bool) -> bool {
    let may_be_renamed_test = is_new && file_name(path).to_lowercase().contains("test");
    let is_script = path.ends_with(".sh") || smtw_base::language::Language::of_source(path).is_some();
    is_watched(path) || language_of(path).is_some() || is_script || may_be_renamed_test
}
