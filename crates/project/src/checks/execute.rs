//! Running a check ourselves.

use super::declared::Credit;
use super::run::Cause;
use super::{Run, Shown, Strength, Verdict, judge, recognise};
use crate::project::Project;
use smtw_base::clock;
use smtw_base::process::{self, Ending};
use smtw_syntax::shell::{self, Dialect};

/// The one way to run a check: `line` at the root, judged as a hook would judge it. A line that runs
/// nothing we know gives one run, judged by its status. For a scratch copy, pass a project with that root.
pub fn execute(
    project: &Project,
    line: &str,
    env: &[(String, String)],
    options: &process::Options,
) -> std::io::Result<(Vec<Run>, process::Finished)> {
    let steps = shell::read(line, Dialect::Posix, &project.root).unwrap_or_default();
    let found = steps
        .iter()
        .enumerate()
        .flat_map(|(index, step)| recognise(project, step).into_iter().map(move |one| (index, one)));
    let invocations: Vec<_> = found.collect();

    let mut command = process::for_check(line);
    let runners = invocations.iter().filter_map(|(_, found)| found.runner());
    command.envs(runners.flat_map(|(runner, _)| runner.environment).copied());
    command.current_dir(&project.root).envs(env.iter().map(|(name, value)| (name, value)));
    let began = Some(clock::file_now());
    let finished = process::run(command, options)?;
    let (exit, by_status) = match finished.ending {
        Ending::Exited(0) => (Some(0), None),
        Ending::Exited(code @ (126 | 127)) => (Some(code), Some(Cause::Missing)),
        Ending::Exited(code) => (Some(code), Some(Cause::Status)),
        _ => (None, Some(Cause::Interrupted)),
    };
    let output = format!("{}{}", finished.output, finished.stderr);
    let mut runs: Vec<Run> = judge(project, &steps, &invocations, Shown { exit, output: &output, began })
        .into_iter()
        .map(|(_, run)| run)
        .collect();

    // Here the status is known to be the whole line's, whatever its shape.
    let is_vague = |run: &Run| {
        matches!(run.cause, Some(Cause::Masked | Cause::Filtered | Cause::NeverStarted | Cause::Unreadable))
    };
    runs.retain(|run| !(is_vague(run) && matches!(run.strength, Strength::Build | Strength::Script)));
    let of_the_line = |declared: Option<Credit>, strength| {
        let mut run = Run { declared, ..Run::new(line.into(), String::new(), strength) };
        run.conclude(by_status);
        run
    };
    // The caller named this line as a check, so its status speaks where its output cannot be read.
    if exit == Some(0) {
        runs.iter_mut().filter(|run| run.verdict == Verdict::Unconfirmed).for_each(|run| run.conclude(None));
    }
    if exit.is_none() {
        runs.iter_mut()
            .filter(|run| matches!(run.verdict, Verdict::Passed | Verdict::Unknown))
            .for_each(|run| run.conclude(by_status));
    }
    for check in project.config.checks.iter().filter(|check| check.run == line.trim()) {
        let credit = Some(Credit::new(check));
        let has_suite = invocations.iter().any(|(_, found)| found.runner().is_some());
        match runs.iter_mut().find(|run| run.declared == credit) {
            Some(run) if by_status.is_some() && (run.cause.is_none() || is_vague(run)) => run.conclude(by_status),
            Some(run) if is_vague(run) && !has_suite => run.conclude(by_status),
            Some(_) => {}
            None => runs.push(of_the_line(credit, Strength::Tests)),
        }
    }
    if by_status.is_none() && runs.iter().any(|run| run.declared.is_some() && run.cause.is_none()) {
        runs.retain(|run| run.declared.is_some() || !is_vague(run));
    }
    if runs.is_empty() || by_status.is_some() && runs.iter().all(|run| run.cause.is_none() || is_vague(run)) {
        runs.push(of_the_line(None, Strength::Script));
    }
    Ok((runs, finished))
}
