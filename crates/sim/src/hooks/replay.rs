//! Standing in for the host: the recorded events go to the harness's hooks again, in a fresh sandbox, and the calls
//! between them are made again.

use super::{Fired, Observed, align, completion};
use crate::drivers::Driver;
use crate::model::Traffic;
use crate::sandbox::Sandbox;
use crate::scenario::{Action, HookEvent, Session};
use anyhow::Result;
use smtw_base::text::one_line;
use smtw_base::{files, process};
use smtw_hosts::{Answer, Change, FileEdit, Payload, Tool};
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

/// What came of one event.
#[derive(Default)]
struct Outcome {
    refusal: Option<String>,
    /// For the model: a command's output, and the hooks' context.
    text: String,
}

impl Replay<'_> {
    pub fn session(&mut self, index: usize, session: &Session, recorded: &Observed) -> Result<Observed> {
        let [from, to] = [self.original, &self.sandbox.project]
            .map(|path| serde_json::Value::from(path.to_string_lossy()).to_string().trim_matches('"').to_owned());
        let moved = |fired: &Fired| Fired::read(self.sandbox.host, fired.payload.replace(&from, &to));
        let events: Vec<Fired> = recorded.events.iter().map(moved).collect();
        let outcomes = self.fire_all(&events)?;

        let turns = if recorded.live { &[][..] } else { &session.turns };
        let aligned = align(turns, &events, self.sandbox);
        let divergence = first_divergence(self.driver, session, recorded, &events, &outcomes, &aligned);
        self.divergence = self.divergence.take().or(divergence.map(|divergence| (index, divergence)));

        let text = |range: std::ops::Range<usize>| -> String {
            outcomes[range].iter().flat_map(|outcome| outcome.refusal.iter().chain([&outcome.text])).cloned().collect()
        };
        let next_turn =
            |after: usize| aligned.iter().flatten().copied().find(|at| *at >= after).unwrap_or(events.len());
        let answers = turns.iter().zip(&aligned).map_while(|(turn, at)| {
            let at = (*at)?;
            let stops = matches!(turn.action, Action::Say(_)) && outcomes[at].refusal.is_none();
            Some((!stops).then(|| text(at..next_turn(at + 1))))
        });
        let traffic = Traffic { opening: Some(text(0..next_turn(0))), answers: answers.collect(), overrun: 0 };
        Ok(Observed { traffic: Some(traffic), events, live: recorded.live })
    }

    fn fire_all(&mut self, events: &[Fired]) -> Result<Vec<Outcome>> {
        let (mut outcomes, mut cancelled) = (Vec::new(), Vec::new());
        for (index, fired) in events.iter().enumerate() {
            if cancelled.contains(&index) {
                outcomes.push(Outcome::default());
                continue;
            }
            // Only what the host really ran is run again.
            let output = if fired.is(HookEvent::AfterTool) { self.redo(fired)? } else { String::new() };
            let Answer { refusal, advice, .. } = self.fire(fired)?;
            if refusal.is_some() && fired.is(HookEvent::BeforeTool) {
                cancelled.extend(completion(events, index));
            }
            outcomes.push(Outcome { refusal, text: output + &advice.unwrap_or_default() });
        }
        Ok(outcomes)
    }

    fn fire(&mut self, fired: &Fired) -> Result<Answer> {
        let Sandbox { host, project, home, plugins, .. } = self.sandbox;
        let plugins = if self.driver.takes_plugins() { &plugins[..] } else { &[] };
        let mut merged = Answer::default();
        let Ok(payload) = Payload::parse(*host, None, fired.payload.as_bytes()) else { return Ok(merged) };
        for handler in smtw_hosts::foreign::handlers(&payload, home, project, plugins) {
            let mut command = self.sandbox.shell(&handler.line);
            command.envs(handler.env);
            let input = Some(fired.payload.clone().into_bytes());
            let finished = self
                .sandbox
                .run(command, process::Options { stdin: input, split_stderr: true, ..Default::default() })?;
            let answer = smtw_hosts::foreign::answer(&payload, &finished);
            self.log += &format!("{}: {}\n  {:?}\n", payload.name, handler.line, finished.ending);
            for stream in [&finished.output, &finished.stderr].into_iter().filter(|stream| !stream.trim().is_empty()) {
                self.log += &format!("  {}\n", stream.trim());
            }
            for (all, one) in [(&mut merged.refusal, answer.refusal), (&mut merged.advice, answer.advice)] {
                one.into_iter().for_each(|text| *all.get_or_insert_default() += &format!("{text}\n"));
            }
        }
        Ok(merged)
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

fn first_divergence(
    driver: &dyn Driver,
    session: &Session,
    recorded: &Observed,
    events: &[Fired],
    outcomes: &[Outcome],
    aligned: &[Option<usize>],
) -> Option<Divergence> {
    let of_call = |at: usize| {
        let what = match &events[at].call.as_ref().filter(|_| events[at].is(HookEvent::BeforeTool))?.tool {
            Tool::Shell { line, .. } => format!("`{}`", one_line(line, 80)),
            Tool::Edit(edits) => format!("the edit of {}", edits.first()?.path.file_name()?.display()),
            _ => return None,
        };
        match (outcomes[at].refusal.is_some(), completion(events, at).is_some()) {
            (true, true) => Some(format!("the hooks deny {what}, but the host ran it")),
            (false, false) => Some(format!("no hook denies {what}, but the host did not run it (is it in `allow`?)")),
            _ => None,
        }
    };
    if recorded.live {
        // A live model may try what is not allowed and carry on, so only an ignored denial counts.
        return (0..events.len()).filter(|at| outcomes[*at].refusal.is_some()).find_map(of_call).map(Divergence::Host);
    }
    let answers = &recorded.traffic.as_ref()?.answers;
    session.turns.iter().zip(answers).zip(aligned).zip(1..).find_map(|(((turn, answer), at), number)| {
        let Some(at) = *at else {
            return Some(Divergence::Host(format!(
                "the host fired no hook for turn {number} (if it is a command, is it in `allow`?)"
            )));
        };
        match (&turn.action, outcomes[at].refusal.is_some(), answer.is_some()) {
            (Action::Say(_), true, false) => {
                Some(Divergence::Host(format!("the hooks send turn {number} back, but the host stopped")))
            }
            (Action::Say(_), false, true) => Some(Divergence::Unfaithful(format!(
                "the host went on after turn {number}, but in the replay no hook asks it to"
            ))),
            (Action::Shell(_), false, true)
                if answer.as_ref().is_some_and(|answer| driver.reports_unseen_failure(answer)) =>
            {
                Some(Divergence::Unfaithful(format!(
                    "the command of turn {number} failed, and this host has no event for that"
                )))
            }
            (Action::Shell(_), _, false) => Some(Divergence::Unfaithful(format!(
                "the session ended while the command of turn {number} was running"
            ))),
            _ => of_call(at).map(Divergence::Host),
        }
    })
}
