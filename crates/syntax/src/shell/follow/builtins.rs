//! The builtins that change the shell itself, or decide which way it goes.

use super::conditions::{arithmetic, exit_status};
use super::route::{Leaving, Route, Shell, is_known};
use super::simple::Call;
use super::{Followed, Follower, Sink};
use crate::shell::syntax::is_name;
use crate::shell::{Place, Presence, UNKNOWN, listed};
use smtw_base::files;
use std::sync::Arc;

impl Follower<'_> {
    /// The routes after a builtin. `None` for anything else.
    pub(super) fn builtin(&mut self, call: &Call, before: &Route) -> Followed<Option<Vec<Route>>> {
        let (program, args, mut route) = (call.program(), call.args(), before.clone());
        let ok = match program {
            "cd" | "pushd" | "popd" => return Ok(Some(self.change_folder(call, route))),
            "wait" => return Ok(Some(self.wait(&args, route))),
            "exit" | "return" => {
                route.leaving = Some(if program == "exit" { Leaving::Shell } else { Leaving::Function });
                args.first().map_or(Some(route.ok), |status| exit_status(status))
            }
            "break" | "continue" => {
                route.leaving = Some(if program == "break" { Leaving::Loop } else { Leaving::Turn });
                Some(true)
            }
            "source" | "." if !args.first().is_some_and(|file| file.ends_with("activate")) => {
                route.shell_mut().has_unseen_variables = true;
                None
            }
            "false" => Some(false),
            "test" => self.test(&args, &route, &call.context.place),
            "[" | "[[" => self.test(&args[..args.len().saturating_sub(1)], &route, &call.context.place),
            "let" => arithmetic(&args.join(" "), &mut route),
            "read" | "mapfile" | "readarray" | "getopts" => {
                args.iter().filter(|arg| is_name(arg)).for_each(|name| route.shell_mut().forget(name));
                None
            }
            "printf" if args.len() > 1 && args[0] == "-v" => {
                route.shell_mut().forget(args[1]);
                Some(true)
            }
            "exec" => {
                if let Sink::File(path) = &call.context.stdout {
                    route.shell_mut().stdout = Some(path.clone());
                }
                Some(true)
            }
            "set" | "shopt" | "unset" | "shift" | "trap" => {
                configure(route.shell_mut(), program, &args);
                Some(true)
            }
            _ => return Ok(None),
        };
        Ok(Some(route.fork(ok)))
    }

    fn change_folder(&mut self, call: &Call, route: Route) -> Vec<Route> {
        let args = call.args();
        let operand = args.iter().copied().find(|arg| !listed("-P -L -e --", arg));
        let mut moved = route.clone();
        let shell = moved.shell_mut();
        if call.context.place != Place::Here {
            let inner = shell.inner_cwd.take().unwrap_or_default().join(operand.unwrap_or("~"));
            shell.inner_cwd = Some(files::normalize(&inner));
            return moved.fork(None);
        }
        let target = match (call.program(), operand) {
            ("popd", _) => shell.pushed.pop().flatten(),
            ("pushd", None) => None,
            (_, None) => self.lookup("HOME", &route, &call.context).pop().and_then(|home| Self::locate(&route, &home)),
            (_, Some("-")) => shell.previous_cwd.clone(),
            (_, Some(path)) => Self::locate(&route, path).map(|path| files::normalize(&path)),
        };
        if call.program() == "pushd" {
            shell.pushed.push(shell.cwd.clone());
        }
        shell.previous_cwd = std::mem::replace(&mut shell.cwd, target.clone());
        match target.map_or(Presence::Unseen, |target| self.presence(&route, &target)) {
            Presence::Folder => moved.fork(Some(true)),
            Presence::File | Presence::Absent => route.fork(Some(false)),
            Presence::Doubtful => vec![moved.ending(true), route.ending(false)],
            Presence::Unseen => moved.fork(None),
        }
    }

    /// `wait` alone succeeds whatever the jobs did. `wait $!` has the status of that job.
    fn wait(&mut self, args: &[&str], route: Route) -> Vec<Route> {
        let named = |arg: &&str| arg.strip_prefix(UNKNOWN).and_then(|job| job.parse::<usize>().ok());
        let waited: Vec<usize> = match args {
            [] => (0..self.jobs.len()).collect(),
            _ => args.iter().filter_map(named).collect(),
        };
        for job in waited {
            if let Some((steps, _)) = self.jobs.get_mut(job) {
                self.steps[std::mem::take(steps)].iter_mut().for_each(|step| step.background = false);
            }
        }
        match args.last().and_then(named).and_then(|job| self.jobs.get(job)) {
            Some((_, ending)) => route.after(ending),
            None => route.fork(args.is_empty().then_some(true)),
        }
    }
}

fn configure(shell: &mut Shell, program: &str, args: &[&str]) {
    match (program, args) {
        ("set", _) => {
            let rest = &args[set_options(shell, args)..];
            if !rest.is_empty() || args.last() == Some(&"--") {
                shell.arguments = Some(["sh"].iter().chain(rest).map(|arg| Arc::from(*arg)).collect());
            }
        }
        ("shopt", [switch, names @ ..]) => {
            for (name, option) in [("dotglob", &mut shell.dotglob), ("nullglob", &mut shell.nullglob)] {
                if names.contains(&name) {
                    *option = *switch == "-s";
                }
            }
        }
        ("unset", _) => args.iter().filter(|name| is_name(name)).for_each(|name| shell.set(name, Vec::new())),
        ("shift", _) => match (args.first().map_or(Ok(1), |count| count.parse::<usize>()), &mut shell.arguments) {
            (Ok(count), Some(arguments)) if arguments.iter().skip(1).all(|argument| is_known(argument)) => {
                if count < arguments.len() {
                    arguments.drain(1..=count);
                }
            }
            _ => shell.arguments = None,
        },
        ("trap", [action, signals @ ..]) if signals.iter().any(|signal| listed("EXIT exit 0", signal)) => {
            shell.exit_trap = (*action != "-").then(|| Arc::from(*action));
        }
        _ => {}
    }
}

/// Applies the options of `set` or of a shell's command line, and returns how many arguments they took.
pub fn set_options(shell: &mut Shell, args: &[&str]) -> usize {
    let mut taken = 0;
    while let Some(arg) = args.get(taken).filter(|arg| arg.starts_with(['-', '+'])) {
        taken += 1;
        if matches!(*arg, "--" | "-") {
            break;
        }
        if arg.starts_with("--") {
            continue;
        }
        let named = args.get(taken).filter(|_| arg.contains(['o', 'O'])).copied();
        taken += usize::from(named.is_some());
        let options = [('e', "errexit", &mut shell.errexit), ('f', "noglob", &mut shell.noglob)];
        for (letter, name, option) in options.into_iter().chain([('\0', "pipefail", &mut shell.pipefail)]) {
            if arg.contains(letter) || named == Some(name) {
                *option = arg.starts_with('-');
            }
        }
    }
    taken
}
