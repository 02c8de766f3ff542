//! Following a step through scripts and task runners to the checks that it runs.

use super::call::{Call, is_incidental};
use super::declared::{self, Part};
use super::tasks::{self, Purpose, Section, Task};
use super::tools::{self, Tool};
use super::{RunKind, Strength, container, unfollowed};
use crate::project::Project;
use smtw_base::paths::is_outside;
use smtw_syntax::programs::{self, Reach};
use smtw_syntax::runners::{self, Features, Filter, Language, Request, Runner};
use smtw_syntax::shell::{self, Dialect, Place, Step, Word, listed};
use std::collections::BTreeSet;

use std::sync::Arc;

/// Scripts may call each other in a circle, or fan out without end. Past these, a step is judged by its output.
const DEEPEST: usize = 8;
const MOST_STEPS: usize = 50_000;

/// A check that a step is about to run.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub strength: Strength,
    pub(super) kind: Kind,
    /// The innermost step, with the pipes and statuses of those around it folded in.
    pub(super) step: Step,
    pub(super) call: Call,
    /// From the root. `None` if it cannot be worked out.
    pub(super) dir: Option<String>,
    pub(super) via: Via,
    /// The steps of declared checks that it stands for.
    pub(super) parts: Vec<Part>,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Runner(&'static Runner, Box<Request>),
    /// A `test` script that leads to no known runner. It is idle if it only prints or tidies up.
    TestScript {
        task: Box<Task>,
        is_idle: bool,
    },
    /// A task that may be a check, by its name, and that leads to a program which we do not know.
    Task,
    /// With the files that it is limited to.
    Tool(&'static Tool, Vec<String>),
    /// From the root.
    Script(String),
    /// Of interest only as a step of a declared check.
    Other,
}

/// The scripts that led to a step.
#[derive(Clone, Debug, Default)]
pub(super) struct Via {
    pub depth: usize,
    /// No script between here and the typed command hides this step's status.
    pub status_reaches: bool,
    /// The folder of the outermost `test` script, if it was given nothing that narrows it.
    pub test_script_in: Option<String>,
    pub section: Option<Section>,
    /// The words that the scripts print themselves.
    pub echoed: Vec<String>,
    /// The step that the session typed, and its folder.
    pub typed: (Arc<str>, Option<String>),
    /// A program that we do not know stands between, so a status of 0 proves nothing.
    pub is_wrapped: bool,
    /// Only its output shows which runner it is.
    pub is_unseen: bool,
    /// A task on the way has a name such as `test` or `check`.
    pub is_named_a_check: bool,
    /// The script files on the way, from the root.
    pub scripts: Vec<String>,
    /// Its standard error is sent away.
    pub loses_errors: bool,
}

pub(super) struct Follower<'a> {
    project: &'a Project,
    pub found: Vec<Invocation>,
    /// Whether the status of each step that does real work, and leads no further, reaches the typed command.
    pub leaves: Vec<bool>,
    /// The steps that we cannot follow, and that may start a runner.
    pub unfollowed: Vec<Invocation>,
    /// How far the writes of each step that is no check can reach.
    reaches: Vec<Reach>,
    echoed: Vec<String>,
    steps: usize,
    /// Whether to look for the steps of declared checks.
    declared: bool,
}

/// The checks that a step runs, through scripts and task runners. It may read manifests, and never spawns or walks.
pub fn recognise(project: &Project, step: &Step) -> Vec<Invocation> {
    Follower::follow(project, step, !project.config.checks.is_empty()).found
}

/// The folder that a step runs in, from the root.
pub(super) fn dir_of(project: &Project, step: &Step) -> Option<String> {
    let here = project.relative(step.cwd.as_deref()?);
    // The project may have been entered through a link.
    let here =
        if is_outside(&here) { project.relative(&smtw_base::files::resolve(step.cwd.as_deref()?)) } else { here };
    match &step.place {
        Place::Container { launcher } => {
            Some(container::read(project, &here, launcher).dir(project, step.inner_cwd.as_deref()))
        }
        _ => Some(here),
    }
}

impl<'a> Follower<'a> {
    pub fn follow(project: &'a Project, step: &Step, declared: bool) -> Self {
        let mut follower = Self {
            project,
            found: Vec::new(),
            leaves: Vec::new(),
            unfollowed: Vec::new(),
            reaches: Vec::new(),
            echoed: Vec::new(),
            steps: 0,
            declared,
        };
        if !is_incidental(step) || declared {
            let dir = dir_of(project, step);
            let via = Via { status_reaches: true, typed: (step.source.clone(), dir.clone()), ..Via::default() };
            follower.visit(step, dir, &via);
        }
        for invocation in follower.found.iter_mut().chain(&mut follower.unfollowed) {
            invocation.via.echoed.clone_from(&follower.echoed);
        }
        follower
    }

    fn visit(&mut self, step: &Step, dir: Option<String>, via: &Via) {
        self.steps += 1;
        let call = Call::of(step);
        let via = &Via { loses_errors: via.loses_errors || loses_errors(step), ..via.clone() };
        let kind = self.classify(step, &call, dir.as_deref(), via);
        let may_follow = via.depth < DEEPEST && self.steps < MOST_STEPS && !matches!(step.place, Place::Remote { .. });
        let tasks = match (&kind, &dir) {
            (Kind::Other | Kind::Script(_), Some(dir)) if may_follow => tasks::expand(self.project, step, &call, dir),
            _ => None,
        };
        let is_unknown_tool = match &kind {
            Kind::Runner(_, request) => request.run_as_script,
            Kind::Other => step.wrappers.iter().any(|wrapper| listed("npx bunx pnpm yarn npm", wrapper)),
            kind => matches!(kind, Kind::Script(_)),
        };
        let typed_out = || {
            let dir = dir.as_deref().filter(|_| is_unknown_tool && via.depth == 0 && may_follow)?;
            tasks::test_script_that_is(self.project, &call, dir)
        };
        if let Some(task) = tasks.is_none().then(typed_out).flatten() {
            return self.enter(step, &call, task, via);
        }
        if tasks.is_none() && via.depth > 0 {
            let effect = programs::effect(step);
            self.reaches.push(if effect.named.is_empty() { effect.reach } else { Reach::Anything });
        }
        match tasks {
            // It may know of packages that we do not.
            Some(tasks) if tasks.is_empty() => {
                self.unfollowed.push(Invocation::new(Kind::Other, step, &call, dir.clone(), via.clone()));
            }
            Some(tasks) => tasks.into_iter().for_each(|task| self.enter(step, &call, task, via)),
            None if is_incidental(step) => self.echoed.extend(super::judge::echoed(step)),
            None if matches!(kind, Kind::Other | Kind::Script(_)) => self.cannot_follow(step, &call, &dir, via),
            None => self.leaves.push(via.status_reaches),
        }
        let mut invocation = self.invocation(kind, step, call, dir, via);
        if self.declared {
            invocation.parts = declared::parts(self.project, &invocation);
        }
        if !matches!(invocation.kind, Kind::Other) || !invocation.parts.is_empty() {
            self.found.push(invocation);
        }
    }

    /// Takes in a step that is no runner, tool or task that we know.
    fn cannot_follow(&mut self, step: &Step, call: &Call, dir: &Option<String>, via: &Via) {
        if !unfollowed::may_run_tests(step, call) {
            return self.leaves.push(via.status_reaches);
        }
        let is_script = |file: &String| {
            let path = self.project.root.join(dir.as_deref()?).join(file);
            // The line may have removed it again.
            (path.is_file() || !call.is_module && file.contains(['/', '.'])).then(|| self.project.relative(&path))
        };
        let script = call.scripts().iter().find_map(is_script);
        let mut via = Via { scripts: via.scripts.iter().cloned().chain(script.clone()).collect(), ..via.clone() };
        let is_git = unfollowed::runs_git_hooks(call);
        if !is_git && via.depth < DEEPEST && self.unwrap(step, dir, &via) {
            return;
        }
        self.leaves.push(via.status_reaches);
        let purpose = if is_git { Purpose::Other } else { unfollowed::purpose(step, call, script.as_deref()) };
        // A task that we did follow has a name of its own, which speaks for all its steps.
        let kind = match purpose {
            Purpose::Check if !via.is_named_a_check => Some(Kind::Task),
            Purpose::Tool(kind) if via.depth == 0 => Some(Kind::Tool(tools::unnamed(kind), Vec::new())),
            _ => None,
        };
        via.is_named_a_check |= purpose == Purpose::Check;
        let named = Via { is_wrapped: true, ..via.clone() };
        self.found.extend(kind.map(|kind| Invocation::new(kind, step, call, dir.clone(), named)));
        self.unfollowed.push(Invocation::new(Kind::Other, step, call, dir.clone(), via));
    }

    /// Follows the command that an unknown program was given, if that leads to a check.
    fn unwrap(&mut self, step: &Step, dir: &Option<String>, via: &Via) -> bool {
        let via = Via { depth: via.depth + 1, is_wrapped: true, ..via.clone() };
        let is_known = |inner: &Step| {
            let call = Call::of(inner);
            let is_check = match self.classify(inner, &call, dir.as_deref(), &via) {
                Kind::Runner(_, request) => !request.run_as_script,
                kind => matches!(kind, Kind::Tool(..)),
            };
            let starts_tasks = || dir.as_deref().and_then(|dir| tasks::expand(self.project, inner, &call, dir));
            is_check || call.file.is_none() && starts_tasks().is_some()
        };
        let inner =
            unfollowed::wrapped(step).into_iter().filter_map(|inner| self.without_wrappers(inner)).find(is_known);
        inner.inspect(|inner| self.visit(inner, dir.clone(), &via)).is_some()
    }

    /// The step again, with the wrappers that we do know taken off.
    fn without_wrappers(&self, step: Step) -> Option<Step> {
        let cwd = step.cwd.as_deref().unwrap_or(&self.project.root);
        let read = shell::read(&step.command(), Dialect::Posix, cwd).ok()?.pop()?;
        let place = if read.place == Place::Here { step.place.clone() } else { read.place };
        let wrappers = [step.wrappers.clone(), read.wrappers].concat();
        Some(Step { argv: read.argv, wrappers, place, ..step })
    }

    fn invocation(&self, kind: Kind, step: &Step, call: Call, dir: Option<String>, via: &Via) -> Invocation {
        let wanted = self.declared || !matches!(kind, Kind::Other);
        let unwanted = Step::default();
        Invocation::new(kind, if wanted { step } else { &unwanted }, &call, dir, via.clone())
    }

    fn classify(&self, step: &Step, call: &Call, dir: Option<&str>, via: &Via) -> Kind {
        let added = step.env.iter().rfind(|(name, _)| name == "PYTEST_ADDOPTS" && call.program == "pytest");
        let args = added.and_then(|(_, words)| shlex::split(words)).map(|words| [words, call.args.clone()].concat());
        if let Some((runner, mut request)) = runners::claim(&call.program, args.as_ref().unwrap_or(&call.args)) {
            if request.run_as_script && request.paths.is_empty() {
                request.paths.extend(call.file.clone());
            }
            // A word that cannot be worked out may be a path or a filter.
            for word in step.args().iter().filter(|word| matches!(word, Word::Unknown(_))) {
                if let Some(at) = request.paths.iter().position(|path| path == word.text()) {
                    request.filters.push(Filter::Opaque(request.paths.remove(at)));
                }
            }
            // The flags in the project's own scripts are part of what it calls its suite.
            let is_typed = |flag: &&String| via.depth == 0 || via.typed.0.contains(flag.as_str());
            let read: BTreeSet<String> = request.filters.iter().map(|filter| filter.text().into()).collect();
            let is_read =
                |flag: &&String| read.range::<String, _>(*flag..).next().is_some_and(|text| text.starts_with(*flag));
            let unknown = runner.unsure_flags(args.as_ref().unwrap_or(&call.args));
            let unsure: Vec<Filter> =
                unknown.filter(|flag| is_typed(flag) && !is_read(flag)).cloned().map(Filter::Unsure).collect();
            request.filters.extend(unsure);
            let flags = step.env.iter().rfind(|(name, _)| name == "GOFLAGS" && runner.language == Language::Go);
            if let Some(flags) = flags.and_then(|(_, flags)| shlex::split(flags)) {
                request.features.named.extend(Features::of(&flags).named);
            }
            return Kind::Runner(runner, request.into());
        }
        if let Some((tool, files)) = tools::find(call) {
            return Kind::Tool(tool, files);
        }
        let in_project = |file: &String| {
            let path = self.project.root.join(dir?).join(file);
            Some(self.project.relative(&path)).filter(|file| !is_outside(file) && path.is_file())
        };
        call.scripts().iter().find_map(in_project).map_or(Kind::Other, Kind::Script)
    }

    /// Follows one script that `outer` starts.
    fn enter(&mut self, outer: &Step, call: &Call, task: Task, via: &Via) {
        let first = self.found.len();
        let first_leaf = self.leaves.len();
        let first_unfollowed = self.unfollowed.len();
        let is_outermost_check = !via.is_named_a_check;
        let whole_test = (task.purpose == Purpose::Test && !task.has_arguments).then(|| task.dir.clone());
        let via = Via {
            depth: via.depth + 1,
            test_script_in: via.test_script_in.clone().or(whole_test),
            section: task.section.clone().or_else(|| via.section.clone()),
            is_named_a_check: via.is_named_a_check || matches!(task.purpose, Purpose::Test | Purpose::Check),
            scripts: via.scripts.iter().cloned().chain(task.is_shell_script.then(|| task.manifest.clone())).collect(),
            ..via.clone()
        };
        for mut inner in task.steps(self.project) {
            let via = Via { status_reaches: via.status_reaches && inner.status_reaches, ..via.clone() };
            let dir = dir_of(self.project, &inner).unwrap_or_else(|| task.dir.clone());
            inner.status_reaches &= outer.status_reaches;
            inner.background |= outer.background;
            if inner.stdout_to.is_none() && !inner.captured {
                inner.piped_to.extend(outer.piped_to.iter().cloned());
                (inner.stdout_to, inner.captured) = (outer.stdout_to.clone(), outer.captured);
            }
            if inner.place == Place::Here {
                inner.place = outer.place.clone();
            }
            inner.env.splice(0..0, outer.env.iter().cloned());
            inner.wrappers.splice(0..0, outer.wrappers.iter().cloned());
            self.visit(&inner, Some(dir), &via);
        }

        let has_tool = self.found[first..].iter().any(|found| matches!(found.kind, Kind::Tool(..)));
        let has_tests = self.found[first..].iter().any(Invocation::is_suite);
        let leaves = &self.leaves[first_leaf..];
        let is_opaque = task.lines.is_empty();
        let has_unknown = is_opaque || self.unfollowed.len() > first_unfollowed;
        if is_opaque {
            self.unfollowed.push(Invocation::new(Kind::Other, outer, call, Some(task.dir.clone()), via.clone()));
        }
        let rewrites = task.lines.iter().any(|line| line.text.contains("--fix") || line.text.contains("--write"));
        let reaches = if is_opaque { via.status_reaches } else { leaves.contains(&true) };
        let dir = Some(task.dir.clone());
        let kind = match task.purpose {
            Purpose::Test if !has_tests => {
                Kind::TestScript { is_idle: leaves.is_empty() && !is_opaque, task: task.into() }
            }
            Purpose::Check if !has_tests && has_unknown && is_outermost_check => Kind::Task,
            Purpose::Tool(kind) if !has_tests && (!has_tool || has_unknown) && reaches && !rewrites => {
                Kind::Tool(tools::unnamed(kind), Vec::new())
            }
            _ => return,
        };
        let step = Step { status_reaches: outer.status_reaches && reaches, ..outer.clone() };
        let invocation = self.invocation(kind, &step, call.clone(), dir, &Via { status_reaches: reaches, ..via });
        self.found.push(invocation);
    }
}

/// Whether the step sends its standard error anywhere but after its standard output.
fn loses_errors(step: &Step) -> bool {
    step.source.match_indices("2>").any(|(at, _)| !step.source[at..].starts_with("2>&1"))
}

impl Invocation {
    pub(super) fn new(kind: Kind, step: &Step, call: &Call, dir: Option<String>, via: Via) -> Self {
        let strength = match kind {
            Kind::Runner(..) | Kind::Other => Strength::Tests,
            Kind::TestScript { .. } | Kind::Task => Strength::TestScript,
            Kind::Tool(..) => Strength::Build,
            Kind::Script(_) => Strength::Script,
        };
        Self { strength, kind, step: step.clone(), call: call.clone(), dir, via, parts: Vec::new() }
    }

    /// What [`recognise`] finds, and what the step may write if the table of programs cannot tell.
    pub fn in_step(project: &Project, step: &Step) -> (Vec<Self>, Reach) {
        let Follower { found, reaches, .. } = Follower::follow(project, step, !project.config.checks.is_empty());
        let formats = reaches.contains(&Reach::Formats);
        // A script that is run as weak evidence is still a script, and may write anything.
        let is_known = found.iter().any(Self::is_check)
            || formats && reaches.iter().all(|reach| matches!(reach, Reach::Nothing | Reach::Formats | Reach::Creates));
        let reach = match is_known {
            true if formats => Reach::Formats,
            true => Reach::Creates,
            false => Reach::Anything,
        };
        (found, reach)
    }

    /// Whether it is there to check the code. A script, or a linter that is told to fix, may be there to change it.
    pub fn is_check(&self) -> bool {
        let may_change = match &self.kind {
            Kind::Tool(tool, _) => {
                let is_unknown_linter = self.via.is_wrapped && matches!(tool.kind, RunKind::Lint | RunKind::Format);
                is_unknown_linter || tools::rewrites(&self.call)
            }
            kind => matches!(kind, Kind::Script(_)),
        };
        !may_change || !self.parts.is_empty()
    }

    pub(super) fn tool(&self) -> Option<&'static Tool> {
        match self.kind {
            Kind::Tool(tool, _) => Some(tool),
            _ => None,
        }
    }

    /// Whether it is sure to be a run of tests. A test file that is run as a program may be a plain script.
    pub(super) fn is_suite(&self) -> bool {
        match &self.kind {
            Kind::Runner(_, request) => !request.run_as_script,
            kind => matches!(kind, Kind::TestScript { .. }),
        }
    }

    pub(super) fn runner(&self) -> Option<(&'static Runner, &Request)> {
        match &self.kind {
            Kind::Runner(runner, request) => Some((runner, request)),
            _ => None,
        }
    }

    pub(super) fn language(&self) -> Option<Language> {
        match &self.kind {
            Kind::Runner(runner, _) => runner.tests_language(),
            Kind::TestScript { task, .. } => Language::of_manifest(&task.manifest),
            Kind::Tool(tool, _) => tool.language,
            Kind::Task | Kind::Script(_) | Kind::Other => None,
        }
    }
}
