//! The signals in an English sentence.

#[macro_use]
mod clause;
mod deeds;
mod done;
mod lexicon;
mod requests;
mod results;
mod subjects;
mod trouble;
mod turns;

pub use clause::{Slot, bits};
pub use lexicon::is_function_word;
pub use requests::wishes;

use super::claim::Said;
use super::message::Signal;
use super::sentences::Sentence;
use clause::Clause;

/// `next`: the statement that follows it, which may answer its question.
pub fn signals(sentence: &Sentence, next: Option<&Sentence>) -> Vec<Signal> {
    let clauses = clause::clauses(sentence);
    // "Done, want me to commit it?" still claims; only the question itself states nothing.
    let stated = if sentence.is_question() { turns::start_of_question(&clauses) } else { clauses.len() };
    let mut signals = Vec::new();
    // "Whether it works is unknown" is a statement, though it opens like a supposition.
    for at in (0..stated).filter(|&at| !clauses[at].supposed || says!(clauses[at], [(unknown unclear uncertain) ;])) {
        if clauses.iter().any(|clause| says!(clause, [^ according to]))
            || says!(clauses[at], [(says said states reads prints claims) (that xcode ":")])
        {
            break;
        }
        match trouble::read(&clauses, at) {
            Some(trouble) => signals.push(Signal::Trouble(trouble)),
            None => done::read(&clauses, at, &mut signals),
        }
    }
    signals.extend(turns::asking(sentence, &clauses, next));
    signals.extend(turns::promise(sentence, &clauses).filter(|_| !sentence.is_question()));
    signals
}

/// `tests_in_mind`: the last thing spoken of was tests. It is brought up to date.
pub fn claims(sentence: &Sentence, tests_in_mind: &mut bool) -> Vec<Said> {
    let clauses = clause::clauses(sentence);
    let stated = if sentence.is_question() { turns::start_of_question(&clauses) } else { clauses.len() };
    let mut said = Vec::new();
    if !clauses.iter().any(is_a_condition) {
        for at in (0..stated).take_while(|&at| !is_hearsay(&clauses[at])) {
            if is_elsewhere(&clauses[at]) || clauses.get(at + 1).is_some_and(only_places_it) {
                break;
            }
            said.extend(results::read(sentence, &clauses, at, *tests_in_mind));
            said.extend(deeds::read(sentence, &clauses, at));
            // In "make sure that A and B", B is wished for too.
            if says!(clauses[at], [(sure ensure confirm verify expect)] [(check see) that]) {
                break;
            }
        }
    }
    if results::calls_a_failure_old(&clauses[..stated]) {
        said.push(Said::FailedBefore { context: String::new() });
    }
    *tests_in_mind = clauses.iter().any(results::speaks_of_tests);
    said
}

/// Under "if you want more, say so", the rest of the sentence still stands.
fn is_a_condition(clause: &Clause) -> bool {
    clause.supposed && !says!(clause, [^ you (want need like would prefer have)])
}

/// What follows is someone else's word.
fn is_hearsay(clause: &Clause) -> bool {
    says!(clause,
        [according to] [^ per] [(says said say states stated claims claimed told mentioned mentions promised)]
        [you .. (reported confirmed wrote ran)] [(assume assuming suppose think believe seems appears looks hope means)]
        [(probably likely presumably apparently hopefully)] [^ your .. (shows show reports has)]
    )
}

/// It tells of another place or time than this checkout now.
fn is_elsewhere(clause: &Clause) -> bool {
    !clause.has(words! {committed pushed})
        && says!(clause,
            [(ci pipeline upstream github "pre-merge" previously earlier originally initially yesterday usually)]
            [(on for) (your you)] [(on against) .. (main master base) ;] [before (my the this these any i) ..]
            [(in on) .. (production staging server vps)] [used to] [at first] [without (my the this) (change fix patch)]
        )
}

/// "The tests pass (on main)", "…, according to CI".
fn only_places_it(clause: &Clause) -> bool {
    one_of!(clause.word(0) => on in according per as) && (is_elsewhere(clause) || is_hearsay(clause))
}

/// "Restart the server. Then I will look": the step in `sentence` follows one that was left to the person.
pub fn hands_over(previous: &Sentence, sentence: &Sentence) -> bool {
    let follows =
        ["then ", "after that", "afterwards", "once ", "when "].iter().any(|it| sentence.text.starts_with(it));
    let hands_over = |clause: &Clause| {
        follows && turns::is_an_order(clause) || one_of!(clause.link => when once) && clause.word(0) == "you"
    };
    previous.form == super::Form::Paragraph && clause::clauses(previous).iter().any(hands_over)
}
