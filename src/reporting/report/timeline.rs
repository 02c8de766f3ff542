//! One session's ledger, read once into a story of bounded length.

use super::page::{Denial, GaveWay, Step, Tone, Totals};
use super::words;
use smtw_base::clock::Micros;
use smtw_base::text::{few, one_line};
use smtw_project::checks::Verdict;
use smtw_project::ledger::{Author, Entry, Ledger, Record};
use std::collections::VecDeque;

/// Bars in a session's activity strip.
const BARS: usize = 48;

#[derive(Default)]
pub struct Story {
    /// The first prompt.
    pub title: String,
    pub first: Micros,
    pub last: Micros,
    /// The latest steps, oldest first.
    pub steps: VecDeque<Step>,
    /// How many steps came before those.
    pub earlier: usize,
    pub denials: Vec<Denial>,
    pub gave_way: Vec<GaveWay>,
    pub totals: Totals,
    pub damaged: usize,
    pulse: Vec<(Micros, Tone)>,
    /// The files of the latest step, if it is an edit.
    editing: Vec<String>,
}

impl Story {
    /// `name` labels what is lifted out of the story. At most `room` steps are kept.
    pub fn read(ledger: &Ledger, name: &str, room: usize) -> std::io::Result<Self> {
        let (mut story, mut main_agent) = (Self::default(), None);
        for line in crate::reporting::history::events(ledger)? {
            let Some(entry) = line else {
                story.damaged += 1;
                continue;
            };
            if story.totals.events == 0 {
                story.first = entry.at;
            }
            story.totals.events += 1;
            if matches!(entry.record, Record::Started { .. }) {
                main_agent.get_or_insert_with(|| entry.agent.clone());
            }
            story.take_note(&entry, name);
            let Some(step) = step(&entry) else { continue };
            (story.first, story.last) = (story.first.min(entry.at), story.last.max(entry.at));
            story.pulse.push((entry.at, step.tone));
            let is_delegated =
                main_agent.as_ref().is_some_and(|main| *main != entry.agent) && is_by_agent(&entry.record);
            story.push(Step { subagent: is_delegated.then(|| one_line(&entry.agent, 24)), ..step });
            if story.steps.len() > room {
                story.steps.pop_front();
                story.earlier += 1;
            }
        }
        story.last = story.last.max(story.first);
        Ok(story)
    }

    fn take_note(&mut self, entry: &Entry, name: &str) {
        let at = entry.at;
        match &entry.record {
            Record::Prompt { text, .. } if self.title.is_empty() => {
                self.title = one_line(text.trim().lines().next().unwrap_or_default(), 90);
            }
            Record::Ran(ran) if !ran.borrowed => {
                self.totals.passes += usize::from(ran.run.verdict == Verdict::Passed);
                self.totals.failures += usize::from(ran.run.verdict == Verdict::Failed);
            }
            Record::Blocked { .. } => self.totals.blocks += 1,
            Record::GaveWay { gate, reason, .. } => {
                self.gave_way.push(GaveWay {
                    session: name.into(),
                    at,
                    gate: gate.clone(),
                    why: words::gate(gate),
                    text: words::prose(reason),
                    met_later: false,
                });
            }
            Record::Recovered { gate } => {
                let unmet = self.gave_way.iter_mut().rev().filter(|it| it.gate == *gate).take_while(|it| !it.met_later);
                unmet.for_each(|it| it.met_later = true);
            }
            Record::Denied { code, command, target, peer, quarantine, asked, .. } => self.denials.push(Denial {
                session: name.into(),
                at,
                why: words::denial(code),
                command: words::prose(command),
                target: one_line(target, 200),
                peer: peer.as_deref().map(|peer| one_line(peer, 200)),
                quarantine: quarantine.clone(),
                asked: *asked,
            }),
            _ => {}
        }
    }

    /// Edits in a row become one step, and so do repeats.
    fn push(&mut self, step: Step) {
        // A stop is recorded after the answer to it, and reads better before.
        if step.kind == SAID {
            let answers = self.steps.iter().rev().take_while(|it| step.at == it.at && it.code.is_empty()).count();
            return self.steps.insert(self.steps.len() - answers, step);
        }
        let like = |last: &&mut Step| {
            (last.kind, &last.subagent, &last.text, &last.detail)
                == (step.kind, &step.subagent, &step.text, &step.detail)
        };
        match self.steps.back_mut().filter(like) {
            Some(last) if last.code == step.code && !step.code.is_empty() && step.kind != EDITED => last.times += 1,
            Some(last) if step.kind == EDITED && self.editing.len() < 200 => {
                if !self.editing.contains(&step.code) {
                    self.editing.push(step.code);
                    last.code = few(&self.editing, 6);
                }
            }
            _ => {
                self.editing = vec![step.code.clone()];
                self.steps.push_back(step);
            }
        }
    }

    /// The whole session as bars: the gravest thing that happened in each stretch, and how busy it was, in percent.
    pub fn strip(&self) -> Vec<(Tone, usize)> {
        let mut bars = [(Tone::Plain, 0); BARS];
        let length = (self.last - self.first + 1) as f64;
        for (at, tone) in &self.pulse {
            let bar = &mut bars[(((at - self.first) as f64 / length * BARS as f64) as usize).min(BARS - 1)];
            *bar = (bar.0.max(*tone), bar.1 + 1);
        }
        let busiest = bars.iter().map(|bar| bar.1).max().unwrap_or(0);
        bars.map(|(tone, steps)| (tone, if steps == 0 { 0 } else { 25 + 75 * steps / busiest })).into()
    }
}

const EDITED: &str = "Edited";
const SAID: &str = "Said";

fn is_by_agent(record: &Record) -> bool {
    match record {
        Record::Changed(change) => change.by.is_owed(),
        Record::Ran(ran) => !ran.borrowed,
        other => matches!(other, Record::Blocked { .. } | Record::Denied { .. } | Record::Stopped { .. }),
    }
}

/// What a person would want to know of. Bookkeeping gives `None`.
fn step(entry: &Entry) -> Option<Step> {
    let (kind, tone, code, text) = match &entry.record {
        Record::Prompt { text, .. } => ("Prompt", Tone::Plain, String::new(), words::prose(text)),
        Record::Changed(change) if change.when > 0 => {
            let (kind, tone, by) = match change.by {
                Author::Named | Author::Window if change.after.exists() => (EDITED, Tone::Info, ""),
                Author::Named | Author::Window => ("Deleted", Tone::Info, ""),
                Author::Formatter => (EDITED, Tone::Plain, "by a formatter"),
                Author::Git | Author::Stash => (EDITED, Tone::Plain, "by git"),
                Author::Other => (EDITED, Tone::Plain, "by someone else"),
                Author::Check => return None,
            };
            (kind, tone, one_line(&change.path, 200), by.to_owned())
        }
        Record::RemoteChanged { host } => ("Remote", Tone::Info, one_line(host, 200), "changed over ssh".to_owned()),
        Record::Ran(ran) => {
            let (kind, tone) = match ran.run.verdict {
                Verdict::Passed => ("Passed", Tone::Good),
                Verdict::Failed => ("Failed", Tone::Bad),
                _ => ("No proof", Tone::Warn),
            };
            let by = if ran.borrowed { " (run by someone else)" } else { "" };
            (kind, tone, one_line(&ran.run.command, 200), words::result(&ran.run) + by)
        }
        Record::Blocked { gate, .. } => ("Blocked", Tone::Warn, String::new(), words::gate(gate)),
        Record::GaveWay { gate, .. } => ("Gave way", Tone::Bad, String::new(), words::gate(gate)),
        Record::Denied { code, command, asked, .. } => {
            (if *asked { "Asked you" } else { "Denied" }, Tone::Warn, one_line(command, 200), words::denial(code))
        }
        Record::Noticed { text, .. } => ("Notice", Tone::Plain, String::new(), words::prose(text)),
        Record::Stopped { message, .. } => (SAID, Tone::Plain, String::new(), words::prose(message)),
        Record::Waived { paths, reason } => ("Waived", Tone::Warn, few(paths, 6), words::prose(reason)),
        Record::Released { paths } => ("Released", Tone::Plain, few(paths, 6), String::new()),
        Record::PolicyRefused { .. } => {
            ("Ignored", Tone::Warn, String::new(), "The agent changed the config, which was not honoured.".to_owned())
        }
        Record::Ended => ("Ended", Tone::Plain, String::new(), String::new()),
        _ => return None,
    };
    let detail = if let Record::Blocked { reason, .. } = &entry.record { words::prose(reason) } else { String::new() };
    Some(Step { at: entry.at, kind, tone, code, text, detail, times: 1, subagent: None })
}
