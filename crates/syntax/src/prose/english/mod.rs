//! The signals in an English sentence.

#[macro_use]
mod clause;
mod claims;
mod lexicon;
mod requests;
mod trouble;
mod turns;

pub use clause::{Slot, bits};
pub use lexicon::is_function_word;
pub use requests::wishes;

use super::message::Signal;
use super::prose::Sentence;

/// `next`: the statement that follows it, which may answer its question.
pub fn signals(sentence: &Sentence, next: Option<&Sentence>) -> Vec<Signal> {
    let clauses = clause::clauses(&sentence.text);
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
            None => claims::read(&clauses, at, &mut signals),
        }
    }
    signals.extend(turns::asking(sentence, &clauses, next));
    if !sentence.is_question() && turns::promises(sentence, &clauses) {
        signals.push(Signal::Promise);
    }
    signals
}
