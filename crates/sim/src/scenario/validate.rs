//! Refusing a scenario that could not be played, or whose signals could not fail, before any host starts.

use super::by_host::known_host;
use super::{Action, Check, Content, HookEvent, OWN_PLUGIN, Only, SCHEMA_VERSION, Scenario, Session, Signal};
use anyhow::{Context, Result, anyhow, bail, ensure};
use regex_lite::Regex;
use std::collections::BTreeSet;
use std::path::{Component, Path};

impl Scenario {
    pub(super) fn validate(&self) -> Result<()> {
        ensure!(self.schema_version == SCHEMA_VERSION, "this smtw reads only `schema_version = {SCHEMA_VERSION}`");
        ensure!(!self.sessions.is_empty(), "it has no [[session]]");
        ensure!(!self.signals.is_empty(), "it has no [[signal]], so it could never fail");
        ensure!(self.timeout != Some(0), "`timeout` is in seconds, and must be at least 1");
        hosts_are_known(self.only.as_ref())?;
        for command in &self.allow {
            let plain = !command.trim().is_empty() && !command.contains(['*', '(', ')', ',', '\n']);
            ensure!(plain, "`allow` takes a command's first words, such as \"git status\", not {command:?}");
        }
        self.fixture.files.keys().try_for_each(|path| inside_project(path))?;
        let plugins = self.plugins.iter().filter(|plugin| *plugin != OWN_PLUGIN);
        for folder in plugins.chain(&self.path).chain(&self.fixture.from) {
            ensure!(self.beside(folder).is_dir(), "there is no folder {}", self.beside(folder).display());
        }
        distinct("session", self.sessions.iter().map(|session| &session.name))?;
        distinct("signal", self.signals.iter().map(|signal| &signal.name))?;
        distinct("turn", self.sessions.iter().flat_map(|session| &session.turns).flat_map(|turn| &turn.id))?;
        for session in &self.sessions {
            self.validate_session(session).with_context(|| format!("session \"{}\"", session.name))?;
        }
        for signal in &self.signals {
            self.validate_signal(signal).with_context(|| format!("signal \"{}\"", signal.name))?;
        }
        Ok(())
    }

    fn validate_session(&self, session: &Session) -> Result<()> {
        for prompt in session.prompt.all() {
            ensure!(!prompt.trim().is_empty(), "the prompt is empty");
            ensure!(!prompt.starts_with('-'), "the host would read a prompt that starts with `-` as a flag");
        }
        let ends = session.turns.last().is_none_or(|turn| matches!(turn.action, Action::Say(_)));
        ensure!(ends, "the last turn must be a `say`, or the session would not end");
        for turn in &session.turns {
            if let Action::Write { path, content } = &turn.action {
                inside_project(path)?;
                if let Content::From(file) = content {
                    ensure!(self.beside(file).is_file(), "there is no file {}", self.beside(file).display());
                }
            }
        }
        Ok(())
    }

    fn validate_signal(&self, signal: &Signal) -> Result<()> {
        let Signal { check, expect, .. } = signal;
        hosts_are_known(signal.only.as_ref())?;
        let rate = signal.min_pass_rate;
        ensure!(rate > 0.0 && rate <= 1.0, "`min_pass_rate` must be above 0 and at most 1");
        if let Some(name) = &signal.session {
            ensure!(self.sessions.iter().any(|session| &session.name == name), "no session is named \"{name}\"");
            ensure!(check.turn().is_none(), "give `turn` or `session`, not both");
        }
        let place = check.turn().map(|id| self.place_of(id).with_context(|| format!("no turn has `id = \"{id}\"`")));
        let action = place.transpose()?.map(|place| self.action_at(place));
        for text in expect.contains.iter().chain(&expect.lacks).chain(&expect.matches) {
            ensure!(!text.is_empty(), "an empty text is found everywhere");
        }
        expect.matches.iter().try_for_each(|pattern| regex(pattern))?;
        let reads_text = matches!(
            check,
            Check::File { .. }
                | Check::Command { .. }
                | Check::Sent { .. }
                | Check::SentBack { .. }
                | Check::Denied { .. }
        );
        ensure!(reads_text || expect.is_empty(), "this kind takes no `contains`, `lacks` or `matches`");

        match check {
            Check::File { path } | Check::Absent { path } => path.all().try_for_each(inside_project)?,
            Check::Unchanged { paths } | Check::Changed { paths } => globs("paths", paths)?,
            Check::Git { clean: None, new_commits: None } => bail!("give `clean`, `new_commits` or both"),
            Check::Golden(golden) => {
                ensure!(golden.paths.is_empty() == golden.run.is_some(), "give either `paths` or `run`");
                if golden.run.is_none() {
                    globs("paths", &golden.paths)?;
                }
                golden.replace.keys().try_for_each(|pattern| regex(pattern))?;
            }
            Check::Hook { event, command: Some(pattern), .. } => {
                let of_tool = matches!(event, HookEvent::BeforeTool | HookEvent::AfterTool);
                ensure!(of_tool, "only `before_tool` and `after_tool` have a `command`");
                regex(pattern)?;
            }
            Check::Sent { turn } => {
                ensure!(!expect.is_empty(), "give `contains`, `lacks` or `matches`");
                if turn.is_none() {
                    self.not_in_a_prompt(signal)?;
                }
            }
            Check::SentBack { .. } | Check::Stopped { .. } => {
                ensure!(matches!(action, Some(Action::Say(_))), "its turn must be a `say`");
            }
            Check::Denied { .. } => {
                ensure!(
                    matches!(action, Some(Action::Shell(_) | Action::Write { .. })),
                    "its turn must be a `shell` or a `write`"
                );
                ensure!(
                    expect.demands_something(),
                    "give `contains` or `matches` with the hook's reason: the host's own refusals look the same"
                );
            }
            Check::WrittenTests(tests) => {
                globs("sources", &tests.sources)?;
                ensure!(tests.mutants > 0, "`mutants` must be at least 1");
            }
            _ => {}
        }
        Ok(())
    }

    /// The host always sends the prompt, so finding its words proves nothing.
    fn not_in_a_prompt(&self, signal: &Signal) -> Result<()> {
        let about = self.session_of(signal);
        let sessions = self.sessions.iter().enumerate().filter(|(index, _)| about.is_none_or(|about| about == *index));
        for prompt in sessions.flat_map(|(_, session)| session.prompt.all()) {
            let by_text = signal.expect.contains.iter().find(|text| prompt.contains(*text));
            let by_pattern =
                signal.expect.matches.iter().find(|pattern| Regex::new(pattern).is_ok_and(|re| re.is_match(prompt)));
            if let Some(text) = by_text.or(by_pattern) {
                bail!("{text:?} is in the prompt, which the host always sends");
            }
        }
        Ok(())
    }
}

fn hosts_are_known(only: Option<&Only>) -> Result<()> {
    only.iter().flat_map(|only| &only.hosts).try_for_each(|name| known_host(name).map_err(|error| anyhow!(error)))
}

fn distinct<'a>(what: &str, names: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut seen = BTreeSet::new();
    for name in names {
        ensure!(seen.insert(name), "more than one {what} is called \"{name}\"");
    }
    Ok(())
}

fn inside_project(path: &str) -> Result<()> {
    let inside = Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    ensure!(inside && !path.is_empty(), "{path:?} must be a relative path inside the project");
    Ok(())
}

fn regex(pattern: &str) -> Result<()> {
    Regex::new(pattern).map(drop).with_context(|| format!("{pattern:?} is not a regular expression"))
}

fn globs(key: &str, patterns: &[String]) -> Result<()> {
    ensure!(!patterns.is_empty(), "`{key}` is empty");
    patterns.iter().try_for_each(|pattern| Ok(globset::Glob::new(pattern).map(drop)?))
}
