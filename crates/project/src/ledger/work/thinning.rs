//! Keeping a long session as quick as a new one. Once all its work is finished, it forgets what only repeats itself.
//! No failure is forgotten, nor the run that followed one, nor a run that covers a file.

use super::{Evidence, Version, Work};
use std::collections::HashSet;

/// This many of the latest runs, and of each file's latest versions, are kept whatever they are.
const RECENT: usize = 48;

impl Work {
    pub(super) fn thin_out(&mut self) {
        if self.runs.len() > 2 * RECENT {
            self.forget_repeated_passes();
        }
        let runs = &self.runs;
        for file in self.files.values_mut().filter(|file| file.versions.len() > 2 * RECENT) {
            let marks = [file.waived, file.released, file.finished.through];
            // It lies inside a series of like edits, and nothing on record tells it from the next.
            let is_spare = |[before, version, next]: [&Version; 3]| {
                [version, next].iter().all(|it| it.by == before.by && it.agent == before.agent && it.from.is_none())
                    && !marks.iter().any(|mark| (version.position..next.position).contains(mark))
                    && runs.iter().all(|run| run.saw(version) == run.saw(next))
            };
            let old = &file.versions[..file.versions.len() - RECENT];
            let threes = old.windows(3).filter(|three| is_spare([&three[0], &three[1], &three[2]]));
            let spare: HashSet<u64> = threes.map(|three| three[1].position).collect();
            file.versions.retain(|version| !spare.contains(&version.position));
        }
    }

    fn forget_repeated_passes(&mut self) {
        let covering: HashSet<u64> = self.files.values().flat_map(|file| file.finished.runs.iter().copied()).collect();
        // The first of a series shows what passed before a change, or how a failure ended.
        let mut in_series = HashSet::new();
        let mut repeats = Vec::new();
        for run in &self.runs {
            if !run.passed() {
                in_series.clear();
            } else if !in_series.insert(likeness(run)) {
                repeats.push(run.position);
            }
        }
        let mut comes_again = HashSet::new();
        let passes = self.runs.iter().rev().filter(|run| run.passed());
        let repeated = passes.filter(|run| !comes_again.insert(likeness(run))).map(|run| run.position);
        let recent = self.runs[self.runs.len() - RECENT].position.min(self.all_finished);
        let is_spare = |at: &u64| *at < recent && !covering.contains(at) && repeats.binary_search(at).is_ok();
        let spare: HashSet<u64> = repeated.filter(is_spare).collect();
        self.runs.retain(|run| !spare.contains(&run.position));
    }
}

fn likeness(evidence: &Evidence) -> (&str, &str, Option<u32>) {
    let run = &evidence.ran.run;
    (&run.command, &run.dir, run.counts.map(|counts| counts.passed))
}

#[cfg(test)]
mod tests {
    use crate::ledger::{Fold, Work};
    use crate::tree::ContentId;
    use serde_json::{Value, json};

    #[test]
    fn a_thousand_turns_stay_small_and_keep_their_failure() {
        let mut work = Work::default();
        let content = |turn: i64| ContentId::of_bytes(&turn.to_le_bytes());
        for turn in 1..=1000 {
            let apply = |work: &mut Work, mut record: Value| {
                (record["v"], record["at"], record["agent"]) = (json!(1), json!(turn), json!("main"));
                work.apply(&serde_json::from_value(record).unwrap());
            };
            let (before, after) = (content(turn - 1), content(turn));
            let mut change = json!({"event": "changed", "path": "a.py", "by": "named", "when": turn});
            (change["before"], change["after"]) = (json!(before), json!(after));
            apply(&mut work, change);
            let verdict = if turn == 300 { "failed" } else { "passed" };
            let run = json!({"command": "pytest", "dir": "", "strength": "tests", "verdict": verdict});
            apply(&mut work, json!({"event": "ran", "run": run, "as_of": turn}));
            let at = work.position;
            apply(&mut work, json!({"event": "covered", "through": at, "runs": [[at, ["a.py"]]], "all": true}));
            work.finish_work();
        }
        let file = &work.files["a.py"];
        assert!(work.runs.len() < 100 && file.versions.len() < 150, "{} {}", work.runs.len(), file.versions.len());
        let red = work.runs.iter().position(|run| run.is_red()).unwrap();
        let seen = [0, red, red + 1].map(|index| file.seen_by(&work.runs[index], "a.py"));
        assert_eq!(seen, [1, 300, 301].map(content));
    }
}
