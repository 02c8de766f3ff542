//! Running a project's tests under its language's usual coverage tool.
//!
//! Such a run is a measurement, and never evidence of a pass: it sets the project's own coverage floor aside.

use super::Coverage;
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
use smtw_project::checks::{self, Catalogue, Check};
use smtw_syntax::runners::Runner;
use std::collections::BTreeSet;
use std::env;
use std::path::Path;

/// One attempt to make a report.
#[derive(Clone, Debug, Serialize)]
pub struct Attempt {
    pub command: String,
    /// Why there is no report.
    pub problem: Option<String>,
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
        let failed = |it: &Attempt| Some(format!("no coverage from `{}`: {}", it.command, it.problem.as_ref()?));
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
            let problem = "it starts no test runner that smtw can measure; have it write lcov.info or coverage.xml";
            attempts.push(Attempt { command: redact(&command).into(), problem: Some(problem.into()) });
        }
        for suite in tools.iter().filter(|suite| seen.insert((suite.dir.to_owned(), suite.line.to_owned()))) {
            before(&command)?;
            attempts.push(Attempt { command: redact(suite.line).into(), problem: suite.measure()? });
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

/// The lines that make a report, and what they need if they do not.
struct Recipe {
    lines: Vec<String>,
    needs: &'static str,
}

impl Suite<'_> {
    /// Stores a report, or says why there is none.
    fn measure(&self) -> Result<Option<String>> {
        let folder = tempfile::Builder::new().prefix("smtw-coverage-").tempdir()?;
        let out = folder.path().join("report");
        std::fs::create_dir(&out)?;
        let Some(recipe) = self.recipe(&out)? else {
            let runner = self.runner.map_or("it", |runner| runner.name);
            return Ok(Some(format!(
                "smtw knows no coverage tool for {runner}; have it write lcov.info or coverage.xml"
            )));
        };
        let began = clock::file_now();
        let mut first_failure = None;
        for line in &recipe.lines {
            let finished = self.run(line, &out)?;
            if finished.ending == Ending::TimedOut {
                return Ok(Some("it ran longer than --timeout allows".into()));
            }
            if finished.ending != Ending::Exited(0) {
                first_failure.get_or_insert(finished.output);
            }
        }
        let text = files::read_text(&out.join("lcov.info")).unwrap_or_default();
        let Some(report) = Report::made(self.project, self.dir, &redact(self.line), began, &text) else {
            let seen = first_failure.map(|output| format!(" ({})", telling_line(&output))).unwrap_or_default();
            return Ok(Some(format!("it wrote no report{seen}. Measuring it needs {}", recipe.needs)));
        };
        reports::store(self.project, report)?;
        Ok(None)
    }

    fn run(&self, line: &str, out: &Path) -> Result<Finished> {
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
        let (_, finished) = checks::execute(self.project, &line, &variables, &options)?;
        ensure!(finished.ending != Ending::Interrupted, "interrupted");
        Ok(finished)
    }

    /// Every recipe writes `lcov.info` in `out`, though Go's holds its own format.
    fn recipe(&self, out: &Path) -> Result<Option<Recipe>> {
        let line = self.line;
        let dir = quote(&out.to_string_lossy()).into_owned();
        let file = quote(&out.join("lcov.info").to_string_lossy()).into_owned();
        let one = |line: String, needs| Some(Recipe { lines: vec![line], needs });
        Ok(match self.runner.map_or("", |runner| runner.name) {
            "pytest" if self.run(&format!("{line} --help"), out)?.output.contains("--cov-report") => {
                one(format!("{line} --cov=. --cov-report=lcov:{file} --cov-fail-under=0"), "pytest-cov 4 or later")
            }
            "pytest" | "unittest" => coverage_py(line, &file),
            "jest" => one(
                format!("{line} --coverage --coverageReporters=lcovonly --coverageDirectory={dir}"),
                "Jest's own coverage",
            ),
            "vitest" => one(
                format!(
                    "{line} --coverage.enabled --coverage.reportOnFailure --coverage.reporter=lcovonly \
                     --coverage.reportsDirectory={dir}"
                ),
                "@vitest/coverage-v8 or @vitest/coverage-istanbul",
            ),
            "bun" => one(format!("{line} --coverage --coverage-reporter=lcov --coverage-dir={dir}"), "a newer Bun"),
            "node" if word_at(line, "--test").is_some() => node(line, &file),
            "deno" | "playwright" => None,
            _ if self.runner.is_none_or(|runner| runner.language == Language::JavaScript) => {
                let data = quote(&out.join("data").to_string_lossy()).into_owned();
                let c8 = format!("c8 --reporter=lcovonly --reports-dir={dir} --temp-directory={data}");
                one(format!("{c8} {}", without_assignments(line)), "c8")
            }
            "go" => one(format!("{line} -coverprofile={file} -coverpkg=./..."), "`go test`"),
            "cargo" | "nextest" => llvm_cov(line, &file),
            _ => None,
        })
    }
}

/// Where a whole word starts in a line.
fn word_at(line: &str, word: &str) -> Option<usize> {
    let is_whole = |&at: &usize| {
        let after = &line[at + word.len()..];
        (at == 0 || line[..at].ends_with([' ', '/'])) && (after.is_empty() || after.starts_with(' '))
    };
    line.match_indices(word).map(|(at, _)| at).find(is_whole)
}

/// The variables of a step are passed apart from its line.
fn without_assignments(line: &str) -> &str {
    match line.split_once(' ') {
        Some((first, rest)) if first.contains('=') && !first.contains(['"', '\'']) => without_assignments(rest),
        _ => line,
    }
}

/// Runs coverage.py from the same environment as the tests.
fn coverage_py(line: &str, file: &str) -> Option<Recipe> {
    let (coverage, tests) = if let Some(at) = word_at(line, "-m pytest").or(word_at(line, "-m unittest")) {
        (format!("{}-m coverage", &line[..at]), line[at..].to_owned())
    } else if let Some(at) = word_at(line, "pytest") {
        (format!("{}coverage", &line[..at]), format!("-m {}", &line[at..]))
    } else {
        let script = line.split(' ').find(|word| word.ends_with(".py"))?;
        let at = word_at(line, script).filter(|&at| at > 0)?;
        (format!("{}-m coverage", &line[..at]), line[at..].to_owned())
    };
    let lines = vec![
        format!("{coverage} run --source=. --parallel-mode {tests}"),
        format!("{coverage} combine"),
        format!("{coverage} lcov --ignore-errors -o {file}"),
    ];
    Some(Recipe { lines, needs: "pytest-cov, or coverage 6.3 or later, beside the tests' Python" })
}

/// Node pairs reporters with destinations in order, and reads no flag after the first file.
fn node(line: &str, file: &str) -> Option<Recipe> {
    let (head, tail) = line.split_at(word_at(line, "--test")?);
    let lacks_destination = line.contains("--test-reporter") && !line.contains("--test-reporter-destination");
    let ours = format!("--test-reporter=lcov --test-reporter-destination={file}");
    let theirs = "--test-reporter-destination=stdout";
    let reporters = match (lacks_destination, head.contains("--test-reporter")) {
        (true, true) => format!("{theirs} {ours}"),
        (true, false) => format!("{ours} {theirs}"),
        (false, _) => ours,
    };
    let line = format!("{head}--experimental-test-coverage {reporters} {tail}");
    Some(Recipe { lines: vec![line], needs: "Node 20.11 or later" })
}

fn llvm_cov(line: &str, file: &str) -> Option<Recipe> {
    let (runner, subcommand) =
        if word_at(line, "nextest run").is_some() { ("nextest run", " nextest") } else { ("test", "") };
    let at = word_at(line, runner)?;
    let flags = format!("--lcov --output-path {file} --ignore-run-fail");
    let line = format!("{}llvm-cov{subcommand} {flags}{}", &line[..at], &line[at + runner.len()..]);
    Some(Recipe { lines: vec![line], needs: "cargo-llvm-cov and the llvm-tools component" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tool_is_put_where_the_runner_was() {
        let first = |recipe: Option<Recipe>| recipe.unwrap().lines.remove(0);
        for (line, start) in [
            ("uv run python -m pytest -q", "uv run python -m coverage run --source=. --parallel-mode -m pytest -q"),
            (".venv/bin/pytest tests", ".venv/bin/coverage run --source=. --parallel-mode -m pytest tests"),
            ("python3 manage.py test", "python3 -m coverage run --source=. --parallel-mode manage.py test"),
        ] {
            assert_eq!(first(coverage_py(line, "F")), start);
        }
        assert_eq!(
            first(llvm_cov("cargo test -p a -- b", "F")),
            "cargo llvm-cov --lcov --output-path F --ignore-run-fail -p a -- b"
        );
        assert_eq!(
            first(node("node --test --test-reporter=dot a", "F")),
            "node --experimental-test-coverage --test-reporter=lcov --test-reporter-destination=F \
             --test-reporter-destination=stdout --test --test-reporter=dot a"
        );
    }
}
