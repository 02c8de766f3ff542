//! Test runners: how each is called, what it prints, and how to narrow it. Nothing here touches the disk.
//!
//! To add one, write a file with a [`Runner`] and list it in [`ALL`]. See `docs/evidence.md`.

pub mod args;
mod filter;
mod report;
mod request;
mod sniff;

mod ava;
mod bazel;
mod bun;
mod cargo;
mod ctest;
mod dart;
mod deno;
mod dotnet;
mod exunit;
mod go;
mod gradle;
mod gtest;
mod jasmine;
mod jest;
pub mod junit;
mod maven;
mod minitest;
mod mocha;
mod nextest;
mod node;
mod pester;
mod phpunit;
mod playwright;
mod pytest;
mod rspec;
mod sbt;
mod swift;
mod tap;
mod tape;
mod tox;
mod unittest;
mod vitest;

pub use args::Args;
pub use filter::Filter;
pub use report::{Counts, Named, Outcome, Report, Side, TestResult, Trouble, tally};
pub use request::{Features, Request, Selection};
pub use smtw_base::language::Language;
pub use smtw_base::test_files::is_test_file;

pub use sniff::{sniff, without_prefixes};

use crate::shell::listed;

pub static ALL: [&Runner; 32] = [
    &pytest::RUNNER,
    &unittest::RUNNER,
    &tox::RUNNER,
    &nextest::RUNNER,
    &cargo::RUNNER,
    &node::RUNNER,
    &jest::RUNNER,
    &vitest::RUNNER,
    &mocha::RUNNER,
    &playwright::RUNNER,
    &bun::RUNNER,
    &deno::RUNNER,
    &go::RUNNER,
    &rspec::RUNNER,
    &minitest::RUNNER,
    &phpunit::RUNNER,
    &maven::RUNNER,
    &gradle::RUNNER,
    &dotnet::RUNNER,
    &ctest::RUNNER,
    &pester::RUNNER,
    &exunit::RUNNER,
    &swift::RUNNER,
    &dart::RUNNER,
    &sbt::RUNNER,
    &bazel::RUNNER,
    &gtest::RUNNER,
    &ava::RUNNER,
    &jasmine::RUNNER,
    &tape::RUNNER,
    &tap::RUNNER,
    &tap::STREAM,
];

#[derive(Debug)]
pub struct Runner {
    /// Stored in the ledger, so it never changes.
    pub name: &'static str,
    pub language: Language,
    /// It tests code in any language, so `language` says nothing.
    pub any_language: bool,
    /// Lists of the flags that `claims` reads or that leave no test out. Any other flag may narrow a run.
    pub flags: &'static [&'static str],
    /// Those of them that choose other settings, which may leave tests out.
    pub choosing: &'static str,
    /// Every summary of its own holds one of these. They spare most output a reading.
    pub marks: &'static [&'static str],
    /// The runners whose summaries may appear inside its own output.
    pub contains: &'static [&'static str],
    pub summary: Summary,
    /// What it prints for each part that passes, if a failure always prints something else.
    pub green_line: &'static str,
    /// Variables that make it name every test, even when it sees that an agent started it.
    pub environment: &'static [(&'static str, &'static str)],
    /// Its tests' ids are module paths with dots, not file paths.
    pub dotted_ids: bool,
    /// Its plugins add flags, so a word that names no file is such a flag's value.
    pub has_plugins: bool,
    /// It reads the folders to search from pytest's settings.
    pub reads_testpaths: bool,
    /// The folders below each module in which it leaves JUnit XML.
    pub results_in: &'static [&'static str],
    /// What a program and its arguments ask of this runner, if they call it.
    pub claims: fn(&str, &[String]) -> Option<Request>,
    /// Reads output without colours. Several summaries add up.
    pub read: fn(&str, &Request) -> Report,
    /// The arguments that narrow a call which already makes this request.
    pub narrow: fn(&Selection, &Request) -> Vec<String>,
    pub boundary: Boundary,
    pub finds: Finds,
    /// Its summary goes to standard error, so it is still shown when standard output is redirected.
    pub reports_on_stderr: bool,
    /// It exits non-zero when a filter matches nothing.
    pub fails_without_tests: bool,
}

/// Whether a run that reaches its end prints a summary.
#[derive(Clone, Copy, Debug)]
pub enum Summary {
    Sometimes,
    /// Always, unless a file whose name starts with one of these holds one of the words.
    Unless {
        settings: &'static [&'static str],
        words: &'static [&'static str],
    },
}

impl Summary {
    const ALWAYS: Self = Self::Unless { settings: &[], words: &[] };

    const fn unless_reporter_in(settings: &'static [&'static str]) -> Self {
        Self::Unless { settings, words: &["reporter"] }
    }
}

/// How to tell one run from the next in the output of a line.
#[derive(Debug)]
pub enum Boundary {
    /// A run ends with this line.
    Closing(fn(&str) -> bool),
    /// A run ends with the first kind of line, and the lines of the second kind that follow it.
    Block(fn(&str) -> bool, fn(&str) -> bool),
    /// A run starts with this line, and has a summary for each of its parts.
    Opening(fn(&str) -> bool),
}

/// Where a runner looks for tests when it is given no paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finds {
    /// Everywhere below the folder that it starts in.
    BelowHere,
    /// Everywhere below the nearest manifest.
    BelowManifest,
    /// In the package of the nearest manifest, and not in packages nested in it.
    InPackage,
}

impl Runner {
    /// What a runner's file leaves unsaid.
    const USUAL: Self = Self {
        name: "",
        language: Language::JavaScript,
        any_language: false,
        flags: &[],
        choosing: "--config",
        marks: &[],
        contains: &[],
        summary: Summary::Sometimes,
        green_line: "",
        environment: &[],
        dotted_ids: false,
        has_plugins: false,
        reads_testpaths: false,
        results_in: &[],
        claims: |_, _| None,
        read: |_, _| Report::default(),
        narrow: |selection, _| selection.files.clone(),
        boundary: Boundary::Opening(|_| false),
        finds: Finds::BelowManifest,
        reports_on_stderr: false,
        fails_without_tests: false,
    };

    /// The language whose files it tests, unless that is any.
    pub fn tests_language(&self) -> Option<Language> {
        (!self.any_language).then_some(self.language)
    }

    /// The flags among these arguments that may narrow the run, though we cannot tell how.
    pub fn unsure_flags<'a>(&self, args: &'a [String]) -> impl Iterator<Item = &'a String> {
        let is_known = |name: &str| is_common_flag(name) || self.flags.iter().any(|list| listed(list, name));
        args.iter().filter(move |arg| {
            let name = arg.split('=').next().unwrap_or(arg);
            // As in `-vv` and `-n4`.
            let is_short = !name.starts_with("--") && name.get(..2).is_some_and(is_known);
            let chooses = listed(self.choosing, name) || is_short && listed(self.choosing, &name[..2]);
            chooses || name.starts_with('-') && !is_known(name) && !is_short && name.parse::<f64>().is_err()
        })
    }

    /// The output of each run. What follows the last summary stays with it.
    pub fn split<'a>(&self, output: &'a str) -> Vec<&'a str> {
        let (mut starts, mut offset, mut in_block) = (Vec::new(), 0, false);
        for raw in output.split_inclusive('\n') {
            let (line, end) = (raw.trim_end(), offset + raw.len());
            match self.boundary {
                Boundary::Opening(opens) if opens(line) => starts.push(offset),
                Boundary::Closing(closes) | Boundary::Block(closes, _) if closes(line) => {
                    starts.push(end);
                    in_block = true;
                }
                Boundary::Block(_, goes_on) if in_block && (line.is_empty() || goes_on(line)) => {
                    starts.pop();
                    starts.push(end);
                }
                _ => in_block = false,
            }
            offset = end;
        }
        if starts.is_empty() {
            return Vec::new();
        }
        if !matches!(self.boundary, Boundary::Opening(_)) {
            starts.rotate_right(1);
        }
        starts[0] = 0;
        starts.push(output.len());
        starts.windows(2).map(|pair| &output[pair[0]..pair[1]]).collect()
    }
}

/// Whether runners agree that this flag leaves no test out.
pub fn is_common_flag(flag: &str) -> bool {
    const COMMON: &str = "-- - -v -q --verbose --quiet --silent --color --colors --no-color --no-colors --coverage \
        --no-coverage --bail --ci --watch --no-watch --parallel --no-cache --offline --debug --fail-fast";
    listed(COMMON, flag.split('=').next().unwrap_or(flag))
}

/// The runner that a program and its arguments call. Asking for help or a version calls none.
pub fn claim(program: &str, args: &[String]) -> Option<(&'static Runner, Request)> {
    let (runner, mut request) = ALL.into_iter().find_map(|runner| Some((runner, (runner.claims)(program, args)?)))?;
    request.measures_coverage |=
        args.iter().any(|arg| ["--cov", "-cover", "llvm-cov"].iter().any(|it| arg.starts_with(it)));
    let only_asks = args.iter().any(|arg| matches!(arg.as_str(), "--help" | "-h" | "--version"));
    (!only_asks).then_some((runner, request))
}

/// Output as a terminal would leave it: no colours, and only the last version of a line that was redrawn.
pub fn plain(output: &str) -> String {
    let mut text = String::with_capacity(output.len());
    for line in output.lines() {
        let line = line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default();
        if line.contains('\x1b') {
            text.push_str(&strip_ansi_escapes::strip_str(line.replace('\t', " ")));
        } else {
            text.push_str(line);
        }
        text.push('\n');
    }
    text
}
