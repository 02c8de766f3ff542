//! Running a project's tests under its language's usual coverage tool.
//!
//! Such a run is a measurement, and never evidence of a pass: it sets the project's own coverage floor aside.

use super::Coverage;
use super::recipes;
use super::reports::{self, Report};
use crate::change;
use crate::output::telling_line;
use anyhow::{Result, ensure};
use serde::Serialize;
use smtw_base::language::Language;
use smtw_base::process::{Ending, Finished, Options};
use smtw_base::redact::redact;
use smtw_base::text::quote;
use smtw_base::{clock, files};
use smtw_project::Project;
use smtw_project::checks::{self, Catalogue, Check, Run};
use smtw_syntax::runners::Runner;
use std::collections::BTreeSet;
use std::env;
use std::path::Path;

const BY_HAND: &str = "have it write lcov.info or coverage.xml";

/// One attempt to make a report.
#[derive(Clone, Debug, Serialize)]
pub struct Attempt {
    pub command: String,
    /// Why there is no report.
    pub problem: Option<String>,
    pub failed_tests: u32,
}

impl Attempt {
    fn failed(command: &str, problem: String) -> Self {
        Self { command: redact(command).into(), problem: Some(problem), failed_tests: 0 }
    }
}

/// What `verify --coverage` found.
#[derive(Debug, Serialize)]
pub struct Measurement {
    pub attempts: Vec<Attempt>,
    #[serde(flatten)]
    pub coverage: Coverage,
}

impl Measurement {
    pub fn describe(&self) -> Vec<String> {
        let failed = |Attempt { command, problem, failed_tests }: &Attempt| match problem {
            Some(problem) => Some(format!("no coverage from `{command}`: {problem}")),
            None => (*failed_tests > 0).then(|| format!("while `{command}` was measured, {failed_tests} failed")),
        };
        let mut lines: Vec<String> = self.attempts.iter().filter_map(failed).chain(self.coverage.describe()).collect();
        if lines.is_empty() {
            lines.push("no source file has changed, so there is no line to name".into());
        }
        lines
    }
}

/// Measures the whole of each check that these files owe; with no source among them, every check.
/// `before` is told each check's command, and may refuse it.
pub fn measure(
    project: &Project,
    changed: &[String],
    options: &Options,
    before: &mut dyn FnMut(&str) -> Result<()>,
) -> Result<Vec<Attempt>> {
    let (all, _) = change::list_files(project);
    let paths: Vec<&str> = all.iter().map(String::as_str).collect();
    let catalogue = Catalogue::new(project, &paths);
    let is_source = |path: &&String| Language::of_source(path).is_some();
    let sources = if changed.iter().any(|path| is_source(&path)) { changed } else { &all }.iter().filter(is_source);
    let checks: BTreeSet<Check> = sources.flat_map(|path| catalogue.owed_by(path)).filter(Check::is_suite).collect();

    let mut attempts = Vec::new();
    let mut seen = BTreeSet::new();
    for check in checks {
        let command = check.command(project, &Default::default());
        let starts = check.runner_starts(project);
        let script = Suite { project, runner: None, dir: &check.dir, env: &[], line: &check.run, options };
        let mut tools: Vec<Suite> = starts
            .iter()
            .map(|it| Suite { runner: Some(it.runner), dir: &it.dir, env: &it.env, line: &it.line, ..script })
            .collect();
        // c8 measures whatever a package's own test script starts.
        if tools.is_empty() && project.root.join(&check.dir).join("package.json").is_file() {
            tools.push(script);
        }
        if tools.is_empty() {
            attempts.push(Attempt::failed(&command, format!("it starts no runner that smtw can measure; {BY_HAND}")));
        }
        for suite in tools.iter().filter(|suite| seen.insert((suite.dir.to_owned(), suite.line.to_owned()))) {
            before(&command)?;
            attempts.push(suite.measure()?);
        }
    }
    Ok(attempts)
}

/// One start of a test runner.
#[derive(Clone, Copy)]
struct Suite<'a> {
    project: &'a Project,
    /// `None` for a package's test script that leads to none that we know.
    runner: Option<&'static Runner>,
    dir: &'a str,
    env: &'a [(String, String)],
    /// The runner's own command, without the scripts that lead to it.
    line: &'a str,
    options: &'a Options,
}

impl Suite<'_> {
    /// Stores a report, or says why there is none.
    fn measure(&self) -> Result<Attempt> {
        let folder = tempfile::Builder::new().prefix("smtw-coverage-").tempdir()?;
        let out = folder.path().join("report");
        std::fs::create_dir(&out)?;
        let runner = self.runner.map_or("it", |runner| runner.name);
        let has_pytest_cov =
            runner == "pytest" && self.run(&format!("{} --help", self.line), &out)?.1.output.contains("--cov-report");
        let Some(recipe) = recipes::recipe(self.runner, self.line, &out, has_pytest_cov) else {
            return Ok(Attempt::failed(self.line, format!("smtw knows no coverage tool for {runner}; {BY_HAND}")));
        };
        let began = clock::file_now();
        let mut first_error = None;
        let mut failed_tests = 0;
        for line in &recipe.lines {
            let (runs, finished) = self.run(line, &out)?;
            if finished.ending == Ending::TimedOut {
                return Ok(Attempt::failed(self.line, "it ran longer than --timeout allows".into()));
            }
            failed_tests += runs.iter().filter_map(|run| Some(run.counts?.failed)).max().unwrap_or(0);
            if finished.ending != Ending::Exited(0) {
                first_error.get_or_insert(finished.output);
            }
        }
        let command = redact(self.line).into_owned();
        let text = files::read_text(&out.join(recipes::REPORT)).unwrap_or_default();
        let Some(report) = Report::made(self.project, self.dir, &command, began, &text) else {
            let seen = first_error.map(|output| format!(" ({})", telling_line(&output))).unwrap_or_default();
            let problem = format!("it wrote no report on the project's files{seen}. Measuring needs {}", recipe.needs);
            return Ok(Attempt::failed(self.line, problem));
        };
        reports::store(self.project, report)?;
        Ok(Attempt { command, problem: None, failed_tests })
    }

    fn run(&self, line: &str, out: &Path) -> Result<(Vec<Run>, Finished)> {
        // A package manager would have put these on the path for its script.
        let here = self.project.root.join(self.dir);
        let installed = here.ancestors().map(|folder| folder.join("node_modules/.bin")).filter(|bin| bin.is_dir());
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(installed.chain(env::split_paths(&inherited)))?;
        let mut variables = self.env.to_vec();
        variables.push(("PATH".into(), path.to_string_lossy().into_owned()));
        variables.push(("COVERAGE_FILE".into(), out.join("data").to_string_lossy().into_owned()));
        let line = if self.dir.is_empty() { line.to_owned() } else { format!("cd {} && {line}", quote(self.dir)) };
        let options = Options { timeout: self.options.timeout, ..Options::default() };
        let (runs, finished) = checks::execute(self.project, &line, &variables, &options)?;
        ensure!(finished.ending != Ending::Interrupted, "interrupted");
        Ok((runs, finished))
    }
}
