//! The language of a file, and the conventions by which runners find tests.

use serde::{Deserialize, Serialize};

/// A family of files that share their runners.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Python,
    Rust,
    JavaScript,
    Go,
    Ruby,
    Php,
    Jvm,
    Dotnet,
    C,
    PowerShell,
    Perl,
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl Language {
    /// The language of a source file, a manifest or a lockfile.
    pub fn of(path: &str) -> Option<Self> {
        Self::of_source(path).or_else(|| Self::of_manifest(path)).or_else(|| match name_of(path) {
            "Cargo.lock" | "rust-toolchain.toml" => Some(Self::Rust),
            "package-lock.json"
            | "yarn.lock"
            | "pnpm-lock.yaml"
            | "pnpm-workspace.yaml"
            | "bun.lock"
            | "bun.lockb"
            | "turbo.json"
            | "nx.json" => Some(Self::JavaScript),
            "uv.lock" | "poetry.lock" | "pdm.lock" | "Pipfile.lock" => Some(Self::Python),
            "go.sum" | "go.work" => Some(Self::Go),
            "Gemfile.lock" => Some(Self::Ruby),
            "composer.lock" => Some(Self::Php),
            name if name.starts_with("tsconfig") => Some(Self::JavaScript),
            name if name.starts_with("requirements") => Some(Self::Python),
            _ => None,
        })
    }

    pub fn of_source(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "py" | "pyi" | "pyx" => Self::Python,
            "rs" => Self::Rust,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" | "css" | "scss" => {
                Self::JavaScript
            }
            "go" => Self::Go,
            "rb" | "rake" => Self::Ruby,
            "php" => Self::Php,
            "java" | "kt" | "kts" | "scala" | "groovy" => Self::Jvm,
            "cs" | "fs" | "vb" => Self::Dotnet,
            "c" | "h" | "cc" | "cpp" | "cxx" | "hpp" | "cmake" => Self::C,
            "ps1" | "psm1" => Self::PowerShell,
            "pl" | "pm" | "t" => Self::Perl,
            _ => return None,
        })
    }

    /// The language of the package that this file makes of its folder.
    pub fn of_manifest(path: &str) -> Option<Self> {
        const ALL: [Language; 10] = {
            use Language::*;
            [Python, Rust, JavaScript, Go, Ruby, Php, Jvm, Dotnet, C, Perl]
        };
        let name = name_of(path);
        ALL.into_iter().find(|language| {
            language
                .manifests()
                .iter()
                .any(|known| known.strip_prefix('*').map_or(name == *known, |end| name.ends_with(end)))
        })
    }

    pub fn manifests(self) -> &'static [&'static str] {
        match self {
            Self::Python => &[
                "pyproject.toml",
                "setup.py",
                "setup.cfg",
                "pytest.ini",
                "tox.ini",
                "manage.py",
                "Pipfile",
                "requirements.txt",
            ],
            Self::Rust => &["Cargo.toml"],
            Self::JavaScript => &["package.json", "deno.json", "deno.jsonc"],
            Self::Go => &["go.mod"],
            Self::Ruby => &["Gemfile", "Rakefile", ".rspec"],
            Self::Php => &["composer.json", "phpunit.xml", "phpunit.xml.dist"],
            Self::Jvm => &["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
            Self::Dotnet => &["*.sln", "*.slnx", "*.csproj", "*.fsproj"],
            Self::C => &["CMakeLists.txt"],
            Self::Perl => &["Makefile.PL", "cpanfile"],
            Self::PowerShell => &[],
        }
    }
}

/// Whether the path is that of a test file, by the conventions of the runners.
pub fn is_test_file(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let Some((stem, extension)) = name.rsplit_once('.') else { return false };
    let under = |names: &[&str]| folder.split('/').any(|part| names.contains(&part));
    let ends = |endings: &[&str]| endings.iter().any(|ending| stem.ends_with(ending));
    match Language::of_source(name) {
        Some(Language::Python) => {
            extension == "py" && (stem.starts_with("test_") || ends(&["_test"]) || matches!(stem, "test" | "tests"))
        }
        Some(Language::Rust) => {
            let helper = stem == "mod" && name_of(folder) != "tests";
            stem == "tests" || ends(&["_test", "_tests"]) || under(&["tests"]) && !helper
        }
        Some(Language::JavaScript) if matches!(extension, "css" | "scss" | "vue" | "svelte") => false,
        Some(Language::JavaScript) => {
            let helper = || under(&["fixtures", "__fixtures__", "helpers", "support", "__mocks__"]) || ends(&[".d"]);
            ends(&[".test", ".spec", "_test", "-test", "_spec", "-spec", ".cy"])
                || stem == "test"
                || (stem.starts_with("test-") || under(&["__tests__", "test", "tests"])) && !helper()
        }
        Some(Language::Go) => ends(&["_test"]),
        Some(Language::Ruby) => ends(&["_spec", "_test"]) || stem.starts_with("test_") && stem != "test_helper",
        Some(Language::Php) => ends(&["Test"]),
        Some(Language::Jvm) => {
            let prefixed = stem.starts_with("Test") && under(&["test"]);
            (ends(&["Test", "Tests", "TestCase", "IT", "Spec"]) || prefixed) && !folder.contains("src/main/")
        }
        Some(Language::Dotnet) => ends(&["Test", "Tests"]) || stem.starts_with("UnitTest"),
        Some(Language::C) => extension.starts_with('c') && (stem.starts_with("test_") || ends(&["_test", "_tests"])),
        Some(Language::PowerShell) => ends(&[".Tests", ".tests"]),
        Some(Language::Perl) => extension == "t",
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::is_test_file;

    #[test]
    fn test_files_follow_their_runners_conventions() {
        let tests = "test_a.py pkg/a_test.py app/tests.py tests/cli.rs src/a/tests.rs a.test.tsx src/__tests__/a.js \
                     test/a.js a_test.go spec/a_spec.rb tests/ATest.php src/test/java/ATest.java A.Tests.ps1 t/a.t";
        let others = "tests/conftest.py latest.py contest_a.py tests/common/mod.rs src/test_util.rs test/helpers/a.js \
                      test/a.css tests/data.json test/test_helper.rb src/main/java/LoadTest.java attest.go test";
        tests.split(' ').for_each(|path| assert!(is_test_file(path), "{path}"));
        others.split(' ').for_each(|path| assert!(!is_test_file(path), "{path}"));
    }
}
