//! Which checks a project has, which of them a command runs, and what a run showed.

use crate::project::Project;
use crate::runners::{Counts, TestResult};
use crate::shell::Step;
use crate::util::process;
use serde::{Deserialize, Serialize};

/// A `[[check]]` in the config.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declared {
    pub name: String,
    pub run: String,
    #[serde(default)]
    pub paths: Vec<String>,
}

/// Something that a change can owe: declared, or detected from the project's files.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub run: String,
    /// Where to run it, from the root. Empty for the root.
    pub dir: String,
    pub declared: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    /// A test failed, or the code did not compile or import.
    Failed,
    /// The runner is missing, or refused its arguments.
    CouldNotStart,
    /// No tests, all skipped, or only collected.
    NothingRan,
    /// Masked, cut off, timed out: neither a pass nor a failure.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strength {
    /// A known runner, or a declared check.
    Tests,
    /// The project's `test` script, with a runner that we do not know.
    TestScript,
    /// A build or a validator.
    Build,
    /// A run of a script, which says something about that script alone.
    Script,
}

/// What one run of one check showed. It is stored in the ledger, so it holds no absolute path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub command: String,
    /// Where it ran, from the root. Empty for the root.
    pub dir: String,
    pub strength: Strength,
    pub verdict: Verdict,
    /// What narrowed it: paths from the root, ids and filters. Empty for a whole run.
    pub selectors: Vec<String>,
    pub counts: Option<Counts>,
    /// The tests that the output names: every failure, and the others where the runner lists them.
    pub tests: Vec<TestResult>,
    /// `tests` holds every test that ran.
    pub lists_all_tests: bool,
    /// It was told to record snapshots anew.
    pub updates_snapshots: bool,
    /// The host that it ran on over `ssh`.
    pub remote: Option<String>,
    /// It ran in a container that did not mount the project, so it saw only what the image was built from.
    pub in_unmounted_container: bool,
}

impl Run {
    /// Whether this run is one of `check`, for a change to the file at `path`. It need not have passed.
    pub fn serves(&self, check: &Check, path: &str) -> bool {
        todo!()
    }

    /// Whether a change to this file could change the run's result.
    pub fn reaches(&self, path: &str) -> bool {
        todo!()
    }

    /// Whether it ran tests from this file, which may be a source file that has tests inline.
    pub fn ran_file(&self, test_file: &str) -> bool {
        todo!()
    }

    /// Whether it would have run a test that an earlier run reported.
    pub fn reran(&self, test: &TestResult) -> bool {
        todo!()
    }

    /// Why it is no pass, in a few words.
    pub fn why_not(&self, lang: crate::util::lang::Lang) -> String {
        todo!()
    }
}

/// A check that a step is about to run.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub strength: Strength,
}

/// What the host told us of a finished line.
#[derive(Clone, Copy, Debug)]
pub struct Shown<'a> {
    /// The line's status. `None` if the host cannot tell, or the line was cut short.
    pub exit: Option<i32>,
    pub output: &'a str,
}

/// The checks that a step runs, through scripts and task runners. It may read manifests, and never spawns or walks.
pub fn recognise(project: &Project, step: &Step) -> Vec<Invocation> {
    todo!()
}

/// The runs that a finished line made. Each invocation comes with the index of its step in `steps`, and so does each run.
pub fn judge(
    project: &Project,
    steps: &[Step],
    invocations: &[(usize, Invocation)],
    shown: Shown,
) -> Vec<(usize, Run)> {
    todo!()
}

/// The checks of one project, detected on demand.
pub struct Catalogue<'a> {
    project: &'a Project,
    files: &'a [&'a str],
}

impl<'a> Catalogue<'a> {
    /// `files`: every file of the project, from the root, in no particular order.
    pub fn new(project: &'a Project, files: &'a [&'a str]) -> Self {
        Self { project, files }
    }

    /// Every check that a change to this file owes. Empty if none exists.
    pub fn owed_by(&self, path: &str) -> Vec<Check> {
        todo!()
    }

    /// The same, with the checks that say `when = "settle"`.
    pub fn owed_at_settle_by(&self, path: &str) -> Vec<Check> {
        todo!()
    }

    /// The test files that are named after this file; itself, if it is one.
    pub fn tests_named_after(&self, path: &str) -> Vec<String> {
        todo!()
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

impl Check {
    /// The line to type at the root, narrowed as far as the runner allows.
    pub fn command(&self, project: &Project, selection: &Selection) -> String {
        todo!()
    }
}

/// The one way to run a check: `line` at the root, judged as a hook would judge it. A line that runs
/// nothing we know gives one run, judged by its status. For a scratch copy, pass a project with that root.
pub fn execute(
    project: &Project,
    line: &str,
    env: &[(String, String)],
    options: &process::Options,
) -> std::io::Result<(Vec<Run>, process::Finished)> {
    todo!()
}

/// Whether the path is that of a test file, by the conventions of the runners.
pub fn is_test_file(path: &str) -> bool {
    todo!()
}
