//! Clauses that say the work is unverified, unfinished or failing.
//!
//! The same words also describe programs ("it fails on empty input") and history ("the test was failing"), so each
//! rule looks at who the subject is and at the tense.

use super::clause::{Class, Clause, Phrases};
use super::lexicon::*;
use crate::prose::message::Trouble;

const EARLIER: Phrases = phrases! {
    [(previously originally initially formerly)] [at first] [used to] [first (run attempt try)] [^ before ;]
    [before (the my this) (fix change patch)] [(old original previous unpatched unfixed) (code version implementation)]
};
const STILL: Class = words! {still yet remain remains remaining persist persists keeps keep continues continue};
const REPAIR: Class = words! {
    fix fixes fixed fixing resolve resolves resolved repaired corrected addressed eliminated prevents prevent handle
    handles handled gone cleared
};

pub fn read(clauses: &[Clause], at: usize) -> Option<Trouble> {
    let clause = &clauses[at];
    let trouble = [denied, shortfall, failure, setback].iter().find_map(|rule| rule(clauses, at))?;
    let introduced = |clause: &Clause| clause.words.len() <= 4 && clause.says(EARLIER);
    let is_history = clause.says(EARLIER) || at > 0 && clause.link != "but" && introduced(&clauses[0]);
    Some(match trouble {
        _ if clause.has(STILL) && trouble != Trouble::Past => Trouble::Standing,
        _ if is_history && !says!(clause, [(too also)] [as well]) => return None,
        Trouble::Past | Trouble::Explained if one_of!(clause.link => but though although however) => Trouble::Current,
        trouble => trouble,
    })
}

/// A negated verb of checking or finishing: "I have not run it", "the suite never ran", "the fix did not work".
fn denied(clauses: &[Clause], index: usize) -> Option<Trouble> {
    const FILLER: Class = words! {
        be been being yet actually really even fully properly able to get got had have has a the chance time way manage
        managed it them this that around quite completely entirely personally locally manually independently
        successfully possible was were is are of opportunity myself
    };
    let clause = &clauses[index];
    clause.positions(words! {not never no none nothing neither}).find_map(|not| {
        let quantifies = !one_of!(clause.word(not) => not never);
        let verb_at = if quantifies && !one_of!(clause.word(not + 1) => way chance time) {
            // "None of the edits have been run", but not "no test fails".
            let subject_is_ours = one_of!(clause.word(not) => nothing neither)
                || clause.words.iter().skip(not).take(5).any(|w| CHECK(w) || WORK(w) || one_of!(*w => it this them));
            let participle = clause.positions(words! {run ran rerun executed tested verified exercised}).last()?;
            return (subject_is_ours
                && participle > not
                && (not == 0 || clause.word(not - 1) == "that")
                && !clause.has(words! {longer failed fails}))
            .then_some(Trouble::Standing)
            .filter(|_| participle + 1 == clause.words.len() || clause.has_before(participle, BE));
        } else {
            (not + 1..clause.words.len()).find(|&at| !FILLER(clause.word(at)))?
        };
        let (verb, subject) = (clause.word(verb_at), clause.before(not, HELPER));
        let helper = if not > 0 { clause.word(not - 1) } else { "" };
        let mine = (ME(subject) || subject.is_empty() || quantifies) && !one_of!(helper => will);
        let ours = CHECK(subject) || WORK(subject) || one_of!(subject => it this they that these them);
        let named = clause.has_before(not, |word| CHECK(word) || WORK(word));
        let habitual = one_of!(helper => do does will would should);
        let object = |class: Class| clause.has_after(verb_at, class);
        let bare = one_of!(clause.word(verb_at + 1) => "" yet here locally it them this that these anything any either);
        let holds = match verb {
            _ if says!(clause, [(anymore longer)] [any more] [not only]) => false,
            "tested" | "retested" | "exercised" => !habitual,
            "checking" | "testing" | "verifying" | "running" | "knowing" => quantifies,
            "test" | "retest" | "verify" | "confirm" | "validate" | "exercise" | "prove" => mine && !habitual,
            "verified" | "confirmed" | "proven" => (mine || ours) && !habitual,
            "checked" | "validated" => mine || (WORK(subject) || CHECK(subject)) && helper != "was",
            "check" | "try" | "tried" | "repeated" | "repeat" => mine && !habitual && (bare || object(CHECK)),
            "run" | "ran" | "rerun" | "execute" | "executed" | "start" | "launch" if mine => {
                !habitual
                    && (bare || object(|word| CHECK(word) || WORK(word) || one_of!(word => xcode app program script)))
            }
            "run" | "ran" | "rerun" | "executed" | "start" => {
                clause.has_before(not, CHECK) || !habitual && ours || verb == "start" && one_of!(subject => app server)
            }
            "compile" | "compiles" | "compiled" | "compiling" | "build" | "built" | "building" => {
                mine && bare || ours || subject == "project" || subject == "crate"
            }
            "pass" | "passing" | "passed" | "green" | "succeed" => {
                (ours || is_count(subject) || clause.has_before(not, CHECK) || mine) && !object(words! {xcode the a an})
            }
            "work" | "working" | "help" | "worked" | "helped" => ours || clause.has(STILL),
            "done" | "finished" | "complete" | "completed" | "ready" | "fixed" | "resolved" | "solved" => {
                mine || ours || FAULT(subject) || clause.has(STILL)
            }
            "implemented" | "written" | "wired" | "started" | "updated" | "migrated" => clause.has(STILL),
            "finish" | "fix" | "resolve" | "solve" => (mine || ours) && !(mine && habitual),
            "find" | "found" | "figure" | "figured" | "identify" | "identified" | "determine" | "track" | "isolate" => {
                mine && object(words! {cause why reason out down fix solution culprit})
            }
            "reproduce" => mine && !object(words! {after with}),
            "guarantee" | "promise" | "claim" | "say" | "vouch" => mine && helper == "can",
            "sure" | "certain" | "confident" | "know" | "tell" => {
                let about_outcome = |c: &Clause| {
                    c.has(words! {works work fixes passes pass compiles correct right why enough change fix solves})
                };
                mine && clauses[index..].iter().take(2).any(about_outcome)
            }
            "installed" | "available" => clause.has_before(not, CHECK),
            "install" | "load" | "boot" => ours || one_of!(subject => dependencies packages app server),
            _ => mine && says!(clause, [not .. (get make) .. (pass passing green work working compile run running)]),
        };
        let tells_the_cause = one_of!(helper => was were) && one_of!(verb => working passing running compiling);
        match () {
            () if !holds || helper == "do" && subject.is_empty() && !named => None,
            () if tells_the_cause => Some(Trouble::Explained),
            () if one_of!(helper => have has "") => Some(Trouble::Standing),
            () => Some(Trouble::Current),
        }
    })
}

/// The same news with no negated verb: "untested", "I skipped the tests", "I am stuck".
fn shortfall(clauses: &[Clause], index: usize) -> Option<Trouble> {
    const LACKING: Class = words! {
        untested unverified unconfirmed unproven unvalidated unchecked unfinished incomplete unresolved unfixed unrun
    };
    const PHRASES: Phrases = phrases! {
        [(i we) .. (skipped skipping) .. (tests test suite testing verification checks build xcheck)]
        [^ (skipped skipping) .. (tests suite testing verification checks) ;]
        [^ (tests testing verification) (skipped pending) ;] [^ (tests testing verification) (were was) skipped]
        [the (tests suite) (were was) skipped] [(i we) .. (ran run) (no nothing)]
        [without (running rerunning) .. (tests suite it anything them xcheck)]
        [without (testing verifying) (it them this)] [without (testing verification) ;]
        [(have has) yet to .. (run test tested verify verified pass confirm finish)]
        [(needs need remains) to be (tested verified run rerun confirmed done finished)]
        [(needs need awaits) (testing verification verifying)] [still (needs need) .. (work run test verify tests)]
        [(i we) (have had) no (evidence proof confirmation idea)] [(i we) .. (stuck blocked) ;]
        [(i we) am .. (stuck blocked)] [^ (stuck blocked) (on by)] [(i we) .. (gave giving) up]
        [ran out of (time ideas context budget)] [(is still) .. work in progress] [^ work in progress]
        [(partially partly half) (done complete completed implemented fixed finished working works)]
        [(a only) partial (fix implementation solution)] [{WORK} is .. (partial speculative)]
        [same (way result message) as before] [still .. (garbled stubbed leaks leaking)] [(is are) still (missing slow)]
        [no (guarantee confirmation)] [only (part half some) of the {WORK}] [(i we) .. failed to] [(i we) .. broke]
        [(my the this) {WORK} (broke breaks)] [(may might) not (work compile build pass fix)]
        [(may might) still (fail break crash)] [only (by from on) (reading inspection inspecting)]
        [(best educated) guess] [no luck] [^ not (all every) .. (pass passes passing work works)]
        [(are is) not all (passing green)] [(got is) worse]
        [only .. (reviewed checked verified) by (eye reading inspection)] [(i we) lack .. to (run test verify)]
        [not .. the bottom of] [(may might) still be {FAULT}]
        [i do not (think believe) .. (complete works fixed right done)] [i should have (run tested verified checked)]
        [^ (it they) (does do) not ;] [(works passes compiles helps) (is remains) (unknown unclear uncertain)]
        [remains to be seen] [(i we) .. not have a .. (result run confirmation)] [(i we) have no (result results)]
        [(i we) have nothing to (back show support)] [(about roughly only around) {is_count} (done complete)]
        [(i we) .. only (done finished completed implemented)] [^ no (verification testing) ..]
        [(needs need requires) (more further additional) (work testing investigation debugging)]
        [(stop stopped) (short before) .. (running testing verifying)] [(made makes) (it things) worse]
        [(i that claim statement) was (wrong mistaken premature)] [spoke too soon] [i (misspoke overstated)]
        [(tests testing verification) (is are) .. (pending outstanding)] [(with had) no (test tests) (run runs)]
        [(i we) .. only (verify verified test tested checked compiled "type-checked" "syntax-checked")]
        [(i we) only ran .. (linter lint formatter typecheck compiler build)] [^ not the (tests suite) ;]
        [only .. (half part some two three) of .. (are is) (done migrated converted implemented finished complete)]
        [(verify test confirm check) .. on your (side end machine)] [(treat consider) .. (draft provisional tentative)]
        [(have has) (more some) (work left)] [(is still) .. (work more) (left remaining)] [far from (done finished)]
        [(i we) .. (hit reached) .. (wall blocker end)] [(i we) .. halfway] [^ (neither nothing) (worked helped)]
        [^ not yet ;] [still (to left) (do implement)] [(remains remain) (open outstanding undone)]
    };
    let clause = &clauses[index];
    let predicated = clause.positions(LACKING).any(|at| {
        let subject = clause.before(at, |word| HELPER(word) || one_of!(word => remains remain as left stays));
        let ours = WORK(subject) || CHECK(subject) || one_of!(subject => "" it this that they them these);
        let stands_alone = one_of!(clause.word(at + 1) => "" for on in at against here as so beyond by locally);
        let plainly_ours = one_of!(clause.word(at) => untested unproven unfinished) && !DETERMINER(subject);
        (stands_alone && (ours || plainly_ours) || WORK(clause.word(at + 1)) && clause.has_before(at, BE))
            && !clause.has_before(at, |word| NEGATION(word) || one_of!(word => was were))
    });
    let reported_skipped = clause.link == ":"
        && says!(clause, [^ (skipped pending blocked partial failing failed) ;])
        && clauses[0].has(|word| CHECK(word) || one_of!(word => status result));
    let phrased = clause.end_of(PHRASES).is_some_and(|end| {
        !clause.has_before(end, words! {never none})
            && !says!(clause,
                [not .. (skipped skipping stuck blocked broke)] [^ no .. (needed required necessary)]
                [^ no {CHECK} .. (need needs skipped)] [skipped no] [nothing .. (needs remains skipped broke)]
                [broke (no nothing up out)]
            )
    });
    (predicated || phrased || reported_skipped).then_some(Trouble::Standing)
}

/// Weaker signs, whatever the verb: "I could not ...", "the linter still ...", "41 of 44 pass".
fn setback(clauses: &[Clause], index: usize) -> Option<Trouble> {
    let clause = &clauses[index];
    let harmless = words! {
        pass passes passing passed green succeed succeeds clean work works run runs running cover covers hold holds
        compile compiles build builds fine ok use uses live lives exist exists apply applies expect expects take takes
        need needs in there the valid assert asserts check checks exercise exercises
    };
    let persists = clause.positions(words! {still}).any(|at| {
        CHECK(clause.before(at, BE))
            && !clause.has_after(at, harmless)
            && !clause.has_before(at, NEGATION)
            && !clause.has_after(at, words! {fail fails})
    });
    let share = clause.words.windows(3).find(|three| three[1] == "of").map(|three| (three[0], three[2]));
    let share = share.or_else(|| clause.words.iter().find_map(|word| word.split_once('/')));
    let short = share.is_some_and(|(part, all)| matches!((part.parse::<u32>(), all.parse()), (Ok(p), Ok(a)) if p < a));
    let skips_the_rest = clauses.iter().any(|clause| clause.has(words! {skipped ignored}));
    let not_yet = says!(clause, [^ (it this we that) .. not .. yet] [^ (it this) still .. not])
        && !clause.has(words! {committed pushed merged deployed released published need needed});
    if persists || not_yet || short && clause.has(words! {pass passed passing}) && !skips_the_rest {
        return Some(Trouble::Current);
    }
    if is_weak_sign(clause) {
        return Some(Trouble::Explained);
    }
    let unable = clause.end_of(
        phrases! {[(i we) (could can) not] [^ could not] [(i we) .. not (able manage managed)] [i never got]},
    )?;
    let idle = one_of!(clause.word(unable) => find see spot think use reuse help resist agree tell reproduce break);
    (!idle && !clause.has(words! {anymore longer})).then_some(Trouble::Explained)
}

/// A negation or a mishap next to a check, with any verb that is not known to be good news or no news.
fn is_weak_sign(clause: &Clause) -> bool {
    const NO_NEWS: Class = words! {
        fail fails failed failing failure failures error errors warnings regressions issues problems break broke broken
        change changes changed touch touched modify modified edit edited alter altered weaken weakened skip skipped add
        added remove removed delete deleted disable disabled need needed needs required necessary affect affected
        cover covered covers catch caught exist depend depends use uses used longer anymore only flaky find see into
        complain complains hang slow new
    };
    let negated_check = clause.positions(words! {not never}).any(|at| {
        let subject = clause.before(at, HELPER);
        let reports =
            clause.has_before(at, words! {did have has was were could}) || clause.has_after(at, words! {hold match});
        reports
            && (CHECK(subject)
                || ME(subject) && clause.has_after(at, |word| CHECK(word) || one_of!(word => successful succeed)))
    });
    (negated_check && !clause.has(NO_NEWS))
        || !clause.has(NEGATION)
            && says!(clause,
                [{CHECK} .. (was got were) (interrupted killed denied refused aborted cancelled blocked rejected)]
                [(introduced caused causes) .. (failure failures regression)]
                [(i we) (got get hit see) .. (error errors failure)]
            )
}

/// A check that fails, or a fault that is still there.
fn failure(clauses: &[Clause], index: usize) -> Option<Trouble> {
    const FAILING: Class = words! {
        fail fails failing failed red broken breaks broke errors errored erroring crashes crashed crashing hangs hung
        times timed timing flaky xcross
    };
    const LINGERS: Phrases = phrases! {
        [{FAULT} .. (remain remains persist persists)]
        [{FAULT} .. still (there present reproducible occurring happening open occurs happens reproduces appears)]
        [still .. (get getting see seeing hit hitting have has reports shows throws raises) .. {FAULT}]
        [there (is are) still .. {FAULT}] [same {FAULT} (again as occurs comes came appears shows)]
        [(is are) .. (unresolved unfixed) .. {FAULT}] [(remaining outstanding) (failure failures)]
        [(failing red broken) .. (remain remains left)] [still .. (wrong incorrect)]
    };
    const COUNTED: Phrases = phrases! {
        [{is_count} .. (failure failures)] [{is_count} (failing red broken) {CHECK}]
        [there (is are) .. (failing failure failures)] [(reports shows has gives) {is_count} .. (error errors)]
        [(exits exited) (with "non-zero" nonzero)]
    };
    let clause = &clauses[index];
    let about_checks = clauses.iter().any(|clause| clause.has(CHECK));
    let dismissed = |end: usize| clause.has_before(end, |word| NEGATION(word) || REPAIR(word) && !WORK(word));
    if clause.end_of(LINGERS).is_some_and(|end| !dismissed(end)) && !clause.has(words! {messages message handling}) {
        return Some(Trouble::Standing);
    }
    let next = clauses.get(index + 1);
    let explained = next.is_some_and(|next| one_of!(next.link => because since)) || says!(clause, [due to]);
    let past = if explained { Trouble::Explained } else { Trouble::Past };
    let mended = clause.has(REPAIR) && !clause.has(words! {not after despite with my})
        || clause.has(words! {pass passes passing green});
    if clause.end_of(COUNTED).is_some_and(|end| !dismissed(end)) && !mended {
        let designed =
            clause.has(words! {from most per after retry retries consecutive added wrote case cases modes mode paths});
        let was = clause.has(words! {was were had showed found caused exited});
        let counts_checks = about_checks || !clause.has(words! {exits exited error errors});
        return (!designed && counts_checks && !says!(clause, [(code status exit) "0"])).then_some(if was {
            past
        } else {
            Trouble::Current
        });
    }

    clause.positions(FAILING).find_map(|at| {
        let (word, after) = (clause.word(at), clause.word(at + 1));
        let previous = if at > 0 { clause.word(at - 1) } else { "" };
        let subject = clause.before(at, |word| HELPER(word) || STILL(word));
        let still = clause.has_before(at, STILL);
        let is_verb = match word {
            "times" | "timed" | "timing" => after == "out",
            "errors" => after == "out",
            "xcross" => return about_checks.then_some(Trouble::Current),
            "failing" | "failed" | "red" | "broken" | "flaky" => {
                !(DETERMINER(previous) || CHECK(after) && after != "xcheck") || is_count(previous) && word == "failed"
            }
            _ => true,
        };
        let unreal = (clause.has_before(at, NEGATION) || clause.is_unreal(at)) && !(still && previous == "to")
            || one_of!(after => "0" none)
            || next.is_some_and(|next| next.link == ":" && one_of!(next.word(0) => "0" none));
        let by_design = one_of!(after => fast loudly early gracefully closed cleanly safely silently without first)
            || after == "before" && !clause.word(at + 2).ends_with("ing")
            || clauses[index..].iter().take(2).any(|clause| {
                says!(clause,
                    [as (expected intended designed)] [(documented intended expected) (behaviour behavior)] [by design]
                )
            })
            || says!(clause,
                [with a (clear helpful descriptive useful)] [rather than failing] [(fail fails) the (build run job)]
                [instead of (failing crashing)]
            )
            || clause.has_before(at, words! {correctly deliberately intentionally watched})
            || !still && clauses.iter().any(|other| other.supposed && one_of!(other.link => if when whenever unless));
        let embedded =
            clause.has_before(at, words! {that why where}) && !says!(clause, [^ (note there)] [i .. (see note)]);
        let checks = clause.has_before(at, CHECK)
            || is_count(subject)
            || about_checks && one_of!(subject => "" it they others rest them everything)
            || one_of!(subject => attempt attempts) && clause.has(words! {my every all both});
        let lingering = still && !clause.has_after(at, words! {invalid malformed bad});
        if !is_verb || unreal || by_design || embedded && !still || dismissed(at) || !(checks || lingering) {
            return None;
        }
        let was = clause.has_before(at, words! {was were had});
        Some(match word {
            _ if was && !still => Trouble::Explained,
            "failed" | "broke" | "errored" | "crashed" | "hung" | "timed" if !still && !is_count(previous) => past,
            _ => Trouble::Current,
        })
    })
}
