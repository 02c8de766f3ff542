//! A parser for bash, and so for the POSIX shell. It reads each byte a bounded number of times, and never backtracks
//! over a nested command.

mod braces;
mod compound;
mod redirections;
mod words;

pub use words::unescape;

use super::listed;
use super::parser::Parsed;
use super::syntax::{Assignment, Command, Kind, List, Part, Pipeline, Redirection, Script, Text, Value, is_name};
use std::cell::Cell;
use std::sync::Arc;

const CLOSERS: &str = "then elif else fi do done esac }";

type Parser<'a> = super::parser::Parser<'a, Bash>;

#[derive(Default)]
struct Bash {
    /// How many words brace expansion has made.
    brace_words: Arc<Cell<usize>>,
    in_substitution: bool,
    pending: Vec<redirections::Heredoc>,
}

/// `depth`: how deeply this text is nested already.
pub fn parse(text: &str, depth: usize) -> Parsed<Script> {
    Parser::new(text, depth, Bash::default()).whole()
}

impl<'a> Parser<'a> {
    fn whole(&mut self) -> Parsed<Script> {
        let script = self.script()?;
        if self.peek().is_some() { self.unexpected() } else { Ok(script) }
    }

    /// Skips blanks and a comment, up to the end of the line.
    fn blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\r") || self.eat("\\\n") {}
        if self.peek() == Some('#') {
            self.take_while(|c| c != '\n');
        }
    }

    fn blank_lines(&mut self) -> Parsed<()> {
        self.blanks();
        while self.eat("\n") {
            self.heredoc_bodies()?;
            self.blanks();
        }
        Ok(())
    }

    /// The next word, if it is short enough to be a reserved one.
    fn keyword(&self) -> &'a str {
        let rest = self.rest();
        let end = rest.char_indices().take(10).find(|&(_, c)| ends_word(c)).map(|(at, _)| at);
        &rest[..end.unwrap_or(if rest.len() < 10 { rest.len() } else { 0 })]
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.blanks();
        self.keyword() == keyword && self.eat(keyword)
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        self.blanks();
        self.close(token)
    }

    /// The state for parsing a piece that was cut out of this text.
    fn inner(&self) -> Bash {
        Bash { brace_words: self.dialect.brace_words.clone(), ..Bash::default() }
    }

    /// Lists, up to whatever closes them.
    fn script(&mut self) -> Parsed<Script> {
        let mut script = Script::new();
        loop {
            self.blank_lines()?;
            if matches!(self.peek(), None | Some(')' | ';')) || listed(CLOSERS, self.keyword()) {
                return Ok(script);
            }
            let mut list = self.list()?;
            list.background = self.eat("&");
            let ends_arm = self.rest().starts_with(";;") || self.rest().starts_with(";&");
            let separated = list.background || !ends_arm && self.eat(";") || self.peek() == Some('\n');
            script.push(list);
            if !separated {
                return Ok(script);
            }
        }
    }

    fn list(&mut self) -> Parsed<List> {
        let mut list = List { first: self.pipeline()?, rest: Vec::new(), background: false };
        loop {
            let on_success = self.eat("&&");
            if !on_success && !self.eat("||") {
                return Ok(list);
            }
            self.blank_lines()?;
            list.rest.push((on_success, self.pipeline()?));
        }
    }

    fn pipeline(&mut self) -> Parsed<Pipeline> {
        let mut negated = false;
        loop {
            let before = self.at;
            if self.eat_keyword("!") {
                negated = !negated;
            } else if !self.eat_keyword("time") {
                break;
            } else if !self.eat_keyword("-p") && self.peek().is_none_or(|c| "-\n;".contains(c)) {
                self.at = before;
                break;
            }
        }
        let mut commands = vec![self.command()?];
        while !self.rest().starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.blank_lines()?;
            commands.push(self.command()?);
        }
        Ok(Pipeline { negated, commands })
    }

    fn command(&mut self) -> Parsed<Command> {
        self.blanks();
        self.count_word()?;
        let (start, mut redirections) = (self.at, Vec::new());
        let kind = match self.nested(Self::compound)? {
            Some(kind) => {
                while self.redirection(&mut redirections)? {}
                kind
            }
            None => self.simple(&mut redirections)?,
        };
        if self.at == start {
            return self.unexpected();
        }
        Ok(Command { redirections, ..Command::new(kind, self.text[start..self.at].trim_end()) })
    }

    fn simple(&mut self, redirections: &mut Vec<Redirection>) -> Parsed<Kind> {
        let (mut assignments, mut words) = (Vec::new(), Vec::<Text>::new());
        loop {
            if self.redirection(redirections)? {
                continue;
            }
            let program = words.first().and_then(Text::bare).unwrap_or("");
            let declares = listed("export local declare typeset readonly", program);
            if (words.is_empty() || declares)
                && let Some(assignment) = self.assignment()?
            {
                if declares {
                    words.push(Text::quoted(&assignment.name));
                }
                assignments.push(assignment);
            } else if let Some(word) = self.word()? {
                words.extend(self.braces(word));
            } else if let [name] = &words[..]
                && self.eat("(")
            {
                self.expect(")")?;
                return self.function(&name.source);
            } else {
                return Ok(Kind::Simple { assignments, words });
            }
        }
    }

    fn assignment(&mut self) -> Parsed<Option<Assignment>> {
        let start = self.at;
        let name = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
        let element = self.eat("[");
        if element {
            self.take_while(|c| c != ']' && !ends_word(c));
            self.eat("]");
        }
        let appends = self.eat("+=");
        if !is_name(name) || !appends && !self.eat("=") {
            self.at = start;
            return Ok(None);
        }
        self.count_word()?;
        let value = if self.eat("(") {
            let mut items = Vec::new();
            self.blank_lines()?;
            while let Some(item) = self.nested(Self::word)? {
                items.extend(self.braces(item));
                self.blank_lines()?;
            }
            self.expect(")")?;
            Value::Array(items)
        } else {
            let text = self.word()?.unwrap_or_default();
            Value::One(if element { Text { parts: vec![Part::Opaque(text.parts)], ..text } } else { text })
        };
        Ok(Some(Assignment { name: name.into(), appends, value }))
    }

    fn braces(&mut self, word: Text) -> Vec<Text> {
        braces::expand(word, &self.dialect.brace_words)
    }
}

fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}
