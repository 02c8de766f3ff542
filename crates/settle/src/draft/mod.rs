//! A phase's `DRAFT.md`: what the change must do, and how each part of that is to be shown.

mod dependencies;
mod fields;
mod read;
mod template;
#[cfg(test)]
mod tests;

pub use fields::{code_spans, leading_code, plain_id};
pub use read::{read, read_with_idle_keys};
pub use template::Template;

use serde::{Deserialize, Serialize};
use smtw_project::policy::{Profile, Tier};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub title: String,
    /// From the front matter of a Cadence draft, whose tests say `<id>/AC-n`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The least tier. The change may earn a higher one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tier: Option<Tier>,
    /// The least profile.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    /// A file outside the tasks' `files:` refuses under every profile.
    #[serde(skip_serializing_if = "is_false")]
    pub enforces_scope: bool,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub objective: String,
    pub criteria: Vec<Criterion>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<Task>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub boundaries: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Criterion {
    pub id: String,
    pub text: String,
    /// Given, When, Then, or any other prose under the heading, on one line.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub detail: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<String>,
    /// Behaviour that must not change, and so need not fail without the change.
    #[serde(skip_serializing_if = "is_false")]
    pub keeps: bool,
    /// Only a person can judge it.
    #[serde(skip_serializing_if = "is_false")]
    pub human: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub id: String,
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// As written: a command, a sentence with a command in backticks, or prose.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub verify: Vec<String>,
    /// The criteria that it serves.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub done: Vec<String>,
    /// The tasks that must be done first. `None` in an approval from before this was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depends: Option<Vec<String>>,
}

/// A key that is allowed, and that smtw does nothing with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct IdleKey {
    pub line: usize,
    pub key: String,
}

/// Something in a draft that cannot be read one way only.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub line: usize,
    pub message: String,
}

fn is_false(value: &bool) -> bool {
    !value
}

impl Criterion {
    /// Its heading and its prose.
    pub fn statement(&self) -> String {
        match (self.text.is_empty(), self.detail.is_empty()) {
            (false, false) => format!("{}: {}", self.text, self.detail),
            _ => format!("{}{}", self.text, self.detail),
        }
    }
}

/// One way in which a draft differs from the one that was approved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Amendment {
    /// A criterion, a task, `front matter` or `boundaries`.
    pub id: String,
    pub kind: Amended,
    /// What had been approved.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub was: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Amended {
    Added,
    Changed,
    Removed,
}

impl Amended {
    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Changed => "changed",
            Self::Removed => "removed",
        }
    }
}

impl Draft {
    /// The criteria's commands, and what the tasks give as theirs.
    pub fn commands(&self) -> impl Iterator<Item = &String> {
        self.criteria.iter().flat_map(|it| &it.checks).chain(self.tasks.iter().flat_map(|it| &it.verify))
    }

    /// Layout, order, the title and the objective are free to change.
    pub fn amendments_since(&self, approved: &Self) -> Vec<Amendment> {
        let criterion = |it: &Criterion| {
            let bindings = [&it.tests[..], &it.checks[..]].concat().join(", ");
            (
                it.id.clone(),
                if bindings.is_empty() { it.statement() } else { format!("{} ({bindings})", it.statement()) },
            )
        };
        let mut amendments = compare(&approved.criteria, &self.criteria, criterion);
        let mut tasks = self.tasks.clone();
        if approved.tasks.iter().any(|task| task.depends.is_none()) {
            tasks.iter_mut().for_each(|task| task.depends = None);
        }
        amendments.extend(compare(&approved.tasks, &tasks, |task| (task.id.clone(), task.text.clone())));
        let changed = |id: &str, was| Amendment { id: id.into(), kind: Amended::Changed, was };
        let front = |draft: &Self| (draft.id.clone(), draft.tier, draft.profile, draft.enforces_scope);
        if front(self) != front(approved) {
            let tier = approved.tier.map(|tier| format!("tier {}", crate::words::name_of(&tier)));
            amendments.push(changed("front matter", tier.unwrap_or_default()));
        }
        if self.boundaries != approved.boundaries {
            amendments.push(changed("boundaries", approved.boundaries.join("; ")));
        }
        amendments
    }
}

fn compare<T: PartialEq>(old: &[T], new: &[T], describe: impl Fn(&T) -> (String, String)) -> Vec<Amendment> {
    let has = |items: &[T], id: &str| items.iter().any(|item| describe(item).0 == id);
    let gone = old.iter().filter(|item| !new.contains(item)).map(&describe).map(|(id, was)| Amendment {
        kind: if has(new, &id) { Amended::Changed } else { Amended::Removed },
        id,
        was,
    });
    let added = new.iter().map(|item| describe(item).0).filter(|id| !has(old, id));
    gone.chain(added.map(|id| Amendment { id, kind: Amended::Added, was: String::new() })).collect()
}
