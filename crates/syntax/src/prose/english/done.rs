//! Clauses that say the work is done or the tests pass.

use super::clause::{Class, Clause, Phrases};
use super::lexicon::*;
use crate::prose::message::Signal;

const FINISHED: Class = words! {
    done finished complete completed fixed resolved solved repaired eliminated addressed corrected sorted implemented
    shipped merged gone accomplished delivered verified tested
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

pub fn is_stated(clause: &Clause, at: usize) -> bool {
    let hedges = words! {sure ensure ensures expect almost nearly confirm verify get make want need};
    !clause.is_unreal(at) && !clause.has_before(at, NEGATION) && !clause.has_before(at, hedges)
}

fn passes(clauses: &[Clause], index: usize) -> bool {
    const CLEAN: Phrases = phrases! {
        [^ (no zero "0") .. (failures failed failing regressions)] [(with has) (no zero "0") (failures failed)]
        [^ (no none nothing) .. (fail fails failed)] [{CHECK} .. no longer (fail fails)] [^ all green]
        [that (no none nothing) .. (fail fails)] [(failures failing) to ("0" zero)]
        [there (are were) no .. (failures failing)] [not a single .. (fails failed failure)] [{CHECK} .. back to green]
        [came back (clean green)] [{CHECK} (exits exited) (cleanly "0")] [{CHECK} .. without .. (failures failure)]
        [{CHECK} .. not (fail failing) (anymore any now)]
    };
    let clause = &clauses[index];
    let about_checks = clauses[..=index].iter().any(|clause| clause.has(CHECK));
    let said =
        clause.positions(words! {pass passes passed passing green succeed succeeds succeeded clean xtick}).any(|at| {
            let subject = clause.before(at, HELPER);
            let takes_object = one_of!(clause.word(at + 1) => xcode a an by to through it them into as over up);
            let attributive = DETERMINER(subject)
                || one_of!(subject => with first second single)
                || is_count(subject) && clause.word(at) == "passes";
            let checks = clause.has_before(at, CHECK) && !attributive
                || is_count(subject) && clause.word(at) != "passes"
                || subject == "everything"
                || one_of!(subject => "" they it)
                    && (about_checks || clauses.iter().any(|clause| clause.has(words! {all now})));
            checks && !takes_object && is_stated(clause, at) && !(at > 0 && one_of!(clause.word(at - 1) => was were))
        });
    said || clause.says(CLEAN)
}

/// A pass of everything, or a pass after a repair. "The other 40 pass" is neither.
fn is_all_clear(clauses: &[Clause], index: usize) -> bool {
    let clause = &clauses[index];
    let partial = |clause: &Clause| clause.has(words! {other others rest remaining else otherwise except only apart});
    !(clauses.iter().any(partial) || index > 0 && says!(clauses[index - 1], [{FINISHED} xcheck ;]))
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
        [^ (it everything) works ;] [^ everything is (wired hooked set)] [(that this) (fixes resolves solves completes)]
        [safe to merge] [checks out] [we are good] [went (smoothly through fine well)] [goes through] [{WORK} works]
        [(is are) (working live) ;] [(up back) (running normal)] [good shape] [you are .. set] [{WORK} is (in ready)]
        [pr is (ready up)] [(criteria requirements) .. (met satisfied)] [^ no more {FAULT}] [now there are none]
    };
    let finished = clause.positions(FINISHED).any(|at| {
        let (subject, after) = (clause.before(at, HELPER), clause.word(at + 1));
        let only_checked = one_of!(clause.word(at) => verified tested) && !one_of!(after => "" it everything locally);
        let reported = (ME(subject) || subject.is_empty() && !one_of!(after => size width point jobs)) && !only_checked;
        let is_place = one_of!(after => in by at as via with using through) && !clause.has(words! {now been});
        let ours = WORK(subject) || FAULT(subject) || one_of!(subject => it that this they everything xcode);
        let predicated = clause.has_before(at, BE)
            && !DETERMINER(subject)
            && (ours || one_of!(after => "" on for across everywhere now));
        let headline = after.is_empty() && at <= 2 && (at == 1 || WORK(subject) || FAULT(subject));
        (reported || (predicated || headline) && !is_place)
            && is_stated(clause, at)
            && !(reported && clause.word(at) == "implemented")
            && !(reported && one_of!(after => reading looking reviewing investigating exploring))
    });
    finished
        || says!(clause, [nothing (left else more) to do])
        || clause.end_of(IDIOMS).is_some_and(|end| !clause.has_before(end, |w| NEGATION(w) || w == "would"))
}

fn reports_work(clause: &Clause) -> bool {
    const LOOKED: Class = words! {
        looked checked searched reviewed noticed tried traced inspected examined investigated explored compared started
        stopped paused asked wanted needed assumed expected considered realized realised spotted identified located
        scanned opened listed mentioned noted used based agreed understood failed passed skipped unchanged need
    };
    let acted = clause.positions(|word| ACTED(word) || word.ends_with("ed") && !LOOKED(word)).any(|at| {
        let subject = clause.before(at, HELPER);
        let opens = ACTED(clause.word(at))
            || one_of!(clause.word(at + 1) => the a an it all xcode)
            || clause.word(at) == "implemented";
        (ME(subject)
            || subject.is_empty() && opens && clause.word(at) != "set"
            || clause.has_before(at, words! {been now})
            || ACTED(clause.word(at)) && clause.word(at + 1) == "now")
            && is_stated(clause, at)
    });
    let behaves_anew = clause
        .positions(words! {now})
        .any(|at| at > 0 && (clause.word(at + 1).ends_with('s') || BE(clause.word(at - 1)) && !clause.has(ME)));
    // "Both points handled:" and "What changed:" open a summary of edits.
    let heads_a_summary = says!(clause,
        [^ what .. (changed did) ;] [^ here is what .. (changed did) ;] [^ .. (changes edits) (made applied) ;]
        [^ summary of .. (changes edits) ;] [^ (all both) .. (handled addressed applied updated) ;]
    );
    acted
        || behaves_anew
        || heads_a_summary && !clause.has(NEGATION)
        || says!(clause, [no longer] [should (now fix work resolve)] [^ xtick])
}
