//! What a command asks of a runner, and what we would like it to ask.

use super::Filter;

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
