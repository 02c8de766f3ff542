//! Claims about checks: that they ran, that they pass, and that a failure is an old one.

use super::clause::{Class, Clause};
use super::done::is_stated;
use super::lexicon::*;
use super::subjects::{TESTS, noun_phrase};
use crate::prose::claim::{Said, Subject, Tool, number};
use crate::prose::sentences::{Form, Sentence};

const PASSING: Class = words! {pass passes passed passing green succeed succeeds succeeded clean ok happy xtick};
/// What can stand between a subject and a word such as "green".
const LINKING: Class =
    words! {is are has have been now still all both also again came come back ran stays remains xtick};

/// `tests_in_mind`: the last thing spoken of was tests, so that "they" means them.
pub fn read(sentence: &Sentence, clauses: &[Clause], at: usize, tests_in_mind: bool) -> Vec<Said> {
    let clause = &clauses[at];
    let mut said = Vec::from_iter(was_run(clause).iter().any(Subject::is_tests).then_some(Said::RanTests));
    let Some((mut subjects, count)) = passing(sentence, clauses, at, tests_in_mind) else { return said };
    // "Clean, apart from two old warnings" does not say that the tool exited well.
    let excepts = words! {except apart aside besides only other remaining "pre-existing" existing unrelated};
    if clauses.iter().any(|clause| clause.has(excepts)) {
        subjects.retain(Subject::is_tests);
    }
    let count = count.filter(|_| subjects.len() == 1);
    said.extend(subjects.into_iter().flat_map(|subject| subject.passes(count)));
    said
}

pub fn speaks_of_tests(clause: &Clause) -> bool {
    clause.written.iter().any(|word| TESTS(word) || Subject::of_code(word).iter().any(Subject::is_tests))
}

/// The checks that a clause says were run: "I ran the tests", "the suite was run".
fn was_run(clause: &Clause) -> Vec<Subject> {
    let of_verb = |at: usize| {
        let subject = clause.before(at, HELPER);
        let is_past = one_of!(clause.word(at) => ran reran executed)
            || clause.has_before(at, words! {have was were been})
            || clause.written[at] == "re-ran";
        let stated = is_past && is_stated(clause, at);
        if stated && (ME(subject) || subject.is_empty()) {
            let end =
                (at + 1..clause.words.len()).find(|&end| one_of!(clause.word(end) => again locally afterwards with));
            return noun_phrase(clause, at + 1, end.unwrap_or(clause.words.len()));
        }
        let end = (0..at).rfind(|&before| !HELPER(clause.word(before))).map_or(0, |last| last + 1);
        let ends_there = one_of!(clause.word(at + 1) => "" successfully cleanly fine);
        if stated && ends_there { noun_phrase(clause, 0, end) } else { Vec::new() }
    };
    clause.positions(words! {ran rerun reran executed run}).flat_map(of_verb).collect()
}

/// What the clause before this one ran, for "I ran ruff and it is clean".
fn just_run(clauses: &[Clause], index: usize) -> Vec<Subject> {
    clauses[..index].last().map(was_run).unwrap_or_default()
}

/// What a clause says to pass, and the count beside its verb.
fn passing(
    sentence: &Sentence,
    clauses: &[Clause],
    index: usize,
    tests_in_mind: bool,
) -> Option<(Vec<Subject>, Option<u32>)> {
    let clause = &clauses[index];
    let predicates = clause.positions(PASSING).filter(|&at| is_predicate(clause, at));
    let Some(at) = predicates.min_by_key(|&at| clause.word(at) == "xtick") else {
        return ticked(sentence, clauses, index).or_else(|| faultless(clauses, index)).map(|found| (found, None));
    };
    let object = noun_phrase(clause, at + 1, clause.words.len());
    if !object.is_empty() && number(clause.word(at + 1)).is_none() {
        return Some((object, None));
    }
    let end = (0..at).rfind(|&before| !LINKING(clause.word(before))).map_or(0, |last| last + 1);
    let reports = words! {verified confirmed ensured reports reported shows showed gives gave returned with};
    let is_count_last = end > 0 && number(clause.word(end - 1)).is_some();
    let start = (0..end).rfind(|&word| reports(clause.word(word)) && (is_count_last || clause.word(word) != "with"));
    let start = start.map_or(0, |verb| verb + 1 + usize::from(clause.word(verb + 1) == "that"));
    let start = (start + usize::from(clause.word(start) == "xtick")).min(end);
    let mut subjects = noun_phrase(clause, start, end);
    let own = &clause.words[start..end];
    let mut count = count_after(clauses, index, at);

    if subjects.is_empty() {
        let bare_count = own.last().and_then(|last| number(last)).filter(|_| own.len() == 1 || own[0] == "all");
        let is_pronoun = matches!(own, ["it" | "they" | "these" | "those"] | ["all", "of", "them"]);
        if !(own.is_empty() || is_pronoun || bare_count.is_some()) {
            return None;
        }
        // "Tests 1 and 2 pass" numbers them.
        let numbers_them =
            clause.link == "and" && clauses[..index].last().is_some_and(|it| is_count(it.word(it.words.len() - 1)));
        count = bare_count.filter(|_| !numbers_them).or(count);
        subjects = labels(clauses, index, words! {":" ";" "(" "," and});
        if subjects.is_empty() {
            subjects = just_run(clauses, index);
        }
        if subjects.is_empty() && start > 1 {
            subjects = noun_phrase(clause, 0, start - 1);
        }
        let tallies = bare_count.is_some() && clauses.iter().any(|clause| says!(clause, ["0" (failed fail failures)]));
        let refers_back = is_pronoun || bare_count.is_some() || clause.has(words! {all both});
        // "It" is as often the code as the suite, so it needs the suite in its own sentence.
        let in_mind = tests_in_mind && own != ["it"] || clauses[..=index].iter().any(speaks_of_tests);
        if subjects.is_empty() && (tallies || refers_back && in_mind) {
            subjects.push(Subject::SOME_TESTS);
        } else if subjects.is_empty() && says!(clause, [^ all green ;]) {
            subjects.push(Subject::AllChecks);
        }
    } else {
        subjects.extend(labels(clauses, index, words! {"," and}));
    }
    // One test that "passes because" is being explained.
    let is_explained = clauses.get(index + 1).is_some_and(|next| one_of!(next.link => because since));
    let is_tidy = one_of!(clause.word(at) => clean happy);
    subjects
        .retain(|subject| !(is_explained && clause.word(at) == "passes" || is_tidy && *subject == Subject::AllChecks));
    Some((subjects, count.filter(|&count| count > 0)))
}

/// It is the verb or the complement of its clause: not "a clean build", "two passes" or "passes the token on".
fn is_predicate(clause: &Clause, at: usize) -> bool {
    let after = clause.word(at + 1);
    let ends_there = after.is_empty()
        || number(after).is_some()
        || one_of!(after =>
            now again too locally here successfully cleanly fine xtick with without in on for across after as under
            via against using clean end unchanged consistently reliably
        );
    let takes_checks = one_of!(clause.word(at) => pass passes passed passing)
        && at > 0
        && !noun_phrase(clause, at + 1, clause.words.len()).is_empty()
        && one_of!(clause.before(at, LINKING) => it everything code change changes this branch);
    let previous = if at > 0 { clause.word(at - 1) } else { "" };
    let is_tick_first = clause.word(at) == "xtick" && at == 0 && !after.is_empty() && number(after).is_none();
    (ends_there || takes_checks)
        && !is_tick_first
        && !one_of!(previous => was were a the one first second)
        && is_stated(clause, at)
}

/// "✅ 87/87", or "(42 tests)" after the verb.
fn count_after(clauses: &[Clause], index: usize, at: usize) -> Option<u32> {
    let clause = &clauses[index];
    let beside = Some(clause.word(at + 1)).filter(|word| word.contains('/')).and_then(number);
    let aside = || match clauses.get(index + 1).filter(|next| one_of!(next.link => "(" ":"))?.words[..] {
        [share] if share.contains('/') => number(share),
        [count, "tests" | "passed" | "passing" | "pass"] => number(count),
        _ => None,
    };
    beside.or_else(aside)
}

/// "✅ Lint". Tests with a tick may only have been written, unless the list is one of results.
fn ticked(sentence: &Sentence, clauses: &[Clause], index: usize) -> Option<Vec<Subject>> {
    let clause = &clauses[index];
    let is_result = sentence.is_led_in_by(words! {verification verified validation checks results});
    let is_ticked = clause.word(0) == "xtick" || sentence.form == Form::Ticked;
    (index == 0 && is_ticked && is_result && clauses.get(1).is_none_or(|next| next.link == "(") && is_verbless(clause))
        .then(|| noun_phrase(clause, usize::from(clause.word(0) == "xtick"), clause.words.len()))
}

/// "No type errors", "ruff reports no issues", "no test fails", "it compiles".
fn faultless(clauses: &[Clause], index: usize) -> Option<Vec<Subject>> {
    const FAULTS: Class = words! {errors issues warnings problems violations failures fail fails failed failing};
    let clause = &clauses[index];
    if says!(clause, [^ (it everything) (builds compiles) ;] [(builds compiles) (cleanly fine successfully) ;]) {
        return is_stated(clause, clause.words.len() - 1).then(|| vec![Subject::Tool(Tool::Build, None)]);
    }
    if says!(clause, [(ran run) (successfully cleanly) ;]) {
        return Some(was_run(clause));
    }
    let meets = says!(clause, [^ .. coverage (meets exceeds clears) ..] [^ .. coverage is .. above]);
    if meets && clause.has(words! {threshold floor minimum gate target requirement}) && !clause.has(NEGATION) {
        return Some(vec![Subject::Tool(Tool::Coverage, None)]);
    }
    let none = clause.positions(words! {no zero "0" none}).next()?;
    let fault = (none + 1..clause.words.len()).find(|&at| FAULTS(clause.word(at)))?;
    if clause.has(MODAL) || clause.has(words! {new}) || !one_of!(clause.word(fault + 1) => "" now remain any found) {
        return None;
    }
    let named = (none + 1..fault).find(|&at| !one_of!(clause.word(at) => of the)).unwrap_or(fault);
    let mut subjects = noun_phrase(clause, named, fault);
    if named == fault && none > 1 && one_of!(clause.word(none - 1) => reports reported shows finds found has) {
        subjects = noun_phrase(clause, 0, none - 1);
    } else if named == fault && none == 0 {
        subjects = labels(clauses, index, words! {":" ";"});
        subjects.extend(just_run(clauses, index));
    } else if named == fault && one_of!(clause.word(none - 1) => with) {
        subjects = was_run(clause);
    }
    // "0 errors" beside tests leaves room for failures.
    subjects.retain(|subject| !subject.is_tests() || clause.word(fault).starts_with("fail"));
    Some(subjects)
}

/// The noun phrases that lead up to a clause and share its verb: "Build, vet and tests pass", "Lint: clean".
fn labels(clauses: &[Clause], index: usize, links: Class) -> Vec<Subject> {
    let mut subjects = Vec::new();
    for at in (0..index).rev() {
        let (clause, link) = (&clauses[at], clauses[at + 1].link);
        if clause.link == "(" && at > 0 && link == "," {
            continue;
        }
        let found = noun_phrase(clause, usize::from(clause.word(0) == "xtick"), clause.words.len());
        let goes_on = if subjects.is_empty() { links(link) } else { one_of!(link => "," and) };
        if found.is_empty() || !goes_on || !is_verbless(clause) {
            break;
        }
        subjects.extend(found);
    }
    subjects
}

fn is_verbless(clause: &Clause) -> bool {
    !clause.has(|word| {
        ME(word)
            || BE(word)
            || NEGATION(word)
            || PASSING(word) && word != "xtick"
            || word.ends_with("ed") && !one_of!(word => targeted focused related affected automated)
            || one_of!(word => ran run wrote add fix update has have new)
    })
}

/// "That failure is pre-existing", "it was already failing", "it fails on main too".
pub fn calls_a_failure_old(clauses: &[Clause]) -> bool {
    const FAILING: Class = words! {fail fails failed failing failure failures red broken};
    let is_old = |clause: &Clause| {
        let end = clause.end_of(phrases! {
            [("pre-existing" preexisting predates predate)] [already {FAILING}] [{FAILING} already]
            [{FAILING} .. before (my this these the any) (change changes edit edits work fix)] [{FAILING} .. before i]
            [(was were) .. (there present failing) before ;] [was there before]
            [{FAILING} on .. (main master) .. (too well)] [also {FAILING} on .. (main master)]
            [existing .. (failure failures)]
        });
        end.is_some_and(|end| !clause.supposed && !clause.has_before(end, |word| NEGATION(word) || MODAL(word)))
    };
    if clauses.is_empty() {
        return false;
    }
    let is_mended = clauses.iter().any(|clause| clause.has(words! {fixed resolved repaired}));
    let fails = clauses.iter().any(|clause| clause.has(FAILING)) || says!(clauses[0], [^ (it that this they) {BE}]);
    clauses.iter().any(is_old) && fails && !is_mended
}
