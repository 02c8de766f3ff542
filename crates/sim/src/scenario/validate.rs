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
        self.fixture.files.keys().try_for_each(|path| inside_project(path))?;
        let plugins = self.plugins.iter().filter(|plugin| *plugin != OWN_PLUGIN);
        for folder in plugins.chain(&self.path).chain(&self.fixture.from) {
            ensure!(self.beside(folder).is_dir(), "there is no folder {}", self.beside(folder).display());
        }
        distinct("session", self.sessions.iter().map(|session| &session.name))?;
        distinct("signal", self.signals.iter().map(|signal| &signal.name))?;
        distinct("turn", self.sessions.iter().flat_map(|session| &session.turns).flat_map(|turn| &turn.id))?;
        for (index, session) in self.sessions.iter().enumerate() {
            self.validate_session(index, session).with_context(|| format!("session \"{}\"", session.name))?;
        }
        for signal in &self.signals {
            self.validate_signal(signal).with_context(|| format!("signal \"{}\"", signal.name))?;
        }
        Ok(())
    }

    fn validate_session(&self, index: usize, session: &Session) -> Result<()> {
        for prompt in session.prompt.all() {
            ensure!(!prompt.trim().is_empty(), "the prompt is empty");
            ensure!(!prompt.starts_with('-'), "the host would read a prompt that starts with `-` as a flag");
        }
        if let Some(name) = &session.resume {
            let earlier = self.session_named(name).filter(|earlier| *earlier < index);
            let earlier = earlier.with_context(|| format!("`resume` must name an earlier session, not \"{name}\""))?;
            ensure!(self.is_scripted(earlier) || !self.is_scripted(index), "the session to resume has no turns");
        }
        for (place, turn) in session.turns.iter().enumerate() {
            let next = session.turns[place + 1..].iter().find(|later| later.within == turn.within);
            let is_last = next.is_none_or(|next| next.action.is_persons());
            ensure!(!is_last || !turn.action.is_call(), "the last turn must be a `say`, or the agent would not stop");
            ensure!(turn.within.is_none() || !turn.action.is_persons(), "a subagent has no `prompt` or `compact` turn");
            ensure!(!turn.again || is_last, "no turn can follow one with `again`, except the person's");
            match &turn.action {
                Action::Write { path, content } => {
                    inside_project(path)?;
                    if let Content::From(file) = content {
                        ensure!(self.beside(file).is_file(), "there is no file {}", self.beside(file).display());
                    }
                }
                Action::Edit { path, old, new } => {
                    inside_project(path)?;
                    ensure!(!old.is_empty() && old != new, "an `edit` needs an `old` text that differs from `new`");
                }
                Action::Prompt(text) => ensure!(!text.trim().is_empty(), "a prompt is empty"),
                Action::Compact => ensure!(is_last, "after `compact`, the person's `prompt` comes next"),
                _ => {}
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
                | Check::Shown {}
                | Check::Blocked { .. }
                | Check::SentBack { .. }
                | Check::Denied { .. }
        );
        ensure!(reads_text || expect.is_empty(), "this kind takes no `contains`, `lacks` or `matches`");
        ensure!(check.of_hook() != Some(Some("")), "an empty `handler` names every hook");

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
            Check::Hook { event, command: Some(pattern), .. } | Check::Event { event, command: Some(pattern), .. } => {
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
            Check::Denied { .. } => ensure!(action.is_some_and(Action::is_call), "its turn must be a call of a tool"),
            Check::Shown {} => ensure!(!expect.is_empty(), "give `contains`, `lacks` or `matches`"),
            Check::Blocked { turn: Some(_), .. } => {
                ensure!(matches!(action, Some(Action::Prompt(_))), "its turn must be a `prompt`");
            }
            Check::Blocked { turn: None, .. } => {
                ensure!(self.sessions.len() == 1 || signal.session.is_some(), "give the `session` whose prompt it is");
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
        for prompt in sessions.flat_map(|(_, session)| session.prompts()) {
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
