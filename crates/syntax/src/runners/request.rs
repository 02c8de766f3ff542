//! What a command asks of a runner, and what we would like it to ask.

use super::Filter;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The folder that it is told to work in.
    pub dir: Option<String>,
    /// Files, folders or globs. `file::name` or `file:line` picks within a file.
    pub paths: Vec<String>,
    /// `paths` are patterns, which match anywhere in a test file's path.
    pub paths_are_patterns: bool,
    /// `paths` start at the package, wherever the command ran.
    pub paths_from_package: bool,
    pub left_out: Vec<String>,
    pub filters: Vec<Filter>,
    pub packages: Vec<String>,
    pub packages_left_out: Vec<String>,
    pub all_packages: bool,
    /// It only lists, collects or compiles.
    pub runs_nothing: bool,
    /// It goes on after a failure, so the last summary does not speak for the others.
    pub keeps_going: bool,
    pub updates_snapshots: bool,
    /// A test file that is run as a program, which may well run no test and exit 0.
    pub run_as_script: bool,
    /// Its last flag would take a further word as its value.
    pub ends_in_open_flag: bool,
    /// Its `-v` takes a level.
    pub takes_verbosity: bool,
    /// It exits 0 even when a test fails.
    pub status_says_nothing: bool,
    /// A JUnit XML file that it writes.
    pub report_file: Option<String>,
    pub features: Features,
    /// It runs the binaries that an earlier build left.
    pub skips_build: bool,
    pub measures_coverage: bool,
    /// It is told to print something other than its usual summary.
    pub has_other_reporter: bool,
}

/// The Cargo features or Go build tags that a run had on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Features {
    /// As they were typed, so perhaps `crate/feature`.
    pub named: Vec<String>,
    pub all: bool,
    pub no_default: bool,
    /// The runner's arguments were not seen, so any may have been on.
    pub unknown: bool,
}

impl Features {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// From the arguments of `cargo` or `go`.
    pub fn of(args: &[String]) -> Self {
        let args = super::Args::parse_single_dash(args, "-F --features -tags --tags");
        let names = |list: String| list.split([',', ' ']).map(String::from).collect::<Vec<_>>();
        let named = args.values("-F --features -tags --tags").flat_map(names).filter(|name| !name.is_empty());
        Self {
            named: named.collect(),
            all: args.has("--all-features"),
            no_default: args.has("--no-default-features"),
            unknown: false,
        }
    }
}

/// Which tests of a check to run. Empty lists mean all of them.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub files: Vec<String>,
    pub names: Vec<String>,
    /// Ask the runner to name every test that it runs.
    pub per_test: bool,
}

impl Selection {
    /// `flag` with a regular expression that matches any of the names, if there are names.
    pub(super) fn pattern(&self, flag: &str) -> Option<String> {
        let escaped: Vec<String> = self.names.iter().map(|name| escape(name)).collect();
        (!escaped.is_empty()).then(|| format!("{flag}={}", escaped.join("|")))
    }

    /// The usual shape: a flag that lists every test, a pattern for the names, and then the files.
    pub(super) fn arguments(&self, listing: &str, name_flag: &str) -> Vec<String> {
        let listing = (self.per_test && !listing.is_empty()).then(|| listing.to_owned());
        listing.into_iter().chain(self.pattern(name_flag)).chain(self.files.iter().cloned()).collect()
    }
}

/// JavaScript refuses the needless escapes that `regex_lite::escape` makes.
fn escape(name: &str) -> String {
    name.chars().flat_map(|c| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
