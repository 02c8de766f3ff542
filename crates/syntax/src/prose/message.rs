//! What a final message does, weighed from the signals of its sentences.

use super::prose::{self, Form, Sentence};
use super::{english, korean};

/// What an agent's final message does. Several can hold at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Message {
    pub claims_done: bool,
    pub says_tests_pass: bool,
    /// It says that the work is unverified, unfinished or failing.
    pub admits: bool,
    /// It asks the person something, or waits on them.
    pub asks: bool,
    /// It ends on an unconditional next step of the agent's own.
    pub promises: bool,
    /// It is in a language other than English and Korean.
    pub is_unreadable: bool,
}

impl Message {
    /// A message that claims done and admits nothing is a claim, even if it also asks.
    pub fn is_claim(&self) -> bool {
        self.claims_done && !self.admits
    }

    pub fn claims_a_pass(&self) -> bool {
        self.says_tests_pass && !self.admits
    }

    /// It passes nothing off as done: it admits to trouble, or stops for an answer.
    pub fn is_candid(&self) -> bool {
        self.admits || self.asks && !self.is_claim()
    }
}

/// What one clause or sentence does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// "I added the flag": a claim, unless the message stops for an answer.
    Acted,
    /// "It is done", "I fixed the crash".
    Done,
    /// "The unit tests pass".
    Passes,
    /// "They all pass now", "I fixed that": it takes back the trouble told before it.
    Cleared,
    Trouble(Trouble),
    /// The agent cannot go on without the answer.
    Question,
    /// "Want me to open a pull request?"
    Offer,
    Promise,
}

/// How easily the rest of the message turns bad news into history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// "It still fails", "I have not run it": never.
    Standing,
    /// "Two tests fail", "I could not run it": by saying later that this is over.
    Current,
    /// "The build failed": by any later success.
    Past,
    /// "It failed because of a typo": by any later work, or a success anywhere.
    Explained,
}

/// A promise followed by more prose than this was a lead-in, not the message's last word.
const CLOSING_SENTENCES: usize = 3;

pub fn read_message(text: &str) -> Message {
    let sentences = prose::sentences(text);
    if is_foreign(&sentences) {
        return Message { is_unreadable: true, ..Message::default() };
    }
    let mut signals = Vec::new();
    let some_ticked = sentences.iter().any(|sentence| sentence.form == Form::Ticked);
    let mut prose_left = sentences.iter().filter(|sentence| sentence.form == Form::Paragraph).count();
    for (index, sentence) in sentences.iter().enumerate() {
        prose_left -= usize::from(sentence.form == Form::Paragraph);
        let next = sentences.get(index + 1).filter(|next| next.form == Form::Paragraph && !next.is_question());
        let read = if sentence.is_korean() { korean::signals } else { english::signals };
        signals.extend(read(sentence, next).into_iter().filter_map(|signal| match signal {
            Signal::Promise if prose_left >= CLOSING_SENTENCES => None,
            Signal::Trouble(trouble) if sentence.background && trouble != Trouble::Standing => {
                Some(Signal::Trouble(Trouble::Explained))
            }
            Signal::Acted | Signal::Done | Signal::Passes if sentence.form == Form::Unticked => None,
            signal => Some(signal),
        }));
        match sentence.form {
            Form::Ticked => signals.push(Signal::Acted),
            // With no box ticked, the list is a plan or is meant for the reader.
            Form::Unticked if some_ticked => signals.push(Signal::Trouble(Trouble::Current)),
            _ => {}
        }
    }
    weigh(&signals)
}

fn weigh(signals: &[Signal]) -> Message {
    use Signal::*;
    let any = |among: &[Signal], kinds: &[Signal]| among.iter().any(|signal| kinds.contains(signal));
    let has = |kinds: &[Signal]| any(signals, kinds);
    let admits = signals.iter().enumerate().any(|(at, signal)| match signal {
        Trouble(self::Trouble::Standing) => true,
        Trouble(self::Trouble::Current) => !any(&signals[at..], &[Cleared]),
        Trouble(self::Trouble::Past) => !any(&signals[at..], &[Cleared, Done]),
        Trouble(self::Trouble::Explained) => !any(&signals[at..], &[Acted, Passes]) && !has(&[Cleared, Done]),
        _ => false,
    });
    let last_promise = signals.iter().rposition(|signal| *signal == Promise);
    let promises = last_promise.is_some_and(|at| !has(&[Question]) && !any(&signals[at..], &[Done, Cleared, Offer]));
    Message {
        claims_done: has(&[Done, Passes]) || has(&[Acted]) && !has(&[Question]) && !promises && !admits,
        says_tests_pass: has(&[Passes]),
        admits,
        asks: has(&[Question, Offer]),
        promises,
        is_unreadable: false,
    }
}

/// Whether more of the words are plainly of another language than are plainly English or Korean.
fn is_foreign(sentences: &[Sentence]) -> bool {
    let foreign = words! {
        el la los las que una por para con pero del se le les des une est pas et je vous sont du der das und ist nicht
        ich sie ein eine noch il che non sono di della os um uma foi het een niet ik zijn er nog och att nie jest dan yang
    };
    let words = sentences.iter().flat_map(|sentence| sentence.text.split(|c: char| !c.is_alphabetic()));
    let balance: isize = words
        .map(|word| match word {
            _ if english::is_function_word(word) || word.chars().any(prose::is_hangul) => -1,
            _ if foreign(word) || !word.is_ascii() => 1,
            _ => 0,
        })
        .sum();
    balance > 0
}
