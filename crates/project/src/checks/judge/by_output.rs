//! Output first: a command that we cannot follow is a run of the runner whose summary it printed.

use super::locate::{Locator, import_path};
use super::output::{Output, Seen, log_of};
use crate::checks::call::{Call, is_incidental};
use crate::checks::recognise::{Follower, Invocation, Kind, Via};
use crate::checks::scope::{Scope, Workspace};
use crate::checks::{container, packages, unfollowed};
use crate::project::Project;
use smtw_base::paths::{join, parent};
use smtw_syntax::runners::{self, ALL, Features, Filter, Language, Report, Request, Runner, is_test_file};
use smtw_syntax::shell::{Place, Step};
use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

/// A quick test that spares most lines the work of [`runs`].
pub fn may_show_a_run(steps: &[Step], output: &str) -> bool {
    let is_unknown = |step: &Step| !is_incidental(step) && unfollowed::may_run_tests(step, &Call::of(step));
    let has_mark =
        || ALL.iter().flat_map(|runner| runner.marks).any(|mark| output.contains(mark.trim_end_matches('\n')));
    let is_elsewhere = steps.iter().any(|step| log_of(step).is_some());
    (is_elsewhere || output.contains('\x1b') || has_mark()) && steps.iter().any(is_unknown)
}

type Summaries = Rc<[(&'static Runner, Report)]>;

/// A step that may have started a runner, and what its output shows.
struct Suspect {
    index: usize,
    invocation: Invocation,
    seen: Seen,
    summaries: Summaries,
}

/// The runs that only the output shows, each with the index of its step.
pub(super) fn runs(
    project: &Project,
    steps: &[Step],
    known: &[(usize, Invocation)],
    output: &Output,
) -> Vec<(usize, Invocation)> {
    let suspects = suspects(project, steps, known, output);
    // With text from elsewhere in the line, there is no telling who printed a summary.
    let replays =
        || steps.iter().any(|step| step.stdout_to.is_none() && unfollowed::replays_text(step, &Call::of(step)));
    let is_mixed = !suspects.is_empty() && replays();
    let mut found = Vec::new();
    for (position, suspect) in suspects.iter().enumerate() {
        for (runner, report) in suspect.summaries.iter() {
            let is_red = report.is_red();
            let shares_output = |other: &Invocation| {
                other.via.section == suspect.invocation.via.section
                    && log_of(&other.step) == log_of(&suspect.invocation.step)
            };
            let prints_it = |(_, other): &(usize, Invocation)| {
                let is_it = |(its, _): (&Runner, _)| its.name == runner.name || its.contains.contains(&runner.name);
                shares_output(other) && other.runner().is_some_and(is_it)
            };
            if known.iter().any(prints_it)
                || is_mixed && !suspect.seen.is_file && !(is_red && suspect.invocation.via.is_named_a_check)
            {
                continue;
            }
            // Of several steps, the likeliest printed it. If there is a summary for each of those, each printed one.
            let likelihood = |other: &Suspect| other.likelihood(project, runner);
            let rivals: Vec<usize> =
                (0..suspects.len()).filter(|&other| shares_output(&suspects[other].invocation)).collect();
            let best = rivals.iter().map(|&other| likelihood(&suspects[other])).max();
            let likeliest: Vec<usize> =
                rivals.into_iter().filter(|&other| Some(likelihood(&suspects[other])) == best).collect();
            let each_printed_one = likeliest.len() == runner.split(&suspect.seen.text).len();
            if likeliest.last() == Some(&position) || each_printed_one && likeliest.contains(&position) {
                let listing = (likeliest.len() == 1).then_some(report);
                found.push((suspect.index, suspect.as_run_of(project, runner, report, listing)));
            }
        }
    }
    found
}

fn suspects(project: &Project, steps: &[Step], known: &[(usize, Invocation)], output: &Output) -> Vec<Suspect> {
    let mut on_screen: Option<Summaries> = None;
    let mut suspects = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let own = || known.iter().filter(|(at, _)| *at == index).map(|(_, invocation)| invocation);
        let is_vague = |invocation: &Invocation| matches!(invocation.kind, Kind::TestScript { .. } | Kind::Task);
        if own().any(|invocation| invocation.runner().is_some()) && !own().any(is_vague) {
            continue;
        }
        for invocation in Follower::follow(project, step, false).unfollowed {
            let seen = output.source(index, &invocation);
            let sniff = || Rc::from(runners::sniff(&seen.text));
            let is_on_screen = Rc::ptr_eq(&seen.text, &output.text);
            let summaries = if is_on_screen { on_screen.get_or_insert_with(sniff).clone() } else { sniff() };
            let is_written_here = |step: &Step| {
                let mut targets = step.redirects.iter().filter_map(|redirect| redirect.target.known());
                targets.any(|target| invocation.via.scripts.contains(&project.relative(target.as_ref())))
            };
            if !summaries.is_empty() && !steps.iter().any(is_written_here) {
                suspects.push(Suspect { index, invocation, seen, summaries });
            }
        }
    }
    suspects
}

impl Suspect {
    fn likelihood(&self, project: &Project, runner: &Runner) -> (bool, bool, bool) {
        let dir = self.invocation.dir.as_deref().unwrap_or("");
        let has_manifest =
            |name: &&str| project.root.join(packages::home(project, runner.language, dir, true)).join(name).is_file();
        (
            !unfollowed::runs_git_hooks(&self.invocation.call),
            runner.language.manifests().iter().any(has_manifest),
            self.invocation.via.is_named_a_check,
        )
    }

    /// `listing`: the report, if it is this step's alone.
    fn as_run_of(
        &self,
        project: &Project,
        runner: &'static Runner,
        report: &Report,
        listing: Option<&Report>,
    ) -> Invocation {
        let Invocation { step, call, dir, via, .. } = &self.invocation;
        let here = project.root.join(dir.as_deref().unwrap_or(""));
        let is_git = unfollowed::runs_git_hooks(call);
        let is_engine = container::is_engine(&call.program);
        let typed = call
            .args
            .iter()
            .filter(|arg| !is_git && !is_engine && (via.depth == 0 || via.typed.0.contains(arg.as_str())));
        let (flags, words): (Vec<&String>, Vec<&String>) = typed.partition(|arg| arg.starts_with('-'));
        let names_tests = |word: &&String| {
            let path = word.split("::").next().unwrap_or(word);
            is_test_file(path) && here.join(path).is_file() || path.contains('/') && here.join(path).is_dir()
        };
        let mut request = Request {
            paths: words.into_iter().filter(names_tests).cloned().collect(),
            features: Features { unknown: true, ..Features::default() },
            ..Request::default()
        };
        let flags = flags.into_iter().filter(|flag| !runners::is_common_flag(flag)).cloned();
        request.filters.extend(flags.chain(report.deselected.then(|| "deselected".into())).map(Filter::Unsure));
        let is_whole = via.is_named_a_check && request.paths.is_empty() && request.filters.is_empty();
        if let Some(report) =
            listing.filter(|report| request.paths.is_empty() && self.seen.is_whole() && !report.is_red())
        {
            narrow_to_listing(project, runner, report, dir.as_deref().unwrap_or(""), &mut request);
        }

        let mut step = step.clone();
        if is_engine && step.place == Place::Here {
            step.place = Place::Container { launcher: step.argv.iter().map(|word| word.text().into()).collect() };
        }
        let via = Via {
            depth: via.depth + 1,
            is_unseen: true,
            // The project's own `test` script is believed as a runner is.
            is_wrapped: via.is_wrapped || via.test_script_in.is_none(),
            test_script_in: via.test_script_in.clone().or_else(|| dir.clone().filter(|_| is_whole && via.depth == 0)),
            ..via.clone()
        };
        Invocation::new(Kind::Runner(runner, request.into()), &step, call, dir.clone(), via)
    }
}

/// Limits a request to the test files that the output lists, unless those are all that the folder has.
pub(super) fn narrow_to_listing(project: &Project, runner: &Runner, report: &Report, dir: &str, request: &mut Request) {
    let counted = report.counts.map_or(0, |counts| counts.passed as usize);
    let of_tests = report.tests.iter().filter(|_| report.tests.len() >= counted).filter_map(|test| test.files.first());
    let printed: HashSet<&str> =
        report.files.iter().chain(of_tests).map(|file| file.trim_start_matches("./")).collect();
    let is_go = runner.language == Language::Go;
    if !matches!(runner.tests_language(), Some(Language::Python | Language::JavaScript | Language::Go))
        || printed.is_empty() && report.packages.is_empty()
    {
        return;
    }
    let (scope, _) = Scope::of(project, &Workspace::default(), runner, &Request::default(), dir);
    let all: Vec<String> = Locator::new(project, &scope, dir).test_files().collect();
    let is_listed = |file: &&String| {
        if is_go {
            return import_path(project, parent(file)).is_some_and(|package| report.packages.contains(&package));
        }
        // The runner may have started in any folder above the file.
        let starts = std::iter::once(0).chain(file.match_indices('/').map(|(at, _)| at + 1));
        starts.map(|start| &file[start..]).any(|end| printed.contains(end))
    };
    let listed: Vec<&String> = all.iter().filter(is_listed).collect();
    if listed.is_empty() {
        return request.filters.push(Filter::Opaque("tests from elsewhere".into()));
    }
    let homes: BTreeSet<&str> =
        listed.iter().map(|file| packages::home(project, runner.language, parent(file), false)).collect();
    let is_everything = listed.len() == all.len() && (!is_go || homes.iter().eq(&scope.packages));
    let selector = |file: &&String| if is_go { join(parent(file), "*_test.go") } else { (*file).clone() };
    let selectors: BTreeSet<String> = listed.iter().filter(|_| !is_everything).map(selector).collect();
    request.paths.extend(selectors.into_iter().map(|path| project.root.join(path).to_string_lossy().into_owned()));
}
