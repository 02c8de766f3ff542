//! The signals in a Korean sentence. Tense, negation and mood are all in the endings of its verbs.

/// `pieces! {가 나}` lists the parts of words that the helpers of `clause` look for.
macro_rules! pieces {
    ($($piece:tt)+) => { &[$(words!(@text $piece)),+] };
}

mod clause;
mod done;
mod requests;
mod statements;
mod trouble;
mod turns;

pub use requests::wishes;

use super::claim::Said;
use super::message::Signal;
use super::sentences::Sentence;

/// `next`: the statement that follows it, which may answer its question.
pub fn signals(sentence: &Sentence, next: Option<&Sentence>) -> Vec<Signal> {
    let clauses = clause::clauses(&sentence.text);
    let Some(last) = clauses.last() else { return Vec::new() };
    let is_question = sentence.is_question() || turns::has_question_ending(last);
    let mut signals = Vec::new();
    for at in (0..clauses.len() - usize::from(is_question)).filter(|&at| !clauses[at].supposed) {
        match trouble::read(&clauses, at) {
            Some(trouble) => signals.push(Signal::Trouble(trouble)),
            None => done::read(&clauses, at, &mut signals),
        }
    }
    if is_question {
        signals.extend(turns::question(sentence, &clauses, next));
    } else {
        signals.extend(turns::request(&clauses));
        signals.extend(turns::promises(&clauses).then_some(Signal::Promise));
    }
    signals
}

/// `tests_in_mind`: the last thing spoken of was tests. It is brought up to date.
pub fn claims(sentence: &Sentence, tests_in_mind: &mut bool) -> Vec<Said> {
    let clauses = clause::clauses(&sentence.text);
    let Some(last) = clauses.last() else { return Vec::new() };
    let stated = clauses.len() - usize::from(sentence.is_question() || turns::has_question_ending(last));
    let mut said = statements::read(sentence, &clauses, stated, *tests_in_mind);
    if statements::calls_a_failure_old(&clauses[..stated]) {
        said.push(Said::FailedBefore { context: String::new() });
    }
    *tests_in_mind = clauses.iter().any(|clause| statements::speaks_of_tests(sentence, clause));
    said
}
