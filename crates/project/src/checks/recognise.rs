//! Following a step through scripts and task runners to the checks that it runs.

use super::call::{Call, is_incidental};
use super::declared::{self, Part};
use super::tasks::{self, Purpose, Section, Task};
use super::weaker::{self, Builder};
use super::{Strength, container};
use crate::project::Project;
use smtw_base::paths::is_outside;
use smtw_syntax::runners::{self, Filter, Language, Request, Runner};
use smtw_syntax::shell::{Place, Step, Word, listed};

/// Scripts may call each other in a circle, or fan out without end.
const DEEPEST: usize = 8;
const MOST_STEPS: usize = 2_000;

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
    Build(&'static Builder, Vec<String>),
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
}

pub(super) struct Follower<'a> {
    project: &'a Project,
    pub found: Vec<Invocation>,
    /// Whether the status of each step that does real work, and leads no further, reaches the typed command.
    pub leaves: Vec<bool>,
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
        let mut follower =
            Self { project, found: Vec::new(), leaves: Vec::new(), echoed: Vec::new(), steps: 0, declared };
        if !is_incidental(step) || declared {
            follower.visit(step, None, &Via { status_reaches: true, ..Via::default() });
        }
        for invocation in &mut follower.found {
            invocation.via.echoed.clone_from(&follower.echoed);
        }
        follower
    }

    fn visit(&mut self, step: &Step, dir: Option<String>, via: &Via) {
        self.steps += 1;
        let call = Call::of(step);
        let dir = dir.or_else(|| dir_of(self.project, step));
        let kind = self.classify(step, &call, dir.as_deref());
        let may_follow = via.depth < DEEPEST && self.steps < MOST_STEPS && !matches!(step.place, Place::Remote { .. });
        let tasks = match (&kind, &dir) {
            (Kind::Other | Kind::Script(_), Some(dir)) if may_follow => tasks::expand(self.project, &call, dir),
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
        match tasks {
            Some(tasks) => tasks.into_iter().for_each(|task| self.enter(step, &call, task, via)),
            None if is_incidental(step) => self.echoed.extend(super::judge::echoed(step)),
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

    fn invocation(&self, kind: Kind, step: &Step, call: Call, dir: Option<String>, via: &Via) -> Invocation {
        let strength = match kind {
            Kind::Runner(..) | Kind::Other => Strength::Tests,
            Kind::TestScript { .. } => Strength::TestScript,
            Kind::Build(..) => Strength::Build,
            Kind::Script(_) => Strength::Script,
        };
        let wanted = self.declared || !matches!(kind, Kind::Other);
        let step = if wanted { step.clone() } else { Step::default() };
        Invocation { strength, kind, step, call, dir, via: via.clone(), parts: Vec::new() }
    }

    fn classify(&self, step: &Step, call: &Call, dir: Option<&str>) -> Kind {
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
            return Kind::Runner(runner, request.into());
        }
        if let Some((builder, files)) = weaker::build(call) {
            return Kind::Build(builder, files);
        }
        let in_project = |file: &String| {
            let path = self.project.root.join(dir?).join(file);
            Some(self.project.relative(&path)).filter(|file| !is_outside(file) && path.is_file())
        };
        weaker::script(call).iter().find_map(in_project).map_or(Kind::Other, Kind::Script)
    }

    /// Follows one script that `outer` starts.
    fn enter(&mut self, outer: &Step, call: &Call, task: Task, via: &Via) {
        let (first, first_leaf) = (self.found.len(), self.leaves.len());
        let whole_test = (task.purpose == Purpose::Test && !task.has_arguments).then(|| task.dir.clone());
        let via = Via {
            depth: via.depth + 1,
            test_script_in: via.test_script_in.clone().or(whole_test),
            section: task.section.clone().or_else(|| via.section.clone()),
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

        let has_build = self.found[first..].iter().any(|found| found.strength == Strength::Build);
        let rewrites = task.lines.iter().any(|line| line.text.contains("--fix") || line.text.contains("--write"));
        let has_tests = self.found[first..].iter().any(Invocation::is_suite);
        let leaves = &self.leaves[first_leaf..];
        let is_opaque = task.lines.is_empty();
        let reaches = if is_opaque { via.status_reaches } else { leaves.contains(&true) };
        let dir = Some(task.dir.clone());
        let kind = match task.purpose {
            Purpose::Test if !has_tests => {
                Kind::TestScript { is_idle: leaves.is_empty() && !is_opaque, task: task.into() }
            }
            Purpose::Build if !has_tests && !has_build && reaches && !rewrites => {
                Kind::Build(&weaker::SCRIPTED, Vec::new())
            }
            _ => return,
        };
        let step = Step { status_reaches: outer.status_reaches && reaches, ..outer.clone() };
        let invocation = self.invocation(kind, &step, call.clone(), dir, &Via { status_reaches: reaches, ..via });
        self.found.push(invocation);
    }
}

impl Invocation {
    /// Whether it is there to check the code. Any other script may be there to change it.
    pub fn is_check(&self) -> bool {
        self.strength != Strength::Script || !self.parts.is_empty()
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
            Kind::Runner(runner, _) => Some(runner.language),
            Kind::TestScript { task, .. } => Language::of_manifest(&task.manifest),
            Kind::Build(builder, _) => builder.language,
            Kind::Script(_) | Kind::Other => None,
        }
    }
}
