//! Playing one session in the real host.

use super::bench::Bench;
use super::drivers::{Dialogue, Driver, Envelope, Launch, Model, Traces, find_transcript};
use super::hooks::{Observed, Recorder};
use super::model::{Reply, Script, ScriptedModel, Step, Traffic};
use super::sandbox::{Sandbox, how_it_went};
use super::scenario::{Action, Content, Scenario, Session, Turn};
use anyhow::{Context, Result, bail};
use serde_json::Value;
use smtw_base::files;
use smtw_base::process::{self, Ending, Finished, Input};
use std::path::{Path, PathBuf};

pub struct Played {
    pub observed: Observed,
    pub finished: Finished,
    pub envelope: Option<Envelope>,
    pub transcript: Option<PathBuf>,
}

/// `resume` is the host's id for the session that this one carries on.
pub fn play(
    bench: &Bench,
    scenario: &Scenario,
    index: usize,
    sandbox: &Sandbox,
    resume: Option<&str>,
) -> Result<Played> {
    let (driver, session, live) = (bench.driver, &scenario.sessions[index], bench.live_for(scenario));
    let prompt = session.prompt.get(driver.host());
    let prompt =
        prompt.with_context(|| format!("session \"{}\" has no prompt for {}", session.name, driver.host().name()))?;
    let (prompt, recorder) = (sandbox.fill(prompt), Recorder::new(sandbox)?);
    let records = sandbox.root.join("records").join(format!("session-{}", index + 1));
    let log = records.join("host.log");
    files::write_private(&log, b"")?;
    let dialogue = driver.dialogue().filter(|_| session.turns.iter().any(|turn| turn.action.is_persons()));
    let start = |model: Model, on_turn: &dyn Fn(usize)| {
        let (allow, is_typed) = (&scenario.allow, dialogue.is_some());
        let launch =
            Launch { sandbox, prompt: &prompt, is_typed, resume, allow, recorder: &recorder, log: &log, model };
        let mut command = bench.command(sandbox);
        driver.prepare(&launch, &mut command)?;
        let stdin = dialogue.map(|dialogue| dialogue.typed(&prompt).into_bytes());
        let options = process::Options { split_stderr: true, stdin, ..Default::default() };
        match dialogue {
            Some(dialogue) => sandbox.converse(command, options, &mut person(dialogue, session, sandbox, on_turn)),
            None => sandbox.run(command, options),
        }
    };
    let (finished, scripted) = match live {
        Some(live) => {
            let finished = start(Model::Live(live), &|_| {});
            live.scrub_folder(&sandbox.root)?;
            let finished = finished?;
            (Finished { output: live.scrub(&finished.output), stderr: live.scrub(&finished.stderr), ..finished }, None)
        }
        None => {
            let turns = session.turns.iter().map(|turn| Ok((turn.clone(), step(driver, scenario, sandbox, turn)?)));
            let script = Script::new(turns.collect::<Result<_>>()?, session.prompt_hook.clone(), recorder.counter());
            let model = ScriptedModel::start(driver.protocol(), script.in_session(index))?;
            let finished = start(Model::Scripted { url: &model.url() }, &|place| model.script().hand_over(place))?;
            (finished, Some(model.finish()))
        }
    };

    let envelope = driver.envelope(&finished);
    let session_id = envelope.as_ref().and_then(|envelope| envelope.session_id.as_deref()).unwrap_or_default();
    let folder = live.and_then(|live| live.login_folder()).unwrap_or(driver.folder_in(&sandbox.home));
    let transcript = find_transcript(&folder, session_id);
    let [written, log] = [transcript.as_ref(), Some(&log)]
        .map(|file| file.and_then(|file| files::read_text(file).ok()).unwrap_or_default());
    let traffic = scripted.or_else(|| {
        let sent = driver.sent_in_transcript(&written)?;
        Some(Traffic { opening: Some(live?.scrub(&sent)), ..Traffic::default() })
    });
    write_records(&records, &finished, traffic.as_ref())?;
    let account =
        driver.account(&Traces { finished: &finished, log: &log, transcript: &written, folder: &folder, session_id });
    let (events, trouble) = (recorder.finish(&records)?, trouble(&finished, envelope.as_ref()));
    let observed = Observed { traffic, events, live: live.is_some(), trouble, ..Observed::default() };
    let observed = observed.with_account(driver.host(), account, driver.registry(sandbox));
    Ok(Played { observed, finished, envelope, transcript })
}

/// Takes the person's next turn each time that the host has finished with the last.
fn person<'a>(
    dialogue: &'a dyn Dialogue,
    session: &'a Session,
    sandbox: &'a Sandbox,
    on_turn: &'a dyn Fn(usize),
) -> impl FnMut(&[u8]) -> Input + 'a {
    let mut turns = session.turns.iter().enumerate().filter(|(_, turn)| turn.action.is_persons());
    let mut read = 0;
    move |output| {
        let whole = memchr::memrchr(b'\n', output).map_or(read, |end| end + 1);
        let news = String::from_utf8_lossy(&output[std::mem::replace(&mut read, whole)..whole]);
        if !news.lines().any(|line| dialogue.is_last_line(line)) {
            return Input::Wait;
        }
        let Some((place, turn)) = turns.next() else { return Input::Close };
        on_turn(place);
        Input::Send(match &turn.action {
            Action::Prompt(text) => dialogue.typed(&sandbox.fill(text)),
            _ => dialogue.compact(),
        })
    }
}

/// `None` for a turn of the person's.
fn step(driver: &dyn Driver, scenario: &Scenario, sandbox: &Sandbox, turn: &Turn) -> Result<Option<Step>> {
    Ok(Some(match &turn.action {
        Action::Say(text) => Reply::Text(text.clone()).into(),
        Action::Shell(line) => driver.shell(&sandbox.fill_line(line)).into(),
        Action::Write { path, content: Content::Text(text) } => driver.write(&sandbox.project.join(path), text),
        Action::Write { path, content: Content::From(file) } => {
            let text = files::read_text(&scenario.beside(file)).with_context(|| format!("cannot read {file}"))?;
            driver.write(&sandbox.project.join(path), &text)
        }
        Action::Edit { path, old, new } => driver.edit(&sandbox.project.join(path), old, new),
        Action::Tool { name, input } => Reply::call(name, filled(input, sandbox)).into(),
        Action::Agent { kind, prompt } => driver
            .dialogue()
            .context("this host has no scripted subagents")?
            .delegate(kind, &sandbox.fill(prompt))
            .into(),
        Action::Prompt(_) | Action::Compact => return Ok(None),
    }))
}

fn filled(input: &Value, sandbox: &Sandbox) -> Value {
    match input {
        Value::String(text) => sandbox.fill(text).into(),
        Value::Array(items) => items.iter().map(|item| filled(item, sandbox)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), filled(value, sandbox))).collect(),
        other => other.clone(),
    }
}

fn trouble(finished: &Finished, envelope: Option<&Envelope>) -> Option<String> {
    match envelope {
        Some(Envelope { error: Some(error), .. }) if finished.ending != Ending::TimedOut => {
            Some(format!("the host reported: {error}"))
        }
        _ if finished.ending != Ending::Exited(0) => Some(format!("the host {}", how_it_went(finished))),
        Some(_) => None,
        None => Some("the host printed no result that can be read".into()),
    }
}

fn write_records(folder: &Path, finished: &Finished, traffic: Option<&Traffic>) -> Result<()> {
    let mut sent = traffic.and_then(|traffic| traffic.opening.clone()).unwrap_or_default();
    for (place, turn) in traffic.iter().flat_map(|traffic| &traffic.turns) {
        let answer = turn.answer.as_deref().unwrap_or("(the host asked no more)\n");
        sent += &format!("\n=== after turn {} ===\n{}{answer}", place + 1, turn.briefing);
    }
    sent.extend(traffic.iter().flat_map(|traffic| ["\n=== aside ===\n", &traffic.briefings, &traffic.aside]));
    for (name, text) in [("stdout.txt", &finished.output), ("stderr.txt", &finished.stderr), ("sent.txt", &sent)] {
        files::write_private(&folder.join(name), text.as_bytes())?;
    }
    Ok(())
}

impl Played {
    pub fn cost_usd(&self) -> f64 {
        self.envelope.as_ref().and_then(|envelope| envelope.cost_usd).filter(|_| self.observed.live).unwrap_or(0.0)
    }

    /// Whether the model took a request from the host.
    pub fn reached_model(&self) -> bool {
        if self.observed.live {
            self.cost_usd() > 0.0
        } else {
            self.observed.traffic.as_ref().is_some_and(|traffic| traffic.opening.is_some())
        }
    }

    /// A host that never got going says nothing about the harness. One that a hook stopped at the prompt does.
    pub fn require_started(&self) -> Result<()> {
        let Observed { events, live, trouble, faults, .. } = &self.observed;
        let host_failed = self.finished.ending != Ending::TimedOut && trouble.is_some();
        if !self.reached_model() && faults.is_empty() && (events.is_empty() || *live && host_failed) {
            let how = trouble.clone().unwrap_or_else(|| format!("it {}", how_it_went(&self.finished)));
            bail!("the host never reached the model: {how}");
        }
        Ok(())
    }
}
