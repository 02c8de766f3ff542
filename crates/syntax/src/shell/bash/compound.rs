//! Groups, conditionals, loops and functions.

use super::{Parsed, Parser};
use crate::shell::syntax::{Command, Kind, Part, Script, Text};
use std::sync::Arc;

impl Parser<'_> {
    /// The compound command that starts here, if one does.
    pub(super) fn compound(&mut self) -> Parsed<Option<Kind>> {
        if let Some(expression) = self.arithmetic()? {
            return Ok(Some(Kind::Arithmetic(expression)));
        }
        if self.eat("(") {
            return Ok(Some(Kind::Subshell(self.until(")")?)));
        }
        let keyword = self.keyword();
        let parse: fn(&mut Self) -> Parsed<Kind> = match keyword {
            "{" => |parser| parser.until("}").map(Kind::Group),
            "if" => Self::conditional,
            "for" | "select" => Self::for_loop,
            "while" => |parser| parser.while_loop(false),
            "until" => |parser| parser.while_loop(true),
            "case" => Self::case,
            "[[" => Self::test,
            "function" => Self::named_function,
            _ => return Ok(None),
        };
        self.eat(keyword);
        parse(self).map(Some)
    }

    pub(super) fn until(&mut self, closer: &str) -> Parsed<Script> {
        let script = self.script()?;
        self.expect(closer)?;
        Ok(script)
    }

    fn needed_word(&mut self) -> Parsed<Text> {
        self.blanks();
        self.word()?.map_or_else(|| self.unexpected(), Ok)
    }

    fn conditional(&mut self) -> Parsed<Kind> {
        let mut arms = vec![(self.until("then")?, self.script()?)];
        while self.eat_keyword("elif") {
            arms.push((self.until("then")?, self.script()?));
        }
        let otherwise = if self.eat_keyword("else") { self.script()? } else { Script::new() };
        self.expect("fi")?;
        Ok(Kind::If { arms, otherwise })
    }

    fn while_loop(&mut self, until: bool) -> Parsed<Kind> {
        Ok(Kind::While { until, condition: self.until("do")?, body: self.until("done")? })
    }

    fn for_loop(&mut self) -> Parsed<Kind> {
        self.blanks();
        if let Some(header) = self.arithmetic()? {
            let condition = vec![Command::new(Kind::Arithmetic(header), "").into()];
            return Ok(Kind::While { until: false, condition, body: self.loop_body()? });
        }
        let name = self.needed_word()?.source.to_string();
        self.blank_lines()?;
        let mut items = Vec::new();
        if self.eat_keyword("in") {
            self.blanks();
            while let Some(item) = self.word()? {
                items.extend(self.braces(item));
                self.blanks();
            }
        } else {
            items.push(Text { parts: vec![Part::variable("@", true)], source: "\"$@\"".into() });
        }
        Ok(Kind::For { name, items, body: self.loop_body()? })
    }

    fn loop_body(&mut self) -> Parsed<Script> {
        self.blanks();
        self.eat(";");
        self.blank_lines()?;
        if self.eat_keyword("{") {
            return self.until("}");
        }
        self.expect("do")?;
        self.until("done")
    }

    fn case(&mut self) -> Parsed<Kind> {
        let subject = self.needed_word()?;
        self.blank_lines()?;
        self.expect("in")?;
        let (mut arms, mut falls_through) = (Vec::new(), false);
        loop {
            self.blank_lines()?;
            if self.eat_keyword("esac") {
                return Ok(Kind::Case { subject, arms });
            }
            self.eat("(");
            let mut patterns = vec![self.needed_word()?];
            self.blanks();
            while self.eat("|") {
                patterns.push(self.needed_word()?);
                self.blanks();
            }
            self.expect(")")?;
            if falls_through {
                patterns.push(Text { parts: vec![Part::Opaque(Vec::new())], ..Text::default() });
            }
            let body = self.script()?;
            falls_through = self.eat(";;&") || self.eat(";&");
            if falls_through {
                // A sure match would hide the arms that it falls into.
                patterns = vec![Text { parts: vec![Part::Opaque(Vec::new())], ..Text::default() }];
            } else if !self.eat(";;") && self.keyword() != "esac" {
                return self.missing("esac");
            }
            arms.push((patterns, body));
        }
    }

    /// `[[ ... ]]`, where the shell's operators are ordinary words.
    fn test(&mut self) -> Parsed<Kind> {
        let mut words = vec![Text::quoted("[[")];
        loop {
            self.blank_lines()?;
            if self.eat_keyword("]]") {
                words.push(Text::quoted("]]"));
                return Ok(Kind::Simple { assignments: Vec::new(), words });
            }
            match self.word()? {
                Some(word) => words.push(word),
                None if self.peek().is_none() => return self.missing("]]"),
                None => words.push(Text::quoted(self.take_while(|c| ";&|()<>".contains(c)))),
            }
        }
    }

    fn named_function(&mut self) -> Parsed<Kind> {
        let name = self.needed_word()?;
        self.blanks();
        if self.eat("(") {
            self.expect(")")?;
        }
        self.function(&name.source)
    }

    pub(super) fn function(&mut self, name: &str) -> Parsed<Kind> {
        self.blank_lines()?;
        Ok(Kind::Function { name: name.into(), body: Arc::new(self.nested(Self::command)?) })
    }
}
