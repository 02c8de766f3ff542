//! The one model of a source or test file, on tree-sitter.

mod calls;
mod claim;
mod code;
mod definitions;
mod discover;
mod flow;
mod imports;
mod inline;
mod layout;
mod lines;
mod matchers;
mod mutate;
mod reader;
mod replacements;
mod scope;
mod settings;
mod source;
mod syntax;
#[cfg(test)]
pub mod tests;
mod versions;

pub use claim::{Claim, Form};
pub use code::{Code, is_literal, is_name};
pub use definitions::{Definition, definitions};
pub use imports::*;
pub use inline::graft_inline_tests;
pub use layout::same_code;
pub use lines::{CodeLine, code_lines};
pub use mutate::{Mutant, mutants};
pub use reader::read;
pub use replacements::Replacement;
pub use settings::{Setting, settings};
pub use source::{Answer, Lookup, Sign, SignKind, SourceFile, read_source};
pub use syntax::{Language, MAX_BYTES, language_of};
pub use versions::read_versions;

use smtw_base::text;
use syntax::Node;

#[derive(Clone, Debug, Default)]
pub struct TestFile {
    pub tests: Vec<Test>,
    /// The test code's other functions that no test in the file calls. Other files may.
    pub helpers: Vec<Test>,
    pub imports: Vec<Import>,
    pub replacements: Vec<Replacement>,
    /// Every call in the file, in order.
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug, Default)]
pub struct Test {
    pub name: String,
    /// Classes, modules or `describe` blocks, outermost first.
    pub suites: Vec<String>,
    /// One-based.
    pub line: usize,
    /// The line that `text` starts on.
    pub first_line: usize,
    /// Its source, with its marks and the comments just above it.
    pub text: String,
    /// The mark that skips it or lets it fail, on it or on a suite.
    pub skipped: Option<String>,
    /// It reaches an assertion that can fail, directly or through a helper.
    pub can_fail: bool,
    /// On it, its suites or its file, or called in its body.
    pub marks: Vec<Mark>,
    /// Its own and those of the file's helpers that it calls, with arguments and variables filled in.
    pub assertions: Vec<Assertion>,
    /// The cases that it is repeated for.
    pub rows: Vec<Row>,
    pub body: Code,
    /// Its statements that assert nothing, its helpers' and its fixtures.
    pub setup: Code,
    /// Those inside it.
    pub comments: Vec<Comment>,
    /// The first line of each run of blank lines between the statements of its body.
    pub gaps: Vec<usize>,
    /// The modules that it imports, or whose imported names it uses.
    pub imports: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// Dotted and without arguments: `screen.getByRole`, `expect.not.toBe`.
    pub name: String,
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    /// Without its delimiters.
    pub text: String,
    pub line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkKind {
    Skip,
    /// Skipped, or left out of the build, on a condition.
    SkipIf,
    /// `xfail` and its kin.
    MayFail,
    ShouldPanic,
    /// It runs, and the file's other tests do not.
    Only,
    /// No runner will collect it.
    OutOfReach,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub kind: MarkKind,
    pub line: usize,
    pub text: String,
}

/// Why an assertion cannot fail its test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defect {
    Unreachable,
    Swallowed,
    Vacuous,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assertion {
    pub line: usize,
    pub text: String,
    pub claim: Claim,
    /// Its subject before variables were filled in.
    pub written: Code,
    /// With the code that causes it.
    pub defect: Option<(Defect, String)>,
    /// The condition that it is only checked on.
    pub guard: Option<String>,
    /// The helper that the test called to reach it.
    pub through: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub line: usize,
    pub text: String,
    pub code: Code,
}

impl Mark {
    fn at(kind: MarkKind, node: Node) -> Self {
        let mut text = excerpt(node);
        text.truncate(node.text().lines().next().map_or(0, |first| text.floor_char_boundary(first.len())));
        Self { kind, line: node.line(), text: if text.ends_with('(') { excerpt(node) } else { text } }
    }
}

impl Assertion {
    fn at(node: Node, claim: Claim) -> Self {
        Self {
            line: node.line(),
            text: excerpt(node),
            written: claim.subject.clone(),
            claim,
            defect: None,
            guard: None,
            through: None,
        }
    }

    /// It was written as a check, and can fail.
    pub fn counts(&self) -> bool {
        self.defect.is_none() && self.claim.form != Form::Implicit
    }
}

impl Row {
    fn of(node: Node) -> Self {
        Self { line: node.line(), text: excerpt(node), code: Code::of(node) }
    }
}

/// The start of a node's source, on one line.
fn excerpt(node: Node) -> String {
    let start = text::clip(node.text(), 400);
    text::clip(&start.split_whitespace().collect::<Vec<_>>().join(" "), 200).into_owned()
}
