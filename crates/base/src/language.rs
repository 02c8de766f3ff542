//! The programming language of a file.

use crate::paths;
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
    Elixir,
    Swift,
    Dart,
}

impl Language {
    /// The language of a source file, a manifest or a lockfile.
    pub fn of(path: &str) -> Option<Self> {
        Self::of_source(path).or_else(|| Self::of_manifest(path)).or_else(|| match paths::name(path) {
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
            "mix.lock" => Some(Self::Elixir),
            "pubspec.lock" => Some(Self::Dart),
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
            "ex" | "exs" => Self::Elixir,
            "swift" => Self::Swift,
            "dart" => Self::Dart,
            _ => return None,
        })
    }

    /// The language of the package that this file makes of its folder.
    pub fn of_manifest(path: &str) -> Option<Self> {
        const ALL: [Language; 13] = {
            use Language::*;
            [Python, Rust, JavaScript, Go, Ruby, Php, Jvm, Dotnet, C, Perl, Elixir, Swift, Dart]
        };
        let name = paths::name(path);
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
            Self::Elixir => &["mix.exs"],
            Self::Swift => &["Package.swift"],
            Self::Dart => &["pubspec.yaml"],
            Self::PowerShell => &[],
        }
    }
}
