//! Turns words into the text that a program receives. What cannot be worked out becomes [`UNKNOWN`] within that text.

use super::route::{NONZERO, Route, ZERO, is_known, unknown};
use super::{Context, Followed, Follower, Sink};
use crate::shell::syntax::{Parameter, Part, Script, Text, is_name};
use crate::shell::world::compile_pattern;
use crate::shell::{Dialect, Place, UNKNOWN, Word};
use std::env;
use std::path::Path;
use std::sync::Arc;

/// One expanded word.
#[derive(Clone, Debug, Default)]
pub struct Field {
    pub text: String,
    pub source: Arc<str>,
    /// The text as a pattern, if it has a live wildcard.
    pub pattern: Option<String>,
}

/// The fields of one word, as they are put together.
#[derive(Default)]
struct Fields {
    done: Vec<Field>,
    open: Option<Field>,
    /// The characters at which unquoted values are split. Empty where the shell does not split.
    separators: String,
}

impl Field {
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn outline(&self) -> String {
        self.text.replace([ZERO, NONZERO], &UNKNOWN.to_string())
    }

    pub fn word(&self) -> Word {
        if is_known(&self.text) {
            Word::Known(self.text.clone())
        } else if self.source.is_empty() || !is_known(&self.source) {
            Word::Unknown(self.text.replace([UNKNOWN, ZERO, NONZERO], "…"))
        } else {
            Word::Unknown(self.source.to_string())
        }
    }
}

impl Fields {
    fn push(&mut self, text: &str, live: bool) {
        let field = self.open.get_or_insert_default();
        if live && field.pattern.is_none() && text.contains(['*', '?', '[']) {
            field.pattern = Some(glob::Pattern::escape(&field.text));
        }
        if let Some(pattern) = &mut field.pattern {
            pattern.push_str(&if live { text.into() } else { glob::Pattern::escape(text) });
        }
        field.text.push_str(text);
    }

    fn push_value(&mut self, value: &str, quoted: bool) {
        if quoted {
            return self.push(value, false);
        }
        let separators = self.separators.clone();
        for (at, piece) in value.split(|c| separators.contains(c)).enumerate() {
            if at > 0 {
                self.end();
            }
            if !piece.is_empty() {
                self.push(piece, true);
            }
        }
    }

    fn end(&mut self) {
        self.done.extend(self.open.take());
    }
}

impl Follower<'_> {
    /// Expands and splits words, and with `wildcards` matches them against the files.
    pub(super) fn fields(
        &mut self,
        words: &[Text],
        route: &mut Route,
        context: &Context,
        wildcards: bool,
    ) -> Followed<Vec<Field>> {
        let mut all = Vec::new();
        for word in words {
            let separators = route.shell.variables.get("IFS").and_then(|ifs| ifs.values.first());
            let separators = separators.filter(|ifs| is_known(ifs) && ifs.len() < 16).map_or(" \t\n", |ifs| ifs).into();
            let mut fields = Fields { separators, ..Fields::default() };
            self.expand(&word.parts, &mut fields, route, context)?;
            fields.end();
            self.spend(fields.done.len() * 64)?;
            all.extend(fields.done.into_iter().map(|field| Field { source: word.source.clone(), ..field }));
        }
        if wildcards { self.match_wildcards(all, route, context) } else { Ok(all) }
    }

    /// Expands text that is neither split nor matched, such as a value or a here-document.
    pub(super) fn string(&mut self, parts: &[Part], route: &mut Route, context: &Context) -> Followed<String> {
        Ok(self.whole(parts, route, context)?.text)
    }

    pub(super) fn pattern(&mut self, parts: &[Part], route: &mut Route, context: &Context) -> Followed<String> {
        let field = self.whole(parts, route, context)?;
        Ok(field.pattern.unwrap_or_else(|| glob::Pattern::escape(&field.text)))
    }

    fn whole(&mut self, parts: &[Part], route: &mut Route, context: &Context) -> Followed<Field> {
        let mut fields = Fields::default();
        self.expand(parts, &mut fields, route, context)?;
        fields.end();
        let joined = fields.done.into_iter().reduce(|mut all, next| {
            all.text.extend([" ", &next.text]);
            Field { pattern: None, ..all }
        });
        Ok(joined.unwrap_or_default())
    }

    fn expand(&mut self, parts: &[Part], fields: &mut Fields, route: &mut Route, context: &Context) -> Followed<()> {
        for (at, part) in parts.iter().enumerate() {
            match part {
                Part::Bare(text) if at == 0 && text.starts_with('~') => {
                    let (user, rest) = text[1..].split_at(text[1..].find('/').unwrap_or(text.len() - 1));
                    let home = self.lookup("HOME", route, context).pop().filter(|_| user.is_empty());
                    fields.push(&home.unwrap_or_else(unknown), false);
                    fields.push(rest, true);
                }
                Part::Bare(text) | Part::Quoted(text) => {
                    self.spend(text.len())?;
                    fields.push(text, matches!(part, Part::Bare(_)));
                }
                Part::Parameter { parameter, quoted } => {
                    let values = self.deeper(|this| this.parameter(parameter, route, context))?;
                    let apart = parameter.name == "@" || parameter.index.as_deref() == Some("@");
                    if *quoted && !apart {
                        fields.push("", false);
                    }
                    for (at, value) in values.iter().enumerate() {
                        self.spend(value.len() + 16)?;
                        match at {
                            0 => {}
                            _ if *quoted && !apart => fields.push(" ", false),
                            _ => fields.end(),
                        }
                        fields.push_value(value, *quoted);
                    }
                }
                Part::Output { script, quoted } => {
                    let printed = self.substitute(script, route, context)?;
                    fields.push_value(printed.trim_end_matches('\n'), *quoted);
                }
                Part::Process(script) => {
                    self.process_output = Some(self.substitute(script, route, context)?);
                    fields.push(super::PROCESS_FILE, false);
                }
                Part::Opaque(parts) => {
                    self.deeper(|this| this.string(parts, route, context))?;
                    fields.push(&unknown(), false);
                }
            }
        }
        Ok(())
    }

    /// Follows a command substitution, and returns what it prints.
    pub(super) fn substitute(&mut self, script: &Script, route: &mut Route, context: &Context) -> Followed<Arc<str>> {
        let context = Context { stdout: Sink::Line { needed: true }, captured: true, ..context.clone() };
        let ending = self.subshell(route, &context, &|this, mut route, context| {
            if route.shell.errexit {
                route.shell_mut().errexit = false;
            }
            this.script(script, vec![route], context)
        })?;
        route.successes.and(&ending.regardless());
        self.spend(ending.printed.len())?;
        Ok(self.substituted.insert(ending).printed.clone())
    }

    /// The values of a variable. None if it is surely unset.
    pub(super) fn lookup(&self, name: &str, route: &Route, context: &Context) -> Vec<Arc<str>> {
        let status = |ok: bool| Arc::from(if ok { ZERO } else { NONZERO }.to_string());
        let path = |path: Option<&Path>| vec![path.map_or_else(unknown, |path| path.to_string_lossy().into())];
        let (shell, here) = (&route.shell, context.place == Place::Here);
        if let Some(variable) = shell.variables.get(name) {
            return variable.values.clone();
        }
        match (name, &shell.arguments) {
            ("?", _) => vec![status(route.ok)],
            ("PIPESTATUS", _) if route.pipe.is_empty() => vec![status(route.ok)],
            ("PIPESTATUS", _) => route.pipe.iter().map(|ok| status(*ok)).collect(),
            ("pipestatus", _) => [vec![unknown()], self.lookup("PIPESTATUS", route, context)].concat(),
            ("PWD", _) if here => path(shell.cwd.as_deref()),
            ("OLDPWD", _) if here => path(shell.previous_cwd.as_deref()),
            ("HOME", _) if here => path(self.line.home.as_deref()),
            ("TMPDIR", _) if here => self.line.tmpdir.as_deref().map_or_else(Vec::new, |dir| path(Some(dir))),
            // These only make names unique, so any number that no file has will do.
            ("$" | "BASHPID" | "RANDOM", _) => vec!["4194305".into()],
            ("BASH_SOURCE", _) => path(context.script.as_deref()),
            ("@" | "*", Some(arguments)) => arguments.iter().skip(1).cloned().collect(),
            ("#", Some(arguments)) if arguments.iter().skip(1).all(|argument| is_known(argument)) => {
                vec![arguments.len().saturating_sub(1).to_string().into()]
            }
            (_, Some(arguments)) if let Ok(index) = name.parse::<usize>() => {
                arguments.get(index).cloned().into_iter().collect()
            }
            // Values from the environment may be secrets, so only a reading that records no arguments takes them.
            _ if self.world.is_thorough() && self.sees_environment(name, route, context) => match env::var(name) {
                Ok(value) => vec![value.into()],
                // Another route sets it, so on this one it is unset.
                Err(_) if self.assigned.contains(name) => Vec::new(),
                Err(_) => vec![unknown()],
            },
            _ => vec![unknown()],
        }
    }

    /// Whether this variable is in the shell as it is in our own environment.
    fn sees_environment(&self, name: &str, route: &Route, context: &Context) -> bool {
        is_name(name)
            && name != "_"
            && context.place == Place::Here
            && self.line.dialect == Dialect::Posix
            && !route.shell.has_unseen_variables
            && !route.shell.variables.contains_key(name)
    }

    fn parameter(&mut self, parameter: &Parameter, route: &mut Route, context: &Context) -> Followed<Vec<Arc<str>>> {
        let Parameter { name, index, operator, operand } = parameter;
        let mut values = self.lookup(name, route, context);
        self.spend(values.len())?;
        let whole = matches!(&name[..], "@" | "*") || matches!(index.as_deref(), Some("@" | "*"));
        if !whole {
            let index = index.as_deref().and_then(|index| index.parse().ok()).unwrap_or(0);
            let vague = index > 0 && (name == "PIPESTATUS" || values.first().is_some_and(|first| !is_known(first)));
            values = values.get(index).cloned().or_else(|| vague.then(unknown)).into_iter().collect();
        }
        let has_default = matches!(operator.trim_start_matches(':'), "-" | "=");
        if has_default && self.sees_environment(name, route, context) && env::var_os(name).is_none() {
            values.retain(|value| is_known(value));
        }
        let is_set = match &values[..] {
            [] => Some(false),
            [only] if only.is_empty() => Some(!operator.starts_with(':')),
            [only] if **only == *unknown() => None,
            _ => Some(true),
        };
        match (operator.trim_start_matches(':'), is_set) {
            ("" | "?", _) | ("-" | "=", Some(true)) => Ok(values),
            ("+", Some(false)) => Ok(Vec::new()),
            (kind @ ("-" | "=" | "+"), _) => {
                let other = self.string(operand, route, context)?;
                let values = vec![if is_set.is_some() { other.into() } else { unknown() }];
                if kind == "=" {
                    route.shell_mut().set(name, values.clone());
                }
                Ok(values)
            }
            _ => {
                let pattern = self.pattern(operand, route, context)?;
                self.spend(values.iter().map(|value| value.len().min(256).pow(2) / 8).sum())?;
                Ok(values.iter().map(|value| edit(value, operator, &pattern).map_or_else(unknown, Arc::from)).collect())
            }
        }
    }
}

/// `${value#pattern}`, `${value%pattern}` and `${value/old/new}`.
fn edit(value: &str, operator: &str, pattern: &str) -> Option<String> {
    if !is_known(value) || !is_known(pattern) || value.len() > 256 || pattern.matches('*').count() > 2 {
        return None;
    }
    if operator.starts_with('/') {
        let (old, new) = pattern.split_once('/').unwrap_or((pattern, ""));
        let plain = !old.is_empty() && !pattern.contains(['*', '?', '[', '#', '%']) && !new.contains('/');
        return plain.then(|| value.replacen(old, new, if operator == "/" { 1 } else { usize::MAX }));
    }
    let pattern = compile_pattern(pattern)?;
    let mut cuts = (0..=value.len()).filter(|at| value.is_char_boundary(*at));
    let rest = match operator {
        "#" => cuts.find(|at| pattern.matches(&value[..*at])).map(|at| &value[at..]),
        "##" => cuts.rfind(|at| pattern.matches(&value[..*at])).map(|at| &value[at..]),
        "%" => cuts.rfind(|at| pattern.matches(&value[*at..])).map(|at| &value[..at]),
        _ => cuts.find(|at| pattern.matches(&value[*at..])).map(|at| &value[..at]),
    };
    Some(rest.unwrap_or(value).into())
}
