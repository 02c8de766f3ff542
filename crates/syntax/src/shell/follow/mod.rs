//! Follows a syntax tree along every route that the shell could take, noting each simple command as a step.
//!
//! A command whose status is unknown forks the route in two. Routes that the rest of the line cannot tell apart
//! are joined again, so `&&`, `set -e` and `rc=$?; ...; exit $rc` need no rules of their own.

mod builtins;
mod compound;
mod conditions;
mod expand;
mod feeders;
mod nested;
mod printing;
mod redirect;
mod route;
mod simple;
mod wildcards;

pub use nested::{is_shell, is_shell_script};
pub use route::StepSet;

use super::syntax::{Command, Kind, List, Pipeline, Script};
use super::{Line, Place, Step, Unreadable, Word, World, limits, listed};
use route::{Ending, Leaving, Route, Shell, Successes, Variable, merge};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

type Followed<T = Vec<Route>> = Result<T, Unreadable>;

/// How many commands of a pipeline keep their own `PIPESTATUS`, and how many are listed in `piped_to`.
const PIPE_STATUSES: usize = 3;
const PIPED_TO: usize = 16;

/// The name that bash gives a process substitution.
const PROCESS_FILE: &str = "/dev/fd/63";

struct Follower<'a> {
    line: &'a Arc<Line>,
    world: &'a mut dyn World,
    steps: Vec<Step>,
    functions: HashMap<String, Arc<Command>>,
    /// The variables that any route has set in a script, or to a temporary path. They do not come from outside.
    assigned: HashSet<String>,
    /// For each running function, the variables to put back when it returns.
    locals: Vec<Vec<(Arc<str>, Option<Variable>)>>,
    jobs: Vec<(Range<usize>, Ending)>,
    /// Steps that other routes through the present command have noted, and that this one may share.
    twins: Vec<Range<usize>>,
    /// How the latest command substitution ended.
    substituted: Option<Ending>,
    /// What the latest process substitution prints.
    process_output: Option<Arc<str>>,
    depth: usize,
    work: usize,
}

/// What a command inherits from the ones around it.
#[derive(Clone, Default)]
struct Context {
    /// Its status is being tested, so `set -e` does not apply.
    tested: bool,
    input: Option<Arc<str>>,
    input_files: Vec<PathBuf>,
    stdout: Sink,
    /// Its output ends up in a substitution, perhaps through a pipe.
    captured: bool,
    background: bool,
    place: Place,
    wrappers: Vec<String>,
    script: Option<PathBuf>,
}

#[derive(Clone, Default, PartialEq)]
enum Sink {
    #[default]
    Host,
    File(PathBuf),
    /// A file that cannot be worked out.
    Lost,
    /// A pipe or a substitution. `needed`: what is printed may become arguments or commands.
    Line {
        needed: bool,
    },
}

pub fn line(line: &Arc<Line>, world: &mut dyn World) -> Followed<Vec<Step>> {
    let mut follower = Follower {
        line,
        world,
        steps: Vec::new(),
        functions: HashMap::new(),
        assigned: HashSet::new(),
        locals: Vec::new(),
        jobs: Vec::new(),
        twins: Vec::new(),
        substituted: None,
        process_output: None,
        depth: 0,
        work: 0,
    };
    let script = match line.parsed.get() {
        Some(script) => script,
        None => {
            let script = follower.parse(&line.text, line.dialect)?;
            line.parsed.get_or_init(|| script)
        }
    };
    let start = Route::new(Shell { cwd: Some(line.cwd.clone()), ..Shell::default() });
    let ending = follower.subshell(&start, &Context::default(), &|follower, route, context| {
        follower.script(script, vec![route], context)
    })?;
    for (index, step) in follower.steps.iter_mut().enumerate() {
        step.status_reaches = ending.ok.as_ref().is_some_and(|ok| ok.surely.contains(index));
        step.ends_line =
            step.status_reaches && ending.failed.as_ref().is_none_or(|failed| !failed.possibly.contains(index));
    }
    Ok(follower.steps)
}

impl Follower<'_> {
    fn spend(&mut self, work: usize) -> Followed<()> {
        self.work += work;
        if self.work > limits::WORK || self.steps.len() > limits::STEPS {
            return Err(Unreadable(format!("it expands past the limit of {} commands or their size", limits::STEPS)));
        }
        Ok(())
    }

    fn deeper<T>(&mut self, follow: impl FnOnce(&mut Self) -> Followed<T>) -> Followed<T> {
        self.depth += 1;
        limits::check_nesting(self.depth)?;
        let followed = follow(self);
        self.depth -= 1;
        followed
    }

    /// Follows one thing on each route, noting a step once if several routes run the same.
    fn on_each(&mut self, routes: Vec<Route>, follow: &dyn Fn(&mut Self, Route) -> Followed) -> Followed {
        let (start, mut after) = (self.steps.len(), Vec::new());
        for route in routes {
            self.spend(512 + 32 * (route.shell.variables.len() + route.shell.pushed.len()))?;
            self.twins.push(start..self.steps.len());
            let followed = follow(self, route);
            self.twins.pop();
            after.extend(followed?);
        }
        Ok(merge(after))
    }

    fn script(&mut self, script: &Script, mut routes: Vec<Route>, context: &Context) -> Followed {
        for list in script {
            let (live, gone): (Vec<_>, Vec<_>) = routes.into_iter().partition(|route| route.leaving.is_none());
            if live.is_empty() {
                return Ok(gone);
            }
            routes = if list.background { self.launch(list, live, context)? } else { self.list(list, live, context)? };
            routes.extend(gone);
            routes = merge(routes);
        }
        Ok(routes)
    }

    fn list(&mut self, list: &List, routes: Vec<Route>, context: &Context) -> Followed {
        if list.rest.is_empty() {
            return self.pipeline(&list.first, routes, context);
        }
        let tested = Context { tested: true, ..context.clone() };
        let mut routes = self.pipeline(&list.first, routes, &tested)?;
        for (at, (on_success, pipeline)) in list.rest.iter().enumerate() {
            let (go, stay) = routes.into_iter().partition(|route| route.leaving.is_none() && route.ok == *on_success);
            routes = self.pipeline(pipeline, go, if at + 1 == list.rest.len() { context } else { &tested })?;
            routes.extend(stay);
            routes = merge(routes);
        }
        Ok(routes)
    }

    fn launch(&mut self, list: &List, routes: Vec<Route>, context: &Context) -> Followed {
        let context = Context { background: true, ..context.clone() };
        self.on_each(without_status(routes), &|this, mut route| {
            let start = this.steps.len();
            let ending =
                this.subshell(&route, &context, &|this, route, context| this.list(list, vec![route], context))?;
            route.successes.or(&ending.regardless());
            route.shell_mut().set("!", vec![format!("{}{}", super::UNKNOWN, this.jobs.len()).into()]);
            this.jobs.push((start..this.steps.len(), ending));
            Ok(route.fork(Some(true)))
        })
    }

    fn pipeline(&mut self, pipeline: &Pipeline, mut routes: Vec<Route>, context: &Context) -> Followed {
        if routes.is_empty() {
            return Ok(routes);
        }
        if !pipeline.commands.iter().any(|command| command.reads_status) {
            routes = without_status(routes);
        }
        let tested = pipeline.negated.then(|| Context { tested: true, ..context.clone() });
        let context = tested.as_ref().unwrap_or(context);
        let (mut routes, can_abort) = match &pipeline.commands[..] {
            [only] => {
                let can_abort = matches!(only.kind, Kind::Simple { .. } | Kind::Subshell(_) | Kind::Arithmetic(_));
                (self.command(only, routes, context)?, can_abort)
            }
            commands => (self.on_each(routes, &|this, route| this.pipe(commands, route, context))?, true),
        };
        for route in routes.iter_mut().filter(|route| route.leaving.is_none()) {
            route.ok ^= pipeline.negated;
            if !route.ok && route.shell.errexit && can_abort && !context.tested {
                route.leaving = Some(Leaving::Shell);
            }
        }
        Ok(routes)
    }

    fn pipe(&mut self, commands: &[Command], mut route: Route, outer: &Context) -> Followed {
        let last_consumer = commands.iter().rposition(uses_input_as_words).unwrap_or(0);
        let (mut context, mut ranges) = (outer.clone(), Vec::new());
        // Each case: the first few statuses, whether the pipeline counts as a success so far, and what succeeded.
        let mut cases = vec![(Vec::new(), true, Successes::default())];
        for (at, command) in commands.iter().enumerate() {
            let is_last = at + 1 == commands.len();
            let needed = at < last_consumer || outer.stdout == Sink::Line { needed: true };
            context.stdout = if is_last { outer.stdout.clone() } else { Sink::Line { needed } };
            let start = self.steps.len();
            let ending =
                self.subshell(&route, &context, &|this, route, context| this.command(command, vec![route], context))?;
            ranges.push(start..self.steps.len());
            context.input = Some((*ending.printed).into());
            self.add_operands(start, &mut context.input_files)?;
            if is_last {
                route.print(&ending.printed);
            }
            for (statuses, all_ok, successes) in std::mem::take(&mut cases) {
                for (ok, more) in ending.cases() {
                    let (mut statuses, mut successes) = (statuses.clone(), successes.clone());
                    statuses.extend((at < PIPE_STATUSES).then_some(ok));
                    successes.and(more);
                    let ok = ok && (all_ok || !route.shell.pipefail);
                    match cases.iter_mut().find(|case| case.0 == statuses && case.1 == ok) {
                        Some(case) => case.2.or(&successes),
                        None => cases.push((statuses, ok, successes)),
                    }
                }
            }
        }
        self.note_filters(&ranges)?;
        let ended = |(pipe, ok, successes): (Vec<bool>, bool, Successes)| {
            let mut route = Route { ok, pipe, ..route.clone() };
            route.successes.and(&successes);
            route
        };
        Ok(cases.into_iter().map(ended).collect())
    }

    /// Tells the steps of each command in a pipeline what comes after them.
    fn note_filters(&mut self, commands: &[Range<usize>]) -> Followed<()> {
        let end = self.steps.len();
        for command in commands {
            let argv = |step: &Step| step.argv.iter().map(|word| word.text().to_owned()).collect::<Vec<_>>();
            let later: Vec<_> = self.steps[command.end..end].iter().take(PIPED_TO).map(argv).collect();
            self.spend(command.len() * later.iter().flatten().map(|word| word.len() + 24).sum::<usize>())?;
            for step in self.steps[command.clone()].iter_mut().filter(|step| step.stdout_to.is_none()) {
                step.piped_to.extend(later.iter().cloned());
            }
        }
        Ok(())
    }

    /// Adds the paths that the steps from `start` on were given, and so may have read.
    fn add_operands(&mut self, start: usize, files: &mut Vec<PathBuf>) -> Followed<()> {
        for step in self.steps[start..].iter().filter(|step| !listed("echo printf", step.program())) {
            let is_operand = |word: &&Word| !word.text().starts_with('-') && word.text().len() < 256;
            files.extend(step.args().iter().filter(is_operand).filter_map(|word| step.path(word)));
            files.extend(step.input_files.iter().cloned());
        }
        files.sort_unstable();
        files.dedup();
        self.spend(files.len() * 16)
    }

    /// Follows something in a copy of the shell, and then that copy's exit trap.
    fn subshell(
        &mut self,
        parent: &Route,
        context: &Context,
        follow: &dyn Fn(&mut Self, Route, &Context) -> Followed,
    ) -> Followed<Ending> {
        let mut route = Route { printed: "".into(), ..parent.clone() };
        if route.shell.exit_trap.is_some() {
            route.shell_mut().exit_trap = None;
        }
        let mut routes = follow(self, route, context)?;
        if routes.iter().any(|route| route.shell.exit_trap.is_some()) {
            routes = self.on_each(routes, &|this, route| this.exit_trap(route, context))?;
        }
        Ok(Ending::of(&routes))
    }

    fn exit_trap(&mut self, mut route: Route, context: &Context) -> Followed {
        let Some(trap) = route.shell_mut().exit_trap.take() else { return Ok(vec![route]) };
        let ok = route.ok;
        let routes = self.eval(&trap, Route { leaving: None, ..route }, context)?;
        Ok(routes.into_iter().map(|route| if route.leaving.is_some() { route } else { route.ending(ok) }).collect())
    }

    fn locate(route: &Route, path: &str) -> Option<PathBuf> {
        super::step::locate(route.shell.cwd.as_deref(), path).filter(|_| route::is_known(path))
    }

    fn presence(&mut self, route: &Route, path: &Path) -> super::Presence {
        self.world.reach(&route.successes.surely);
        self.world.presence(path)
    }
}

/// Joins routes that differ only in a status which nothing will read.
fn without_status(routes: Vec<Route>) -> Vec<Route> {
    merge(routes.into_iter().map(|route| route.ending(true)).collect())
}

fn uses_input_as_words(command: &Command) -> bool {
    let consumes = |word: &str| listed("xargs read sh bash zsh dash", word);
    command.words().is_empty() || command.words().iter().take(4).any(|word| consumes(&word.source))
}
