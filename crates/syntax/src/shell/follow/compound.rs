//! Groups, conditionals and loops.

use super::route::{Leaving, Route, is_known, merge, unknown};
use super::{Context, Followed, Follower};
use crate::shell::syntax::{Command, Kind, Script, Text, is_name};
use crate::shell::{Options, Word, limits, matches_name};
use std::sync::Arc;

/// The variables that one turn of a loop sets.
type Turn = Vec<(String, Arc<str>)>;

impl Follower<'_> {
    pub(super) fn command(&mut self, command: &Command, routes: Vec<Route>, context: &Context) -> Followed {
        self.deeper(|this| match &command.kind {
            Kind::Simple { assignments, words } => {
                this.on_each(routes, &|this, route| this.simple(command, assignments, words, route, context))
            }
            kind if command.redirections.is_empty() => this.compound(kind, routes, context),
            kind => this.on_each(routes, &|this, mut route| {
                let (context, redirects) = this.redirect(&command.redirections, &mut route, context)?;
                this.open(redirects, &command.source, &mut route, &context)?;
                this.compound(kind, vec![route], &context)
            }),
        })
    }

    fn compound(&mut self, kind: &Kind, routes: Vec<Route>, context: &Context) -> Followed {
        match kind {
            Kind::Simple { .. } => Ok(routes),
            Kind::Group(script) => self.script(script, routes, context),
            Kind::Subshell(script) => self.on_each(routes, &|this, mut route| {
                let ending =
                    this.subshell(&route, context, &|this, route, context| this.script(script, vec![route], context))?;
                route.print(&ending.printed);
                Ok(route.after(&ending))
            }),
            Kind::If { arms, otherwise } => self.conditional(arms, otherwise, routes, context),
            Kind::For { name, items, body } => self.on_each(routes, &|this, mut route| {
                let items = this.fields(items, &mut route, context, true)?;
                let turns = items.into_iter().map(|item| vec![(name.clone(), item.text.into())]).collect();
                this.each_turn(turns, body, route, context)
            }),
            Kind::While { until, condition, body } => {
                self.on_each(routes, &|this, route| match lines_read(condition, context).filter(|_| !until) {
                    Some(turns) => this.each_turn(turns, body, route, &Context { input: None, ..context.clone() }),
                    None => this.repeat(Some((condition, !until)), body, route, context),
                })
            }
            Kind::Case { subject, arms } => {
                self.on_each(routes, &|this, route| this.case(subject, arms, route, context))
            }
            Kind::Function { name, body } => {
                self.functions.insert(name.clone(), body.clone());
                Ok(routes.into_iter().map(|route| route.ending(true)).collect())
            }
            Kind::Arithmetic(expression) => self.on_each(routes, &|this, mut route| {
                let text = this.string(&expression.parts, &mut route, context)?;
                let ok = super::conditions::arithmetic(&text, &mut route);
                Ok(route.fork(ok))
            }),
        }
    }

    fn conditional(
        &mut self,
        arms: &[(Script, Script)],
        otherwise: &Script,
        mut routes: Vec<Route>,
        context: &Context,
    ) -> Followed {
        let (tested, mut done) = (Context { tested: true, ..context.clone() }, Vec::new());
        for (condition, body) in arms {
            let met;
            (met, routes) = self.script(condition, routes, &tested)?.into_iter().partition(|route| route.ok);
            done.extend(self.script(body, met, context)?);
        }
        if otherwise.is_empty() {
            routes.iter_mut().filter(|route| route.leaving.is_none()).for_each(|route| route.ok = true);
        }
        done.extend(self.script(otherwise, routes, context)?);
        Ok(merge(done))
    }

    fn case(&mut self, subject: &Text, arms: &[(Vec<Text>, Script)], mut route: Route, context: &Context) -> Followed {
        let subject = self.string(&subject.parts, &mut route, context)?;
        let mut done = Vec::new();
        for (patterns, body) in arms {
            let mut fits = Vec::new();
            for pattern in patterns {
                let pattern = self.pattern(&pattern.parts, &mut route, context)?;
                let known = pattern == "*" || is_known(&pattern) && is_known(&subject) && subject.len() < 256;
                fits.push(known.then(|| matches_name(&pattern, &subject)).flatten());
            }
            if fits.iter().any(|fits| *fits != Some(false)) {
                done.extend(self.script(body, vec![route.clone().ending(true)], context)?);
            }
            if fits.contains(&Some(true)) {
                return Ok(done);
            }
        }
        done.push(route.ending(true));
        Ok(done)
    }

    /// A loop over a list. One that is long or unknown is followed with its variables unknown.
    fn each_turn(&mut self, turns: Vec<Turn>, body: &Script, mut route: Route, context: &Context) -> Followed {
        let affordable = turns.len() <= self.world.turns() && self.steps.len() + turns.len() * 2 < limits::STEPS / 2;
        if !affordable || self.work > limits::WORK / 2 || turns.iter().flatten().any(|(_, value)| **value == *unknown())
        {
            turns.iter().take(1).flatten().for_each(|(name, _)| route.shell_mut().forget(name));
            return self.repeat(None, body, route, context);
        }
        let mut routes = vec![route.ending(true)];
        for turn in turns {
            for route in routes.iter_mut().filter(|route| route.leaving.is_none()) {
                turn.iter().for_each(|(name, value)| route.shell_mut().set(name, vec![value.clone()]));
            }
            routes = resume(self.script(body, merge(routes), context)?, Leaving::Turn);
        }
        Ok(resume(routes, Leaving::Loop))
    }

    /// A loop of any number of turns: followed again until a turn changes nothing that is still known.
    fn repeat(
        &mut self,
        condition: Option<(&Script, bool)>,
        body: &Script,
        route: Route,
        context: &Context,
    ) -> Followed {
        let (tested, start) = (Context { tested: true, ..context.clone() }, self.steps.len());
        let (mut entry, mut done) = (route.ending(true), Vec::new());
        for _ in 0..4 {
            self.spend(512)?;
            self.twins.push(start..self.steps.len());
            let (enter, leave) = match condition {
                Some((condition, wanted)) => self
                    .script(condition, vec![entry.clone()], &tested)?
                    .into_iter()
                    .partition(|route| route.ok == wanted),
                None => (vec![entry.clone()], vec![entry.clone()]),
            };
            let can_end = !leave.is_empty();
            done.extend(
                leave.into_iter().map(|route| if route.leaving.is_none() { route.ending(true) } else { route }),
            );
            let after = resume(self.script(body, enter, context)?, Leaving::Turn);
            self.twins.pop();
            let before = entry.shell.clone();
            for mut route in after {
                if route.printed != entry.printed {
                    route.printed = unknown();
                }
                if route.leaving.is_none() {
                    entry.shell_mut().blur(&route.shell);
                    entry.successes.or(&route.successes);
                }
                if route.leaving.is_some() || can_end {
                    done.push(route);
                }
            }
            if entry.shell == before {
                break;
            }
        }
        if done.is_empty() {
            // Only a signal ends it, and what follows is still worth knowing.
            done.push(entry.ending(false));
        }
        Ok(resume(done, Leaving::Loop))
    }
}

pub(super) fn resume(mut routes: Vec<Route>, after: Leaving) -> Vec<Route> {
    for route in &mut routes {
        route.leaving.take_if(|leaving| *leaving == after);
    }
    merge(routes)
}

/// The turns of `while read NAME...` over input that is known.
fn lines_read(condition: &Script, context: &Context) -> Option<Vec<Turn>> {
    let input = context.input.as_deref().filter(|input| is_known(input))?;
    let [list] = &condition[..] else { return None };
    let [command] = &list.first.commands[..] else { return None };
    let words: Vec<Word> = command.words().iter().map(|word| (*word.source).into()).collect();
    let options = Options::parse(words.get(1..).filter(|_| words[0].text() == "read")?, "-d");
    let names: Vec<&str> = options.operands.iter().map(Word::text).collect();
    let delimiter = match options.value("-d").map(Word::text) {
        None => '\n',
        Some("''" | "\"\"" | "$'\\0'") => '\0',
        Some(_) => return None,
    };
    let splits_otherwise = names.len() > 1 && command.source.contains("IFS=");
    if !options.only("-r -d") || names.is_empty() || splits_otherwise || !names.iter().all(|name| is_name(name)) {
        return None;
    }
    let turn = |line: &str| {
        let mut values = line.trim().splitn(names.len(), char::is_whitespace);
        names.iter().map(|name| (name.to_string(), values.next().unwrap_or("").trim().into())).collect()
    };
    Some(input.split_terminator(delimiter).take(limits::TURNS + 1).map(turn).collect())
}
