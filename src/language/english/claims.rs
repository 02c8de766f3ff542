//! Clauses that say the work is done or the tests pass.

use super::clause::{Class, Clause, Phrases};
use super::lexicon::*;
use crate::language::message::Signal;

const FINISHED: Class = words! {
    done finished complete completed fixed resolved solved repaired eliminated addressed corrected sorted implemented
    shipped merged gone
};
const ACTED: Class = words! {
    added updated changed removed renamed replaced refactored created wrote rewrote written rewritten moved made
    extracted deleted migrated converted switched swapped bumped upgraded patched applied wired introduced simplified
    cleaned adjusted modified edited split dropped ported restored reworked built set committed pushed tweaked
};

pub fn read(clauses: &[Clause], at: usize, signals: &mut Vec<Signal>) {
    let clause = &clauses[at];
    if clauses.iter().any(|other| other.supposed && !other.has(YOU) && other.link != "whether") && !clause.has(ME) {
        // "A job is done when its queue is empty" describes; "Fixed the crash when the list is empty" reports.
        if !(FINISHED(clause.word(0)) || ACTED(clause.word(0)) || clause.has(words! {now longer})) {
            return;
        }
    }
    if passes(clauses, at) {
        signals.push(Signal::Passes);
        if is_all_clear(clauses, at) {
            signals.push(Signal::Cleared);
        }
    } else if is_done(clause) {
        signals.push(Signal::Done);
        if says!(clause, [{FINISHED} (it that them this both those these)] [(it that both they) .. (fixed resolved)]) {
            signals.push(Signal::Cleared);
        }
    } else if reports_work(clause) {
        signals.push(Signal::Acted);
    }
}

fn is_stated(clause: &Clause, at: usize) -> bool {
    !clause.has_before(at, |word| NEGATION(word) || MODAL(word) || one_of!(word => sure ensure ensures expect almost))
}

fn passes(clauses: &[Clause], index: usize) -> bool {
    const CLEAN: Phrases = phrases! {
        [^ (no zero "0") .. (failures failed failing regressions)] [(with has) (no zero "0") (failures failed)]
        [^ (no none nothing) .. (fail fails failed)] [{CHECK} .. no longer (fail fails)] [^ all green]
    };
    let clause = &clauses[index];
    let about_checks = clauses[..=index].iter().any(|clause| clause.has(CHECK));
    let said =
        clause.positions(words! {pass passes passed passing green succeed succeeds succeeded clean xtick}).any(|at| {
            let subject = clause.before(at, HELPER);
            let takes_object = one_of!(clause.word(at + 1) => xcode a an by to through it them into as over up);
            let attributive = DETERMINER(subject) || one_of!(subject => with two first second single) && !about_checks;
            let checks = clause.has_before(at, CHECK) && !attributive
                || is_count(subject) && clause.word(at) != "passes"
                || subject == "everything"
                || one_of!(subject => "" they it) && (about_checks || clause.has_before(at, words! {all}));
            checks && !takes_object && is_stated(clause, at) && !clause.has_before(at, words! {was were})
        });
    said || clause.says(CLEAN)
}

/// A pass of everything, or a pass after a repair. "The other 40 pass" is neither.
fn is_all_clear(clauses: &[Clause], index: usize) -> bool {
    let clause = &clauses[index];
    let partial = |clause: &Clause| clause.has(words! {other others rest remaining else otherwise except only apart});
    !clauses.iter().any(partial)
        && (clauses[..=index].iter().any(|clause| clause.has(words! {now again after afterwards rerun reran}))
            || says!(clause,
                [all (tests checks pass passed passing green)] [all {is_count} (tests pass passed)] [all the tests]
                [(whole full entire) .. suite] [^ the (suite tests)] [everything] [every (test check)] [^ "0" failed]
            ))
}

fn is_done(clause: &Clause) -> bool {
    const IDIOMS: Phrases = phrases! {
        [all (set good sorted)] [good to (go merge ship)] [ready (to for) (merge ship review go use deploy release)]
        [(that this) (did does) (it the)] [(wraps wrapped) (up it)] [(is are) .. in place] [taken care of]
        [(works working) (now again correctly fine properly)] [now works] [(works working) as (expected intended)]
        [(it everything) works ;] [(that this) (fixes resolves solves completes)] [safe to merge] [{WORK} is (in ready)]
    };
    let finished = clause.positions(FINISHED).any(|at| {
        let (subject, after) = (clause.before(at, HELPER), clause.word(at + 1));
        let reported = ME(subject) || subject.is_empty() && !one_of!(after => size width point jobs);
        let is_place = one_of!(after => in by at as via with using through on) && !clause.has(words! {now been});
        let ours = WORK(subject) || FAULT(subject) || one_of!(subject => it that this they everything xcode);
        let predicated = clause.has_before(at, BE) && !DETERMINER(subject) && (ours || after.is_empty());
        let headline = after.is_empty() && at <= 2 && (WORK(subject) || FAULT(subject));
        (reported || (predicated || headline) && !is_place)
            && is_stated(clause, at)
            && !(reported && clause.word(at) == "implemented")
            && !(reported && one_of!(after => reading looking reviewing investigating exploring))
    });
    finished || clause.end_of(IDIOMS).is_some_and(|end| !clause.has_before(end, |w| NEGATION(w) || w == "would"))
}

fn reports_work(clause: &Clause) -> bool {
    let acted = clause.positions(|word| ACTED(word) || word == "implemented").any(|at| {
        let subject = clause.before(at, HELPER);
        (ME(subject) || subject.is_empty() && clause.word(at) != "set" || clause.has_before(at, words! {been now}))
            && is_stated(clause, at)
    });
    let behaves_anew = clause.positions(words! {now}).any(|at| at > 0 && clause.word(at + 1).ends_with('s'));
    acted || behaves_anew || says!(clause, [no longer] [should (now fix work resolve)] [^ xtick])
}
