//! Edits that leave a test asking the same thing: other local names, other imports, a rename in the code, a
//! longer wait.

use super::Kind;
use super::assertions::Loss;
use super::gone::Gone;
use super::looser::is_same_in_other_words;
use super::words::{called, sides};
use foldhash::HashSet;
use smtw_syntax::testmodel::{self, Assertion, Code, Form, Test};
use std::cell::OnceCell;

pub struct Respelling<'a, 'c> {
    test: &'a Test,
    gone: &'a Gone<'c>,
    locals: OnceCell<HashSet<&'a str>>,
}

impl<'a, 'c> Respelling<'a, 'c> {
    pub fn new(test: &'a Test, gone: &'a Gone<'c>) -> Self {
        Self { test, gone, locals: OnceCell::new() }
    }

    /// The change from one assertion to another that is no weaker, unless it is only spelt another way.
    pub fn change(&self, old: &Assertion, new: &Assertion) -> Option<Loss> {
        let (was, is) = (&old.claim, &new.claim);
        let same_answer = || match was.form {
            Form::Other => self.is_same_input(&was.expected, &is.expected),
            _ => self.is_renamed(unqualified(&was.expected), unqualified(&is.expected)),
        };
        let is_respelt = was.form == is.form
            && was.tolerance == is.tolerance
            && self.is_same_input(&was.subject, &is.subject)
            && same_answer()
            && self.is_renamed(unqualified(&was.message), unqualified(&is.message));
        if is_respelt || is_same_in_other_words(was, is) {
            return None;
        }
        // The assertion reads the same if it is a variable's value that changed.
        let spelled = |assertion: &Assertion| {
            sides(assertion).map(|side| side.tokens().collect::<String>()).join(" ").trim().to_owned()
        };
        let mut asked = was.subject.literals().chain(called(&was.subject));
        let keeps_values = was.expected == is.expected && asked.all(|word| is.subject.has(word));
        // A stand-in that the test builds, such as a fake server, is part of its set-up.
        let is_built_with_code = was.expected == is.expected && is.subject.tokens().any(words!(func function lambda));
        let kind = if keeps_values || is_built_with_code { Kind::SetupChanged } else { Kind::ExpectationChanged };
        match old.text == new.text {
            true => Some(Loss::changed(kind, &spelled(old), new.line, &spelled(new))),
            false => Some(Loss::changed(Kind::ExpectationChanged, &old.text, new.line, &new.text)),
        }
    }

    pub fn is_same_input(&self, old: &Code, new: &Code) -> bool {
        self.is_renamed(without_waits(unqualified(old)), without_waits(unqualified(new)))
    }

    fn is_renamed(&self, old: Vec<&str>, new: Vec<&str>) -> bool {
        let locals = || {
            let body = &self.test.body;
            let bound = |(first, next): (&'a str, &'a str)| match first {
                "as" => Some(next),
                _ => matches!(next, "=" | ":=" | "in" | "of" | "=>").then_some(first),
            };
            body.tokens().zip(body.tokens().skip(1)).filter_map(bound).collect()
        };
        let may_change = |old: &str, new: &str| {
            testmodel::is_name(old)
                && testmodel::is_name(new)
                && (self.locals.get_or_init(locals).contains(old) || self.gone.is_undefined(old))
        };
        old.len() == new.len() && old.into_iter().zip(new).all(|(old, new)| old == new || may_change(old, new))
    }
}

/// `calc.add(1)` as `add(1)`, so that a change of imports is no change.
fn unqualified(code: &Code) -> Vec<&str> {
    let mut kept: Vec<&str> = Vec::new();
    let tokens: Vec<&str> = code.tokens().collect();
    for (at, token) in tokens.iter().enumerate() {
        let qualifies = matches!(*token, "." | "::")
            && kept.last().is_some_and(|last| testmodel::is_name(last))
            && tokens[at - 1] != ")";
        if qualifies && (*token == "::" || tokens.get(at + 2) == Some(&"(")) {
            kept.pop();
        } else if !matches!(*token, "(" | ")" | "," | "&" | "const" | "let" | "var" | "mut") {
            kept.push(token);
        }
    }
    kept
}

/// Without timeouts and their amounts, nor the braces of an object that may have held only those.
fn without_waits(tokens: Vec<&str>) -> Vec<&str> {
    let is_amount = |token: &str| {
        token.starts_with(char::is_numeric)
            || one_of!(token => "=" ":" "*" "." time Second Millisecond Minute from_secs from_millis ofSeconds ofMillis)
    };
    let mut kept = Vec::new();
    let mut in_wait = false;
    for (at, token) in tokens.iter().copied().enumerate() {
        let name = token.to_ascii_lowercase();
        let starts_wait = testmodel::is_name(token)
            && ["timeout", "deadline", "wait"].iter().any(|word| name.contains(word))
            || token.starts_with(char::is_numeric) && tokens.get(at + 1..at + 3) == Some(&["*", "time"]);
        in_wait = starts_wait || in_wait && is_amount(token);
        kept.extend((!in_wait && !matches!(token, "{" | "}")).then_some(token));
    }
    kept
}
