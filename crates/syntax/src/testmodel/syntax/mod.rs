//! The only module that knows tree-sitter. A tree is copied into a flat list in source order, so that a node's
//! descendants are a slice and most questions need no recursion.

mod grammars;
mod parse;
mod strict;

pub use grammars::language_of;
pub use smtw_base::language::Language;

use grammars::{GRAMMARS, Kind, grammar_of};
use std::ops::Range;
use std::rc::Rc;

/// Larger files are generated, and would cost a hook too much.
pub const MAX_BYTES: usize = 2 << 20;

struct Entry {
    /// Tree-sitter's own.
    id: usize,
    kind: &'static Kind,
    field: &'static String,
    bytes: Range<u32>,
    line: u32,
    parent: u32,
    /// The index just past its last descendant.
    after: u32,
}

pub struct Tree<'s> {
    pub language: Language,
    pub source: &'s str,
    entries: Rc<Vec<Entry>>,
}

impl<'s> Tree<'s> {
    /// `None`: another language, a syntax error, or a file too large or too deep.
    pub fn parse(path: &str, source: &'s str) -> Option<Self> {
        let index = grammar_of(path).filter(|_| source.len() <= MAX_BYTES)?;
        Some(Self { language: GRAMMARS[index].language, source, entries: parse::entries(index, source)? })
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree<'t>,
    index: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'t> Node<'t> {
    fn entry(self) -> &'t Entry {
        &self.tree.entries[self.index as usize]
    }

    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    pub fn language(self) -> Language {
        self.tree.language
    }

    pub fn kind(self) -> &'static str {
        &self.entry().kind.name
    }

    /// The field of its parent that it fills, or an empty string.
    pub fn role(self) -> &'static str {
        self.entry().field
    }

    pub fn is_named(self) -> bool {
        self.entry().kind.is_named
    }

    pub fn is_leaf(self) -> bool {
        self.entry().after == self.index + 1
    }

    pub fn bytes(self) -> Range<usize> {
        self.entry().bytes.start as usize..self.entry().bytes.end as usize
    }

    pub fn text(self) -> &'t str {
        self.tree.source.get(self.bytes()).unwrap_or("")
    }

    /// One-based.
    pub fn line(self) -> usize {
        self.entry().line as usize
    }

    pub fn last_line(self) -> usize {
        self.line() + self.text().trim_end().matches('\n').count()
    }

    pub fn parent(self) -> Option<Self> {
        (self.index > 0).then(|| self.at(self.entry().parent))
    }

    /// Innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    /// Tells it from the other nodes of its tree, and orders them.
    pub fn position(self) -> u32 {
        self.index
    }

    pub fn contains(self, other: Self) -> bool {
        (self.index..self.entry().after).contains(&other.index)
    }

    /// Punctuation and comments included.
    pub fn all_children(self) -> impl Iterator<Item = Self> {
        let end = self.entry().after;
        let inside = move |index: u32| (index < end).then(|| self.at(index));
        std::iter::successors(inside(self.index + 1), move |child| inside(child.entry().after))
    }

    /// Without punctuation and comments.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.all_children().filter(|child| child.is_named() && !child.is_comment())
    }

    pub fn field(self, role: &str) -> Option<Self> {
        // These have no fields, and may have thousands of children.
        if self.index == 0 || self.entry().kind.is_list {
            return None;
        }
        self.all_children().find(|child| child.role() == role)
    }

    pub fn field_text(self, role: &str) -> &'t str {
        self.field(role).map_or("", Self::text)
    }

    pub fn child_of_kind(self, kind: &str) -> Option<Self> {
        self.all_children().find(|child| child.kind() == kind)
    }

    /// The siblings before it, nearest first.
    pub fn earlier(self) -> impl Iterator<Item = Self> {
        let previous = |node: &Self| {
            let before = node.at(node.index.checked_sub(1)?);
            let mut line =
                std::iter::once(before).chain(before.ancestors()).take_while(|up| Some(*up) != node.parent());
            line.find(|candidate| candidate.parent() == node.parent())
        };
        std::iter::successors(previous(&self), previous)
    }

    /// Itself and everything under it, in source order.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.entry().after).map(move |index| self.at(index))
    }

    /// The same, without going into the nodes that `closed` picks.
    pub fn descendants_outside(self, closed: impl Fn(Self) -> bool) -> impl Iterator<Item = Self> {
        let end = self.entry().after;
        std::iter::successors(Some(self), move |&node| {
            let next = if closed(node) { node.entry().after } else { node.index + 1 };
            (next < end).then(|| self.at(next))
        })
    }

    pub fn is_comment(self) -> bool {
        self.entry().kind.is_comment
    }

    pub fn is_string(self) -> bool {
        self.entry().kind.is_string
    }

    pub fn is_function(self) -> bool {
        self.entry().kind.is_function
    }

    pub fn is_block(self) -> bool {
        matches!(self.kind(), "block" | "statement_block" | "statement_list")
    }

    /// A string that stands alone as a Python statement.
    pub fn is_docstring(self) -> bool {
        self.language() == Language::Python
            && self.kind() == "expression_statement"
            && self
                .all_children()
                .all(|child| child.kind() == "string" && child.child_of_kind("interpolation").is_none())
    }
}
