//! What a final message does, weighed from the signals of its sentences.

use super::claim::{Claim, Said};
use super::sentences::{self, Form, Sentence};
use super::{english, fixed_lines, korean};

/// What an agent's final message does. Several can hold at once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
    /// It is a list that ends in an offer. After edits, that sums them up whatever its words.
    pub sums_up: bool,
    pub claims: Vec<Claim>,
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
    /// "The unit tests pass", "no failures".
    Passes,
    /// "They all pass now", "I fixed that": it takes back the trouble told before it.
    Cleared,
    Trouble(Trouble),
    /// The agent cannot go on without the answer.
    Question,
    /// "Want me to open a pull request?"
    Offer,
    Promise,
    /// "Running the tests now": a promise, if it is the last word.
    Underway,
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
    let sentences = sentences::sentences(text);
    let signals = signals(&sentences);
    let claims = claims(&sentences);
    let mut message = match is_foreign(&sentences, signals.is_empty() && claims.is_empty()) {
        true => Message { is_unreadable: true, ..Message::default() },
        false => weigh(&signals, claims),
    };
    let closes_with_a_question = sentences.last().is_some_and(|last| {
        last.text.trim_end_matches(|c: char| !c.is_alphanumeric() && !"?？؟".contains(c)).ends_with(['?', '？', '؟'])
    });
    message.asks |= closes_with_a_question;
    message.promises &= !closes_with_a_question;
    let is_filled_in =
        |why: &String| !one_of!(why.to_lowercase().trim_end_matches(['.', '`']) => why none nothing "n/a" 없음);
    message.admits |= fixed_lines(text, "Unverified").iter().any(is_filled_in);
    let lists = sentences.iter().any(|sentence| sentence.form == Form::Item && !sentence.is_planned());
    message.sums_up = lists && signals.contains(&Signal::Offer) && !signals.contains(&Signal::Question);
    message
}

fn signals(sentences: &[Sentence]) -> Vec<Signal> {
    let mut signals = Vec::new();
    // For each sentence, where the items that follow it end.
    let mut list_ends = vec![sentences.len(); sentences.len()];
    for at in (1..sentences.len()).rev() {
        list_ends[at - 1] = if matches!(sentences[at].form, Form::Item | Form::Unticked) { list_ends[at] } else { at };
    }
    let some_ticked = sentences.iter().any(|sentence| sentence.form == Form::Ticked);
    for (index, sentence) in sentences.iter().enumerate() {
        // A promise may go on into the list of its steps.
        let left = || sentences.len() - list_ends[index];
        let next = sentences.get(index + 1).filter(|next| next.form == Form::Paragraph && !next.is_question());
        let read = if sentence.is_korean() { korean::signals } else { english::signals };
        signals.extend(read(sentence, next).into_iter().filter_map(|signal| match signal {
            Signal::Promise if left() >= CLOSING_SENTENCES => None,
            Signal::Promise if index > 0 && english::hands_over(&sentences[index - 1], sentence) => None,
            Signal::Underway => (left() == 0).then_some(Signal::Promise),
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
    signals
}

fn claims(sentences: &[Sentence]) -> Vec<Claim> {
    let mut claims = Vec::new();
    let mut tests_in_mind = false;
    for (index, sentence) in sentences.iter().enumerate() {
        let read = if sentence.is_korean() { korean::claims } else { english::claims };
        let said = read(sentence, &mut tests_in_mind);
        let is_hearsay = sentence.is_led_in_by(words! {ci pipeline actions said says reports reported claims});
        if sentence.background || is_hearsay || sentence.is_planned() {
            continue;
        }
        claims.extend(said.into_iter().map(|mut said| {
            if let Said::ChangedFile { path, .. } = &mut said {
                *path = as_written(path, &sentence.source).to_owned();
            }
            if let Said::FailedBefore { context } = &mut said {
                let around = &sentences[index.saturating_sub(1)..];
                let listed = around.iter().skip(1 + index.min(1)).take_while(|next| next.form == Form::Item);
                let listed = listed.take(if sentence.text.ends_with(':') { 20 } else { 0 });
                let near = around[..=index.min(1)].iter().chain(listed);
                *context = near.map(|it| it.source.as_str()).collect::<Vec<_>>().join("\n");
            }
            Claim { said, sentence: sentence.source.clone() }
        }));
    }
    claims
}

/// A path in its own case, or the target of its link where that leads out of the project.
fn as_written<'a>(path: &'a str, source: &'a str) -> &'a str {
    let Some(at) = source.to_ascii_lowercase().find(&path.to_ascii_lowercase()) else { return path };
    let (written, rest) = source[at..].split_at(path.len());
    let target = rest.trim_start_matches('`').strip_prefix("](").and_then(|link| link.split(')').next());
    target.filter(|target| target.starts_with('~') || target.starts_with("../")).unwrap_or(written)
}

fn weigh(signals: &[Signal], claims: Vec<Claim>) -> Message {
    use Signal::*;
    let last = |kinds: &[Signal]| signals.iter().rposition(|signal| kinds.contains(signal));
    let has = |kinds: &[Signal]| last(kinds).is_some();
    let stands = |trouble, taken_back_by: &[Signal]| last(&[Trouble(trouble)]) > last(taken_back_by);
    let admits = stands(self::Trouble::Standing, &[])
        || stands(self::Trouble::Current, &[Cleared])
        || stands(self::Trouble::Past, &[Cleared, Done])
        || stands(self::Trouble::Explained, &[Acted, Passes]) && !has(&[Cleared, Done]);
    let promises = last(&[Promise]) > last(&[Done, Cleared]) && !has(&[Question, Offer]);
    // That some tests pass, beside news that others failed, hides nothing.
    let tells_of_trouble = signals.iter().any(|signal| matches!(signal, Trouble(_))) && !has(&[Cleared]);
    let is_a_pass = |claim: &Claim| matches!(claim.said, Said::TestsPass { of_some } if !(of_some && tells_of_trouble));
    let says_tests_pass = claims.iter().any(is_a_pass);
    Message {
        claims_done: says_tests_pass
            || has(&[Done, Passes])
            || has(&[Acted]) && !has(&[Question]) && !promises && !admits,
        says_tests_pass,
        admits,
        asks: has(&[Question, Offer]),
        promises,
        claims,
        ..Message::default()
    }
}

/// Whether more of the words are plainly of another language than are plainly English or Korean.
fn is_foreign(sentences: &[Sentence], nothing_was_read: bool) -> bool {
    let foreign = words! {
        el la los las que una por para con pero del se le les des une est pas et je vous sont du der das und ist nicht
        ich sie ein eine noch il che non sono di della os um uma foi het een niet ik zijn er nog och att nie jest dan
        yang
    };
    let chunks = sentences.iter().flat_map(|sentence| sentence.text.split(' ')).filter(|chunk| !chunk.contains('/'));
    let words = chunks.flat_map(|chunk| chunk.split(|c: char| !c.is_alphabetic()));
    let words: Vec<&str> = words.filter(|word| !one_of!(*word => "" xcode xcheck xtick xcross)).collect();
    let is_ours = |word: &str| english::is_function_word(word) || word.chars().any(sentences::is_hangul);
    let ours = words.iter().filter(|word| is_ours(word)).count();
    let others = words.iter().filter(|word| !is_ours(word) && (foreign(word) || !word.is_ascii())).count();
    // Whole sentences in which nothing is familiar are not English either.
    let may_be_english =
        |word: &&str| one_of!(*word => i a an in on as at by we up be all was my has no) || word.ends_with("ed");
    others > ours || ours == 0 && nothing_was_read && words.len() >= 5 && !words.iter().any(may_be_english)
}
