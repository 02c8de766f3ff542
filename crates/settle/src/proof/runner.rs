//! Running commands in the real tree, each at most once, and keeping the record of them.

use super::scratch_check;
use crate::output;
use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde::{Deserialize, Serialize};
use smtw_base::lang::Lang;
use smtw_base::process::{Ending, Finished, Options};
use smtw_base::redact::redact;
use smtw_base::text::one_line;
use smtw_project::Project;
use smtw_project::checks::{self, Check, Run, Verdict};
use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::rc::Rc;
use std::time::Duration;

/// The record of runs that settling shares with the done gate.
pub trait RunRecorder {
    /// A whole pass of the check, naming every test, that saw the tree as it is now.
    fn recall(&mut self, check: &Check, owed_by: &[String]) -> Option<Run>;

    /// Runs a line in the real tree, and records what it showed.
    fn run(&mut self, project: &Project, line: &str, options: &Options) -> Result<(Vec<Run>, Finished)>;
}

/// Believes nothing that was recorded, and records nothing.
pub struct Unrecorded;

impl RunRecorder for Unrecorded {
    fn recall(&mut self, _: &Check, _: &[String]) -> Option<Run> {
        None
    }

    fn run(&mut self, project: &Project, line: &str, options: &Options) -> Result<(Vec<Run>, Finished)> {
        Ok(checks::execute(project, line, &[], options)?)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandRecord {
    pub command: String,
    pub passed: bool,
    pub milliseconds: u64,
    /// A pass that was already on record.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reused: bool,
}

pub struct Executed {
    pub runs: Vec<Run>,
    pub finished: Finished,
}

pub struct Runner<'a> {
    project: &'a Project,
    recorder: &'a mut dyn RunRecorder,
    shows_progress: bool,
    /// What has run, by its line.
    pub done: BTreeMap<String, Rc<Executed>>,
    pub log: Vec<CommandRecord>,
}

impl<'a> Runner<'a> {
    pub fn new(project: &'a Project, recorder: &'a mut dyn RunRecorder, shows_progress: bool) -> Self {
        Self { project, recorder, shows_progress, done: BTreeMap::new(), log: Vec::new() }
    }

    pub fn run(&mut self, line: &str) -> Result<Rc<Executed>> {
        if let Some(done) = self.done.get(line) {
            return Ok(done.clone());
        }
        let _step = self.step(&format!("running {}", one_line(&redact(line), 100)));
        let options = Options { timeout: Some(self.project.config.settle.timeout()), ..Options::default() };
        let (runs, finished) =
            self.recorder.run(self.project, line, &options).with_context(|| format!("could not run `{line}`"))?;
        ensure!(finished.ending != Ending::Interrupted, "interrupted");
        Ok(self.keep(line, line, Executed { runs, finished }, false))
    }

    /// A whole run of a check. It also answers for the check's plain command, so that the suite runs once.
    pub fn run_check(&mut self, check: &Check, owed_by: &[String], line: &str) -> Result<Rc<Executed>> {
        let executed = match self.recorder.recall(check, owed_by) {
            Some(run) => {
                let finished = Finished {
                    ending: Ending::Exited(0),
                    output: String::new(),
                    stderr: String::new(),
                    took: Duration::ZERO,
                };
                self.keep(line, &run.command.clone(), Executed { runs: vec![run], finished }, true)
            }
            None => self.run(line)?,
        };
        self.done.insert(check.command(self.project, &Default::default()), executed.clone());
        Ok(executed)
    }

    fn keep(&mut self, line: &str, shown: &str, executed: Executed, reused: bool) -> Rc<Executed> {
        let milliseconds = executed.finished.took.as_millis() as u64;
        self.log.push(CommandRecord { command: redact(shown).into(), passed: executed.passed(), milliseconds, reused });
        self.done.entry(line.to_owned()).or_insert(Rc::new(executed)).clone()
    }

    /// Shows what is going on until the result is dropped: a spinner on a terminal, else one line.
    pub fn step(&self, what: &str) -> Option<ProgressBar> {
        if self.shows_progress && !std::io::stderr().is_terminal() {
            eprintln!("{what}");
        } else if self.shows_progress {
            let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").ok()?;
            let spinner = ProgressBar::new_spinner().with_style(style).with_message(what.to_owned());
            spinner.enable_steady_tick(Duration::from_millis(120));
            return Some(spinner);
        }
        None
    }
}

impl Executed {
    pub fn passed(&self) -> bool {
        scratch_check::passed(&self.runs, &self.finished)
    }

    pub fn why_not(&self, lang: Lang) -> String {
        let seconds = self.finished.took.as_secs();
        let told = self
            .runs
            .iter()
            .find(|run| run.verdict != Verdict::Passed && (run.counts.is_some() || run.verdict != Verdict::Failed));
        match (self.finished.ending, told) {
            (Ending::TimedOut, _) => say!(lang, "timed out after {seconds} s", "{seconds}초 뒤 시간 초과"),
            (_, Some(run)) => run.why_not(lang),
            (Ending::Exited(code), _) => say!(lang, "exit {code}", "종료 코드 {code}"),
            _ => say!(lang, "ended by a signal", "시그널로 종료됨"),
        }
    }

    /// The line of its output that is most worth showing.
    pub fn hint(&self) -> String {
        if self.finished.output.trim().is_empty() { String::new() } else { output::telling_line(&self.finished.output) }
    }
}
