//! What a session changed, turn by turn, from its ledger.

use crate::net::IGNORED_CHANGED;
use anyhow::Result;
use serde::Deserialize;
use smtw_base::clock::Micros;
use smtw_project::ledger::{Author, Fold, Ledger, Record, Work};
use smtw_project::tree::{ContentId, Objects};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct History {
    /// When each turn began. The first is the time before any prompt.
    pub turns: Vec<Micros>,
    files: BTreeMap<String, Vec<Step>>,
}

struct Step {
    turn: usize,
    position: u64,
    before: ContentId,
    after: ContentId,
    by: Author,
}

/// Changes that the session made to a file one after another, with nobody else's between them.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub before: ContentId,
    pub after: ContentId,
}

#[derive(Default)]
pub struct Changes {
    /// Oldest first.
    pub files: BTreeMap<String, Vec<Stretch>>,
    /// Files that a checkout, pull or merge moved from one committed version to another.
    pub from_git: Vec<String>,
}

impl History {
    /// It replays the ledger, because the folded work forgets versions that no verdict needs.
    pub fn read(ledger: &Ledger) -> Result<Self> {
        let mut history = Self::default();
        let mut work = Work::default();
        for entry in ledger.lines()?.flatten() {
            if history.turns.is_empty() || matches!(entry.record, Record::Prompt { .. }) {
                history.turns.push(entry.at);
            }
            work.apply(&entry);
            let turn = history.turns.len() - 1;
            match &entry.record {
                Record::Changed(change) => history.follow(&work, &change.path, turn),
                Record::Note { topic, value, .. } if topic == IGNORED_CHANGED => {
                    for (path, before, after) in Vec::<(String, ContentId, ContentId)>::deserialize(value)? {
                        let step = Step { turn, position: 0, before, after, by: Author::Window };
                        history.files.entry(path).or_default().push(step);
                    }
                }
                _ => {}
            }
        }
        Ok(history)
    }

    fn follow(&mut self, work: &Work, path: &str, turn: usize) {
        let Some(file) = work.files.get(path) else { return };
        let steps = self.files.entry(path.to_owned()).or_default();
        let known = steps.last().map_or(0, |step| step.position);
        for (index, version) in file.versions.iter().enumerate().filter(|(_, version)| version.position >= known) {
            match steps.last_mut() {
                Some(last) if last.position == version.position => last.by = version.by,
                _ => steps.push(Step {
                    turn,
                    position: version.position,
                    before: file.before(index),
                    after: version.id,
                    by: version.by,
                }),
            }
        }
        // A scan can learn later what was there first.
        if let Some(first) = steps.first_mut().filter(|first| first.before == ContentId::UNKNOWN) {
            first.before = file.start;
        }
    }

    pub fn changes(&self, turns: std::ops::RangeInclusive<usize>, objects: &Objects) -> Changes {
        let mut changes = Changes::default();
        for (path, steps) in &self.files {
            let mut stretches: Vec<Stretch> = Vec::new();
            for step in steps.iter().filter(|step| turns.contains(&step.turn) && step.by != Author::Other) {
                // Discarding uncommitted content is a change of the turn's own, even if git did it.
                if step.by == Author::Git && (!step.before.exists() || objects.is_committed(path, step.before)) {
                    changes.from_git.push(path.clone());
                    continue;
                }
                match stretches.last_mut() {
                    Some(last) if last.after == step.before => last.after = step.after,
                    _ => stretches.push(Stretch { before: step.before, after: step.after }),
                }
            }
            stretches.retain(|stretch| stretch.before != stretch.after);
            changes.files.extend((!stretches.is_empty()).then(|| (path.clone(), stretches)));
        }
        changes.from_git.dedup();
        changes
    }
}
