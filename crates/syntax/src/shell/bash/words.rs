//! Words: quoting, parameters and substitutions.

use super::{Parsed, Parser, ends_word};
use crate::shell::syntax::{Parameter, Part, Script, Text, push_literal};
use std::mem;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub enum Within {
    Word,
    DoubleQuotes,
    Heredoc,
    /// The operand in `${name:-operand}`.
    Braces,
}

const OPERATORS: [&str; 14] = [":-", ":=", ":?", ":+", "-", "=", "?", "+", "##", "#", "%%", "%", "//", "/"];

impl Parser<'_> {
    pub(super) fn word(&mut self) -> Parsed<Option<Text>> {
        self.count_word()?;
        let start = self.at;
        let parts = self.parts(Within::Word)?;
        Ok((self.at > start).then(|| Text { parts, source: self.text[start..self.at].into() }))
    }

    /// Reads up to the character that ends this kind of text.
    pub(super) fn parts(&mut self, within: Within) -> Parsed<Vec<Part>> {
        let quoted = matches!(within, Within::DoubleQuotes | Within::Heredoc);
        let mut parts = Vec::new();
        while let Some(c) = self.peek() {
            match (c, within) {
                ('"', Within::DoubleQuotes) | ('}', Within::Braces) => break,
                ('<' | '>', Within::Word) if self.rest()[1..].starts_with('(') => {
                    self.take(2);
                    parts.push(Part::Process(self.substitution()?));
                }
                ('(', Within::Word) if starts_extended_glob(&parts) => {
                    let Some(length) = balanced(self.rest()) else { return self.missing(")") };
                    self.take(length);
                    parts.push(Part::Opaque(Vec::new()));
                }
                (_, Within::Word) if ends_word(c) => break,
                ('\\', _) => self.escape(&mut parts, within),
                ('$', _) => self.dollar(&mut parts, quoted)?,
                ('`', _) => parts.push(Part::Output { script: self.backticks(quoted)?, quoted }),
                ('\'', _) if !quoted => {
                    self.take(1);
                    push_literal(&mut parts, self.take_while(|c| c != '\''), true);
                    self.close("'")?;
                }
                ('"', _) if !quoted => {
                    self.take(1);
                    let inside = self.parts(Within::DoubleQuotes)?;
                    self.close("\"")?;
                    if inside.is_empty() {
                        push_literal(&mut parts, "", true);
                    }
                    parts.extend(inside);
                }
                _ => {
                    push_literal(&mut parts, self.take(c.len_utf8()), quoted);
                    let plain = |c| !matches!(c, '\\' | '$' | '`' | '\'' | '"' | '}') && (quoted || !ends_word(c));
                    push_literal(&mut parts, self.take_while(plain), quoted);
                }
            }
        }
        Ok(parts)
    }

    fn escape(&mut self, parts: &mut Vec<Part>, within: Within) {
        self.take(1);
        let escapes = |c| match within {
            Within::DoubleQuotes => "$`\\\"".contains(c),
            Within::Heredoc => "$`\\".contains(c),
            Within::Word | Within::Braces => true,
        };
        match self.peek() {
            Some('\n') => self.at += 1,
            Some(c) if escapes(c) => push_literal(parts, self.take(c.len_utf8()), true),
            _ => push_literal(parts, "\\", true),
        }
    }

    fn dollar(&mut self, parts: &mut Vec<Part>, quoted: bool) -> Parsed<()> {
        self.take(1);
        self.count_word()?;
        if let Some(expression) = self.arithmetic()? {
            parts.push(Part::Opaque(expression.parts));
        } else if self.eat("(") {
            parts.push(Part::Output { script: self.substitution()?, quoted });
        } else if self.eat("{") {
            parts.push(self.nested(|parser| parser.braced(quoted))?);
        } else if !quoted && self.eat("'") {
            let start = self.at;
            while let Some(c) = self.peek().filter(|&c| c != '\'') {
                self.take(c.len_utf8());
                if c == '\\' && !self.eat("'") {
                    self.eat("\\");
                }
            }
            push_literal(parts, &unescape(&self.text[start..self.at]), true);
            self.close("'")?;
        } else if quoted || self.peek() != Some('"') {
            match self.parameter_name(false) {
                "" => push_literal(parts, "$", true),
                name => parts.push(Part::variable(name, quoted)),
            }
        }
        Ok(())
    }

    fn parameter_name(&mut self, braced: bool) -> &str {
        match self.peek() {
            Some('?' | '$' | '!' | '#' | '@' | '*' | '-') => self.take(1),
            Some('0'..='9') if !braced => self.take(1),
            _ => self.take_while(|c| c.is_ascii_alphanumeric() || c == '_'),
        }
    }

    /// What follows `${`.
    fn braced(&mut self, quoted: bool) -> Parsed<Part> {
        let mut parameter = Parameter { name: self.parameter_name(true).into(), ..Parameter::default() };
        let start = self.at;
        if self.eat("[") {
            parameter.index = Some(self.take_while(|c| c.is_ascii_digit() || c == '@' || c == '*').into());
            if !self.eat("]") {
                self.at = start;
            }
        }
        parameter.operator = OPERATORS.into_iter().find(|operator| self.eat(operator)).unwrap_or("");
        parameter.operand = self.parts(Within::Braces)?;
        self.close("}")?;
        Ok(if parameter.name.is_empty() || parameter.operator.is_empty() && !parameter.operand.is_empty() {
            Part::Opaque(parameter.operand)
        } else {
            Part::Parameter { parameter: Arc::new(parameter), quoted }
        })
    }

    /// What follows `$(`.
    fn substitution(&mut self) -> Parsed<Arc<Script>> {
        let (outer, was_inside) =
            (mem::take(&mut self.dialect.pending), mem::replace(&mut self.dialect.in_substitution, true));
        let script = self.nested(|parser| parser.until(")"))?;
        self.dialect.in_substitution = was_inside;
        let unread = mem::replace(&mut self.dialect.pending, outer);
        self.dialect.pending.extend(unread);
        Ok(Arc::new(script))
    }

    fn backticks(&mut self, quoted: bool) -> Parsed<Arc<Script>> {
        self.take(1);
        self.count_word()?;
        let mut inside = String::new();
        loop {
            inside.push_str(self.take_while(|c| c != '`' && c != '\\'));
            if !self.eat("\\") {
                break;
            }
            match self.peek() {
                Some(c) if "`$\\".contains(c) || quoted && c == '"' => inside.push_str(self.take(1)),
                _ => inside.push('\\'),
            }
        }
        self.close("`")?;
        self.apart(&inside, self.inner(), |parser| parser.whole()).map(Arc::new)
    }

    /// `((...))`, unless the two parentheses close apart and so open subshells.
    pub(super) fn arithmetic(&mut self) -> Parsed<Option<Text>> {
        let rest = self.rest();
        let inner = rest.strip_prefix('(').filter(|inner| inner.starts_with('('));
        let Some(length) = inner.and_then(balanced).filter(|length| rest[1 + length..].starts_with(')')) else {
            return Ok(None);
        };
        let source = &self.take(length + 2)[2..length];
        let parts = self.apart(source, self.inner(), |parser| parser.parts(Within::Heredoc))?;
        Ok(Some(Text { parts, source: source.into() }))
    }
}

fn starts_extended_glob(parts: &[Part]) -> bool {
    matches!(parts.last(), Some(Part::Bare(text)) if text.ends_with(['?', '*', '+', '@', '!']))
}

/// The length of the parentheses that `text` opens with, if they close within the limit on nesting.
fn balanced(text: &str) -> Option<usize> {
    let mut depth = 0;
    for at in memchr::memchr2_iter(b'(', b')', text.as_bytes()) {
        depth = if text.as_bytes()[at] == b'(' { depth + 1 } else { depth - 1 };
        match depth {
            0 => return Some(at + 1),
            _ if depth > crate::shell::limits::NESTING => return None,
            _ => {}
        }
    }
    None
}

/// Resolves the backslash escapes of `$'...'`, `printf` and `echo -e`.
pub fn unescape(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let Some(letter) = after.chars().next() else { return plain + "\\" };
        rest = &after[letter.len_utf8()..];
        let (digits, radix, most) = match letter {
            '0'..='7' => (after, 8, 3),
            'x' => (rest, 16, 2),
            'u' => (rest, 16, 4),
            _ => (rest, 10, 0),
        };
        let length = digits.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        if let Ok(code) = u32::from_str_radix(&digits[..length], radix) {
            // A byte above ASCII is a piece of a character, which a string cannot hold.
            plain.push(char::from_u32(code).filter(|c| c.is_ascii() || letter == 'u').unwrap_or(crate::shell::UNKNOWN));
            rest = &digits[length..];
            continue;
        }
        match letter {
            'n' => plain.push('\n'),
            't' => plain.push('\t'),
            'r' => plain.push('\r'),
            'e' | 'E' => plain.push('\x1b'),
            '\\' | '\'' | '"' => plain.push(letter),
            _ => plain.extend(['\\', letter]),
        }
    }
    plain + rest
}
