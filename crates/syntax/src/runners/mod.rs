//! Test runners: how each is called, what it prints, and how to narrow it. Nothing here touches the disk.
//!
//! To add one, write a file with a [`Runner`] and list it in [`ALL`]. See `docs/evidence.md`.

pub mod args;
mod filter;
mod report;
mod request;

mod bun;
mod cargo;
mod ctest;
mod deno;
mod dotnet;
mod go;
mod gradle;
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
mod tap;
mod tox;
mod unittest;
mod vitest;

pub use args::Args;
pub use filter::Filter;
pub use report::{Counts, Named, Outcome, Report, Side, TestResult, Trouble, tally};
pub use request::{Request, Selection};
pub use smtw_base::language::Language;
pub use smtw_base::test_files::is_test_file;

pub static ALL: [&Runner; 22] = [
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
    &tap::RUNNER,
];

#[derive(Debug)]
pub struct Runner {
    /// Stored in the ledger, so it never changes.
    pub name: &'static str,
    pub language: Language,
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
        claims: |_, _| None,
        read: |_, _| Report::default(),
        narrow: |selection, _| selection.files.clone(),
        boundary: Boundary::Opening(|_| false),
        finds: Finds::BelowManifest,
        reports_on_stderr: false,
        fails_without_tests: false,
    };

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

/// The runner that a program and its arguments call. Asking for help or a version calls none.
pub fn claim(program: &str, args: &[String]) -> Option<(&'static Runner, Request)> {
    let found = ALL.into_iter().find_map(|runner| Some((runner, (runner.claims)(program, args)?)))?;
    let only_asks = args.iter().any(|arg| matches!(arg.as_str(), "--help" | "-h" | "--version"));
    (!only_asks).then_some(found)
}

/// Reads the output of a runner that we could not see called, by its closing summary or as TAP or JUnit XML.
pub fn sniff(output: &str) -> Option<(&'static Runner, Report)> {
    let read = ALL.into_iter().map(|runner| (runner, (runner.read)(output, &Request::default())));
    read.into_iter().find(|(_, report)| report.closed && report.counts.is_some())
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
