//! The contents that one file has had during a session, and who wrote each.

use super::record::Author;
use super::work::Evidence;
use crate::tree::ContentId;
use serde::{Deserialize, Serialize};
use smtw_base::clock::Micros;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileHistory {
    /// Before the first version.
    pub start: ContentId,
    /// Oldest first.
    pub versions: Vec<Version>,
    /// A person wrote off the versions up to this position.
    pub waived: u64,
    /// A person settled the versions up to this position.
    pub released: u64,
    #[serde(default)]
    pub finished: Finished,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merged: Option<Merge>,
}

/// The last stop at which the file was covered. It is owed again only if it changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finished {
    /// The position of that stop, or 0.
    pub through: u64,
    /// The positions of the runs that covered it.
    pub runs: Vec<u64>,
}

/// The session's latest merge of two lines of its own work, of which this file was part.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Merge {
    pub position: u64,
    pub when: Micros,
    pub content: ContentId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// Its place among the session's changes and runs.
    pub position: u64,
    pub when: Micros,
    pub id: ContentId,
    pub by: Author,
    pub agent: String,
    /// The content was moved here from that path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
}

impl FileHistory {
    pub fn new(start: ContentId) -> Self {
        Self { start, versions: Vec::new(), waived: 0, released: 0, finished: Finished::default(), merged: None }
    }

    pub fn now(&self) -> ContentId {
        self.before(self.versions.len())
    }

    /// The content that the version at `index` replaced.
    pub fn before(&self, index: usize) -> ContentId {
        index.checked_sub(1).map_or(self.start, |previous| self.versions[previous].id)
    }

    /// The versions that the session owes a check for.
    pub fn owed(&self) -> impl DoubleEndedIterator<Item = &Version> {
        self.versions.iter().filter(|version| version.by.is_owed() && version.position > self.waived)
    }

    /// The content before the session's first change. A checkout or a pull moves it.
    pub fn baseline(&self) -> ContentId {
        let is_new = |index: usize| self.versions[..index].iter().all(|earlier| earlier.id != self.versions[index].id);
        let moved = (0..self.versions.len()).rfind(|&index| self.versions[index].by == Author::Git && is_new(index));
        let is_own = |version: &Version| version.by.is_owed() || version.by == Author::Formatter;
        let from = moved.map_or(0, |index| index + 1);
        self.before(self.versions[from..].iter().position(is_own).map_or(self.versions.len(), |index| from + index))
    }

    /// How many of the versions a run saw.
    pub fn seen_count(&self, evidence: &Evidence) -> usize {
        self.versions.iter().take_while(|version| evidence.saw(version)).count()
    }

    /// The content that a run saw.
    pub fn seen_by(&self, evidence: &Evidence, path: &str) -> ContentId {
        if evidence.ran.blind_to.iter().any(|blind| blind == path) {
            ContentId::UNKNOWN
        } else {
            self.before(self.seen_count(evidence))
        }
    }

    /// How many of the versions there were at a position.
    pub fn count_through(&self, position: u64) -> usize {
        self.versions.partition_point(|version| version.position <= position)
    }
}
