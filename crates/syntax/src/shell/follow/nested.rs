//! Text that another shell reads: `bash -c`, `eval`, a here-document, a script or the far side of `ssh`.

use super::builtins::set_options;
use super::compound::resume;
use super::route::{Leaving, Route, Shell, Variable, is_known};
use super::simple::Call;
use super::{Context, Followed, Follower};
use crate::shell::step::locate;
use crate::shell::syntax::Script;
use crate::shell::{Dialect, Place, bash, limits, listed, windows};
use std::path::PathBuf;
use std::sync::Arc;

pub fn is_shell(program: &str) -> bool {
    listed("sh bash zsh dash ksh ash", program)
}

/// Whether a shell is what runs a file with this text, when the file is started as a program.
pub fn is_shell_script(text: &str) -> bool {
    let interpreter = text.lines().next().and_then(|line| line.strip_prefix("#!"));
    interpreter.is_none_or(|line| line.split([' ', '/']).any(|word| is_shell(word.trim())))
}

pub struct Nested {
    text: String,
    dialect: Dialect,
    /// Its options and arguments.
    shell: Shell,
    script: Option<PathBuf>,
    /// It runs in the calling shell.
    sourced: bool,
    /// The text was its input, so its commands have none.
    from_input: bool,
}

impl Nested {
    pub fn new(text: String, dialect: Dialect) -> Self {
        Self { text, dialect, shell: Shell::default(), script: None, sourced: false, from_input: false }
    }
}

impl Follower<'_> {
    pub(super) fn parse(&mut self, text: &str, dialect: Dialect) -> Followed<Script> {
        limits::check_size(text)?;
        self.spend(text.len() * 4)?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        match dialect {
            Dialect::Posix => bash::parse(&text, self.depth),
            Dialect::PowerShell => windows::powershell::parse(&text, self.depth),
            Dialect::Cmd => windows::cmd::parse(&text, self.depth),
        }
    }

    pub(super) fn eval(&mut self, text: &str, mut route: Route, context: &Context) -> Followed {
        if !is_known(text) {
            route.shell_mut().has_unseen_variables = true;
        }
        let script = self.parse(text, Dialect::Posix)?;
        self.script(&script, vec![route], context)
    }

    /// The commands that this call hands to a shell, if we can see them.
    pub(super) fn nested_shell(&mut self, call: &Call, route: &Route) -> Option<Nested> {
        let (program, args) = (call.program(), call.args());
        let arguments = |args: &[&str]| Some(args.iter().map(|arg| Arc::from(*arg)).collect::<Vec<_>>());
        if is_shell(program) {
            let mut shell = Shell::default();
            let (options, operands) = args.split_at(set_options(&mut shell, &args));
            let has = |letter| {
                options.iter().any(|arg| arg.starts_with('-') && !arg.starts_with("--") && arg.contains(letter))
            };
            if has('n') || options.iter().any(|option| listed("--version --help", option)) {
                return None;
            }
            let nested = if has('c') {
                let (text, rest) = operands.split_first()?;
                shell.arguments = arguments(if rest.is_empty() { &["sh"] } else { rest });
                Nested::new(text.to_string(), Dialect::Posix)
            } else if operands.is_empty() || has('s') {
                shell.arguments = arguments(&[&["sh"], operands].concat());
                Nested { from_input: true, ..Nested::new(call.context.input.as_deref()?.into(), Dialect::Posix) }
            } else {
                shell.arguments = arguments(operands);
                self.script_file(operands[0], call, route)?
            };
            return Some(Nested { shell, ..nested });
        }
        let windows_shells =
            [("powershell pwsh", "-command -c", Dialect::PowerShell), ("cmd", "/c //c /k", Dialect::Cmd)];
        if let Some((_, flags, dialect)) = windows_shells.iter().find(|shell| listed(shell.0, &program.to_lowercase()))
        {
            let text = &args[args.iter().position(|arg| listed(flags, &arg.to_lowercase()))? + 1..];
            return Some(Nested::new(text.join(" "), *dialect));
        }
        if listed("source .", program) {
            return Some(Nested { sourced: true, ..self.script_file(args.first()?, call, route)? });
        }
        let path = Some(&call.fields[0].text).filter(|path| path.contains('/'))?;
        let nested = self.script_file(path, call, route)?;
        let shell = Shell { arguments: arguments(&[&[&path[..]], &args[..]].concat()), ..Shell::default() };
        is_shell_script(&nested.text).then_some(Nested { shell, ..nested })
    }

    fn script_file(&mut self, path: &str, call: &Call, route: &Route) -> Option<Nested> {
        if path == super::PROCESS_FILE {
            return Some(Nested::new(self.process_output.take()?.to_string(), Dialect::Posix));
        }
        let readable = is_known(path) && call.context.place == Place::Here;
        let path = locate(call.cwd(route).as_deref(), path).filter(|_| readable)?;
        self.world.reach(&route.successes.surely);
        let text = self.world.script(&path)?;
        Some(Nested { script: Some(smtw_base::files::normalize(&path)), ..Nested::new(text, Dialect::Posix) })
    }

    pub(super) fn run_nested(&mut self, nested: Nested, mut call: Call, mut route: Route) -> Followed {
        let script = match self.parse(&nested.text, nested.dialect) {
            // Another host may have another shell.
            Err(_) if matches!(call.context.place, Place::Remote { .. }) => return self.step(call, route),
            parsed => parsed?,
        };
        self.open(std::mem::take(&mut call.redirects), &call.source, &mut route, &call.context)?;
        let cwd = call.cwd(&route);
        let mut context = Context { script: nested.script.or(call.context.script.clone()), ..call.context };
        if nested.from_input {
            context.input = None;
        }
        if nested.sourced {
            return Ok(resume(self.script(&script, vec![route], &context)?, Leaving::Function));
        }
        context.tested = false;
        let (inner_cwd, stdout) = (route.shell.inner_cwd.clone(), route.shell.stdout.clone());
        let has_unseen_variables = route.shell.has_unseen_variables;
        let mut shell = Shell { cwd, inner_cwd, stdout, has_unseen_variables, ..nested.shell };
        for (name, variable) in route.shell.variables.iter().filter(|_| context.place == Place::Here) {
            // A variable that the line set may have been exported before the line began.
            let hidden = || Variable { values: vec![super::route::unknown()], exported: false };
            let inherited = variable.exported || listed("HOME TMPDIR", name);
            shell.variables.insert(name.clone(), if inherited { variable.clone() } else { hidden() });
        }
        for (name, value) in call.env {
            shell.variables.insert(name.into(), Variable { values: vec![value.into()], exported: true });
        }
        let child = Route { shell: Arc::new(shell), ..route.clone() }.ending(true);
        let ending =
            self.subshell(&child, &context, &|this, route, context| this.script(&script, vec![route], context))?;
        route.print(&ending.printed);
        Ok(route.after(&ending))
    }
}
