//! Redirections and here-documents.

use super::words::Within;
use super::{Parsed, Parser};
use crate::shell::syntax::{Part, Redirection, Text, is_name, push_literal};
use std::sync::Arc;
use std::sync::OnceLock;

/// A here-document whose body starts on the next line.
pub struct Heredoc {
    delimiter: String,
    literal: bool,
    strips_tabs: bool,
    body: Arc<OnceLock<Text>>,
}

const OPERATORS: [&str; 12] = ["&>>", "&>", "<<<", "<<-", "<<", "<>", "<&", "<", ">>", ">|", ">&", ">"];

impl Parser<'_> {
    /// Skips blanks, and reads a redirection if one is next.
    pub(super) fn redirection(&mut self, found: &mut Vec<Redirection>) -> Parsed<bool> {
        self.blanks();
        let start = self.at;
        let descriptor = self.take_while(|c| c.is_ascii_alphanumeric() || "{}_".contains(c));
        let is_descriptor = descriptor.bytes().all(|byte| byte.is_ascii_digit())
            || descriptor.strip_prefix('{').and_then(|name| name.strip_suffix('}')).is_some_and(is_name);
        let is_process = self.rest().starts_with("<(") || self.rest().starts_with(">(");
        let operator = OPERATORS.into_iter().find(|operator| self.rest().starts_with(operator));
        let Some(operator) = operator.filter(|_| is_descriptor && !is_process) else {
            self.at = start;
            return Ok(false);
        };
        self.eat(operator);
        self.blanks();
        let Some(mut target) = self.word()? else { return self.unexpected() };
        let stdout = matches!(descriptor, "" | "1");
        let duplicate = target.source.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
        match operator {
            "<<" | "<<-" => {
                let body = Arc::new(OnceLock::new());
                let delimiter = target.source.replace(['\'', '"', '\\'], "");
                let literal = delimiter.len() != target.source.len();
                self.dialect.pending.push(Heredoc {
                    delimiter,
                    literal,
                    strips_tabs: operator == "<<-",
                    body: body.clone(),
                });
                found.push(Redirection::Feed(body));
            }
            "<<<" => {
                push_literal(&mut target.parts, "\n", true);
                found.push(Redirection::Feed(Arc::new(target.into())));
            }
            "<" => found.push(Redirection::Read(target)),
            ">&" if stdout && &*target.source == "2" => found.push(Redirection::ToStderr),
            ">&" if duplicate || !stdout || target.source.starts_with('$') => {}
            "<&" => {}
            "<>" => found.push(Redirection::Write { stdout: descriptor == "1", keeps: true, target }),
            _ => found.push(Redirection::Write { stdout, keeps: operator.ends_with(">>"), target }),
        }
        Ok(true)
    }

    /// Reads the bodies that the line just ended has announced. As in bash, the end of the text ends a body too.
    pub(super) fn heredoc_bodies(&mut self) -> Parsed<()> {
        for heredoc in std::mem::take(&mut self.dialect.pending) {
            let mut body = String::new();
            while self.peek().is_some() {
                if heredoc.strips_tabs {
                    self.take_while(|c| c == '\t');
                }
                let after = self.rest().strip_prefix(&heredoc.delimiter);
                let closes = |after: &str| self.dialect.in_substitution && after.starts_with(')');
                if after.is_some_and(|after| after.is_empty() || after.starts_with('\n') || closes(after)) {
                    self.take(heredoc.delimiter.len());
                    self.eat("\n");
                    break;
                }
                body.push_str(self.take(self.rest().find('\n').map_or(self.rest().len(), |end| end + 1)));
            }
            let parts = if heredoc.literal {
                vec![Part::Quoted(body)]
            } else {
                self.apart(&body, self.inner(), |parser| parser.parts(Within::Heredoc))?
            };
            heredoc.body.get_or_init(|| Text { parts, ..Text::default() });
        }
        Ok(())
    }
}
