//! Standing in for the host: the recorded events go to the harness's hooks again, in a fresh sandbox, and the calls
//! between them are made again.

use crate::drivers::Driver;
use crate::hooks::{Fate, Fired, Observed, Outcome, Run, completion};
use crate::model::{Exchange, Traffic};
use crate::sandbox::Sandbox;
use crate::scenario::{HookEvent, Session};
use anyhow::Result;
use smtw_base::process::Ending;
use smtw_base::{files, process};
use smtw_hosts::foreign::HandlerKind;
use smtw_hosts::{Change, FileEdit, Payload, Tool};
use std::fs;
use std::path::Path;

/// The first point at which the host and the replay parted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Divergence {
    /// The hooks did their part, and the host did not.
    Host(String),
    /// The replay did not go as the session did, so it shows nothing.
    Unfaithful(String),
}

pub struct Replay<'a> {
    pub driver: &'a dyn Driver,
    pub sandbox: &'a Sandbox,
    /// Where the events were recorded.
    pub original: &'a Path,
    /// With the index of its session.
    pub divergence: Option<(usize, Divergence)>,
    /// Each hook that ran, and what it answered.
    pub log: String,
}

impl Replay<'_> {
    pub fn session(&mut self, index: usize, session: &Session, recorded: &Observed) -> Result<Observed> {
        let [from, to] = [self.original, &self.sandbox.project]
            .map(|path| serde_json::Value::from(path.to_string_lossy()).to_string().trim_matches('"').to_owned());
        let moved = |fired: &Fired| Fired::read(self.sandbox.host, fired.payload.replace(&from, &to));
        let mut events: Vec<Fired> = recorded.events.iter().map(moved).collect();
        let texts = self.fire_all(&mut events)?;

        let text = |since: usize, until: usize| texts.get(since..until.min(texts.len())).unwrap_or_default().concat();
        let mut traffic = recorded.traffic.clone().unwrap_or_default();
        let first = traffic.turns.values().next().map_or(usize::MAX, |turn| turn.since);
        traffic.opening = traffic.opening.map(|_| text(0, first));
        for Exchange { since, until, answer, .. } in traffic.turns.values_mut() {
            *answer = until.map(|until| text(*since, until));
        }
        let traffic = Some(Traffic { briefings: String::new(), aside: String::new(), ..traffic });
        let replayed = Observed { traffic, events, ..recorded.clone() };
        let divergence = first_divergence(self.driver, session, recorded, &replayed);
        self.divergence = self.divergence.take().or(divergence.map(|divergence| (index, divergence)));
        Ok(replayed)
    }

    /// For each event, what the model would get: a command's output, and the hooks' reasons and context.
    fn fire_all(&mut self, events: &mut [Fired]) -> Result<Vec<String>> {
        let (mut texts, mut cancelled) = (Vec::new(), Vec::new());
        for index in 0..events.len() {
            if cancelled.contains(&index) {
                texts.push(String::new());
                continue;
            }
            let fired = &mut events[index];
            // Only what the host really ran is run again.
            let output = if fired.is(HookEvent::AfterTool) { self.redo(fired)? } else { String::new() };
            texts.push(output + &self.fire(fired)?);
            if fired.is(HookEvent::BeforeTool) && fired.was_refused() == Some(true) {
                cancelled.extend(completion(events, index));
            }
        }
        Ok(texts)
    }

    /// Leaves `ran` unknown if the event has a hook that only the host can run.
    fn fire(&mut self, fired: &mut Fired) -> Result<String> {
        let Ok(payload) = Payload::parse(self.sandbox.host, None, fired.payload.as_bytes()) else {
            return Ok(String::new());
        };
        let registry = self.driver.registry(self.sandbox);
        let handlers = registry.for_event(&payload);
        if handlers.iter().any(|handler| handler.kind != HandlerKind::Command || handler.is_conditional) {
            return Ok(String::new());
        }
        let (mut text, ran) = (String::new(), fired.ran.insert(Vec::new()));
        for handler in handlers {
            let mut command = self.sandbox.shell(&handler.line);
            command.envs(handler.env.clone());
            let stdin = Some(fired.payload.clone().into_bytes());
            let finished =
                self.sandbox.run(command, process::Options { stdin, split_stderr: true, ..Default::default() })?;
            let exited = |status| Run::exited(&handler.line, status, &finished.output, &finished.stderr);
            let run = match finished.ending {
                Ending::Exited(status) => exited(Some(status)),
                Ending::TimedOut => Run { outcome: Outcome::TimedOut, ..exited(None) },
                _ => exited(None),
            };
            self.log += &format!("{}: {}\n  {:?}\n", payload.name, handler.line, finished.ending);
            for stream in [&run.stdout, &run.stderr].into_iter().filter(|stream| !stream.trim().is_empty()) {
                self.log += &format!("  {}\n", stream.trim());
            }
            let answer = run.answer(&payload).unwrap_or_default();
            text.extend([answer.refusal, answer.advice].into_iter().flatten().map(|part| part + "\n"));
            ran.push(run.judge(&payload.name, Some(&payload)));
        }
        Ok(text)
    }

    fn redo(&self, fired: &Fired) -> Result<String> {
        match fired.call.as_ref().map(|call| &call.tool) {
            Some(Tool::Shell { line, cwd, .. }) => {
                let mut command = self.sandbox.agent_shell(line);
                command.envs(self.driver.session_variable().map(|name| (name, &fired.session_id)));
                if self.is_inside(cwd) && cwd.is_dir() {
                    command.current_dir(cwd);
                }
                Ok(self.sandbox.run(command, process::Options::default())?.output)
            }
            Some(Tool::Edit(edits)) => {
                // An edit that failed in the host fails here too.
                edits.iter().filter(|edit| self.is_inside(&edit.path)).for_each(|edit| drop(self.edit(edit)));
                Ok(String::new())
            }
            _ => Ok(String::new()),
        }
    }

    fn edit(&self, FileEdit { path, change }: &FileEdit) -> std::io::Result<()> {
        match change {
            Change::Write(text) => files::write_project_file(path, text.as_bytes()),
            Change::Replace(replacements) => {
                let replaced = replacements
                    .iter()
                    .fold(files::read_text(path)?, |text, replacement| replacement.apply(&text).unwrap_or(text));
                files::write_project_file(path, replaced.as_bytes())
            }
            Change::Delete => fs::remove_file(path),
            Change::MoveTo(target) if self.is_inside(target) => fs::rename(path, target),
            Change::MoveTo(_) | Change::Other => Ok(()),
        }
    }

    fn is_inside(&self, path: &Path) -> bool {
        files::resolve(path).starts_with(&self.sandbox.project)
    }
}

fn first_divergence(driver: &dyn Driver, session: &Session, real: &Observed, again: &Observed) -> Option<Divergence> {
    let of_turn = |place: usize| {
        let (at, number) = (real.opening(session, place)?, place + 1);
        let action = &session.turns[place].action;
        let (was_refused, verb) = if action.is_call() {
            (real.fate(driver, session, place)? == Fate::Denied, "deny")
        } else if action.is_say() {
            (real.traffic.as_ref()?.answer(place).is_some(), "send back")
        } else {
            (real.blocked_prompt(Some(place)).is_some(), "block")
        };
        let unfaithful = |how: &str| Some(Divergence::Unfaithful(format!("at turn {number}, {how}")));
        let count = |observed: &Observed| observed.events[at].ran.as_ref().map(Vec::len);
        let is_refused = |observed: &Observed| {
            let gates = observed.gates(session, place).into_iter().filter(|_| action.is_call());
            gates.chain([&observed.events[at]]).try_fold(false, |any, fired| Some(fired.was_refused()? || any))
        };
        match (is_refused(again), was_refused) {
            (None, _) => unfaithful("there is a hook that only the host can run"),
            _ if count(real).is_some_and(|ran| Some(ran) != count(again)) => {
                unfaithful("the host ran other hooks than the replay found")
            }
            (Some(true), false) if is_refused(real) != Some(false) => {
                Some(Divergence::Host(format!("the hooks {verb} turn {number}, but the host let it through")))
            }
            (Some(refuses), _) if refuses != was_refused => unfaithful("the hooks answer otherwise in the replay"),
            _ => None,
        }
    };
    real.traffic.as_ref()?.turns.keys().copied().find_map(of_turn)
}
