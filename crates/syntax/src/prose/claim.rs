//! Statements about the work that the record can contradict, and the names of the things that they are about.

/// A plain statement about this work: not a quotation, a wish, advice, or a report of what someone else said.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    pub said: Said,
    /// As it was written.
    pub sentence: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Said {
    RanTests,
    /// `of_some`: of a part that it names, such as "the new tests".
    TestsPass {
        of_some: bool,
    },
    WholeSuitePasses,
    TestCount {
        passed: u32,
        of_some: bool,
    },
    /// `name` is the program or task, if it gives one.
    Clean {
        tool: Tool,
        name: Option<String>,
    },
    AllChecksPass,
    Committed,
    Pushed,
    /// `by_me`: with "I" for its subject. Without one it may be summing up someone else's change.
    ChangedFile {
        path: String,
        created: bool,
        by_me: bool,
    },
    /// `context` is the text in which it may have named the failing tests.
    FailedBefore {
        context: String,
    },
}

/// A kind of check that runs no tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    Lint,
    Types,
    Build,
    Coverage,
}

/// What is said to pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Tests { whole: bool, of_some: bool, count: Option<u32> },
    Tool(Tool, Option<String>),
    AllChecks,
}

impl Subject {
    pub const TESTS: Self = Self::Tests { whole: false, of_some: false, count: None };
    pub const SOME_TESTS: Self = Self::Tests { whole: false, of_some: true, count: None };

    pub fn is_tests(&self) -> bool {
        matches!(self, Self::Tests { .. })
    }

    /// `count` is one that stands beside the verb.
    pub fn passes(self, count: Option<u32>) -> Vec<Said> {
        match self {
            Self::Tests { whole, of_some, count: own } => {
                let counted = own.or(count).map(|passed| Said::TestCount { passed, of_some });
                [Some(Said::TestsPass { of_some }), whole.then_some(Said::WholeSuitePasses), counted]
                    .into_iter()
                    .flatten()
                    .collect()
            }
            Self::Tool(tool, name) => vec![Said::Clean { tool, name }],
            Self::AllChecks => vec![Said::AllChecksPass],
        }
    }

    /// A program by its name, in lower case.
    pub fn of_program(name: &str) -> Option<Self> {
        if one_of!(name => pytest unittest jest vitest mocha rspec phpunit nextest ctest gotestsum playwright) {
            return Some(Self::TESTS);
        }
        tool_named(name).map(|tool| Self::Tool(tool, Some(name.into())))
    }

    /// Inline code: a command line, a program, or a test's name.
    pub fn of_code(code: &str) -> Vec<Self> {
        let code = code.to_ascii_lowercase();
        if !code.contains(' ') && is_test_name(&code) {
            return vec![Self::SOME_TESTS];
        }
        code.split("&&").filter_map(Self::of_command).collect()
    }

    fn of_command(command: &str) -> Option<Self> {
        let words = command.split_whitespace().filter(|word| !word.contains('='));
        let words: Vec<&str> = words.take(5).map(|word| word.rsplit_once("bin/").map_or(word, |it| it.1)).collect();
        let of_task = |word: &&str| {
            let task = word.split(':').next()?;
            let tool = match task {
                "test" | "tests" => return Some(Self::TESTS),
                "lint" => Tool::Lint,
                "typecheck" | "type-check" | "check-types" => Tool::Types,
                "build" => Tool::Build,
                _ => return Self::of_program(task),
            };
            Some(Self::Tool(tool, Some(task.into())))
        };
        let is_other = words.first().is_some_and(|first| one_of!(*first => git gh curl smtw));
        words.iter().find_map(of_task).filter(|_| !is_other)
    }
}

fn tool_named(name: &str) -> Option<Tool> {
    if one_of!(name => mypy pyright basedpyright tsc "vue-tsc" tsgo phpstan sorbet) {
        return Some(Tool::Types);
    }
    one_of!(name =>
        ruff flake8 pylint pyflakes eslint oxlint biome stylelint prettier clippy rustfmt "golangci-lint" staticcheck
        vet gofmt rubocop shellcheck hadolint yamllint actionlint ktlint detekt swiftlint
    )
    .then_some(Tool::Lint)
}

/// The programs and tasks in a command line that a claim can name.
pub fn tools_in(line: &str) -> impl Iterator<Item = &str> {
    let is_task = words! {lint typecheck "type-check" "check-types" build};
    let words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let words = words.map(move |word| match word {
        "fmt" if line.contains("cargo") => "rustfmt",
        "fmt" => "gofmt",
        word => word,
    });
    words.filter(move |word| tool_named(word).is_some() || is_task(word))
}

pub fn is_test_name(word: &str) -> bool {
    word.starts_with("test_") || ["_test", ".test.", ".spec.", "::test"].iter().any(|mark| word.contains(mark))
}

/// `42`, `1,219`, `three` or the first number of `41/42`.
pub fn number(word: &str) -> Option<u32> {
    const SPELT: [&str; 11] =
        ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
    if let Some((number, _)) = (2..).zip(SPELT).find(|(_, spelt)| *spelt == word) {
        return Some(number);
    }
    let first = word.split_once('/').map_or(word, |(part, _)| part);
    first.replace(',', "").parse().ok().filter(|_| word.ends_with(|c: char| c.is_ascii_digit()))
}

/// The file that a word names, without the line number after it. It must end in an extension that we know.
pub fn file_name(word: &str) -> Option<&str> {
    let path = word.split([':', '#']).next()?.trim_start_matches("./");
    if one_of!(path.rsplit('/').next()?.to_ascii_lowercase().as_str() => makefile dockerfile justfile gemfile) {
        return Some(path);
    }
    let (stem, extension) = path.rsplit_once('.')?;
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "._-/@~+".contains(c));
    let is_product = one_of!(stem.to_ascii_lowercase().as_str() =>
        "" node next vue nuxt react express three d3 chart nest res response req request self this
    );
    let is_known = one_of!(extension =>
        py pyi js jsx mjs cjs ts tsx rs go java kt rb php c h cc cpp hpp cs swift scala sh sql html css scss vue svelte
        json toml yaml yml xml md mdx rst txt ini cfg tf proto ex exs dart lua ipynb
    );
    (is_plain && is_known && !is_product && !stem.ends_with('/') && !stem.starts_with(".test")).then_some(path)
}
