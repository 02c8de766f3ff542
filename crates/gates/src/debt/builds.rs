//! Type checks, builds and linters that the session left red.

use super::changes::{Changed, Judge};
use super::{Debt, Tally, Why};
use smtw_base::paths;
use smtw_project::checks::{Run, RunKind, Strength, Verdict};
use smtw_project::ledger::Evidence;

/// Whether `again` checks what `red` did, with the same tool.
fn repeats(again: &Run, red: &Run) -> bool {
    let takes_it_in = || match red.problem_files.as_slice() {
        [] => paths::is_within(&red.dir, &again.dir) || paths::is_within(&again.dir, &red.dir),
        files => files.iter().all(|file| again.reaches(file)),
    };
    let is_same_line = again.as_typed() == red.as_typed();
    // `cargo build` is run again by `cargo test`, and a task that we could not follow by any check of its kind.
    let is_same_tool = match again.tool().zip(red.tool()) {
        Some((this, that)) => {
            this == that || red.kind() != RunKind::Lint && this.split(' ').next() == that.split(' ').next()
        }
        None => again.kind() == red.kind(),
    };
    matches!(again.verdict, Verdict::Passed | Verdict::Failed | Verdict::Unconfirmed)
        && again.remote.is_none()
        && (is_same_line || is_same_tool && takes_it_in())
}

impl<'a> Judge<'a, '_> {
    pub fn add_red_builds(&self, open: &[&Changed<'a>], debt: &mut Debt<'a>, tally: &mut Tally<'a>) {
        for (index, run) in self.work.runs.iter().enumerate().filter(|(index, _)| self.is_left_red(*index)) {
            let errors = self.standing_errors(index);
            let saw_the_change = |file: &&&Changed| {
                self.sees(run, file)
                    && (file.history.seen_by(run, file.path) != file.start() || file.merge.is_some())
                    && self.has_changed_code(file)
            };
            let seen: Vec<&Changed> = open.iter().filter(saw_the_change).copied().collect();
            let Some(errors) = errors.filter(|_| !seen.is_empty()) else { continue };
            let is_lint = !matches!(run.ran.run.kind(), RunKind::Types | RunKind::Build);
            let may_be_the_cause = |file: &&&Changed| match is_lint {
                true => errors.is_empty() || errors.contains(&file.path),
                false => errors.is_empty() || errors.iter().any(|error| self.knowledge.can_affect(file.path, error)),
            };
            let causes: Vec<&&Changed> = seen.iter().filter(may_be_the_cause).collect();
            if causes.is_empty() || self.was_red_before(index) {
                debt.excused_runs.extend((!is_lint).then_some(run));
            } else if is_lint {
                debt.red_linters.push(run);
            } else {
                let is_said = |why: &Why| matches!(why, Why::NoPass(red) if red.position == run.position);
                if !tally.owed.values().any(|owed| is_said(&owed.why)) {
                    causes
                        .iter()
                        .for_each(|file| tally.owe(run.ran.run.as_check(), file.path, file.path, Why::NoPass(run)));
                }
            }
        }
    }

    fn is_left_red(&self, index: usize) -> bool {
        let run = &self.work.runs[index].ran.run;
        run.strength == Strength::Build
            && run.verdict == Verdict::Failed
            && run.remote.is_none()
            && !self.work.runs[index + 1..].iter().any(|later| repeats(&later.ran.run, run))
    }

    /// The files with errors that no later edit can have mended; empty if it named none. `None` if all may be mended.
    fn standing_errors(&self, index: usize) -> Option<Vec<&'a str>> {
        let named = self.work.runs[index].ran.run.problem_files.iter().map(String::as_str);
        if self.is_fresh(index) {
            return Some(named.collect());
        }
        let stands = |file: &&str| !self.stale(index).iter().any(|later| self.knowledge.can_affect(later, file));
        Some(named.filter(stands).collect::<Vec<_>>()).filter(|errors| !errors.is_empty())
    }

    /// The same tool found no other files at fault before the change, or in a run that a message owned up to.
    fn was_red_before(&self, index: usize) -> bool {
        let red = &self.work.runs[index].ran.run;
        let is_changed = |error: &String| self.open().any(|file| file.path == error);
        let is_the_same = |old: &&Evidence| {
            let run = &old.ran.run;
            run.verdict == Verdict::Failed
                && repeats(red, run)
                && red.problem_files.iter().all(|file| run.problem_files.contains(file))
        };
        self.work.runs[..=index].iter().filter(is_the_same).any(|old| {
            self.work.admitted_runs.contains(&old.position)
                || self.is_from_before(old) && !red.problem_files.iter().any(is_changed)
        })
    }

    /// It is red, and not because of the change. So it has shown of the changed files all that a pass would.
    pub fn is_excused_build(&self, index: usize) -> bool {
        let run = &self.work.runs[index].ran.run;
        let is_affected = |error: &String| self.open().any(|file| self.knowledge.can_affect(file.path, error));
        run.strength == Strength::Build
            && run.verdict == Verdict::Failed
            && !run.problem_files.is_empty()
            && (!run.problem_files.iter().any(is_affected) || self.was_red_before(index))
    }
}
