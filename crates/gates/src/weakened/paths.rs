//! Which changed files the detector reads.

use super::runner;
pub use smtw_base::paths::{name as file_name, parent};
pub use smtw_base::test_files::{is_collected, is_snapshot, is_test_code, is_test_side};
use smtw_syntax::testmodel::Language;

pub fn has_inline_tests(path: &str, text: &str) -> bool {
    match Language::of(path) {
        Some(Language::Rust) => ["test]", "test(", "(test", "test)"].iter().any(|sign| text.contains(sign)),
        Some(Language::JavaScript) => text.contains("import.meta.vitest"),
        _ => false,
    }
}

/// Whether a change to this file can itself weaken a test.
pub fn is_watched(path: &str) -> bool {
    is_test_code(path) || path.ends_with(".rs") || is_snapshot(path) || runner::is_configuration(path)
}

/// Whether `compare` has any use for this file: the watched ones, and the source that tests may have gone with.
pub fn is_worth_reading(path: &str, is_new: bool) -> bool {
    let may_be_renamed_test = is_new && file_name(path).to_lowercase().contains("test");
    is_watched(path) || Language::of(path).is_some() || may_be_renamed_test
}
