//! A session's work without its runs, which is all that ownership needs, and stays small however much was tested.

use super::{Entry, Fold, Record, Work};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Changes(pub Work);

impl Fold for Changes {
    const NAME: &'static str = "changes";
    const READS_RUNS: bool = false;

    fn apply(&mut self, entry: &Entry) {
        if !matches!(entry.record, Record::Ran(_) | Record::Covered { .. }) {
            self.0.apply(entry);
        }
    }

    fn inherit(&mut self, predecessor: Self) {
        self.0.inherit(predecessor.0);
    }
}
