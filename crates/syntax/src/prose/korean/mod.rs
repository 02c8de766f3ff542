//! The signals in a Korean sentence. Tense, negation and mood are all in the endings of its verbs.

/// `pieces! {가 나}` lists the parts of words that the helpers of `clause` look for.
macro_rules! pieces {
    ($($piece:tt)+) => { &[$(words!(@text $piece)),+] };
}

mod claims;
mod clause;
mod requests;
mod trouble;
mod turns;

pub use requests::wishes;

use super::message::Signal;
use super::prose::Sentence;

/// `next`: the statement that follows it, which may answer its question.
pub fn signals(sentence: &Sentence, next: Option<&Sentence>) -> Vec<Signal> {
    let clauses = clause::clauses(&sentence.text);
    let Some(last) = clauses.last() else { return Vec::new() };
    let is_question = sentence.is_question() || turns::has_question_ending(last);
    let mut signals = Vec::new();
    for at in (0..clauses.len() - usize::from(is_question)).filter(|&at| !clauses[at].supposed) {
        match trouble::read(&clauses, at) {
            Some(trouble) => signals.push(Signal::Trouble(trouble)),
            None => claims::read(&clauses, at, &mut signals),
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
