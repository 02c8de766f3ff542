//! English sentences as clauses of words, and phrases to find in them.

use super::lexicon::MODAL;
use crate::prose::inline::CHECK_CODE;
use crate::prose::sentences::Sentence;

pub type Class = fn(&str) -> bool;

#[derive(Clone, Copy)]
pub enum Slot {
    /// With the [`bits`] of the words that it accepts.
    Word(Class, u128),
    /// Up to three words.
    Gap,
    Start,
    End,
}

/// One bit for each word. Most phrases are ruled out by these alone, before any word is compared.
pub const fn bits(words: &[&str]) -> u128 {
    let (mut bits, mut index) = (0, 0);
    while index < words.len() {
        if let word @ [first, ..] = words[index].as_bytes() {
            bits |= 1 << ((*first as usize * 31 + word[word.len() - 1] as usize * 7 + word.len() * 13) % 128);
        }
        index += 1;
    }
    bits
}

pub type Phrases = &'static [&'static [Slot]];

/// `phrases! {[^ not .. (done ready) {CLASS} ;]}`: each phrase in brackets, with alternatives in parentheses, a class
/// in braces, `..` for a gap, and `^` and `;` for the start and end of the clause.
macro_rules! phrases {
    (@slot ..) => { $crate::prose::english::Slot::Gap };
    (@slot ^) => { $crate::prose::english::Slot::Start };
    (@slot ;) => { $crate::prose::english::Slot::End };
    (@slot {$class:expr}) => { $crate::prose::english::Slot::Word($class, u128::MAX) };
    (@slot ($($word:tt)+)) => {
        $crate::prose::english::Slot::Word(
            words! {$($word)+},
            $crate::prose::english::bits(&[$(words!(@text $word)),+]),
        )
    };
    (@slot $word:tt) => { phrases!(@slot ($word)) };
    ($([$($slot:tt)+])+) => { const { &[$(&[$(phrases!(@slot $slot)),+] as &[_]),+] } };
}

/// `says!(clause, [let me know] [tell me])`
macro_rules! says {
    ($clause:expr, $($phrase:tt)+) => { $clause.says(phrases! {$($phrase)+}) };
}

#[derive(Clone, Debug, Default)]
pub struct Clause<'a> {
    /// The conjunction or punctuation that opens it. Empty for the first.
    pub link: &'a str,
    /// With contractions spelt out.
    pub words: Vec<&'a str>,
    /// One for each word: the code that it stands for, or a path with its first marks.
    pub written: Vec<&'a str>,
    /// It is under "if", "once" or the like, so it states no fact.
    pub supposed: bool,
    bits: u128,
}

const SUPPOSING: Class = words! {if unless whether once when whenever until assuming provided};
const ASIDE: Class = words! {however though unfortunately sadly therefore admittedly};
const JOINING: Class = words! {and but though although however because so since while whereas which except};

impl<'a> Clause<'a> {
    pub fn has(&self, class: Class) -> bool {
        self.words.iter().any(|word| class(word))
    }

    pub fn positions(&self, class: Class) -> impl Iterator<Item = usize> {
        (0..self.words.len()).filter(move |&at| class(self.words[at]))
    }

    /// Empty past the end.
    pub fn word(&self, at: usize) -> &'a str {
        self.words.get(at).copied().unwrap_or_default()
    }

    /// The nearest word before `at` that is not of the skipped class. Empty if there is none.
    pub fn before(&self, at: usize, skipped: Class) -> &'a str {
        self.words[..at].iter().rev().copied().find(|word| !skipped(word)).unwrap_or_default()
    }

    pub fn has_before(&self, at: usize, class: Class) -> bool {
        self.words[..at].iter().any(|word| class(word))
    }

    /// Whether the word at `at` is under a modal or is an infinitive, and so states no fact.
    pub fn is_unreal(&self, at: usize) -> bool {
        self.has_before(at, MODAL) || self.before(at, words! {be now still also all}) == "to"
    }

    pub fn has_after(&self, at: usize, class: Class) -> bool {
        self.words.iter().skip(at + 1).any(|word| class(word))
    }

    pub fn says(&self, phrases: Phrases) -> bool {
        self.end_of(phrases).is_some()
    }

    /// The index just past the first of these phrases to be found.
    pub fn end_of(&self, phrases: Phrases) -> Option<usize> {
        let is_possible = |slot: &Slot| !matches!(slot, Slot::Word(_, bits) if bits & self.bits == 0);
        phrases.iter().filter(|phrase| phrase.iter().all(is_possible)).find_map(|phrase| match phrase[0] {
            Slot::Word(first, _) => self.positions(first).find_map(|at| self.follow(at + 1, &phrase[1..])),
            _ => self.follow(0, phrase),
        })
    }

    fn follow(&self, at: usize, slots: &[Slot]) -> Option<usize> {
        let Some((slot, rest)) = slots.split_first() else { return Some(at) };
        match slot {
            Slot::Word(class, _) if at < self.words.len() && class(self.words[at]) => self.follow(at + 1, rest),
            Slot::Gap => (at..=(at + 3).min(self.words.len())).find_map(|next| self.follow(next, rest)),
            Slot::Start if at == 0 => self.follow(at, rest),
            Slot::End if at == self.words.len() => self.follow(at, rest),
            _ => None,
        }
    }
}

pub fn clauses(sentence: &Sentence) -> Vec<Clause<'_>> {
    let mut words = tokens(sentence);
    // An aside between commas parts nothing: "I have not, however, run them".
    while let Some(at) = words.windows(3).position(|w| w[0].0 == "," && w[2].0 == "," && ASIDE(w[1].0)) {
        words.drain(at..at + 3);
    }
    let mut clauses = Vec::new();
    let mut open = Clause::default();
    for (at, &(word, written)) in words.iter().enumerate() {
        let next = words.get(at + 1).map_or(",", |next| next.0);
        let previous = open.words.last().copied().unwrap_or_default();
        let splits = match word {
            "," | ";" | ":" | "(" => true,
            "so" => next != "far",
            "once" => !one_of!(next => "," ";" again more and),
            "provided" | "assuming" => one_of!(next => that you the) && previous.is_empty(),
            "which" => open.link == "," && previous.is_empty(),
            _ => SUPPOSING(word) || JOINING(word),
        };
        if !splits {
            open.words.push(word);
            open.written.push(written);
        } else if open.words.is_empty() && !open.link.is_empty() && !word.starts_with(char::is_alphabetic) {
            continue;
        } else {
            let tells_of_a_run = one_of!(word => when once) && next == "i";
            let supposed = SUPPOSING(word) && !tells_of_a_run || word == "and" && open.supposed;
            clauses.push(std::mem::replace(&mut open, Clause { link: word, supposed, ..Clause::default() }));
        }
    }
    clauses.push(open);
    clauses.retain(|clause| !clause.words.is_empty());
    clauses.iter_mut().for_each(|clause| clause.bits = bits(&clause.words));
    clauses
}

/// Words and the punctuation that parts clauses, each with how it was written.
fn tokens(sentence: &Sentence) -> Vec<(&str, &str)> {
    let mut tokens = Vec::new();
    for chunk in sentence.text.split(' ').flat_map(|chunk| chunk.split_inclusive(['—', '–', '→'])) {
        let word = chunk.trim_matches(|c: char| !c.is_alphanumeric());
        if chunk.starts_with('(') {
            tokens.push(("(", "("));
        }
        let marks = chunk.find(word).map_or("", |at| &chunk[..at]);
        let with_marks = &chunk[marks.trim_end_matches(['.', '/', '~', '_']).len()..marks.len() + word.len()];
        match spelt_out(word) {
            _ if chunk == "|" => tokens.push((";", ";")),
            _ if chunk == "&" => tokens.push(("and", "and")),
            _ if word.is_empty() => {}
            (first, Some(second)) => tokens.extend([(first, first), (second, second)]),
            (only, None) if word.contains('\'') => tokens.push((only, only)),
            (only, None) if with_marks.contains(['.', '/']) || one_of!(only => xcode xcheck rerun) => {
                tokens.push((only, sentence.code_in(word).unwrap_or(with_marks)));
            }
            (only, None) => tokens.push((only, only)),
        }
        let mark = match chunk.chars().next_back() {
            Some(',' | ')') => ",",
            Some(';' | '—' | '–' | '→') => ";",
            Some('-') if word.is_empty() => ";",
            Some(':') => ":",
            _ => continue,
        };
        tokens.push((mark, mark));
    }
    tokens
}

/// A contraction as its two words, and a test's name as its stand-in.
fn spelt_out(word: &str) -> (&str, Option<&str>) {
    match word.split_once('\'') {
        Some(("can", "t")) => ("can", Some("not")),
        Some(("won", "t")) => ("will", Some("not")),
        Some((verb, "t")) => (verb.strip_suffix('n').unwrap_or(verb), Some("not")),
        Some(("let", "s")) => ("let", Some("us")),
        Some((subject, "s")) if one_of!(subject => it that there here what everything nothing) => (subject, Some("is")),
        Some((subject, "ll")) => (subject, Some("will")),
        Some((subject, "ve")) => (subject, Some("have")),
        Some((subject, "re")) => (subject, Some("are")),
        Some((subject, "m")) => (subject, Some("am")),
        Some((subject, "d")) => (subject, Some("would")),
        Some((owner, _)) => (owner, None),
        None => match word {
            "cannot" | "cant" => ("can", Some("not")),
            "dont" => ("do", Some("not")),
            "unable" => ("not", Some("able")),
            "gonna" => ("going", Some("to")),
            "re-run" | "re-ran" => ("rerun", None),
            _ if word.starts_with("test_") || word.contains("_test") || word.contains(".test.") => (CHECK_CODE, None),
            _ => (word, None),
        },
    }
}
