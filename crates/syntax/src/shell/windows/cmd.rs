//! A parser for the command lines of `cmd.exe`.

use super::{command, environment_variable, joined, opaque, pipeline, with_wildcards, write_to};
use crate::shell::listed;
use crate::shell::parser::{Parsed, Parser};
use crate::shell::syntax::{Assignment, Command, Kind, Part, Pipeline, Redirection, Script, Text, Value, push_literal};

#[derive(Default)]
pub struct Cmd {
    /// Outside a group, `)` is an ordinary character.
    groups: usize,
}

pub fn parse(text: &str, depth: usize) -> Parsed<Script> {
    Parser::new(text, depth, Cmd::default()).script()
}

impl Parser<'_, Cmd> {
    fn blanks(&mut self) {
        self.take_while(|c| c != '\n' && (c.is_whitespace() || ",;".contains(c)));
    }

    fn closes_group(&self) -> bool {
        self.dialect.groups > 0 && self.peek() == Some(')')
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.blanks();
        let is_next = self.rest().get(..keyword.len()).is_some_and(|next| next.eq_ignore_ascii_case(keyword));
        is_next && self.rest()[keyword.len()..].starts_with([' ', '(']) && !self.take(keyword.len()).is_empty()
    }

    fn script(&mut self) -> Parsed<Script> {
        let mut script = Script::new();
        loop {
            self.take_while(|c| c.is_whitespace() || "&@,;".contains(c));
            if self.peek().is_none() || self.closes_group() {
                return Ok(script);
            }
            let mut list = pipeline(self.pipeline()?);
            while self.rest().starts_with("&&") || self.rest().starts_with("||") {
                let on_success = self.take(2) == "&&";
                list.rest.push((on_success, Pipeline { negated: false, commands: self.pipeline()? }));
            }
            script.push(list);
        }
    }

    fn pipeline(&mut self) -> Parsed<Vec<Command>> {
        let mut commands = vec![self.nested(Self::command)?];
        while !self.rest().starts_with("||") && self.eat("|") {
            commands.push(self.nested(Self::command)?);
        }
        Ok(commands)
    }

    fn command(&mut self) -> Parsed<Command> {
        self.blanks();
        self.eat("@");
        self.count_word()?;
        let start = self.at;
        let kind = self.compound()?;
        let (mut words, mut redirections) = (Vec::new(), Vec::new());
        loop {
            if self.redirection(&mut redirections)? {
                continue;
            }
            match if kind.is_none() { self.word()? } else { None } {
                Some(word) => words.push(word),
                None if self.at == start => return self.unexpected(),
                None => break,
            }
        }
        let source = self.text[start..self.at].trim();
        Ok(Command { redirections, ..kind.map_or_else(|| translate(words, source), |kind| Command::new(kind, source)) })
    }

    fn body(&mut self) -> Parsed<Script> {
        Ok(vec![pipeline(self.pipeline()?)])
    }

    fn compound(&mut self) -> Parsed<Option<Kind>> {
        if self.eat("(") {
            self.dialect.groups += 1;
            let script = self.script()?;
            self.dialect.groups -= 1;
            self.close(")")?;
            return Ok(Some(Kind::Group(script)));
        }
        if self.eat_keyword("rem") {
            self.take_while(|c| c != '\n');
            return Ok(Some(Kind::Group(Script::new())));
        }
        if self.eat_keyword("if") {
            self.eat_keyword("/i");
            let negated = self.eat_keyword("not");
            let exists = self.eat_keyword("exist");
            let takes_operand = exists || self.eat_keyword("defined") || self.eat_keyword("errorlevel");
            let mut subject = self.word()?.unwrap_or_default();
            if !takes_operand && !subject.source.contains("==") {
                subject = opaque([subject].into_iter().chain(self.word()?).chain(self.word()?));
            }
            let is_plain = exists && !subject.source.contains(['*', '?']);
            let test =
                if is_plain { command("test -e", [subject], "") } else { command("test", [opaque([subject])], "") };
            let mut condition = pipeline(vec![test]);
            condition.first.negated = negated;
            let arms = vec![(vec![condition], self.body()?)];
            return Ok(Some(Kind::If {
                arms,
                otherwise: if self.eat_keyword("else") { self.body()? } else { Script::new() },
            }));
        }
        if !self.eat_keyword("for") {
            return Ok(None);
        }
        let header = self.take_while(|c| c != '(');
        self.close("(")?;
        let list = self.take_while(|c| c != ')');
        self.close(")")?;
        self.eat_keyword("do");
        let name = header.rsplit('%').next().and_then(|rest| rest.get(..1)).unwrap_or("").to_uppercase();
        let item = |item: &str| Text {
            parts: vec![Part::Bare(item.replace('"', "").replace('\\', "/"))],
            source: item.into(),
        };
        let is_plain = !header.contains('/') && !list.contains('%');
        let items = if is_plain {
            list.split([' ', ',']).filter(|item| !item.is_empty()).map(item).collect()
        } else {
            vec![opaque([])]
        };
        Ok(Some(Kind::For { name, items, body: self.body()? }))
    }

    fn redirection(&mut self, found: &mut Vec<Redirection>) -> Parsed<bool> {
        self.blanks();
        let descriptor = &self.rest()[..usize::from(self.rest().starts_with(['1', '2']))];
        if !self.rest()[descriptor.len()..].starts_with(['<', '>']) {
            return Ok(false);
        }
        let (reads, keeps) = (self.take(descriptor.len() + 1).ends_with('<'), self.eat(">"));
        if !self.eat("&1") && !self.eat("&2") {
            let Some(target) = self.word()? else { return self.unexpected() };
            found.push(if reads { Redirection::Read(target) } else { write_to(descriptor, keeps, target) });
        }
        Ok(true)
    }

    fn word(&mut self) -> Parsed<Option<Text>> {
        self.blanks();
        let (start, mut parts, mut quoted) = (self.at, Vec::new(), false);
        let ends = |c: char| c.is_whitespace() || "&|<>,;".contains(c);
        while let Some(c) = self.peek().filter(|c| *c != '\n' && (quoted || !ends(*c) && !self.closes_group())) {
            let text = self.take(c.len_utf8());
            match c {
                '"' => quoted = !quoted,
                '^' if !quoted => {
                    push_literal(&mut parts, self.peek().map_or("", |next| self.take(next.len_utf8())), true)
                }
                '%' => {
                    self.count_word()?;
                    self.eat("%");
                    let name = self.take_while(|c| c.is_ascii_alphanumeric() || "_~".contains(c));
                    self.eat("%");
                    parts.push(environment_variable(name));
                }
                '\\' => push_literal(&mut parts, "/", true),
                _ => push_literal(&mut parts, text, true),
            }
        }
        self.count_word()?;
        Ok((self.at > start).then(|| Text { parts, source: self.text[start..self.at].into() }))
    }
}

fn translate(words: Vec<Text>, source: &str) -> Command {
    let Some((first, rest)) = words.split_first() else { return command(":", [], source) };
    let is_switch =
        |word: &Text| word.source.starts_with('/') && word.source.split(['/', ':']).all(|switch| switch.len() <= 3);
    let switches =
        rest.iter().filter(|word| is_switch(word)).map(|word| word.source.to_lowercase()).collect::<String>();
    let operands: Vec<Text> = rest.iter().filter(|word| !is_switch(word)).cloned().map(with_wildcards).collect();
    let name = first.source.to_lowercase();
    let fixed = match &name[..] {
        "del" | "erase" => {
            let each = |path: Text| delete(path, switches.contains("/s"), source).into();
            return Command::new(Kind::Group(operands.into_iter().map(each).collect()), source);
        }
        "rd" | "rmdir" if switches.contains("/s") => "rm -r --",
        "rd" | "rmdir" => "rmdir",
        "copy" if operands.first().is_some_and(|file| file.source.eq_ignore_ascii_case("nul")) => {
            return command("truncate -s 0 --", operands.into_iter().skip(1), source);
        }
        "copy" => "cp --",
        "xcopy" => "cp -r --",
        "move" => "mv --",
        "ren" | "rename" if let [from, to] = &operands[..] => {
            return command(
                "mv -n --",
                [from.clone(), joined(joined(from.clone(), Text::quoted("..")), to.clone())],
                source,
            );
        }
        "cd" | "chdir" if !operands.is_empty() => "cd",
        "md" | "mkdir" => "mkdir -p --",
        "type" => "cat",
        "exit" => "exit",
        "call" if rest.len() < 64 => return translate(rest.to_vec(), source),
        "set" if let Some(assignment) = rest.first().and_then(assignment).filter(|_| rest.len() == 1) => {
            return Command::new(Kind::Simple { assignments: vec![assignment], words: Vec::new() }, source);
        }
        _ if listed("dir cd chdir where findstr find cls set echo echo. ver", &name) => {
            return command("echo", [opaque(operands)], source);
        }
        _ => return command("", words, source),
    };
    command(fixed, operands, source)
}

/// `del` takes the files in a folder that it is given, and with `/s` looks for the name in every folder below.
fn delete(path: Text, below: bool, source: &str) -> Command {
    let literal = match &path.parts[..] {
        [Part::Bare(text) | Part::Quoted(text)] => Some(text.replace("*.*", "*")),
        _ => None,
    };
    let quoted = |words: &str| words.split(' ').map(Text::quoted).collect::<Vec<_>>();
    let words = match literal
        .filter(|text| below && text.rsplit('/').next().is_some_and(|name| name.contains(['*', '?', '.'])))
    {
        Some(text) => {
            let (folder, name) = text.rsplit_once('/').unwrap_or((".", &text));
            [vec![Text::quoted(folder)], quoted("-iname"), vec![Text::quoted(name)]].concat()
        }
        None if below => vec![path],
        None if path.source.contains(['*', '?']) => [vec![path], quoted("-maxdepth 0")].concat(),
        None => [vec![path], quoted("-maxdepth 1")].concat(),
    };
    command("find", [words, quoted("! -type d -delete")].concat(), source)
}

fn assignment(word: &Text) -> Option<Assignment> {
    let (Part::Quoted(first), rest) = word.parts.split_first()? else { return None };
    let (name, start) = first.split_once('=')?;
    let parts = [Part::Quoted(start.into())].into_iter().chain(rest.iter().cloned()).collect();
    Some(Assignment {
        name: name.to_uppercase(),
        appends: false,
        value: Value::One(Text { parts, source: word.source.clone() }),
    })
}
