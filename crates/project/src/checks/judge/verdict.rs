//! Whether a run passed, and if not, why.

use super::output::{Output, Seen, is_missing};
use super::{Judged, may_be_skipped, problems};
use crate::checks::recognise::{Invocation, Kind};
use crate::checks::run::Cause;
use crate::checks::tools::Status;
use crate::checks::{Verdict, packages, tasks, unfollowed};
use crate::project::Project;
use smtw_base::paths::upward;
use smtw_syntax::runners::{Filter, Language, Outcome, Request, Runner, Summary, Trouble};
use smtw_syntax::shell::Step;

/// Hosts cut the end off a longer output, and do not always say so.
const MAY_BE_CLIPPED: usize = 16 << 10;

/// One invocation of a finished line, with all that bears on its verdict.
#[derive(Clone, Copy)]
pub(super) struct Case<'a> {
    pub project: &'a Project,
    pub steps: &'a [Step],
    pub all: &'a [(usize, Invocation)],
    pub position: usize,
    pub invocation: &'a Invocation,
    pub seen: &'a Seen,
    pub output: &'a Output<'a>,
    /// A check that comes later in the line printed something that we know.
    pub line_went_on: bool,
}

impl Case<'_> {
    pub fn exited_0(&self) -> bool {
        let Invocation { step, via, .. } = self.invocation;
        let vouched =
            || via.status_reaches && via.section.as_ref().is_some_and(|section| section.succeeded(&self.output.text));
        let says_nothing = self.invocation.runner().is_some_and(|(_, request)| request.status_says_nothing);
        !via.is_wrapped && !says_nothing && (self.output.shown.exit == Some(0) && step.status_reaches || vouched())
    }

    /// Whether it started and ended, though it may have printed nothing.
    pub fn surely_ran(&self) -> bool {
        let index = self.all[self.position].0;
        let exit = self.output.shown.exit;
        // A closing `grep` that finds nothing exits 1.
        let is_sifted = exit == Some(1) && self.seen.pipes.sift() && !may_be_skipped(self.steps, index);
        self.line_went_on || exit == Some(0) || is_sifted
    }

    /// Why it is no pass, going by its own output and by a status of 0.
    pub fn cause(&self) -> Option<Cause> {
        let Self { invocation, seen, .. } = *self;
        let make_was_idle = || {
            invocation.via.depth > 0 && seen.report.is_blank() && self.output.text.lines().any(tasks::reports_idleness)
        };
        let cause = match &invocation.kind {
            _ if invocation.step.background => Some(Cause::Background),
            Kind::Runner(..) | Kind::TestScript { .. } if make_was_idle() => Some(Cause::NoTests),
            Kind::Runner(runner, request) => self.shown_cause(request).or_else(|| self.doubt(runner, request)),
            Kind::Tool(tool, _) => problems::cause(self, tool),
            Kind::TestScript { is_idle: true, .. } => Some(Cause::NoTests),
            Kind::TestScript { task, .. } if task.was_changed(self.project) => Some(Cause::ScriptChanged),
            Kind::Task if self.output.shown.exit.is_none() && seen.text.trim().is_empty() => Some(Cause::Interrupted),
            Kind::Task => Some(Cause::Unreadable),
            _ if self.exited_0() => None,
            _ if is_missing(&self.output.text, &invocation.call) => Some(Cause::Missing),
            Kind::Script(_) if self.all.len() == 1 && seen.text.contains("Traceback (most recent call last)") => {
                Some(Cause::Broken)
            }
            // Running it again without the pipe would give a status, and that would count.
            _ => Some(self.hidden()),
        };
        let is_open = cause.is_none_or(|cause| matches!(cause.verdict(), Verdict::Unknown | Verdict::Unconfirmed));
        if invocation.dir.is_none() && is_open && !invocation.step.background {
            Some(Cause::FolderUnknown)
        } else {
            cause
        }
    }

    fn hidden(&self) -> Cause {
        match self.seen.pipes.are_empty() {
            _ if self.invocation.via.is_wrapped && self.seen.report.is_blank() => Cause::Unreadable,
            true => Cause::Masked,
            false => Cause::Filtered,
        }
    }

    /// What a runner's flags or output show to be wrong.
    fn shown_cause(&self, request: &Request) -> Option<Cause> {
        let report = &self.seen.report;
        let exited_0 = self.exited_0();
        let counts = report.counts.unwrap_or_default();
        if request.runs_nothing {
            return Some(Cause::OnlyListed);
        } else if report.trouble == Some(Trouble::Interrupted) {
            return Some(Cause::Interrupted);
        } else if counts.failed > 0 && (report.closed || !exited_0)
            || report.named(Outcome::Failed) > 0 && !report.closed && !exited_0
        {
            return Some(Cause::TestsFailed);
        }
        match report.trouble.filter(|&trouble| !exited_0 || trouble == Trouble::NoTests) {
            Some(Trouble::Refused) => return Some(Cause::Refused),
            Some(Trouble::Broken) => return Some(Cause::Broken),
            Some(Trouble::Threshold) => return Some(Cause::Threshold),
            Some(Trouble::NoTests) if counts.passed == 0 => return Some(Cause::NoTests),
            _ => {}
        }
        let is_partial = report.in_parts && self.seen.pipes.cut();
        let is_picky = request.filters.iter().any(|filter| !filter.is_unsure());
        let why = if counts.skipped > 0 && !is_picky { Cause::AllSkipped } else { Cause::NoTests };
        (self.none_passed() && !is_partial).then_some(why)
    }

    fn none_passed(&self) -> bool {
        self.seen.report.closed && self.seen.report.counts.is_some_and(|counts| counts.passed == 0)
    }

    /// Why a run that shows nothing wrong is still not known to have passed.
    fn doubt(&self, runner: &Runner, request: &Request) -> Option<Cause> {
        let Self { invocation, seen, .. } = *self;
        let (step, report) = (&invocation.step, &seen.report);
        // A filter may have matched nothing, and the lines that would say so are gone.
        let may_be_empty = request.filters.iter().any(Filter::picks_by_name) && !runner.fails_without_tests;
        let is_out_of_sight = report.is_blank() && (step.stdout_to.is_some() || !seen.pipes.are_empty());
        if may_be_empty && (self.none_passed() || is_out_of_sight && !invocation.via.is_wrapped) {
            return Some(Cause::Filtered);
        } else if self.exited_0() {
            return (!report.closed && self.owes_a_summary(runner, request)).then_some(Cause::NoSummary);
        } else if !report.closed && !self.only_green_lines_were_dropped(runner) {
            return Some(if is_missing(&self.output.text, &invocation.call) { Cause::Missing } else { self.hidden() });
        }
        let shows_failure = report.failure_signs.is_empty()
            || report.failure_signs.iter().any(|&(side, line)| seen.pipes.let_through(side, line));
        // Killed between two packages, such a runner leaves only green lines.
        let is_timed = step.wrappers.iter().any(|wrapper| wrapper.ends_with("timeout"));
        let may_be_cut_short = is_timed && report.in_parts && (seen.pipes.sift() || runner.language == Language::Go);
        (!shows_failure || may_be_cut_short || seen.pipes.rewrite()).then_some(Cause::Filtered)
    }

    /// `go test ./... | grep -v '^ok'` prints nothing when all is well, and always something when it is not.
    fn only_green_lines_were_dropped(&self, runner: &Runner) -> bool {
        let Self { invocation, seen, .. } = *self;
        let is_out_of_sight = seen.is_lost || invocation.via.loses_errors || invocation.via.is_wrapped;
        seen.pipes.only_drop(runner.green_line)
            && self.surely_ran()
            && !is_out_of_sight
            && !is_missing(&self.output.text, &invocation.call)
    }

    /// Whether we would have seen its summary, had it run to its end.
    fn owes_a_summary(&self, runner: &Runner, request: &Request) -> bool {
        let Self { invocation, seen, project, .. } = *self;
        let Summary::Unless { settings, words } = runner.summary else { return false };
        let is_elsewhere = request.has_other_reporter
            || request.run_as_script
            || invocation.via.section.is_some()
            || invocation.via.loses_errors
            || !invocation.step.piped_to.is_empty()
            || seen.is_file
            || !seen.is_whole()
            || self.output.shown.output.len() > MAY_BE_CLIPPED;
        let sets_a_reporter = |dir: &str| {
            let names = std::fs::read_dir(project.root.join(dir)).into_iter().flatten().flatten();
            let names = names.map(|entry| entry.file_name().to_string_lossy().into_owned());
            let texts = names.filter(|name| settings.iter().any(|start| name.starts_with(start)));
            texts
                .filter_map(|name| packages::text(project, dir, &name))
                .any(|text| words.iter().any(|word| text.contains(word)))
        };
        let is_shared = || (runner.read)(&seen.text, request).closed;
        // Whatever the settings, a runner that prints nothing at all did not get far.
        let is_set_up =
            || !seen.text.trim().is_empty() && upward(invocation.dir.as_deref().unwrap_or("")).any(sets_a_reporter);
        !is_elsewhere && !is_shared() && !is_set_up()
    }
}

/// Lays a failed status on the runs of the step that it came from, unless one of them accounts for it.
pub(super) fn blame(group: &mut [Judged], steps: &[Step], exit: Option<i32>, script_failed: bool, output: &str) {
    let index = group[0].index;
    let is_git = unfollowed::runs_git_hooks(&group[0].invocation.call);
    let status = exit.filter(|&code| code != 0 && !is_git && steps.get(index).is_some_and(|step| step.ends_line));
    let in_failed_script = script_failed && group.iter().any(Judged::is_in_script);
    let was_killed = matches!(exit, Some(124 | 130 | 137 | 141 | 143));
    let left_a_trace = group.iter().any(|one| one.left_a_trace);
    // A refusal is brief. In a longer output, such words are more likely to come from a test.
    let is_refused = || !left_a_trace && output.lines().count() < 60 && output.lines().any(tasks::reports_absence);
    if status.is_none() && !in_failed_script && !was_killed {
        // What cannot be read is not unconfirmed if it never started, or if the line may have stopped at it.
        let status_reaches = steps.get(index).is_some_and(|step| step.status_reaches);
        if exit == Some(0) && status_reaches {
            return;
        }
        let line_failed = exit.is_some() && status_reaches;
        for one in group.iter_mut().filter(|one| one.run.cause == Some(Cause::Unreadable)) {
            if is_refused() || is_missing(output, &one.invocation.call) {
                one.run.conclude(Some(Cause::Missing));
            } else if line_failed {
                one.run.conclude(Some(Cause::Masked));
            }
        }
        return;
    }
    let accounts = |one: &Judged| {
        let is_decided = |cause: Cause| !matches!(cause.verdict(), Verdict::Unknown | Verdict::Unconfirmed);
        one.run
            .cause
            .is_some_and(|cause| is_decided(cause) && cause != Cause::OnlyListed || cause == Cause::Interrupted)
    };
    let is_explained = group.iter().any(accounts);
    let cause = match status {
        _ if was_killed => Cause::Interrupted,
        _ if !in_failed_script && !left_a_trace && may_be_skipped(steps, index) => Cause::NeverStarted,
        Some(126 | 127) => Cause::Missing,
        _ if is_refused() => Cause::Missing,
        _ => Cause::Status,
    };
    // A script's failure goes to its tests. Without any, it goes to its last tool, or to the script itself.
    let tests = |one: &Judged| one.invocation.is_suite() || matches!(one.invocation.kind, Kind::Task);
    let has_tests = group.iter().any(tests);
    let has_script = group.iter().any(|one| matches!(one.invocation.kind, Kind::Script(_)) && one.is_in_script());
    // Beside a script, which may have been the one to fail, a tool is judged by what it printed.
    let may_answer = |one: &Judged| one.invocation.tool().is_some() && (!has_script || one.run.tool().is_none());
    let last_tool = group.iter().rposition(may_answer);
    for (position, one) in group.iter_mut().enumerate() {
        let is_open = one.run.cause.is_some_and(|cause| cause.is_hidden() || cause == Cause::Unreadable);
        let answers = if has_tests {
            tests(one)
        } else {
            last_tool.map_or(one.invocation.tool().is_none(), |last| position == last)
        };
        let shares_it = !is_explained && answers && (status.is_some() || in_failed_script);
        let is_programs = one.invocation.tool().is_some_and(|tool| tool.status == Status::Programs);
        let is_outermost = one.invocation.via.depth == 0;
        if is_programs && cause == Cause::Status {
            continue;
        } else if is_open && (is_outermost || was_killed) || shares_it && (is_open || one.run.cause.is_none()) {
            one.run.conclude(Some(cause));
        } else if one.run.cause == Some(Cause::Unreadable) {
            one.run.conclude(Some(Cause::Masked));
        }
    }
}
