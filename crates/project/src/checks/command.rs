//! The line that runs a check, narrowed to some of its tests.

use super::recognise::{Follower, Invocation};
use super::{Check, Run, Selection, is_test_file};
use crate::project::Project;
use smtw_base::paths::is_within;
use smtw_base::text::quote;
use smtw_syntax::runners::Language;
use smtw_syntax::shell::{self, Dialect, listed};

fn typed(args: &[String]) -> String {
    let word = |arg: &String| match arg.split_once('=').filter(|_| arg.starts_with('-')) {
        Some((flag, value)) => format!(" {flag}={}", quote(value)),
        None => format!(" {}", quote(arg)),
    };
    args.iter().map(word).collect()
}

/// The runner that a line ends with, if it has just one, and whether that is all the work that its last step does.
fn last_runner(project: &Project, dir: &str, line: &str) -> Option<(Invocation, bool)> {
    let steps = shell::read(line, Dialect::Posix, &project.root.join(dir)).ok()?;
    let followed = Follower::follow(project, steps.last()?, false);
    let mut runners = followed.found.into_iter().filter(|found| found.runner().is_some() && found.is_suite());
    runners
        .next()
        .filter(|_| runners.next().is_none())
        .map(|runner| (runner, followed.leaves.len() == 1 && steps.len() == 1))
}

/// Whether a command comes to an end, or waits for files to change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    ByItself,
    /// It waits unless it is given this flag.
    With(&'static str),
    Never,
}

pub(super) fn ending(command: &str) -> Ending {
    let words: Vec<&str> = command.split_whitespace().map(smtw_base::paths::name).collect();
    let has = |listed: fn(&str) -> bool| words.iter().any(|word| listed(word));
    let is_told_to_end = has(words! {"--run" "--no-watch" "--watch=false" "--watchAll=false" "--single-run" "--ci"})
        || words.iter().any(|word| word.starts_with("CI="))
        || words.windows(2).any(|pair| matches!(pair, ["vitest", "run"] | ["--watch", "false"]));
    let watches = has(words! {"--watch" "--watchAll" "--watch=true" "--looponfail" watch nodemon ptw})
        || has(words! {vitest mocha tsc ava}) && has(words! {"-w" "--ui" dev});
    let starts = |program: fn(&str) -> bool| words.windows(2).any(|pair| program(pair[0]) && pair[1] == "test");
    match () {
        () if is_told_to_end => Ending::ByItself,
        () if watches => Ending::Never,
        () if has(words! {vitest}) => Ending::With("--run"),
        () if starts(words! {"react-scripts" craco "react-app-rewired"}) => Ending::With("--watchAll=false"),
        () if starts(words! {ng}) => Ending::With("--watch=false"),
        () if has(words! {karma}) => Ending::With("--single-run"),
        () => Ending::ByItself,
    }
}

impl Check {
    /// The same check, started as this run was. That is the spelling which the person has already allowed.
    pub fn spelt_like(&self, project: &Project, run: &Run) -> Option<Self> {
        let like = run.as_check();
        let is_safe = !like.run.contains("[redacted]") && !run.updates_snapshots && !like.run.contains("e2e");
        let ends = |line: &str| {
            let runner = last_runner(project, &self.dir, line).map(|(found, _)| found.step.source);
            [Some(line), runner.as_deref()].into_iter().flatten().all(|line| ending(line) == Ending::ByItself)
        };
        if self.declared || like.dir != self.dir || !is_safe || like.is_suite() != self.is_suite() || !like.can_be_run()
        {
            return None;
        }
        let runner_of_all = |line: &str| {
            let (invocation, _) = last_runner(project, &self.dir, line)?;
            let (runner, request) = invocation.runner()?;
            (request.paths.is_empty() && request.filters.is_empty() && request.dir.is_none()).then_some(runner.name)
        };
        let line = if run.selectors.is_empty() {
            // A task that happened to print a summary may do much else.
            let is_a_check = |line: &str| {
                let mut words = line.split(|c: char| !c.is_alphanumeric());
                last_runner(project, &self.dir, line).is_some()
                    || !self.is_suite()
                    || words.any(words! {test tests pytest unit spec check verify ci})
            };
            Some(&*like.run).filter(|line| is_a_check(line) && ends(line))?
        } else {
            let runner = runner_of_all(&self.run)?;
            let mut heads = like.run.match_indices(' ').map(|(end, _)| &like.run[..end]);
            heads.find(|head| runner_of_all(head) == Some(runner) && ends(head))?
        };
        Some(Self { run: line.into(), ..self.clone() })
    }

    /// A script may deploy, and so may a task that checks on its way there. We neither suggest nor run those.
    pub fn can_be_run(&self) -> bool {
        let ships = self.run.split([' ', ':']).any(words! {deploy release publish ship});
        self.declared || self.kind != super::catalogue::Kind::Script && !ships
    }

    /// The line to type at the root, narrowed as far as the runner allows.
    pub fn command(&self, project: &Project, selection: &Selection) -> String {
        let line = self.narrowed(project, selection).unwrap_or_else(|| self.run.clone());
        if self.dir.is_empty() { line } else { format!("cd {} && {line}", quote(&self.dir)) }
    }

    fn narrowed(&self, project: &Project, selection: &Selection) -> Option<String> {
        if selection.files.is_empty() && selection.names.is_empty() && !selection.per_test {
            return None;
        }
        let (invocation, is_all) = last_runner(project, &self.dir, &self.run)?;
        let (runner, request) = invocation.runner()?;
        let dir = invocation.dir.as_deref()?;

        // Leaving out one file or name would leave out its tests, so the whole list goes instead.
        let from_runner = |file: &String| {
            let fits = is_within(file, dir)
                && Language::of_source(file) == Some(runner.language)
                && project.root.join(file).is_file();
            let relative = fits.then(|| file[dir.len()..].trim_start_matches('/'))?;
            Some(if relative.starts_with('-') { format!("./{relative}") } else { relative.into() })
        };
        let files: Option<Vec<String>> = selection.files.iter().map(from_runner).collect();
        let names_a_file = selection.names.iter().any(|name| is_test_file(name) || name.starts_with('-'));
        let own_name = |name: &String| match runner.language {
            Language::Python => {
                name.split('[').next().and_then(|id| id.rsplit([':', '.']).next()).unwrap_or(name).into()
            }
            Language::JavaScript => name.rsplit(" > ").next().unwrap_or(name).into(),
            Language::Go => name.split('/').next().unwrap_or(name).into(),
            _ => name.clone(),
        };
        let names = if names_a_file { Vec::new() } else { selection.names.iter().map(own_name).collect() };
        let args = (runner.narrow)(
            &Selection { files: files.unwrap_or_default(), names, per_test: selection.per_test },
            request,
        );
        if args.is_empty() {
            return None;
        }

        let extend = |line: &str| match runner.language {
            Language::Rust => {
                // cargo's own flags go before `--`, and `-q` would hide the names of the tests.
                let is_kept = |word: &&str| !(selection.per_test && listed("-q --quiet", word));
                let line = line.split(' ').filter(is_kept).collect::<Vec<_>>().join(" ");
                let (head, tail) = line.split_once(" -- ").unwrap_or((&line, ""));
                let (own, passed) = args.split_at(args.iter().position(|arg| arg == "--").unwrap_or(args.len()));
                let passed = format!(
                    "{}{}",
                    if tail.is_empty() { String::new() } else { format!(" {tail}") },
                    typed(passed.get(1..).unwrap_or(&[]))
                );
                format!("{head}{}{}{passed}", typed(own), if passed.is_empty() { "" } else { " --" })
            }
            _ => format!("{line}{}", typed(&args)),
        };
        // Try each way of passing the arguments on, and see which one reaches the runner.
        let source = invocation.step.source.trim();
        let is_self_contained =
            is_all && dir == self.dir && invocation.step.env.iter().all(|(name, _)| source.contains(name));
        let through_script = format!("{} --", self.run);
        let lines = [
            Some(&*self.run),
            self.run.contains("npm ").then_some(&*through_script),
            is_self_contained.then_some(source),
        ];
        let arrives = |line: &String| {
            let arrived = last_runner(project, &self.dir, line).map(|(found, _)| found.call.args);
            arrived.is_some_and(|arrived| args.iter().all(|arg| arrived.contains(arg)))
        };
        lines.into_iter().flatten().map(extend).find(arrives)
    }
}
