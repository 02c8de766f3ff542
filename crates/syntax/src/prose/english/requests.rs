//! What an English sentence of a prompt asks for.

use super::clause::{Class, Clause, clauses};
use super::lexicon::*;
use crate::prose::prompt::Wish;
use crate::prose::sentences::Sentence;

const CHANGE: Class = words! {
    add create implement write build make fix change update remove delete rename replace refactor move migrate convert
    extract split merge upgrade bump rewrite swap drop introduce support port wire expose enable disable improve
    optimize optimise clean tidy polish edit modify set switch restyle redesign handle
};
const POLITE: Class = words! {
    please pls also then just now can could would will you i we need want to like let us first next finally kindly go
    ahead only ok okay second third lastly additionally plus help me
};

const RUN: Class = words! {run running rerun execute executing};
const CHECKS: Class = words! {
    test tests suite checks anything commands build builds pytest jest vitest xcheck testing verification
};

pub fn wishes(sentence: &Sentence) -> Vec<Wish> {
    let clauses = clauses(sentence);
    let mut wishes = Vec::new();
    for (index, clause) in clauses.iter().enumerate().filter(|(_, clause)| !clause.supposed) {
        let verb_at = (0..clause.words.len()).find(|&at| !POLITE(clause.word(at))).unwrap_or(0);
        // "When the entry is fresh, skip the checks" describes the feature.
        let conditional = clauses.iter().any(|other| other.supposed && (!other.has(YOU) || other.link == "unless"));
        // So does "for admins, skip the checks".
        let sets_a_case = |other: &Clause| {
            one_of!(other.word(0) => for in on during with) && !other.has(words! {now this today time moment speed})
        };
        let conditional = conditional || clauses[..index].iter().any(sets_a_case);
        wishes.extend(about_checks(clause, verb_at).filter(|wish| !conditional || *wish == Wish::Checks));
        if index > 0 && clause.link == "because" || says!(clause, [is caused by] [the (cause reason) is]) {
            wishes.push(Wish::CauseGiven);
        }
        // "Search and replace" and "drag and drop" are each one noun.
        let ends_a_pair =
            clause.link == "and" && index > 0 && says!(clauses[index - 1], [(search find drag get read) ;]);
        wishes.extend(change(clause, verb_at).filter(|_| !ends_a_pair));
        if asks_for_plan(clause) {
            wishes.push(Wish::Plan);
        }
        if says!(clause, [(need want do make) .. {is_count} .. (things changes features tasks) ;]) {
            wishes.extend([Wish::Change; 2]);
        }
        if clause.has(words! {
            ui ux css page pages screen button buttons layout style styles styling theme modal navbar sidebar frontend
            color colour colors colours
        }) {
            wishes.push(Wish::Ui);
        }
        if says!(clause, [just do it] [(not without) (ask asking)] [no questions]) {
            wishes.push(Wish::NoQuestions);
        }
        wishes.extend(debugging(clause, verb_at));
    }
    wishes
}

fn about_checks(clause: &Clause, verb_at: usize) -> Option<Wish> {
    let double_negative =
        says!(clause, [(not never) .. (without skip forget)] [(not never) (finish stop commit say claim)]);
    if !double_negative && forbids_checks(clause, verb_at) {
        return Some(Wish::NoChecks);
    }
    let asks = (RUN(clause.word(verb_at)) || double_negative) && clause.has(CHECKS)
        || says!(clause, [(can may) .. {RUN} .. {CHECKS}] [(sure ensure) .. (tests suite) .. (pass passes green)])
        || one_of!(clause.word(verb_at) => test verify) && one_of!(clause.word(verb_at + 1) => it that this everything);
    asks.then_some(Wish::Checks)
}

/// An order to the agent, about all its tests or builds.
fn forbids_checks(clause: &Clause, verb_at: usize) -> bool {
    const CHECKING: Class = words! {test verify build compile rebuild testing verifying building compiling};
    // Forbidding one slow suite leaves the rest to be run.
    let is_partial = clause.has(words! {
        full whole entire slow e2e integration "end-to-end" other failing flaky broken browser parallel watch
    }) || clause.has(words! {all}) && !says!(clause, [at all]);
    let verb = clause.word(verb_at);
    let is_order = one_of!(verb => do not never no avoid skip stop must should leave there without run test verify);
    // "Rename it without running anything", but not "add a flag to deploy without running the tests".
    let is_manner = clause.positions(words! {without}).any(|at| {
        let describes = words! {to that which flag option mode way can should lets allow allows};
        (CHANGE(verb) || verb == "do") && !clause.words[verb_at..at].iter().any(|word| describes(word))
    });
    let end = clause.end_of(phrases! {
        [(do please must should) not {RUN} .. {CHECKS}] [(never without avoid skip stop) {RUN} .. {CHECKS}]
        [no need to {RUN} .. {CHECKS}] [not (need have) to {RUN} .. {CHECKS}] [not bother .. {CHECKS}]
        [(do need) not {CHECKING}] [no need to {CHECKING}] [not (need have) to {CHECKING}]
        [not bother (to with) {CHECKING}] [(bother without skip) {CHECKING}]
        [^ no (testing verification tests checks builds) ;] [^ no (tests checks builds) please] [^ no test (run runs)]
        [i will (run test verify build) .. myself] [i will {RUN} .. {CHECKS}] [not to {RUN} .. {CHECKS}]
        [do not .. or {RUN} .. {CHECKS}] [not want you to {RUN} .. {CHECKS}] [leave .. (tests testing) to me]
        [skip (tests checks verification)] [skip (the any) (tests checks build)] [skip the test (suite run)]
    });
    // Anything more after the object says where or which: "skip the tests on Windows", "do not build a new parser".
    let ends_there = |end: usize| {
        clause.words[end..].iter().copied().all(words! {
            it this that them anything suite suites tests checks build builds lint linter commands or for now time yet
            please here yourself myself locally after afterwards later today again at all just one change task first the
            any run me on my own machine end side project app in session turn
        }) && !one_of!(clause.word(end) => that the)
            || says!(clause, [myself] [(build compile) the (project app) ;])
    };
    let is_asked = (is_order || is_manner || clause.has(words! {i you})) && !says!(clause, [why .. not] [you did not]);
    is_asked && !is_partial && end.is_some_and(ends_there)
}

fn change(clause: &Clause, verb_at: usize) -> Option<Wish> {
    const EMPTY: Class = words! {
        it this that them these those things thing stuff everything something up better nicer nice good great faster
        cleaner work more a bit little the code please somehow look whatever you want think is best all some around
        project app as see fit needs fixing improvements
    };
    let verb = clause.word(verb_at);
    let object = &clause.words[(verb_at + 1).min(clause.words.len())..];
    if says!(clause, [do (whatever something)] [do your (thing magic)] [do what you think]) {
        return Some(Wish::VagueChange);
    }
    if !CHANGE(verb) || object.first() == Some(&"sure") {
        return None;
    }
    // Tests, documents and "wire it up" belong to the change that they follow.
    let accompanies = object.iter().take(4).any(|word| {
        one_of!(*word =>
            it them its their test tests docs documentation readme changelog callers usages imports references comment
            comments docstring accordingly commit pr plan
        )
    });
    Some(match () {
        () if object.iter().all(|word| EMPTY(word)) => Wish::VagueChange,
        () if accompanies => Wish::FollowUp,
        () => Wish::Change,
    })
}

fn asks_for_plan(clause: &Clause) -> bool {
    const DRAWS_UP: Class =
        words! {give write make draft propose outline show create need want suggest sketch prepare up};
    let carries_out =
        says!(clause, [(implement execute follow with per to approve approved) (the this that your my) plan]);
    !carries_out
        && says!(clause,
            [{DRAWS_UP} .. (plan roadmap proposal) ;]
            [{DRAWS_UP} .. (plan roadmap proposal) (for to of on first before)] [through your (approach plan)] [^ plan]
            [(please just only first) plan] [plan (only first)] [what (is are) .. (plan steps)]
            [(what how) (would will) you] [(what how) you (would will plan intend)] [what are you going to]
            [(outline list describe propose explain) .. (steps approach)] [how (should would) (we i)]
            [not (implement code) .. yet] [not (change edit touch write) (anything any) .. yet]
        )
}

fn debugging(clause: &Clause, verb_at: usize) -> Option<Wish> {
    const SYMPTOM: Class = words! {
        crashes crashing crashed fails failing broken hangs panics segfaults segfault leaks leaking flaky regression
        misbehaves freezes deadlocks
    };
    let verb = clause.word(verb_at);
    let cosmetic = clause.has(words! {
        typo typos spelling grammar wording comment comments formatting indentation whitespace lint readme docs link
        links message messages
    });
    let names_a_fault = clause.has(|word| FAULT(word) || SYMPTOM(word) || one_of!(word => wrong incorrect why));
    let investigates = one_of!(verb => debug diagnose troubleshoot)
        && !one_of!(clause.word(verb_at + 1) => logging logs mode)
        || one_of!(verb => fix resolve investigate find figure track solve) && names_a_fault
        || says!(clause, [root cause] [look into .. {FAULT}] [^ why .. (crash fail hang break throw panic)]);
    if cosmetic {
        return None;
    }
    if investigates {
        return Some(Wish::Debugging);
    }
    let complains = !CHANGE(verb)
        && !clause.has(words! {should must never no})
        && !one_of!(clause.link => so)
        && (clause.has(SYMPTOM)
            || says!(clause,
                [(not stopped) (work working)] [(returns gives shows is are prints) .. (wrong incorrect)]
                [(get getting got throws raises seeing) .. {FAULT}] [there is .. bug]
                [(returns gives prints) .. instead of]
            ));
    complains.then_some(Wish::Debugging)
}
