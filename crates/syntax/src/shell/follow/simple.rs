//! One simple command: its wrappers come off, and it becomes a step or leads to more commands.

use super::compound::resume;
use super::expand::Field;
use super::route::{Leaving, NONZERO, Route, ZERO, is_known};
use super::{Context, Followed, Follower, Sink, printing};
use crate::shell::step::program_name;
use crate::shell::syntax::{Assignment, Command, Text, Value};
use crate::shell::{Dialect, Place, Redirect, Step, UNKNOWN, Word, listed, wrappers};
use smtw_base::files;
use std::path::PathBuf;
use std::sync::Arc;

/// A command whose words are expanded.
#[derive(Clone)]
pub struct Call {
    pub fields: Vec<Field>,
    pub env: Vec<(String, String)>,
    pub redirects: Vec<Redirect>,
    /// The folder that a wrapper has moved it to. The inner `None` is an unknown one.
    pub folder: Option<Option<PathBuf>>,
    pub source: Arc<str>,
    pub context: Context,
}

impl Call {
    pub fn new(source: &Arc<str>, context: Context) -> Self {
        Self {
            fields: Vec::new(),
            env: Vec::new(),
            redirects: Vec::new(),
            folder: None,
            source: source.clone(),
            context,
        }
    }

    pub fn program(&self) -> &str {
        self.fields.first().map_or("", |first| program_name(&first.text))
    }

    pub fn args(&self) -> Vec<&str> {
        self.fields.iter().skip(1).map(|field| &field.text[..]).collect()
    }

    pub fn words(&self) -> Vec<Word> {
        self.fields.iter().map(Field::word).collect()
    }

    pub fn cwd(&self, route: &Route) -> Option<PathBuf> {
        self.folder.clone().unwrap_or_else(|| route.shell.cwd.clone())
    }
}

impl Follower<'_> {
    pub(super) fn simple(
        &mut self,
        command: &Command,
        assignments: &[Assignment],
        words: &[Text],
        mut route: Route,
        outer: &Context,
    ) -> Followed {
        let start = self.steps.len();
        let mut fields = self.fields(words, &mut route, outer, false)?;
        let program = fields.first().map_or("", |first| &first.text[..]);
        let declares = listed("export local declare typeset readonly", program);
        let only_reads = crate::shell::only_reads(program) && !self.functions.contains_key(program);
        if program != "[[" && (!only_reads || self.world.is_thorough()) {
            fields = self.match_wildcards(fields, &route, outer)?;
        }
        let (context, redirects) = self.redirect(&command.redirections, &mut route, outer)?;
        let mut call = Call { fields, redirects, ..Call::new(&command.source, context) };
        self.add_operands(start, &mut call.context.input_files)?;
        if call.fields.is_empty() || declares {
            return self.declare(call, assignments, route);
        }
        for Assignment { name, value, .. } in assignments {
            if let Value::One(value) = value {
                call.env.push((name.clone(), self.string(&value.parts, &mut route, outer)?));
            }
        }
        match self.functions.get(&call.fields[0].text).cloned() {
            Some(function) => self.call_function(&function, call, route),
            None => self.run(call, route),
        }
    }

    /// Assignments on their own, or after `export` and its like.
    fn declare(&mut self, mut call: Call, assignments: &[Assignment], mut route: Route) -> Followed {
        let args: Vec<Arc<str>> = call.args().into_iter().map(Arc::from).collect();
        let names = args.iter().filter(|arg| !arg.starts_with('-'));
        if listed("local declare typeset", call.program())
            && let Some(locals) = self.locals.last_mut()
        {
            locals.extend(names.clone().map(|name| (name.clone(), route.shell.variables.get(name).cloned())));
        }
        self.substituted = None;
        for Assignment { name, appends, value } in assignments {
            let mut values = if *appends { self.lookup(name, &route, &call.context) } else { Vec::new() };
            match value {
                Value::Array(items) => {
                    let items = self.fields(items, &mut route, &call.context, true)?;
                    values.extend(items.into_iter().map(|item| Arc::from(item.text)));
                }
                Value::One(text) => {
                    let text = self.string(&text.parts, &mut route, &call.context)?;
                    values = vec![format!("{}{text}", values.first().map_or("", |old| old)).into()];
                }
            }
            self.spend(values.iter().map(|value| value.len() + 16).sum())?;
            let is_temporary = |value: &Arc<str>| value.starts_with(&*self.line.temp_folder().to_string_lossy());
            if self.world.is_thorough() && (call.context.script.is_some() || values.first().is_some_and(is_temporary)) {
                self.assigned.insert(name.clone());
            }
            route.shell_mut().set(name, values);
        }
        if call.program() == "export" || args.iter().any(|arg| &**arg == "-x") {
            for name in names {
                let values = self.lookup(name, &route, &call.context);
                route.shell_mut().variables.insert(name.clone(), super::Variable { values, exported: true });
            }
        }
        let substituted = self.substituted.take().filter(|_| call.fields.is_empty());
        self.open(std::mem::take(&mut call.redirects), &call.source, &mut route, &call.context)?;
        Ok(match substituted {
            Some(ending) => route.after(&ending),
            None => route.fork(Some(true)),
        })
    }

    fn call_function(&mut self, function: &Command, call: Call, mut route: Route) -> Followed {
        self.open(call.redirects.clone(), &call.source, &mut route, &call.context)?;
        let outer = route.shell.arguments.clone();
        let zero = outer.iter().flatten().next().cloned().unwrap_or_else(super::route::unknown);
        route.shell_mut().arguments = Some([zero].into_iter().chain(call.args().into_iter().map(Arc::from)).collect());
        let saved =
            call.env.iter().map(|(name, _)| (Arc::from(&name[..]), route.shell.variables.get(&name[..]).cloned()));
        self.locals.push(saved.collect());
        call.env.iter().for_each(|(name, value)| route.shell_mut().set(name, vec![value[..].into()]));
        let mut routes = self.command(function, vec![route], &call.context)?;
        let locals = self.locals.pop().unwrap_or_default();
        for route in &mut routes {
            let shell = route.shell_mut();
            shell.arguments.clone_from(&outer);
            for (name, value) in locals.iter().rev() {
                match value {
                    Some(value) => shell.variables.insert(name.clone(), value.clone()),
                    None => shell.variables.remove(name),
                };
            }
        }
        Ok(resume(routes, Leaving::Function))
    }

    /// Runs a builtin or a program.
    pub(super) fn run(&mut self, mut call: Call, route: Route) -> Followed {
        self.spend(call.fields.iter().map(|field| field.text.len() + 32).sum())?;
        if wrappers::may_wrap(call.program())
            && let Some(inner) = wrappers::unwrap(&call.words())
        {
            return self.deeper(|this| this.run_wrapped(call, inner, route));
        }
        if let Some(nested) = self.nested_shell(&call, &route) {
            return self.run_nested(nested, call, route);
        }
        match call.program() {
            "xargs" => self.xargs(call, route),
            "find" => self.find(call, route),
            "eval" => {
                let mut route = route;
                self.open(std::mem::take(&mut call.redirects), &call.source, &mut route, &call.context)?;
                self.eval(&call.args().join(" "), route, &call.context)
            }
            _ => self.step(call, route),
        }
    }

    fn run_wrapped(&mut self, mut call: Call, inner: wrappers::Unwrapped, route: Route) -> Followed {
        let replaces_shell = call.program() == "exec";
        let kept = call.fields.split_off(call.fields.len() - inner.kept);
        let value_of =
            |word: &Word| call.fields.iter().find(|field| field.word() == *word).map(|field| field.text.clone());
        for word in &inner.env {
            let text = value_of(word).unwrap_or_else(|| word.text().into());
            call.env.extend(text.split_once('=').map(|(name, value)| (name.into(), value.into())));
        }
        if let Some(folder) = &inner.folder {
            let moved =
                folder.known().and_then(|folder| crate::shell::step::locate(call.cwd(&route).as_deref(), folder));
            call.folder = Some(moved.map(|folder| files::normalize(&folder)));
        }
        call.fields = inner.prefix.iter().map(|word| Field::new(word.text())).chain(kept).collect();
        call.context.wrappers.extend(inner.names);
        call.context.background |= inner.detached;
        call.context.place = inner.place.unwrap_or(call.context.place);
        let (start, before) = (self.steps.len(), route.clone());
        let mut routes = if inner.through_shell {
            let text = call.fields.iter().map(|field| &field.text[..]).collect::<Vec<_>>().join(" ");
            self.run_nested(super::nested::Nested::new(text, Dialect::Posix), call, route)?
        } else {
            self.run(call, route)?
        };
        if inner.detached {
            self.steps[start..].iter_mut().for_each(|step| step.background = true);
            routes = before.fork(None);
        }
        if replaces_shell {
            routes.iter_mut().for_each(|route| route.leaving = Some(Leaving::Shell));
        }
        Ok(routes)
    }

    /// Notes a command as a step, and forks the route on its status.
    pub(super) fn step(&mut self, call: Call, mut route: Route) -> Followed {
        let (index, foreseen) = self.note(call.clone(), &mut route)?;
        let mut routes = match self.builtin(&call, &route)? {
            Some(routes) => routes,
            None if call.redirects.is_empty() && printing::cannot_fail(&call) => route.fork(Some(true)),
            None => route.fork(foreseen),
        };
        routes.iter_mut().filter(|route| route.ok).for_each(|route| route.successes.add(index));
        Ok(routes)
    }

    /// Records a step, tells the world of it and passes on what it prints. Returns its index and any sure status.
    pub(super) fn note(&mut self, call: Call, route: &mut Route) -> Followed<(usize, Option<bool>)> {
        let sink = call.context.stdout.clone();
        let mut printed = (sink != Sink::Host).then(|| printing::output(&call, route, self.line)).flatten();
        let step = self.describe(call, route);
        let weight = step.env.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>();
        self.spend(weight + printed.as_ref().map_or(0, String::len) + route.printed.len())?;
        self.spend(self.twins.iter().map(|twins| twins.len() * 4).sum())?;
        let same = |twin: &Step| {
            (&twin.argv, &twin.cwd, &twin.redirects, &twin.place)
                == (&step.argv, &step.cwd, &step.redirects, &step.place)
                && twin.source == step.source
        };
        let twin = self.twins.iter().flat_map(Clone::clone).find(|index| same(&self.steps[*index]));
        let index = twin.unwrap_or(self.steps.len());
        self.world.reach(&route.successes.surely);
        if printed.is_none() && sink == (Sink::Line { needed: true }) && step.place == Place::Here {
            printed = self.world.output(&step);
        }
        let foreseen = self.world.run(index, &step, printed.as_deref());
        if matches!(sink, Sink::Line { .. }) {
            route.print(&printed.unwrap_or_else(|| UNKNOWN.into()));
        }
        if twin.is_none() {
            self.steps.push(step);
        }
        Ok((index, foreseen))
    }

    pub(super) fn describe(&self, call: Call, route: &Route) -> Step {
        let exported = route.shell.variables.iter().filter(|(_, variable)| variable.exported);
        let exported =
            exported.filter_map(|(name, variable)| Some((name.to_string(), variable.values.first()?.to_string())));
        let mut env: Vec<_> = exported.filter(|(name, _)| call.env.iter().all(|(own, _)| own != name)).collect();
        let (argv, cwd) = (call.words(), call.cwd(route));
        let unknown = call.fields.iter().filter(|field| !is_known(&field.text));
        let outlines = unknown.map(|field| (field.word().text().to_owned(), field.outline())).collect();
        env.extend(call.env);
        let Context { input, input_files, stdout, captured, background, place, wrappers, script, .. } = call.context;
        let settle = |input: Arc<str>| match is_known(&input) {
            true => input,
            false => input.replace([ZERO, NONZERO], &UNKNOWN.to_string()).into(),
        };
        Step {
            argv,
            outlines,
            wrappers,
            env,
            cwd,
            inner_cwd: route.shell.inner_cwd.clone(),
            captured: captured || stdout == Sink::Lost,
            stdout_to: match stdout {
                Sink::File(path) => Some(path),
                Sink::Host => route.shell.stdout.clone(),
                Sink::Lost | Sink::Line { .. } => None,
            },
            redirects: call.redirects,
            input: input.map(settle),
            input_files,
            background,
            place,
            source: call.source,
            script,
            line: self.line.clone(),
            status_reaches: false,
            ends_line: false,
            piped_to: Vec::new(),
        }
    }
}
