//! Playing one session in the real host.

use super::bench::Bench;
use super::drivers::{Driver, Envelope, Launch, Model, find_transcript};
use super::hooks::{Observed, Recorder};
use super::model::{Reply, ScriptedModel, Step, Traffic};
use super::sandbox::{Sandbox, how_it_went};
use super::scenario::{Action, Content, Scenario, Turn};
use anyhow::{Context, Result, bail};
use smtw_base::files;
use smtw_base::process::{self, Ending, Finished};
use std::path::{Path, PathBuf};

pub struct Played {
    pub observed: Observed,
    pub finished: Finished,
    pub envelope: Option<Envelope>,
    pub transcript: Option<PathBuf>,
}

pub fn play(bench: &Bench, scenario: &Scenario, index: usize, sandbox: &Sandbox) -> Result<Played> {
    let (driver, session, live) = (bench.driver, &scenario.sessions[index], bench.live_for(scenario));
    let prompt = session.prompt.get(driver.host());
    let prompt =
        prompt.with_context(|| format!("session \"{}\" has no prompt for {}", session.name, driver.host().name()))?;
    let recorder = Recorder::new(sandbox)?;
    let start = |model: Model| {
        let launch = Launch {
            sandbox,
            prompt: &sandbox.fill(prompt),
            allow: &scenario.allow,
            recorder: recorder.settings(),
            model,
        };
        let mut command = bench.command(sandbox);
        driver.prepare(&launch, &mut command)?;
        sandbox.run(command, process::Options { split_stderr: true, ..Default::default() })
    };
    let (finished, scripted) = match live {
        Some(live) => {
            let finished = start(Model::Live(live));
            live.scrub_folder(&sandbox.root)?;
            let finished = finished?;
            (Finished { output: live.scrub(&finished.output), stderr: live.scrub(&finished.stderr), ..finished }, None)
        }
        None => {
            let steps = session.turns.iter().map(|turn| step(driver, scenario, sandbox, turn));
            let model = ScriptedModel::start(driver.protocol(), steps.collect::<Result<_>>()?)?;
            (start(Model::Scripted { url: &model.url() })?, Some(model.finish()))
        }
    };

    let envelope = driver.envelope(&finished.output);
    let folder = live.and_then(|live| live.login_folder()).unwrap_or(driver.folder_in(&sandbox.home));
    let transcript = envelope.as_ref().and_then(|envelope| find_transcript(&folder, envelope.session_id.as_ref()?));
    let traffic = scripted.or_else(|| {
        let sent = driver.sent_in_transcript(&files::read_text(transcript.as_ref()?).ok()?)?;
        Some(Traffic { opening: Some(live?.scrub(&sent)), ..Traffic::default() })
    });
    let records = sandbox.root.join("records").join(format!("session-{}", index + 1));
    write_records(&records, &finished, traffic.as_ref())?;
    let observed = Observed { traffic, events: recorder.finish(&records)?, live: live.is_some() };
    Ok(Played { observed, finished, envelope, transcript })
}

fn step(driver: &dyn Driver, scenario: &Scenario, sandbox: &Sandbox, turn: &Turn) -> Result<Step> {
    Ok(match &turn.action {
        Action::Say(text) => Reply::Text(text.clone()).into(),
        Action::Shell(line) => driver.shell(&sandbox.fill_line(line)).into(),
        Action::Write { path, content: Content::Text(text) } => driver.write(&sandbox.project.join(path), text),
        Action::Write { path, content: Content::From(file) } => {
            let text = files::read_text(&scenario.beside(file)).with_context(|| format!("cannot read {file}"))?;
            driver.write(&sandbox.project.join(path), &text)
        }
        Action::Tool { name, input } => {
            let mut input = input.clone();
            for value in input.as_object_mut().into_iter().flat_map(|fields| fields.values_mut()) {
                if let Some(text) = value.as_str() {
                    *value = sandbox.fill(text).into();
                }
            }
            Reply::call(name, input).into()
        }
    })
}

fn write_records(folder: &Path, finished: &Finished, traffic: Option<&Traffic>) -> Result<()> {
    let mut sent = traffic.and_then(|traffic| traffic.opening.clone()).unwrap_or_default();
    for (index, answer) in traffic.iter().flat_map(|traffic| &traffic.answers).enumerate() {
        sent += &format!(
            "\n=== after turn {} ===\n{}",
            index + 1,
            answer.as_deref().unwrap_or("(the host asked no more)\n")
        );
    }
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
        let host_failed = self.finished.ending != Ending::TimedOut && self.trouble().is_some();
        if !self.reached_model() && (self.observed.events.is_empty() || self.observed.live && host_failed) {
            let how = self.trouble().unwrap_or_else(|| format!("it {}", how_it_went(&self.finished)));
            bail!("the host never reached the model: {how}");
        }
        Ok(())
    }

    /// What went wrong by the host's own account.
    pub fn trouble(&self) -> Option<String> {
        match &self.envelope {
            Some(Envelope { error: Some(error), .. }) if self.finished.ending != Ending::TimedOut => {
                Some(format!("the host reported: {error}"))
            }
            _ if self.finished.ending != Ending::Exited(0) => Some(format!("the host {}", how_it_went(&self.finished))),
            Some(_) => None,
            None => Some("the host printed no result that can be read".into()),
        }
    }
}
