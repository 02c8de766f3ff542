//! What a whole session has done, as far as a claim can be about it.

use serde::{Deserialize, Serialize};
use smtw_base::clock::Micros;
use smtw_base::paths;
use smtw_project::checks::{Run, RunKind, Verdict};
use smtw_project::ledger::{Call, Entry, Fold, Record};
use smtw_syntax::prose;
use smtw_syntax::runners::Outcome;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct History {
    pub began: Micros,
    pub has_calls: bool,
    /// The latest time at which a call that we could not follow was running.
    pub unfollowed_call: Option<Micros>,
    /// The same, for those whose output showed no run either.
    pub unread_call: Option<Micros>,
    pub commit: Attempts,
    pub push: Attempts,
    /// Merges, pulls and rebases.
    pub merge: Attempts,
    /// The latest call that named each linter, type checker or task.
    pub tools: BTreeMap<String, Micros>,
    /// The latest call of a task runner, whose tasks may start tools that the line does not name.
    pub task_call: Option<Micros>,
    /// For each test command, the numbers of passing tests that it has shown.
    pub counts: BTreeMap<String, BTreeSet<u32>>,
    /// The numbers of passing tests in one file, class or package of a run.
    pub groups: BTreeSet<u32>,
    /// The most tests in a run that did not show its groups.
    pub most_ungrouped: u32,
    /// The names of the files that a call set out to write, and did not fail.
    pub written_names: BTreeSet<String>,
    main_agent: String,
    has_subagent_calls: bool,
    open_writes: BTreeMap<String, Vec<String>>,
    open_unfollowed: BTreeSet<String>,
    /// `unread_call` as it was before the unfollowed call that has just closed, in case a run is read from that.
    unread_before: Option<Option<Micros>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attempts {
    pub latest: Option<Micros>,
    /// One succeeded, or its line hid whether it did.
    pub may_have_succeeded: bool,
}

/// The note that the host listed a running subagent at a stop.
pub const SUBAGENT_RUNNING: &str = "subagent.running";
const GIT_OUTCOME: &str = "git.outcome";

/// A git command that a call ran.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GitOutcome {
    pub action: GitAction,
    /// `None` where its line hid that.
    pub succeeded: Option<bool>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GitAction {
    Commit,
    Push,
    /// Also a pull or a rebase.
    Merge,
}

impl From<GitOutcome> for Record {
    fn from(outcome: GitOutcome) -> Self {
        Self::Note { topic: GIT_OUTCOME.into(), value: serde_json::json!(outcome), for_turn: true }
    }
}

impl Fold for History {
    const NAME: &'static str = "claims";

    fn apply(&mut self, entry: &Entry) {
        let at = entry.at;
        self.has_subagent_calls |= matches!(entry.record, Record::CallOpened(_)) && entry.agent != self.main_agent;
        match &entry.record {
            Record::Started { .. } if self.began == 0 => {
                self.began = at;
                self.main_agent.clone_from(&entry.agent);
            }
            // Not every host reports a subagent's calls.
            Record::Note { topic, .. } if topic == SUBAGENT_RUNNING && !self.has_subagent_calls => self.lose_sight(at),
            Record::CallOpened(call) => self.open(call, at),
            Record::CallClosed { id, exit, .. } => {
                self.written_names.extend(
                    self.open_writes.remove(id).filter(|_| exit.is_none_or(|code| code == 0)).unwrap_or_default(),
                );
                self.unread_before = None;
                if self.open_unfollowed.remove(id) {
                    self.unread_before = Some(self.unread_call);
                    self.lose_sight(at);
                }
            }
            // A call that was never answered may have done anything up to now.
            Record::Prompt { .. } | Record::Stopped { .. } if !self.open_unfollowed.is_empty() => {
                self.open_unfollowed.clear();
                self.lose_sight(at);
            }
            Record::Ran(ran) => self.ran(&ran.run, at),
            Record::Note { topic, value, .. } if topic == GIT_OUTCOME => {
                let Ok(GitOutcome { action, succeeded }) = GitOutcome::deserialize(value) else { return };
                let attempts = match action {
                    GitAction::Commit => &mut self.commit,
                    GitAction::Push => &mut self.push,
                    GitAction::Merge => &mut self.merge,
                };
                attempts.latest = Some(at);
                attempts.may_have_succeeded |= succeeded != Some(false);
            }
            _ => {}
        }
    }

    fn inherit(&mut self, predecessor: Self) {
        *self = predecessor;
    }
}

impl History {
    /// A call that we cannot follow has not been answered, so it counts as running now.
    pub fn at_a_stop(mut self) -> Self {
        if !self.open_unfollowed.is_empty() {
            self.lose_sight(Micros::MAX);
        }
        self
    }

    fn lose_sight(&mut self, at: Micros) {
        self.unfollowed_call = Some(at);
        self.unread_call = Some(at);
    }

    fn open(&mut self, call: &Call, at: Micros) {
        const TASK_RUNNERS: fn(&str) -> bool = words! {
            npm pnpm yarn bun deno make just task mise tox nox hatch pdm poe turbo nx lerna composer rake gradle gradlew
            mvn mvnw smtw "pre-commit" prek lefthook
        };
        self.has_calls = true;
        let named = call.named.iter().map(|named| &named.0).chain(&call.under);
        // What an edit tool does inside the project is always seen.
        let unseen = named.filter(|path| call.what != "edit" || paths::is_outside(path));
        let names: Vec<String> = unseen.map(|path| paths::name(path).to_lowercase()).collect();
        if !names.is_empty() {
            self.open_writes.insert(call.id.clone(), names);
        }
        if call.writes.anything {
            self.open_unfollowed.insert(call.id.clone());
        }
        self.tools.extend(prose::tools_in(&call.what).map(|name| (name.to_owned(), at)));
        if call.what.split(|c: char| !c.is_alphanumeric() && c != '-').any(TASK_RUNNERS) {
            self.task_call = Some(at);
        }
    }

    fn ran(&mut self, run: &Run, at: Micros) {
        self.tools.extend(prose::tools_in(&run.command).map(|name| (name.to_owned(), at)));
        let is_read = matches!(run.verdict, Verdict::Passed | Verdict::Failed) && run.kind() != RunKind::Script;
        let is_elsewhere = run.remote.is_some() || paths::is_outside(&run.dir);
        if run.verdict == Verdict::Unconfirmed || is_elsewhere {
            self.unread_before = None;
            self.lose_sight(at);
        } else if is_read && let Some(before) = self.unread_before.take() {
            self.unread_call = before;
        }
        let Some(counts) = run.counts.filter(|_| run.kind() == RunKind::Tests) else { return };
        let shown = self.counts.entry(format!("{} {}", run.dir, run.command)).or_default();
        shown.extend([counts.passed, counts.passed.saturating_add(counts.skipped)]);
        self.groups.extend(&run.groups);
        if !run.lists_all_tests {
            self.most_ungrouped = self.most_ungrouped.max(counts.passed);
            return;
        }
        // Every start of an id is a group: a folder, a file, a class, a test with parameters.
        let mut sizes: BTreeMap<&str, u32> = BTreeMap::new();
        for test in run.tests.iter().filter(|test| test.outcome == Outcome::Passed) {
            let starts = test.id.match_indices(['/', ':', '>', '[', '.']).map(|(at, _)| &test.id[..at]);
            let groups: BTreeSet<&str> = starts.chain(test.file.as_deref()).collect();
            groups.into_iter().for_each(|group| *sizes.entry(group).or_default() += 1);
        }
        self.groups.extend(sizes.into_values());
    }
}
