//! Goals: stories, each with the command that proves it.

use super::store::{Store, is_unfilled};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use smtw_base::clock::{self, Micros};
use smtw_project::ledger::Identity;
use smtw_project::policy;
use smtw_project::tree::{ContentId, Tree};
use std::path::Path;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Goals {
    pub goal: String,
    pub stories: Vec<Story>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Story {
    pub name: String,
    pub verify_cmd: String,
    /// Its last run passed. The Python tool set this on request, so only `run` can make a story fresh.
    pub verified: bool,
    /// A note, which proves nothing.
    pub evidence: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planned_at: Option<Micros>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<StoryRun>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoryRun {
    /// When it ended.
    pub at: Micros,
    /// Of the content that it saw.
    pub fingerprint: ContentId,
    /// Why it is no pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Freshness {
    Fresh,
    Stale,
    Failed,
    NotRun,
    /// Marked verified with no run behind it.
    Unknown,
}

pub fn store(state: &Path, who: Option<&Identity>) -> Store {
    Store::of(state, "goals", "goals.json", who)
}

impl Goals {
    /// Adds a story or replaces its command. A new goal leaves the finished stories of the last one behind, but for
    /// those planned since an agent's turn began, which it may not drop either.
    pub fn plan(&mut self, goal: &str, name: &str, verify_cmd: &str, turn_began: Option<Micros>) -> Result<()> {
        let [goal, name, verify_cmd] = [goal, name, verify_cmd].map(str::trim);
        for (flag, value) in [("--goal", goal), ("--story", name), ("--verify-cmd", verify_cmd)] {
            ensure!(!is_unfilled(value), "{flag} needs words of your own");
        }
        if self.goal != goal {
            self.stories.retain(|story| !story.verified || !story.may_be_dropped(turn_began));
            self.goal = goal.into();
        }
        let planned_at = Some(clock::now());
        let planned = Story { name: name.into(), verify_cmd: verify_cmd.into(), planned_at, ..Story::default() };
        match self.stories.iter_mut().find(|story| story.name == name) {
            Some(story) if story.verify_cmd == verify_cmd => story.planned_at = planned_at,
            Some(story) => *story = planned,
            None => self.stories.push(planned),
        }
        Ok(())
    }

    pub fn story(&self, name: &str) -> Result<&Story> {
        self.stories.iter().find(|story| story.name == name.trim()).ok_or_else(|| {
            let known = smtw_base::text::few(self.stories.iter().map(|story| &story.name), 10);
            anyhow::anyhow!("no story is named {name:?} (planned: [{known}]). Add it with `smtw goals plan`.")
        })
    }
}

impl Story {
    /// `turn_began` is `None` for a person.
    pub fn may_be_dropped(&self, turn_began: Option<Micros>) -> bool {
        turn_began.is_none_or(|began| self.planned_at < Some(began))
    }

    /// Prose cannot change a story's result, unless its command reads that file.
    pub fn depends_on(&self, path: &str) -> bool {
        !policy::is_never_owed(path) || path.rsplit('/').next().is_some_and(|name| self.verify_cmd.contains(name))
    }

    pub fn fingerprint(&self, tree: &Tree) -> ContentId {
        tree.fingerprint(|path| self.depends_on(path))
    }

    pub fn freshness(&self, tree: &Tree) -> Freshness {
        match &self.run {
            None if self.verified => Freshness::Unknown,
            None => Freshness::NotRun,
            Some(StoryRun { failure: Some(_), .. }) => Freshness::Failed,
            Some(run) if run.fingerprint == self.fingerprint(tree) => Freshness::Fresh,
            Some(_) => Freshness::Stale,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(goals: &Goals) -> Vec<(&str, bool)> {
        goals.stories.iter().map(|story| (story.name.as_str(), story.verified)).collect()
    }

    #[test]
    fn planning_never_loses_an_unfinished_story() {
        let mut goals = Goals::default();
        for story in ["a", "b", "c"] {
            goals.plan("maths", story, "make check", None).unwrap();
        }
        goals.stories.iter_mut().for_each(|story| story.verified = true);
        goals.plan("maths", "a", "make check", None).unwrap();
        goals.plan("maths", "b", "make other", None).unwrap();
        assert_eq!(names(&goals), [("a", true), ("b", false), ("c", true)]);
        goals.plan("text", "d", "make check", None).unwrap();
        assert_eq!(names(&goals), [("b", false), ("d", false)]);
        assert!(goals.plan("text", "<name>", "make check", None).is_err());
    }

    #[test]
    fn an_old_file_keeps_every_key() {
        let old = serde_json::json!({"goal": "g", "owner": "kim", "stories": [
            {"name": "a", "verify_cmd": "make", "verified": true, "evidence": "ok", "priority": 2}]});
        let goals: Goals = serde_json::from_value(old.clone()).unwrap();
        assert_eq!(serde_json::to_value(&goals).unwrap(), old);
        assert_eq!(goals.stories[0].freshness(&Tree::default()), Freshness::Unknown);
    }
}
