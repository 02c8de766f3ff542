//! Which of a line's output is a given check's own.

use super::Shown;
use super::pipes::{Pipe, Pipes};
use crate::checks::call::Call;
use crate::checks::recognise::{Invocation, Kind};
use smtw_base::{clock, files};
use smtw_syntax::runners::{self, Boundary, Outcome, Report, Request, Runner};
use smtw_syntax::shell::{Step, listed};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// What the host adapters put in place of output that they could not get.
const TRUNCATED: &str = "... [output truncated] ...";
const LARGEST_FILE: u64 = 16 << 20;

/// A check's share of the output.
#[derive(Default)]
pub struct Seen {
    pub text: String,
    pub report: Report,
    /// The runner whose output it is, even if the command did not name it.
    pub runner: Option<&'static Runner>,
    pub pipes: Pipes,
    /// A task runner's output does not mention its package.
    pub is_absent: bool,
}

pub struct Output<'a> {
    steps: &'a [Step],
    invocations: &'a [(usize, Invocation)],
    shown: Shown<'a>,
    /// What the host showed, without colours and without what the line's other commands printed.
    pub text: String,
    lines: usize,
}

/// The text that a step prints from its own arguments.
pub fn echoed(step: &Step) -> Vec<String> {
    let is_inline = step.args().iter().any(|arg| listed("-c -e -p", arg.text()));
    let prints = listed("echo printf Write-Output Write-Host", step.program())
        || is_inline && listed("python python3 node ruby perl", step.program());
    let words: Vec<&str> = step.args().iter().filter(|_| prints).map(|word| word.text()).collect();
    let input = step.input.as_deref().filter(|_| step.program() == "cat").map(String::from);
    Some(words.join(" ")).filter(|text| !text.is_empty()).into_iter().chain(input).collect()
}

fn read_file(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_FILE)?;
    let bytes = std::fs::read(path).ok()?;
    Some(runners::plain(&files::decode(&bytes)))
}

/// The file that holds all that a step printed.
fn log_of(step: &Step) -> Option<PathBuf> {
    let teed = || {
        let tee = step.piped_to.first().filter(|argv| argv.first().is_some_and(|program| program == "tee"))?;
        Some(step.cwd.as_ref()?.join(tee[1..].iter().find(|arg| !arg.starts_with('-'))?))
    };
    let log = step.stdout_to.clone().or_else(teed).map(|path| files::normalize(&path));
    log.filter(|path| !["/dev/stdout", "/dev/stderr", "/dev/tty"].iter().any(|shown| path == Path::new(shown)))
}

/// The files that a step shows.
fn shown_files(step: &Step) -> Vec<PathBuf> {
    let shows = listed("cat tail head grep egrep rg sed less", step.program());
    let operands = step.args().iter().filter(|word| shows && !word.text().starts_with('-'));
    operands.filter_map(|word| step.path(word)).collect()
}

impl<'a> Output<'a> {
    pub fn new(steps: &'a [Step], invocations: &'a [(usize, Invocation)], shown: Shown<'a>) -> Self {
        let plain = runners::plain(shown.output);
        let mut lines: Vec<&str> = plain.lines().collect();
        let count = lines.len();

        let mut printed: Vec<String> = steps.iter().filter(|step| step.stdout_to.is_none()).flat_map(echoed).collect();
        let mut visited = HashSet::new();
        let by_scripts = invocations.iter().filter(|(index, _)| visited.insert(*index));
        printed.extend(by_scripts.flat_map(|(_, invocation)| invocation.via.echoed.iter().cloned()));
        for text in printed {
            // Once for each time that it is printed: the runner may have said the same.
            let mut removed = HashSet::new();
            lines.reverse();
            lines.retain(|line| {
                let is_echo = line.trim().len() > 1
                    && text.contains(line.trim())
                    && (line.len() > 8 || text.trim() == line.trim());
                !(is_echo && removed.insert(*line))
            });
            lines.reverse();
        }
        let logs: Vec<PathBuf> = invocations.iter().filter_map(|(_, invocation)| log_of(&invocation.step)).collect();
        let is_written_here = |file: &PathBuf| {
            logs.contains(file)
                || steps.iter().any(|step| log_of(step).as_ref() == Some(file) && !step.input_files.is_empty())
        };
        for text in
            steps.iter().flat_map(shown_files).filter(|file| !is_written_here(file)).filter_map(|file| read_file(&file))
        {
            let theirs: HashSet<&str> = text.lines().filter(|line| !line.is_empty()).collect();
            lines.retain(|line| !theirs.contains(line));
        }
        let text = lines.iter().flat_map(|line| [*line, "\n"]).collect();
        Self { steps, invocations, shown, text, lines: count }
    }

    /// A file that this line wrote, as opposed to one left by an earlier line whose command it never reached.
    fn fresh_file(&self, path: &Path, index: usize) -> Option<String> {
        let written = clock::micros(path.metadata().and_then(|file| file.modified()).ok()?);
        let is_fresh =
            self.shown.began.map_or_else(|| !super::may_be_skipped(self.steps, index), |began| written >= began);
        is_fresh.then(|| read_file(path))?
    }

    /// Where an invocation's output can be read, and through which pipes. `true` if that is a file.
    fn source(&self, index: usize, invocation: &Invocation) -> (String, Vec<Pipe>, bool) {
        let step = &invocation.step;
        let mut pipes: Vec<Pipe> = step.piped_to.iter().filter_map(|argv| Pipe::of(argv)).collect();
        let log = log_of(step);
        if let Some(text) = log.as_ref().and_then(|log| self.fresh_file(log, index)) {
            let is_whole = step.stdout_to.is_none() || pipes.is_empty();
            return (text, if is_whole { Vec::new() } else { pipes }, true);
        }
        if let Some(log) = log.filter(|_| step.stdout_to.is_some()) {
            // The file is gone again, but a later step may have shown it.
            let shows_it = |later: &&Step| !log.exists() && shown_files(later).contains(&log);
            match self.steps.iter().skip(index).find(shows_it) {
                Some(later) => {
                    let argv: Vec<String> = later.argv.iter().map(|word| word.text().into()).collect();
                    pipes.extend([&argv].into_iter().chain(&later.piped_to).filter_map(|argv| Pipe::of(argv)));
                }
                None => return (String::new(), Vec::new(), true),
            }
        } else if step.captured {
            let later = self.steps.iter().skip(index + 1).filter(|later| listed("echo printf", later.program()));
            pipes.extend(later.flat_map(|later| &later.piped_to).filter_map(|argv| Pipe::of(argv)));
        }
        if self.text.trim_end().ends_with(TRUNCATED) {
            pipes.push(Pipe::Head(None));
        }
        (self.text.clone(), pipes, false)
    }

    pub fn seen(&self, position: usize) -> Seen {
        let (index, invocation) = &self.invocations[position];
        let (text, pipes, is_file) = self.source(*index, invocation);
        let section = invocation.via.section.as_ref().map(|section| section.cut(&text));
        let mut seen =
            Seen { pipes: Pipes::new(pipes, self.lines), is_absent: matches!(section, Some(None)), ..Seen::default() };
        seen.text = section.map_or(text, Option::unwrap_or_default);
        let Some((runner, request)) = invocation.runner() else {
            let is_only_source = !self.invocations.iter().any(|(_, other)| {
                other.runner().is_some() && other.is_suite() && other.via.section == invocation.via.section
            });
            let may_test = matches!(invocation.kind, Kind::TestScript { .. }) || !invocation.parts.is_empty();
            if let Some((runner, report)) = (is_only_source && may_test).then(|| runners::sniff(&seen.text)).flatten() {
                (seen.runner, seen.report) = (Some(runner), report);
            }
            return seen;
        };
        seen.runner = Some(runner);
        seen.report = self.share(position, runner, request, &seen, is_file);
        if is_file && seen.report.is_blank() {
            let on_stderr = (runner.read)(&self.text, request);
            let is_alone = self.peers(position, runner, false).len() == 1;
            if is_alone && (runner.reports_on_stderr || !on_stderr.closed) {
                seen.report = on_stderr;
            }
        }
        let file = request.report_file.as_ref().zip(invocation.step.cwd.as_ref()).filter(|_| !seen.report.closed);
        if let Some(xml) =
            file.filter(|_| self.shown.began.is_some()).and_then(|(file, cwd)| self.fresh_file(&cwd.join(file), *index))
        {
            // The report of an interrupted run looks whole, so it can show a failure but not a pass.
            let written = runners::junit::read(&xml);
            if written.named(Outcome::Failed) > 0 || invocation.step.status_reaches {
                seen.report = written;
            }
        }
        seen
    }

    /// The positions of the invocations whose output is mixed with this one's and looks the same.
    fn peers(&self, position: usize, runner: &Runner, same_source: bool) -> Vec<usize> {
        let own = &self.invocations[position].1;
        let is_peer = |other: &Invocation| {
            other.runner().is_some_and(|(its, request)| its.name == runner.name && !request.runs_nothing)
                && other.via.section == own.via.section
                && (!same_source || log_of(&other.step) == log_of(&own.step))
        };
        (0..self.invocations.len()).filter(|&other| other == position || is_peer(&self.invocations[other].1)).collect()
    }

    /// Reads this invocation's run among the runs of the same runner.
    fn share(&self, position: usize, runner: &Runner, request: &Request, seen: &Seen, is_file: bool) -> Report {
        let (peers, runs) = (self.peers(position, runner, true), runner.split(&seen.text));
        let read = |text: &str| (runner.read)(text, request);
        let (index, invocation) = &self.invocations[position];
        let own = peers.iter().position(|&peer| peer == position).unwrap_or(0);
        let from_the_end =
            || (runs.len() + own).checked_sub(peers.len()).map_or_else(Report::default, |at| read(runs[at]));
        let has_parts = matches!(runner.boundary, Boundary::Opening(_));
        if peers.len() == 1 {
            // Earlier summaries were printed by the tests themselves, or are left in a log.
            let succeeded = self.shown.exit == Some(0) && invocation.step.status_reaches && !has_parts;
            return if runs.len() > 1 && (succeeded || is_file) { from_the_end() } else { read(&seen.text) };
        }
        if runs.len() == peers.len() || is_file {
            return from_the_end();
        }
        let step_of = |peer: &usize| &self.invocations[*peer].1.step;
        if runs.len() < peers.len() && !runs.is_empty() && peers.iter().all(|peer| step_of(peer).piped_to.is_empty()) {
            return runs.get(own).map_or_else(Report::default, |text| read(text));
        }
        // There is no telling whose summary is whose, but a failure is one of theirs.
        let whole = read(&seen.text);
        let is_red = whole.trouble.is_some() || whole.counts.is_some_and(|counts| counts.failed > 0);
        let one_command = peers.iter().all(|&peer| self.invocations[peer].0 == *index);
        match is_red {
            true if !(self.shown.exit == Some(0) && invocation.step.status_reaches) => whole,
            false if one_command && runs.len() < peers.len() && seen.pipes.let_through(runners::Side::End, "") => {
                from_the_end()
            }
            _ => Report::default(),
        }
    }
}

/// Whether the output says that the shell or Python could not find this program.
pub fn is_missing(text: &str, call: &Call) -> bool {
    let program = &call.program;
    let endings = [
        format!("{program}: command not found"),
        format!("{program}: not found"),
        format!("command not found: {program}"),
        format!(": No module named {program}"),
        format!("{program}: No such file or directory"),
        format!("Failed to spawn: `{program}`"),
    ];
    text.lines().any(|line| endings.iter().any(|ending| line.ends_with(ending)))
}
