//! Which of a line's output is a given check's own.

use super::Shown;
use super::pipes::{Pipe, Pipes};
use crate::checks::call::{Call, is_incidental};
use crate::checks::recognise::Invocation;
use smtw_base::{clock, files};
use smtw_syntax::runners::{self, Boundary, Outcome, Report, Request, Runner, Side};
use smtw_syntax::shell::{Step, listed};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// What the host adapters put in place of output that they could not get.
const TRUNCATED: &str = "... [output truncated] ...";
/// Of a larger log, only this much of the end is read.
const LARGEST_FILE: u64 = 16 << 20;

/// A check's share of the output.
#[derive(Default)]
pub struct Seen {
    pub text: Rc<str>,
    pub report: Report,
    pub pipes: Pipes,
    /// A task runner's output does not mention its package.
    pub is_absent: bool,
    /// It was read from a file that the line wrote.
    pub is_file: bool,
    /// Its output went where we cannot read it.
    pub is_lost: bool,
}

impl Seen {
    /// Whether we have all that the check printed.
    pub fn is_whole(&self) -> bool {
        self.pipes.are_empty() && !self.is_lost && !self.text.contains("truncated")
    }
}

pub struct Output<'a> {
    steps: &'a [Step],
    pub shown: Shown<'a>,
    /// What the host showed, without colours and without what the line's other commands printed.
    pub text: Rc<str>,
    lines: usize,
    /// Where each of a runner's runs lies in `text`. A workspace may have hundreds.
    splits: RefCell<HashMap<&'static str, Rc<[Range<usize>]>>>,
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
    let length = path.metadata().ok().filter(std::fs::Metadata::is_file)?.len();
    let mut file = std::fs::File::open(path).ok()?;
    file.seek(SeekFrom::Start(length.saturating_sub(LARGEST_FILE))).ok()?;
    let mut bytes = Vec::from(if length > LARGEST_FILE { TRUNCATED } else { "" });
    file.read_to_end(&mut bytes).ok()?;
    Some(runners::plain(&files::decode(&bytes)))
}

/// The file that holds all that a step printed.
pub fn log_of(step: &Step) -> Option<PathBuf> {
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
    pub fn new(steps: &'a [Step], invocations: &[(usize, Invocation)], shown: Shown<'a>) -> Self {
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
        let working = steps.iter().filter(|step| !is_incidental(step));
        let logs: HashSet<PathBuf> =
            invocations.iter().map(|(_, invocation)| &invocation.step).chain(working).filter_map(log_of).collect();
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
        let text: String = lines.iter().flat_map(|line| [*line, "\n"]).collect();
        Self { steps, shown, text: text.into(), lines: count, splits: RefCell::default() }
    }

    /// A file that this line wrote, as opposed to one left by an earlier line whose command it never reached.
    fn fresh_file(&self, path: &Path, index: usize) -> Option<String> {
        let written = clock::micros(path.metadata().and_then(|file| file.modified()).ok()?);
        let is_fresh =
            self.shown.began.map_or_else(|| !super::may_be_skipped(self.steps, index), |began| written >= began);
        is_fresh.then(|| read_file(path))?
    }

    /// An invocation's output, before any runner has read it.
    pub fn source(&self, index: usize, invocation: &Invocation) -> Seen {
        let step = &invocation.step;
        let mut pipes: Vec<Pipe> = step.piped_to.iter().filter_map(|argv| Pipe::of(argv)).collect();
        let mut seen = Seen { text: self.text.clone(), ..Seen::default() };
        let log = log_of(step);
        if let Some(text) = log.as_ref().and_then(|log| self.fresh_file(log, index)) {
            seen = Seen { text: text.into(), is_file: true, ..seen };
            if step.stdout_to.is_none() {
                pipes.clear();
            }
        } else if let Some(log) = log.filter(|_| step.stdout_to.is_some()) {
            // The file is gone again, but a later step may have shown it.
            let shows_it = |later: &&Step| !log.exists() && shown_files(later).contains(&log);
            match self.steps.iter().skip(index).find(shows_it) {
                Some(later) => {
                    let argv: Vec<String> = later.argv.iter().map(|word| word.text().into()).collect();
                    pipes.extend([&argv].into_iter().chain(&later.piped_to).filter_map(|argv| Pipe::of(argv)));
                }
                None => return Seen { is_file: true, is_lost: true, ..Seen::default() },
            }
        } else if step.captured {
            let later = self.steps.iter().skip(index + 1).filter(|later| listed("echo printf", later.program()));
            pipes.extend(later.flat_map(|later| &later.piped_to).filter_map(|argv| Pipe::of(argv)));
            seen.is_lost = true;
        }
        if !seen.is_file && self.text.trim_end().ends_with(TRUNCATED) {
            pipes.push(Pipe::Head(None));
        }
        seen.pipes = Pipes::new(pipes, self.lines);
        if let Some(section) = &invocation.via.section {
            let own = section.cut(&seen.text);
            seen = Seen { is_absent: own.is_none(), text: own.unwrap_or_default().into(), ..seen };
        }
        seen
    }

    pub fn seen(&self, invocations: &[(usize, Invocation)], position: usize) -> Seen {
        let (index, invocation) = &invocations[position];
        let mut seen = self.source(*index, invocation);
        let Some((runner, request)) = invocation.runner() else { return seen };
        seen.report = self.share(invocations, position, &seen);
        if !seen.report.closed
            && invocation.via.depth > 0
            && let Some(bare) = runners::without_prefixes(&seen.text)
        {
            let bare = Seen { text: bare.into(), pipes: seen.pipes.clone(), is_file: seen.is_file, ..Seen::default() };
            let report = self.share(invocations, position, &bare);
            if report.closed {
                seen = Seen { report, ..bare };
            }
        }
        if seen.is_file && seen.report.is_blank() {
            let on_stderr = (runner.read)(&self.text, request);
            let is_alone = peers(invocations, position, false).len() == 1;
            if is_alone && (runner.reports_on_stderr || !on_stderr.closed) {
                seen.report = on_stderr;
            }
        }
        if self.shown.began.is_some() {
            self.add_written_results(*index, invocation, runner, request, &mut seen);
        }
        seen
    }

    /// Takes in the JUnit XML that the run wrote, where its output says less.
    fn add_written_results(
        &self,
        index: usize,
        invocation: &Invocation,
        runner: &Runner,
        request: &Request,
        seen: &mut Seen,
    ) {
        let Some(cwd) = &invocation.step.cwd else { return };
        let file = request.report_file.as_ref().filter(|_| !seen.report.closed);
        if let Some(xml) = file.and_then(|file| self.fresh_file(&cwd.join(file), index)) {
            // The report of an interrupted run looks whole, so it can show a failure but not a pass.
            let written = runners::junit::read(&xml);
            if written.named(Outcome::Failed) > 0 || invocation.step.status_reaches {
                seen.report = written;
            }
        }
        let has_ended = seen.report.closed || self.shown.exit == Some(0) && invocation.step.status_reaches;
        let is_said = seen.report.counts.is_some() || !seen.report.is_red();
        if runner.results_in.is_empty() || !has_ended || !is_said {
            return;
        }
        // A task that is up to date leaves the results of its last run in place.
        let is_reused = seen.text.contains("est UP-TO-DATE") || seen.text.contains("est FROM-CACHE");
        let read = |file: PathBuf| if is_reused { read_file(&file) } else { self.fresh_file(&file, index) };
        let files = result_files(&cwd.join(request.dir.as_deref().unwrap_or("")), runner.results_in);
        let written: Vec<Report> = files.filter_map(read).map(|xml| runners::junit::read_classes(&xml)).collect();
        let Some(counts) = written.iter().filter_map(|report| report.counts).reduce(runners::Counts::plus) else {
            return;
        };
        // A file may be left by a module that this run did not touch, so it has to agree with what was printed.
        let agrees = match seen.report.counts {
            Some(printed) => (printed.passed, printed.failed) == (counts.passed, counts.failed),
            None => !is_reused || counts.failed == 0,
        };
        if agrees {
            seen.report = Report {
                closed: true,
                counts: Some(counts),
                in_parts: false,
                tests: written.into_iter().flat_map(|report| report.tests).collect(),
                ..std::mem::take(&mut seen.report)
            };
        }
    }

    /// The output of each of a runner's runs.
    fn split<'t>(&self, runner: &'static Runner, text: &'t Rc<str>) -> Vec<&'t str> {
        if !Rc::ptr_eq(text, &self.text) {
            return runner.split(text);
        }
        let measure = || {
            let next = |end: &mut usize, part: &str| Some(std::mem::replace(end, *end + part.len())..*end);
            runner.split(text).into_iter().scan(0, next).collect()
        };
        let ranges = self.splits.borrow_mut().entry(runner.name).or_insert_with(measure).clone();
        ranges.iter().map(|range| &text[range.clone()]).collect()
    }

    /// Reads this invocation's run among the runs of the same runner.
    fn share(&self, invocations: &[(usize, Invocation)], position: usize, seen: &Seen) -> Report {
        let (index, invocation) = &invocations[position];
        let Some((runner, request)) = invocation.runner() else { return Report::default() };
        let peers = peers(invocations, position, true);
        let runs = self.split(runner, &seen.text);
        let read = |text: &str| (runner.read)(text, request);
        let own = peers.iter().position(|&peer| peer == position).unwrap_or(0);
        let from_the_end =
            || (runs.len() + own).checked_sub(peers.len()).map_or_else(Report::default, |at| read(runs[at]));
        let has_parts = matches!(runner.boundary, Boundary::Opening(_));
        let succeeded = self.shown.exit == Some(0) && invocation.step.status_reaches && !invocation.via.is_wrapped;
        if peers.len() == 1 {
            // Earlier summaries were printed by the tests themselves, or are left in a log.
            let is_last = (succeeded && !has_parts || seen.is_file) && !invocation.via.is_unseen;
            return if runs.len() > 1 && is_last { from_the_end() } else { read(&seen.text) };
        }
        if runs.len() == peers.len() || seen.is_file {
            return from_the_end();
        }
        let step_of = |peer: &usize| &invocations[*peer].1.step;
        if runs.len() < peers.len() && !runs.is_empty() && peers.iter().all(|peer| step_of(peer).piped_to.is_empty()) {
            return runs.get(own).map_or_else(Report::default, |text| read(text));
        }
        // There is no telling whose summary is whose, but a failure is one of theirs.
        let whole = read(&seen.text);
        let one_command = peers.iter().all(|&peer| invocations[peer].0 == *index);
        // Go marks no run's end. With a result for each run and no failure, all that could show one have passed.
        let all_show = whole.closed
            && whole.packages.len() >= peers.len()
            && !may_have_been_skipped(self.shown.exit, self.steps, *index);
        match whole.is_red() || whole.trouble.is_some() {
            true if !succeeded => whole,
            false if all_show => Report { counts: whole.counts.filter(|counts| counts.passed == 0), ..whole },
            false if one_command && runs.len() < peers.len() && seen.pipes.let_through(Side::End, "") => from_the_end(),
            _ => Report::default(),
        }
    }
}

/// Whether the line failed, and this step is one that the failure could have kept from running.
fn may_have_been_skipped(exit: Option<i32>, steps: &[Step], index: usize) -> bool {
    exit != Some(0) && super::may_be_skipped(steps, index)
}

/// The positions of the invocations whose output is mixed with this one's and looks the same.
fn peers(invocations: &[(usize, Invocation)], position: usize, same_source: bool) -> Vec<usize> {
    let own = &invocations[position].1;
    let is_mute = |one: &Invocation| {
        let pipes = || Pipes::new(one.step.piped_to.iter().filter_map(|argv| Pipe::of(argv)).collect(), usize::MAX / 2);
        one.runner().is_some_and(|(runner, _)| !runner.green_line.is_empty() && pipes().only_drop(runner.green_line))
    };
    let Some((runner, _)) = own.runner().filter(|_| !is_mute(own)) else { return vec![position] };
    let log = log_of(&own.step);
    let is_peer = |other: &Invocation| {
        other.runner().is_some_and(|(its, request)| std::ptr::eq(its, runner) && !request.runs_nothing)
            && other.via.section == own.via.section
            && !is_mute(other)
            && (!same_source || log_of(&other.step) == log)
    };
    (0..invocations.len()).filter(|&other| other == position || is_peer(&invocations[other].1)).collect()
}

/// The XML files in this folder of each module of a build.
fn result_files(build: &Path, folders: &'static [&'static str]) -> impl Iterator<Item = PathBuf> + use<> {
    let is_module = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || entry.file_type().is_dir() && !name.starts_with('.') && !listed("src build target node_modules", &name)
    };
    let modules = walkdir::WalkDir::new(build).into_iter().filter_entry(is_module).flatten();
    let places = modules.flat_map(move |module| folders.iter().map(move |folder| module.path().join(folder)));
    let files = places.flat_map(|place| walkdir::WalkDir::new(place).max_depth(2)).flatten();
    files.map(walkdir::DirEntry::into_path).filter(|path| path.extension().is_some_and(|ending| ending == "xml"))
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
