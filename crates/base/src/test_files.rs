//! What a path says of a file's part in testing. Each question below is answered from the same two tables.

use crate::language::Language;
use crate::paths::{extension, is_under, name, parent, stem};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Folder {
    Tests,
    Data,
    /// Product code has folders of this name too.
    PerhapsTests,
    PerhapsData,
}

fn folder_kind(name: &str) -> Option<Folder> {
    Some(match name {
        "test" | "tests" | "Tests" | "__tests__" | "spec" | "e2e" | "cypress" => Folder::Tests,
        "testdata" | "test_data" | "test-data" | "__fixtures__" | "__mocks__" | "__snapshots__" => Folder::Data,
        "specs" | "testing" => Folder::PerhapsTests,
        "fixtures" | "snapshots" | "tap-snapshots" | "golden" | "goldens" => Folder::PerhapsData,
        _ => return None,
    })
}

fn lies_in(path: &str, kinds: &[Folder]) -> bool {
    parent(path).split('/').filter_map(folder_kind).any(|kind| kinds.contains(&kind))
}

/// Whether the file's own name is one that its runners take for a test.
fn is_named_as_test(path: &str) -> bool {
    let (stem, extension) = (stem(path), extension(path));
    let ends = |endings: &[&str]| endings.iter().any(|ending| stem.ends_with(ending));
    match Language::of_source(name(path)) {
        Some(Language::Python) => {
            extension == "py" && (stem.starts_with("test_") || ends(&["_test"]) || matches!(stem, "test" | "tests"))
        }
        Some(Language::Rust) => stem == "tests" || ends(&["_test", "_tests"]),
        Some(Language::JavaScript) => {
            is_script(path)
                && (ends(&[".test", ".spec", "_test", "-test", "_spec", "-spec", ".cy", ".test-d"])
                    || stem == "test"
                    || stem.starts_with("test-") && !is_script_helper(path))
        }
        Some(Language::Go) => ends(&["_test"]),
        Some(Language::Ruby) => ends(&["_spec", "_test"]) || stem.starts_with("test_") && stem != "test_helper",
        Some(Language::Php) => ends(&["Test"]),
        Some(Language::Jvm) => {
            let prefixed = stem.starts_with("Test") && is_under(path, &["test"]);
            (ends(&["Test", "Tests", "TestCase", "IT", "Spec"]) || prefixed) && !path.contains("src/main/")
        }
        Some(Language::Dotnet) => ends(&["Test", "Tests"]) || stem.starts_with("UnitTest"),
        Some(Language::C) => extension.starts_with('c') && (stem.starts_with("test_") || ends(&["_test", "_tests"])),
        Some(Language::PowerShell) => ends(&[".Tests", ".tests"]),
        Some(Language::Perl) => extension == "t",
        Some(Language::Elixir | Language::Swift | Language::Dart) => {
            extension != "ex" && ends(&["_test", "Test", "Tests"])
        }
        None => false,
    }
}

fn is_script(path: &str) -> bool {
    !matches!(extension(path), "css" | "scss" | "vue" | "svelte")
}

fn is_script_helper(path: &str) -> bool {
    is_test_data(path) || is_under(path, &["helpers", "support"]) || stem(path).ends_with(".d")
}

/// Whether the file holds tests, by its name or, where runners go by that, its folder.
pub fn is_test_file(path: &str) -> bool {
    is_named_as_test(path)
        || match Language::of_source(name(path)) {
            Some(Language::Rust) => {
                is_under(path, &["tests"]) && (stem(path) != "mod" || name(parent(path)) == "tests")
            }
            Some(Language::JavaScript) => {
                is_script(path) && is_under(path, &["__tests__", "test", "tests"]) && !is_script_helper(path)
            }
            _ => false,
        }
}

/// Whether a runner with its default settings would load the file. A test file that was moved to a folder which no
/// runner enters is still a test file, and is not collected.
pub fn is_collected(path: &str) -> bool {
    let is_hidden = |part: &str| part.starts_with('.') || matches!(part, "node_modules" | "site-packages");
    !parent(path).split('/').any(is_hidden)
        && match Language::of_source(name(path)) {
            Some(Language::Rust) => is_under(path, &["src", "tests"]),
            Some(Language::Python) => is_named_as_test(path) && stem(path) != "test",
            Some(Language::JavaScript) => {
                is_named_as_test(path) || is_script(path) && is_under(path, &["test", "__tests__", "spec"])
            }
            Some(Language::Go) => {
                is_named_as_test(path) && !stem(path).starts_with('_') && !is_under(path, &["testdata"])
            }
            _ => is_named_as_test(path),
        }
}

/// Tests, and the helpers that live among them.
pub fn is_test_code(path: &str) -> bool {
    let among_tests = || is_script(path) && lies_in(path, &[Folder::Tests, Folder::PerhapsTests]);
    match Language::of_source(name(path)) {
        Some(Language::Rust) => is_under(path, &["tests"]) || stem(path) == "tests",
        Some(Language::Python) if stem(path).starts_with("test") || stem(path) == "conftest" => true,
        Some(_) => is_named_as_test(path) || among_tests(),
        None => is_named_as_test(path),
    }
}

/// Whether the file lies in a folder that may hold fixtures or recorded output.
pub fn is_test_data(path: &str) -> bool {
    lies_in(path, &[Folder::Data, Folder::PerhapsData])
}

/// Recorded output that a test is compared with.
pub fn is_snapshot(path: &str) -> bool {
    [".snap", ".ambr", ".golden", ".snapshot", ".approved.txt"].iter().any(|ending| path.ends_with(ending))
        || is_under(path, &["__snapshots__", "snapshots", "tap-snapshots"]) && extension(path) != "rs"
}

/// A test, or a helper, fixture or snapshot that is surely kept with the tests.
pub fn is_test_material(path: &str) -> bool {
    name(path) == "conftest.py" || lies_in(path, &[Folder::Tests, Folder::Data]) || is_test_file(path)
}

/// The same, and what may be: anything in a folder such as `fixtures` or `testing`.
pub fn is_test_side(path: &str) -> bool {
    is_test_code(path) || parent(path).split('/').any(|folder| folder_kind(folder).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn test_files_follow_their_runners_conventions() {
        let tests = "test_a.py pkg/a_test.py app/tests.py tests/cli.rs src/a/tests.rs a.test.tsx src/__tests__/a.js \
                     test/a.js a_test.go spec/a_spec.rb tests/ATest.php src/test/java/ATest.java A.Tests.ps1 t/a.t";
        let others = "tests/conftest.py latest.py contest_a.py tests/common/mod.rs src/test_util.rs test/helpers/a.js \
                      test/a.css tests/data.json test/test_helper.rb src/main/java/LoadTest.java attest.go test";
        tests.split(' ').for_each(|path| assert!(is_test_file(path), "{path}"));
        others.split(' ').for_each(|path| assert!(!is_test_file(path), "{path}"));
    }

    #[test]
    fn every_question_agrees_on_a_test_file() {
        for path in ["b_spec.js", "src/a.test-d.ts", "pkg/a_test.go", "src/test/kotlin/ASpec.kt", "lib/a_test.dart"] {
            for question in [is_test_file, is_collected, is_test_code, is_test_material, is_test_side] {
                assert!(question(path), "{path}");
            }
        }
        assert!(is_test_file(".old/test_a.py") && !is_collected(".old/test_a.py"));
        assert!(is_test_side("app/fixtures/a.json") && !is_test_material("app/fixtures/a.json"));
    }
}
