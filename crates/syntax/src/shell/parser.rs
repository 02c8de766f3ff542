//! What the parsers of all dialects share: a place in the text, the limits, and the wording of errors.

use super::{Unreadable, limits};

pub type Parsed<T> = Result<T, Unreadable>;

/// `D` is the dialect, with any state of its own.
pub struct Parser<'a, D> {
    pub text: &'a str,
    pub at: usize,
    pub dialect: D,
    depth: usize,
    words: usize,
}

impl<'a, D> Parser<'a, D> {
    /// `depth`: how deeply this text is nested already.
    pub fn new(text: &'a str, depth: usize, dialect: D) -> Self {
        Self { text, at: 0, dialect, depth, words: 0 }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn take(&mut self, length: usize) -> &'a str {
        self.at += length;
        &self.text[self.at - length..self.at]
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest().find(|c| !wanted(c)).unwrap_or(self.rest().len()))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    pub fn close(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { self.missing(token) }
    }

    pub fn missing<T>(&self, token: &str) -> Parsed<T> {
        Err(Unreadable(format!("`{token}` is missing on line {}", self.line_number())))
    }

    pub fn unexpected<T>(&self) -> Parsed<T> {
        let found = smtw_base::text::one_line(self.rest().lines().next().unwrap_or(""), 24);
        Err(Unreadable(match &found[..] {
            "" => format!("line {} ends in the middle of a command", self.line_number()),
            _ => format!("`{found}` is out of place on line {}", self.line_number()),
        }))
    }

    fn line_number(&self) -> usize {
        self.text[..self.at].matches('\n').count() + 1
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.depth += 1;
        limits::check_nesting(self.depth)?;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Parses text that was cut out of this one, under the same limits.
    pub fn apart<T>(&mut self, text: &str, dialect: D, parse: impl FnOnce(&mut Parser<D>) -> Parsed<T>) -> Parsed<T> {
        let mut inner = Parser { words: self.words, ..Parser::new(text, self.depth, dialect) };
        let parsed = inner.nested(parse);
        self.words = inner.words;
        parsed
    }

    pub fn count_word(&mut self) -> Parsed<()> {
        self.words += 1;
        limits::check_words(self.words)
    }
}
