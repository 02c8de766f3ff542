//! A lenient parser for PowerShell: it finds the commands, and takes any expression for an unknown value.

use super::{cmdlets, command, environment_variable, opaque, pipeline, write_to};
use crate::shell::listed;
use crate::shell::parser::{Parsed, Parser};
use crate::shell::syntax::{Assignment, Command, Kind, List, Part, Pipeline, Script, Text, Value, push_literal};
use std::sync::Arc;

pub struct PowerShell;

/// What a command is given.
pub enum Element {
    /// One value, or several with commas between them.
    Values(Vec<Text>),
    Block(Script),
}

pub fn parse(text: &str, depth: usize) -> Parsed<Script> {
    let mut parser = Parser::new(text, depth, PowerShell);
    let script = parser.script()?;
    if parser.peek().is_some() { parser.unexpected() } else { Ok(script) }
}

impl Parser<'_, PowerShell> {
    fn blanks(&mut self) {
        loop {
            self.take_while(|c| c != '\n' && c.is_whitespace());
            if self.eat("<#") {
                self.take(self.rest().find("#>").map_or(self.rest().len(), |end| end + 2));
            } else if self.peek() == Some('#') {
                self.take_while(|c| c != '\n');
            } else if !self.eat("`\n") {
                return;
            }
        }
    }

    fn blank_lines(&mut self) {
        self.blanks();
        while self.eat("\n") {
            self.blanks();
        }
    }

    fn script(&mut self) -> Parsed<Script> {
        let mut script = Script::new();
        loop {
            self.blank_lines();
            match self.peek() {
                None | Some(')' | '}') => return Ok(script),
                Some(';') => self.at += 1,
                _ => {
                    let mut list = pipeline(self.pipeline()?);
                    while self.rest().starts_with("&&") || self.rest().starts_with("||") {
                        let on_success = self.take(2) == "&&";
                        list.rest.push((on_success, Pipeline { negated: false, commands: self.pipeline()? }));
                    }
                    list.background = self.eat("&");
                    script.push(list);
                }
            }
        }
    }

    fn enclosed(&mut self, closer: &str) -> Parsed<Script> {
        let script = self.nested(Self::script)?;
        self.close(closer)?;
        Ok(script)
    }

    fn pipeline(&mut self) -> Parsed<Vec<Command>> {
        let mut commands = vec![self.statement(false)?];
        while !self.rest().starts_with("||") && self.eat("|") {
            commands.push(self.statement(true)?);
        }
        Ok(commands)
    }

    fn statement(&mut self, is_piped: bool) -> Parsed<Command> {
        self.blank_lines();
        self.count_word()?;
        let start = self.at;
        if let Some(kind) = self.assignment()?.map_or_else(|| self.for_each(), |kind| Ok(Some(kind)))? {
            return Ok(Command::new(kind, &self.text[start..self.at]));
        }
        let is_called = !self.rest().starts_with("&&") && self.eat("&") || self.eat(". ");
        let (mut elements, mut redirections) = (Vec::new(), Vec::new());
        loop {
            self.blanks();
            let descriptor = &self.rest()[..usize::from(self.rest().starts_with(['1', '2', '3', '4', '5', '6', '*']))];
            if self.rest()[descriptor.len()..].starts_with('>') {
                self.take(descriptor.len() + 1);
                let keeps = self.eat(">");
                if !self.eat("&1") && !self.eat("&2") {
                    self.blanks();
                    let Some(target) = self.word()? else { return self.unexpected() };
                    redirections.push(write_to(descriptor, keeps, target));
                }
            } else if self.eat("{") {
                elements.push(Element::Block(self.enclosed("}")?));
                let continues = |next: &str| listed("else elseif catch finally", &next.to_lowercase());
                let next = self.rest().trim_start().split(|c: char| !c.is_alphabetic()).next();
                if next.is_some_and(continues) {
                    self.blank_lines();
                } else if ends_with_its_block(&elements) {
                    break;
                }
            } else if let Some(values) = self.values()? {
                elements.push(Element::Values(values));
            } else {
                break;
            }
        }
        if self.at == start {
            return self.unexpected();
        }
        let mut command = cmdlets::translate(elements, is_called, is_piped, self.text[start..self.at].trim());
        command.redirections.extend(redirections);
        Ok(command)
    }

    fn assignment(&mut self) -> Parsed<Option<Kind>> {
        let start = self.at;
        let variable = self.eat("$").then(|| self.variable());
        self.blanks();
        let appends = self.eat("+=");
        let Some(Part::Parameter { parameter, .. }) = variable.filter(|_| appends || self.eat("=")) else {
            self.at = start;
            return Ok(None);
        };
        let script = vec![pipeline(self.nested(Self::pipeline)?)];
        let value = match values_of(&script) {
            Some(values) if !appends => Value::Array(values),
            _ => Value::One(opaque([output_of(script)])),
        };
        let assignments = vec![Assignment { name: parameter.name.clone(), appends: false, value }];
        Ok(Some(Kind::Simple { assignments, words: Vec::new() }))
    }

    /// `foreach ($name in list) { ... }`.
    fn for_each(&mut self) -> Parsed<Option<Kind>> {
        let start = self.at;
        let is_loop = self.take_while(char::is_alphabetic).eq_ignore_ascii_case("foreach");
        self.blanks();
        let variable = (is_loop && self.eat("($")).then(|| self.variable());
        self.blanks();
        let Some(Part::Parameter { parameter, .. }) = variable.filter(|_| self.eat("in")) else {
            self.at = start;
            return Ok(None);
        };
        let list = self.enclosed(")")?;
        let split = |script| Text {
            parts: vec![Part::Output { script: Arc::new(script), quoted: false }],
            source: "…".into(),
        };
        let items = values_of(&list).unwrap_or_else(|| vec![split(list)]);
        self.blank_lines();
        self.close("{")?;
        Ok(Some(Kind::For { name: parameter.name.clone(), items, body: self.enclosed("}")? }))
    }

    fn values(&mut self) -> Parsed<Option<Vec<Text>>> {
        let (start, mut values) = (self.at, Vec::new());
        loop {
            if self.eat("@(") {
                let script = self.enclosed(")")?;
                values.extend(values_of(&script).unwrap_or_else(|| vec![opaque([output_of(script)])]));
            } else {
                values.extend(self.word()?);
            }
            self.blanks();
            if !self.eat(",") {
                return Ok((self.at > start).then_some(values));
            }
            self.blank_lines();
        }
    }

    fn word(&mut self) -> Parsed<Option<Text>> {
        self.count_word()?;
        let (start, mut parts) = (self.at, Vec::new());
        while let Some(c) = self.peek().filter(|c| !c.is_whitespace() && !";|&){},>".contains(*c)) {
            if self.rest().starts_with("@'\n") || self.rest().starts_with("@\"\n") {
                let closer = format!("\n{}@", &self.take(3)[1..2]);
                let Some(length) = self.rest().find(&closer) else { return self.missing(closer.trim()) };
                push_literal(&mut parts, &self.take(length + 3)[..length], true);
            } else if self.eat("@{") {
                parts.extend(opaque([output_of(self.enclosed("}")?)]).parts);
            } else if self.eat("(") {
                let script = self.enclosed(")")?;
                parts.extend(if self.eat(".") { opaque([output_of(script)]) } else { output_of(script) }.parts);
            } else if self.eat("'") {
                push_literal(&mut parts, &self.take_while(|c| c != '\'').replace('\\', "/"), true);
                self.close("'")?;
            } else if self.eat("\"") {
                push_literal(&mut parts, "", true);
                while let Some(c) = self.peek().filter(|c| *c != '"') {
                    self.piece(c, &mut parts, true)?;
                }
                self.close("\"")?;
            } else {
                self.piece(c, &mut parts, false)?;
            }
        }
        Ok((self.at > start).then(|| Text { parts, source: self.text[start..self.at].into() }))
    }

    /// A variable, a subexpression, an escape or one character.
    fn piece(&mut self, c: char, parts: &mut Vec<Part>, quoted: bool) -> Parsed<()> {
        let text = self.take(c.len_utf8());
        match c {
            '$' if self.eat("(") => parts.extend(output_of(self.enclosed(")")?).parts),
            '$' if self.peek().is_some_and(|next| next.is_alphanumeric() || "_{".contains(next)) => {
                self.count_word()?;
                parts.push(self.variable());
                let is_member = !quoted && !self.eat(".FullName") && !self.eat(".Path") && self.peek() == Some('.');
                parts.extend(is_member.then(|| Part::Opaque(Vec::new())));
            }
            '`' => match self.peek().map(|next| self.take(next.len_utf8())) {
                Some("n") if quoted => push_literal(parts, "\n", true),
                escaped => push_literal(parts, escaped.unwrap_or(""), true),
            },
            '\\' => push_literal(parts, "/", quoted),
            _ => push_literal(parts, text, quoted),
        }
        Ok(())
    }

    /// What follows `$`. Names ignore case.
    fn variable(&mut self) -> Part {
        let is_braced = self.eat("{");
        let name = self.take_while(|c| c.is_alphanumeric() || c == '_' || c == ':').to_uppercase();
        if is_braced {
            self.eat("}");
        }
        match name.strip_prefix("ENV:") {
            Some(name) => environment_variable(name),
            None if listed("HOME PWD LASTEXITCODE", &name) => environment_variable(&name),
            None if name == "PSITEM" || name == "_" => Part::variable("_", true),
            None => {
                let parameter = crate::shell::syntax::Parameter {
                    name: name.to_lowercase(),
                    index: Some("@".into()),
                    ..Default::default()
                };
                Part::Parameter { parameter: Arc::new(parameter), quoted: true }
            }
        }
    }
}

/// Whether this is a statement such as `if`, after whose last block another may follow on the same line.
fn ends_with_its_block(elements: &[Element]) -> bool {
    let is_keyword = |word: &Text| listed("if while for try switch function", &cmdlets::keyword(word));
    matches!(elements.first(), Some(Element::Values(words)) if words.first().is_some_and(is_keyword))
}

/// The values of a script that is nothing but a list of them.
fn values_of(script: &Script) -> Option<Vec<Text>> {
    let [List { first, rest, .. }] = &script[..] else { return None };
    let [only] = &first.commands[..] else { return None };
    let (program, values) =
        only.words().split_at_checked(2).filter(|_| rest.is_empty() && only.redirections.is_empty())?;
    (program.iter().map(|word| &*word.source).eq(cmdlets::PRINT.split(' '))).then(|| values.to_vec())
}

fn output_of(script: Script) -> Text {
    match values_of(&script) {
        Some(mut values) if values.len() == 1 => values.remove(0),
        _ => Text { parts: vec![Part::Output { script: Arc::new(script), quoted: true }], source: "…".into() },
    }
}

/// A condition whose outcome is unknown, though the commands in these words still run.
pub(super) fn undecided(words: Vec<Text>, source: &str) -> Script {
    vec![command("test", [opaque(words)], source).into()]
}
