//! The syntax tree that every dialect is parsed into.

use std::sync::Arc;
use std::sync::OnceLock;

pub type Script = Vec<List>;

/// Pipelines joined by `&&` and `||`.
#[derive(Clone, Debug)]
pub struct List {
    pub first: Pipeline,
    /// Each runs if the success of what came before equals its flag.
    pub rest: Vec<(bool, Pipeline)>,
    pub background: bool,
}

#[derive(Clone, Debug)]
pub struct Pipeline {
    pub negated: bool,
    pub commands: Vec<Command>,
}

#[derive(Clone, Debug)]
pub struct Command {
    pub kind: Kind,
    pub redirections: Vec<Redirection>,
    pub source: Arc<str>,
    /// It may look at the status of the command before it.
    pub reads_status: bool,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Simple { assignments: Vec<Assignment>, words: Vec<Text> },
    Group(Script),
    Subshell(Script),
    If { arms: Vec<(Script, Script)>, otherwise: Script },
    For { name: String, items: Vec<Text>, body: Script },
    While { until: bool, condition: Script, body: Script },
    Case { subject: Text, arms: Vec<(Vec<Text>, Script)> },
    Function { name: String, body: Arc<Command> },
    Arithmetic(Text),
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub name: String,
    pub appends: bool,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    One(Text),
    Array(Vec<Text>),
}

#[derive(Clone, Debug)]
pub enum Redirection {
    Write {
        stdout: bool,
        keeps: bool,
        target: Text,
    },
    Read(Text),
    /// A here-document, whose body is filled in when the parser reaches it, or a here-string.
    Feed(Arc<OnceLock<Text>>),
    /// Standard output goes where standard error does.
    ToStderr,
}

/// One word before expansion.
#[derive(Clone, Debug, Default)]
pub struct Text {
    pub parts: Vec<Part>,
    pub source: Arc<str>,
}

#[derive(Clone, Debug)]
pub enum Part {
    /// Unquoted, so its wildcards are live.
    Bare(String),
    Quoted(String),
    Parameter {
        parameter: Arc<Parameter>,
        quoted: bool,
    },
    Output {
        script: Arc<Script>,
        quoted: bool,
    },
    /// `<(...)` or `>(...)`.
    Process(Arc<Script>),
    /// Its value is unknown, though the substitutions in it still run.
    Opaque(Vec<Part>),
}

#[derive(Clone, Debug, Default)]
pub struct Parameter {
    pub name: String,
    pub index: Option<String>,
    /// Such as `:-` or `%%`. Empty for a plain reference.
    pub operator: &'static str,
    pub operand: Vec<Part>,
}

impl Text {
    pub fn quoted(text: &str) -> Self {
        Self { parts: vec![Part::Quoted(text.into())], source: text.into() }
    }

    /// Its text, if it is one unquoted literal.
    pub fn bare(&self) -> Option<&str> {
        match &self.parts[..] {
            [Part::Bare(text)] => Some(text),
            _ => None,
        }
    }
}

impl Part {
    pub fn variable(name: &str, quoted: bool) -> Self {
        Self::Parameter { parameter: Arc::new(Parameter { name: name.into(), ..Parameter::default() }), quoted }
    }
}

impl Command {
    pub fn new(kind: Kind, source: &str) -> Self {
        let reads_status = ["$?", "${?", "PIPESTATUS", "pipestatus", "LASTEXITCODE", "exit", "return"];
        // Searching a long command at every level of its nesting would cost more than it saves.
        let reads_status = source.len() > 4096 || reads_status.iter().any(|sign| source.contains(sign));
        Self { kind, redirections: Vec::new(), source: smtw_base::text::clip(source, 500).into(), reads_status }
    }

    pub fn words(&self) -> &[Text] {
        match &self.kind {
            Kind::Simple { words, .. } => words,
            _ => &[],
        }
    }
}

impl From<Command> for List {
    fn from(command: Command) -> Self {
        Self { first: Pipeline { negated: false, commands: vec![command] }, rest: Vec::new(), background: false }
    }
}

/// Adds literal text to a word, joining it to the last part where it can.
pub fn push_literal(parts: &mut Vec<Part>, text: &str, quoted: bool) {
    match (parts.last_mut(), quoted) {
        (Some(Part::Quoted(last)), true) | (Some(Part::Bare(last)), false) => last.push_str(text),
        (_, true) => parts.push(Part::Quoted(text.into())),
        (_, false) => parts.push(Part::Bare(text.into())),
    }
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with(|c: char| c.is_ascii_digit())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
