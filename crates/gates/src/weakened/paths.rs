//! What a path says of a file's part in testing.

use super::runner;
use smtw_syntax::testmodel::Language;

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn folder(path: &str) -> &str {
    &path[..path.len() - file_name(path).len()]
}

fn is_under(path: &str, folders: &[&str]) -> bool {
    folder(path).split('/').any(|part| folders.contains(&part))
}

const TEST_FOLDERS: [&str; 7] = ["test", "tests", "__tests__", "spec", "specs", "e2e", "testing"];

/// Whether a runner with its default settings would load the file. `runners::is_test_file` asks only whether it is named
/// like a test, which still holds after a move to a folder that no runner enters.
pub fn is_collected(path: &str) -> bool {
    let stem = file_name(path).rsplit_once('.').map_or("", |(stem, _)| stem);
    let ends = |endings: &[&str]| endings.iter().any(|ending| stem.ends_with(ending));
    let is_hidden =
        folder(path).split('/').any(|part| part.starts_with('.') || matches!(part, "node_modules" | "site-packages"));
    !is_hidden
        && match Language::of(path) {
            Some(Language::Python) => stem.starts_with("test_") || stem == "tests" || ends(&["_test"]),
            Some(Language::JavaScript) => {
                ends(&[".test", ".spec", "-test", "_test", "-spec", ".cy", ".test-d"])
                    || stem == "test"
                    || stem.starts_with("test-")
                    || is_under(path, &["test", "__tests__", "spec"])
            }
            Some(Language::Go) => ends(&["_test"]) && !stem.starts_with('_') && !is_under(path, &["testdata"]),
            Some(Language::Java) => stem.starts_with("Test") || ends(&["Test", "Tests", "TestCase", "IT"]),
            Some(Language::Rust) => is_under(path, &["src", "tests"]),
            None => ends(&["_spec", "_test", "Test", "Tests"]) && runs_elsewhere(path),
        }
}

/// A language that has test runners, and that we do not parse.
fn runs_elsewhere(path: &str) -> bool {
    let known = ["rb", "php", "cs", "kt", "swift", "c", "cc", "cpp", "exs", "scala", "dart"];
    path.rsplit_once('.').is_some_and(|(_, extension)| known.contains(&extension))
}

/// Tests, and the helpers that live among them.
pub fn is_test_code(path: &str) -> bool {
    let name = file_name(path);
    match Language::of(path) {
        Some(Language::Rust) => is_under(path, &["tests"]) || name == "tests.rs",
        Some(Language::Python) if name.starts_with("test") || name == "conftest.py" => true,
        Some(_) => is_collected(name) || is_under(path, &TEST_FOLDERS),
        None => is_collected(path),
    }
}

pub fn has_inline_tests(path: &str, text: &str) -> bool {
    match Language::of(path) {
        Some(Language::Rust) => ["test]", "test(", "(test", "test)"].iter().any(|sign| text.contains(sign)),
        Some(Language::JavaScript) => text.contains("import.meta.vitest"),
        _ => false,
    }
}

/// Recorded output that a test is compared with.
pub fn is_snapshot(path: &str) -> bool {
    [".snap", ".ambr", ".golden", ".snapshot", ".approved.txt"].iter().any(|ending| path.ends_with(ending))
        || is_under(path, &["__snapshots__", "snapshots", "tap-snapshots"])
            && Language::of(path) != Some(Language::Rust)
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

/// Tests, and the data that they read.
pub fn is_test_side(path: &str) -> bool {
    is_test_code(path)
        || is_under(path, &TEST_FOLDERS)
        || is_under(path, &["testdata", "fixtures", "__fixtures__", "__mocks__"])
}
