//! The mutation probe: do the tests notice when the code is made slightly wrong?

use super::scratch::ScratchCopy;
use super::scratch_check;
use crate::change;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use smtw_base::files;
use smtw_base::process::Ending;
use smtw_project::Project;
use smtw_project::checks::{self, Strength, Verdict};
use smtw_project::config::settle::Budget;
use smtw_syntax::runners::Outcome;
use smtw_syntax::testmodel::{self, Mutant};
use std::collections::btree_map::{BTreeMap, Entry};
use std::time::{Duration, Instant};

/// Lines of one file to mutate.
#[derive(Clone, Debug)]
pub struct Target {
    pub path: String,
    /// Counted from one. `None` means all of them.
    pub lines: Option<Vec<usize>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Probe {
    pub killed: usize,
    pub survivors: Vec<Survivor>,
    /// Mutants that did not build, and so say nothing about the tests.
    pub unviable: usize,
    /// Mutants that the time did not allow.
    pub untried: usize,
    /// Why the scratch copy was no fair trial. The counts then show nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfair: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Survivor {
    pub file: String,
    pub line: usize,
    pub diff: String,
}

enum Fate {
    Killed,
    Survived,
    Unviable,
}

struct Candidate {
    path: String,
    original: String,
    mutant: Mutant,
}

/// Runs `command` against mutants of the targets, in a scratch copy of the project.
pub fn probe(project: &Project, targets: &[Target], command: &str, budget: Budget) -> Result<Probe> {
    let (paths, _) = change::list_files(project);
    let tests: Vec<&str> = paths.iter().map(String::as_str).filter(|path| checks::is_test_file(path)).collect();
    let mut copy = ScratchCopy::new(project, &paths)?;
    let commands = [command.to_owned()];
    let mut control = Duration::ZERO;
    if let Some(why) = scratch_check::control(&copy, command, project.config.settle.timeout(), &mut control)? {
        return Ok(Probe { unfair: Some(why), ..Probe::default() });
    }
    Mutants::of(project, targets, budget).try_in(
        &mut copy,
        project,
        &Detectors { commands: &commands, tests: &tests, control, whole: &[] },
    )
}

/// What has to notice a mutant. The commands are known to pass in the untouched copy.
pub struct Detectors<'a> {
    pub commands: &'a [String],
    /// The test files that they run.
    pub tests: &'a [&'a str],
    /// How long the slowest took there.
    pub control: Duration,
    /// For what those let live: each whole check, with the files that owe it. These have not been tried in the copy.
    pub whole: &'a [(String, &'a [String])],
}

pub struct Mutants {
    candidates: Vec<Candidate>,
    budget: Budget,
}

impl Mutants {
    /// Each file's most telling mutant comes before any file's second.
    pub fn of(project: &Project, targets: &[Target], budget: Budget) -> Self {
        let mut ranked = Vec::new();
        for Target { path, lines } in targets {
            let Ok(original) = files::read_text(&project.root.join(path)) else { continue };
            let lines = lines.clone().unwrap_or_else(|| (1..=original.lines().count()).collect());
            let mutants = testmodel::mutants(path, &original, &lines).into_iter().take(budget.mutants);
            ranked.extend(
                mutants.map(|mutant| Candidate { path: path.clone(), original: original.clone(), mutant }).enumerate(),
            );
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        Self { candidates: ranked.into_iter().map(|(_, candidate)| candidate).take(budget.mutants).collect(), budget }
    }

    pub fn is_empty(&self) -> bool {
        self.candidates.is_empty()
    }

    pub fn try_in(&self, copy: &mut ScratchCopy, project: &Project, detectors: &Detectors) -> Result<Probe> {
        let started = Instant::now();
        let timeout = patience(detectors.control);
        let mut whole_took = BTreeMap::new();
        let mut probe = Probe::default();
        let mut noticed_in = Vec::new();
        for Candidate { path, original, mutant } in &self.candidates {
            if started.elapsed() >= self.budget.time {
                probe.untried += 1;
                continue;
            }
            copy.reset()?;
            copy.write(path, mutant.source.as_bytes())?;
            let mut outcome = fate(copy, path, detectors.commands, timeout)?;
            let owed = detectors.whole.iter().filter(|(_, files)| files.contains(path));
            for (command, _) in owed.filter(|(command, _)| !detectors.commands.contains(command)) {
                if !matches!(outcome, Fate::Survived) {
                    break;
                }
                let took = match whole_took.entry(command) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(unknown) => {
                        let mut took = Duration::ZERO;
                        copy.reset()?;
                        let unfair = scratch_check::control(copy, command, project.config.settle.timeout(), &mut took)?;
                        if unfair.is_some() {
                            return Ok(Probe { unfair, ..probe });
                        }
                        copy.write(path, mutant.source.as_bytes())?;
                        *unknown.insert(took)
                    }
                };
                outcome = fate(copy, path, std::slice::from_ref(command), patience(took))?;
            }
            match outcome {
                Fate::Killed => {
                    probe.killed += 1;
                    noticed_in.push(path);
                }
                Fate::Unviable => probe.unviable += 1,
                Fate::Survived => {
                    let diff = change::unified_diff(path, original, &mutant.source, 1);
                    probe.survivors.push(Survivor { file: path.clone(), line: mutant.line, diff });
                }
            }
        }
        let unnoticed = probe.survivors.iter().map(|survivor| &survivor.file).filter(|file| !noticed_in.contains(file));
        let suspects = scratch_check::imported(project, detectors.tests, unnoticed);
        probe.unfair = scratch_check::leak(copy, &suspects, detectors.commands, timeout)?;
        Ok(probe)
    }
}

/// A mutant may loop for ever. A busy machine must not look like one.
fn patience(usual: Duration) -> Duration {
    usual * 5 + Duration::from_secs(10)
}

fn fate(copy: &ScratchCopy, path: &str, commands: &[String], timeout: Duration) -> Result<Fate> {
    for command in commands {
        let (runs, finished) = copy.execute(command, timeout)?;
        if scratch_check::passed(&runs, &finished) {
            continue;
        }
        let a_test_failed = runs.iter().any(|run| {
            run.strength != Strength::Tests && run.verdict == Verdict::Failed
                || run.counts.is_some_and(|counts| counts.failed > 0)
                || run.tests.iter().any(|test| test.outcome == Outcome::Failed)
        });
        let is_compiled = [".rs", ".go", ".java"].iter().any(|ending| path.ends_with(ending));
        let unviable = is_compiled && !a_test_failed && finished.ending != Ending::TimedOut;
        return Ok(if unviable { Fate::Unviable } else { Fate::Killed });
    }
    Ok(Fate::Survived)
}
